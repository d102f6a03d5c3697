"""The two kinds of repair: a reference value in place of the answer's, and a small edit."""

import copy
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from types import FrameType
from typing import Any

import numpy as np

from rnnlab.activations import sigmoid, softmax
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.reference_values import Entry, View, list_subtrees
from rnnlab.checks.fault_localization.tracing import Replacer, get_scope, map_leaves
from rnnlab.checks.task_cases import Task
from rnnlab.pytree import Tree
from rnnlab.types import Array

_MAX_LENGTH = 2000  # of a sequence, and of any integer, that an edit gives
_PLAIN_TYPES = np.ndarray, np.generic, int, float, dict, slice, range


class PatchUnavailable(BaseException):
    """A substitution has no values that fit a case. It passes through the answer's own code."""


@dataclass(frozen=True, eq=False)
class Substitution:
    """Fills the values of `site`, one evaluation after another, from a view of `entry`."""

    site: Site
    entry: Entry
    view: View

    def get_values(self, case_index: int) -> Array:
        """Return the substituted elements in order, or raise PatchUnavailable."""
        if (source := self.entry[case_index]) is None:
            raise PatchUnavailable
        try:
            return self.view.apply(source).ravel()
        except (ValueError, IndexError):  # the entry has another layout in this case
            raise PatchUnavailable from None

    def create_replacer(self, case_index: int) -> Replacer:
        remaining = self.get_values(case_index)

        def fill_leaf(leaf: Any) -> object:
            nonlocal remaining
            if (size := np.size(leaf)) > remaining.size:
                raise PatchUnavailable
            filled, remaining = remaining[:size].reshape(np.shape(leaf)), remaining[size:]
            if isinstance(leaf, np.ndarray):
                return filled.astype(leaf.dtype)
            return type(leaf)(filled[()])

        return lambda value, *_: map_leaves(fill_leaf, value)


@dataclass(frozen=True, eq=False)
class OutputSubstitution:
    """Replaces the value of `site` by the part of the expected result at `path`, in any shape."""

    site: Site
    task: Task
    path: tuple[object, ...]

    def get_values(self, case_index: int) -> Tree:
        """Return the substituted part, or raise PatchUnavailable."""
        subtrees = list_subtrees(self.task.cases[case_index].expected)
        if self.path not in subtrees:
            raise PatchUnavailable
        return subtrees[self.path]

    def create_replacer(self, case_index: int) -> Replacer:
        expected = self.get_values(case_index)
        return lambda *_: map_leaves(copy.copy, expected)


@dataclass(frozen=True, eq=False)
class Edit:
    """Replaces each value of `site` by `expression`, which the student is never shown.

    In it, `_v` is the original value, `_0`, `_1`, ... are those of the site's operands, and the
    answer's local variables have their own names.
    """

    site: Site
    expression: str
    cost: int = 1  # higher for a less likely bug

    def create_replacer(self, case_index: int) -> Replacer:
        code = _compile_expression(self.expression)
        operands = {f"_{index}": site.index for index, site in enumerate(self.site.operands)}

        def evaluate_edit(value: object, latest: dict[int, Any], frame: FrameType) -> object:
            variables = {name: latest.get(index) for name, index in operands.items()}
            edited = eval(code, {**_EDIT_GLOBALS, **variables, "_v": value}, get_scope(frame))
            if not _is_safe_replacement(value, edited):
                raise TypeError(f"{self.expression} gives an unsafe value")
            return edited

        return evaluate_edit


def _is_safe_replacement(value: object, edited: Any) -> bool:
    """Return whether `edited` cannot make one NumPy call, which no hook can stop, take too long.

    A large number could become an array's size, and an object such as `np.r_` iterates forever.
    """
    if isinstance(value, int | np.integer) and isinstance(edited, int | float | np.number):
        return isinstance(edited, int | np.integer) and abs(int(edited)) <= _MAX_LENGTH
    if isinstance(edited, list | tuple | str):
        return len(edited) <= _MAX_LENGTH
    is_function = callable(value) and callable(edited)
    return isinstance(edited, _PLAIN_TYPES) or is_function or type(edited) is type(value)


def _list_items(iterable: Iterable[object]) -> list[object]:
    return list(itertools.islice(iterable, _MAX_LENGTH))


def _swap_items(sequence: Any, first: int, second: int) -> object:
    items = list(sequence)
    items[first], items[second] = items[second], items[first]
    return getattr(type(sequence), "_make", list if isinstance(sequence, list) else tuple)(items)


def _swap_arguments(function: Any, first: int, second: int, *args: Any, **kwargs: Any) -> object:
    return function(*_swap_items(args, first, second), **kwargs)  # type: ignore[misc]


_EDIT_GLOBALS = {
    "_np": np,
    "_list": _list_items,
    "_copy": copy.copy,
    "_partial": partial,
    "_sigmoid": sigmoid,
    "_softmax": softmax,
    "_swap": _swap_items,
    "_swap_arguments": _swap_arguments,
}
_compile_expression = lru_cache(4096)(partial(compile, filename="<edit>", mode="eval"))
