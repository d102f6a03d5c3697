"""`rnnlab.gradcheck` against element-wise central differences, on the same tensors.

    .venv/bin/python benchmarks/gradcheck.py

Both check the parameters, the inputs and the initial state of a cell that `scan` runs over T steps,
in float64. The central differences are the warm-up's `numerical_gradient`, whose function is one
forward pass and one dot product. Both methods must accept the gradient from `bptt`.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np

import rnnlab
import rnnref
from rnnlab import Array
from rnnlab.checks.comparison import relative_error
from rnnlab.gradient_check import STEP_SIZE, TOLERANCE

MIN_SPEEDUP = 50
TARGET_ROW = ("lstm", 10, 4, 8, 16)
SIZES = [(4, 2, 3, 5), (10, 1, 1, 16), (10, 4, 8, 16), (15, 4, 12, 32)]  # T, B, D, H
ROWS = [(cell, *size) for cell in ("rnn", "gru", "lstm") for size in SIZES]


def measure_cpu_time(function: Callable[[], object]) -> float:
    """Return the CPU time of one call of `function`, in seconds."""
    start = time.process_time()
    function()
    return time.process_time() - start


def time_both_methods(cell: str, T: int, B: int, D: int, H: int) -> tuple[int, float, float]:
    """Return the element count, and the CPU times of central differences and of `gradcheck`."""
    rng, layer = np.random.default_rng(0), rnnlab.Recurrent(cell, H)
    step, step_backward = getattr(rnnref, f"{cell}_step"), getattr(rnnref, f"{cell}_step_backward")
    params, xs, dhs = layer.init(rng, D)[0], rng.normal(size=(T, B, D)), rng.normal(size=(T, B, H))
    state0 = tuple(rng.normal(size=(layer.cell_spec.state_parts, B, H)))
    caches, zeros = rnnref.scan(step, params, xs, state0)[2], tuple(map(np.zeros_like, state0))
    dparams, dxs, dstates = rnnref.bptt(step_backward, params, caches, dhs, zeros)
    tensors, gradients = [*params.values(), xs, *state0], [*dparams.values(), dxs, *dstates[0]]

    def compute_loss(k: int, perturbed: Array) -> float:
        arrays, n = [*tensors[:k], perturbed, *tensors[k + 1 :]], len(params)
        hs = rnnref.scan(step, dict(zip(params, arrays)), arrays[n], tuple(arrays[n + 1 :]))[0]
        return float(np.vdot(dhs, hs))

    def check_elementwise(k: int) -> None:
        measured = rnnref.numerical_gradient(partial(compute_loss, k), tensors[k], STEP_SIZE)
        if relative_error(measured, gradients[k]) > TOLERANCE:
            sys.exit(f"Central differences disagree with the gradient of the {cell}.")

    def check_directional() -> None:
        inputs = {"params": params, "xs": xs, "state0": state0}
        input_gradients = {"params": dparams, "xs": dxs, "state0": dstates[0]}
        report = rnnlab.gradcheck(
            partial(rnnref.scan, step), inputs, input_gradients, (dhs, None, None)
        )
        if not report or len(report.errors) != len(tensors):
            sys.exit(f"gradcheck rejects the gradient of the {cell}:\n{report}")

    elementwise_time, directional_times = 0.0, []
    for k in range(len(tensors)):  # interleaved, so that other load slows both
        elementwise_time += measure_cpu_time(partial(check_elementwise, k))
        directional_times.append(
            measure_cpu_time(lambda: [check_directional() for _ in range(5)]) / 5
        )
    return sum(tensor.size for tensor in tensors), elementwise_time, median(directional_times)


def main() -> None:
    """Print the table, and exit with an error if `TARGET_ROW` misses `MIN_SPEEDUP`."""
    print("| Cell | T | B | D | H | Entries | Central differences | `gradcheck` | Faster by |")
    print("|---|---|---|---|---|---|---|---|---|")
    speedups = {}
    for row in ROWS:
        element_count, elementwise_time, directional_time = time_both_methods(*row)
        speedups[row] = elementwise_time / directional_time
        print(
            f"| {row[0].upper()} | {' | '.join(map(str, row[1:]))} | {element_count:,} "
            f"| {1000 * elementwise_time:,.0f} ms | {1000 * directional_time:.1f} ms "
            f"| {speedups[row]:.0f}× |",
            flush=True,
        )
    if speedups[TARGET_ROW] < MIN_SPEEDUP:
        sys.exit(f"With an LSTM of T=10, B=4, D=8 and H=16, the goal is {MIN_SPEEDUP}×.")


if __name__ == "__main__":
    main()
