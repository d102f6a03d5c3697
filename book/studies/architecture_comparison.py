"""Chapter 13: four character models with equal parameter counts, their training and evaluation."""

from dataclasses import replace

import numpy as np

from rnnlab import (
    Array,
    Classification,
    Embedding,
    Masked,
    MinGRU,
    Model,
    Params,
    Recurrent,
    Run,
    SelfAttention,
    data,
    residual_blocks,
)
from studies import Functions, character_models
from studies.model_training import train_from_seed
from studies.training_fixtures import sample_windows

D, DEPTH, HEADS = 48, 2, 4
T, B = 64, 16
BODIES = {
    "LSTM": Recurrent("lstm", 93),
    "LSTM in blocks": residual_blocks(Recurrent("lstm", 27), D, DEPTH),
    "minGRU in blocks": residual_blocks(MinGRU(64), D, DEPTH),
    "Transformer": residual_blocks(SelfAttention(D, HEADS), D, DEPTH),
}


def build_model(name: str, K: int, *, using: Functions) -> Model:
    """Return the model over K tokens whose body is `BODIES[name]`."""
    return Model(Embedding(K, D), BODIES[name], Classification(K), using)


def split_windows(tokens: Array, length: int = T, *, using: Functions) -> tuple[Array, Array]:
    """Return `tokens` as a batch of consecutive windows of `length`, each for a zero state."""
    xs, ys = using.carried_batches(tokens, length, 1)
    return xs[..., 0].T, ys[..., 0].T


def compute_target_probs(model: Model, params: Params, xs: Array, ys: Array) -> Array:
    """Return the probability of each target in `ys`, B windows at a time to limit memory use."""
    return np.hstack(
        [
            character_models.compute_target_probs(
                model, params, xs[:, start : start + B], ys[:, start : start + B], len(xs)
            )
            for start in range(0, xs.shape[1], B)
        ]
    )


def train_model(
    model: Model, text: data.Text, seed: int, steps: int, rate: float, validation_count: int
) -> Run:
    """Train on random windows that depend only on `seed`; validate `validation_count` times."""
    validation = split_windows(text.validation, using=model.using)
    return train_from_seed(
        model,
        lambda _: sample_windows(np.random.default_rng([seed, 1]), text.train, T, B),
        seed,
        steps=steps,
        rate=rate,
        validate=lambda params: character_models.compute_bits(
            compute_target_probs(model, params, *validation)
        ),
        every=max(steps // validation_count, 10),
    )


def compute_gradient_by_lag(model: Model, params: Params, xs: Array, ys: Array) -> Array:
    """Return the median norm of the last loss's gradient at the embedded inputs, from lag 0."""
    # With an embedding row for every position, the embedding's gradient is that of the inputs.
    positions = np.arange(xs.size).reshape(xs.shape)
    untied_model = replace(model, input=Embedding(xs.size, D))
    untied_params = {name: value.astype(float) for name, value in params.items()}
    untied_params["input.E"] = untied_params["input.E"][xs.ravel()]
    last_targets = Masked(ys, positions >= positions[-1, 0])
    dxs = untied_model.gradients(untied_params, positions, last_targets)[1]["input.E"]
    return np.median(np.linalg.norm(dxs[positions], axis=2), axis=1)[::-1]
