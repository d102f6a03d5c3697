"""Toy functions that the checks pass to tasks which take a function as an argument.

They have the right signatures but belong to no useful model. So `scan` can be graded without
`rnn_step`, and `bptt` without any backward step of yours.
"""

from rnnlab.toy.arrays import mix_rows, reduce_smoothly
from rnnlab.toy.cells import (
    cascade_step,
    cascade_step_backward,
    cosine_layer,
    cosine_layer_backward,
    cumsum_layer,
    cumsum_layer_backward,
    leaky_gradients,
    leaky_solver,
    leaky_step,
    leaky_step_backward,
    pendulum_step,
    pendulum_step_backward,
    tree_node_step,
    tree_node_step_backward,
)
from rnnlab.toy.language import (
    advance,
    cascade_advance,
    compute_dense_lattice,
    drifting_advance,
    score_window,
    select_tokens,
)

__all__ = [
    "advance",
    "cascade_advance",
    "cascade_step",
    "cascade_step_backward",
    "compute_dense_lattice",
    "cosine_layer",
    "cosine_layer_backward",
    "cumsum_layer",
    "cumsum_layer_backward",
    "drifting_advance",
    "leaky_gradients",
    "leaky_solver",
    "leaky_step",
    "leaky_step_backward",
    "mix_rows",
    "pendulum_step",
    "pendulum_step_backward",
    "reduce_smoothly",
    "score_window",
    "select_tokens",
    "tree_node_step",
    "tree_node_step_backward",
]

FUNCTIONS = {name: globals()[name] for name in __all__}
_NAMES_BY_ID = {id(function): name for name, function in FUNCTIONS.items()}


def get_function_name(value: object) -> str | None:
    """Return the name under which cases store the toy function `value`; None for other values."""
    return _NAMES_BY_ID.get(id(value))
