"""The tasks of exercise 9: padding, stacked and bidirectional layers."""

from collections.abc import Iterator

import numpy as np

from rnnlab import Array, Params, toy
from rnnref.functional import deep_bidirectional, padding
from rnnref.tasks.spec import (
    UPSTREAM_SCALES,
    BackwardSpec,
    Cases,
    CaseSampler,
    Exercise,
    TaskFunction,
)
from rnnref.tasks.toy_runs import ToyRun, generate_toy_runs, make_three_part_run

exercise = Exercise("09_deep_bidirectional")


def _sample_lengths(d: CaseSampler) -> Array:
    """Return B sequence lengths, of which only the last is T."""
    return np.append(d.rng.integers(1, d.T - 1, d.B - 1), d.T)


def _sample_mask(d: CaseSampler) -> Array:
    return np.less.outer(np.arange(d.T), _sample_lengths(d))


@exercise.task(padding.pad, 1, "xs, mask", order=("mask",))
def pad(d: CaseSampler) -> Cases:
    tokens = tuple(np.append(1 + d.tokens(n - 1), 0) for n in _sample_lengths(d))
    yield "tokens, among them real zeros", (tokens,)
    yield "vectors", (tuple(d.normal(n, d.D) for n in _sample_lengths(d)[::-1]),)
    yield "one sequence", ((1 + d.tokens(d.T),),)
    yield "the longest sequence in the middle", (tuple(d.tokens(n) for n in (2, d.T + 1, 1)),)
    yield (
        "float32 vectors",
        (tuple(d.normal(n, d.D).astype(np.float32) for n in _sample_lengths(d)),),
    )


def _generate_masked_steps(d: CaseSampler) -> Iterator[tuple[str, ToyRun, Array]]:
    two_parts, one_part, *_ = generate_toy_runs(d)
    mixed = np.arange(d.B) % 2 == 0
    yield two_parts.title, two_parts, mixed
    yield one_part.title, one_part, ~mixed
    yield "no padding", two_parts, np.ones(d.B, bool)
    run = make_three_part_run(d, (d.H, d.H, d.H))
    yield run.title, run, mixed
    yield "every sequence is padded", run, np.zeros(d.B, bool)


@exercise.task(padding.masked_step, 1, "state, cache")
def masked_step(d: CaseSampler) -> Cases:
    for title, run, real in _generate_masked_steps(d):
        yield title, (run.step, run.params, run.xs[0], run.state0, real)


@exercise.task(
    padding.masked_step_backward,
    2,
    "dparams, dx, dstate_prev",
    BackwardSpec(
        padding.masked_step,
        {"dparams": "params", "dx": "x", "dstate_prev": "state"},
        lambda _, params, cache, dstate, real: (
            (toy.pendulum_step, params, cache[0], cache[1:], real),
            (dstate, None),
        ),
    ),
)
def masked_step_backward(d: CaseSampler) -> Cases:
    for (title, run, real), scale in zip(
        _generate_masked_steps(d), [*UPSTREAM_SCALES, 0.5, 0.5], strict=True
    ):
        dstate = d.state(len(run.state0), scale=scale)
        yield title, (run.step_backward, run.params, run.caches[0], dstate, real)


@exercise.task(padding.masked_mean, 1, "mean, weights", order=("weights",))
def masked_mean(d: CaseSampler) -> Cases:
    yield "a padded batch", (d.normal(d.T, d.B, d.H), _sample_mask(d))
    yield "padding at the start", (d.normal(d.T, d.B, d.H), _sample_mask(d)[::-1])
    yield "no padding", (d.normal(d.T, 1, d.H), np.ones((d.T, 1), bool))
    yield "padding between real steps", (d.normal(d.T + 1, d.B, d.H), d.draw_scattered_mask())


def _sample_cumsum(d: CaseSampler, D: int, H: int) -> Params:
    return {"A": d.weights(H, D).T / 2}


