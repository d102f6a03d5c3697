"""PyTorch is the oracle: its own layers where it has them, and autograd for the rest."""

import numpy as np
import pytest

import rnnref
from rnnlab import init_params, softmax
from support.helpers import assert_close


def sample_params(sampler, cell):
    template = init_params(sampler.rng, sampler.D, sampler.H, sampler.K, cell)
    return {name: sampler.normal(*value.shape, scale=0.4) for name, value in template.items()}


def build_torch_layer(torch, cell, params):
    layer = getattr(torch.nn, cell.upper())(params["U"].shape[1], params["W"].shape[1]).double()
    layer.load_state_dict({k: torch.tensor(v) for k, v in rnnref.torch_weights(params).items()})
    return layer


def assert_gradients_match(grads, layer):
    assert_close(grads["U"], layer.weight_ih_l0.grad)
    assert_close(grads["W"], layer.weight_hh_l0.grad)
    assert_close(grads["b"], layer.bias_ih_l0.grad)
    if "b_hn" in grads:
        assert_close(grads["b_hn"], layer.bias_hh_l0.grad.chunk(3)[2])


@pytest.mark.parametrize("T", [1, 7, 50])
@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_cells_match_torch_layers(torch, make_leaf, sampler, cell, T):
    network = rnnref.network(cell, None)
    parts = network.state_parts
    params = {k: v for k, v in sample_params(sampler, cell).items() if k not in ("V", "c")}
    xs, dhs = sampler.normal(T, sampler.B, sampler.D), sampler.normal(T, sampler.B, sampler.H)
    state0, dstate = sampler.state(parts), sampler.state(parts)
    hs, state, caches = rnnref.scan(network.step, params, xs, state0)
    grads, dxs, dstates = rnnref.bptt(network.step_backward, params, caches, dhs, dstate)

    layer, inputs, first = (
        build_torch_layer(torch, cell, params),
        make_leaf(xs),
        make_leaf(np.stack(state0)),
    )
    outputs, last = layer(inputs, first.chunk(2) if parts == 2 else first)
    last = torch.cat(last) if parts == 2 else last
    torch.autograd.backward([outputs, last], [torch.tensor(dhs), torch.tensor(np.stack(dstate))])
    assert_close(hs, outputs)
    assert_close(np.stack(state), last)
    assert_close(dxs, inputs.grad)
    assert_close(np.stack(dstates[0]), first.grad)
    assert_gradients_match(grads, layer)


def test_reset_before_gru_and_every_state_gradient_match_autograd(torch, make_leaf, sampler):
    params, (h0,), (dh,) = sampler.cell(3), sampler.state(1), sampler.state(1)
    xs, dhs = (
        sampler.normal(sampler.T, sampler.B, sampler.D),
        sampler.normal(sampler.T, sampler.B, sampler.H),
    )
    hs, _, caches = rnnref.scan(rnnref.gru_before_step, params, xs, (h0,))
    grads, dxs, dstates = rnnref.bptt(rnnref.gru_before_step_backward, params, caches, dhs, (dh,))

    reference, inputs, states = (
        {k: make_leaf(v) for k, v in params.items()},
        make_leaf(xs),
        [make_leaf(h0)],
    )
    U, W, b = (reference[name].chunk(3) for name in "UWb")
    for x in inputs:
        h = states[-1]
        r, z = (torch.sigmoid(x @ U[k].T + h @ W[k].T + b[k]) for k in (0, 1))
        states.append(torch.lerp(torch.tanh(x @ U[2].T + (r * h) @ W[2].T + b[2]), h, z))
        states[-1].retain_grad()
    outputs = torch.stack(states[1:])
    torch.autograd.backward([outputs, states[-1]], [torch.tensor(dhs), torch.tensor(dh)])
    assert_close(hs, outputs)
    assert_close(dxs, inputs.grad)
    for name in params:
        assert_close(grads[name], reference[name].grad)
    for (actual,), state in zip(dstates, states, strict=True):
        assert_close(actual, state.grad)
    with pytest.raises(ValueError, match="b_hn"):
        rnnref.torch_weights(params)


@pytest.mark.parametrize("k", [1, 3, 100])
@pytest.mark.parametrize("cell", ["rnn", "gru"])
def test_truncated_classifier_matches_detached_torch(torch, make_leaf, sampler, cell, k):
    params, (h0,) = sample_params(sampler, cell), sampler.state(1)
    xs, ys = sampler.normal(10, sampler.B, sampler.D), sampler.tokens(10, sampler.B)
    network = rnnref.network(cell, rnnref.softmax_cross_entropy)
    loss, grads, (h,) = rnnref.truncated_bptt(network.gradients, params, xs, ys, (h0,), k)

    layer, V, c = (
        build_torch_layer(torch, cell, params),
        make_leaf(params["V"]),
        make_leaf(params["c"]),
    )
    total, state = 0, torch.tensor(h0[None])
    for x, y in zip(torch.tensor(xs).split(k), torch.tensor(ys).split(k)):
        hs, state = layer(x, state.detach())
        logits = torch.nn.functional.linear(hs, V, c).flatten(0, 1)
        total = total + torch.nn.functional.cross_entropy(logits, y.flatten(), reduction="sum")
    total.backward()
    assert_close(loss, total)
    assert_close(h, state[0])
    assert_close(grads["V"], V.grad)
    assert_close(grads["c"], c.grad)
    assert_gradients_match(grads, layer)


