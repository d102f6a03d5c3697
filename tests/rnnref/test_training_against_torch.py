"""Part II's functions beside PyTorch's own, or beside autograd where it has none."""

import itertools
from functools import partial

import numpy as np
import pytest

import rnnlab
import rnnref
from rnnref.ablations import LSTM_COMPONENTS
from support.helpers import assert_close


@pytest.mark.parametrize(
    ("update", "name", "settings"),
    [
        (rnnlab.sgd, "SGD", {}),
        (rnnref.momentum, "SGD", {"momentum": 0.9}),
        (partial(rnnref.momentum, mu=0.5), "SGD", {"momentum": 0.5}),
        (rnnref.adagrad, "Adagrad", {}),
        (rnnref.adam, "Adam", {}),
        (
            partial(rnnref.adam, beta1=0.5, beta2=0.8, eps=0.1),
            "Adam",
            {"betas": (0.5, 0.8), "eps": 0.1},
        ),
    ],
)
@pytest.mark.parametrize("decay", [0, 0.1])
def test_optimisers_match_step_for_step_in_the_training_loop(
    torch, make_leaf, sampler, update, name, settings, decay
):
    initial_params = {"W": sampler.normal(sampler.H, sampler.D), "b": sampler.normal(sampler.H)}
    reference = {key: make_leaf(value) for key, value in initial_params.items()}
    groups = [{"params": [reference["W"]], "weight_decay": decay}, {"params": [reference["b"]]}]
    optimiser = getattr(torch.optim, name)(groups, lr=0.05, **settings)

    def compute_gradients(params, x, y, state):
        """Called before each update of ours, so it holds the last one and makes theirs."""
        optimiser.zero_grad()
        for key in params:
            assert_close(params[key], reference[key])
        outputs = torch.nn.functional.linear(torch.tensor(x), reference["W"], reference["b"])
        torch.nn.functional.mse_loss(outputs, torch.tensor(y)).backward()
        optimiser.step()
        loss, dy = rnnref.squared_error(rnnref.affine(x, **params), y)
        return loss, dict(zip("Wb", rnnref.affine_backward(x, params["W"], dy)[1:])), None

    batches = (
        (sampler.normal(sampler.B, sampler.D), sampler.normal(sampler.B, sampler.H))
        for _ in itertools.count()
    )
    penalty = partial(rnnref.l2_penalty, strength=decay)
    run = rnnlab.train(
        compute_gradients,
        initial_params,
        batches,
        steps=60,
        rate=0.05,
        optimiser=update,
        anneal=False,
        penalty=penalty,
    )
    assert len(run.losses) == 60
    assert_close(run.params["W"], reference["W"])


def run_torch_cell(torch, params, x, h, s, without):
    """The peephole LSTM, with the part that `without` names taken out."""
    a_i, a_f, a_g, a_o = (x @ params["U"].T + h @ params["W"].T + params["b"]).chunk(4, 1)
    p_i, p_f, p_o = (0, 0, 0) if without == "peepholes" else params["p"].chunk(3)
    f = 1 if without == "forget gate" else torch.sigmoid(a_f + p_f * s)
    i = {"input gate": 1, "own input gate": 1 - f}.get(without, torch.sigmoid(a_i + p_i * s))
    s = f * s + i * (a_g if without == "input tanh" else torch.tanh(a_g))
    o = 1 if without == "output gate" else torch.sigmoid(a_o + p_o * s)
    return o * (s if without == "output tanh" else torch.tanh(s)), s


def assert_step_matches(torch, make_leaf, sampler, step, step_backward, params, parts, torch_step):
    x, state, dstate = (
        sampler.normal(sampler.B, sampler.D),
        sampler.state(parts),
        sampler.state(parts),
    )
    new, cache = step(params, x, state)
    dparams, dx, dprev = step_backward(params, cache, dstate)
    reference, torch_x, torch_state = (
        {k: make_leaf(v) for k, v in params.items()},
        make_leaf(x),
        [*map(make_leaf, state)],
    )
    torch_new_state = torch_step(reference, torch_x, *torch_state)
    torch.autograd.backward(torch_new_state, [*map(torch.tensor, dstate)])
    for actual, tensor in zip(new, torch_new_state, strict=True):
        assert_close(actual, tensor)
    for actual, tensor in zip([dx, *dprev], [torch_x, *torch_state], strict=True):
        assert_close(actual, tensor.grad)
    for name, tensor in reference.items():
        assert_close(
            dparams[name], tensor.grad
        ) if tensor.grad is not None else np.testing.assert_array_equal(dparams[name], 0)


