"""The tasks of exercise 0: the affine map, losses and numerical gradients."""

import numpy as np

from rnnlab import toy
from rnnref.functional import warmup
from rnnref.tasks.spec import BackwardSpec, Cases, CaseSampler, Exercise

exercise = Exercise("00_warmup")


@exercise.task(warmup.affine, 1, "y")
def affine(d: CaseSampler) -> Cases:
    yield "a batch", (d.normal(d.B, d.D), d.weights(d.H, d.D), d.bias(d.H))
    yield "a batch of one", (d.normal(1, d.D), d.weights(d.H, d.D), d.bias(d.H))
    yield "a square W", (d.normal(d.H, d.H, scale=10), d.weights(d.H, d.H), d.bias(d.H))


@exercise.task(
    warmup.affine_backward,
    2,
    "dx, dW, db",
    BackwardSpec(
        warmup.affine,
        {"dx": "x", "dW": "W", "db": "b"},
        lambda x, W, dy: ((x, W, np.zeros(len(W))), dy),
    ),
)
def affine_backward(d: CaseSampler) -> Cases:
    yield "a batch", (d.normal(d.B, d.D), d.weights(d.H, d.D), d.normal(d.B, d.H))
    yield "a batch of one", (d.normal(1, d.D), d.weights(d.H, d.D), d.normal(1, d.H))
    large = d.normal(d.H, d.H, scale=100)
    yield "a square W and a large dy", (d.normal(d.H, d.H), d.weights(d.H, d.H), large)


@exercise.task(
    warmup.squared_error,
    1,
    "loss, doutputs",
    BackwardSpec(warmup.squared_error, {"doutputs": "outputs"}),
)
def squared_error(d: CaseSampler) -> Cases:
    yield "a batch", (d.normal(d.B, d.K), d.normal(d.B, d.K))
    yield "a batch of sequences", (d.normal(d.T, d.B, 1, scale=100), d.normal(d.T, d.B, 1))
    yield "a vector", (d.normal(d.K), d.normal(d.K))
    yield "four axes", tuple(d.normal(2, 2, d.B, 2, d.K))


@exercise.task(
    warmup.softmax_cross_entropy,
    3,
    "loss, dlogits",
    BackwardSpec(warmup.softmax_cross_entropy, {"dlogits": "logits"}),
)
def softmax_cross_entropy(d: CaseSampler) -> Cases:
    yield "a batch", (d.normal(d.B, d.K), d.tokens(d.B))
    yield "a batch of sequences", (d.normal(d.T, d.B, d.K), d.tokens(d.T, d.B))
    offsets = 2000 * np.linspace(-1, 1, d.T)[:, None]
    yield "rows of logits near -2000 and near 2000", (d.normal(d.T, d.K) + offsets, d.tokens(d.T))
    logits, targets = d.normal(d.B, d.K), d.tokens(d.B)
    logits[0, targets[0]] -= 1000
    yield "a target whose probability underflows to 0", (logits, targets)
    yield "no leading axis", (d.normal(d.K), np.array(d.tokens()))
    yield "three leading axes", (d.normal(2, d.T, d.B, d.K), d.tokens(2, d.T, d.B))
    logits = d.normal(d.B, d.K) + np.where(np.arange(d.K) < 2, 5000, -5000)
    yield "logits near -5000 and near 5000 in one row", (logits, d.tokens(d.B))


@exercise.task(warmup.numerical_gradient, 3, "grad")
def numerical_gradient(d: CaseSampler) -> Cases:
    yield "a vector", (toy.reduce_smoothly, d.normal(d.D), 1e-5)
    yield "a matrix", (toy.reduce_smoothly, d.normal(d.H, d.D), 1e-4)
    yield "three axes and a large eps", (toy.reduce_smoothly, d.normal(2, d.D, d.H), 0.2)
