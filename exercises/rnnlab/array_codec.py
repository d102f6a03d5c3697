"""Pytrees as JSON. Arrays round-trip bit for bit, and decoding cannot execute code."""

import base64
import json
from collections.abc import Mapping

import numpy as np

from rnnlab import toy
from rnnlab.pytree import Opaque, Tree
from rnnlab.types import CACHES


def dumps(tree: Tree) -> str:
    """Encode `tree` as one line of JSON."""
    return json.dumps(_encode_node(tree), separators=(",", ":"))


def loads(text: str | bytes, record_types: Mapping[str, type] = {}) -> Tree:
    """Decode `text`. The only named tuples allowed in it are the caches and `record_types`."""
    return _decode_node(json.loads(text), {**CACHES, **record_types})


def _encode_node(tree: Tree) -> object:
    """Return a scalar unchanged, and anything else as a list that starts with a type tag."""
    if isinstance(tree, np.ndarray):
        return ["array", tree.dtype.str, tree.shape, base64.b64encode(tree.tobytes()).decode()]
    if isinstance(tree, dict):
        return ["dict", {key: _encode_node(child) for key, child in tree.items()}]
    if isinstance(tree, tuple | list):
        return [type(tree).__name__, *map(_encode_node, tree)]
    if isinstance(tree, Opaque):
        return ["opaque", tree.type_name]
    return ["toy", toy.get_function_name(tree)] if callable(tree) else tree


def _decode_node(node: Tree, record_types: Mapping[str, type]) -> Tree:
    match node:
        case ["array", dtype, shape, text]:
            return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
        case ["dict", items]:
            return {key: _decode_node(child, record_types) for key, child in items.items()}
        case ["opaque", type_name]:
            return Opaque(str(type_name))
        case ["toy", name]:
            return toy.FUNCTIONS[name]
        case [tag, *items]:
            children = [_decode_node(child, record_types) for child in items]
            if tag in ("list", "tuple"):
                return children if tag == "list" else tuple(children)
            return record_types[tag](*children)
    return node
