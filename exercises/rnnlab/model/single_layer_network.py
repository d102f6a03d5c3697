"""`Network`, Part I's model: one layer on feature vectors, sized by its parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from rnnlab.argument_validation import ArgumentError, validate_tokens
from rnnlab.model.heads import Head
from rnnlab.model.input_layers import Features
from rnnlab.model.masks import Batch, Masked
from rnnlab.model.part_interface import ForwardContext
from rnnlab.model.recurrent import Cell, Recurrent
from rnnlab.model.sequence_model import Model
from rnnlab.types import Array, Cache, Function, Params, State, Step, StepBackward


def init_params(rng: "np.random.Generator", D: int, H: int, K: int, cell: str = "rnn") -> Params:
    """Return initial parameters for a cell and its readout: weights uniform on ±1/√H, zero biases.

    There are `D` inputs, `H` hidden units and `K` outputs. `cell` is a name such as "rnn", "lstm",
    "gru" or "gru_before".
    """
    params = Model(Features(D), Recurrent(cell, H), Head(K), None).init(rng)
    return {name: params[name] for name in "UWVbc"} | params


class _NetworkHead(Head):
    """Applies the Network's `loss`. Integer targets are classes, and others are regression's."""

    def get_target_shape(self, ys: Array) -> tuple[int, ...]:
        return () if ys.dtype.kind in "iu" else (self.K,)

    def compute_loss(
        self, context: ForwardContext, outputs: Array, ys: Array
    ) -> tuple[float, Array]:
        if ys.dtype.kind in "iu":
            if self.K == 1:  # a regression loss would broadcast these against the outputs
                raise ArgumentError(
                    "ys",
                    "holds integers, which are class labels, but there is one output. "
                    f"For regression, give floats of shape {(*ys.shape, 1)}.",
                )
            validate_tokens("ys", ys, self.K)
        return context["loss"](outputs, ys)


@dataclass(frozen=True, kw_only=True)
class Network:
    """A one-layer recurrent network, given as its separate functions.

    Targets `ys` belong to the last `len(ys)` steps: T of them for many-to-many, one for
    many-to-one. A `state` of None means zeros.
    """

    step: Step
    step_backward: StepBackward
    scan: Function
    bptt: Function
    readout: Function
    readout_backward: Function
    loss: Callable[[Array, Array], tuple[float, Array]]
    state_parts: int = 1  # 2 for the LSTM's (h, s)
    # See `unroll_cell`.
    shortcuts: Mapping[tuple[Function, ...], Function] | None = field(
        default=None, repr=False, compare=False
    )

    def unroll(
        self, params: Params, xs: Array, state: State | None = None
    ) -> tuple[Array, State, list[Cache]]:
        """Return hs (T, B, H), the final state and the caches."""
        return self._build_model(params, xs).unroll(params, xs, state)

    def predict(self, params: Params, xs: Array, state: State | None = None) -> Array:
        """Return the readout's outputs at every step, (T, B, K)."""
        return self._build_model(params, xs).predict(params, xs, state)

    def mean_loss(self, params: Params, xs: Array, ys: Array, state: State | None = None) -> float:
        """Return the mean loss over the targets: nats per character, or mean squared error."""
        return self._build_model(params, xs).mean_loss(params, xs, ys, state)

    def gradients(
        self, params: Params, xs: Array, ys: Array, state: State | None = None
    ) -> tuple[float, Params, State]:
        """Return the summed loss, its gradient for every parameter, and the final state."""
        return self._build_model(params, xs).gradients(params, xs, ys, state)

    def _build_model(self, params: Params, xs: Batch) -> Model:
        if isinstance(xs, Masked) and not np.all(xs.mask):
            raise ArgumentError("xs", "is padded, but a Network has no mask. Use rnnlab.Model.")
        cell = Cell(self.step, self.step_backward, state_parts=self.state_parts)
        D, H, K = params["U"].shape[1], params["W"].shape[1], len(params.get("c", ()))
        return Model(Features(D), Recurrent(cell, H), _NetworkHead(K), using=self)
