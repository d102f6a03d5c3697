"""Training and hyperparameter selection, as every study does them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from rnnlab import EncoderDecoder, Model, Params, Run, train
from rnnlab.perception import Answerer, Captioner
from studies import Metrics

AnyModel = Model | EncoderDecoder | Captioner | Answerer
Batch = tuple[Any, Any]  # xs and ys
Candidate = TypeVar("Candidate")


def train_with_clipping(
    model: AnyModel, params: Params, batches: Iterable[Batch], **options: Any
) -> Run:
    """Train `model` from `params` with Adam and global-norm clipping from `model.using`.

    `options` go to `rnnlab.train`, and may replace the optimiser.
    """
    defaults = {"optimiser": model.using.adam, "clip": model.using.clip_by_global_norm}
    return train(model.gradients, params, batches, **defaults | options)


def train_from_seed(
    model: AnyModel,
    make_batches: Callable[[np.random.Generator], Iterable[Batch]],
    seed: int,
    **options: Any,
) -> Run:
    """Initialise `model` in float32, and call `train_with_clipping` on `make_batches(rng)`.

    One generator, seeded with `seed`, draws the parameters and then the batches.
    """
    rng = np.random.default_rng(seed)
    return train_with_clipping(model, model.init(rng, np.float32), make_batches(rng), **options)


def train_online(
    model: AnyModel,
    sample_batch: Callable[[np.random.Generator], Batch],
    seed: int,
    rate: float,
    steps: int,
    **options: Any,
) -> Run:
    """Call `train_from_seed` with a new `sample_batch(rng)` for each of `steps` updates."""
    return train_from_seed(
        model,
        lambda rng: (sample_batch(rng) for _ in range(steps)),
        seed,
        steps=steps,
        rate=rate,
        **options,
    )


def select_best(
    candidates: Sequence[Candidate],
    compute_score: Callable[[Candidate], float],
    maximize: bool = False,
) -> tuple[Candidate, list[float]]:
    """Return the candidate with the lowest score, or the highest with `maximize`, and all scores.

    The first of equal scores wins, and NaN never does.
    """
    scores = [compute_score(candidate) for candidate in candidates]
    return candidates[int((np.nanargmax if maximize else np.nanargmin)(scores))], scores


def run_at_best_rate(
    run_trial: Callable[..., Metrics], seed: int, rates: list[float], *settings: Any
) -> Metrics:
    """Return `run_trial(seed, rate, *settings)` at the rate with seed 0's lowest "validation".

    The result also has the "rate", and the validation errors of all `rates` as "tried". Cache
    `run_trial`, so that the search is not repeated for every seed.
    """
    rate, errors = select_best(rates, lambda rate: run_trial(0, rate, *settings)["validation"])
    return run_trial(seed, rate, *settings) | {"rate": rate, "tried": errors}


def transpose_metrics(rows: list[Metrics]) -> Metrics:
    """Return the list of each metric's values in `rows`, which have the same keys."""
    return {name: [row[name] for row in rows] for name in rows[0]}


def count_params(params: Params) -> int:
    """Return the number of scalars in `params`."""
    return sum(value.size for value in params.values())
