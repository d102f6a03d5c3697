"""Chapter 12's data, and its parts' checks of their inputs."""

import numpy as np
import pytest

import rnnlab
import rnnref
from rnnlab.argument_validation import ArgumentError
from rnnlab.data import events, expressions, motion
from studies.structure_models import build_expression_model, build_motion_model


def test_held_out_expressions_are_new():
    data = expressions.expressions()
    held_out = [item for group in (data.validation, *data.test.values()) for item in group]
    assert len(set(held_out) - set(data.train)) == len(held_out) == 3000


def test_an_expression_is_formatted_and_evaluated():
    item = (3, 1, 4, 6, 8)
    assert expressions.spell(item) == "(3 - (1 max 4))"
    assert expressions.values(item) == [3, 1, 4, 4, 4]


def test_an_events_inputs_hold_nothing_of_its_target():
    data = events.tremors()
    times, marks = data.times.copy(), data.marks.copy()
    times[101:] += 1
    marks[101:] = 1 - marks[101:]
    other = events.Events(times, marks, data.ends, data.day)
    assert (other.xs[:101] == data.xs[:101]).all()
    assert (other.ys[100] != data.ys[100]).all()


def test_the_motion_splits_share_no_frame():
    parts = [motion.poses(part).reshape(-1, 30) for part in ("train", "validation", "test")]
    frames = [{row.tobytes() for row in part} for part in parts]
    assert len(set.union(*frames)) == sum(map(len, frames))


def test_a_hidden_limb_does_not_affect_the_inputs():
    windows = motion.poses("test")[:, :2]
    moved = windows.copy()
    moved[motion.SEEN :, :, 3] += 1
    (xs, ys), (same, other) = (motion.hide(item, np.array([3, 3])) for item in (windows, moved))
    assert (xs == same).all()
    assert (ys != other).any()


@pytest.mark.parametrize("offset", [1, 0.5, -1])
def test_a_child_must_be_an_earlier_step(offset):
    model = build_expression_model("tree", 3, using=rnnref)
    xs, _ = expressions.encode([(1, 2, 7)])
    xs.values[0, 0, -1] = offset
    with pytest.raises(ArgumentError, match="child offsets"):
        model.predict(model.init(np.random.default_rng(0)), xs)


def test_a_cycle_is_rejected():
    with pytest.raises(ArgumentError, match=r"^children "):
        rnnlab.tree_levels(np.array([[1, -1], [0, -1]]))


def build_event_model():
    body = rnnlab.Recurrent("gru", 3)
    return rnnlab.OneSlope(rnnlab.Features(7), body, rnnlab.NextEvent(4), rnnref)


@pytest.mark.parametrize("target", [(-1.0, 0), (1.0, 0.5), (1.0, 2)])
def test_an_impossible_event_is_rejected(target):
    model = build_event_model()
    with pytest.raises(ArgumentError, match=r"^ys "):
        model.mean_loss(
            model.init(np.random.default_rng(0)), np.ones((1, 1, 7)), np.array([[target]])
        )


def test_one_slope_keeps_a_constant_slope_in_training():
    model, data, rng = build_event_model(), events.tremors(), np.random.default_rng(0)
    run = rnnlab.train(model.gradients, model.init(rng), data.windows(rng, 8, 4), steps=5, rate=0.1)
    assert set(model.predict(run.params, data.xs[:20])[..., 1].flat) == {run.params["c"][1]} != {0}


def test_a_graph_must_fit_its_nodes():
    with pytest.raises(ArgumentError, match=r"^edges "):
        rnnlab.Structural(rnnlab.Recurrent("rnn", 2), ("a", "b"), [(0, 2)])
    model, _ = build_motion_model("structural", 2, using=rnnref)
    with pytest.raises(ArgumentError, match="5 sequences for each example"):
        model.predict(model.init(np.random.default_rng(0)), np.ones((2, 7, 13)))


@pytest.mark.parametrize(
    ("model", "xs"),
    [
        (build_expression_model("tree", 3, using=rnnref), expressions.encode([(1, 2, 7)])[0]),
        (build_event_model(), np.ones((2, 1, 7))),
        (build_motion_model("structural", 2, using=rnnref)[0], np.ones((2, 5, 13))),
    ],
)
def test_the_models_keep_float32_and_can_be_saved(model, xs, tmp_path):
    params = model.init(np.random.default_rng(0), np.float32)
    rnnlab.save(tmp_path / "model.npz", model, params)
    loaded, loaded_params, _ = rnnlab.load(tmp_path / "model.npz", rnnref)
    assert loaded.predict(loaded_params, xs).dtype == np.float32
    assert (loaded.predict(loaded_params, xs) == model.predict(params, xs)).all()
