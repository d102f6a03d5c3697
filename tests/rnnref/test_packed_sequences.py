"""Whole models, stacked, bidirectional and padded, beside PyTorch's with packed sequences."""

import pytest

import rnnref
from rnnlab import Bidirectional, Classification, Embedding, Masked, Model, Recurrent, Stack
from rnnlab.model.parameters import select_prefix
from support.helpers import assert_close


@pytest.mark.parametrize("at", ["steps", "end", "mean"])
@pytest.mark.parametrize("directions", [1, 2])
@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_outputs_loss_and_every_gradient(torch, make_leaf, sampler, cell, depth, directions, at):
    layer = (
        Bidirectional(Recurrent(cell, sampler.H)) if directions == 2 else Recurrent(cell, sampler.H)
    )
    model = Model(
        Embedding(sampler.K, sampler.D), Stack([layer] * depth), Classification(3, at), rnnref
    )
    params = {
        name: sampler.normal(*value.shape, scale=0.4)
        for name, value in model.init(sampler.rng).items()
    }
    sequences = [
        sampler.tokens(n)
        for n in [2, sampler.T + 2, 1, *sampler.rng.integers(1, sampler.T, sampler.B)]
    ]
    xs = Masked(*rnnref.pad(tuple(sequences)))
    ys = sampler.rng.integers(0, 3, (len(xs.mask) if at == "steps" else 1, len(sequences)))
    loss, grads, _ = model.gradients(params, xs, ys)

    # Our prefix for each of their layers and directions.
    direction_suffixes = {"": ".forward", "_reverse": ".reverse"} if directions == 2 else {"": ""}
    prefixes = {
        f"l{k}{suffix}": f"{k + 1}{our_name}"
        for k in range(depth)
        for suffix, our_name in direction_suffixes.items()
    }
    torch_layer = getattr(torch.nn, cell.upper())(
        sampler.D, sampler.H, depth, bidirectional=directions == 2
    ).double()
    torch_layer.load_state_dict(
        {
            name.replace("l0", suffix): torch.tensor(weights)
            for suffix, prefix in prefixes.items()
            for name, weights in rnnref.torch_weights(select_prefix(prefix, params)).items()
        }
    )
    E, V, c = (make_leaf(params[name]) for name in ("input.E", "V", "c"))
    rnn_utils = torch.nn.utils.rnn
    packed, last = torch_layer(
        rnn_utils.pack_sequence([E[torch.tensor(s)] for s in sequences], False)
    )
    hs, lengths = rnn_utils.pad_packed_sequence(packed)
    mask, targets = torch.tensor(xs.mask), torch.tensor(ys)
    last = torch.cat([*(last[0] if cell == "lstm" else last)[-directions:]], 1)
    features = {"steps": hs[mask], "end": last, "mean": hs.sum(0) / lengths[:, None]}[at]
    targets = targets[mask] if at == "steps" else targets[0]
    expected_loss = torch.nn.functional.cross_entropy(features @ V.T + c, targets, reduction="sum")
    expected_loss.backward()

    assert_close(model.unroll(params, xs)[0][xs.mask], hs[mask])
    assert_close(loss, expected_loss)
    assert_close(model.mean_loss(params, xs, ys), expected_loss / len(targets))
    expected = {"input.E": E.grad, "V": V.grad, "c": c.grad}
    for suffix, prefix in prefixes.items():
        for our_name, name in {"U": "weight_ih", "W": "weight_hh", "b": "bias_ih"}.items():
            expected[f"{prefix}.{our_name}"] = getattr(torch_layer, f"{name}_{suffix}").grad
        if cell == "gru":
            expected[f"{prefix}.b_hn"] = getattr(torch_layer, f"bias_hh_{suffix}").grad.chunk(3)[2]
    assert grads.keys() == expected.keys()
    for name, gradient in expected.items():
        assert_close(grads[name], gradient)
