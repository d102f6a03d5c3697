"""What chapter 11's first page concludes from its runs, and the numbers that it works by hand."""

import numpy as np
import pytest
from pytest import approx

import rnnlab
import rnnref
from rnnlab.data import scenes
from studies.perception import captioning, question_answering
from studies.training_fixtures import create_held_out_rng
from support.stored_results import load_metric, load_runs


@pytest.fixture
def page(recorded):
    return recorded("11_perception")


def test_every_gradient_is_correct(page):
    assert page["checks_pass"] == [True] * 4


def test_a_blind_model_reaches_the_entropy_and_the_image_supplies_it(page):
    assert np.log(3) + np.log([40, 540, 2880]).mean() == approx(7.08, abs=0.005)
    assert page["losses"][0] == approx(7.08, rel=0.05)
    assert page["losses"][1] < 1.5
    assert page["rights"][0] < 0.02 < 0.75 < page["rights"][1]
    assert page["blind_digit"] > 4 * page["blind_other"] > 40 * page["seeing_other"]
    assert page["digit_share"] == approx(0.25)


def test_the_captioner_beats_the_nearest_scene_by_combining_and_loses_to_the_template():
    exact, by_size = load_metric("captions", "exact"), load_metric("captions", "by_size")
    networks = np.array([exact[arm] for arm in ("first state", "every input", "both")])
    assert exact["nearest scene"].max() + 0.03 < networks.min()
    assert networks.max() < exact["nearest digit, template"].min() - 0.05
    assert np.ptp(networks.mean(axis=1)) < 0.05
    assert exact["first state"].mean() == approx(exact["both"].mean(), abs=0.02)
    gain = by_size["both"].mean(axis=0) - by_size["nearest scene"].mean(axis=0)
    assert gain[0] < 0 < 0.2 < gain[2]
    shift = 1 - load_metric("captions", "validation")["both"].mean() - exact["both"].mean()
    assert shift > 3 * np.ptp(exact["both"])


def test_looking_again_helps_with_four_digits_and_failures_are_misread_digits():
    four = load_metric("captions", "four")
    assert 2 * four["first state"].max() < four["both"].min()
    assert four["both"].max() < four["nearest digit, template"].min() - 0.15
    assert min(load_metric("captions", key)["both"].min() for key in ("places", "formed")) > 0.99


def test_the_galleries_show_four_successes():
    test = rnnlab.data.handwritten_digits().test
    targets = scenes.decode(
        scenes.captions(scenes.scenes(create_held_out_rng("test"), test, 1000).contents).values
    )
    assert np.equal(load_runs("captions")["both"][0]["first"], targets[:6]).sum() >= 4
    assert load_runs("visual_questions")["product"][0]["failures"][0][0] >= 4


def test_the_question_alone_scores_the_prior_and_a_sum_cannot_relate():
    prior = np.array([0.25, 0.25, 0.7, 1 / 3, 0.5])
    assert (prior.mean(), prior.mean() * 17) == approx((0.407, 7), rel=0.02)
    kinds = {arm: x.mean(axis=0) for arm, x in load_metric("visual_questions", "by_kind").items()}
    assert kinds["question only, table"] == approx(prior, abs=0.05)
    assert kinds["question only, network"] == approx(prior, abs=0.05)
    gain = kinds["sum"] - kinds["question only, table"]
    assert kinds["sum"][3] > 0.98
    assert np.all((gain[:2] > 0.02) & (gain[:2] < 0.2))
    assert np.abs(gain[[2, 4]]).max() < 0.03
    assert set(np.argsort(kinds["product"])[:2]) == {2, 4}


def test_a_product_and_a_hidden_layer_both_answer():
    accuracy = load_metric("visual_questions", "accuracy")
    assert min(accuracy["product"].min(), accuracy["hidden layer"].min()) > 0.88
    assert accuracy["product"].mean() == approx(accuracy["hidden layer"].mean(), abs=0.02)


def test_the_parameter_counts():
    def count_model_params(model):
        return sum(map(np.size, model.init(np.random.default_rng(0)).values()))

    assert [
        count_model_params(captioning.build_model(True, steps, using=rnnref))
        for steps in (True, False)
    ] == [
        43112,
        24680,
    ]
    assert (43112 - 24680, count_model_params(question_answering.build_model(using=rnnref))) == (
        18432,
        44393,
    )
    params = captioning.build_model(False, True, using=rnnref).init(np.random.default_rng(0))
    assert sum(x.size for name, x in params.items() if not name.startswith("join.")) == 36904


def test_the_order_of_the_two_paths_depends_on_the_handwriting():
    exact, error = load_metric("captions", "exact"), load_metric("captions", "validation")
    assert exact["first state"].mean() - exact["every input"].mean() == approx(0.03, abs=0.01)
    assert error["every input"].mean() < error["first state"].mean()


@pytest.mark.parametrize(
    ("name", "rates", "arms"),
    [
        ("captions", (0.003, 0.03), {"no image", "every input", "both"}),
        ("visual_questions", (0.002, 0.008), {"question only, network"}),
    ],
)
def test_which_learning_rates_are_at_an_end_of_their_range(name, rates, arms):
    assert {arm for arm, seeds in load_runs(name).items() if seeds[0]["rate"] in rates} == arms


@pytest.mark.parametrize(
    ("dhs", "contributions", "total"),
    [([1, 1, 1], [1.75, 1.5, 1], 7.75), ([0, 0, 1], [0.25, 0.5, 1], 2.25)],
)
def test_the_one_unit_captioner(dhs, contributions, total):
    cell = {"U": np.ones((1, 1)), "W": np.full((1, 1), 0.5), "b": np.zeros(1)}
    hs, _, caches = rnnref.scan(rnnref.relu_step, cell, np.ones((3, 1, 1)), (np.full((1, 1), 4),))
    upstream = np.reshape(dhs, (3, 1, 1)), (np.zeros((1, 1)),)
    _, dxs, dstates = rnnref.bptt(rnnref.relu_step_backward, cell, caches, *upstream)
    assert hs.ravel() == approx([3, 2.5, 2.25])
    assert dxs.ravel() == approx(contributions)
    assert dxs.sum() + 4 * dstates[0][0].item() == approx(total)


def test_the_one_unit_fusion_and_the_valley():
    given = {"Q": np.array([[0.5]]), "A": np.array([[2]])}
    dparams, dq, dv = rnnref.fuse_backward(given, *np.reshape([2, 0.5, 0.6, -0.8, 1], (5, 1, 1)))
    actual = [dparams["b_Q"], dparams["b_A"], dparams["Q"], dparams["A"], dq, dv]
    assert [x.item() for x in actual] == approx([-0.512, 0.216, -1.024, 0.108, -0.256, 0.432])
    sums = np.array([-2, 0, 2])
    assert np.tanh(sums - 1) - np.tanh(sums + 1) + 1 == approx([0.77, -0.52, 0.77], abs=0.005)


def test_zero_initialization_blocks_the_gradients():
    rng, model = (
        np.random.default_rng(0),
        question_answering.build_model(F=3, H=4, M=5, using=rnnref),
    )
    batch = question_answering.sample_batch(rng, rnnlab.data.handwritten_digits().train)

    def list_nonzero_gradients(*zeroed):
        params = {k: x * (k not in zeroed) for k, x in model.init(rng).items()}
        return {k for k, gradient in model.gradients(params, *batch)[1].items() if gradient.any()}

    assert list_nonzero_gradients("join.Q", "join.A") == {"c"}
    assert list_nonzero_gradients("join.A") == {"c", "join.A", "join.b_A"}