def test_many_to_one_regression_matches_torch(torch, sampler):
    params, xs, ys = (
        sample_params(sampler, "lstm"),
        sampler.normal(sampler.T, sampler.B, sampler.D),
        sampler.normal(1, sampler.B, sampler.K),
    )
    loss, grads, _ = rnnref.network("lstm", rnnref.squared_error).gradients(params, xs, ys)
    layer = build_torch_layer(torch, "lstm", params)
    outputs = layer(torch.tensor(xs))[0][-1:] @ torch.tensor(params["V"]).T
    outputs = outputs + torch.tensor(params["c"])
    total = torch.nn.functional.mse_loss(outputs, torch.tensor(ys), reduction="sum")
    total.backward()
    assert_close(loss, total)
    assert_gradients_match(grads, layer)


def test_affine_matches_autograd(torch, make_leaf, sampler):
    arrays, dy = (
        (
            sampler.normal(sampler.B, sampler.D),
            sampler.weights(sampler.H, sampler.D),
            sampler.bias(sampler.H),
        ),
        sampler.normal(sampler.B, sampler.H),
    )
    tensors = [make_leaf(array) for array in arrays]
    y = torch.nn.functional.linear(*tensors)
    y.backward(torch.tensor(dy))
    assert_close(rnnref.affine(*arrays), y)
    for actual, tensor in zip(rnnref.affine_backward(*arrays[:2], dy), tensors, strict=True):
        assert_close(actual, tensor.grad)


def test_central_differences_are_exact_for_a_quadratic(make_leaf, sampler):
    x, A = sampler.normal(sampler.H, sampler.D), sampler.normal(sampler.K, sampler.H)
    tensor = make_leaf(x)
    ((make_leaf(A) @ tensor) ** 2).sum().backward()
    assert_close(rnnref.numerical_gradient(lambda x: np.sum((A @ x) ** 2), x, 0.1), tensor.grad)


def test_cross_entropy_matches_torch_on_huge_logits(torch, make_leaf, sampler):
    logits, targets = sampler.normal(20, sampler.K, scale=2000), sampler.tokens(20)
    tensor = make_leaf(logits)
    total = torch.nn.functional.cross_entropy(tensor, torch.tensor(targets), reduction="sum")
    total.backward()
    loss, dlogits = rnnref.softmax_cross_entropy(logits, targets)
    assert_close(loss, total)
    assert_close(dlogits, tensor.grad)


def test_jacobians_norms_and_rtrl_match_autograd(torch, sampler):
    params, xs, state0 = (
        sampler.cell(1),
        sampler.normal(sampler.T, 1, sampler.D),
        sampler.state(1, B=1),
    )
    hs, _, caches = rnnref.scan(rnnref.rnn_step, params, xs, state0)
    layer, dhs = build_torch_layer(torch, "rnn", params), sampler.normal(sampler.T, 1, sampler.H)
    norms = rnnref.gradient_norm_by_lag(rnnref.rnn_step_backward, params, caches, (dhs[-1],))
    for t, cache in enumerate(caches):
        J = torch.autograd.functional.jacobian(
            lambda h, t=t: layer(torch.tensor(xs[t:, 0]), h[None])[1][0],
            torch.tensor(cache.h_prev[0]),
        )
        assert_close(rnnref.jacobian_product(params["W"], hs[t:, 0]), J)
        assert_close(norms[sampler.T - t, 0], (torch.tensor(dhs[-1, 0]) @ J).norm())
    layer(torch.tensor(xs), torch.tensor(np.stack(state0)))[0].backward(torch.tensor(dhs))
    assert_close(rnnref.rtrl_gradient(params, caches, dhs), layer.weight_hh_l0.grad)


def test_cell_state_path_matches_autograd(torch, make_leaf, sampler):
    fs, cell_states = (
        sampler.rng.random((sampler.T, sampler.B, sampler.H)),
        [make_leaf(sampler.normal(sampler.B, sampler.H))],
    )
    for f in torch.tensor(fs):
        cell_states.append(f * cell_states[-1] + 1)
    gains = torch.autograd.grad(cell_states[-1].sum(), cell_states[::-1])
    assert_close(rnnref.memory_path(fs), torch.stack(gains))


def test_clipping_matches_torch(torch, make_leaf, sampler):
    # PyTorch adds 1e-6 to the norm, which is below 1e-10 of a norm this large.
    grads = {name: 1e7 * grad for name, grad in sampler.cell(4).items()}
    tensors = {name: make_leaf(grad) for name, grad in grads.items()}
    for tensor in tensors.values():
        tensor.grad = tensor.detach().clone()
    clipped, norm = rnnref.clip_by_global_norm(grads, 2.5)
    assert_close(norm, torch.nn.utils.clip_grad_norm_(tensors.values(), 2.5))
    for name, tensor in tensors.items():
        assert_close(clipped[name], tensor.grad)


def test_initialisers_match_torch(torch, sampler):
    def create_generator():
        return torch.Generator().manual_seed(sampler.T)

    noise = torch.empty(sampler.H, sampler.H, dtype=torch.float64).normal_(
        generator=create_generator()
    )
    reference = torch.nn.init.orthogonal_(torch.empty_like(noise), generator=create_generator())
    assert_close(rnnref.orthogonal(noise.numpy()), reference)
    scaled = torch.tensor(rnnref.with_spectral_radius(noise.numpy(), 1.3))
    assert_close(1.3, torch.linalg.eigvals(scaled).abs().max())


def test_tokens_match_torch(torch, sampler):
    tokens, probs, u = (
        sampler.tokens(sampler.T, sampler.B),
        softmax(sampler.normal(50, sampler.K)),
        sampler.rng.random(50),
    )
    assert_close(
        rnnref.one_hot(tokens, sampler.K),
        torch.nn.functional.one_hot(torch.tensor(tokens), sampler.K),
    )
    reference = torch.searchsorted(
        torch.tensor(probs).cumsum(1), torch.tensor(u[:, None]), right=True
    )
    assert_close(rnnref.sample(probs, u), reference[:, 0])
