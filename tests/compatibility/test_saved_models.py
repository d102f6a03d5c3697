"""Models that commit 8c0ded2 saved load whole and compute what they computed then.

`make_saved_models.py` made the archive, which must never be regenerated with a later version.
This module uses documented names only, so that a refactoring needs no change here.
"""

import json
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import rnnlab
import rnnref

ARCHIVE_PATH = Path(__file__).with_name("models_8c0ded2.tar.xz")
STOCK_CELLS = {"rnn", "relu", "layer_norm_rnn", "lstm", "peephole", "coupled", "gru", "gru_before"}
TOLERANCES = {"float64": 1e-10, "float32": 1e-4}


def leaky_step(params, x, state):
    """A custom cell, with two state arrays and an extra parameter vector."""
    h_prev, s_prev = state
    s = params["decay"] * s_prev + x @ params["U"].T + h_prev @ params["W"].T + params["b"]
    return (np.tanh(s), s), (x, h_prev, s_prev, np.tanh(s))


def leaky_step_backward(params, cache, dstate):
    x, h_prev, s_prev, h = cache
    ds = dstate[1] + dstate[0] * (1 - h**2)
    dparams = {"U": ds.T @ x, "W": ds.T @ h_prev, "b": ds.sum(0), "decay": (ds * s_prev).sum(0)}
    return dparams, ds @ params["U"], (ds @ params["W"], ds * params["decay"])


USING = SimpleNamespace(
    **vars(rnnref), leaky_step=leaky_step, leaky_step_backward=leaky_step_backward
)


def compute_outputs(model, params, xs, ys):
    """Return the predictions and the loss, and the decoded tokens of a model that decodes."""
    kind = type(model).__name__
    if kind == "EncoderDecoder":
        outputs = {"predictions": model.forced(params, xs, ys)[0]}
        outputs["tokens"] = np.concatenate(model.greedy(params, xs, 4))
    elif kind == "Captioner":
        outputs = {"predictions": model.predict(params, xs, ys.values)}
        outputs["tokens"] = model.describe(params, xs, 4)
    else:
        outputs = {"predictions": model.predict(params, xs)}
    if kind == "Recogniser":
        outputs["tokens"] = np.concatenate(model.transcribe(params, xs))
    if kind in ("Captioner", "Answerer"):
        return outputs | {"loss": model.gradients(params, xs, ys)[0]}
    return outputs | {"loss": model.mean_loss(params, xs, ys)}


def read_manifest():
    with tarfile.open(ARCHIVE_PATH) as archive:
        return json.load(archive.extractfile("manifest.json"))


MANIFEST = read_manifest()


@pytest.fixture(scope="module")
def fixture_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    with tarfile.open(ARCHIVE_PATH) as archive:
        for member in archive:
            (directory / member.name).write_bytes(archive.extractfile(member).read())
    return directory


def read_arrays(path, prefix):
    with np.load(path) as arrays:
        return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def read_batch(path, name):
    arrays = read_arrays(path, f"{name}/")
    return rnnlab.Masked(**arrays) if "mask" in arrays else arrays["values"]


def assert_matches_record(loaded, name, fixture_directory):
    model, params, notes = loaded
    entry, record_path = MANIFEST["models"][name], fixture_directory / f"{name}.expected.npz"
    assert (type(model).__name__, notes) == (entry["kind"], entry["notes"])

    expected_params = read_arrays(record_path, "params/")
    assert params.keys() == expected_params.keys()
    for key, expected in expected_params.items():
        np.testing.assert_array_equal(params[key], expected, key, strict=True)

    batch = read_batch(record_path, "xs"), read_batch(record_path, "ys")
    outputs, tolerance = compute_outputs(model, params, *batch), TOLERANCES[entry["dtype"]]
    expected_outputs = read_arrays(record_path, "outputs/")
    assert outputs.keys() == expected_outputs.keys()
    assert outputs["predictions"].dtype == entry["dtype"]
    for key, expected in expected_outputs.items():
        assert np.shape(outputs[key]) == expected.shape, key
        np.testing.assert_allclose(outputs[key], expected, tolerance, tolerance, False, key)


@pytest.mark.parametrize("name", MANIFEST["models"])
def test_model_keeps_its_outputs_when_loaded_and_when_saved_again(
    name, fixture_directory, tmp_path
):
    model, params, notes = loaded = rnnlab.load(fixture_directory / f"{name}.npz", USING)
    assert_matches_record(loaded, name, fixture_directory)
    rnnlab.save(tmp_path / "resaved.npz", model, params, **notes)
    assert_matches_record(rnnlab.load(tmp_path / "resaved.npz", USING), name, fixture_directory)


def test_fixtures_cover_every_exported_model_and_part(fixture_directory):
    objects = []
    for name in MANIFEST["models"]:
        with np.load(fixture_directory / f"{name}.npz") as arrays:
            json.loads(str(arrays["about.json"]), object_hook=objects.append)

    def collect_values(key):
        return {fields[key] for fields in objects if key in fields}

    assert collect_values("format") == {1}
    assert collect_values("model") | collect_values("rnnlab.part") == set(MANIFEST["exported"])
    assert len(MANIFEST["exported"]) == 28
    assert collect_values("cell") >= STOCK_CELLS
    assert collect_values("at") == {"steps", "end", "mean"}
    assert {entry["dtype"] for entry in MANIFEST["models"].values()} == set(TOLERANCES)
