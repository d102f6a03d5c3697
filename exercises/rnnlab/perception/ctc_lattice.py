"""The CTC lattice of a padded batch: its states, and the forward and backward recursions."""

import numpy as np

from rnnlab.argument_validation import ArgumentError
from rnnlab.model.masks import Batch, has_inner_padding, to_masked
from rnnlab.model.part_interface import ForwardContext
from rnnlab.types import Array, FunctionNamespace, Params, State

LOG_ZERO = -1e30  # finite, so that subtracting it from itself gives no NaN


class Lattice:
    """Lattice(labels, using), for labels (N, B) from 1 to K - 1, which may be Masked.

    `z` (B, 2N + 1) holds the class of each state.
    """

    required_functions = ("scan", "ctc_alpha_step", "ctc_beta_step", "ctc_loss")

    def __init__(self, labels: Batch, using: FunctionNamespace) -> None:
        values, mask = to_masked(labels, "labels")
        if values.ndim != 2 or values.dtype.kind not in "iu" or (values[mask] < 1).any():
            raise ArgumentError(
                "labels", "should be integers (N, B) of at least 1. Class 0 is the blank."
            )
        if has_inner_padding(mask):
            raise ArgumentError("labels.mask", "must put the padding of the labels at their end.")
        self.z = np.zeros((values.shape[1], 2 * len(values) + 1), int)
        self.z[:, 1::2] = (values * mask).T
        self._label_counts = mask.sum(axis=0)
        self._min_steps = self._label_counts + np.sum(mask[1:] & (values[1:] == values[:-1]), 0)
        self.context = ForwardContext(using, required_functions=self.required_functions)

    def tables(self, log_probs: Array, z: Array) -> tuple[Array, Array]:
        """Return ln α and ln β, both (T, B, S), for `log_probs` (T, B, K) and the states `z`."""
        s, last = np.arange(z.shape[1]), 2 * self._label_counts[:, None]
        start = np.where(s == np.zeros_like(last), 0, LOG_ZERO)
        end = np.where((s == last) | (s == last - 1), 0, LOG_ZERO)
        alphas = self._scan_recursion("ctc_alpha_step", start, log_probs, z)
        betas = self._scan_recursion("ctc_beta_step", end, log_probs[::-1], z)
        return alphas, np.concatenate([betas[::-1][1:], end[None]])

    def loss(self, logits: Batch) -> tuple[float, Array]:
        """Return the summed loss of `logits` (T, B, K) and its gradient, which is 0 at padding."""
        values, mask = to_masked(logits, "logits")
        if values.ndim != 3 or values.shape[1] != len(self.z) or values.shape[2] <= self.z.max():
            raise ArgumentError(
                "logits",
                f"has shape {values.shape}, but these labels need (T, {len(self.z)}, K) with K "
                f"above {self.z.max()}.",
            )
        if has_inner_padding(mask):
            raise ArgumentError("logits.mask", "must put the padding of the steps at their end.")
        if (is_short := mask.sum(axis=0) < self._min_steps).any():
            b = is_short.argmax()
            raise ArgumentError(
                "logits",
                f"is too short. Sequence {b} has {mask[:, b].sum()} steps, but its labels need "
                f"{self._min_steps[b]}: one each, and a blank between equal neighbours.",
            )
        blank_logits = np.where(np.arange(values.shape[2]) == 0, 0, LOG_ZERO)
        padded = np.where(mask[..., None], values, blank_logits)  # in float64
        loss, dlogits = self.context["ctc_loss"](self.tables, padded, self.z)
        return loss, (dlogits * mask[..., None]).astype(np.result_type(np.float32, values))

    def _scan_recursion(self, step_name: str, initial: Array, log_probs: Array, z: Array) -> Array:
        def step(params: Params, x: Array, state: State) -> tuple[State, None]:
            return (self.context[step_name](state[0], x, z),), None

        return self.context["scan"](step, {}, log_probs, (initial,))[0]
