"""The course directory under nbgrader's own commands, with our plugins and without them."""

import csv

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rnncourse.authoring.exercise_notebooks import KERNELSPEC
from rnncourse.demo import synthetic_submissions
from rnnlab.checks import partial_credit, task_cases
from rnnref.mistakes import MISTAKES
from support.helpers import (
    ASSIGNMENTS,
    diagnose_function,
    export_rows,
    get_max_scores,
    get_task_scores,
    open_gradebook,
    run_command,
    submit_notebook,
)
from support.leak_search import find_leaks

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("grader", ["unconfigured nbgrader", "nbgrader", "rnncourse"])
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_every_grading_command_gives_the_same_scores(course, name, grader):
    max_scores = get_max_scores(name)
    if grader == "unconfigured nbgrader":
        (course / "nbgrader_config.py").write_text("")
    mistake_by_task = {mistake.task: mistake for mistake in MISTAKES if mistake.task in max_scores}
    submit_notebook(
        course, "solved", name, synthetic_submissions.build_answered_notebook(course, name)
    )
    submit_notebook(
        course, "blank", name, synthetic_submissions.read_course_notebook(course, "release", name)
    )
    # The plugin is slow under nbgrader, and `rnncourse` already shows that tasks are independent.
    wrong_tasks_by_student = (
        {"all": list(max_scores)} if grader == "nbgrader" else {task: [task] for task in max_scores}
    )
    for student, wrong_tasks in wrong_tasks_by_student.items():
        notebook = synthetic_submissions.build_answered_notebook(
            course, name, [mistake_by_task[task] for task in wrong_tasks]
        )
        submit_notebook(course, student, name, notebook)

    run_command(
        course,
        *(["rnncourse", "grade"] if grader == "rnncourse" else ["nbgrader", "autograde"]),
        name,
    )
    assert get_task_scores(course, name, "solved") == max_scores
    assert get_task_scores(course, name, "blank") == dict.fromkeys(max_scores, 0)
    expected_scores = {}
    for task in max_scores:
        public = task_cases.load_task(task)
        correct_outputs = diagnose_function(
            public, mistake_by_task[task].compile_function()
        ).correct_outputs
        expected_scores[task] = partial_credit.compute_points(
            public, correct_outputs, max_scores[task]
        )
        assert expected_scores[task] < max_scores[task]
    for student, wrong_tasks in wrong_tasks_by_student.items():
        assert get_task_scores(course, name, student) == max_scores | {
            task: expected_scores[task] for task in wrong_tasks
        }
    with open_gradebook(course) as gradebook:
        assert gradebook.find_submission(name, "solved").needs_manual_grade
        assert not gradebook.find_submission(name, "blank").needs_manual_grade
    if grader == "rnncourse":
        assert find_leaks(course / "feedback/blank") == []

    run_command(course, "nbgrader", "generate_feedback", name, "--student", "blank", "--force")
    assert "is not written yet" in (course / f"feedback/blank/{name}/{name}.html").read_text()
    assert find_leaks(course / "feedback/blank") == []

    if name == "04_lstm":  # the export is the same for all
        run_command(course, "nbgrader", "export")
        with (course / "grades.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["assignment"] == name]
        assert len(rows) == len(wrong_tasks_by_student) + 2


def test_a_syntax_error_in_a_forward_function_costs_only_that_task(course):
    (course / "nbgrader_config.py").write_text("")
    notebook = synthetic_submissions.build_answered_notebook(course, "04_lstm")
    next(cell for cell in notebook.cells if cell.id == "lstm_step").source += "\n    ("
    submit_notebook(course, "a", "04_lstm", notebook)
    run_command(course, "nbgrader", "autograde", "04_lstm")
    assert get_task_scores(course, "04_lstm", "a") == get_max_scores("04_lstm") | {"lstm_step": 0}


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_validate_passes_the_solved_notebook_and_fails_the_blank_one(course, name):
    solved = course / "release" / name / "solved.ipynb"
    nbformat.write(synthetic_submissions.build_answered_notebook(course, name), solved)
    assert "Success!" in run_command(course, "nbgrader", "validate", solved)
    blank = run_command(course, "nbgrader", "validate", f"release/{name}/{name}.ipynb")
    # These are nbgrader's words for any score under the maximum, 0 included.
    assert blank.count("Partial credit; passed some") == len(get_max_scores(name))


def test_an_instructor_assignment_is_graded_and_exported(course):
    def create_cell(source, name, **flags):
        meta = {"schema_version": 3, "grade": False, "solution": False, "locked": False} | flags
        return new_code_cell(source, metadata={"nbgrader": meta | {"grade_id": name}})

    cells = [
        create_cell("a = 2", "a", solution=True),
        create_cell("assert a == 2", "b", grade=True, points=3),
    ]
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC})
    for directory in (course / "source/quiz", course / "submitted/ada/quiz"):
        directory.mkdir(parents=True)
        nbformat.write(notebook, directory / "one.ipynb")
    run_command(course, "nbgrader", "generate_assignment", "quiz")
    run_command(course, "nbgrader", "autograde", "quiz")
    assert export_rows(course, "quiz")["ada"]["score"] == "3.0"
