"""Toy functions of one array."""

from functools import lru_cache

import numpy as np

from rnnlab.types import Array

# A numerical gradient calls `reduce_smoothly` hundreds of times, and linspace is its slowest part.
_get_linspace = lru_cache(maxsize=16)(np.linspace)


def mix_rows(square: Array) -> Array:
    """Return a matrix of the shape of `square`, in which each row depends on all of its rows."""
    return np.sin(square + square.T @ square)


def reduce_smoothly(x: Array) -> float:
    """Return a smooth scalar function of `x`, of any shape, in which all elements interact."""
    weights = _get_linspace(0.5, 1.5, x.size).reshape(x.shape)
    return float(np.sum(np.sin(2 * weights * x)) + np.cos(np.sum(weights * x)))
