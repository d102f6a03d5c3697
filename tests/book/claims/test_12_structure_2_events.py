"""What chapter 12's page on events concludes, and the numbers that it works by hand."""

import numpy as np
import pytest
from pytest import approx

import rnnlab
import rnnref
from studies import event_simulation
from support.stored_results import load_runs

RUNS = load_runs("structure_events")


@pytest.fixture
def page(recorded):
    return recorded("12_structure_2_events")


def get_losses(arm, part="wait"):
    return np.array([run[part] for run in RUNS[arm]])


def test_the_sizes_of_the_data(page):
    data = rnnlab.data.events.tremors()
    assert np.bincount(data.marks[:, 0]).tolist() == [1522, 375]
    assert [len(data.sequence(part)[1]) for part in ("train", "test")] == [1138, 379]
    assert page["test_waits"] == 5940


def test_regression_only_follows_the_busier_months_and_short_inter_event_times_cluster(page):
    data = rnnlab.data.events.tremors()
    before, after = (data.sequence(part)[1][..., 0].mean() for part in ("train", "validation"))
    assert before / after == approx(2, abs=0.1)
    assert np.mean(page["guessed"]) > page["hindsight"]
    assert max(page["guessed"]) < 0.9 * page["constant_guess"]
    steady, seen, after = page["short_shares"]
    assert 3 * steady < seen < after / 2


def test_the_gradients_pass_their_checks(page):
    assert [*page["event_checks"], page["floor_check"]] == [True] * 3


def test_the_example_by_hand(page):
    a, w, one = np.zeros(1), -np.ones(1), np.ones(1)
    assert np.hstack(rnnref.wait_loss(a, w, one)) == approx([1.632, -0.368, -0.736], abs=5e-4)
    assert rnnref.sample_wait(a, w, one / 2, 9) == approx(1.181, abs=5e-4)
    assert rnnref.sample_wait(a, w, 0.7 * one, 9) == 9
    assert [page["drawn_median"], page["drawn_never"]] == approx([1.181, 0.368], rel=0.03)


def test_the_problems():
    waits = np.array([1.0, 3, 2])
    loss, da, dw = rnnref.wait_loss(np.log([0.5] * 3), np.zeros(3), waits)
    assert [loss / 3, *da] == approx([1.693, -0.5, 0.5, 0], abs=5e-4)
    assert dw.mean() == approx((waits.var() - 4) / 4)
    medians = rnnref.sample_wait(np.zeros(2), np.array([-1.44, -1.45]), np.full(2, 0.5), np.inf)
    assert np.isfinite(medians).tolist() == [True, False]
    assert event_simulation.simulate_process("exciting", using=rnnref)[0].waits.mean() == approx(
        1, rel=0.1
    )


def test_the_settings_that_dus_model_chose():
    for process, rate in (("exciting", 0.003), ("correcting", 0.03), ("tremors", 0.003)):
        chosen = RUNS[f"{process}: recurrent"][0]
        assert (chosen["cell"], chosen["rate"]) == ("gru", rate)
        assert process == "tremors" or np.ptp(chosen["tried"]) < 0.01


def test_only_dus_model_learns_the_correcting_process(page):
    wait, mark = page["optimum"][1]
    assert get_losses("correcting: recurrent") == approx(wait, abs=0.03)
    assert get_losses("correcting: recurrent", "mark") == approx(mark, abs=0.02)
    assert page["correcting_slope"] == approx(2, abs=0.25)
    assert get_losses("correcting: Hawkes")[0] > get_losses("correcting: Poisson")[0]
    assert (
        get_losses("correcting: Hawkes", "mark")[0] < get_losses("correcting: Poisson", "mark")[0]
    )
    for baseline in ("Poisson", "Hawkes", "recurrent, floor"):
        assert get_losses(f"correcting: {baseline}").min() > wait + 0.3


def test_the_exciting_process_needs_a_floor(page):
    wait, _ = page["optimum"][0]
    assert get_losses("exciting: Hawkes") == approx(wait, abs=0.01)
    assert get_losses("exciting: recurrent, floor") == approx(wait, abs=0.02)
    assert 0.1 < page["exciting_gap"] < (get_losses("exciting: Poisson")[0] - wait) / 3
    assert page["exciting_slope"] == approx(-0.3, abs=0.1)
    poisson, sloped, floored = page["uneven"]
    assert poisson > 1.5 * sloped > 3 * floored
    assert page["never"] > 0.01


def test_hawkes_with_a_clock_wins_on_the_earthquakes(page):
    assert page["real_clock"] + 0.07 < page["real_network"] < page["real_poisson"] - 0.07
    assert page["real_clock"] < page["real_clock_only"] < page["real_network"] - 0.05
    assert page["real_network"] == approx(page["real_hawkes"], abs=0.06)
    for arm in ("tremors: recurrent", "tremors: recurrent, floor"):
        assert get_losses(arm) == approx(get_losses("tremors: Poisson"), abs=0.05)
        assert (get_losses(arm, "mark") > get_losses("tremors: Hawkes, clock", "mark") + 0.04).all()
    assert page["covered"] == approx(0.8, abs=0.1)
    assert page["shortest"][0] == 0 < page["shortest"][1]
