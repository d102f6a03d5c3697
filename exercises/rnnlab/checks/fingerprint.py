"""Fingerprints of call outcomes, which identify a mistake without revealing its code."""

import numpy as np

from rnnlab.checks.comparison import TOLERANCE
from rnnlab.checks.execution import CallOutcome
from rnnlab.pytree import flatten_tree

# A key that must match exactly, and random projections that must match to `TOLERANCE`.
Digest = tuple[tuple[object, ...], list[float]]
Fingerprint = list[Digest]


def compute_fingerprint(outcomes: list[CallOutcome]) -> Fingerprint:
    """Return a digest of each failure and each array in `outcomes`.

    A failure is identified by its kind, with the exception's class or the modified input.
    """
    digests: Fingerprint = []
    for index, (result, failure, _) in enumerate(outcomes):
        if failure:
            digests.append(((index, failure.kind.value, failure.error_type or failure.name), []))
        else:
            leaves = flatten_tree({"": result})
            digests += (_compute_digest(index, leaves[path]) for path in sorted(leaves))
    return digests


def is_same_fingerprint(first: Fingerprint, second: Fingerprint) -> bool:
    """Return whether `first` and `second` are equal, with projections compared to `TOLERANCE`."""
    return len(first) == len(second) and all(map(is_same_digest, first, second))


def _compute_digest(case_index: int, leaf: object) -> Digest:
    """Return the shape of `leaf` and its count of non-finite elements, with two projections."""
    array = np.asarray(leaf)
    if array.dtype.kind not in "biuf":
        return (case_index,), []
    values = array.astype(float).ravel()
    is_finite = np.isfinite(values)
    # RandomState's stream never changes, so the shipped digests hold for every version of NumPy.
    directions = np.random.RandomState(0).standard_normal((2, values.size))
    with np.errstate(all="ignore"):
        projections = np.nan_to_num(directions @ np.where(is_finite, values, 0))
    key = case_index, array.shape, int(np.sum(~is_finite))
    return key, [float(f"{value:.9g}") for value in projections]


def is_same_digest(first: Digest, second: Digest) -> bool:
    """Return whether `first` and `second` are digests of the same array or failure."""
    limit = TOLERANCE * max(map(abs, first[1] + second[1]), default=0)
    return first[0] == second[0] and all(abs(a - b) <= limit for a, b in zip(first[1], second[1]))
