"""A model in one .npz file: its parameters as arrays, and its parts as JSON. No pickle."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from rnnlab.argument_validation import ArgumentError, check_range
from rnnlab.checkpoint import backup_rotation, cell_fingerprints, format_1_migration, schema
from rnnlab.checkpoint.serialization import (
    UnsavableError,
    decode_object,
    encode_value,
)
from rnnlab.errors import RnnlabError
from rnnlab.model.abstract_model import BaseModel, check_params_fit, check_params_type
from rnnlab.types import FunctionNamespace, Params

# What a truncated, corrupted or foreign file raises in zipfile, NumPy, json or a constructor.
_DAMAGE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


class CheckpointError(RnnlabError):
    """A model's file cannot be written or loaded. `__cause__` is the underlying error."""


def save(path: str | Path, model: BaseModel, params: Params, **notes: object) -> None:
    """Write `model` and `params` to `path` atomically. `notes` must be plain data or arrays.

    A file from an earlier training run is first copied to NAME.previous.npz.
    """
    name = _get_stored_name(model)
    check_params_type(params)
    for key, value in params.items():
        if np.asarray(value).dtype.kind not in "biuf":
            raise ArgumentError(f"params[{key!r}]", "is not a numeric array. Pass it as a note.")
    check_params_fit(model, params)
    description = {
        "format": schema.FORMAT_VERSION,
        "model": name,
        "fields": encode_value(schema.MODEL_TYPES[name].get_fields(model)),
        "arrays": list(params),
        "cells": cell_fingerprints.record_fingerprints(model, params),
        "notes": encode_value(notes),
    }
    entries: dict[str, Any] = params | {schema.DESCRIPTION_KEY: np.array(json.dumps(description))}
    np.savez(buffer := io.BytesIO(), **entries)
    try:
        backup_rotation.write_checkpoint(Path(path).absolute(), buffer.getvalue(), model)
    except OSError as error:
        raise CheckpointError(f"Cannot write {path}: {error.strerror}.") from error


def load(path: str | Path, using: FunctionNamespace) -> tuple[Any, Params, dict[str, Any]]:
    """Return the model, parameters and notes at `path`. Functions are looked up in `using`."""
    try:
        with open(path, "rb") as file:
            params = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        description = _parse_description(str(params.pop(schema.DESCRIPTION_KEY)))
        stored_type = schema.MODEL_TYPES[description["model"]]
        model: Any = stored_type.create_instance(description["fields"], using=using)
        if missing := [name for name in description["arrays"] if name not in params]:
            raise ArgumentError(f"params[{missing[0]!r}]", "is missing, so the file is damaged.")
        check_params_fit(model, params)
        cell_fingerprints.verify_fingerprints(model, description["cells"])
        return model, params, description["notes"]
    except OSError as error:
        raise CheckpointError(f"Cannot read {path}: {error.strerror}.") from error
    except RnnlabError as error:
        raise CheckpointError(f"Cannot load {path}: {error}") from error
    except _DAMAGE_ERRORS as error:
        raise CheckpointError(
            f"{path} is damaged, or is not a model that rnnlab.save wrote."
        ) from error


def _parse_description(text: str) -> schema.Description:
    version = json.loads(text)["format"]
    if version == 1:
        return format_1_migration.migrate_description(text)
    hint = "Load the file with the version of rnnlab that saved it, or a later one."
    check_range("format", version, 1, schema.FORMAT_VERSION, is_integer=True, hint=hint)
    return json.loads(text, object_hook=decode_object)


def _get_stored_name(model: object) -> str:
    """Return the key of `model`'s class in MODEL_TYPES. A custom subclass has none."""
    cls = type(model)
    name, *base_names = (schema.find_stored_name(schema.MODEL_TYPES, base) for base in cls.__mro__)
    if name:
        return name
    if base_name := next(filter(None, base_names), None):
        raise UnsavableError(
            f"A {cls.__name__} cannot be saved: it would load as a {base_name}, without your "
            f"subclass's methods. Save a {base_name} with the same parts."
        )
    raise UnsavableError(f"A {cls.__name__} cannot be saved: only {', '.join(schema.MODEL_TYPES)}.")
