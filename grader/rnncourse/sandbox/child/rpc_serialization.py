"""Convert the values of remote calls to and from trees that `rnnlab.array_codec` accepts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rnnlab.types import CACHES

_SCALAR_TYPES = (type(None), bool, int, float, str)
_COLLECTION_TYPES: dict[str, type] = {
    cls.__name__: cls for cls in (tuple, list, set, frozenset, dict)
}
_RECORD_TYPES: dict[str, type] = {"slice": slice, "range": range, "complex": complex, **CACHES}
_FIELD_NAMES: dict[type, tuple[str, ...]] = {
    slice: ("start", "stop", "step"),
    range: ("start", "stop", "step"),
    complex: ("real", "imag"),
}


def serialize_value(value: Any, export_reference: Callable[[object], object]) -> object:
    """Return a copy of the data in `value`. `export_reference` replaces every other object."""
    cls = type(value)
    if cls in _SCALAR_TYPES:
        return value
    if issubclass(cls, np.ndarray | np.generic) and value.dtype.kind in "biufcSU":
        return ("array" if issubclass(cls, np.ndarray) else "scalar"), np.array(value)
    if issubclass(cls, dict):  # not isinstance, which would send a request if `value` is a proxy
        tag, items = "dict", value.items()
    elif cls in _FIELD_NAMES:
        tag, items = cls.__name__, [getattr(value, field) for field in _FIELD_NAMES[cls]]
    elif cls in _COLLECTION_TYPES.values() or cls in CACHES.values():
        tag, items = cls.__name__, value
    else:
        return export_reference(value)
    return tag, [serialize_value(item, export_reference) for item in items]


def deserialize_value(tree: object, resolve_reference: Callable[[str, int], object]) -> object:
    """Invert `serialize_value`. `resolve_reference` takes a reference's owner and index."""
    match tree:
        case ("array", np.ndarray() as array):
            return array
        case ("scalar", np.ndarray() as array):
            return array[()]
        case ("sender" | "receiver" as owner, int(index)):
            return resolve_reference(owner, index)
        case (str(tag), list(subtrees)):
            items = [deserialize_value(subtree, resolve_reference) for subtree in subtrees]
            if tag in _RECORD_TYPES:
                return _RECORD_TYPES[tag](*items)
            return _COLLECTION_TYPES[tag](items)
    if type(tree) not in _SCALAR_TYPES:
        raise ValueError(f"tree is a {type(tree).__name__} that serialize_value did not produce")
    return tree


def update_in_place(original: object, modified: object) -> object:
    """Apply to `original` the changes in its copy `modified`. Returns what replaces `original`."""
    match (original, modified) if type(original) is type(modified) else None:
        case np.ndarray() as old, np.ndarray() as new if (
            old.shape == new.shape and old.dtype == new.dtype
        ):
            if old.tobytes() != new.tobytes():
                old[...] = new
        case dict(old), dict(new):
            merged = {key: update_in_place(old.get(key), item) for key, item in new.items()}
            old.clear()
            old.update(merged)
        case list(old), list(new):
            old[:] = [*map(update_in_place, old, new), *new[len(old) :]]
        case tuple(old), tuple(new) if len(old) == len(new):
            for old_item, new_item in zip(old, new):
                update_in_place(old_item, new_item)
        case _:
            return modified
    return original
