"""The feedback page shows the diagnosis that the notebook's check gave."""

import pytest
from bs4 import BeautifulSoup

import rnnlab
from rnncourse.demo import synthetic_submissions
from rnnlab.checks.error_table import render_error_table
from rnnlab.checks.task_cases import load_task
from rnnref.mistakes import MISTAKES_BY_ID
from support.helpers import diagnose_function, get_task_scores, run_command, submit_notebook
from support.wrong_answers import WrongAnswer


@pytest.mark.slow
def test_feedback_page_has_the_notebooks_diagnosis_error_table_and_points(course):
    mistake = MISTAKES_BY_ID["lstm_step_backward.s-for-s-prev"]
    notebook = synthetic_submissions.build_answered_notebook(course, "04_lstm", [mistake])
    submit_notebook(course, "a", "04_lstm", notebook)
    run_command(course, "rnncourse", "grade", "04_lstm")

    page = (course / "feedback/a/04_lstm/04_lstm.html").read_text()
    diagnosis = diagnose_function(load_task(mistake.task), mistake.compile_function())
    assert (diagnosis.mistake_id, diagnosis.location.gates) == (mistake.id, ("f",))
    (source,) = (cell.source for cell in notebook.cells if f"def {mistake.task}(" in cell.source)
    findings = WrongAnswer(mistake.id, mistake.task, source, helpers=vars(rnnlab)).locate_faults()
    assert [finding.mistake_id for finding in findings] == [mistake.id]
    message = diagnosis.format_message(source, findings)
    assert message in BeautifulSoup(page, "html.parser").get_text()
    assert render_error_table(diagnosis.error_table) in page
    # Every output depends on the forget gate.
    assert get_task_scores(course, "04_lstm", "a")[mistake.task] == 0
