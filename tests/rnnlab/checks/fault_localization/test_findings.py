"""Findings as text, as HTML and as untrusted data, and how `rnnlab.check` shows them."""

from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup

import rnnlab
from rnnlab.checks.fault_localization import locator
from rnnlab.checks.fault_localization.findings import (
    Finding,
    ValueFault,
    deserialize_finding,
    format_findings,
    render_source,
)
from rnnlab.checks.task_cases import load_task
from support.wrong_answers import LSTM_BACKWARD, MEAN_FOR_SUM, WITHOUT_DS, WrongAnswer, edit_source

NAME = "lstm_step_backward"
SOURCE = "def f(a):\n    b = a < 1  # <script>\n    if b:\n        a = 2\n    return a\n"


def test_each_finding_starts_with_its_lines_and_quotes_them():
    findings = [Finding(2, 2, detail="A detail."), Finding(3, 4, mistake_id="f.slug")]
    assert format_findings(SOURCE, findings, {"f.slug": "A hint."}) == [
        "Line 2: b = a < 1  # <script>\n"
        "  With the right value here and at lines 3-4, everything else is right.\n"
        "  A detail.",
        "Lines 3-4:\n    | if b:\n    |     a = 2\n  A hint.",
    ]


def test_the_html_marks_the_faulty_lines_and_keeps_code_as_text():
    page = BeautifulSoup(render_source(SOURCE, [Finding(2, 2)]), "html.parser")
    assert [mark.text for mark in page.select("mark")] == ["▶  2      b = a < 1  # <script>"]
    assert not page.select("script")


@pytest.mark.parametrize(
    "changes",
    [{"first_line": 0}, {"last_line": 99}, {"fault": "x"}, {"mistake_id": "x"}, {"detail": 1}],
)
def test_a_forged_finding_is_refused(changes):
    finding = Finding(1, 2, ("dx",), ValueFault.SIGN, "A detail.")
    assert deserialize_finding(tuple(finding), load_task(NAME), SOURCE) == finding
    with pytest.raises(ValueError):
        deserialize_finding(tuple(finding._replace(**changes)), load_task(NAME), SOURCE)


def test_check_counts_lines_from_the_first_of_the_cell_and_gives_the_same_points(
    capsys, monkeypatch
):
    source = edit_source(LSTM_BACKWARD, WITHOUT_DS, MEAN_FOR_SUM)
    namespace = WrongAnswer("check", NAME, source).define_function()
    history = SimpleNamespace(input_hist_raw=["", f"\n\n{source}", "rnnlab.check(...)"])
    namespace["get_ipython"] = lambda: SimpleNamespace(history_manager=history)
    points = rnnlab.check(NAME, namespace)
    lines = capsys.readouterr().out.splitlines()
    assert lines[1] == "  Line 7: dc = dh * o * (1 - ts**2)"
    assert "  Line 13: db = da.mean(axis=0)" in lines

    monkeypatch.setattr(locator, "locate_faults", lambda *args: [])
    assert rnnlab.check(NAME, namespace) == points
    assert "Line " not in capsys.readouterr().out


def test_a_correct_answer_is_not_instrumented(monkeypatch):
    calls = []
    monkeypatch.setattr(locator, "locate_faults", lambda *args: calls.append(args))
    namespace = WrongAnswer("correct", NAME, LSTM_BACKWARD).define_function()
    assert rnnlab.check(NAME, namespace) == load_task(NAME).points
    assert calls == []


def test_an_error_in_the_search_leaves_the_message_and_the_points(capsys, monkeypatch):
    monkeypatch.setattr(locator, "locate_faults", lambda *args: 1 / 0)
    namespace = WrongAnswer(
        "error", NAME, edit_source(LSTM_BACKWARD, MEAN_FOR_SUM)
    ).define_function()
    assert 0 < rnnlab.check(NAME, namespace) < load_task(NAME).points
    assert "dparams['b'] is wrong" in capsys.readouterr().out


def test_a_check_under_nbgrader_does_not_search(capsys, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    source = edit_source(LSTM_BACKWARD, MEAN_FOR_SUM)
    rnnlab.check(NAME, WrongAnswer("nbgrader", NAME, source).define_function())
    assert "Line " not in capsys.readouterr().out
