"""Pytrees: the nested tuples, lists and dicts of arrays that tasks take and return."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rnnlab import toy
from rnnlab.types import CACHES

Tree: TypeAlias = Any  # its structure depends on the task, and is checked at run time

CONTAINER_TYPES = (dict, tuple, list)
MAX_DEPTH = 8  # the deepest tree of any task has 4 levels


@dataclass(frozen=True)
class Opaque:
    """A placeholder for a value that is not plain data."""

    type_name: str


def list_children(tree: Tree, path: str) -> list[tuple[str, Tree]]:
    """Return each child of the container `tree`, with its path as an expression on `path`."""
    if isinstance(tree, dict):
        return [(f"{path}[{key!r}]", child) for key, child in tree.items()]
    if hasattr(tree, "_fields"):
        return [(f"{path}.{field}", child) for field, child in zip(tree._fields, tree)]
    return [(f"{path}[{index}]", child) for index, child in enumerate(tree)]


def flatten_tree(trees: dict[str, Tree]) -> dict[str, Tree]:
    """Return the leaves of `trees` by path: {"s": (h, c)} gives {"s[0]": h, "s[1]": c}."""
    leaves = {}
    for path, tree in trees.items():
        if isinstance(tree, CONTAINER_TYPES):
            leaves.update(flatten_tree(dict(list_children(tree, path))))
        else:
            leaves[path] = tree
    return leaves


def rebuild_sequence(template: tuple[Tree, ...] | list[Tree], items: list[Tree]) -> Tree:
    """Return `items` as a sequence of the type of `template`, which may be a named tuple."""
    return getattr(type(template), "_make", type(template))(items)


def copy_as_plain_data(tree: object, depth: int = 0) -> Tree:
    """Copy `tree` as built-in containers, caches, numbers, strings, arrays and toy functions.

    Any other value becomes `Opaque`. The copy has no method that a student wrote, so it is safe to
    compare. `depth` is the number of containers around `tree`.
    """
    if isinstance(tree, np.ndarray | np.generic):
        array = np.array(tree)
        return array if array.dtype.kind in "biufc" else Opaque(f"array of dtype {array.dtype}")
    if tree is None or type(tree) in (bool, int, float, str) or toy.get_function_name(tree):
        return tree
    if depth < MAX_DEPTH and isinstance(tree, dict):
        return {str(key): copy_as_plain_data(child, depth + 1) for key, child in tree.items()}
    if depth < MAX_DEPTH and isinstance(tree, tuple | list):
        items = [copy_as_plain_data(child, depth + 1) for child in tree]
        cache_type = CACHES.get(type(tree).__name__)
        if cache_type and getattr(tree, "_fields", None) == cache_type._fields:
            return cache_type(*items)
        return items if isinstance(tree, list) else tuple(items)
    return Opaque(type(tree).__name__)
