"""A model's parts and notes as JSON values that decode to what was encoded."""

from dataclasses import replace
from typing import Any

import numpy as np

from rnnlab.checkpoint import schema
from rnnlab.errors import RnnlabError
from rnnlab.model import Cell
from rnnlab.types import Function


class UnsavableError(RnnlabError):
    """A model or a note would not load as what was saved."""


def encode_value(value: object) -> object:
    """Return `value` in JSON's types, for `decode_object`. NumPy scalars become Python's."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        items = [encode_value(item) for item in value]
        return {schema.TUPLE_TAG: items} if isinstance(value, tuple) else items
    if isinstance(value, dict):
        if all(isinstance(key, str) and key not in schema.TAGS for key in value):
            return {key: encode_value(item) for key, item in value.items()}
        return {schema.DICT_TAG: [encode_value(list(pair)) for pair in value.items()]}
    if type(value) is np.ndarray and value.dtype.kind in "biufUO":
        return {
            schema.ARRAY_TAG: encode_value(value.ravel().tolist()),
            schema.DTYPE_KEY: value.dtype.str,
            schema.SHAPE_KEY: value.shape,
        }
    if not (name := schema.find_stored_name(schema.PART_TYPES, type(value))):
        raise UnsavableError(
            f"A {type(value).__name__} cannot be saved: only rnnlab's parts and plain data."
        )
    if isinstance(value, Cell):
        step, step_backward = map(get_function_name, (value.step, value.step_backward))
        value = replace(value, step=step, step_backward=step_backward)
    fields = schema.PART_TYPES[name].get_fields(value)
    return {schema.PART_TAG: name} | {key: encode_value(item) for key, item in fields.items()}


def decode_object(fields: dict[str, Any]) -> object:
    """Invert `encode_value` for one JSON object, as the `object_hook` of `json.loads`."""
    if schema.TUPLE_TAG in fields:
        return tuple(fields[schema.TUPLE_TAG])
    if schema.DICT_TAG in fields:
        return dict(fields[schema.DICT_TAG])
    if schema.ARRAY_TAG in fields:
        array = np.fromiter(fields[schema.ARRAY_TAG], fields[schema.DTYPE_KEY])
        return array.reshape(fields[schema.SHAPE_KEY])
    return decode_part(fields)


def decode_part(fields: dict[str, Any]) -> object:
    """Return the part that the JSON object `fields` encodes, or `fields` if it is not a part."""
    if schema.PART_TAG not in fields:
        return fields
    return schema.PART_TYPES[fields.pop(schema.PART_TAG)].create_instance(fields)


def get_function_name(function: Function | str) -> str:
    """Return the name under which a loaded model looks for `function` in `using`."""
    name = function if isinstance(function, str) else getattr(function, "__name__", "")
    if not name.isidentifier():
        raise UnsavableError(
            f"A Cell with {function!r} cannot be saved: a file holds only the names of its "
            "functions. Define each with `def`."
        )
    return name
