"""The saved-model format is independent of Python's class and field names."""

import dataclasses
import json

import numpy as np
import pytest

import rnnlab
import rnnref
from rnnlab.checkpoint import schema

STORED_TYPES = schema.MODEL_TYPES | schema.PART_TYPES
# Users' files hold these names. Entries may be added, and none may change.
RELEASED_KEYS = {
    "Model": "input body head",
    "OneSlope": "input body head",
    "Recogniser": "input body head",
    "EncoderDecoder": "sources K D H score",
    "Captioner": "encoder words H at_start at_steps",
    "Answerer": "encoder words H M K",
    "Features": "D",
    "OneHot": "D",
    "Embedding": "K D",
    "Patches": "side size stride F",
    "Cell": "step step_backward blocks state_parts keeps vectors",
    "Recurrent": "cell H keep_bias drop_state",
    "MinGRU": "H keep_bias",
    "Recursive": "H",
    "SelfAttention": "H heads rotary",
    "Projection": "H relu",
    "Stack": "layers",
    "Bidirectional": "layer",
    "Residual": "layer",
    "Normalised": "layer",
    "Dropout": "layer p per_sequence",
    "Sparse": "layer strength",
    "Structural": "layer kinds edges temporal",
    "Classification": "K at",
    "Regression": "K at",
    "Ranking": "K at",
    "NextEvent": "K at",
    "CTC": "K at",
}


def test_stored_names_are_the_released_ones():
    actual = {name: " ".join(stored.attributes) for name, stored in STORED_TYPES.items()}
    assert actual == RELEASED_KEYS


def test_schema_covers_every_field_of_every_exported_class():
    exported = [*vars(rnnlab.model).values(), *vars(rnnlab.perception).values()]
    expected = {
        cls: {field.name for field in dataclasses.fields(cls)} - {"using"}
        for cls in filter(dataclasses.is_dataclass, exported)
    }
    assert {cls: set(names.values()) for cls, names in STORED_TYPES.values()} == expected


@pytest.fixture
def renamed_classes():
    names = {cls: cls.__name__ for cls, _ in STORED_TYPES.values()}
    for cls, name in names.items():
        cls.__name__ = cls.__qualname__ = f"Renamed{name}"
    yield
    for cls, name in names.items():
        cls.__name__ = cls.__qualname__ = name


def test_renaming_classes_and_fields_does_not_change_the_file(tmp_path, renamed_classes):
    cell = rnnlab.Cell("peephole_step", "peephole_step_backward", 4, 2, 1, {"p": (3, 0.0)})
    body = rnnlab.Recurrent(cell, 2)
    model = rnnlab.Model(rnnlab.Features(3), body, rnnlab.Regression(1), rnnref)
    rnnlab.save(path := tmp_path / "model.npz", model, model.init(np.random.default_rng(0)), n=1)

    with np.load(path) as file:
        description = json.loads(str(file["about.json"]))
    assert [list(record) for record in description.pop("cells")] == [["D", "fingerprint"]]
    assert description == {
        "format": 2,
        "model": "Model",
        "fields": {
            "input": {"rnnlab.part": "Features", "D": 3},
            "body": {
                "rnnlab.part": "Recurrent",
                "cell": {
                    "rnnlab.part": "Cell",
                    "step": "peephole_step",
                    "step_backward": "peephole_step_backward",
                    "blocks": 4,
                    "state_parts": 2,
                    "keeps": 1,  # keep_gate_index in Python
                    "vectors": {"p": {"rnnlab.tuple": [3, 0.0]}},  # extra_params in Python
                },
                "H": 2,
                "keep_bias": 0.0,
                "drop_state": 0.0,
            },
            "head": {"rnnlab.part": "Regression", "K": 1, "at": "steps"},
        },
        "arrays": ["U", "W", "b", "p", "V", "c"],
        "notes": {"n": 1},
    }
    assert rnnlab.load(path, rnnref)[0] == model
