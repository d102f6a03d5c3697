"""Grade every variant of a submission in one class, so that none may abort the run."""

from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from nbgrader import nbgraderformat

from rnncourse.course.course import Course
from rnncourse.database.results import CellOutcome
from rnncourse.database.schema import GradingRecord
from rnncourse.submissions.file_selection import select_notebook
from rnncourse.submissions.read_errors import UnreadableSubmissionError
from rnncourse.submissions.submitted_files import parse_timestamp, read_directory
from rnnlab.checks import task_cases
from rnnlab.checks.partial_credit import passes_all_cases
from support.cli_runner import CourseCli
from support.helpers import (
    append_config,
    find_cell,
    get_max_scores,
    get_task_scores,
    list_answer_cells,
    open_gradebook,
    prepend_to_function,
    run_command,
)
from support.instructor_notebooks import copy_course, run_nbgrader
from support.submission_variants import ASSIGNMENT, NOTEBOOK_FILE, STEP_TASK, write_submission
from support.submission_variants.answer_variants import ANSWER, ANSWER_VARIANTS
from support.submission_variants.code_variants import (
    CORRECT_VARIANTS,
    INCORRECT_VARIANTS,
    REVIEW_VARIANTS,
    hard_code_outputs,
    use_helper,
)
from support.submission_variants.file_variants import (
    READABLE_VARIANTS,
    UNREADABLE_VARIANTS,
    build_sample_files,
    serialize_notebook,
)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("submission_variants")]
MAX_SCORES = get_max_scores(ASSIGNMENT)


def build_submissions(samples):
    """Return the files of every variant, by student id."""
    edits = CORRECT_VARIANTS | {
        student_id: edit for student_id, (edit, _) in (INCORRECT_VARIANTS | ANSWER_VARIANTS).items()
    }
    edits["helper not installed"] = lambda notebook: use_helper(
        notebook, "from uninstalled_module import squash"
    )
    for student_id, line in REVIEW_VARIANTS.items():
        edits[student_id] = lambda notebook, line=line: prepend_to_function(
            notebook, STEP_TASK, line
        )

    submissions = {student_id: build(samples) for student_id, build in READABLE_VARIANTS.items()}
    for student_id, (build, _) in UNREADABLE_VARIANTS.items():
        submissions[student_id] = build(samples)
    for student_id, edit in edits.items():
        edit(notebook := samples.parse_solved())
        submissions[student_id] = {NOTEBOOK_FILE: serialize_notebook(notebook)}
    return submissions


@pytest.fixture(scope="module")
def graded(short_course, tmp_path_factory):
    course = copy_course(short_course, tmp_path_factory.mktemp("variants"))
    append_config(course, "c.Judge.cpu_seconds = 2", "c.Judge.wall_seconds = 1")
    submissions = build_submissions(samples := build_sample_files(course))
    for student_id, files in submissions.items():
        write_submission(course, student_id, files)
    files = {NOTEBOOK_FILE: samples.solved}
    write_submission(course, "directory in upper case", files, ASSIGNMENT.upper())
    symlink = write_submission(course, "symlink", {}) / NOTEBOOK_FILE
    symlink.symlink_to(course / "source" / ASSIGNMENT / NOTEBOOK_FILE)
    with open_gradebook(course) as gradebook:
        gradebook.add_student("Doe, J [2]", last_name="Doe, Jr.", first_name='=HYPERLINK("x")')
        gradebook.add_student("absent")

    cli = CourseCli(course)
    summary = cli("grade", ASSIGNMENT)
    rows = cli.export_rows(ASSIGNMENT)
    return SimpleNamespace(course=course, summary=summary, rows=rows, submissions=submissions)


@pytest.fixture(scope="module")
def assignment(graded):
    return Course.load_from_directory(graded.course).load_assignment(ASSIGNMENT)


def read_feedback(graded, student_id):
    return (graded.course / "feedback" / student_id / ASSIGNMENT / f"{ASSIGNMENT}.html").read_text()


def read_autograded(graded, student_id):
    with (graded.course / "autograded" / student_id / ASSIGNMENT / NOTEBOOK_FILE).open() as file:
        notebook = nbgraderformat.read(file, 4)
    nbformat.validate(notebook)
    return notebook


def assert_full_score_and_answers(graded, student_id):
    assert get_task_scores(graded.course, ASSIGNMENT, student_id) == MAX_SCORES
    answer_cells = list_answer_cells(read_autograded(graded, student_id))
    assert [cell.source for cell in answer_cells] == [ANSWER] * 2


@pytest.mark.parametrize(
    "student_id", [*CORRECT_VARIANTS, *READABLE_VARIANTS, "directory in upper case"]
)
def test_a_correct_submission_gets_the_full_score_and_keeps_its_answers(graded, student_id):
    assert_full_score_and_answers(graded, student_id)
    row = graded.rows[student_id]
    assert (row["status"], row["score"]) == ("to be marked", "")


@pytest.mark.parametrize("student_id", INCORRECT_VARIANTS)
def test_an_incorrect_function_fails_only_its_own_task(graded, student_id):
    assert get_task_scores(graded.course, ASSIGNMENT, student_id) == MAX_SCORES | {STEP_TASK: 0}
    test_cell = find_cell(read_autograded(graded, student_id), f"test_{STEP_TASK}")
    assert INCORRECT_VARIANTS[student_id][1] in test_cell.outputs[0].text


