"""Functions that tests of several packages share."""

import csv
import shutil
import subprocess
from pathlib import Path

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell
from nbgrader import utils
from nbgrader.api import Gradebook

from rnnlab.checks.comparison import relative_error
from rnnlab.checks.diagnosis import diagnose_outcomes
from rnnlab.checks.execution import call_function
from rnnlab.checks.stored_formats import TEST_CELL_PREFIX, get_task_name
from rnnref.tasks import TASKS

ROOT = Path(__file__).parents[2]
ASSIGNMENTS = sorted({spec.assignment for spec in TASKS.values()})


def get_max_scores(assignment):
    return {name: spec.points for name, spec in TASKS.items() if spec.assignment == assignment}


def diagnose_function(task, function):
    return diagnose_outcomes(task, [call_function(function, case.args) for case in task.cases])


def assert_close(actual, expected):
    """Assert a relative error under 1e-10. `expected` may be a tensor, and must not be all 0."""
    expected = expected.detach().numpy() if hasattr(expected, "detach") else expected
    assert np.shape(actual) == np.shape(expected)
    assert np.any(expected)
    assert relative_error(actual, expected) < 1e-10


def run_command(directory, *arguments, status=0):
    """Run a command in `directory`, assert its exit `status`, and return stdout and stderr."""
    result = subprocess.run([*map(str, arguments)], cwd=directory, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def open_gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def get_task_scores(course, assignment, student):
    """Return the autograded score of each task."""
    with open_gradebook(course) as gradebook:
        grades = gradebook.find_submission_notebook(assignment, assignment, student).grades
        return {
            get_task_name(grade.name): grade.auto_score
            for grade in grades
            if grade.name.startswith(TEST_CELL_PREFIX)
        }


def export_rows(course, assignment):
    """Return the rows of `rnncourse export`, by student id."""
    run_command(course, "rnncourse", "export", assignment)
    with (course / "grades.csv").open(newline="", encoding="utf-8") as file:
        return {row["student_id"]: row for row in csv.DictReader(file)}


def append_config(course, *lines):
    with (course / "nbgrader_config.py").open("a") as file:
        file.write("\n".join(["", *lines, ""]))


def find_cell(notebook, cell_id):
    return next(cell for cell in notebook.cells if cell.get("id") == cell_id)


def insert_cells(notebook, after, *cells):
    """Insert `cells`, each a cell or its code, after the cell whose id is `after`."""
    index = notebook.cells.index(find_cell(notebook, after)) + 1
    notebook.cells[index:index] = [
        new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells
    ]


def prepend_to_function(notebook, task, code):
    """Insert `code` at the start of the body of the task's function."""
    cell = find_cell(notebook, task)
    head, quotes, body = cell.source.rpartition('"""\n')
    cell.source = head + quotes + "".join(f"    {line}\n" for line in code.splitlines()) + body


def list_answer_cells(notebook):
    """Return the cells that hold written answers."""
    return [cell for cell in notebook.cells if utils.is_grade(cell) and utils.is_solution(cell)]


def submit_notebook(course_root, student_id, assignment_name, notebook):
    """Submit `notebook` with the released files, as nbgrader's exchange does. Return its path."""
    directory = course_root / "submitted" / student_id / assignment_name
    shutil.copytree(course_root / "release" / assignment_name, directory, dirs_exist_ok=True)
    nbformat.write(notebook, path := directory / f"{assignment_name}.ipynb")
    return path
