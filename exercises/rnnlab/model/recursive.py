"""A recursive network: the vanilla RNN cell, applied over trees."""

from dataclasses import dataclass

import numpy as np

from rnnlab.argument_validation import ArgumentError, check_range
from rnnlab.model.parameters import sample_uniform_weights
from rnnlab.model.part_interface import ForwardContext, Part
from rnnlab.types import Array, Cache, Params


def tree_levels(children: Array) -> tuple[Array, ...]:
    """Return the indices of the nodes of height 0, 1, ... In `children` (N, 2), -1 is no child."""
    is_done = np.append(np.zeros(len(children), bool), True)
    levels, (left, right) = [], np.reshape(children, (-1, 2)).T
    while not is_done.all():
        ready = np.flatnonzero(is_done[left] & is_done[right] & ~is_done[:-1])
        if not ready.size:
            raise ArgumentError("children", "has a cycle: some node is its own descendant.")
        is_done[ready] = True
        levels.append(ready)
    return tuple(levels)


@dataclass(frozen=True)
class Recursive(Part):
    """H tanh units at every node of a tree, whose nodes are the steps, with the root last.

    The last two inputs of a step are not features but child offsets: how many steps earlier the
    node's left and right child are, or 0 for no child. A head with `at="end"` reads the root.
    """

    H: int

    role = "layer"
    reads_tree = True
    required_functions = ("rnn_step", "rnn_step_backward", "tree_fold", "tree_fold_backward")

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        check_range("D", D, 2, hint="The last two inputs are the child offsets.")
        return {
            "U": sample_uniform_weights(rng, (self.H, D - 2), self.H),
            "W": sample_uniform_weights(rng, (self.H, 2 * self.H), self.H),
            "b": np.zeros(self.H),
            "empty": np.zeros(self.H),
        }, self.H

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        if context.child_offsets is None or not np.array_equal(xs[..., -2:], context.child_offsets):
            raise ArgumentError(
                "Recursive",
                "reads its tree from the last two columns of xs, but another part has changed or "
                "replaced them. Use Features as the input and Recursive as the first layer, with "
                "no wrappers other than Dropout, Sparse, or Normalised on Recursive.",
            )
        context.child_offsets = None
        nodes = xs[mask]
        inputs, children = nodes[:, :-2], _resolve_child_indices(nodes[:, -2:], mask)
        levels, cell_params = tree_levels(children), {name: params[name] for name in "UWb"}
        hs = np.zeros((*mask.shape, self.H), context.dtype)
        hs[mask], caches = context["tree_fold"](
            context["rnn_step"], cell_params, inputs, params["empty"], children, levels
        )
        return hs, (mask, cell_params, inputs, children, levels, caches)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        mask, cell_params, inputs, children, levels, caches = cache
        dxs = np.zeros((*mask.shape, inputs.shape[1] + 2), context.dtype)
        dcell, dxs[mask, :-2], dempty = context["tree_fold_backward"](
            context["rnn_step_backward"], cell_params, inputs, children, levels, caches, dhs[mask]
        )
        return dcell | {"empty": dempty}, dxs


def _resolve_child_indices(offsets: Array, mask: Array) -> Array:
    """Convert the child `offsets` of the real nodes to indices among those nodes, -1 for none."""
    node_indices = np.where(mask, np.cumsum(mask).reshape(mask.shape) - 1, -1)
    t, b = np.nonzero(mask)
    steps = offsets.astype(int)
    if (steps == offsets).all() and (steps >= 0).all() and (steps <= t[:, None]).all():
        children = node_indices[t[:, None] - steps, b[:, None]]
        if (children >= 0).all():
            return np.where(steps > 0, children, -1)
    raise ArgumentError(
        "xs[..., -2:]",
        "must hold integer child offsets: how many steps earlier each child is, at a real step, "
        "or 0 for no child.",
    )