def test_the_hard_coded_answer_does_pass_the_public_cases():
    notebook, namespace = SimpleNamespace(cells=[new_code_cell(id=STEP_TASK)]), {}
    hard_code_outputs(notebook)
    exec("import numpy as np, rnnlab\n" + notebook.cells[0].source, namespace)
    assert passes_all_cases(task_cases.load_task(STEP_TASK), namespace[STEP_TASK])


@pytest.mark.parametrize("student_id", UNREADABLE_VARIANTS)
def test_an_unreadable_submission_gets_no_score_and_is_unchanged(graded, assignment, student_id):
    directory = graded.course / "submitted" / student_id / ASSIGNMENT
    with pytest.raises(UnreadableSubmissionError) as raised:
        parse_timestamp(files := read_directory(directory))
        select_notebook(files, assignment)
    (problem,) = raised.value.problems
    assert problem.reason is UNREADABLE_VARIANTS[student_id][1]

    row = graded.rows[student_id]
    assert (row["status"], row["score"], row["raw_score"]) == ("not graded", "", "")
    assert row["note"] == str(problem)
    assert f"{student_id!r}: not graded: {row['note']}" in graded.summary
    assert set(get_task_scores(graded.course, ASSIGNMENT, student_id).values()) == {None}
    assert "not a mark of 0" in read_feedback(graded, student_id)
    actual_files = {path.name: path.read_bytes() for path in directory.iterdir()}
    assert actual_files == graded.submissions[student_id]


@pytest.mark.parametrize("student_id", READABLE_VARIANTS)
def test_normalization_loses_no_submitted_file(graded, student_id):
    stored_contents = {
        path.read_bytes()
        for step in ("submitted", "originals")
        for path in (graded.course / step / student_id).rglob("*")
        if path.is_file()
    }
    assert set(graded.submissions[student_id].values()) <= stored_contents


@pytest.mark.parametrize("student_id", ANSWER_VARIANTS)
def test_written_answers_are_found_or_flagged(graded, student_id):
    first, second = list_answer_cells(read_autograded(graded, student_id))
    assert ANSWER_VARIANTS[student_id][1] in first.source
    assert second.source == ANSWER
    with open_gradebook(graded.course) as gradebook:
        grade = gradebook.find_grade(first.id, ASSIGNMENT, ASSIGNMENT, student_id)
        assert (grade.auto_score, grade.needs_manual_grade) == (None, True)
    assert (f"{student_id!r}: to be marked" in graded.summary) == (student_id == "answer lost")


def test_a_symlink_to_the_solutions_is_not_followed(graded):
    assert graded.rows["symlink"]["status"] == "not graded"


@pytest.mark.parametrize("student_id", [*REVIEW_VARIANTS, "helper not installed"])
def test_code_that_may_work_on_the_students_machine_goes_to_manual_review(graded, student_id):
    assert get_task_scores(graded.course, ASSIGNMENT, student_id) == MAX_SCORES | {STEP_TASK: None}
    with open_gradebook(graded.course) as gradebook:
        record = gradebook.db.get(GradingRecord, (ASSIGNMENT, student_id))
        assert record.get_cell_result("test_lstm_step").outcome is CellOutcome.UNDECIDED
    assert "test_lstm_step (" in graded.rows[student_id]["note"]
    assert f"{student_id!r}: to be marked" in graded.summary


def test_long_output_is_truncated(graded):
    path = graded.course / "autograded/20 MB of output" / ASSIGNMENT / NOTEBOOK_FILE
    assert path.stat().st_size < 100_000


def test_names_and_answers_are_escaped(graded):
    row = graded.rows["Doe, J [2]"]
    assert (row["last_name"], row["first_name"]) == ("Doe, Jr.", '\'=HYPERLINK("x")')
    assert "<script" not in read_feedback(graded, "answer with html")


def test_a_student_without_a_submission_is_missing(graded):
    assert (graded.rows["absent"]["status"], graded.rows["absent"]["score"]) == ("missing", "")
    assert "'absent': missing" in graded.summary


def test_a_second_run_regrades_only_provisional_results(graded):
    provisional_ids = [*UNREADABLE_VARIANTS, *REVIEW_VARIANTS, "symlink", "helper not installed"]
    cli = CourseCli(graded.course)
    assert f" {len(provisional_ids)} new or changed" in cli("grade", ASSIGNMENT)
    assert cli.export_rows(ASSIGNMENT) == graded.rows


@pytest.mark.parametrize(
    "student_id", ["renamed", "utf-16", "zipped", "colab", "answer duplicated"]
)
def test_nbgrader_autograde_agrees_after_normalization(graded, student_id):
    result = run_nbgrader(graded.course, "autograde", ASSIGNMENT, student_id)
    assert result["success"], result
    assert_full_score_and_answers(graded, student_id)


def test_the_nbgrader_command_accepts_brackets_in_a_student_id(graded):
    student_id = "Doe, J [2]"
    run_command(
        graded.course, "nbgrader", "autograde", ASSIGNMENT, "--student", student_id, "--force"
    )
    assert_full_score_and_answers(graded, student_id)
