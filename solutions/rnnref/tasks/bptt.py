"""The tasks of exercise 2: backpropagation through time."""

import numpy as np

from rnnlab import Array, Cache, Params, State, StepBackward, toy
from rnnref.functional import bptt as loops, rnn
from rnnref.tasks.cell_task_registration import register_step_backward_task
from rnnref.tasks.spec import Axis, BackwardSpec, Cases, CaseSampler, Exercise, ForwardCall
from rnnref.tasks.toy_runs import generate_toy_runs, make_three_part_run

exercise = Exercise("02_bptt")


@exercise.task(
    rnn.readout_backward,
    2,
    "dparams, dhs",
    BackwardSpec(
        rnn.readout,
        {"dparams": "params", "dhs": "hs"},
        lambda params, hs, dlogits: ((params, hs), dlogits),
    ),
)
def readout_backward(d: CaseSampler) -> Cases:
    yield "a batch of sequences", (d.readout(), d.normal(d.T, d.B, d.H), d.normal(d.T, d.B, d.K))
    large_dlogits = d.normal(1, 1, d.K, scale=100)
    yield "one step of one sequence", (d.cell(1) | d.readout(), d.normal(1, 1, d.H), large_dlogits)


register_step_backward_task(exercise, rnn.rnn_step, rnn.rnn_step_backward, 3, lambda d: d.cell(1))


def _get_scan_call(
    _: StepBackward, params: Params, caches: list[Cache], dhs: Array, dstate_T: State
) -> ForwardCall:
    """Return the call of `scan` for the first toy run, whose cache is (x, h, v)."""
    xs, state0 = np.stack([cache[0] for cache in caches]), caches[0][1:]
    return (toy.pendulum_step, params, xs, state0), (dhs, dstate_T, None)


@exercise.task(
    loops.bptt,
    4,
    "dparams, dxs, dstates",
    BackwardSpec(
        loops.scan, {"dparams": "params", "dxs": "xs", "dstates[0]": "state0"}, _get_scan_call
    ),
    order=("dstates", "dxs"),
    steps={"dstates": Axis(start=0, is_backward=True), "dxs": Axis(is_backward=True)},
)
def bptt(d: CaseSampler) -> Cases:
    for run, scale in zip(generate_toy_runs(d), [1, 100, 1, 1e-12], strict=True):
        T, B = run.xs.shape[:2]
        upstream = d.normal(T, B, d.H, scale=scale), d.state(len(run.state0), B, scale)
        yield run.title, (run.step_backward, run.params, run.caches, *upstream)
    widths = d.H, d.K, d.D
    run = make_three_part_run(d, widths)
    upstream = d.normal(d.T, d.B, d.H), d.draw_state(d.B, widths)
    yield run.title, (run.step_backward, run.params, run.caches, *upstream)


@exercise.task(loops.truncated_bptt, 3, "loss, dparams, state_T", order=("state_T",))
def truncated_bptt(d: CaseSampler) -> Cases:
    for title, T, k in [
        ("three whole windows", 3 * d.T, d.T),
        ("a last window that is short", 2 * d.T + 1, d.T),
        ("windows of one step", d.T, 1),
        ("a window longer than the sequence", d.T, d.T + 2),
    ]:
        params = {"keep": d.near_one(), "gain": d.normal(d.H)}
        xs, ys = d.normal(T, d.B, d.D), d.normal(T, d.B, d.H)
        yield title, (toy.leaky_gradients, params, xs, ys, d.state(1), k)
    yield "state0 is None", (toy.leaky_gradients, params, xs, ys, None, 2)
    yield "ys of shape (T, B)", (toy.leaky_gradients, params, xs, ys[..., 0], d.state(1), 2)
