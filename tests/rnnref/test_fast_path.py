"""The fast path computes what the plain functions do, and stands in for nothing else."""

import copy
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, settings, strategies as st

import rnnref
from rnnlab import Features, Masked, Model, Recurrent, Regression
from rnnlab.model import unroll
from rnnlab.model.part_interface import ForwardContext
from rnnlab.pytree import flatten_tree
from rnnref.fast import fused_unroll

CELLS = ["rnn", "lstm", "gru"]
PLAIN = SimpleNamespace(**vars(rnnref) | {"shortcuts": None})


def run_both_passes(using, layer, params, xs, mask, state0, dhs):
    context, cell_spec = ForwardContext(using, None, xs.dtype, None), layer.cell_spec
    unrolled = unroll.unroll_cell(
        context, cell_spec.step, cell_spec.step_backward, params, xs, tuple(state0), mask
    )
    assert isinstance(unrolled, fused_unroll.FusedUnroll) == (using is rnnref)
    return flatten_tree(
        {"hs": unrolled.hs, "state": unrolled.state, "gradients": unrolled.backward(dhs)}
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-4)])
@pytest.mark.parametrize("cell", CELLS)
@settings(max_examples=25)
@given(
    T=st.integers(4, 12),
    B=st.sampled_from([1, 2, 5, 100, 200]),  # the last two need several spans
    D=st.integers(1, 6),
    H=st.integers(1, 6),
    padding=st.sampled_from([0, 0.1, 0.6]),
)
@example(T=4, B=fused_unroll.CHUNK_COLUMNS + 1, D=2, H=3, padding=0.3)
@example(T=4, B=40, D=2, H=170, padding=0.3)  # products in strips, of which the last is short
@example(T=fused_unroll.CHUNK_COLUMNS + 3, B=1, D=2, H=3, padding=0)
@pytest.mark.slow
def test_outputs_and_gradients_equal_the_stepwise_ones(cell, dtype, tolerance, T, B, D, H, padding):
    rng, layer = np.random.default_rng([T, B, D, H]), Recurrent(cell, H)

    def sample_normal(*shape):
        return (0.5 * rng.standard_normal(shape)).astype(dtype)

    params = {name: sample_normal(*value.shape) for name, value in layer.init(rng, D)[0].items()}
    state0 = [sample_normal(B, H) for _ in range(layer.cell_spec.state_parts)]
    mask = rng.random((T, B)) >= padding
    mask[T // 2] = True
    inputs = [params, sample_normal(T, B, D), mask, state0, sample_normal(T, B, H)]
    before = copy.deepcopy(inputs)
    fast, plain = (run_both_passes(using, layer, *inputs) for using in (rnnref, PLAIN))
    np.testing.assert_equal(inputs, before)
    assert fast.keys() == plain.keys()
    for name, expected in plain.items():
        assert (fast[name].shape, fast[name].dtype) == (expected.shape, dtype)
        assert np.linalg.norm(fast[name] - expected) <= tolerance * np.linalg.norm(expected), name


@pytest.mark.parametrize("cell", CELLS)
def test_a_carried_state_and_a_padded_batch_give_the_same_model(cell, sampler):
    fast = Model(
        Features(sampler.D), Recurrent(cell, sampler.H, drop_state=0.3), Regression(2), rnnref
    )
    plain = replace(fast, using=PLAIN)
    params, _ = (model.init(np.random.default_rng(0)) for model in (fast, plain))
    xs, ys = (
        Masked(*rnnref.pad((sampler.normal(9, sampler.D), sampler.normal(3, sampler.D)))),
        sampler.normal(9, 2, 2),
    )
    state = plain.advance(params, xs)[1]
    actual, reference = (
        flatten_tree({"": m.gradients(params, xs, ys, state)}) for m in (fast, plain)
    )
    for name, expected in reference.items():
        np.testing.assert_allclose(actual[name], expected, rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("name", ["step", "step_backward", "scan", "bptt"])
def test_a_function_that_is_swapped_in_is_called(name, sampler):
    network = rnnref.network("gru", rnnref.squared_error)
    params = Model(Features(sampler.D), Recurrent("gru", sampler.H), Regression(1), None).init(
        sampler.rng
    )
    batch, spy = (
        (sampler.normal(8, 2, sampler.D), sampler.normal(8, 2, 1)),
        mock.Mock(wraps=getattr(network, name)),
    )
    with mock.patch.object(fused_unroll.FusedUnroll, "backward", side_effect=ZeroDivisionError):
        with pytest.raises(ZeroDivisionError):
            network.gradients(params, *batch)
        replace(network, **{name: spy}).gradients(params, *batch)
    assert spy.called


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("D", [0, 3])
def test_a_wider_state_and_a_spare_parameter_change_nothing(cell, D, sampler):
    layer = Recurrent(cell, sampler.H)
    fast, plain = (Model(Features(D), layer, Regression(1), using) for using in (rnnref, PLAIN))
    params = fast.init(sampler.rng, np.float32) | {"spare": np.ones(2, np.float32)}
    state = [sampler.normal(2, sampler.H).tolist()] * layer.cell_spec.state_parts
    batch = sampler.normal(6, 2, D), sampler.normal(6, 2, 1), state
    actual, reference = (model.gradients(params, *batch)[1] for model in (fast, plain))
    assert actual.keys() == reference.keys()
    for name, expected in reference.items():
        np.testing.assert_allclose(actual[name], expected, atol=1e-4, strict=True)
