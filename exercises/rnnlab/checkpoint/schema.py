"""The saved-model format: every key and type name that a file holds.

Users' files depend on these strings, so they never change. To rename a class or a field in Python,
change only the class or the attribute name that its stored name maps to.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from rnnlab import model, perception

FORMAT_VERSION = 2
DESCRIPTION_KEY = "about.json"  # the .npz entry that holds the Description; the rest are parameters

# A JSON object with one of these keys encodes a value that JSON has no type for.
TAGS = "rnnlab.part", "rnnlab.tuple", "rnnlab.dict", "rnnlab.array"
PART_TAG, TUPLE_TAG, DICT_TAG, ARRAY_TAG = TAGS
DTYPE_KEY, SHAPE_KEY = "dtype", "shape"  # beside ARRAY_TAG

# Format 1 has "format" and "notes", an optional "model", and a list in place of "fields".
# Its loader ignores "format" and fails only on a missing key, so format 2 must not use this key.
FORMAT_1_FIELDS_KEY = "parts"
FORMAT_1_DEFAULT_MODEL = "Model"


class CellRecord(TypedDict):
    """Samples of a custom step function's output, for fixed inputs of width D."""

    D: int
    fingerprint: list[float]


class Description(TypedDict):
    """The top-level object of about.json."""

    format: int
    model: str  # a key of MODEL_TYPES
    fields: dict[str, object]
    arrays: list[str]
    cells: list[CellRecord | None]  # one for each layer with a custom Cell
    notes: dict[str, object]


class StoredType(NamedTuple):
    """A class, and its attribute name for each stored key, in the order of format 1."""

    cls: type
    attributes: Mapping[str, str]

    def get_fields(self, instance: object) -> dict[str, object]:
        """Return the attributes of `instance` by their stored keys."""
        return {key: getattr(instance, name) for key, name in self.attributes.items()}

    def create_instance(self, fields: Mapping[str, object], **arguments: object) -> object:
        """Call the class with `fields`, given by their stored keys, and with `arguments`."""
        return self.cls(**{self.attributes[key]: fields[key] for key in fields}, **arguments)


_MODEL = {"input": "input", "body": "body", "head": "head"}
_IMAGE_TEXT = {"encoder": "encoder", "words": "words", "H": "H"}
_HEAD = {"K": "K", "at": "at"}
_WRAPPER = {"layer": "layer"}

MODEL_TYPES = {
    "Model": StoredType(model.Model, _MODEL),
    "OneSlope": StoredType(model.OneSlope, _MODEL),
    "Recogniser": StoredType(perception.Recogniser, _MODEL),
    "EncoderDecoder": StoredType(
        model.EncoderDecoder,
        {"sources": "sources", "K": "K", "D": "D", "H": "H", "score": "score"},
    ),
    "Captioner": StoredType(
        perception.Captioner, _IMAGE_TEXT | {"at_start": "at_start", "at_steps": "at_steps"}
    ),
    "Answerer": StoredType(perception.Answerer, _IMAGE_TEXT | {"M": "M", "K": "K"}),
}
PART_TYPES = {
    "Features": StoredType(model.Features, {"D": "D"}),
    "OneHot": StoredType(model.OneHot, {"D": "D"}),
    "Embedding": StoredType(model.Embedding, {"K": "K", "D": "D"}),
    "Patches": StoredType(
        perception.Patches, {"side": "side", "size": "size", "stride": "stride", "F": "F"}
    ),
    "Cell": StoredType(
        model.Cell,
        {
            "step": "step",
            "step_backward": "step_backward",
            "blocks": "blocks",
            "state_parts": "state_parts",
            "keeps": "keep_gate_index",
            "vectors": "extra_params",
        },
    ),
    "Recurrent": StoredType(
        model.Recurrent,
        {"cell": "cell", "H": "H", "keep_bias": "keep_bias", "drop_state": "drop_state"},
    ),
    "MinGRU": StoredType(model.MinGRU, {"H": "H", "keep_bias": "keep_bias"}),
    "Recursive": StoredType(model.Recursive, {"H": "H"}),
    "SelfAttention": StoredType(
        model.SelfAttention, {"H": "H", "heads": "heads", "rotary": "rotary"}
    ),
    "Projection": StoredType(model.Projection, {"H": "H", "relu": "relu"}),
    "Stack": StoredType(model.Stack, {"layers": "layers"}),
    "Bidirectional": StoredType(model.Bidirectional, _WRAPPER),
    "Residual": StoredType(model.Residual, _WRAPPER),
    "Normalised": StoredType(model.Normalised, _WRAPPER),
    "Dropout": StoredType(model.Dropout, _WRAPPER | {"p": "p", "per_sequence": "per_sequence"}),
    "Sparse": StoredType(model.Sparse, _WRAPPER | {"strength": "strength"}),
    "Structural": StoredType(
        model.Structural, _WRAPPER | {"kinds": "kinds", "edges": "edges", "temporal": "temporal"}
    ),
    "Classification": StoredType(model.Classification, _HEAD),
    "Regression": StoredType(model.Regression, _HEAD),
    "Ranking": StoredType(model.Ranking, _HEAD),
    "NextEvent": StoredType(model.NextEvent, _HEAD),
    "CTC": StoredType(perception.CTC, _HEAD),
}


def find_stored_name(types: Mapping[str, StoredType], cls: type) -> str | None:
    """Return the key of exactly the class `cls` in `types`, or None."""
    return next((name for name, stored_type in types.items() if stored_type.cls is cls), None)
