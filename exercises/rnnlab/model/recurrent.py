"""`Recurrent`, the layer that unrolls a built-in or custom cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rnnlab.argument_validation import (
    ArgumentError,
    check_dropout_probability,
    check_range,
    check_shape,
)
from rnnlab.errors import RnnlabError
from rnnlab.model.cell_probes import check_cell_sizes
from rnnlab.model.parameters import sample_uniform_weights
from rnnlab.model.part_interface import ForwardContext, Part
from rnnlab.model.unroll import unroll_cell
from rnnlab.types import Array, Cache, Function, Params, Step, StepBackward


@dataclass(frozen=True)
class Cell:
    """A cell's two functions, or their names in `using`, and the sizes of its parameters and state.

    blocks           the number of blocks of H rows in U, W and b
    state_parts      the number of arrays in the state
    keep_gate_index  the block of the forget or update gate, which `keep_bias` initialises
    extra_params     further parameter vectors: name -> (length in units of H, initial value)
    """

    step: Step | str
    step_backward: StepBackward | str
    blocks: int = 1
    state_parts: int = 1
    keep_gate_index: int | None = None
    extra_params: dict[str, tuple[int, float]] = field(default_factory=dict)


CELLS = {
    name: Cell(f"{name}_step", f"{name}_step_backward", blocks, state_parts, keep_gate, extra)
    for name, blocks, state_parts, keep_gate, extra in [
        ("rnn", 1, 1, None, {}),
        ("relu", 1, 1, None, {}),
        ("layer_norm_rnn", 1, 1, None, {"gamma": (1, 1.0)}),
        ("lstm", 4, 2, 1, {}),
        ("peephole", 4, 2, 1, {"p": (3, 0.0)}),
        ("coupled", 3, 2, 0, {}),
        ("gru", 3, 1, 1, {"b_hn": (1, 0.0)}),
        ("gru_before", 3, 1, 1, {}),
    ]
}


@dataclass(frozen=True)
class Recurrent(Part):
    """H units of `cell`: one of the names in CELLS, or a custom `Cell`.

    keep_bias   the initial bias of the forget gate, or of a GRU's update gate
    drop_state  in training, the probability that W ignores a unit of h for a whole batch
    """

    cell: str | Cell
    H: int
    keep_bias: float = 0.0
    drop_state: float = 0.0

    role = "layer"
    padding_functions = ("masked_step", "masked_step_backward")

    def __post_init__(self) -> None:
        if not isinstance(self.cell, Cell) and self.cell not in CELLS:
            raise ArgumentError(
                "cell",
                f"is {self.cell!r}, but it must be one of {', '.join(CELLS)}, "
                "or Cell(step, step_backward).",
            )
        if self.keep_bias and self.cell_spec.keep_gate_index is None:
            raise ArgumentError(
                "keep_bias", f"is {self.keep_bias}, but this cell has no forget or update gate."
            )
        check_dropout_probability("drop_state", self.drop_state)

    def check_configuration(self) -> None:
        if (index := self.cell_spec.keep_gate_index) is not None:
            check_range("keep_gate_index", index, 0, self.cell_spec.blocks - 1, is_integer=True)

    @property
    def cell_spec(self) -> Cell:
        """The `Cell` that `cell` is or names."""
        return self.cell if isinstance(self.cell, Cell) else CELLS[self.cell]

    @property
    def required_functions(self) -> Sequence[str | Function]:
        dropout = ["recurrent_dropout"] if self.drop_state else []
        return self.cell_spec.step, self.cell_spec.step_backward, "scan", "bptt", *dropout

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        """Return weights uniform on ±1/√H and zero biases, except for `keep_bias`, and H."""
        cell, H = self.cell_spec, self.H
        biases = [self.keep_bias if i == cell.keep_gate_index else 0.0 for i in range(cell.blocks)]
        return {
            "U": sample_uniform_weights(rng, (cell.blocks * H, D), H),
            "W": sample_uniform_weights(rng, (cell.blocks * H, H), H),
            "b": np.repeat(np.array(biases, float), H),
            **{name: np.full(n * H, value) for name, (n, value) in cell.extra_params.items()},
        }, H

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        cell, H, dropout_scale = self.cell_spec, self.H, None
        if isinstance(self.cell, str):
            # A shortcut would slice its blocks out of a larger cell's weights without an error.
            check_shape("W", params["W"], (cell.blocks * H, H), "params does not fit this model.")
        state0 = context.pop_initial_state(cell.state_parts, (xs.shape[1], H))
        if self.drop_state and context.rng:
            W, dropout_scale = context["recurrent_dropout"](
                params["W"], context.rng.random(H), self.drop_state
            )
            params = params | {"W": W.astype(context.dtype)}
        try:
            unrolled = unroll_cell(context, cell.step, cell.step_backward, params, xs, state0, mask)
        except (LookupError, ValueError, TypeError) as error:
            if isinstance(self.cell, Cell) and not isinstance(error, RnnlabError):
                check_cell_sizes(context[cell.step], params, xs[0], state0)
            raise
        context.final_states += unrolled.state
        return unrolled.hs, (unrolled, dropout_scale)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        unrolled, dropout_scale = cache
        dparams, dxs, _ = unrolled.backward(dhs)
        if dropout_scale is not None:
            dparams["W"] = (dparams["W"] * dropout_scale).astype(context.dtype)
        return dparams, dxs
