"""What chapter 3 concludes from its runs, and the numbers that it works by hand."""

import numpy as np
import pytest
from pytest import approx


@pytest.fixture
def got(recorded):
    return recorded("03_gradients")


def test_the_default_initialization_learns_lag_5_at_once_and_lag_80_not_at_all(got):
    short, long = got["first_losses"]
    assert max(short) < 0.05
    assert got["first_updates"] == [25, 25, 25]
    assert min(long) > 0.65


def test_one_unit_can_recall_for_1000_steps(got):
    assert got["latch_loss"] < 1e-3


def test_the_table_of_the_saturating_unit(got):
    states, products = got["scalar_states"], got["scalar_products"]
    assert states[:5] == approx([0.197, 0.375, 0.636, 0.854, 0.936], abs=5e-4)
    assert products[:5] == approx([1.92, 3.30, 3.94, 2.13, 0.52], abs=5e-3)
    assert states[-1] == approx(0.9575, abs=5e-5)
    assert products[-1] / products[-2] == approx(0.166, abs=5e-4)


def test_derivatives_of_at_most_1_do_not_prevent_explosion(got):
    assert got["at_rest_norm"] == approx(1.1e13, rel=0.05)


@pytest.mark.parametrize("name", ["product_error", "terms_error", "cliff_error"])
def test_each_formula_passes_the_gradient_check(got, name):
    assert got[name] < 1e-5


def test_a_non_normal_matrix_grows_and_then_decays(got):
    norms = got["shear_norms"]
    assert norms[1] == approx(1.53, abs=5e-3)
    assert (np.argmax(norms), max(norms)) == (9, approx(3.9, abs=0.05))
    assert norms[-1] < 0.2


def test_radius_zero_can_explode_under_tanh(got):
    at_rest, saturated = got["cancelling_growth"]
    assert at_rest == 0
    assert saturated >= 1.5**30


def test_the_bound_holds_at_every_lag_radius_and_seed_but_is_loose(got):
    assert got["closest"] <= 1
    assert got["norm_ratio"] > 1.5


def test_without_input_the_factor_per_step_is_the_radius(got):
    assert got["quiet_factors"] == approx(got["radii"], rel=0.03)


def test_with_input_the_curves_are_level_between_radius_2_and_2_5(got):
    for radius, factor in zip(got["radii"], got["driven_factors"], strict=True):
        assert (factor < 1) == (radius <= 2)
    assert got["driven_one"] < 0.7
    assert got["driven_four"] > 1.2


def test_the_derivatives_fall_as_the_radius_grows_and_more_input_costs_more(got):
    assert (np.diff(got["driven_slopes"]) < 0).all()
    assert (np.array(got["gentle_factors"]) < got["quiet_factors"]).all()
    assert (np.array(got["driven_factors"]) < got["gentle_factors"]).all()


def test_single_sequences_fan_out(got):
    assert got["level_spread"] > 4
    assert 1.5 < got["sequence_spread"] < got["level_spread"]


def test_vanishing_removes_the_far_terms_and_leaves_the_total(got):
    assert got["total_least"] > 0.5
    assert got["totals"] == approx(got["first_terms"], rel=0.5)
    assert got["far_powers"] > 10


def test_the_default_initialization_has_a_small_radius_and_a_norm_near_1(got):
    assert got["plain_radius"] < 0.7
    assert got["plain_norm"] == approx(1, abs=0.05)


def test_only_the_global_rule_keeps_the_direction_and_the_limit(got):
    assert got["clip_lengths"] == approx(np.sqrt([1, 2, 3]))
    assert got["clip_turns"] == approx([0, 27, 32], abs=0.5)


def test_clipped_runs_converge_from_every_point_unless_the_rate_is_too_low(got):
    slowest, *others = got["arrived_clipped"]
    assert others == [20, 20, 20, 20]
    assert slowest < 20


def test_unclipped_runs_are_dependable_at_no_learning_rate(got):
    *others, fastest = got["arrived_unclipped"]
    assert max(others) < 10
    assert max(others) < fastest <= 16


def test_most_unclipped_runs_are_thrown_onto_the_lower_plateau(got):
    assert got["longest_clipped"] == approx(0.03)
    assert got["longest_unclipped"] > 1
    assert sum(0.13 < loss <= 0.1601 for loss in got["unclipped_ends"]) > 10


def test_the_four_unclipped_runs_shown_are_all_thrown_and_two_arrive(got):
    assert max(got["first_leaps"]) <= 20
    assert got["last_leaps"][1] == got["first_leaps"][1]
    assert got["last_leaps"][0] > 50
    assert [loss < 0.01 for loss in got["unclipped_ends"][:4]] == [False, False, True, True]


def test_clipped_runs_hop_beside_the_cliff_and_drift_to_smaller_w(got):
    assert min(got["clipped_hops"]) > 5
    assert max(got["clipped_drift"]) < 0


def test_the_worked_qr_example(got):
    assert np.array(got["worked_Q"]) == approx(np.array([[0.6, -0.8], [0.8, 0.6]]))


def test_the_sign_convention_removes_the_bias(got):
    assert got["first_negative"] == [1, approx(0.5, abs=0.07)]
    assert got["traces"][0] < -1
    assert abs(got["traces"][1]) < 0.15


def test_at_rest_only_the_orthogonal_matrix_keeps_every_direction(got):
    assert got["orthogonal_spread"] < 1e-12
    assert max(got["gaussian_median_values"]) < 0.1


def test_an_orthogonal_matrix_does_not_stop_vanishing(got):
    assert got["orthogonal_rise"] < 1 + 1e-12
    assert got["orthogonal_measured"] == approx(got["orthogonal_estimated"], abs=0.03)
    assert got["orthogonal_powers"] > 10


def test_every_initialization_solves_the_shortest_lag(got):
    assert min(counts[0] for counts in got["solved"]) >= 7


def test_initializations_of_radius_1_learn_long_lags_where_smaller_and_larger_do_not(got):
    # Rounding alone moves each total by about 2, so the two good starts are pooled.
    good = (got["long_one"] + got["long_orthogonal"]) / 2
    assert got["long_plain"] <= 6
    assert good > 12
    assert got["long_three"] <= good - 4


@pytest.mark.parametrize("start", ["long_one", "long_orthogonal"])
def test_each_good_initialization_beats_the_default_and_neither_is_certain(got, start):
    assert got["long_plain"] + 6 < got[start] < 24
