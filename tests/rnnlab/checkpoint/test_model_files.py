"""A model file loads as what was saved or is rejected, and no training run's file is lost."""

import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest

import rnnlab
import rnnref
from rnnlab import Cell, Features, Model, Recurrent, Regression
from rnnlab.argument_validation import ArgumentError
from rnnlab.checkpoint.cell_fingerprints import FingerprintMismatchError
from rnnlab.checkpoint.npz_file import CheckpointError
from rnnlab.checkpoint.serialization import UnsavableError

XS = np.random.default_rng(0).standard_normal((5, 2, 3))


def build_model(body=None, using=rnnref):
    model = Model(Features(3), body or Recurrent("lstm", 4), Regression(3), using)
    return model, model.init(np.random.default_rng(0))


def rewrite_file(path, removed_array=None, **changes):
    with np.load(path) as file:
        arrays = {name: file[name] for name in file if name != removed_array}
    arrays["about.json"] = json.dumps(json.loads(str(arrays["about.json"])) | changes)
    np.savez(path, **arrays)


def get_load_error(path):
    """Return the cause of the CheckpointError that loading `path` must raise."""
    with pytest.raises(CheckpointError) as raised:
        rnnlab.load(path, rnnref)
    return raised.value.__cause__


def lstm_step(params, x, state):
    """Not the stock function of this name: it clips the cell state."""
    (h, s), cache = rnnref.lstm_step(params, x, state)
    return (h, s.clip(-3, 3)), cache


def s_step(params, x, state):
    return rnnref.rnn_step(params, x, state)


CLIPPED_LSTM = Recurrent(Cell(lstm_step, "lstm_step_backward", blocks=4, state_parts=2), 4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "best.npz"


def test_unknown_format_is_rejected(path):
    rnnlab.save(path, *build_model())
    rewrite_file(path, format=99)
    assert get_load_error(path).parameter == "format"


@pytest.mark.parametrize("body", [None, CLIPPED_LSTM], ids=["stock", "custom"])
def test_file_that_lacks_an_array_is_rejected(path, body):
    rnnlab.save(path, *build_model(body))
    rewrite_file(path, removed_array="W")
    assert get_load_error(path).parameter == "params['W']"


def test_format_1_file_that_lacks_an_array_is_rejected(path):
    parts = [
        {"rnnlab.part": "Features", "D": 3},
        {"rnnlab.part": "Recurrent", "cell": "lstm", "H": 4},
        {"rnnlab.part": "Regression", "K": 3},
    ]
    rnnlab.save(path, *build_model())
    rewrite_file(path, removed_array="b", format=1, parts=parts)
    assert get_load_error(path).parameter == "params['b']"


def test_custom_cell_never_loads_as_the_stock_cell_of_its_name(path):
    model, params = build_model(CLIPPED_LSTM)
    rnnlab.save(path, model, params)
    error = get_load_error(path)
    assert isinstance(error, FingerprintMismatchError) and "my.lstm_step = lstm_step" in str(error)
    loaded, _, _ = rnnlab.load(path, SimpleNamespace(**vars(rnnref) | {"lstm_step": lstm_step}))
    assert np.array_equal(loaded.predict(params, XS), model.predict(params, XS))


@pytest.mark.parametrize(
    "layers",
    [
        [CLIPPED_LSTM, Recurrent("lstm", 4)],
        [Recurrent(rnnref.lstm_without(part), 4) for part in ("input gate", "output gate")],
    ],
)
def test_two_step_functions_of_one_name_are_not_saved(path, layers):
    with pytest.raises(UnsavableError):
        rnnlab.save(path, *build_model(rnnlab.Stack(layers)))


def test_message_for_a_missing_custom_function_gives_a_fix_that_works(path):
    model, params = build_model(Recurrent(Cell(s_step, "rnn_step_backward"), 4))
    rnnlab.save(path, model, params)
    my = SimpleNamespace(**vars(rnnref))
    with pytest.raises(CheckpointError, match=r"my\.s_step = s_step"):
        rnnlab.load(path, my)[0].predict(params, XS)
    my.s_step = s_step
    assert np.array_equal(rnnlab.load(path, my)[0].predict(params, XS), model.predict(params, XS))


@pytest.mark.parametrize(
    "note",
    [
        {0: "a"},
        {(1, 2): [(3,), {None: 1.5}]},
        {"rnnlab.part": "Features", "D": 3},
        np.arange(6, dtype=np.float32).reshape(2, 3) / 7,
        np.array(["循环", "a"]),
        np.zeros((0, 2), int),
        float("inf"),
    ],
    ids=repr,
)
def test_notes_load_unchanged(path, note):
    rnnlab.save(path, *build_model(), note=note)
    assert repr(rnnlab.load(path, rnnref)[2]) == repr({"note": note})


def test_save_rejects_what_would_load_as_something_else(path):
    class Doubled(Model):
        def predict(self, params, xs, state=None):
            return 2 * super().predict(params, xs, state)

    model, params = build_model()
    with pytest.raises(UnsavableError, match="would load as a Model"):
        rnnlab.save(path, Doubled(model.input, model.body, model.head, rnnref), params)
    with pytest.raises(UnsavableError):
        rnnlab.save(path, model, params, decode=s_step)
    with pytest.raises(ArgumentError, match="'U'"):
        rnnlab.save(path, model, build_model(Recurrent("gru", 4))[1])
    with pytest.raises(ArgumentError, match="'alphabet'"):
        rnnlab.save(path, model, params | {"alphabet": {"a": 0}})
    assert not path.exists()


def read_notes(directory):
    return {file.name: rnnlab.load(file, rnnref)[2] for file in directory.iterdir()}


def test_each_run_of_one_model_object_keeps_its_best_checkpoint(path):
    model, params = build_model()

    def validate(params):
        return model.mean_loss(params, XS, XS)

    best_notes = []
    for steps in (6, 3, 2):
        run = rnnlab.train(
            model.gradients,
            params,
            itertools.repeat((XS, XS)),
            steps=steps,
            rate=0.01,
            validate=validate,
            every=1,
            keep=lambda best: rnnlab.save(path, model, best, loss=validate(best)),
        )
        best_notes.append({"loss": validate(run.best)})
    names = "best.previous.1.npz", "best.previous.npz", "best.npz"
    assert read_notes(path.parent) == dict(zip(names, best_notes))


@pytest.mark.parametrize("boundary", ["init", "notebook cell"])
def test_rerun_of_a_custom_loop_keeps_the_earlier_file(path, boundary, monkeypatch):
    model, params = build_model()
    shell = SimpleNamespace(execution_count=1)
    monkeypatch.setattr(rnnlab.browser, "get_ipython_shell", lambda: shell)
    for run in (1, 2):
        if boundary == "init":
            params = model.init(np.random.default_rng(run))
        else:
            shell.execution_count += 1
        for epoch in range(3):
            rnnlab.save(path, model, params, run=run, epoch=epoch)
    assert read_notes(path.parent) == {
        "best.previous.npz": {"run": 1, "epoch": 2},
        "best.npz": {"run": 2, "epoch": 2},
    }
