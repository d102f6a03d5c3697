"""A forward and backward pass of the RNN, LSTM and GRU, against four other implementations.

    .venv/bin/python benchmarks/cells.py [--seed N] [--all]

Each runs on one thread, in the same precision, on the same weights, and gives the gradients of the
weights and the inputs, which are compared first. Sizes come from a grid, and from a random draw
that nothing was tuned to. Needs PyTorch (`make torch`).
"""

import argparse
import itertools
import os
import secrets
import sys
import time
from collections.abc import Callable
from statistics import geometric_mean

from rnncourse.blas_threads import SINGLE_THREAD_ENVIRONMENT

os.environ.update(SINGLE_THREAD_ENVIRONMENT)

import numpy as np
import torch
from printing import table

import rnnlab
import rnnref
from rnnlab import Array

CELLS = ("rnn", "lstm", "gru")
PRECISIONS = ("float32", "float64")
GRID = [(T, B, H // 2, H) for T, B, H in itertools.product((16, 128), (1, 16, 64), (32, 128, 512))]
EXAMPLE = (64, 32, 64, 128)
GOALS = {"textbook loop": 2.0, "PyTorch's cell loop": 1.5}
Size = tuple[int, int, int, int]  # T, B, D, H
Implementation = Callable[[], tuple[Array, Array]]  # returns dW and dxs


def sample_sizes(seed: int, count: int = 24) -> list[Size]:
    """Return `count` sizes, log-uniform over the grid's ranges, with D from 2 to 256."""
    low, high = np.log([16, 1, 2, 32]), np.log([128, 64, 256, 512])
    sizes = np.exp(np.random.default_rng(seed).uniform(low, high, (count, 4)))
    return [tuple(size) for size in sizes.round().astype(int).tolist()]


def build_implementations(cell: str, size: Size, dtype: str) -> dict[str, Implementation]:
    """Return the implementations of `cell` at `size` in `dtype`, after checking that they agree."""
    (T, B, D, H), rng, layer = size, np.random.default_rng(0), rnnlab.Recurrent(cell, size[3])
    params = {name: value.astype(dtype) for name, value in layer.init(rng, D)[0].items()}
    xs, dhs = (rng.standard_normal((T, B, width)).astype(dtype) for width in (D, H))
    zeros = (np.zeros((B, H), dtype),) * layer.cell_spec.state_parts
    step, step_backward = getattr(rnnref, f"{cell}_step"), getattr(rnnref, f"{cell}_step_backward")
    fused_unroll = rnnref.shortcuts[step, step_backward, rnnref.scan, rnnref.bptt]

    def run_fast_path() -> tuple[Array, Array]:
        dparams, dxs, _ = fused_unroll(params, xs, zeros, None).backward(dhs)
        return dparams["W"], dxs

    def run_textbook_loop() -> tuple[Array, Array]:
        caches = rnnref.scan(step, params, xs, zeros)[2]
        dparams, dxs, _ = rnnref.bptt(step_backward, params, caches, dhs, zeros)
        return dparams["W"], dxs

    weights = {k: torch.from_numpy(v) for k, v in rnnref.torch_weights(params).items()}
    torch_layer = getattr(torch.nn, cell.upper())(D, H, dtype=getattr(torch, dtype))
    torch_cell = getattr(torch.nn, f"{cell.upper()}Cell")(D, H, dtype=getattr(torch, dtype))
    torch_layer.load_state_dict(weights)
    torch_cell.load_state_dict({name.removesuffix("_l0"): value for name, value in weights.items()})
    inputs = torch.from_numpy(xs).requires_grad_()

    def run_autograd(module: torch.nn.Module, hs: torch.Tensor) -> tuple[Array, Array]:
        gradients = torch.autograd.grad(hs, [inputs, *module.parameters()], torch.from_numpy(dhs))
        return gradients[2].numpy(), gradients[0].numpy()

    def run_cell_loop() -> tuple[Array, Array]:
        state, hs = None, []
        for x in inputs:
            state = torch_cell(x, state)
            hs.append(state[0] if cell == "lstm" else state)
        return run_autograd(torch_cell, torch.stack(hs))

    U, W = params["U"], params["W"]
    x, h = xs.reshape(T * B, D), dhs.reshape(T * B, H)
    da, dx = np.ones((T * B, len(W)), dtype), x.copy()
    a, h_t, dh_t, dU, dW = da.copy(), h[:B].T.copy(), h[:B].T.copy(), U.copy(), W.copy()
    a_t = W @ h_t

    def run_products() -> tuple[Array, Array]:
        """Compute four large products, and the two per step that depend on the step before."""
        np.dot(x, U.T, a)
        for _ in range(T):
            np.dot(W, h_t, a_t)
            np.dot(W.T, a_t, dh_t)
        np.dot(da.T, x, dU)
        return np.dot(da.T, h, dW), np.dot(da, U, dx)

    implementations = {
        "fast path": run_fast_path,
        "textbook loop": run_textbook_loop,
        "PyTorch's cell loop": run_cell_loop,
        "`nn.RNN`, `nn.LSTM`, `nn.GRU`": lambda: run_autograd(torch_layer, torch_layer(inputs)[0]),
    }
    expected = run_textbook_loop()
    for name, implementation in implementations.items():
        for actual, reference in zip(implementation(), expected):
            if actual.dtype != dtype or np.linalg.norm(actual - reference) > 1e-4 * np.linalg.norm(
                reference
            ):
                sys.exit(f"The {name} disagrees for the {cell} at {size} in {dtype}.")
    return implementations | {"the matrix products alone": run_products}


def measure_seconds(cell: str, size: Size, dtype: str) -> dict[str, float]:
    """Return each implementation's best time, over 2 to 30 interleaved rounds in half a second."""
    implementations, start = build_implementations(cell, size, dtype), time.perf_counter()
    best = dict.fromkeys(implementations, np.inf)
    for round_index in range(30):
        if round_index >= 2 and time.perf_counter() - start > 0.5:
            break
        for name, implementation in implementations.items():
            call_start = time.perf_counter()
            implementation()
            best[name] = min(best[name], time.perf_counter() - call_start)
    return best


def main() -> None:
    """Print the tables, and exit with an error if the fast path misses one of GOALS."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000), help="of the draw")
    parser.add_argument("--all", action="store_true", help="print every time")
    args = parser.parse_args()
    torch.set_num_threads(1)
    random_sizes = sample_sizes(args.seed)
    cases = itertools.product(CELLS, [*GRID, *random_sizes, EXAMPLE], PRECISIONS)
    times = {case: measure_seconds(*case) for case in cases}
    fast_name, *others = names = list(times["rnn", EXAMPLE, "float32"])

    def compute_ratio(other: str, cells: tuple[str, ...], sizes: list[Size], dtype: str) -> float:
        chosen = [times[cell, size, dtype] for cell in cells for size in sizes]
        return geometric_mean(row[other] / row[fast_name] for row in chosen)

    groups = {f"{cell.upper()}, grid": ((cell,), GRID) for cell in CELLS}
    groups |= {"all, grid": (CELLS, GRID), f"all, draw {args.seed}": (CELLS, random_sizes)}
    groups_with_goals = list(groups.values())
    groups |= {f"all, B = {B}": (CELLS, [s for s in GRID if s[1] == B]) for B in (1, 16, 64)}
    rows = [
        [
            title,
            *(" / ".join(f"{compute_ratio(o, *group, p):.2f}" for p in PRECISIONS) for o in others),
        ]
        for title, group in groups.items()
    ]
    title = "Their time over the fast path's, at the geometric mean, in float32 / float64."
    table(title, ["Cells and sizes", *others], rows)

    shown = [case for case in times if args.all or case[1] == EXAMPLE]
    rows = [[*map(str, case), *(f"{1e3 * s:.2f}" for s in times[case].values())] for case in shown]
    table("Milliseconds.", ["Cell", "T, B, D, H", "Precision", *names], rows)

    print()
    for name in names[:2]:
        gain = geometric_mean(
            times[cell, size, "float64"][name] / times[cell, size, "float32"][name]
            for cell, size in itertools.product(CELLS, GRID)
        )
        print(f"float32 alone makes the {name} {gain:.2f}× as fast on the grid.")
    for (other, goal), group, dtype in itertools.product(
        GOALS.items(), groups_with_goals, PRECISIONS
    ):
        if compute_ratio(other, *group, dtype) < goal:
            sys.exit(f"The fast path is not {goal}× as fast as the {other} in {dtype}.")


if __name__ == "__main__":
    main()
