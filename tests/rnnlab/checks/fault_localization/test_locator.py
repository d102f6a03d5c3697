"""Findings on single answers: their lines, what they say, and when there are none."""

import itertools

import numpy as np
import pytest

from rnnlab.checks import partial_credit
from rnnlab.checks.fault_localization import locator
from rnnlab.checks.fault_localization.findings import ValueFault
from rnnlab.checks.task_cases import load_task
from rnnref.intermediate_values import record_intermediates
from rnnref.tasks import TASKS, CaseSampler
from rnnref.tasks.spec import Exercise
from support.wrong_answers import LSTM_BACKWARD, MEAN_FOR_SUM, WITHOUT_DS, WrongAnswer, edit_source

AFFINE_BACKWARD = """\
def affine_backward(x, W, dy):
    dx = dy @ W
    dW = dy.T @ x
    db = dy.sum(axis=0)
    return dx, dW, db
"""
WRONG_SIGN = edit_source(AFFINE_BACKWARD, ("dy @ W", "-dy @ W"))


def locate(task_name, source, **helpers):
    return WrongAnswer(task_name, task_name, source, helpers=helpers).locate_faults()


def list_lines(findings):
    return [(finding.first_line, finding.last_line) for finding in findings]


def test_two_bugs_are_located_described_and_named():
    first, second = locate(
        "lstm_step_backward", edit_source(LSTM_BACKWARD, WITHOUT_DS, MEAN_FOR_SUM)
    )
    assert list_lines([first, second]) == [(5, 5), (11, 11)]
    assert (
        first.detail == "A term is missing: this value does not depend on dstate[1], but it should."
    )
    assert second.detail.startswith("This is the right value divided by 2, the length of axis 0 of")
    assert (first.fault, second.fault) == (ValueFault.MISSING_INPUT, ValueFault.FACTOR)
    assert second.wrong_outputs == ("dparams",)
    assert first.mistake_id == "lstm_step_backward.ds-not-carried"


def test_a_bug_that_shows_in_every_case_does_not_hide_one_that_shows_in_some():
    source = """\
def causal_attention(qs, ks, vs):
    scores = np.einsum("tbd,nbd->btn", qs, ks)
    T, N = len(qs), len(ks)
    visible = np.tril(np.ones((T, N), dtype=bool))
    alpha = softmax(np.where(visible, scores, -np.inf))
    return np.einsum("btn,nbv->tbv", alpha, vs), alpha
"""
    findings = locate("causal_attention", source)
    marked = {line for first, last in list_lines(findings) for line in range(first, last + 1)}
    assert {2, 4} <= marked


@pytest.mark.parametrize(
    ("task_name", "source", "line", "fault"),
    [
        ("affine_backward", WRONG_SIGN, 2, ValueFault.SIGN),
        (
            "affine_backward",
            edit_source(AFFINE_BACKWARD, ("dy.T @ x", "x.T @ dy")),
            3,
            ValueFault.ORDER,
        ),
        (
            "affine_backward",
            edit_source(AFFINE_BACKWARD, ("axis=0", "axis=1")),
            4,
            ValueFault.SHAPE,
        ),
        (
            "memory_path",
            "def memory_path(fs):\n"
            "    gains = [np.ones(fs.shape[1:])]\n"
            "    for lag in range(1, len(fs)):\n"
            "        gains.append(gains[-1] * fs[-lag])\n"
            "    return np.array(gains)\n",
            3,
            ValueFault.OFF_BY_ONE,
        ),
        (
            "squared_error",
            "def squared_error(outputs, targets):\n"
            "    outputs -= targets\n"
            "    return np.sum(outputs**2), 2 * outputs\n",
            2,
            ValueFault.INPUT_MODIFIED,
        ),
    ],
)
def test_a_finding_says_what_is_wrong_with_the_value(task_name, source, line, fault):
    (finding,) = locate(task_name, source)
    assert (finding.first_line, finding.last_line, finding.fault) == (line, line, fault)


