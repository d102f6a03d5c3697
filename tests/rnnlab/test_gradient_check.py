"""`rnnlab.gradcheck` accepts correct gradients, and reports incorrect ones and invalid input."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as arrays

import rnnref
from rnnlab import gradcheck
from rnnref.tasks import CaseSampler

X = np.array([[0.3, -1.2, 0.7], [2.0, 0.1, -0.4]])


def sum_cubes(x):
    return np.sum(x**3)


@given(arrays.array_shapes(min_dims=0, max_dims=3), st.integers(0, 99), st.integers(-12, 12))
def test_any_shape_at_any_scale(shape, seed, exponent):
    x, scale = np.random.default_rng(seed).uniform(0.5, 2, shape), 10.0**exponent
    expected = scale * 3 * x**2

    def check_gradient(gradient):
        return gradcheck(lambda x: scale * sum_cubes(x), {"x": x}, {"x": gradient})

    assert check_gradient(expected)
    assert check_gradient(1.25 * expected).wrong == ("x",)
    assert check_gradient(1.25 * expected).errors["x"] == pytest.approx(0.2, rel=1e-4)


def test_the_one_incorrect_gradient_of_a_cell_is_reported():
    d = CaseSampler.for_public_cases()
    inputs = {"params": d.cell(4), "x": d.normal(d.B, d.D), "state": d.state(2)}
    dstate = d.state(2)
    cache = rnnref.lstm_step(**inputs)[1]
    grads = dict(zip(inputs, rnnref.lstm_step_backward(inputs["params"], cache, dstate)))
    assert gradcheck(rnnref.lstm_step, inputs, grads, (dstate, None))
    grads["params"]["W"][5, 1] += 0.01
    report = gradcheck(rnnref.lstm_step, inputs, grads, (dstate, None))
    assert report.wrong == ("params['W']",)
    assert len(report.errors) == 6


def test_scalars_integers_and_other_arguments():
    def compute_loss(w, targets, name):
        return w**2 * sum_cubes(X[targets]), name

    inputs = {"w": 3, "targets": np.array([1]), "name": "any"}
    assert gradcheck(compute_loss, inputs, {"w": 6 * sum_cubes(X[1])})


def test_a_gradient_lost_in_rounding_is_reported_as_unmeasured():
    report = gradcheck(lambda x: 1 + 1e-14 * sum_cubes(x), {"x": X}, {"x": 3e-14 * X**2})
    assert (bool(report), report.wrong, report.unmeasured) == (False, (), ("x",))


def double_in_place(x):
    x *= 2
    return x.sum()


@pytest.mark.parametrize(
    ("function", "x", "gradients", "upstream", "message"),
    [
        (sum_cubes, X, {"x": X.T}, None, "The gradient of x is an array of shape (3, 2)"),
        (sum_cubes, X, {"x": None}, None, "The gradient of x is None"),
        (sum_cubes, X, {"x": X * np.nan}, None, "The gradient of x contains NaN"),
        (sum_cubes, X, {"dx": X}, None, "the inputs are x"),
        (sum_cubes, X, X, None, "as dicts"),
        (sum_cubes, X * np.nan, {"x": X}, None, "The input x contains NaN"),
        (sum_cubes, X.astype(np.float32), {"x": X}, None, "The input x has dtype float32"),
        (lambda x: np.float32(1), X, {"x": X}, None, "The result has dtype float32"),
        (lambda x: None, X, {"x": X}, None, "The result is None"),
        (lambda x: np.nan, X, {"x": X}, None, "The result contains NaN"),
        (lambda x: 2 * x, X, {"x": X}, None, "pass its gradient as `upstream`"),
        (lambda x: 2 * x, X, {"x": X}, X.T, "The upstream gradient of result is an array"),
        (lambda x: 2 * x, X, {"x": X}, (X, X), "the function returns none"),
        (lambda x: x @ x, X, {"x": X}, None, "raised ValueError"),
        (lambda y: y, X, {"x": X}, None, "unexpected keyword argument 'x'"),
        (double_in_place, X, {"x": X}, None, "changed its input x"),
    ],
)
def test_invalid_input_is_explained(function, x, gradients, upstream, message):
    original = x.copy()
    report = gradcheck(function, {"x": x}, gradients, upstream)
    assert not report
    assert message in repr(report)
    np.testing.assert_array_equal(x, original)