@pytest.mark.parametrize("without", ["the graded cell", *LSTM_COMPONENTS])
def test_peephole_cells(torch, make_leaf, sampler, without):
    functions = rnnref.peephole_step, rnnref.peephole_step_backward
    if without in LSTM_COMPONENTS:
        cell = rnnref.lstm_without(without)
        functions = cell.step, cell.step_backward
    params = sampler.cell(4) | {"p": sampler.normal(3 * sampler.H)}
    assert_step_matches(
        torch,
        make_leaf,
        sampler,
        *functions,
        params,
        2,
        partial(run_torch_cell, torch, without=without),
    )


def test_the_coupled_cell_is_an_lstm_whose_input_gate_has_the_forget_gates_weights_negated(
    torch, make_leaf, sampler
):
    def reference(params, x, h, s):
        U, W, b = (torch.cat([-params[name][: sampler.H], params[name]]) for name in "UWb")
        return torch.lstm_cell(x, (h, s), U, W, b, torch.zeros_like(b))

    assert_step_matches(
        torch,
        make_leaf,
        sampler,
        rnnref.coupled_step,
        rnnref.coupled_step_backward,
        sampler.cell(3),
        2,
        reference,
    )


def test_the_relu_cell(torch, make_leaf, sampler):
    def reference(params, x, h):
        return [torch.rnn_relu_cell(x, h, *params.values(), torch.zeros_like(params["b"]))]

    assert_step_matches(
        torch,
        make_leaf,
        sampler,
        rnnref.relu_step,
        rnnref.relu_step_backward,
        sampler.cell(1),
        1,
        reference,
    )


def test_the_layer_normalised_cell_and_so_layer_norm(torch, make_leaf, sampler):
    def reference(params, x, h):
        a = x @ params["U"].T + h @ params["W"].T
        return [torch.nn.functional.layer_norm(a, [sampler.H], params["gamma"], params["b"]).tanh()]

    functions = rnnref.layer_norm_rnn_step, rnnref.layer_norm_rnn_step_backward
    assert_step_matches(
        torch,
        make_leaf,
        sampler,
        *functions,
        sampler.cell(1) | {"gamma": 1 + sampler.bias(sampler.H)},
        1,
        reference,
    )


def test_the_ranking_loss_and_the_l1_penalty(torch, make_leaf, sampler):
    scores, ratings = sampler.normal(9), sampler.rng.integers(0, 4, 9)
    reference = make_leaf(scores)
    pairs = [
        reference[i] - reference[j] for i in range(9) for j in range(9) if ratings[i] > ratings[j]
    ]
    for (loss, dscores), total in [
        (
            rnnref.ranking_loss(scores, ratings),
            -torch.nn.functional.logsigmoid(torch.stack(pairs)).sum(),
        ),
        (rnnref.l1_penalty(scores, 0.3), 0.3 * reference.norm(1)),
    ]:
        assert_close(loss, total)
        assert_close(dscores, torch.autograd.grad(total, reference)[0])


def test_sampling_rules_and_perplexity(torch, sampler):
    logits = sampler.normal(sampler.B, sampler.K)
    assert_close(rnnref.tempered(logits, 0.6), torch.softmax(torch.tensor(logits) / 0.6, 1))
    values, positions = torch.tensor(logits).topk(2)
    kept = torch.zeros(sampler.B, sampler.K).double().scatter(1, positions, values.softmax(1))
    assert_close(rnnref.top_k(rnnlab.softmax(logits), 2), kept)

    def score(xs, ys, state):
        return rnnref.softmax_cross_entropy(logits[xs], ys)[0], state

    xs, ys = sampler.rng.integers(0, sampler.B, (11, 2)), sampler.tokens(11, 2)
    mean = torch.nn.functional.cross_entropy(
        torch.tensor(logits[xs.ravel()]), torch.tensor(ys.ravel())
    )
    assert_close(rnnref.perplexity(score, xs, ys, (), 4), mean.exp())