@exercise.task(deep_bidirectional.stack, 1, "hs, caches")
def stack(d: CaseSampler) -> Cases:
    cumsum, cosine = toy.cumsum_layer, toy.cosine_layer
    three_params = (
        _sample_cumsum(d, d.D, d.H),
        _sample_cumsum(d, d.H, d.K),
        {"phase": d.normal(d.K)},
    )
    for title, layers, params in [
        ("three layers of two kinds", (cumsum, cumsum, cosine), three_params),
        (
            "two layers of one width",
            (cumsum, cumsum),
            (_sample_cumsum(d, d.D, d.D), _sample_cumsum(d, d.D, d.D)),
        ),
        ("one layer", (cumsum,), (_sample_cumsum(d, d.D, d.H),)),
    ]:
        yield title, (layers, params, d.normal(d.T, d.B, d.D), _sample_mask(d))


def _get_counterpart(function: TaskFunction) -> TaskFunction:
    """Return the backward function of the toy layer `function`, or the reverse."""
    name = function.__name__
    return toy.FUNCTIONS[name.removesuffix("_backward") if "back" in name else f"{name}_backward"]


@exercise.task(
    deep_bidirectional.stack_backward,
    2,
    "dparams, dxs",
    BackwardSpec(
        deep_bidirectional.stack,
        {"dparams": "params", "dxs": "xs"},
        lambda backwards, params, caches, dhs: (
            (tuple(map(_get_counterpart, backwards)), params, *caches[0]),
            (dhs, None),
        ),
    ),
    order=("dparams[2]", "dparams[1]", "dparams[0]"),
)
def stack_backward(d: CaseSampler) -> Cases:
    for title, args, (_, caches), upstream in d.run_forward(deep_bidirectional.stack, stack(d)):
        yield title, (tuple(map(_get_counterpart, args[0])), args[1], caches, *upstream)


def _generate_bidirectional_cases(d: CaseSampler) -> Cases:
    for title, mask in [
        ("a padded batch", _sample_mask(d)),
        ("no padding", np.ones((d.T, d.B), bool)),
        ("one step of one sequence", np.ones((1, 1), bool)),
    ]:
        params = (_sample_cumsum(d, d.D, d.H), _sample_cumsum(d, d.D, d.H))
        yield title, (toy.cumsum_layer, params, d.normal(*mask.shape, d.D), mask)


@exercise.task(deep_bidirectional.bidirectional, 2, "hs, caches")
def bidirectional(d: CaseSampler) -> Cases:
    yield from _generate_bidirectional_cases(d)
    params, mask = (
        (_sample_cumsum(d, d.D, d.H), _sample_cumsum(d, d.D, d.H)),
        d.draw_scattered_mask(),
    )
    yield "padding between real steps", (toy.cumsum_layer, params, d.normal(*mask.shape, d.D), mask)


@exercise.task(
    deep_bidirectional.bidirectional_backward,
    2,
    "dparams, dxs",
    BackwardSpec(
        deep_bidirectional.bidirectional,
        {"dparams": "params", "dxs": "xs"},
        lambda backward, params, caches, dhs: (
            (_get_counterpart(backward), params, *caches[0]),
            (dhs, None),
        ),
    ),
)
def bidirectional_backward(d: CaseSampler) -> Cases:
    for title, args, (_, caches), upstream in d.run_forward(
        deep_bidirectional.bidirectional, _generate_bidirectional_cases(d)
    ):
        yield title, (_get_counterpart(args[0]), args[1], caches, *upstream)


@exercise.task(
    deep_bidirectional.ranking_loss,
    2,
    "loss, dscores",
    BackwardSpec(deep_bidirectional.ranking_loss, {"dscores": "scores"}),
)
def ranking_loss(d: CaseSampler) -> Cases:
    yield "ratings that all differ", (d.normal(d.K), d.normal(d.K))
    yield "ties", (d.normal(d.K + 3), d.rng.permutation(d.K + 3) % 3 * 1.0)
    ratings = d.rng.permutation(d.T) * 1.0
    scores = 1000 * ratings * np.where(ratings == d.T - 1, -1, 1) + d.normal(d.T)
    yield "scores in the thousands", (scores, ratings)
    yield "all ratings tie", (d.normal(d.K), np.full(d.K, d.rng.random()))
    yield "a batch of one", (d.normal(1), d.normal(1))
