"""The n-gram models, against their definitions."""

import numpy as np
import pytest

from rnnlab.argument_validation import ArgumentError
from rnnlab.ngram import NGrams

K = 6  # the last token never occurs in training
RNG = np.random.default_rng(0)
TRAIN = RNG.choice(5, 300, p=[0.5, 0.2, 0.2, 0.07, 0.03])
HELD_OUT = np.column_stack([TRAIN[40:71], RNG.integers(0, K, 31)])


def compute_kneser_ney(context, token, discounts, is_top=True):
    n = len(context) + 1
    longer = [tuple(TRAIN.take(range(k, k + n + 1), mode="wrap")) for k in range(len(TRAIN))]
    ngrams = [ngram[1:] for ngram in (longer if is_top else set(longer))]
    followers = [ngram[-1] for ngram in ngrams if ngram[:-1] == context]
    lower = compute_kneser_ney(context[1:], token, discounts, False) if context else 1 / K
    if not followers:
        return lower
    d = discounts[n - 1]
    return (max(followers.count(token) - d, 0) + d * len(set(followers)) * lower) / len(followers)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_kneser_ney_is_its_definition_even_at_the_start_of_a_column(order):
    discounts = [0.3, 0.6, 0.9, 1.0][:order]
    target_counts = NGrams(TRAIN, K, 4).look_up(HELD_OUT[:-1], HELD_OUT[1:])
    for (t, b), p in np.ndenumerate(target_counts.interpolated(order, discounts)):
        context = tuple(HELD_OUT[max(0, t + 2 - order) : t + 1, b])
        is_top = len(context) == order - 1
        assert p == pytest.approx(
            compute_kneser_ney(context, HELD_OUT[t + 1, b], discounts, is_top)
        )


@pytest.mark.parametrize("order", [1, 2, 3, 7])
def test_every_model_sums_to_one_after_seen_and_unseen_contexts(order):
    counts = NGrams(TRAIN, K, 7)
    token_counts = [counts.look_up(HELD_OUT, np.full_like(HELD_OUT, token)) for token in range(K)]
    for probs in (
        [e.interpolated(order, 0.75) for e in token_counts],
        [e.interpolated(order, 1.0, kneser_ney=False) for e in token_counts],
        [e.additive(order, 0.1) for e in token_counts],
    ):
        assert np.min(probs) > 0
        np.testing.assert_allclose(np.sum(probs, axis=0), 1)


def test_tuning_finds_the_order_of_a_source():
    tokens = [0, 1]
    for is_noisy in np.random.default_rng(1).random(40_000) < 0.2:
        tokens.append((tokens[-1] + tokens[-2] + is_noisy) % 5)
    train, held_out = np.array(tokens[:5000]), np.array(tokens[5000:])[:, None]
    order, discounts = NGrams(train, 5, 5).look_up(held_out[:-1], held_out[1:]).tune()
    assert order == len(discounts) == 3


def test_invalid_arguments_are_rejected():
    counts = NGrams(TRAIN, K, 3)
    target_counts = counts.look_up(HELD_OUT, HELD_OUT)
    for call, parameter in [
        (lambda: target_counts.interpolated(4, 0.5), "order"),
        (lambda: target_counts.interpolated(2, 1.5), "discount"),
        (lambda: counts.look_up(HELD_OUT, HELD_OUT[1:]), "ys"),
        (lambda: NGrams(TRAIN, 3, 2), "tokens"),
        (lambda: NGrams(HELD_OUT, K, 2), "tokens"),
    ]:
        with pytest.raises(ArgumentError) as raised:
            call()
        assert raised.value.parameter == parameter
