"""Chapter 9: recurrent models that rate a sentence, and the metrics that compare them."""

import numpy as np

from rnnlab import (
    Array,
    Bidirectional,
    Classification,
    Dropout,
    Embedding,
    Masked,
    Model,
    Params,
    Ranking,
    Recurrent,
    Regression,
    Run,
)
from rnnlab.data import Rated, Reviews, padded_batches
from studies import Functions
from studies.model_training import train_with_clipping

HIDDEN_SIZE = 32  # of the embedding, and of each direction of a bidirectional layer
UNIDIRECTIONAL_HIDDEN_SIZE = 50  # gives about as many parameters as the bidirectional layer
DROPOUT = 0.5


def build_model(data: Reviews, head: str, directions: int, at: str, *, using: Functions) -> Model:
    """Return an LSTM in 1 or 2 `directions`, with dropout on its inputs and outputs.

    `head` is "classification", "regression" or "ranking", and `at` is "end" or "mean".
    """
    H = HIDDEN_SIZE if directions == 2 else UNIDIRECTIONAL_HIDDEN_SIZE
    layer = Recurrent("lstm", H, keep_bias=1.0)
    heads = {
        "classification": Classification(2, at),
        "regression": Regression(1, at),
        "ranking": Ranking(1, at),
    }
    embedding = Dropout(Embedding(len(data.words), HIDDEN_SIZE), DROPOUT)
    body = Dropout(Bidirectional(layer) if directions == 2 else layer, DROPOUT)
    return Model(embedding, body, heads[head], using)


def train_model(model: Model, data: Reviews, seed: int, rate: float, steps: int) -> Run:
    """Train on batches of 64. The run's `best` has the highest validation pair accuracy."""
    rng, ratings = np.random.default_rng(seed), data.train.ratings
    params = model.init(rng, np.float32)
    params["input.E"] *= 0.1  # most words are too rare to move far from large initial values
    targets = ratings[:, None] if isinstance(model.head, Regression) else ratings
    if isinstance(model.head, Classification):
        targets = (ratings > 0).astype(int)
    return train_with_clipping(
        model,
        params,
        padded_batches(rng, data.train.sentences, targets, 64, model.using.pad),
        steps=steps,
        rate=rate,
        validate=lambda params: (
            1
            - compute_pair_accuracy(
                score_sentences(model, params, data.validation), data.validation
            )
        ),
        every=100,
    )


def score_sentences(model: Model, params: Params, split: Rated) -> Array:
    """Return a score for each sentence of `split`. A classifier's is the positive log-odds."""
    order = np.argsort([len(sentence) for sentence in split.sentences])
    scores = np.empty(len(order))
    for indices in np.array_split(order, -(-len(order) // 128)):
        xs = Masked(*model.using.pad(tuple(split.sentences[index] for index in indices)))
        scores[indices] = model.predict(params, xs)[0] @ ([-1, 1] if model.head.K == 2 else [1])
    return scores


def compute_pair_accuracy(scores: Array, split: Rated) -> float:
    """Return the fraction of differently rated pairs in `split` that `scores` order correctly."""
    credit, is_counted = _score_pairs(scores, split)
    return float(credit.sum(dtype=float) / is_counted.sum())


def compute_metrics(
    data: Reviews, validation_scores: Array, test_scores: Array
) -> dict[str, float]:
    """Return test metrics, after a line fitted to `validation_scores` maps scores to ratings."""
    predictions = np.polyval(np.polyfit(validation_scores, data.validation.ratings, 1), test_scores)
    return {
        "sign": float(np.mean((predictions > 0) == (data.test.ratings > 0))),
        "error": float(np.mean((predictions - data.test.ratings) ** 2)),
        "pairs": compute_pair_accuracy(test_scores, data.test),
    }


def bootstrap_standard_error(scores: Array, baseline_scores: Array, split: Rated) -> float:
    """Return the standard error of the difference in pair accuracy, from 200 resamples."""
    credit, is_counted = _score_pairs(scores, split)
    credit_gain, N = credit - _score_pairs(baseline_scores, split)[0], len(scores)
    counts = np.random.default_rng(0).multinomial(N, np.full(N, 1 / N), 200).astype(np.float32)
    gain, total = (np.sum(counts @ pairs * counts, axis=1) for pairs in (credit_gain, is_counted))
    return float(np.std(gain / total))


def _score_pairs(scores: Array, split: Rated) -> tuple[Array, Array]:
    """Return each pair's credit, which is 1/2 for equal scores, and whether the pair counts."""
    is_counted = np.greater.outer(split.ratings, split.ratings)
    credit = (1 + np.sign(np.subtract.outer(scores, scores), dtype=np.float32)) / 2
    return credit * is_counted, is_counted
