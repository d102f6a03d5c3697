"""Models that combine many parts: their gradients, training, state and argument checks."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import rnnlab
import rnnref
from rnnlab import (
    Bidirectional,
    Classification,
    Dropout,
    Embedding,
    Features,
    Masked,
    Model,
    Normalised,
    OneHot,
    Ranking,
    Recurrent,
    Regression,
    Sparse,
    Stack,
)
from rnnlab.argument_validation import ArgumentError
from rnnlab.model.part_interface import StateMismatchError
from rnnlab.model.recurrent import CELLS
from support.alternatives import ALTERNATIVES

K = 5
TOKENS = np.random.default_rng(0).integers(0, K, (6, 8))
MASK = np.arange(6)[:, None] < np.array([6, 1, 3, 4, 6, 2, 5, 3])
PADDED = Masked(TOKENS, MASK)
HEADS = {
    "classification": (Classification(K, "end"), TOKENS[:1]),
    "tagging": (Classification(K), TOKENS),
    "regression": (Regression(1, "mean"), TOKENS[:1, :, None] / K),
    "ranking": (Ranking(), TOKENS[:1] * 1.0),
}


def build_deep_model(head, cell="lstm", using=rnnref):
    lower = Dropout(Bidirectional(Recurrent(cell, 3, drop_state=0.3)), 0.2, per_sequence=True)
    upper = Normalised(Sparse(Bidirectional(Recurrent("gru", 2, keep_bias=1)), 0.01))
    return Model(Dropout(Embedding(K, 4), 0.1), Stack([lower, upper]), head, using)


def build_simple_model(head=None, body=None, using=rnnref):
    model = Model(OneHot(K), body or Recurrent("rnn", 4), head or Classification(K), using)
    return model, model.init(np.random.default_rng(0))


def compute_seeded_gradients(model, params, ys):
    model.noise = np.random.default_rng(1)
    return model.gradients(params, PADDED, ys)


@pytest.mark.slow
@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("head", HEADS)
def test_every_part_together_passes_the_gradient_check(head, cell):
    head, ys = HEADS[head]
    model, rng = build_deep_model(head, cell), np.random.default_rng(0)
    params = {k: v + 0.2 * rng.standard_normal(v.shape) for k, v in model.init(rng).items()}
    grads = compute_seeded_gradients(model, params, ys)[1]
    assert grads.keys() == params.keys()
    if isinstance(head, Ranking):  # a shift of every score changes no order
        assert np.abs(np.hstack([grads.pop("c"), grads.pop("2.norm.beta")])).max() < 1e-12
    report = rnnlab.gradcheck(
        lambda params: compute_seeded_gradients(model, params, ys),
        {"params": params},
        {"params": grads},
    )
    assert report, report


@pytest.mark.parametrize("head", HEADS)
def test_alternative_answers_give_the_same_gradients(head):
    head, ys = HEADS[head]
    reference, alternative = (
        build_deep_model(head),
        build_deep_model(head, using=SimpleNamespace(**ALTERNATIVES)),
    )
    params = reference.init(np.random.default_rng(0))
    expected, actual = (
        compute_seeded_gradients(model, params, ys)[1] for model in (reference, alternative)
    )
    for name in params:
        np.testing.assert_allclose(actual[name], expected[name], atol=1e-10)


@pytest.mark.training
@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("head", HEADS)
def test_any_cell_learns_with_any_head_and_optimiser_and_stays_in_float32(head, cell):
    head, ys = HEADS[head]
    model = Model(Embedding(K, 6), Recurrent(cell, 8), head, rnnref)
    params = model.init(np.random.default_rng(0), np.float32)
    for optimiser, rate in [
        (rnnlab.sgd, 0.6),
        (rnnlab.rmsprop, 0.01),
        (rnnref.momentum, 0.2),
        (rnnref.adagrad, 0.05),
        (rnnref.adam, 0.02),
    ]:
        batches, clip = itertools.repeat((PADDED, ys)), rnnref.clip_by_global_norm
        run = rnnlab.train(
            model.gradients, params, batches, steps=40, rate=rate, optimiser=optimiser, clip=clip
        )
        assert run.losses[0] == pytest.approx(model.mean_loss(params, PADDED, ys), rel=1e-5)
        assert run.losses[-1] < 0.95 * run.losses[0]
        assert {value.dtype for value in run.params.values()} == {np.dtype(np.float32)}


@pytest.mark.parametrize("head", ["classification", "regression"])
def test_padding_changes_no_prediction_and_nothing_is_dropped_outside_training(head):
    model = build_deep_model(HEADS[head][0])
    params = model.init(np.random.default_rng(0))
    individual = [model.predict(params, TOKENS[:n, b, None]) for b, n in enumerate(MASK.sum(0))]
    np.testing.assert_allclose(model.predict(params, PADDED), np.hstack(individual), atol=1e-12)


def test_a_stack_carries_the_state_of_every_layer():
    model, params = build_simple_model(body=Stack([Recurrent("lstm", 3), Recurrent("gru", 4)]))
    first, state = model.advance(params, TOKENS[:2])
    assert [part.shape for part in state] == [(8, 3), (8, 3), (8, 4)]
    concatenated = np.vstack([first, model.predict(params, TOKENS[2:], state)])
    np.testing.assert_allclose(concatenated, model.predict(params, TOKENS))


def test_only_unmasked_targets_count():
    model, params = build_simple_model()
    logits = model.predict(params, TOKENS)
    expected = rnnref.softmax_cross_entropy(logits[MASK], TOKENS[MASK])[0] / MASK.sum()
    ys = Masked(np.where(MASK, TOKENS, -1), MASK)
    assert model.mean_loss(params, TOKENS, ys) == pytest.approx(expected)


def test_the_mean_ranking_loss_is_a_mean_over_pairs():
    model, params = build_simple_model(Ranking())
    params["V"] *= 0
    assert model.mean_loss(params, TOKENS, TOKENS[:1]) == pytest.approx(np.log(2))


BIDIRECTIONAL = Bidirectional(Recurrent("rnn", 4))


@pytest.mark.parametrize(
    ("body", "xs", "ys", "parameter"),
    [
        (None, TOKENS + 1, TOKENS, "xs"),
        (None, TOKENS, TOKENS - 1, "ys"),
        (None, TOKENS * 1.0, TOKENS, "xs"),
        (None, TOKENS[:0], TOKENS, "xs"),
        (None, TOKENS.tolist(), TOKENS, "xs"),
        (None, Masked(TOKENS, MASK.T), TOKENS, "xs.mask"),
        (None, Masked(TOKENS, MASK * (np.arange(8) != 2)), TOKENS, "xs"),
        (None, TOKENS, Masked(TOKENS, MASK & False), "ys"),
        (None, TOKENS, TOKENS[:, :3], "ys"),
        (None, PADDED, TOKENS[:1], "ys"),
        (BIDIRECTIONAL, TOKENS, TOKENS[:1], "ys"),
    ],
)
def test_invalid_batch_is_rejected(body, xs, ys, parameter):
    model, params = build_simple_model(body=body)
    with pytest.raises(ArgumentError) as raised:
        model.mean_loss(params, xs, ys)
    assert raised.value.parameter == parameter


@pytest.mark.parametrize(("body", "state"), [(None, (np.zeros((2, 4)),)), (BIDIRECTIONAL, ())])
def test_state_that_cannot_be_carried_is_rejected(body, state):
    model, params = build_simple_model(body=body)
    with pytest.raises(StateMismatchError):
        model.mean_loss(params, TOKENS, TOKENS, state)


@pytest.mark.parametrize(
    ("create_part", "parameter"),
    [
        (lambda: Recurrent("LSTMM", 3), "cell"),
        (lambda: Recurrent("rnn", 3, keep_bias=1), "keep_bias"),
        (lambda: Dropout(Features(3), 1), "p"),
        (lambda: Classification(3, "last"), "at"),
        (lambda: Stack([]), "layers"),
        (lambda: Bidirectional(BIDIRECTIONAL), "Bidirectional.layer"),
    ],
)
def test_invalid_part_is_rejected(create_part, parameter):
    with pytest.raises(ArgumentError) as raised:
        create_part()
    assert raised.value.parameter == parameter


def test_training_counts_no_padded_target_of_a_model_even_through_a_wrapper():
    model, params = build_simple_model()
    batch = PADDED, Masked(TOKENS, np.ones_like(MASK))
    run = rnnlab.train(lambda *args: model.gradients(*args), params, [batch], steps=1, rate=0.1)
    assert run.losses == pytest.approx([model.mean_loss(params, TOKENS, PADDED)])
