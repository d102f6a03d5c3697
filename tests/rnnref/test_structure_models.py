"""Chapter 12's models against numerical gradients, plain recursion, quadrature and PyTorch."""

import numpy as np
import pytest
from pytest import approx

import rnnlab
import rnnref
from rnnlab.data import events, expressions, motion
from studies import event_simulation, hawkes, structure_models


def check_gradients(model, xs, ys):
    rng = np.random.default_rng(0)
    params = {k: v + 0.1 * rng.standard_normal(v.shape) for k, v in model.init(rng).items()}
    return rnnlab.gradcheck(
        model.gradients,
        {"params": params, "xs": xs, "ys": ys},
        {"params": model.gradients(params, xs, ys)[1]},
    )


def stack_on_rnn(D, body, head):
    """So that the check also covers the gradient that `body` hands down."""
    stack = rnnlab.Stack([rnnlab.Recurrent("rnn", 3), body])
    return rnnlab.Model(rnnlab.Features(D), stack, head, rnnref)


def test_a_recursive_model_has_the_correct_gradient():
    batch = expressions.encode(expressions.expressions().train[:5])
    assert check_gradients(structure_models.build_expression_model("tree", 4, using=rnnref), *batch)


def test_levels_give_what_recursion_and_autograd_give(torch, make_leaf):
    group = expressions.expressions().train[:6]
    model = structure_models.build_expression_model("tree", 4, using=rnnref)
    params = model.init(np.random.default_rng(0)) | {"empty": np.linspace(-1, 1, 4)}
    p = {name: make_leaf(value) for name, value in params.items()}

    def compute_state(tokens):
        token = tokens.pop()
        right, left = (
            (compute_state(tokens), compute_state(tokens))
            if token >= 5
            else (p["empty"], p["empty"])
        )
        return torch.tanh(p["U"][:, token] + p["W"] @ torch.cat([left, right]) + p["b"])

    xs, ys = expressions.encode(group)
    logits = torch.stack([p["V"] @ compute_state(list(sample)) + p["c"] for sample in group])
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor(ys[0]), reduction="sum")
    expected.backward()
    loss, dparams, _ = model.gradients(params, xs, ys)
    assert loss == approx(expected.item())
    for name in params:
        assert dparams[name] == approx(p[name].grad.numpy())


@pytest.mark.parametrize("head", [rnnlab.NextEvent(4), event_simulation.FlooredEvent(5)])
def test_an_event_model_has_the_correct_gradient(head):
    model = rnnlab.Model(rnnlab.Features(7), rnnlab.Recurrent("gru", 3), head, rnnref)
    assert check_gradients(model, *next(events.tremors().windows(np.random.default_rng(0), 8, 3)))


@pytest.mark.parametrize("w", [-2.0, -1e-12, 0.0, 0.7])
def test_the_density_integrates_to_the_probability_that_the_sampler_inverts(w):
    a, w, u = np.array([0.4]), np.array([w]), np.array([0.45])
    grid = np.linspace(0, rnnref.sample_wait(a, w, u, np.inf)[0], 401)
    density = [np.exp(-rnnref.wait_loss(a, w, np.array([wait]))[0]) for wait in grid]
    assert np.trapezoid(density, grid) == approx(0.45, rel=1e-5)


def test_the_hawkes_baseline_has_the_correct_gradient():
    data = events.tremors()
    xs, marks = (
        hawkes.compute_basis(data, [1.0, 10.0], use_calendar=True, using=rnnref)[:200, 0],
        data.marks[1:201, 0],
    )
    params = {"logs": np.random.default_rng(0).normal(-1, 0.5, (2, xs.shape[-1]))}
    assert rnnlab.gradcheck(
        hawkes.compute_gradients,
        {"params": params, "xs": xs, "marks": marks, "state": None},
        {"params": hawkes.compute_gradients(params, xs, marks, None)[1]},
    )


def test_the_calendar_basis_partitions_every_inter_event_time():
    data = events.tremors()
    values, integrals = hawkes.compute_basis(data, [], use_calendar=True, using=rnnref)[
        :, 0
    ].swapaxes(0, 1)
    assert integrals.sum(axis=1) == approx(data.ys[:, 0, 0], abs=1e-9)
    assert (values.sum(axis=1) == 1).all()
    assert (values[:-1, hawkes.PERIODS_PER_DAY :].any(axis=1) == data.xs[1:, 0, -1]).all()


def test_the_baseline_with_the_true_weights_scores_as_the_simulator_says():
    data, head, true_outputs = event_simulation.simulate_process("exciting", 200, 5, using=rnnref)
    weights = np.outer(
        [0.8, 0.2],
        [event_simulation.BASE_INTENSITY, *event_simulation.JUMPS / event_simulation.DECAY_RATE],
    )
    late = slice(50, None)  # by when the simulator's first excitement has faded
    xs = np.concatenate(
        hawkes.compute_basis(data, [event_simulation.DECAY_RATE], using=rnnref)[late]
    )
    actual = hawkes.compute_losses(weights, xs, data.marks[1:][late].ravel())
    assert actual == approx(
        event_simulation.compute_losses(head, true_outputs[late], data.ys[late], using=rnnref)
    )


@pytest.mark.parametrize("name", ["exciting", "correcting"])
def test_the_simulated_inter_event_times_have_the_stated_distribution(name):
    """Under the true law the loss has a mean gradient of zero at every output."""
    data, head, true_outputs = event_simulation.simulate_process(name, using=rnnref)
    doutputs = head.compute_loss(
        rnnlab.model.part_interface.ForwardContext(rnnref, None, float, None), true_outputs, data.ys
    )[1]
    doutputs = doutputs.reshape(-1, head.K)
    assert (np.abs(doutputs.mean(axis=0)) < 4 * doutputs.std(axis=0) / np.sqrt(len(doutputs))).all()


@pytest.mark.slow
def test_a_structural_model_has_the_correct_gradient():
    body = rnnlab.Structural(rnnlab.Recurrent("rnn", 2), motion.KINDS, motion.EDGES)
    xs, ys = np.random.default_rng(0).standard_normal((2, 3, 10, 2))
    assert check_gradients(stack_on_rnn(2, body, rnnlab.Regression(2)), xs, ys)


@pytest.mark.parametrize(("design", "swaps"), [("structural", True), ("unshared", False)])
def test_sharing_by_type_makes_left_and_right_interchangeable(design, swaps):
    model, reshape = structure_models.build_motion_model(design, 3, using=rnnref)
    params = model.init(np.random.default_rng(0))
    xs = np.random.default_rng(1).standard_normal((4, 1, 5, 13))
    other = [0, 2, 1, 4, 3]
    plain, swapped = (model.predict(params, reshape(sample)) for sample in (xs, xs[:, :, other]))
    assert np.allclose(plain[:, other], swapped) == swaps
