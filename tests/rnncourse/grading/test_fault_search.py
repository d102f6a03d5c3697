"""Findings in grading: on the feedback page, in the class report, and apart from the scores."""

import json

import pytest
from bs4 import BeautifulSoup

from rnncourse.course.course import Course
from rnncourse.database.schema import GradingRecord
from rnncourse.grading import fault_search
from rnncourse.sandbox import job_runner
from rnncourse.sandbox.limits import Judge
from rnnlab.checks.task_cases import load_task
from support.cli_runner import CourseCli
from support.instructor_notebooks import copy_course
from support.submission_variants import ASSIGNMENT, NOTEBOOK_FILE, write_submission
from support.wrong_answers import LSTM_BACKWARD, MEAN_FOR_SUM, WITHOUT_DS, edit_source

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("fault_search")]

NAME = "lstm_step_backward"
WRONG_SIGN = "da_o = dh * ts * o * (1 - o)", "da_o = -dh * ts * o * (1 - o)"
TWO_BUGS = edit_source(LSTM_BACKWARD, WITHOUT_DS, MEAN_FOR_SUM)
SOURCES = {
    "ada": f"\n# <b>two bugs</b>\n{TWO_BUGS}",
    "bea": edit_source(LSTM_BACKWARD, WRONG_SIGN),
    "cal": edit_source(LSTM_BACKWARD, WRONG_SIGN, MEAN_FOR_SUM).replace("da_o", "output_gradient"),
}


def read_results(cli):
    with Course.load_from_directory(cli.course).open_gradebook() as gradebook:
        records = gradebook.db.query(GradingRecord)
        return {record.student_id: record.cell_results[f"test_{NAME}"] for record in records}


@pytest.fixture(scope="module")
def graded(short_course, tmp_path_factory):
    """The course, and its results from before the feedback was written."""
    cli = CourseCli(copy_course(short_course, tmp_path_factory.mktemp("faults")))
    for student_id, source in SOURCES.items():
        notebook = json.loads(cli.build_notebook())
        (cell,) = (c for c in notebook["cells"] if f"def {NAME}(" in "".join(c["source"]))
        cell["source"] = source
        write_submission(cli.course, student_id, {NOTEBOOK_FILE: json.dumps(notebook).encode()})
    cli("grade", ASSIGNMENT, "--no-feedback")
    unsearched = read_results(cli)
    cli("grade", ASSIGNMENT)
    return cli, unsearched


def test_the_search_waits_for_the_feedback_and_changes_no_score(graded):
    cli, before = graded
    after = read_results(cli)
    assert [result.faults.findings for result in before.values()] == [None] * 3
    assert {key: len(r.faults.findings) for key, r in after.items()} == {
        "ada": 2,
        "bea": 1,
        "cal": 2,
    }
    assert all(after[key].score == before[key].score for key in SOURCES)


def test_the_feedback_page_marks_the_lines_of_the_students_cell(graded):
    path = graded[0].course / "feedback/ada" / ASSIGNMENT / f"{ASSIGNMENT}.html"
    page = BeautifulSoup(path.read_text(), "html.parser")
    assert [mark.text.split()[1:3] for mark in page.select("mark")] == [["7", "dc"], ["13", "db"]]
    assert "Line 7: dc = dh * o * (1 - ts**2)" in page.text
    assert "<b>two bugs</b>" in page.text


def test_the_class_report_groups_students_by_finding(graded):
    cli = graded[0]
    cli("report", ASSIGNMENT)
    page = BeautifulSoup((cli.course / f"{ASSIGNMENT}-report.html").read_text(), "html.parser")
    groups = [list(item.stripped_strings)[-1] for item in page.select(".students")]
    assert sorted(groups) == ["ada", "ada, cal", "bea, cal"]


def test_the_worker_is_new_and_receives_only_public_cases(tmp_path, monkeypatch):
    task, requests = load_task(NAME), []
    encode_request = job_runner.encode_request
    monkeypatch.setattr(
        fault_search, "encode_request", lambda *args: requests.append(args) or encode_request(*args)
    )
    with job_runner.Sandbox(Judge(), tmp_path) as sandbox:
        sandbox.start_worker(job := job_runner.Job(("import numpy as np", TWO_BUGS)))
        scoring_pid = sandbox.worker.pid
        assert len(fault_search.search_faults(task, TWO_BUGS, job, sandbox)) == 2
        assert sandbox.worker.pid != scoring_pid
    assert [request[1] for request in requests] == [task]


def test_a_worker_that_exceeds_its_limit_gives_no_finding(tmp_path):
    job = job_runner.Job(("import numpy as np", TWO_BUGS, "while True: pass"))
    with job_runner.Sandbox(Judge(cpu_seconds=1), tmp_path) as sandbox:
        assert fault_search.search_faults(load_task(NAME), TWO_BUGS, job, sandbox) == ()
