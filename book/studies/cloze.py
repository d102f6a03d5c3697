"""Chapter 9's cloze task, predicting a masked character: batches, models and an n-gram baseline."""

from collections.abc import Iterator, Sequence

import numpy as np

from rnnlab import (
    Array,
    Bidirectional,
    Classification,
    Embedding,
    Masked,
    Model,
    Params,
    Recurrent,
    Stack,
    ngram,
)
from studies import Functions
from studies.training_fixtures import sample_windows

T, GAP_INDEX = 32, 16  # a window's length, and the masked position in a held-out window
MASK_PROBABILITY = 0.15  # of each character in training


def build_model(K: int, H: int, directions: int, depth: int, *, using: Functions) -> Model:
    """Return `depth` LSTM layers in 1 or 2 `directions`, over K characters and the mask token K."""
    layer = Recurrent("lstm", H)
    body = Stack([Bidirectional(layer) if directions == 2 else layer] * depth)
    return Model(Embedding(K + 1, 16), body, Classification(K), using)


def select_windows(tokens: Array, count: int) -> Array:
    """Return `count` evenly spaced windows of `tokens`, (T, count)."""
    return tokens[np.arange(T)[:, None] + np.linspace(0, len(tokens) - T, count).astype(int)]


def generate_batches(
    rng: np.random.Generator, tokens: Array, K: int, delay: int
) -> Iterator[tuple[Array, Masked]]:
    """Yield random windows with random gaps. A gap's character is the target `delay` steps on."""
    for windows, _ in sample_windows(rng, tokens, T, 32):
        is_gap = rng.random(windows.shape) < MASK_PROBABILITY
        has_target = np.roll(is_gap, delay, axis=0)
        has_target[:delay] = False
        yield np.where(is_gap, K, windows), Masked(np.roll(windows, delay, axis=0), has_target)


def predict_gaps(model: Model, params: Params, windows: Array, delay: int) -> Array:
    """Return the logits (count, K) for the gap in each of `windows`, read `delay` steps later."""
    xs = windows.copy()
    xs[GAP_INDEX] = model.head.K
    batches = np.array_split(xs, -(-xs.shape[1] // 250), axis=1)
    return np.concatenate([model.predict(params, batch)[GAP_INDEX + delay] for batch in batches])


def compute_metrics(logits: Array, windows: Array, *, using: Functions) -> dict[str, float]:
    """Return the mean cross-entropy and the accuracy of `logits` at the gaps of `windows`."""
    targets = windows[GAP_INDEX]
    loss = using.softmax_cross_entropy(logits.astype(float), targets)[0] / len(logits)
    return {"loss": loss, "accuracy": float(np.mean(logits.argmax(axis=1) == targets))}


def predict_gaps_with_ngrams(
    ngrams: ngram.NGrams, windows: Array, sides: int, settings: Sequence[tuple[int, float]]
) -> Array:
    """Return Kneser-Ney logits (settings, count, K), for each (order, discount) in `settings`.

    A logit is the log-probability of a candidate, and of the text after it too if `sides` is 2.
    """
    context_length, logits = max(order for order, _ in settings) - 1, []
    neighborhood = slice(GAP_INDEX - context_length, GAP_INDEX + 1 + (sides - 1) * context_length)
    for batch in np.array_split(windows, -(-windows.shape[1] // 100), axis=1):
        candidates = np.repeat(batch[..., None], ngrams.K, axis=2)
        candidates[GAP_INDEX] = np.arange(ngrams.K)
        tokens = candidates[neighborhood].reshape(-1, candidates[0].size)
        counts = ngrams.look_up(tokens[:-1], tokens[1:])
        factors = (counts.interpolated(*setting)[context_length - 1 :] for setting in settings)
        logits.append([np.log(probs).sum(axis=0).reshape(-1, ngrams.K) for probs in factors])
    return np.concatenate(logits, axis=1)
