"""Synthetic tasks with a long-term dependency of a chosen length. The iterators are endless."""

from collections.abc import Iterator

import numpy as np

from rnnlab.argument_validation import check_range
from rnnlab.types import Array


def adding(rng: np.random.Generator, T: int, B: int) -> Iterator[tuple[Array, Array]]:
    """Yield batches of the adding problem: xs (T, B, 2) and ys (1, B, 1).

    Channel 0 is uniform on [0, 1]. Channel 1 marks one step in each half with a 1. The target is
    the sum of the two marked values, so always answering 1 has a mean squared error of 1/6.
    """
    while True:
        values, marks = rng.random((T, B)), np.zeros((T, B))
        marks[rng.integers(0, T // 2, B), np.arange(B)] = 1
        marks[rng.integers(T // 2, T, B), np.arange(B)] = 1
        yield np.stack([values, marks], axis=2), (values * marks).sum(axis=0).reshape(1, B, 1)


def recall(
    rng: np.random.Generator, lag: int, B: int, noise: float = 1.0
) -> Iterator[tuple[Array, Array]]:
    """Yield batches for recalling one bit: xs (lag + 1, B, 2) and classes ys (1, B).

    Channel 0 is ±1 at the first step and 0 afterwards. Channel 1 is Gaussian noise with standard
    deviation `noise`. The target is 1 if the first sign was +, so guessing costs ln 2 nats.
    """
    while True:
        bits, xs = rng.integers(0, 2, B), np.zeros((lag + 1, B, 2))
        xs[0, :, 0] = 2 * bits - 1
        xs[:, :, 1] = noise * rng.standard_normal((lag + 1, B))
        yield xs, bits[None]


def copying(rng: np.random.Generator, T: int, B: int) -> Iterator[tuple[Array, Array]]:
    """Yield batches of the copy task of Arjovsky et al. (2016): tokens xs and ys, (T + 20, B).

    Ten symbols from 0 to 7 are followed by T - 1 blanks (8), a signal (9) and ten more blanks. The
    target is blank until the signal has passed, and then the ten symbols. With no memory the best
    loss is 10 ln 8 / (T + 20) nats a step.
    """
    while True:
        xs, ys = np.full((2, T + 20, B), 8)
        xs[:10] = ys[-10:] = rng.integers(0, 8, (10, B))
        xs[T + 9] = 9
        yield xs, ys


def temporal_order(rng: np.random.Generator, T: int, B: int) -> Iterator[tuple[Array, Array]]:
    """Yield batches of the temporal order task: tokens xs (T, B) and classes ys (1, B).

    Tokens 2 to 5 are distractors. A 0 or a 1 stands once in the second tenth of the sequence and
    once in the fifth, and the class, from 0 to 3, is those two bits in order.
    """
    check_range("T", T, 10, hint="The temporal order task needs at least 10 steps.")
    while True:
        xs, bits = rng.integers(2, 6, (T, B)), rng.integers(0, 2, (2, B))
        for bit, tenth in zip(bits, (1, 4)):
            xs[rng.integers(tenth * T // 10, (tenth + 1) * T // 10, B), np.arange(B)] = bit
        yield xs, (2 * bits[0] + bits[1])[None]
