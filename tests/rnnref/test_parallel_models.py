"""Chapter 13's functions against the plain loop and PyTorch, and its parts in a model."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rnnlab
import rnnref
from rnnlab import Masked, MinGRU, Projection, Residual, SelfAttention, residual_blocks
from rnnlab.argument_validation import ArgumentError
from rnnlab.model.parameters import select_prefix
from rnnlab.model.part_interface import StateMismatchError
from studies import architecture_comparison
from support.alternatives import ALTERNATIVES

K = 5
TOKENS, TARGETS = np.random.default_rng(0).integers(0, K, (2, 7, 3))
LENGTHS = np.array([7, 1, 4])
PADDED = Masked(TOKENS, np.arange(7)[:, None] < LENGTHS)
BODIES = {
    "minGRU": MinGRU(5, keep_bias=1),
    "minGRU in blocks": residual_blocks(MinGRU(3), 4, 2),
    "Transformer": residual_blocks(SelfAttention(8, heads=2), 4, 2),
    "no positions": SelfAttention(6, heads=2, rotary=False),
    "hybrid": rnnlab.Stack([SelfAttention(4), Residual(rnnlab.Recurrent("lstm", 4)), MinGRU(3)]),
}
for_each_body = pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)


def build_model(body, using=rnnref, D=4):
    model = rnnlab.Model(rnnlab.Embedding(K, D), body, rnnlab.Classification(K), using)
    rng = np.random.default_rng(0)
    return model, {k: v + 0.2 * rng.standard_normal(v.shape) for k, v in model.init(rng).items()}


def test_the_parallel_scan_matches_the_sequential_one_at_every_length(sampler):
    for T in [*range(1, 35), 1000]:
        fs, us, h0 = (
            sampler.rng.uniform(-1.1, 1.1, (T, 2, 3)),
            sampler.normal(T, 2, 3),
            sampler.normal(2, 3),
        )
        hs, levels = rnnref.parallel_scan(fs, us, h0)
        assert_allclose(hs, rnnref.sequential_scan(fs, us, h0), atol=1e-12)
        assert [len(f) for f, _ in levels] == [T >> n for n in range(1, T.bit_length())]


def test_min_gru_matches_a_loop_that_pytorch_differentiates(torch, make_leaf, sampler):
    params = {"U": sampler.weights(2 * sampler.H, sampler.D), "b": sampler.bias(2 * sampler.H)}
    xs, h0, dhs = (
        sampler.normal(sampler.T, sampler.B, sampler.D),
        sampler.normal(sampler.B, sampler.H),
        sampler.normal(sampler.T, sampler.B, sampler.H),
    )
    U, b, inputs, start = arguments = [make_leaf(array) for array in (*params.values(), xs, h0)]
    states = [start]
    for x in inputs:  # the authors' convention, in which a gate of 1 replaces the state
        gate, candidate = (x @ U.T + b).chunk(2, dim=1)
        states.append(torch.lerp(states[-1], candidate, (-gate).sigmoid()))
    torch.stack(states[1:]).backward(torch.tensor(dhs))

    fs, us, ns = rnnref.min_gru_gates(params, xs)
    hs, _ = rnnref.parallel_scan(fs, us, h0)
    dfs, dus, dh0 = rnnref.parallel_scan_backward(rnnref.parallel_scan, fs, h0, hs, dhs)
    dparams, dxs = rnnref.min_gru_gates_backward(params, xs, fs, ns, dfs, dus)
    assert_allclose(hs, torch.stack(states[1:]).detach(), atol=1e-12)
    for actual, reference in zip([dparams["U"], dparams["b"], dxs, dh0], arguments):
        assert_allclose(actual, reference.grad, atol=1e-12)


def test_the_hold_matches_a_matrix_exponential(torch):
    rates, deltas = np.array([0, -1e-12, -0.3, -20]), np.array([0.1, 2.0])
    systems = np.zeros((2, 4, 2, 2))  # the held input is a second state, which never changes
    systems[..., 0, 0], systems[..., 0, 1] = np.outer(deltas, rates), deltas[:, None]
    expected = torch.linalg.matrix_exp(torch.tensor(systems))[..., 0, :]
    assert_allclose(np.dstack(rnnref.zero_order_hold(rates, deltas)), expected, atol=1e-10)


@pytest.mark.parametrize("past", [0, 3])
def test_causal_attention_matches_pytorch(torch, make_leaf, sampler, past):
    from torch.nn.attention.bias import causal_lower_right

    S = sampler.T + past
    arrays = (
        sampler.normal(sampler.T, sampler.B, sampler.H),
        sampler.normal(S, sampler.B, sampler.H),
        sampler.normal(S, sampler.B, sampler.D),
    )
    arguments, douts = (
        [make_leaf(array) for array in arrays],
        sampler.normal(sampler.T, sampler.B, sampler.D),
    )
    mask = {"attn_mask": causal_lower_right(sampler.T, S)} if past else {"is_causal": True}
    reference = torch.nn.functional.scaled_dot_product_attention(
        *(tensor.transpose(0, 1) for tensor in arguments), **mask
    ).transpose(0, 1)
    reference.backward(torch.tensor(douts))
    outs, weights = rnnref.causal_attention(*arrays)
    assert_allclose(outs, reference.detach(), atol=1e-12)
    for actual, tensor in zip(rnnref.causal_attention_backward(*arrays, weights, douts), arguments):
        assert_allclose(actual, tensor.grad, atol=1e-12)


def test_a_block_without_rotation_is_pytorchs_transformer_layer(torch):
    model, params = build_model(residual_blocks(SelfAttention(6, 2, rotary=False), 6, 1), D=6)
    layer = torch.nn.TransformerEncoderLayer(6, 2, 24, dropout=0, norm_first=True).double()
    names = {"self_attn.in_proj_": "1.layer.1", "self_attn.out_proj.": "1.layer.2"}
    names |= {"linear1.": "2.layer.1", "linear2.": "2.layer.2"}
    names |= {"norm1.": "1.norm", "norm2.": "2.norm"}
    pairs = {
        reference + kind: f"{actual}.{name}"
        for reference, actual in names.items()
        for kind, name in zip(["weight", "bias"], select_prefix(actual, params))
    }
    layer.load_state_dict(
        {reference: torch.tensor(params[actual]) for reference, actual in pairs.items()}
    )
    E, gamma, beta, V, c = (
        torch.tensor(params[name]) for name in ("input.E", "norm.gamma", "norm.beta", "V", "c")
    )
    hs = layer(E[TOKENS], torch.ones(7, 7, dtype=torch.bool).triu(1))
    logits = torch.nn.functional.layer_norm(hs, [6], gamma, beta) @ V.T + c
    loss = torch.nn.functional.cross_entropy(
        logits.flatten(0, 1), torch.tensor(TARGETS).flatten(), reduction="sum"
    )
    loss.backward()
    our_loss, grads, _ = model.gradients(params, TOKENS, TARGETS)
    assert our_loss == pytest.approx(loss.item(), rel=1e-12)
    for reference, tensor in layer.named_parameters():
        assert_allclose(grads[pairs[reference]], tensor.grad, atol=1e-10)


@for_each_body
@pytest.mark.slow
def test_gradients_pass_the_check_with_padding_and_a_carried_state(body):
    model, params = build_model(body)
    arguments = {"params": params, "xs": PADDED, "ys": TARGETS}
    arguments["state"] = model.advance(params, TARGETS[:2])[1]
    grads = model.gradients(**arguments)[1]
    assert grads.keys() == params.keys()
    report = rnnlab.gradcheck(model.gradients, arguments, {"params": grads})
    assert report, report


@for_each_body
def test_advancing_in_chunks_equals_one_pass(body):
    model, params = build_model(body)
    state, pieces = None, []
    for piece in np.split(TOKENS, [1, 4, 5]):
        logits, state = model.advance(params, piece, state)
        pieces.append(logits)
    assert_allclose(np.concatenate(pieces), model.predict(params, TOKENS), atol=1e-12)


@pytest.mark.parametrize("body", [*BODIES.values(), rnnlab.Bidirectional(MinGRU(3))])
def test_a_padded_batch_gives_what_its_sequences_give_alone(body):
    model, params = build_model(body)
    unbatched = [
        model.gradients(params, TOKENS[:n, [b]], TARGETS[:n, [b]]) for b, n in enumerate(LENGTHS)
    ]
    for name, grad in model.gradients(params, PADDED, TARGETS)[1].items():
        assert_allclose(grad, sum(result[1][name] for result in unbatched), atol=1e-10)


@for_each_body
def test_other_answers_float32_and_a_saved_copy_all_agree(body, tmp_path):
    model, params = build_model(body)
    expected = model.gradients(params, PADDED, TARGETS)[1]
    rnnlab.save(tmp_path / "model.npz", model, params)
    loaded, params, _ = rnnlab.load(tmp_path / "model.npz", SimpleNamespace(**ALTERNATIVES))
    reference = loaded.gradients(params, PADDED, TARGETS)[1]
    float32_result = model.gradients(
        {k: v.astype(np.float32) for k, v in params.items()}, PADDED, TARGETS
    )
    for name, grad in expected.items():
        assert_allclose(reference[name], grad, atol=1e-10)
        assert_allclose(float32_result[1][name], grad, atol=1e-3)
        assert float32_result[1][name].dtype == np.float32


def test_invalid_sizes_are_rejected():
    with pytest.raises(ArgumentError) as error:
        SelfAttention(6, heads=2)  # rotary embedding needs heads of an even size
    assert error.value.parameter == "H"
    with pytest.raises(ArgumentError, match=r"Projection\(4\)") as error:
        build_model(Residual(Projection(3)))
    assert error.value.parameter == "Residual.layer"


def test_a_state_with_padding_or_another_batch_size_is_rejected():
    model, params = build_model(BODIES["Transformer"])
    with pytest.raises(StateMismatchError):
        model.predict(params, TOKENS, model.advance(params, PADDED)[1])
    with pytest.raises(StateMismatchError):
        model.predict(params, TOKENS[:, :2], model.advance(params, TOKENS)[1])


def test_the_gradient_by_lag_of_a_constant_gate_is_geometric():
    model, params = build_model(MinGRU(3), D=architecture_comparison.D)
    params["U"][:3], params["b"][:3] = 0, np.log(3)
    norms = architecture_comparison.compute_gradient_by_lag(model, params, TOKENS, TARGETS)
    assert_allclose(norms / norms[0], 0.75 ** np.arange(7))
