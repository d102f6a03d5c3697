"""Chapter 8: training, evaluating and sampling from a character-level language model."""

import itertools
import re
from collections.abc import Set

import numpy as np

from rnnlab import (
    Array,
    Classification,
    Dropout,
    Embedding,
    Model,
    Params,
    Recurrent,
    Run,
    State,
    data,
    softmax,
)
from studies import Functions
from studies.model_training import train_from_seed

PROMPT = "\n\nMACBETH.\nWhat is th"  # what the long experiments' models continue


def build_lstm(K: int, H: int, D: int = 32, dropout: float = 0.0, *, using: Functions) -> Model:
    """Return an LSTM of H units over K tokens, embedded in D dimensions, with output `dropout`."""
    layer = Recurrent("lstm", H)
    body = Dropout(layer, dropout) if dropout else layer
    return Model(Embedding(K, D), body, Classification(K), using)


def split_streams(tokens: Array, B: int = 16, *, using: Functions) -> tuple[Array, Array]:
    """Return `tokens` as one batch of B streams, so that all models have the same targets."""
    xs, ys = using.carried_batches(tokens, (len(tokens) - 1) // B, B)
    return xs[0], ys[0]


def compute_bits(probs: Array) -> float:
    """Return the cross-entropy in bits per token, given the probability of each target."""
    return float(-np.log2(probs).mean())


def compute_target_probs(
    model: Model, params: Params, xs: Array, ys: Array, chunk_length: int = 200
) -> Array:
    """Return the probability of each target in `ys`, (T, B), `chunk_length` steps at a time."""
    state, chunks = None, []
    for start in range(0, len(xs), chunk_length):
        logits, state = model.advance(params, xs[start : start + chunk_length], state)
        targets = ys[start : start + chunk_length, :, None]
        chunks.append(np.take_along_axis(softmax(logits), targets, axis=2))
    return np.concatenate(chunks)[..., 0].astype(float)


def train_model(
    model: Model,
    text: data.Text,
    seed: int,
    steps: int,
    rate: float,
    validation_count: int = 10,
) -> Run:
    """Train on stateful batches of 50 × 32, and validate `validation_count` times, in bits."""
    validation = split_streams(text.validation, using=model.using)
    return train_from_seed(
        model,
        lambda _: itertools.cycle(zip(*model.using.carried_batches(text.train, 50, 32))),
        seed,
        steps=steps,
        rate=rate,
        carry_state=True,
        validate=lambda params: compute_bits(compute_target_probs(model, params, *validation)),
        every=max(steps // validation_count, 10),
    )


def generate_tokens(
    model: Model, params: Params, prompt: Array, noise: Array, temperature: float, k: int
) -> Array:
    """Return B continuations (N, B) of `prompt` by top-`k` sampling from uniform `noise` (N, B)."""
    using, prompts = model.using, np.tile(prompt[:, None], noise.shape[1])

    def predict_next(tokens: Array, state: State) -> tuple[Array, State]:
        logits, state = model.advance(params, tokens[None], state)
        return using.top_k(using.tempered(logits[0].astype(float), temperature), k), state

    _, state = model.advance(params, prompts[:-1])
    return using.generate(predict_next, using.sample, prompts[-1], state, noise)


def split_words(string: str) -> list[str]:
    """Return the words of `string` in lower case."""
    return re.findall(r"[a-z]+(?:'[a-z]+)*", string.lower())


def compute_word_fractions(samples: list[str], vocabulary: Set[str]) -> Array:
    """Return the mean fractions of a sample's words that are in `vocabulary`, and are distinct."""
    # A sample's first and last words may be truncated.
    word_lists = [split_words(sample)[1:-1] or [""] for sample in samples]
    fractions = [
        [sum(word in vocabulary for word in words) / len(words), len(set(words)) / len(words)]
        for words in word_lists
    ]
    return np.mean(fractions, axis=0)
