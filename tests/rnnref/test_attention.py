"""Attention against PyTorch, the encoder-decoder against its definition, and beams against
exhaustive search."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rnnlab
import rnnref
from rnnlab import Masked
from rnnlab.argument_validation import ArgumentError
from rnnlab.data import Pairs
from rnnlab.model.attention_decoder import SCORE_TYPES
from rnnlab.toy import drifting_advance
from studies import decoding_analysis, grapheme_to_phoneme, letter_context


def build_pairs(*rows):
    return Pairs(*(tuple(map(np.array, side)) for side in zip(*rows)))


PAIRS = build_pairs(([1, 2], [3, 1, 2, 0]), ([4, 1, 3, 2], [2, 0]), ([3], [1, 1, 0]))


def build_model(score, seed=0):
    model = rnnlab.EncoderDecoder(5, 4, 3, 6, score, using=rnnref)
    return model, {k: 2 * v for k, v in model.init(np.random.default_rng(seed)).items()}


def test_dot_product_attention_matches_torch(torch, make_leaf, sampler):
    query, dcontext = sampler.normal(sampler.B, sampler.H), sampler.normal(sampler.B, sampler.D)
    keys, values = (
        sampler.normal(sampler.T, sampler.B, sampler.H),
        sampler.normal(sampler.T, sampler.B, sampler.D),
    )
    mask = np.arange(sampler.T)[:, None] < sampler.rng.integers(2, sampler.T + 1, sampler.B)
    context, alpha = rnnref.attention_read(rnnref.dot_scores(query, keys), values, mask)
    dscores, dvalues = rnnref.attention_read_backward(alpha, values, dcontext)
    q, k, v = map(make_leaf, (query, keys, values))
    expected = torch.nn.functional.scaled_dot_product_attention(
        q[:, None], k.transpose(0, 1), v.transpose(0, 1), torch.tensor(mask.T[:, None]), scale=1
    )[:, 0]
    expected.backward(torch.tensor(dcontext))
    arrays = (context, *rnnref.dot_scores_backward(query, keys, dscores), dvalues)
    for actual, tensor in zip(arrays, (expected.detach(), q.grad, k.grad, v.grad), strict=True):
        assert_allclose(actual, tensor.numpy(), atol=1e-10)


@pytest.mark.parametrize("score", SCORE_TYPES)
@pytest.mark.slow
def test_the_whole_gradient_passes_the_numerical_check(score):
    (model, params), (xs, ys) = build_model(score), PAIRS.batch(rnnref.pad)
    grads = model.gradients(params, xs, ys)[1]
    assert grads.keys() == params.keys()
    assert rnnlab.gradcheck(
        model.gradients, {"params": params, "xs": xs, "ys": ys}, {"params": grads}
    )


@pytest.mark.parametrize("score", SCORE_TYPES)
def test_a_padded_batch_gives_what_its_pairs_give_alone(score):
    (model, params), batch = build_model(score), PAIRS.batch(rnnref.pad)
    loss, grads, _ = model.gradients(params, *batch)
    unbatched = [model.gradients(params, x[:, None], y[:, None]) for x, y in zip(*PAIRS)]
    assert_allclose(loss, sum(entry[0] for entry in unbatched))
    assert_allclose(model.mean_loss(params, *batch), loss / 9)
    for name, grad in grads.items():
        assert_allclose(grad, sum(entry[1][name] for entry in unbatched), atol=1e-12)


def test_training_counts_every_target_when_source_and_target_are_equally_long():
    (model, params), batch = build_model("dot"), PAIRS.batch(rnnref.pad)
    assert batch[0].shape == batch[1].mask.shape
    run = rnnlab.train(model.gradients, params, [batch], steps=1, rate=0.01)
    assert_allclose(run.losses, model.gradients(params, *batch)[0] / 9)


@pytest.mark.parametrize("score", SCORE_TYPES)
def test_float32_stays_float32(score):
    model = build_model(score)[0]
    grads = model.gradients(
        model.init(np.random.default_rng(0), np.float32), *PAIRS.batch(rnnref.pad)
    )
    assert {grad.dtype for grad in grads[1].values()} == {np.dtype(np.float32)}


@pytest.mark.parametrize(("score", "power"), list(product(SCORE_TYPES, [0, 0.7])))
@pytest.mark.slow
def test_a_wide_beam_matches_exhaustive_search_on_a_network(score, power):
    model, params = build_model(score)
    start = model.decoder(params, PAIRS.sources[1][:, None])
    outputs, scores = rnnref.beam_search(*start, 0, 4 * 3**3, 4, power)
    all_outputs, expected = decoding_analysis.search_exhaustively(*start, 4, 0, 4, power)
    assert [y.tolist() for y in outputs] == [y.tolist() for y in all_outputs]
    assert_allclose(scores, expected)
    logs = decoding_analysis.compute_log_probs(
        model, params, Pairs(PAIRS.sources[1:2] * len(all_outputs), (*all_outputs,))
    )
    assert_allclose(logs / np.array([*map(len, all_outputs)]) ** power, scores)
    assert_allclose(np.exp(logs).sum(), 1)


def test_a_wide_beam_matches_exhaustive_search_with_a_state_of_two_parts(sampler):
    start = drifting_advance, (sampler.normal(1, 3), sampler.normal(1, sampler.H))
    outputs, scores = rnnref.beam_search(*start, 2, 1000, 5, 1.0)
    all_outputs, expected = decoding_analysis.search_exhaustively(*start, 3, 2, 5, 1.0)
    assert [y.tolist() for y in outputs] == [y.tolist() for y in all_outputs]
    assert_allclose(scores, expected)


@pytest.mark.parametrize(("score", "seed"), list(product(SCORE_TYPES, range(3))))
def test_a_beam_of_one_is_greedy(score, seed):
    model, params = build_model(score, seed)
    for x, output in zip(PAIRS.sources, model.greedy(params, PAIRS.batch(rnnref.pad)[0], 6)):
        (only,), _ = rnnref.beam_search(*model.decoder(params, x[:, None]), 0, 1, 6, 0)
        assert_array_equal(only, output)


@pytest.mark.parametrize(
    ("xs", "ys", "parameter"),
    [
        (np.array([[1, 0]]), np.array([[0, 0]]), "xs"),  # an empty source
        (np.array([[5]]), np.array([[0]]), "xs"),
        (np.array([[1]]), np.array([[4]]), "ys"),
        (np.array([[1]]), np.array([[0, 0]]), "ys"),
        (Masked(np.array([[1]]), np.array([[True]])), np.array([[0]]), "xs"),
    ],
)
def test_an_invalid_batch_is_rejected(xs, ys, parameter):
    model, params = build_model("dot")
    with pytest.raises(ArgumentError) as error:
        model.gradients(params, xs, ys)
    assert error.value.parameter == parameter


@pytest.mark.parametrize(("H", "score", "parameter"), [(6, "cosine", "score"), (7, None, "H")])
def test_an_invalid_hyperparameter_is_rejected(H, score, parameter):
    with pytest.raises(ArgumentError) as error:
        rnnlab.EncoderDecoder(5, 4, 3, H, score, using=rnnref)
    assert error.value.parameter == parameter


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [("kitten", "sitting", 3), ("", "abc", 3), ("abc", "abc", 0), ("abcd", "bcda", 2)],
)
def test_edits(first, second, count):
    entry, other = (np.array([*map(ord, word), 0]) for word in (first, second))
    assert (
        grapheme_to_phoneme.count_edits(entry, other)
        == grapheme_to_phoneme.count_edits(other[:-1], entry)
        == count
    )


def test_the_baseline_finds_the_best_alignment(sampler):
    table, x, y = (
        sampler.normal(4, 25),
        sampler.rng.integers(1, 4, 5),
        np.append(sampler.rng.integers(1, 5, 4), 0),
    )

    def chunks(sizes):
        pieces = np.split(y[:-1], np.cumsum(sizes)[:-1])
        return [int(piece @ [5, 1][2 - len(piece) :]) for piece in pieces]

    all_outputs = [chunks(sizes) for sizes in product(range(3), repeat=5) if sum(sizes) == 4]
    actual, impossible = letter_context.align_words(table, Pairs((x, x[:1]), (y, y)))
    assert_allclose(table[x, actual].sum(), max(table[x, entry].sum() for entry in all_outputs))
    assert_array_equal(letter_context.expand_chunks(actual, 5), y)
    assert impossible is None


def test_the_baseline_uses_its_widest_known_window():
    """Letter 1 says 1, except before letter 3, where it says 2 3."""
    train = build_pairs(([1, 2], [1, 0]), ([2, 1], [1, 0]), ([1, 3], [2, 3, 0]))
    chunks = [np.array(entry) for entry in ([1, 0], [0, 1], [2 * 4 + 3, 0])]
    answers = letter_context.predict_phonemes(train, chunks, [np.array([3, 1, 3, 1])], 4, side=1)
    assert [answers[size][0].tolist() for size in (0, 1, -1)] == [
        [1, 1, 0],
        [2, 3, 1, 0],
        [2, 3, 1, 0],
    ]
    assert letter_context.get_letter_indices(chunks[2], 4).tolist() == [0, 0]
