"""Every kind of model survives saving and loading. No file is lost, and none is unpickled."""

import json

import numpy as np
import pytest

import rnnlab
import rnnref
from rnnlab import Classification, Embedding, Features, Masked, Model, OneHot, Recurrent
from rnnlab.checkpoint.npz_file import CheckpointError
from rnnlab.checkpoint.serialization import UnsavableError
from rnnlab.perception import CTC, Answerer, Captioner, Patches, Recogniser

RNG = np.random.default_rng(0)
TOKENS, IMAGES, VECTORS = RNG.integers(1, 5, (6, 2)), RNG.random((2, 4, 4)), RNG.random((6, 2, 3))
PADDED = Masked(TOKENS, np.arange(6)[:, None] < [6, 3])
ENCODER, WORDS, GRU = Patches(4, 2, 2, 3), Embedding(5, 3), Recurrent("gru", 4)
CUSTOM_CELL = rnnlab.Cell(rnnref.lstm_step, rnnref.lstm_step_backward, blocks=4, state_parts=2)
LOWER = rnnlab.Dropout(rnnlab.Bidirectional(Recurrent(CUSTOM_CELL, 3, drop_state=0.3)), 0.2, True)
DEEP = rnnlab.Stack([LOWER, rnnlab.Normalised(rnnlab.Sparse(rnnlab.Bidirectional(GRU), 0.01))])
MODELS = [
    (Model(WORDS, DEEP, rnnlab.Ranking(), rnnref), PADDED, np.array([[1, 2]])),
    (Model(ENCODER, GRU, Classification(5), rnnref), IMAGES[None], TOKENS[:1]),
    (rnnlab.OneSlope(WORDS, GRU, rnnlab.NextEvent(7), rnnref), TOKENS, np.dstack([TOKENS] * 2)),
    (rnnlab.EncoderDecoder(5, 5, 3, 4, "additive", rnnref), TOKENS, PADDED),
    (Captioner(ENCODER, WORDS, 4, rnnref, at_start=False), IMAGES, PADDED),
    (Answerer(ENCODER, WORDS, 4, rnnref, M=6, K=5), Answerer.pack(IMAGES, TOKENS), TOKENS[0]),
    (Recogniser(Features(3), GRU, CTC(5), rnnref), VECTORS, TOKENS[:2]),
]


def build_simple_model():
    model = Model(OneHot(5), Recurrent("rnn", 4), Classification(5), rnnref)
    return model, model.init(np.random.default_rng(0))


@pytest.mark.parametrize(("model", "xs", "ys"), MODELS)
def test_a_saved_model_loads_with_the_same_gradients(tmp_path, model, xs, ys):
    path, params = tmp_path / "my model", model.init(np.random.default_rng(0), np.float32)
    model.noise = np.random.default_rng(0)  # as in a model that has just been constructed
    expected = model.gradients(params, xs, ys)
    rnnlab.save(path, model, params, alphabet="循环 a", mean=np.float32(0.5))
    loaded_model, loaded, notes = rnnlab.load(path, rnnref)
    assert (type(loaded_model), notes) == (type(model), {"alphabet": "循环 a", "mean": 0.5})
    np.testing.assert_equal(loaded_model.gradients(loaded, xs, ys), expected)


def test_a_file_that_names_no_kind_holds_a_plain_model(tmp_path):
    model, params = build_simple_model()
    parts = [
        {"rnnlab.part": "OneHot", "D": 5},
        {"rnnlab.part": "Recurrent", "cell": "rnn", "H": 4, "keep_bias": 0.0, "drop_state": 0.0},
        {"rnnlab.part": "Classification", "K": 5, "at": "steps"},
    ]
    about = json.dumps({"format": 1, "parts": parts, "notes": {}})
    np.savez(tmp_path / "model.npz", **params, **{"about.json": np.array(about)})
    assert rnnlab.load(tmp_path / "model.npz", rnnref)[0] == model


def test_what_cannot_be_saved_leaves_the_file_unchanged(tmp_path):
    rnnlab.save(path := tmp_path / "model.npz", *build_simple_model())
    before = path.read_bytes()
    with pytest.raises(UnsavableError):
        rnnlab.save(path, *build_simple_model(), other=object())
    with pytest.raises(UnsavableError, match="Network"):
        rnnlab.save(path, rnnref.network("rnn", rnnref.squared_error), build_simple_model()[1])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_a_second_run_keeps_the_first_runs_last_model(tmp_path):
    for run in (1, 2):
        model, params = build_simple_model()
        for epoch in range(3):
            rnnlab.save(tmp_path / "best.npz", model, params, at=[run, epoch])
    notes_by_file = {path.name: rnnlab.load(path, rnnref)[2]["at"] for path in tmp_path.iterdir()}
    assert notes_by_file == {"best.npz": [2, 2], "best.previous.npz": [1, 2]}


class FailsWhenUnpickled:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_bytes(path.read_bytes()[:300]),
        lambda path: path.write_text(""),
        lambda path: np.savez(path, W=np.ones(3)),
        lambda path: np.savez(path, W=np.array([FailsWhenUnpickled()])),
        lambda path: path.unlink(),
    ],
)
def test_a_file_that_is_not_a_model_is_rejected(tmp_path, write):
    path = tmp_path / "model.npz"
    rnnlab.save(path, *build_simple_model())
    write(path)
    with pytest.raises(CheckpointError):
        rnnlab.load(path, rnnref)
