"""The tasks of exercise 11: image conditioning and CTC."""

import numpy as np

from rnnlab import Array, Params
from rnnlab.perception.ctc_lattice import LOG_ZERO
from rnnlab.toy import compute_dense_lattice
from rnnref.functional import ctc, image_conditioning
from rnnref.tasks.spec import BackwardSpec, Cases, CaseSampler, Exercise

exercise = Exercise("11_perception")


def _sample_affine(d: CaseSampler, name: str, output_size: int, input_size: int) -> Params:
    return {name: d.weights(output_size, input_size), f"b_{name}": d.bias(output_size)}


@exercise.task(image_conditioning.condition, 1, "xs, h0")
def condition(d: CaseSampler) -> Cases:
    for title, T, B, N in [
        ("a batch", d.T, d.B, d.K),
        ("one step of one caption", 1, 1, d.K),
        ("as many features as a word has", d.T, d.B, d.D),
    ]:
        yield title, (_sample_affine(d, "A", d.H, N), d.normal(T, B, d.D), d.normal(B, N))


@exercise.task(
    image_conditioning.condition_backward,
    2,
    "dparams, dwords, dv",
    BackwardSpec(
        image_conditioning.condition,
        {"dparams": "params", "dwords": "words", "dv": "v"},
        # The words are only copied, so their values do not affect any derivative.
        lambda params, v, _, dxs, dh0: ((params, 0 * dxs[..., : -v.shape[1]], v), (dxs, dh0)),
    ),
)
def condition_backward(d: CaseSampler) -> Cases:
    for title, (params, _, v), (_, h0), upstream in d.run_forward(
        image_conditioning.condition, condition(d), gradient_count=2
    ):
        yield title, (params, v, h0, *upstream)


@exercise.task(image_conditioning.fuse, 1, "u, u_q, u_v", order=("u_q", "u_v"))
def fuse(d: CaseSampler) -> Cases:
    for title, B, H, N, M in [
        ("a batch", d.B, d.H, d.K, d.D),
        ("one question", 1, d.H, d.K, d.T),
        ("all widths equal", d.B, d.H, d.H, d.H),
    ]:
        yield (
            title,
            (
                _sample_affine(d, "Q", M, H) | _sample_affine(d, "A", M, N),
                d.normal(B, H),
                d.normal(B, N),
            ),
        )


@exercise.task(
    image_conditioning.fuse_backward,
    2,
    "dparams, dq, dv",
    BackwardSpec(
        image_conditioning.fuse,
        {"dparams": "params", "dq": "q", "dv": "v"},
        lambda params, q, v, _, __, du: ((params, q, v), (du, None, None)),
    ),
)
def fuse_backward(d: CaseSampler) -> Cases:
    for title, args, (_, u_q, u_v), upstream in d.run_forward(image_conditioning.fuse, fuse(d)):
        yield title, (*args, u_q, u_v, *upstream)


@exercise.task(ctc.ctc_best_path, 1, "labels")
def ctc_best_path(d: CaseSampler) -> Cases:
    a, b = 1 + d.rng.permutation(d.K - 1)[:2]
    for title, runs in [
        ("a label that is said twice", [0, a, 0, a, b, 0]),
        ("the same label at both ends", [b, a, 0, 1, 2, 0, b]),
        ("no blank", [2, 1, 2, 1]),
    ]:
        path = np.repeat(runs, d.rng.integers(2, 4, len(runs)))
        yield title, (d.rng.random((len(path), d.K)) + 2 * np.eye(d.K)[path],)
    for title, classes in [
        ("a new class at every step", [a, b, 0, b, a]),
        ("one step", [a]),
        ("a single blank at the end", [a, 0]),
        ("a single blank at the start", [0, a, b]),
        ("only blanks", [0, 0, 0]),
        ("one step, which is blank", [0]),
    ]:
        yield title, (d.rng.random((len(classes), d.K)) + 2 * np.eye(d.K)[classes],)
    yield "negative logits", (d.rng.random((3, d.K)) + 2 * np.eye(d.K)[[a, 0, b]] - 10,)


def _sample_labels(d: CaseSampler, N: int) -> Array:
    """Return B rows of N labels between blanks. In row b, only labels b and b + 1 repeat."""
    increments = d.rng.integers(1, d.K - 1, (d.B, N)) * (1 - np.eye(d.B, N, 1, int))
    z = np.zeros((d.B, 2 * N + 1), int)
    z[:, 1::2] = 1 + np.cumsum(increments, axis=1) % (d.K - 1)
    return z


def _generate_lattice_step_cases(d: CaseSampler) -> Cases:
    states = np.arange(2 * d.T + 1)
    for title, N, shift in [
        ("labels with and without repeats", d.T, 0),
        ("one label", 1, 0),
        ("impossible states", d.T, LOG_ZERO * (states % 2)),
        ("far too small for float64", d.T, -2000),
        ("entries from -20,000 down, far apart in one row", d.T, -2e4 * (1 + states)),
        ("states that no path reaches", d.T, LOG_ZERO * (states != d.T)),
    ]:
        log_probs = np.log(d.rng.dirichlet(np.full(d.K, 2), d.B))
        yield title, (d.normal(d.B, 2 * N + 1) - 4 + shift, log_probs, _sample_labels(d, N))


exercise.task(ctc.ctc_alpha_step, 2, "log_alpha")(_generate_lattice_step_cases)
exercise.task(ctc.ctc_beta_step, 2, "log_beta")(_generate_lattice_step_cases)


@exercise.task(ctc.ctc_loss, 3, "loss, dlogits", BackwardSpec(ctc.ctc_loss, {"dlogits": "logits"}))
def ctc_loss(d: CaseSampler) -> Cases:
    yield "a batch", (compute_dense_lattice, d.normal(d.T, d.B, d.K), _sample_labels(d, d.D))
    yield "one step", (compute_dense_lattice, d.normal(1, d.B, d.K), _sample_labels(d, 1))
    large = d.normal(d.T, d.B, d.K) + 1000 * (1 + np.arange(d.K))
    yield (
        "logits in the thousands",
        (compute_dense_lattice, large, np.minimum(_sample_labels(d, d.D), d.K - 2)),
    )
