"""A diagnosis names the first incorrect array, its gates or steps, and the error's pattern."""

import numpy as np
import pytest

import rnnref
from rnnlab.checks.diagnosis import diagnose_outcomes
from rnnlab.checks.error_table import render_error_table
from rnnlab.checks.output_errors import Location, Pattern, PatternMatch, match_values
from rnnlab.checks.partial_credit import run_cases
from rnnlab.checks.task_cases import load_task
from support.helpers import diagnose_function


def diagnose_corrupted(name, corrupt):
    """Diagnose the reference of `name` after `corrupt` has modified its outputs in place."""

    def answer(*args):
        outputs = getattr(rnnref, name)(*args)
        corrupt(*outputs)
        return outputs

    return diagnose_function(load_task(name), answer)


def get_gate_block(dparams, gate):
    return np.split(dparams["W"], 4)["ifgo".index(gate)]


@pytest.mark.parametrize(
    ("transform", "pattern", "argument"),
    [
        (lambda block: -block, Pattern.NEGATED, ""),
        (lambda block: 3 * block, Pattern.SCALED, pytest.approx(3)),
        (lambda block: block.T.copy(), Pattern.TRANSPOSED, ""),
        (lambda block: 0 * block, Pattern.ZEROS, ""),
        (lambda block: block + 1, Pattern.ROW_OFFSET, ""),
    ],
)
def test_a_gate_and_its_pattern_are_found(transform, pattern, argument):
    def corrupt(dparams, *_):
        block = get_gate_block(dparams, "f")
        block[:] = transform(block)

    diagnosis = diagnose_corrupted("lstm_step_backward", corrupt)
    match = PatternMatch(pattern, argument, "forget gate")
    assert diagnosis.location == Location("dparams['W']", gates=("f",), matches=(match,))
    assert [error > 1e-6 for error in diagnosis.error_table.rows["dparams['W']"]] == [0, 1, 0, 0]
    assert render_error_table(diagnosis.error_table).count("✓") == 11


def test_message_for_one_gates_gradient_in_anothers_block():
    def corrupt(dparams, *_):
        get_gate_block(dparams, "i")[:] = get_gate_block(dparams, "o")
        get_gate_block(dparams, "f")[:] *= 3

    message = diagnose_corrupted("lstm_step_backward", corrupt).message
    assert "dparams['W'] is wrong" in message
    assert "only in the rows of the input gate and the forget gate." in message
    assert "The input gate's rows hold what belongs to the output gate." in message
    assert "The forget gate's block: it is the right array times a constant, 3." in message
    assert "Right in this case: dparams['b'], dparams['U'], dx" in message


def test_steps_of_a_forward_pass_are_in_ascending_order():
    diagnosis = diagnose_corrupted("scan", lambda hs, *_: np.negative(hs[2:], out=hs[2:]))
    match = PatternMatch(Pattern.NEGATED, is_partial=True)
    assert diagnosis.location == Location("hs", steps=(2, 3, 4), matches=(match,))
    assert "from step 3 (index 2 of hs) on; the earlier steps are right" in diagnosis.message
    assert "There, it has the wrong sign." in diagnosis.message
    assert "Cases that pass: one step of one sequence." in diagnosis.message


def test_steps_of_a_backward_pass_are_in_descending_order():
    diagnosis = diagnose_corrupted("bptt", lambda _, dxs, __: np.multiply(dxs[:2], 2, out=dxs[:2]))
    assert (diagnosis.location.path, diagnosis.location.steps) == ("dxs", (1, 0))
    assert "from step 2 (index 1 of dxs) back; the later steps are right" in diagnosis.message


@pytest.mark.parametrize(
    ("transform", "pattern"),
    [
        (lambda hs: hs[::-1].copy(), Pattern.REVERSED),
        (lambda hs: np.roll(hs, 1, axis=0), Pattern.DELAYED),
        (lambda hs: np.roll(hs, -1, axis=0), Pattern.ADVANCED),
    ],
)
def test_a_shift_in_time_is_found(transform, pattern):
    diagnosis = diagnose_corrupted("scan", lambda hs, *_: np.copyto(hs, transform(hs)))
    assert diagnosis.location.matches == (PatternMatch(pattern),)


def test_an_exception_records_the_line_and_its_shapes():
    def answer(params, x, state):
        a = x @ params["U"]
        return a

    diagnosis = diagnose_function(load_task("rnn_step"), answer)
    assert diagnosis.failure.shapes == 'x is (2, 3), params["U"] is (4, 3)'
    assert 'The line `a = x @ params["U"]` raised ValueError' in diagnosis.message
    assert 'x is (2, 3), params["U"] is (4, 3).' in diagnosis.message


def test_the_part_of_a_state_that_goes_wrong_first_is_reported():
    def bptt(step_backward, params, caches, dhs, dstate_T):
        zeroed = (dstate_T[0], *(0 * part for part in dstate_T[1:]))
        return rnnref.bptt(step_backward, params, caches, dhs, zeroed)

    task = load_task("bptt")
    diagnosis = diagnose_outcomes(task, run_cases(task, bptt))
    assert diagnosis.location.path == "dstates[t][1]"
    assert diagnosis.location.steps[0] == len(task.cases[0].args["caches"])


def test_a_factor_that_would_be_shown_as_1_is_called_a_small_error():
    expected = np.arange(1.0, 7).reshape(2, 3)
    assert match_values(1.00001 * expected, expected).pattern is Pattern.NEARLY_EQUAL
    assert match_values(1.01 * expected, expected).pattern is Pattern.SCALED
