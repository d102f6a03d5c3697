"""Trial calls of a custom cell's step function, to find the sizes that it needs."""

import io
import itertools
from contextlib import redirect_stdout
from dataclasses import dataclass

import numpy as np

from rnnlab.errors import RnnlabError
from rnnlab.types import Array, Params, State, Step

MAX_SIZE = 8  # the largest `blocks` and `state_parts` to try


@dataclass(eq=False)
class CellSizeError(RnnlabError):
    """A step function needs other sizes than its Cell has. A size that is right already is None."""

    state_parts: int | None
    blocks: int | None = None

    def __str__(self) -> str:
        sizes = {"state_parts": self.state_parts, "blocks": self.blocks}
        arguments = ", ".join(f"{name}={size}" for name, size in sizes.items() if size is not None)
        return (
            f"The cell's step function needs {arguments}. Pass that to Cell (a Network takes "
            "only state_parts), and initialise the parameters again. The state has state_parts "
            "arrays, and U, W and b have blocks × H rows."
        )


def check_returned_state(new_state: State, state: State) -> None:
    """Raise an RnnlabError unless a step function's `new_state` has as many arrays as `state`."""
    if not isinstance(new_state, tuple | list):
        raise RnnlabError("The cell's step function must return its state as a tuple: (h,), cache.")
    if len(new_state) != len(state):
        raise CellSizeError(len(new_state))


def check_cell_sizes(step: Step, params: Params, x: Array, state: State) -> None:
    """Raise a CellSizeError if `step` fails on these arguments and succeeds with other sizes."""
    H, sizes = state[0].shape[1], range(1, MAX_SIZE + 1)
    if try_step(step, params, x, state) is not None:
        return
    for blocks, state_parts in itertools.product((None, *sizes), sizes):
        resized = {
            name: np.resize(value, (blocks * H, *value.shape[1:]))
            for name, value in params.items()
            if blocks and name in ("U", "W", "b")
        }
        is_resized = blocks or state_parts != len(state)
        if is_resized and try_step(step, params | resized, x, state[:1] * state_parts) is not None:
            raise CellSizeError(None if state_parts == len(state) else state_parts, blocks)


def try_step(step: Step, params: Params, x: Array, state: State) -> Array | None:
    """Return the new state as one array, or None if `step` raises or changes the state's shape."""
    try:
        with np.errstate(all="ignore"), redirect_stdout(io.StringIO()):
            new_state = np.array(step(params, x, state)[0], float)
    except Exception:
        return None
    return new_state if new_state.shape == np.shape(state) else None
