"""Parts that must keep their meaning inside or around other parts."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rnnlab
import rnnref
from rnnlab import (
    Bidirectional,
    Dropout,
    Features,
    Masked,
    Model,
    Projection,
    Recurrent,
    Recursive,
    Regression,
    Residual,
    SelfAttention,
    Stack,
    Structural,
)
from rnnlab.argument_validation import ArgumentError
from rnnlab.model.parameters import select_prefix
from support.alternatives import ALTERNATIVES

RNG = np.random.default_rng(0)
XS, YS = RNG.standard_normal((5, 2, 4)), RNG.standard_normal((1, 2, 3))
MASK = np.arange(5)[:, None] < [5, 3]
BIDIRECTIONAL = Bidirectional(Recurrent("gru", 2))
PROJECTED = Stack([BIDIRECTIONAL, Projection(4)])
GRAPH = ("a", "b"), [(0, 1)]
TREES = np.dstack(
    [XS[..., :2], np.array([[[0, 0], [0, 0], [2, 1], [0, 0], [2, 1]]] * 2).swapaxes(0, 1)]
)


def build_model(body, input_layer=None, at="end", using=rnnref):
    model = Model(input_layer or Features(4), body, Regression(3, at), using)
    return model, model.init(np.random.default_rng(0))


def apply_readout(params, summary):
    return (summary @ params["V"].T + params["c"])[None]


@pytest.mark.parametrize(
    ("input_layer", "body"),
    [
        (None, Residual(BIDIRECTIONAL)),
        (None, rnnlab.residual_blocks(BIDIRECTIONAL, 4, 2)),
        (None, Structural(BIDIRECTIONAL, *GRAPH)),
        (None, Structural(PROJECTED, *GRAPH)),
        (None, PROJECTED),
        (None, Stack([BIDIRECTIONAL, Residual(Projection(4))])),
        (Stack([Features(4), BIDIRECTIONAL]), Projection(4)),
    ],
)
def test_end_head_trains_the_reverse_direction(input_layer, body):
    model, params = build_model(body, input_layer)
    grads = model.gradients(params, XS, YS)[1]
    reverse_grads = [grad for name, grad in grads.items() if name.endswith("reverse.W")]
    assert reverse_grads
    assert all(grad.any() for grad in reverse_grads)
    model.using = SimpleNamespace(**ALTERNATIVES)
    for name, grad in model.gradients(params, XS, YS)[1].items():
        assert_allclose(grad, grads[name], atol=1e-10)


@pytest.mark.parametrize(
    ("body", "is_reverse"),
    [
        (Residual(BIDIRECTIONAL), [0, 0, 1, 1]),
        (Structural(BIDIRECTIONAL, *GRAPH), [0, 0, 1, 1] * 2),
    ],
)
def test_end_head_reads_reverse_units_at_the_first_step(body, is_reverse):
    model, params = build_model(body)
    hs = model.unroll(params, XS)[0]
    expected = apply_readout(params, np.where(is_reverse, hs[0], hs[-1]))
    assert_allclose(model.predict(params, XS), expected)


def test_end_head_projects_the_summary_of_both_directions():
    model, params = build_model(PROJECTED)
    hs = build_model(BIDIRECTIONAL)[0].unroll(select_prefix("1", params), Masked(XS, MASK))[0]
    summary = np.hstack([hs[[4, 2], [0, 1], :2], hs[0, :, 2:]])
    expected = apply_readout(params, summary @ params["2.U"].T + params["2.b"])
    assert_allclose(model.predict(params, Masked(XS, MASK)), expected)


def test_end_head_leaves_the_edge_layers_of_a_graph_unchanged():
    """With a node layer that ignores its reverse direction, the end is the last step."""
    model, params = build_model(Structural(PROJECTED, *GRAPH))
    params["a.2.U"][:, 2:] = params["b.2.U"][:, 2:] = 0
    expected = apply_readout(params, model.unroll(params, XS)[0][-1])
    assert_allclose(model.predict(params, XS), expected)


def test_input_dropout_keeps_the_tree_of_a_recursive_layer():
    recorded_children = []

    def record_tree(step, params, xs, h0, children, levels):
        recorded_children.append(children.tolist())
        return rnnref.tree_fold(step, params, xs, h0, children, levels)

    using = SimpleNamespace(**vars(rnnref) | {"tree_fold": record_tree})
    model, params = build_model(Recursive(3), Dropout(Features(4), 0.5), using=using)
    # Doubled offsets stay within these sequences, so that no other check notices them.
    xs = np.concatenate([np.zeros((5, 2, 4)), TREES])
    loss_without_dropout = model.mean_loss(params, xs, YS) * YS.size
    assert model.gradients(params, xs, YS)[0] != pytest.approx(loss_without_dropout)
    assert recorded_children[1] == recorded_children[0]


def test_l1_penalty_on_the_input_omits_the_child_offsets():
    model, params = build_model(Recursive(3), rnnlab.Sparse(Features(4), 1.0))
    penalty = model.gradients(params, TREES, YS)[0] - model.mean_loss(params, TREES, YS) * YS.size
    assert penalty == pytest.approx(np.abs(TREES[..., :2]).sum())


def test_recursive_layer_refuses_one_hot_columns_as_its_tree():
    model, params = build_model(Recursive(3), rnnlab.OneHot(4))
    with pytest.raises(ArgumentError, match="Use Features as the input"):
        model.predict(params, np.array([[0], [1], [2]]))


@pytest.mark.parametrize(
    ("body", "padding"),
    [
        (Bidirectional(Residual(Recurrent("gru", 4))), 0.0),
        (Bidirectional(SelfAttention(4)), 0.0),
        (Recurrent("lstm", 4), np.nan),
    ],
    ids=["bidirectional_residual", "bidirectional_attention", "nan_padding"],
)
def test_padded_batch_gives_the_sum_of_its_sequences_gradients(body, padding):
    model, params = build_model(body)
    padded = Masked(np.where(MASK[..., None], XS, padding), MASK)
    first = model.gradients(params, XS[:, :1], YS[:, :1])[1]
    second = model.gradients(params, XS[:3, 1:], YS[:, 1:])[1]
    for name, grad in model.gradients(params, padded, YS)[1].items():
        assert_allclose(grad, first[name] + second[name], atol=1e-12)