def test_a_bug_in_a_helper_with_a_loop_over_elements_is_located():
    source = """\
%matplotlib inline

def total(row, weights):
    result = 0.0
    for j in range(len(row)):
        result += row[j] + weights[j]
    return result

def affine(x, W, b):
    return np.array([[total(row, w) + bias for w, bias in zip(W, b)] for row in x])
"""
    answer = WrongAnswer("affine", "affine", source)
    namespace = answer._replace(source=source.removeprefix("%matplotlib inline")).define_function()
    assert list_lines(answer.locate_faults(namespace)) == [(6, 6)]


@pytest.mark.parametrize(
    "statement",
    [
        "x = x + np.random.default_rng().normal(size=x.shape)",
        "x = x + next(counter)",
        "assert len(x) > 1",
        "import os",
        "if len(x) > 99: open('debug.txt', 'w')",
        "if len(x) > 99: np.save('debug.npy', x)",
        "global calls",
    ],
)
def test_code_that_is_random_raises_or_has_side_effects_gets_no_finding(statement):
    source = edit_source(WRONG_SIGN, ("    dx =", f"    {statement}\n    dx ="))
    assert locate("affine_backward", source, counter=itertools.count()) == []


def test_a_cell_that_is_not_the_functions_source_gets_no_finding():
    answer = WrongAnswer("edited", "affine_backward", WRONG_SIGN)
    namespace = answer.define_function()
    edited = edit_source(AFFINE_BACKWARD, ("dy.T @ x", "-dy.T @ x"))
    for source in (edited, "", "def affine_backward(:", WRONG_SIGN + "#" * 20_000):
        assert answer._replace(source=source).locate_faults(namespace) == []


def test_the_deadline_ends_the_search_without_a_finding(monkeypatch):
    monkeypatch.setattr(locator, "MAX_SECONDS", -1)
    assert locate("affine_backward", WRONG_SIGN) == []


def test_reruns_print_nothing_and_leave_the_notebooks_variables_alone(capsys):
    source = edit_source(WRONG_SIGN, ("    dx =", "    seen.append(print(x))\n    dx ="))
    assert list_lines(locate("affine_backward", source, seen=(seen := []))) == [(3, 3)]
    assert len(seen) == len(load_task("affine_backward").cases)
    assert capsys.readouterr() == ("", "")


@pytest.mark.slow
@pytest.mark.timeout(60)
def test_no_edit_makes_a_loop_or_a_numpy_call_endless():
    source = """\
def memory_path(fs):
    gains, lag = [np.ones(fs.shape[1:])], 0
    for _ in itertools.count():
        while lag < len(fs):
            lag += 1
            gains.append(np.r_[gains[-1] * np.cos(fs[-lag]) ** 3])
        break
    return np.array(gains)
"""
    (finding,) = locate("memory_path", source, itertools=itertools)
    assert finding.first_line <= 6 <= finding.last_line


def shrink(x, by):
    magnitude = np.maximum(np.abs(x) - by, 0)
    return np.sign(x) * magnitude


def test_a_new_task_needs_only_its_declaration(monkeypatch):
    monkeypatch.setitem(TASKS, "shrink", None)  # so that the declaration is removed afterwards

    @Exercise("00_warmup").task(shrink, 1, "y")
    def generate_cases(d):
        yield "a batch", (d.normal(d.B, d.D), 0.3)

    task = TASKS["shrink"].build_task(CaseSampler.for_public_cases())
    source = (
        "def shrink(v, t):\n    size = np.sqrt(np.cosh(v))\n    kept = (size - t).clip(0)\n"
        "    signs = np.sign(v)\n    return kept * signs\n"
    )
    namespace = WrongAnswer("new", "shrink", source).define_function()
    outcomes = partial_credit.run_cases(task, namespace["shrink"])
    findings = locator.locate_faults(task, record_intermediates(task), source, namespace, outcomes)
    assert list_lines(findings) == [(2, 3)]  # no small edit repairs line 2, so it gives a range
