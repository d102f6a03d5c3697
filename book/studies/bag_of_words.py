"""Chapter 9's sentiment baseline: a linear model on the words that a sentence contains."""

from itertools import pairwise

import numpy as np
import scipy  # loads its slow subpackages on first use, which listing the experiments avoids

from rnnlab import Array, sigmoid

WEIGHTINGS = ("presence", "idf", "ratio")


def extract_features(
    splits: list[tuple[Array, ...]], is_positive: Array, use_bigrams: bool, weighting: str
) -> list["scipy.sparse.coo_array"]:
    """Return a sparse matrix (sentences, features) for each split of the data.

    splits       the sentences of each split. Only the first defines features.
    is_positive  the class of each sentence in the first split
    use_bigrams  count adjacent pairs of words as well as words
    weighting    "presence": 1 for a feature that occurs. "idf": inverse document frequency, with
                 rows of unit norm. "ratio": the log of the feature's frequency in positive
                 sentences over that in negative ones.
    """
    feature_indices: dict[object, int] = {}
    coordinates = [
        np.transpose(
            [
                (row, feature_indices.setdefault(feature, len(feature_indices)))
                for row, words in enumerate(sentence.tolist() for sentence in sentences)
                for feature in dict.fromkeys([*words, *(pairwise(words) if use_bigrams else ())])
                if split_index == 0 or feature in feature_indices
            ]
        ).copy()
        for split_index, sentences in enumerate(splits)
    ]
    rows, columns = coordinates[0]
    positive, negative = (
        1 + np.bincount(columns, in_class[rows]) for in_class in (is_positive, ~is_positive)
    )
    feature_weights = {
        "presence": np.ones(len(feature_indices)),
        "idf": 1 + np.log(len(is_positive) / (positive + negative)),
        "ratio": np.log(positive / positive.sum() * negative.sum() / negative),
    }[weighting]
    matrices = []
    for sentences, (rows, columns) in zip(splits, coordinates):
        values = feature_weights[columns]
        if weighting == "idf":
            values = values / np.sqrt(np.bincount(rows, values**2))[rows]
        shape = len(sentences), len(feature_indices)
        matrices.append(scipy.sparse.coo_array((values, (rows, columns)), shape))
    return matrices


def fit_linear_model(
    features: "scipy.sparse.coo_array",
    ratings: Array,
    is_logistic: bool,
    l2_strength: float,
    max_iterations: int,
) -> tuple[Array, float]:
    """Return the weights and the bias that L-BFGS finds in `max_iterations`.

    With `is_logistic` this is logistic regression on the signs of `ratings`, and otherwise ridge
    regression on their values. The summed loss includes `l2_strength` / 2 times the squared
    weights. The bias is not penalised.
    """

    transposed_features = features.T

    def compute_objective(point: Array) -> tuple[float, Array]:
        weights = point[1:]
        scores = point[0] + features @ weights
        if is_logistic:
            losses = np.logaddexp(0, scores) - (ratings > 0) * scores
            dscores = sigmoid(scores) - (ratings > 0)
        else:
            losses, dscores = (scores - ratings) ** 2 / 2, scores - ratings
        gradient = np.append(dscores.sum(), transposed_features @ dscores + l2_strength * weights)
        return losses.sum() + l2_strength / 2 * weights @ weights, gradient

    initial_point = np.zeros(1 + features.shape[1])
    tolerance = 1e-4 * np.abs(compute_objective(initial_point)[1]).max()
    options = {"maxiter": max_iterations, "maxcor": 5, "gtol": tolerance}
    solution = scipy.optimize.minimize(
        compute_objective, initial_point, method="L-BFGS-B", jac=True, options=options
    ).x
    return solution[1:], solution[0]
