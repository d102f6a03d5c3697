"""The comparison behind every score: structure, shape, dtype and finiteness, then values."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from rnnlab.pytree import CONTAINER_TYPES, Opaque, Tree, flatten_tree, list_children
from rnnlab.types import Array

TOLERANCE = 1e-6
ROUNDING_TOLERANCE = 1e-12  # the residue of an exact zero, or of adding and subtracting a step


class MismatchKind(Enum):
    """Why a value cannot be compared element-wise with the expected one."""

    STRUCTURE = auto()  # a container with other keys, another length or another type
    SHAPE = auto()
    NOT_INTEGER = auto()
    NOT_FLOAT64 = auto()
    NOT_FLOAT32 = auto()
    NAN = auto()
    INFINITY = auto()


class Mismatch(NamedTuple):
    """The subtree at `path` that cannot be compared, with its actual and expected values."""

    kind: MismatchKind
    path: str
    actual: Tree
    expected: Tree


_MISMATCH_MESSAGES = {
    MismatchKind.NOT_INTEGER: "has dtype {dtype}, but it should hold integers. "
    "NumPy accepts only integers as indices and counts.",
    MismatchKind.NOT_FLOAT64: "has dtype {dtype}, but it should be float64.",
    MismatchKind.NOT_FLOAT32: "has dtype {dtype}, but it should keep the input's dtype, float32.",
    MismatchKind.NAN: "contains NaN. Look for 0/0, inf - inf or 0 * inf.",
    MismatchKind.INFINITY: "contains infinity. Look for log(0), or exp of a large number.",
}


def relative_error(a: Array | float, b: Array | float) -> float:
    """Return ‖a − b‖ / max(‖a‖, ‖b‖). An absolute floor would hide a small gradient."""
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    scale = max(np.abs(a).max(initial=0), np.abs(b).max(initial=0))
    if scale == 0:
        return 0.0
    a, b = a / scale, b / scale  # so that the squares neither overflow nor underflow
    return float(np.linalg.norm(a - b) / max(np.linalg.norm(a), np.linalg.norm(b)))


def find_mismatch(path: str, actual: Tree, expected: Tree) -> Mismatch | None:
    """Return the first part of `actual` that cannot be compared element-wise with `expected`.

    `path` names `actual` in the result.
    """
    if not isinstance(expected, CONTAINER_TYPES):
        kind = _classify_array_mismatch(actual, np.asarray(expected))
        return kind and Mismatch(kind, path, actual, expected)
    if isinstance(expected, dict):
        has_structure = isinstance(actual, dict) and actual.keys() == expected.keys()
    elif hasattr(expected, "_fields"):
        has_structure = type(actual) is type(expected)
    else:
        has_structure = isinstance(actual, tuple | list) and len(actual) == len(expected)
    if not has_structure:
        return Mismatch(MismatchKind.STRUCTURE, path, actual, expected)
    mismatches = (find_mismatch(*pair) for pair in _pair_children(path, actual, expected))
    return next(filter(None, mismatches), None)


def compute_errors(path: str, actual: Tree, expected: Tree) -> dict[str, float]:
    """Return the error of each array of `actual` by path. `find_mismatch` must have found none."""
    if isinstance(expected, CONTAINER_TYPES):
        pairs = _pair_children(path, actual, expected)
        return {key: error for pair in pairs for key, error in compute_errors(*pair).items()}
    if np.asarray(expected).dtype.kind == "i":  # tokens are equal or not, never close
        return {path: float(np.mean(actual != expected)) if np.size(expected) else 0.0}
    if not np.any(expected) and np.abs(actual).max(initial=0) <= ROUNDING_TOLERANCE:
        return {path: 0.0}
    return {path: relative_error(actual, expected)}


def is_within_tolerance(actual: Tree, expected: Tree) -> bool:
    """Return whether every error that `compute_errors` finds is at most `TOLERANCE`."""
    return all(error <= TOLERANCE for error in compute_errors("", actual, expected).values())


def find_modified_input(before: dict[str, Tree], after: dict[str, Tree]) -> str | None:
    """Return the path of the first array that differs between the arguments `before` and `after`.

    An added or removed array is a difference too.
    """
    old_leaves, new_leaves = flatten_tree(before), flatten_tree(after)
    for path, old in old_leaves.items():
        if isinstance(old, np.ndarray) and _is_modified(old, new_leaves.get(path)):
            return path
    return next((path for path in new_leaves if path not in old_leaves), None)


def describe_value(value: object) -> str:
    """Return a noun phrase for `value`, such as "an array of shape (2, 3)"."""
    if value is None:
        return "None"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, np.ndarray | np.generic | int | float):
        return "a single number"
    if isinstance(value, dict):
        return f"a dict with the keys {', '.join(map(repr, value))}" if value else "an empty dict"
    if type(value) is tuple or type(value) is list:
        return f"a {type(value).__name__} of {len(value)}"
    return f"of type {value.type_name if isinstance(value, Opaque) else type(value).__name__}"


def format_mismatch(mismatch: Mismatch) -> str:
    """Return the message for `mismatch`, which starts with its path."""
    kind, path, actual, expected = mismatch
    if kind in _MISMATCH_MESSAGES:
        dtype = np.asarray(actual).dtype
        message = f"{path} {_MISMATCH_MESSAGES[kind].format(dtype=dtype)}"
        if kind is MismatchKind.NOT_FLOAT64 and dtype.itemsize < 8:
            return f"{message} Rounding in {dtype} can exceed the tolerance."
        return message
    message = f"{path} is {describe_value(actual)}, but it should be {describe_value(expected)}."
    if hasattr(expected, "_fields"):
        return f"{message} The backward step reads its fields by name."
    if type(expected) is tuple and len(expected) == 1 and isinstance(actual, np.ndarray):
        return f"{message} A tuple of one needs its comma, as in (h,)."
    if isinstance(actual, tuple | list) and type(actual) is type(expected) and len(expected) > 3:
        return f"{message} Check the loop that fills it, and any value that its conditions use."
    return message


def _pair_children(path: str, actual: Tree, expected: Tree) -> Iterator[tuple[str, Tree, Tree]]:
    """Yield the path, actual value and expected value of each child of the container `expected`."""
    actual_children = [actual[key] for key in expected] if isinstance(expected, dict) else actual
    for (child_path, child), actual_child in zip(list_children(expected, path), actual_children):
        yield child_path, actual_child, child


def _is_modified(old: Array, new: object) -> bool:
    if not isinstance(new, np.ndarray) or new.shape != old.shape:
        return True
    return new.tobytes() != old.tobytes() and bool(
        _classify_array_mismatch(new, old) or relative_error(new, old) > ROUNDING_TOLERANCE
    )


def _classify_array_mismatch(actual: object, expected: Array) -> MismatchKind | None:
    if (
        not isinstance(actual, np.ndarray | np.generic | int | float)
        or (array := np.asarray(actual)).shape != expected.shape
    ):
        return MismatchKind.SHAPE
    if expected.dtype.kind == "i" and array.dtype.kind not in "iu":
        return MismatchKind.NOT_INTEGER
    if array.dtype not in (np.float64, expected.dtype) and array.dtype.kind not in "biu":
        return MismatchKind.NOT_FLOAT64
    if np.isfinite(array).all():
        return None
    return MismatchKind.NAN if np.isnan(array).any() else MismatchKind.INFINITY
