"""The minGRU layer."""

from dataclasses import dataclass

import numpy as np

from rnnlab.model.parameters import sample_uniform_weights
from rnnlab.model.part_interface import ForwardContext, Part
from rnnlab.types import Array, Cache, Params


@dataclass(frozen=True)
class MinGRU(Part):
    """H units of minGRU: a linear recurrence that a parallel scan solves, with no loop over time.

    The state is (h,). `keep_bias` is the initial bias of the gate.
    """

    H: int
    keep_bias: float = 0.0

    role = "layer"
    required_functions = (
        "min_gru_gates",
        "min_gru_gates_backward",
        "parallel_scan",
        "parallel_scan_backward",
    )

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        """Return weights uniform on ±1/√D and a zero bias for the candidate, and H."""
        b = np.repeat([float(self.keep_bias), 0.0], self.H)
        return {"U": sample_uniform_weights(rng, (2 * self.H, D), D), "b": b}, self.H

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        gates = context["min_gru_gates"](params, _merge_time_and_batch(xs))
        fs, us, ns = (array.reshape(*mask.shape, self.H) for array in gates)
        if not mask.all():  # a padded step becomes the identity
            fs, us = np.where(mask[..., None], fs, 1), np.where(mask[..., None], us, 0)
        (h0,) = context.pop_initial_state(1, us.shape[1:])
        hs, _ = context["parallel_scan"](fs, us, h0)
        context.final_states.append(hs[-1].copy())  # a view would keep all of hs in memory
        return hs, (xs, fs, ns, h0, hs)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        xs, fs, ns, h0, hs = cache
        dfs, dus, _ = context["parallel_scan_backward"](context["parallel_scan"], fs, h0, hs, dhs)
        # Padding needs no mask here: a gate of exactly 1 passes no gradient to its parameters.
        arrays = map(_merge_time_and_batch, (xs, fs, ns, dfs, dus))
        dparams, dxs = context["min_gru_gates_backward"](params, *arrays)
        return dparams, dxs.reshape(xs.shape)


def _merge_time_and_batch(array: Array) -> Array:
    """Reshape to (1, T B, width), so that NumPy does one large matrix product, not T small ones."""
    return array.reshape(1, -1, array.shape[2])
