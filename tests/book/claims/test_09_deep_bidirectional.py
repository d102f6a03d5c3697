"""What chapter 9 concludes from its runs, and the numbers that it works by hand."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

import rnnlab
import rnnref
from rnnlab import Masked
from rnnlab.ngram import NGrams
from studies import bag_of_words, cloze, sentiment
from support.stored_results import load_metric, load_runs


@pytest.fixture
def page(recorded):
    return recorded("09_deep_bidirectional")


def test_padding_ruins_a_network_and_the_mask_restores_it(page):
    alone, constant = np.array(page["alone_errors"]), page["constant_error"]
    assert alone.max() < 0.65 * constant
    assert np.mean(page["padded_errors"] - alone) > 0.5 * (constant - alone.mean())
    assert page["mask_change"] < 1e-4


def test_the_error_grows_with_the_padding(page):
    assert page["drift"][0] == 0
    assert page["drift"][2] < 0.3 * page["drift"][-1]


def test_learning_to_ignore_padding_is_slow(page):
    masked, blanks, longer = np.mean(page["taught"], axis=1)
    assert blanks > masked + 0.5
    assert longer < blanks


def test_random_batches_are_half_padding(page):
    assert page["wasted"] == approx([0.52, 0.29, 0.12, 0.01], abs=0.02)
    lengths = [len(sentence) for sentence in rnnlab.data.reviews().train.sentences]
    assert np.mean(lengths) * page["wasted"][0] / (1 - page["wasted"][0]) > 20


def test_every_gradient_is_correct_and_a_batch_equals_its_sequences(page):
    assert page["checks_pass"] == [True] * 7
    assert max(page["batch_differences"]) < 1e-12


def test_depth_moves_the_peak_back_and_lets_less_through(page):
    lags = np.mean(page["peak_lags"], axis=1)
    assert lags[0] == 0 < lags[2] < lags[-1]
    assert np.all(np.diff(np.mean(page["peak_norms"], axis=1)) < 0)
    assert page["total_eight"] < page["total_one"] / 5
    assert page["tail"] < 1e-3


def test_a_forward_state_sees_ahead_only_above_a_bidirectional_layer(page):
    assert page["sees_ahead"][:2] == [0, 0]
    assert page["sees_ahead"][2] > 1e-3


def test_two_directions_cheat_at_the_next_character(page):
    one, two = np.array(page["peeking"])
    assert one[:, 0] == approx(one[:, 1], abs=1e-4)
    assert two[:, 0].max() < 0.4
    assert two[:, 1].min() > one.max() + 0.1


LINEAR = rnnlab.Recurrent("relu", 1)  # linear while everything is positive
PADDED = Masked(np.array([1.0, 2, 0]).reshape(3, 1, 1), np.array([[True], [True], [False]]))


def build_unit_params(w, u=1.0, b=1.0, prefix=""):
    return {
        f"{prefix}W": np.array([[w]]),
        f"{prefix}U": np.array([[u]]),
        f"{prefix}b": np.full(1, b),
    }


def run_worked_example(body, params, xs, at="end", by_mask=True):
    """With the sum of what the head reads as the loss: the states, the loss, dparams and dxs.

    Without `by_mask` the head reads the ends of the batch, as the worked examples do.
    """
    captured = {}

    class Inputs(rnnlab.Features):
        def backward(self, run, params, cache, dhs):
            captured["dxs"] = dhs.ravel()
            return {}, None

    class Total(rnnlab.Regression):
        def select_features(self, run, hs, mask, *rest):
            return super().select_features(run, hs, mask if by_mask else np.ones_like(mask), *rest)

        def compute_loss(self, run, outputs, ys):
            return outputs.sum(), np.ones_like(outputs)

    model = rnnlab.Model(Inputs(1), body, Total(1, at), using=rnnref)
    params = params | {"V": np.ones((1, 1 + body.has_lookahead)), "c": np.zeros(1)}
    loss, dparams, _ = model.gradients(params, xs, np.zeros((1, 1, 1)))
    return model.unroll(params, xs)[0][:, 0].T, loss, dparams, captured["dxs"]


@pytest.mark.parametrize("by_mask", [False, True])
def test_the_masked_unit(by_mask):
    states, _, dparams, _ = run_worked_example(
        LINEAR, build_unit_params(0.5), PADDED, by_mask=by_mask
    )
    assert states.tolist() == [[2, 4, 4]]
    assert (dparams["W"].item(), dparams["b"].item()) == (2, 1.5)
    assert run_worked_example(LINEAR, build_unit_params(0.5), PADDED.values)[1] == 3
    _, mean, dparams, _ = run_worked_example(LINEAR, build_unit_params(0.5), PADDED, "mean")
    assert (mean, dparams["W"].item()) == (3, 1)


@pytest.mark.parametrize("by_mask", [False, True])
def test_the_two_directions(by_mask):
    params = build_unit_params(0.5, prefix="forward.") | build_unit_params(0.25, prefix="reverse.")
    states, loss, _, dxs = run_worked_example(
        rnnlab.Bidirectional(LINEAR), params, PADDED, by_mask=by_mask
    )
    assert states.tolist() == [[2, 4, 4], [2.75, 3, 0]]
    assert (loss, dxs.tolist()) == (6.75, [1.5, 1.25, 0])
    unmasked = run_worked_example(rnnlab.Bidirectional(LINEAR), params, PADDED.values)[0]
    assert unmasked[1] == approx([2.81, 3.25, 1], abs=0.005)


def test_the_end_head_reads_the_last_and_first_real_steps():
    hs, mask = np.arange(8.0).reshape(4, 1, 2), np.array([[False], [True], [True], [False]])
    read, _ = rnnlab.Regression(1, "end").select_features(None, hs, mask, 1, 1)
    assert read.ravel().tolist() == [hs[2, 0, 0], hs[1, 0, 1]]


def test_the_input_gradients_of_two_stacked_layers():
    params = build_unit_params(0.5, prefix="1.") | build_unit_params(0.8, 2.0, prefix="2.")
    dxs = run_worked_example(rnnlab.Stack([LINEAR] * 2), params, np.ones((3, 1, 1)))[3]
    assert dxs == approx([2.58, 2.6, 2])


@pytest.mark.parametrize("N", [1, 2, 5])
def test_the_count_of_paths(N):
    params = {
        k: v for n in range(N) for k, v in build_unit_params(0.8, 0.2, prefix=f"{n + 1}.").items()
    }
    dxs = run_worked_example(rnnlab.Stack([LINEAR] * N), params, np.ones((200, 1, 1)))[3]
    assert dxs[::-1] == approx([math.comb(k + N - 1, N - 1) * 0.2**N * 0.8**k for k in range(200)])
    assert dxs.sum() == approx(1)


def test_the_three_ranked_sentences():
    scores, ratings = np.array([1.0, 2, -1]), np.array([3.0, 1, 1])
    loss, dscores = rnnref.ranking_loss(scores, ratings)
    assert [loss, *dscores] == approx([1.440, -0.850, 0.731, 0.119], abs=5e-4)
    assert rnnref.ranking_loss(scores + 5, np.exp(ratings))[0] == approx(loss)


def test_the_parameter_counts():
    def count_stack_params(layer):
        return sum(
            map(np.size, rnnlab.Stack([layer] * 2).init(np.random.default_rng(0), 50)[0].values())
        )

    lstm = rnnlab.Recurrent("lstm", 100)
    assert (count_stack_params(lstm), count_stack_params(rnnlab.Bidirectional(lstm))) == (
        140_800,
        361_600,
    )


def test_the_best_network_in_validation_ties_with_the_ridge_bag():
    validation, pairs, spread = map(
        partial(load_metric, "sentiment"), ["validation", "pairs", "standard_error"]
    )
    best = max(validation, key=lambda arm: validation[arm].mean())
    assert not best.startswith("bag")
    assert abs(pairs[best].mean() - pairs["bag, ridge"].mean()) < spread[best].mean()
    assert max(seeds.mean() for seeds in pairs.values()) < pairs["bag, ridge"].mean() + 0.004


def test_signs_teach_less_than_ratings():
    pairs, signs = load_metric("sentiment", "pairs"), load_metric("sentiment", "sign")
    regression = pairs["two directions, mean"].mean()
    assert pairs["ranking head"].mean() == approx(regression, abs=0.005)
    for signed, rated in [
        ("classification head", "two directions, mean"),
        ("bag, logistic", "bag, ridge"),
    ]:
        assert pairs[signed].mean() < pairs[rated].mean() - 0.012
        assert signs[signed].mean() <= signs[rated].mean()
    assert regression > pairs["bag, logistic"].mean() + 0.01


def test_a_second_direction_adds_little_to_a_summary():
    pairs = load_metric("sentiment", "pairs")
    end, mean = pairs["one direction, end"], pairs["one direction, mean"]
    assert end.mean() == approx(pairs["two directions, end"].mean(), abs=0.005)
    assert mean.max() < end.min()
    assert end.mean() - mean.mean() == approx(0.01, abs=0.004)


@pytest.mark.parametrize(("name", "size"), [("sentiment", 16_700), ("cloze", 32_000)])
def test_the_networks_are_of_one_size(name, size):
    sizes = [runs[0]["parameters"] for runs in load_runs(name).values() if "rate" in runs[0]]
    embedding = 80 * 16 if name == "cloze" else 0
    assert np.subtract(sizes, embedding) == approx(size, rel=0.025)


def test_in_cloze_two_directions_beat_a_delay_which_beats_one_direction():
    loss, accuracy = load_metric("cloze", "loss"), load_metric("cloze", "accuracy")
    order = ["two directions", "one direction, delay 2", "one direction, delay 4", "one direction"]
    for better, worse in pairwise(order):
        assert loss[better].max() < loss[worse].min() - 0.1
    two, delayed, _, one = (accuracy[arm].mean() for arm in order)
    assert delayed - one > (two - one) / 2 > 0.08


def test_in_cloze_a_second_layer_does_not_help():
    loss = load_metric("cloze", "loss")
    assert 0 < loss["two directions, two layers"].mean() - loss["two directions"].mean() < 0.1


def test_in_cloze_the_ngram_model_wins():
    loss = load_metric("cloze", "loss")
    assert loss["counts, left side"].max() < loss["one direction"].min() - 0.3
    assert loss.pop("counts, both sides").max() < min(map(min, loss.values())) - 0.5
    assert approx(230_000, rel=0.01) == 1500 * 32 * cloze.T * cloze.MASK_PROBABILITY


@pytest.mark.slow
def test_most_words_are_rare():
    assert np.median(np.bincount(np.concatenate(rnnlab.data.reviews().train.sentences))) <= 5


@pytest.mark.slow
def test_the_bag_finds_the_exact_ridge_solution():
    rng = np.random.default_rng(0)
    sentences, ratings = tuple(rng.integers(0, 12, (40, 5))), rng.standard_normal(40)
    (features,) = bag_of_words.extract_features([sentences], ratings > 0, False, "presence")
    X = np.array([[1, *(word in sentence for word in range(12))] for sentence in sentences])
    exact = X @ np.linalg.solve(X.T @ X + np.diag([0] + [2] * 12), X.T @ ratings)
    weights, bias = bag_of_words.fit_linear_model(features, ratings, False, 2, 200)
    assert bias + features @ weights == approx(exact, abs=1e-3)


def test_ordered_pairs_skip_tied_ratings_and_halve_tied_scores():
    part = rnnlab.data.Rated((), np.array([3.0, 1, 1, 0]))
    assert sentiment.compute_pair_accuracy(np.array([1.0, 2, 1, 0]), part) == 3.5 / 5


@pytest.mark.parametrize("sides", [1, 2])
def test_counts_follow_the_probability_of_the_text_that_they_may_read(sides):
    tokens = np.random.default_rng(0).integers(0, 4, 400)
    counts, text = NGrams(tokens[:200], 4, 4), cloze.select_windows(tokens[200:], 150)
    settings = [(2, 0.5), (4, 0.8)]
    for setting, logits in zip(
        settings, cloze.predict_gaps_with_ngrams(counts, text, sides, settings)
    ):
        filled, log_probs = text[: cloze.T if sides == 2 else cloze.GAP_INDEX + 1].copy(), []
        for candidate in range(4):
            filled[cloze.GAP_INDEX] = candidate
            probs = counts.look_up(filled[:-1], filled[1:]).interpolated(*setting)
            log_probs.append(np.log(probs).sum(axis=0))
        assert rnnlab.softmax(logits) == approx(rnnlab.softmax(np.transpose(log_probs)))


def test_no_model_sees_the_hidden_character():
    rng = np.random.default_rng(0)
    tokens = rng.integers(0, 4, 400)
    counts, text = NGrams(tokens[:200], 4, 3), cloze.select_windows(tokens[200:], 20)
    other = text.copy()
    other[cloze.GAP_INDEX] = (text[cloze.GAP_INDEX] + 1) % 4
    model = cloze.build_model(4, 3, 2, 1, using=rnnref)
    for predict in [
        partial(cloze.predict_gaps_with_ngrams, counts, sides=2, settings=[(3, 0.8)]),
        partial(cloze.predict_gaps, model, model.init(rng), delay=0),
    ]:
        assert np.array_equal(predict(text), predict(other))


@pytest.mark.parametrize("delay", [0, 2])
def test_a_cloze_target_is_always_hidden(delay):
    xs, (ys, has_target) = next(
        cloze.generate_batches(np.random.default_rng(0), np.arange(500), 500, delay)
    )
    steps, columns = np.nonzero(has_target)
    assert steps.min() >= delay
    assert np.all(xs[steps - delay, columns] == 500)
    assert not any(ys[t, b] in xs[:, b] for t, b in zip(steps, columns))
