"""The public `studies` package gets every graded function from its caller."""

import ast
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_equal

import rnnlab
import rnnref
import studies
from rnnref.ablations import LSTM_COMPONENTS
from studies import model_training
from studies.experiments import EXPERIMENTS, registry
from studies.perception import speech


def build_model(using=rnnref):
    return rnnlab.Model(rnnlab.Features(2), rnnlab.Recurrent("rnn", 3), rnnlab.Regression(1), using)


def generate_batches(rng):
    return rnnlab.data.adding(rng, 6, 4)


def test_no_module_imports_the_reference():
    imported = {
        name.split(".")[0]
        for path in Path(studies.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    }
    assert "rnnlab" in imported
    assert "rnnref" not in imported


def test_training_calls_the_callers_adam_and_clipping():
    spies = {
        name: mock.Mock(wraps=getattr(rnnref, name)) for name in ("adam", "clip_by_global_norm")
    }
    model = build_model(SimpleNamespace(**vars(rnnref) | spies))
    model_training.train_from_seed(model, generate_batches, 0, steps=3, rate=0.1)
    assert [spy.call_count for spy in spies.values()] == [3, 3]
    model_training.train_from_seed(
        model, generate_batches, 0, steps=2, rate=0.1, optimiser=rnnlab.sgd
    )
    assert [spy.call_count for spy in spies.values()] == [3, 5]


def test_one_generator_draws_the_parameters_and_then_the_batches():
    """The stored results depend on this order."""
    model, rng = build_model(), np.random.default_rng(7)
    expected = rnnlab.train(
        model.gradients, model.init(rng, np.float32), generate_batches(rng),
        steps=3, rate=0.1, optimiser=rnnref.adam, clip=rnnref.clip_by_global_norm,
    )  # fmt: skip
    actual = model_training.train_from_seed(model, generate_batches, 7, steps=3, rate=0.1)
    assert_equal(actual.params, expected.params)


def test_the_rate_is_selected_on_seed_0_and_a_diverged_run_never_wins():
    errors = {0: {0.1: np.nan, 0.2: 3.0, 0.3: 1.0}, 5: {0.2: 0.0, 0.3: 9.0}}
    metrics = model_training.run_at_best_rate(
        lambda seed, rate: {"validation": errors[seed][rate]}, 5, [0.1, 0.2, 0.3]
    )
    assert_equal(metrics, {"validation": 9.0, "rate": 0.3, "tried": [np.nan, 3.0, 1.0]})
    assert model_training.select_best("abc", {"a": 1, "b": 2, "c": 2}.get, maximize=True)[0] == "b"


def test_a_trial_receives_using_and_the_most_specific_setting():
    with mock.patch.dict(EXPERIMENTS):

        @registry.experiment({"wide": {"H": 8}}, name="renamed", seeds=2, steps=10, H=4, rate=1)
        def echo_arguments(seed, using, **settings):
            return {"seed": seed, "using": using} | settings

        assert "echo_arguments" not in EXPERIMENTS
        metrics = EXPERIMENTS["renamed"].run("wide", 1, using=rnnref, steps=2)
    assert metrics == {"seed": 1, "using": rnnref, "steps": 2, "H": 8, "rate": 1}


def test_the_ablation_has_an_arm_for_each_component():
    assert tuple(EXPERIMENTS["ablation"].arms) == LSTM_COMPONENTS


@pytest.mark.parametrize(
    ("path", "labels"), [([0, 0], ()), ([2, 2, 0, 2, 1, 1], (2, 2, 1)), ([3], (3,))]
)
def test_collapsing_a_path_merges_repeats_and_then_drops_blanks(path, labels):
    assert speech.collapse_path(path, using=rnnref) == labels
