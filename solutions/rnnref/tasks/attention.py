"""The tasks of exercise 10: attention and beam search."""

import numpy as np

from rnnlab import Array, Params, toy
from rnnref.functional import attention, beam_search as search
from rnnref.tasks.spec import UPSTREAM_SCALES, BackwardSpec, Cases, CaseSampler, Exercise

exercise = Exercise("10_attention")


@exercise.task(attention.teacher_forced, 1, "inputs")
def teacher_forced(d: CaseSampler) -> Cases:
    yield "a batch", (d.rng.permutation(d.T * d.B).reshape(d.T, d.B), d.T * d.B)
    yield "starting from token 0", (1 + d.tokens(d.T, d.B), 0)
    yield "one step", (d.tokens(1, d.B), d.K)


def _generate_read_cases(d: CaseSampler) -> Cases:
    padded = np.less.outer(np.arange(d.T), np.append(d.rng.integers(2, d.T, d.B - 1), d.T))
    for title, mask in [
        ("a padded batch", padded),
        ("padding at the start", padded[::-1]),
        ("one source, with no padding", np.ones((d.T, 1), bool)),
    ]:
        yield title, (d.normal(*mask.shape), d.normal(*mask.shape, d.H), mask)


@exercise.task(attention.attention_read, 2, "mu, alpha", order=("alpha",))
def attention_read(d: CaseSampler) -> Cases:
    yield from _generate_read_cases(d)
    _, (scores, vs, mask) = next(_generate_read_cases(d))
    shifted = scores + np.where(np.arange(d.B) % 2, 2000, -2000)
    yield "scores in the thousands", (np.where(mask, shifted, 5000), vs, mask)
    extreme = scores + np.where(mask, -9e5, 9e5)
    yield "real scores near -900,000 and padded ones near 900,000", (extreme, vs, mask)
    mask = d.draw_scattered_mask()
    scores, vs = d.normal(*mask.shape), d.normal(*mask.shape, d.H)
    yield "padding between real positions", (scores, vs, mask)
    yield "padded values near 1e100", (scores, np.where(mask[..., None], vs, 1e100 * vs), mask)


@exercise.task(
    attention.attention_read_backward,
    2,
    "dscores, dvs",
    BackwardSpec(
        attention.attention_read,
        {"dscores": "scores", "dvs": "vs"},
        lambda alpha, vs, dmu: (
            (np.log(np.where(alpha > 0, alpha, 1)), vs, alpha > 0),
            (dmu, None),
        ),
    ),
)
def attention_read_backward(d: CaseSampler) -> Cases:
    for title, (_, vs, _), (_, alpha), upstream in d.run_forward(
        attention.attention_read, _generate_read_cases(d)
    ):
        yield title, (alpha, vs, *upstream)


def _generate_score_cases(d: CaseSampler, width: int) -> Cases:
    for title, N, B in [("a batch", d.T, d.B), ("one source", d.T, 1), ("one position", 1, d.B)]:
        yield title, (d.normal(B, d.H, scale=0.7), d.normal(N, B, width, scale=0.7))


@exercise.task(attention.dot_scores, 1, "scores")
def dot_scores(d: CaseSampler) -> Cases:
    yield from _generate_score_cases(d, d.H)


@exercise.task(
    attention.dot_scores_backward,
    1,
    "dq, dks",
    BackwardSpec(
        attention.dot_scores, {"dq": "q", "dks": "ks"}, lambda q, ks, dscores: ((q, ks), dscores)
    ),
)
def dot_scores_backward(d: CaseSampler) -> Cases:
    for (title, (q, ks)), scale in zip(_generate_score_cases(d, d.H), UPSTREAM_SCALES, strict=True):
        yield title, (q, ks, d.normal(*ks.shape[:2], scale=scale))


@exercise.task(attention.additive_scores, 1, "scores, u", order=("u",))
def additive_scores(d: CaseSampler) -> Cases:
    for title, args in _generate_score_cases(d, d.D):
        params = {"A": d.weights(d.D, d.H), "b": d.bias(d.D), "w": d.normal(d.D)}
        yield title, (params, *args)


def _recover_keys(params: Params, q: Array, u: Array) -> Array:
    """Return the keys for which the scorer's hidden activations are `u`."""
    return np.arctanh(u) - q @ params["A"].T - params["b"]


@exercise.task(
    attention.additive_scores_backward,
    2,
    "dparams, dq, dks",
    BackwardSpec(
        attention.additive_scores,
        {"dparams": "params", "dq": "q", "dks": "ks"},
        lambda params, q, u, dscores: ((params, q, _recover_keys(params, q, u)), (dscores, None)),
    ),
    order=("dparams['w']", "dks", "dparams['b']"),
)
def additive_scores_backward(d: CaseSampler) -> Cases:
    for title, (params, q, _), (_, u), upstream in d.run_forward(
        attention.additive_scores, additive_scores(d)
    ):
        yield title, (params, q, u, *upstream)


@exercise.task(search.beam_search, 4, "outputs, scores")
def beam_search(d: CaseSampler) -> Cases:
    K, last = d.K, d.K - 1
    # In the initial state, the token `favorite` exceeds all others by at least `margin`.
    for title, token_count, favorite, margin, search_args in [
        ("width 1, which is greedy", K, 0, 0.1, (0, 1, 4, 0.0)),
        ("width 3", K, 0, 0.1, (0, 3, 4, 0.0)),
        ("another end token", K, last, 0.1, (last, 4, 6, 0.0)),
        ("length normalisation", K, 1, 0.5, (1, 4, 6, 0.7)),
        ("an early end", K, 0, 8.0, (0, 1, 6, 0.0)),
        ("no end before the limit", K, 0, 8.0, (1, 1, 3, 1.0)),
        ("a state of one part", 12, None, 0.0, (2, 3, 5, 1.0)),
        ("a long race", K, 0, 0.1, (1, 8, 7, 0.0)),
        ("a beam wider than the tree", 3, 1, 0.1, (1, 50, 3, 2.0)),
        ("a limit of one token", K, 0, 0.1, (0, 3, 1, 1.0)),
    ]:
        if favorite is None:
            yield title, (toy.advance, (d.normal(1, token_count),), *search_args)
        else:
            h = d.rng.uniform(-0.5, 0, (1, token_count))
            h[0, favorite] = margin
            yield title, (toy.drifting_advance, (h, d.normal(1, d.H)), *search_args)
    state0 = d.draw_state(1, (d.K + 3, d.H, d.D))
    yield "a state of three parts", (toy.cascade_advance, state0, 0, 3, 4, 0.0)
