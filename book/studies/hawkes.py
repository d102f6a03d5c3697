"""Chapter 12's event baselines. Each mark's intensity is a positive sum of fixed basis functions.

One constant basis function gives a Poisson process, and decaying ones a Hawkes process. With one
for each period of the week, the background intensity depends on the time of day.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from rnnlab import Array, Cache, Params, State, train
from rnnlab.data.events import Events
from studies import Functions

PERIODS_PER_DAY = 8


def compute_basis(
    events: Events, decays: Sequence[float], use_calendar: bool = False, *, using: Functions
) -> Array:
    """Return (T - 1, B, 2, F): each basis function at the next event, and its integral up to it.

    There is an exponential kernel for each of the `decays` and each mark that triggers it. The
    background is constant, or with `use_calendar` constant within each period.
    """
    waits = events.ys[..., :1]
    constant = np.stack([np.ones_like(waits), waits], axis=2)
    background = _compute_calendar_basis(events) if use_calendar else constant
    rates = np.repeat(decays, 2)
    inputs = np.dstack([events.waits, np.tile(np.eye(2)[events.marks], len(decays))])
    state0 = (np.zeros((inputs.shape[1], len(rates))),)
    counts = using.scan(_decay_counts, {"rates": rates}, inputs, state0)[0][:-1]
    remaining = np.exp(-rates * waits)
    kernels = np.stack([counts * rates * remaining, counts * (1 - remaining)], axis=2)
    return np.concatenate([background, kernels], axis=-1)


def _decay_counts(params: Params, x: Array, state: State) -> tuple[State, Cache]:
    """Decay the event counts over the inter-event time x[:, 0], and add the new event x[:, 1:]."""
    return (state[0] * np.exp(-params["rates"] * x[:, :1]) + x[:, 1:],), None


def _compute_calendar_basis(events: Events) -> Array:
    """Return an indicator function for each period of a weekday, and of a weekend day."""
    length = events.day / PERIODS_PER_DAY
    periods = np.arange(int(events.times.max() / length) + 1)
    is_weekend = (periods // PERIODS_PER_DAY + 1) % 7 < 2
    values = np.eye(2 * PERIODS_PER_DAY)[periods % PERIODS_PER_DAY + PERIODS_PER_DAY * is_weekend]
    quotients, offsets = np.divmod(events.times, length)
    index = quotients.astype(int)
    integrals = (
        length * (values.cumsum(axis=0) - values)[index] + offsets[..., None] * values[index]
    )
    return np.stack([values[index][1:], np.diff(integrals, axis=0)], axis=2)


def compute_gradients(
    params: Params, xs: Array, marks: Array, state: None
) -> tuple[float, Params, None]:
    """Return the negative log-likelihood and its gradient, in the form that `train` takes.

    params  "logs" (2, F): the log weights of each mark
    xs      (N, 2, F): the basis
    marks   (N,)
    """
    weights = np.exp(params["logs"])
    integrals, one_hot = xs[:, 1].sum(axis=0), np.eye(2, dtype=xs.dtype)[marks]
    intensity = ((xs[:, 0] @ weights.T) * one_hot).sum(axis=1)
    loss = weights.sum(axis=0) @ integrals - np.log(intensity).sum()
    return loss, {"logs": weights * (integrals - (one_hot.T / intensity) @ xs[:, 0])}, None


def compute_losses(weights: Array, xs: Array, marks: Array) -> dict[str, float]:
    """Return the mean losses for the inter-event time and for the mark, given the basis `xs`."""
    intensities, compensators = (xs @ weights.T).swapaxes(0, 1)
    total = intensities.sum(axis=1)
    return {
        "wait": float(np.mean(compensators.sum(axis=1) - np.log(total))),
        "mark": float(-np.mean(np.log(intensities[np.arange(len(marks)), marks] / total))),
    }


def fit_and_evaluate(
    events: Events, decays: Sequence[float], use_calendar: bool, steps: int, *, using: Functions
) -> dict[str, dict[str, float]]:
    """Fit the weights by `steps` full-batch updates, and return each split's losses.

    The weights are those with the lowest validation loss.
    """
    xs, marks = compute_basis(events, decays, use_calendar, using=using), events.marks[1:]
    splits = {
        name: (np.concatenate(xs[events.span(name)]), marks[events.span(name)].ravel())
        for name in ("train", "validation", "test")
    }
    run = train(
        compute_gradients,
        {"logs": np.full((2, xs.shape[-1]), -2.0)},
        repeat(splits["train"]),
        steps=steps,
        rate=0.1,
        optimiser=using.adam,
        validate=lambda params: compute_gradients(params, *splits["validation"], None)[0],
    )
    weights = np.exp(run.best["logs"])
    return {name: compute_losses(weights, *split) for name, split in splits.items()}
