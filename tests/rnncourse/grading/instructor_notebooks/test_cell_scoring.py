"""The typed result of an own notebook's test, for each kind of output. No kernel is started."""

from types import SimpleNamespace

import pytest
from nbformat.v4 import new_output

from rnncourse.database.results import CellOutcome
from rnncourse.grading.instructor_notebooks.cell_scoring import score_notebook
from support.instructor_notebooks import create_test

ERROR = new_output("error", ename="Secret", evalue="hidden test", traceback=[])
REFUSAL = {"check": "a module is missing"}


def create_value(text):
    return new_output("execute_result", {"text/plain": text})


def score_test(outputs, missing_ids=(), review_causes=None, hide_messages=False):
    cell = create_test("check", "assert answer", points=2)
    cell.outputs = outputs
    own = SimpleNamespace(name="n", cells_by_id={"check": cell}, answer_ids_by_test={"check": []})
    return score_notebook(own, [cell], missing_ids, review_causes or {}, hide_messages)["n/check"]


@pytest.mark.parametrize(
    ("outputs", "options", "score", "outcome"),
    [
        ([], {}, 2, CellOutcome.PASSED),
        ([], {"review_causes": REFUSAL}, 2, CellOutcome.PASSED),
        ([create_value("0.5")], {}, 0.5, CellOutcome.FAILED),
        ([ERROR], {}, 0, CellOutcome.FAILED),
        ([ERROR], {"review_causes": REFUSAL}, None, CellOutcome.UNDECIDED),
        ([create_value("3")], {}, None, CellOutcome.UNDECIDED),
        ([], {"missing_ids": {"check"}}, None, CellOutcome.UNDECIDED),
    ],
)
def test_score_and_outcome(outputs, options, score, outcome):
    result = score_test(outputs, **options)
    assert (result.score, result.outcome) == (score, outcome)


def test_hide_messages_removes_all_text_that_the_kernel_chose():
    assert score_test([ERROR]).message == "✗ The test fails with Secret: hidden test"
    assert score_test([ERROR], hide_messages=True).message == "✗ The test fails with an exception."
