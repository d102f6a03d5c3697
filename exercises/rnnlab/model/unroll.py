"""Unrolling a cell over a batch: by `scan` and `bptt`, or by a shortcut that equals them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rnnlab.model.cell_probes import check_returned_state
from rnnlab.model.part_interface import ForwardContext
from rnnlab.types import Array, Cache, Params, State, Step, StepBackward

MIN_SHORTCUT_STEPS = 4  # on shorter sequences, a shortcut's preparation costs more than it saves


class UnrolledCell(NamedTuple):
    """A completed forward pass. A shortcut returns an object with the same attributes."""

    hs: Array
    state: State
    # backward(dhs) -> dparams, dxs, dstate0, for a loss that reads only hs
    backward: Callable[[Array], tuple[Params, Array, State]]


def unroll_cell(
    context: ForwardContext,
    step: Step | str,
    step_backward: StepBackward | str,
    params: Params,
    xs: Array,
    state0: State,
    mask: Array | None = None,
) -> UnrolledCell:
    """Apply `step` to `xs` (T, B, D) from `state0`. Where `mask` is False, the state is carried.

    `using.shortcuts`, if it exists, maps (step, step_backward, scan, bptt) to a faster equivalent.
    Its keys are the function objects, so any other implementation of those is really called.
    """
    mask = None if mask is None or mask.all() else mask
    shortcuts = getattr(context.using, "shortcuts", None)
    if shortcuts and len(xs) >= MIN_SHORTCUT_STEPS and xs.size and not context.needs_caches:
        functions = tuple(context[name] for name in (step, step_backward, "scan", "bptt"))
        if functions in shortcuts:
            return shortcuts[functions](params, xs, state0, mask)
    step, is_padded = context[step], mask is not None
    if mask is not None:  # as one more input channel, so that `scan` needs no mask parameter
        step, xs = partial(_call_masked_step, context, step), np.dstack([xs, mask])
    hs, state, caches = context["scan"](step, params, xs, state0)
    check_returned_state(state, state0)
    context.caches = [cache[1] for cache in caches] if is_padded else caches

    def backward(dhs: Array) -> tuple[Params, Array, State]:
        function = context[step_backward]  # not earlier, since prediction does not need it
        if is_padded:
            function = partial(_call_masked_step_backward, context, function)
        dstate = tuple(np.zeros_like(array) for array in state)
        dparams, dxs, dstates = context["bptt"](function, params, caches, dhs, dstate)
        return dparams, dxs[..., :-1] if is_padded else dxs, dstates[0]

    return UnrolledCell(hs, state, backward)


def _call_masked_step(
    context: ForwardContext, step: Step, params: Params, x: Array, state: State
) -> tuple[State, Cache]:
    """Apply `step` through `masked_step`, with the last column of `x` as the mask."""

    def call_checked_step(params: Params, x: Array, state: State) -> tuple[State, Cache]:
        new_state, cache = step(params, x, state)
        check_returned_state(new_state, state)  # masked_step would drop surplus arrays
        return new_state, cache

    state, cache = context["masked_step"](call_checked_step, params, x[:, :-1], state, x[:, -1] > 0)
    return state, (x, cache)


def _call_masked_step_backward(
    context: ForwardContext,
    step_backward: StepBackward,
    params: Params,
    cache: Cache,
    dstate: State,
) -> tuple[Params, Array, State]:
    x, step_cache = cache
    dparams, dx, dstate = context["masked_step_backward"](
        step_backward, params, step_cache, dstate, x[:, -1] > 0
    )
    return dparams, np.column_stack([dx, np.zeros_like(x[:, -1])]), dstate
