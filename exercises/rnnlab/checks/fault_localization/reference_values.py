"""The unlabelled values that a correct answer computes on a task's public cases."""

import itertools
import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from rnnlab import array_codec
from rnnlab.checks.output_conversion import LOG_ZERO_THRESHOLD
from rnnlab.checks.task_cases import CASES_DIRECTORY, Task
from rnnlab.pytree import Tree
from rnnlab.types import Array

VALUES_DIRECTORY = CASES_DIRECTORY.with_name("values")
# One value in each case, or None where it is not shipped. See `pack_arrays` for loops and trees.
Entry: TypeAlias = list[Array | None]
_DISCARDED_BITS = 26  # of a float64's 52, which leaves a relative precision of 1.5e-8
_BLOCK_COUNTS = (2, 3, 4)  # halves, and the gates of a GRU or an LSTM
_MAX_DIMENSIONS = 4  # of an array whose axes are permuted


class View(NamedTuple):
    """A rearrangement of an array: one of its equal blocks, permuted, and perhaps reversed."""

    axes: tuple[int, ...]
    is_reversed: bool = False
    block_axis: int = 0
    block_count: int = 1
    block_index: int = 0

    def apply(self, array: Array) -> Array:
        """Return this view of `array`. Raises ValueError if its shape does not allow it."""
        if self.block_count > 1:
            length, remainder = divmod(array.shape[self.block_axis], self.block_count)
            if remainder:
                raise ValueError(f"{array.shape} has no {self.block_count} equal blocks")
            block = slice(self.block_index * length, (self.block_index + 1) * length)
            array = array[(*[slice(None)] * self.block_axis, block)]
        array = array.transpose(self.axes)
        return array[::-1] if self.is_reversed else array


class ReferenceValues:
    """The `entries` of `task`: the `intermediates`, and every part of its inputs and outputs."""

    def __init__(self, task: Task, intermediates: list[Entry]) -> None:
        inputs = _list_subtree_entries([case.args for case in task.cases])
        outputs = _list_subtree_entries([case.expected for case in task.cases])
        self.entries = [*outputs, *intermediates, *inputs]
        self._inputs, self._keys = inputs, dict[tuple[int, bool], Array]()

    def get_keys(self, case_index: int, with_inputs: bool = False) -> Array:
        """Return the sorted keys of the floats that a correct answer computes in a case."""
        if (case_index, with_inputs) not in self._keys:
            known, inputs = (
                compute_keys(list_leaves([entry[case_index] for entry in entries]))
                for entries in (self.entries, self._inputs)
            )
            keys = np.unique(known) if with_inputs else np.setdiff1d(known, inputs)
            self._keys[case_index, with_inputs] = np.append(keys, np.iinfo(np.int64).max)
        return self._keys[case_index, with_inputs]

    def is_known(self, case_index: int, array: Array) -> bool:
        """Return whether the reference has all of the floats of `array`, or all of `array`."""
        if array.dtype.kind == "f":
            keys = self.get_keys(case_index, with_inputs=True)
            array_keys = compute_keys(
                [array[(array != 0) & (array != 1) & ~(array < LOG_ZERO_THRESHOLD)]]
            )
            return bool(np.all(keys[keys.searchsorted(array_keys)] == array_keys))
        views = self.find_views(case_index, array)
        return any(np.array_equal(values, array.ravel()) for _, _, values in views)

    def find_views(self, case_index: int, array: Array) -> Iterator[tuple[Entry, View, Array]]:
        """Yield each distinct view of an entry that could replace `array`, with its elements."""
        visited = set()
        for entry in self.entries:
            source = entry[case_index]
            if source is not None and _get_kind(source) == _get_kind(array):
                for view in list_views(source.shape, array.shape):
                    values = view.apply(source).ravel()
                    if (key := values.tobytes()) not in visited:
                        visited.add(key)
                        yield entry, view, values


@cache
def load_intermediates(task_name: str) -> list[Entry]:
    """Return the shipped entries of the task `task_name`."""
    return array_codec.loads((VALUES_DIRECTORY / f"{task_name}.json").read_bytes())


def compute_keys(arrays: list[Array]) -> Array:
    """Return an integer for each element of `arrays`, equal for numbers equal up to rounding."""
    bits = np.concatenate([[0.0], *arrays], axis=None, dtype=np.float64).view(np.int64)[1:]
    return (bits + (1 << _DISCARDED_BITS - 1)) >> _DISCARDED_BITS


def list_leaves(tree: Tree) -> list[Array]:
    """Return the numbers and numeric arrays in `tree`, in order."""
    if isinstance(tree, np.ndarray | np.generic | float | int):
        return [array] if (array := np.asarray(tree)).dtype.kind in "biuf" else []
    children = tree.values() if isinstance(tree, dict) else tree
    is_container = isinstance(tree, dict | tuple | list)
    return [leaf for child in children for leaf in list_leaves(child)] if is_container else []


def pack_arrays(tree: Tree) -> Array | None:
    """Return the leaves of `tree` as one array: stacked if their shapes agree, and else flat.

    An expression in a loop is packed as the list of its values.
    """
    leaves = list_leaves(tree)
    if len(leaves) <= 1:
        return leaves[0].copy() if leaves else None
    is_uniform = len({leaf.shape for leaf in leaves}) == 1
    return np.stack(leaves) if is_uniform else np.concatenate(leaves, axis=None)


@cache
def list_views(source_shape: tuple[int, ...], shape: tuple[int, ...]) -> list[View]:
    """Return the views of an array of `source_shape` whose elements could fill `shape` in order."""
    size, source_size, identity = (
        math.prod(shape),
        math.prod(source_shape),
        range(len(source_shape)),
    )
    if not size or source_size % size or source_size // size not in (1, *_BLOCK_COUNTS):
        return []
    count, views = source_size // size, []
    target = [length for length in shape if length > 1]
    for axis in identity if count > 1 else [0]:
        if count > 1 and source_shape[axis] % count:
            continue
        lengths = [n // count if i == axis else n for i, n in enumerate(source_shape)]
        for axes in itertools.permutations(identity) if len(lengths) <= _MAX_DIMENSIONS else []:
            permuted = [lengths[i] for i in axes if lengths[i] > 1]
            is_reshape = axes == tuple(identity) and permuted[-1:] == target[-1:]
            is_flat = len(target) <= 1 or (len(permuted) == 1 and count == 1)
            if permuted == target or is_reshape or is_flat:
                views += [
                    View(axes, is_reversed, axis, count, index)
                    for index in range(count)
                    for is_reversed in (False, True)[: 1 + (len(axes) > 2 or len(shape) > 2)]
                    if axes or not is_reversed
                ]
    return views


def _get_kind(array: Array) -> bool:
    return array.dtype.kind == "f"


def list_subtrees(tree: Tree, path: tuple[object, ...] = ()) -> dict[tuple[object, ...], Tree]:
    """Return `tree` and each tree inside it, by the keys and indices that lead to it."""
    subtrees = {path: tree}
    if isinstance(tree, dict | tuple | list):
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            subtrees |= list_subtrees(child, (*path, key))
    return subtrees


def _list_subtree_entries(trees: list[Tree]) -> list[Entry]:
    by_case = [list_subtrees(tree) for tree in trees]
    paths = dict.fromkeys(path for subtrees in by_case for path in subtrees)
    return [[pack_arrays(subtrees.get(path)) for subtrees in by_case] for path in paths]
