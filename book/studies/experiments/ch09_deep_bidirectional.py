"""Chapter 9: sentiment and cloze. Seed 0's validation score selects the rate for every seed."""

from functools import cache
from itertools import product

import numpy as np

from rnnlab import Array, data
from rnnlab.ngram import NGrams
from studies import (
    Functions,
    Metrics,
    bag_of_words,
    cloze as cloze_task,
    sentiment as sentiment_task,
)
from studies.experiments.registry import experiment
from studies.model_training import count_params, run_at_best_rate, select_best, train_from_seed

_load_reviews = cache(data.reviews)


@experiment(
    {
        "bag, logistic": {"directions": 0, "head": "classification"},
        "bag, ridge": {"directions": 0},
        "one direction, end": {"directions": 1, "at": "end"},
        "one direction, mean": {"directions": 1},
        "two directions, end": {"at": "end"},
        "two directions, mean": {},
        "classification head": {"head": "classification"},
        "ranking head": {"head": "ranking"},
    },
    seeds=3,
    steps=800,
    rates=[0.003, 0.01, 0.03],
    head="regression",
    directions=2,
    at="mean",
)
def sentiment(
    seed: int, using: Functions, steps: int, rates: list[float], head: str, directions: int, at: str
) -> Metrics:
    """Rate sentences with an LSTM, or if `directions` is 0 with an unseeded bag of words."""
    reviews, settings = _load_reviews(), (steps, head, directions, at, using)
    if directions == 0:
        metrics, validation, test = _tune_bag_of_words(head == "classification", steps)
    else:
        rate, scores = select_best(
            rates, lambda rate: _run_sentiment_lstm(0, rate, *settings)[0]["validation"], True
        )
        metrics, validation, test = _run_sentiment_lstm(seed, rate, *settings)
        metrics = metrics | {"rate": rate, "tried": scores}
    ridge_test = _tune_bag_of_words(False, steps)[2]
    return {
        **metrics,
        **sentiment_task.compute_metrics(reviews, validation, test),
        "standard_error": sentiment_task.bootstrap_standard_error(test, ridge_test, reviews.test),
    }


@cache
def _run_sentiment_lstm(
    seed: int, rate: float, steps: int, head: str, directions: int, at: str, using: Functions
) -> tuple[Metrics, Array, Array]:
    """Return a trained LSTM's metrics, and its scores for the validation and test sentences."""
    reviews = _load_reviews()
    model = sentiment_task.build_model(reviews, head, directions, at, using=using)
    run = sentiment_task.train_model(model, reviews, seed, rate, steps)
    return (
        {
            "validation": 1 - run.validation[run.best_step],
            "parameters": count_params(run.best) - run.best["input.E"].size,
        },
        sentiment_task.score_sentences(model, run.best, reviews.validation),
        sentiment_task.score_sentences(model, run.best, reviews.test),
    )


@cache
def _tune_bag_of_words(is_logistic: bool, steps: int) -> tuple[Metrics, Array, Array]:
    """Return the best hyperparameters, and their scores for the validation and test sentences."""
    reviews, candidates = _load_reviews(), []
    splits = [split.sentences for split in (reviews.train, reviews.validation, reviews.test)]
    for use_bigrams, weighting in product((False, True), bag_of_words.WEIGHTINGS):
        train, *held_out = bag_of_words.extract_features(
            splits, reviews.train.ratings > 0, use_bigrams, weighting
        )
        for strength in np.array([0.3, 1, 3, 10, 30, 100]) / (30 if weighting == "idf" else 1):
            weights, bias = bag_of_words.fit_linear_model(
                train, reviews.train.ratings, is_logistic, strength, steps
            )
            validation, test = (bias + features @ weights for features in held_out)
            metrics = {
                "word_pairs": use_bigrams,
                "weighting": weighting,
                "strength": strength,
                "validation": sentiment_task.compute_pair_accuracy(validation, reviews.validation),
            }
            candidates.append((metrics, validation, test))
    return max(candidates, key=lambda candidate: candidate[0]["validation"])


@experiment(
    {
        "counts, left side": {"depth": 0, "directions": 1},
        "counts, both sides": {"depth": 0},
        "one direction": {"H": 73, "directions": 1},
        "one direction, delay 2": {"H": 73, "directions": 1, "delay": 2},
        "one direction, delay 4": {"H": 73, "directions": 1, "delay": 4},
        "two directions": {},
        "two directions, two layers": {"H": 27, "depth": 2},
    },
    seeds=3,
    steps=1500,
    rates=[0.005, 0.015, 0.045],
    H=48,
    directions=2,
    depth=1,
    delay=0,
)
def cloze(
    seed: int, using: Functions, steps: int, rates: list[float],
    H: int, directions: int, depth: int, delay: int,
) -> Metrics:  # fmt: skip
    """Predict masked characters with LSTMs, or if `depth` is 0 with n-grams, which have no seed."""
    if depth == 0:
        return _tune_cloze_ngrams(directions, steps, using)
    return run_at_best_rate(_run_cloze_lstm, seed, rates, steps, H, directions, depth, delay, using)


@cache
def _load_cloze_data(steps: int) -> tuple[int, Array, Array, Array]:
    """Return K, the training tokens, and 2 × `steps` windows each for validation and testing."""
    text = data.shakespeare()
    validation, test = (
        cloze_task.select_windows(split, 2 * steps) for split in (text.validation, text.test)
    )
    return len(text.alphabet), text.train, validation, test


@cache
def _run_cloze_lstm(
    seed: int, rate: float, steps: int, H: int, directions: int, depth: int, delay: int,
    using: Functions,
) -> Metrics:  # fmt: skip
    K, train, *held_out = _load_cloze_data(steps)
    model = cloze_task.build_model(K, H, directions, depth, using=using)
    params = train_from_seed(
        model, lambda rng: cloze_task.generate_batches(rng, train, K, delay), seed,
        steps=steps, rate=rate,
    ).params  # fmt: skip
    validation, test = (
        cloze_task.compute_metrics(
            cloze_task.predict_gaps(model, params, windows, delay), windows, using=using
        )
        for windows in held_out
    )
    return test | {"validation": validation["loss"], "parameters": count_params(params)}


@cache
def _tune_cloze_ngrams(sides: int, steps: int, using: Functions) -> Metrics:
    K, train, validation, test = _load_cloze_data(steps)
    ngrams, settings = NGrams(train, K, 8), list(product(range(3, 9), (0.7, 0.85, 0.95)))
    losses = [
        cloze_task.compute_metrics(logits, validation, using=using)["loss"]
        for logits in cloze_task.predict_gaps_with_ngrams(ngrams, validation, sides, settings)
    ]
    loss, (n, discount) = min(zip(losses, settings))
    (logits,) = cloze_task.predict_gaps_with_ngrams(ngrams, test, sides, [(n, discount)])
    return cloze_task.compute_metrics(logits, test, using=using) | {
        "validation": loss,
        "n": n,
        "discount": discount,
        "grams": len({train[k : k + n].tobytes() for k in range(len(train) - n + 1)}),
    }
