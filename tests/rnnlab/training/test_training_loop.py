"""`rnnlab.train`, mostly on the quadratic loss w², whose updates can be followed on paper."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import rnnref
from rnnlab import Masked, data, init_params, sgd, train
from rnnlab.argument_validation import ArgumentError
from rnnlab.errors import RnnlabError
from rnnlab.training import progress

BATCH = np.zeros((2, 3, 1)), np.zeros((2, 3, 1))
INITIAL_PARAMS = {"w": np.array([1.0]), "frozen": np.array([5.0])}


def compute_quadratic_gradients(params, xs, ys, state):
    return ys.size * float(params["w"][0] ** 2), {"w": ys.size * 2 * params["w"]}, (state or 0) + 1


def run_training(gradients=compute_quadratic_gradients, batch=BATCH, **options):
    options = {"steps": 3, "rate": 0.25, "optimiser": sgd, "anneal": False} | options
    return train(gradients, INITIAL_PARAMS, itertools.repeat(batch), **options)


def test_training_minimizes_the_mean_loss_and_does_not_modify_params():
    run = run_training()
    assert run.losses == [1, 0.25, 0.0625]
    assert (run.params["w"], run.params["frozen"], INITIAL_PARAMS["w"]) == (0.125, 5, 1)
    assert run_training(optimiser=rnnref.adam).params["frozen"] == 5


@pytest.mark.parametrize("T", [2, 3])
def test_masked_targets_count_by_their_own_mask_whatever_the_inputs_length(T):
    xs = Masked(np.zeros((T, 3)), np.arange(T)[:, None] < [1, 1, T])
    ys = Masked(np.zeros((2, 3)), np.array([[1, 1, 1], [1, 1, 0]], bool))
    assert run_training(lambda *_: (10.0, {}, None), (xs, ys), steps=1).losses == [2]


def test_a_first_held_out_loss_of_nan_can_be_beaten():
    assert run_training(validate=lambda p: np.nan if p is INITIAL_PARAMS else 1.0).best_step == 3


def test_clipping_annealing_and_early_stopping():
    run = run_training(clip=rnnref.clip_by_global_norm, max_norm=1.0)
    assert run.norms == [2, 1.5, 1]
    assert run_training(steps=6, anneal=True).params["w"] == pytest.approx(0.5**5 * 0.75)
    run = run_training(steps=99, validate=lambda params: params["w"][0], every=2, stop_below=0.1)
    assert run.validation == {0: 1, 2: 0.25, 4: 0.0625}


@pytest.mark.parametrize(("carry", "states"), [(False, [None] * 3), (True, [None, 1, 2])])
def test_the_state_is_carried_only_on_request(carry, states):
    actual_states = []
    run_training(
        lambda *args: actual_states.append(args[3]) or compute_quadratic_gradients(*args),
        carry_state=carry,
    )
    assert actual_states == states


def test_divergence_stops_training_with_a_message(capsys):
    run = run_training(steps=999, rate=1e9)
    assert run.diverged
    assert np.isfinite(run.losses).all()
    assert "Training diverged at update" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ({"batch": (BATCH[0] * np.nan, BATCH[1])}, "xs of batch 1"),
        ({"batch": (BATCH[0], None)}, "ys of batch 1"),
        ({"validate": len, "every": 0}, "every is 0"),
        ({"gradients": lambda *_: None}, "must return loss, dparams, state"),
        ({"gradients": lambda *_: (1.0, {"w": None}, None)}, "dparams['w'] is None"),
        ({"gradients": lambda *_: (1.0, {"w": np.ones(2)}, None)}, "dparams['w'] is an array"),
        ({"gradients": lambda *_: (np.nan, {"w": np.ones(1)}, None)}, "The loss contains NaN"),
    ],
)
def test_invalid_input_gives_a_one_line_message(options, expected_text):
    with pytest.raises(ArgumentError) as raised:
        run_training(**options)
    (line,) = raised.value._render_traceback_()
    assert expected_text in line


def test_a_network_names_inputs_and_targets_of_the_wrong_shape():
    network = rnnref.network("rnn", rnnref.squared_error)
    params = init_params(np.random.default_rng(0), 2, 4, 1)
    with pytest.raises(ArgumentError, match=r"xs is an array of shape \(5, 3\)"):
        network.predict(params, np.zeros((5, 3)))
    with pytest.raises(ArgumentError, match=r"ys is an array of shape \(1, 3\)"):
        network.gradients(params, np.zeros((5, 3, 2)), np.zeros((1, 3)))


def test_the_adding_problem_has_its_baseline_and_a_mark_in_each_half():
    xs, ys = next(data.adding(np.random.default_rng(0), 11, 40_000))
    assert np.mean((ys - 1) ** 2) == pytest.approx(1 / 6, abs=0.004)
    assert (xs[:5, :, 1].sum(0) == 1).all()
    assert (xs[5:, :, 1].sum(0) == 1).all()


def test_sunspot_targets_follow_their_inputs_and_the_parts_do_not_overlap():
    series = data.sunspots()
    years = [series.times[series.span(part)] for part in ("train", "validation", "test")]
    assert np.concatenate(years).tolist() == list(range(1701, 2009))
    xs, ys = series.sequence("validation")
    x, y = series.lagged("validation", 3)
    np.testing.assert_array_equal(xs[-len(ys) :, 0, 0], x[:, -1])
    np.testing.assert_array_equal(ys[:, 0], y)
    np.testing.assert_array_equal(y[:-1, 0], x[1:, -1])


def test_held_out_text_is_not_in_the_training_text_and_windows_are_contiguous():
    text = data.python_reference()
    training_text, held_out = text.decode(text.train), text.decode(text.validation)
    excerpts = [held_out[start : start + 100] for start in range(0, len(held_out) - 100, 100)]
    assert len(training_text) > 100_000
    assert np.mean([excerpt in training_text for excerpt in excerpts]) < 0.02
    (x1, y1), (x2, _) = itertools.islice(data.windows(text.train, 4, 3, np.copy), 2)
    np.testing.assert_array_equal(np.vstack([x1[1:], x2[:1]]), y1)
    with pytest.raises(RnnlabError, match="'é' is not in the alphabet"):
        text.encode("café")


def compute_validation_loss(params):
    return abs(params["w"][0] - 0.125)


def test_patience_stops_training_and_the_best_is_kept():
    saved_params = []
    run = run_training(
        steps=99, validate=compute_validation_loss, every=1, patience=2, keep=saved_params.append
    )
    assert (len(run.losses), run.best_step, run.best["w"]) == (5, 3, 0.125)
    assert [params["w"] for params in saved_params] == [0.5, 0.25, 0.125]


def test_an_interrupted_run_keeps_its_best(capsys):
    def interrupt_near_zero(params, *rest):
        if params["w"] < 0.01:
            raise KeyboardInterrupt
        return compute_quadratic_gradients(params, *rest)

    run = run_training(interrupt_near_zero, steps=99, validate=compute_validation_loss, every=1)
    assert (run.interrupted, run.best["w"]) == (True, 0.125)
    assert "after 3 updates" in capsys.readouterr().out
    assert run_training(interrupt_near_zero, steps=99).best["w"] == 0.5**7


def test_the_last_parameters_are_validated_when_the_batches_run_out():
    options = {"optimiser": sgd, "anneal": False, "validate": compute_validation_loss}
    assert (
        train(
            compute_quadratic_gradients, INITIAL_PARAMS, [BATCH] * 3, steps=99, rate=0.25, **options
        ).best_step
        == 3
    )


def test_progress_appears_only_on_a_long_run_and_is_erased(capsys, monkeypatch):
    monkeypatch.setattr(progress, "ENABLED", True)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    run_training(steps=1)
    assert capsys.readouterr().out == ""
    run_training(steps=4, validate=compute_validation_loss)
    _, first, *_, erased, rest = capsys.readouterr().out.split("\r")
    assert first == "update 2 of 4, loss 0.625, best held-out 0.875, at most 2 s to go"
    assert erased.strip() == rest == ""
