"""Synthetic submissions: a released notebook, answered correctly or with catalogued mistakes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import nbformat

from rnncourse.course.instructor_notebook import read_notebook
from rnncourse.course_setup.assignment_sources import get_notebook_points
from rnncourse.reports.csv_export import format_csv
from rnncourse.storage.file_operations import write_zip
from rnnref.mistakes import Mistake
from rnnref.tasks import TASKS


def read_course_notebook(
    course_root: Path, step: Literal["source", "release"], assignment_name: str
) -> nbformat.NotebookNode:
    """Return the notebook of `assignment_name` from the directory of nbgrader's `step`."""
    return read_notebook(course_root / step / assignment_name / f"{assignment_name}.ipynb")


def build_answered_notebook(
    course_root: Path, assignment_name: str, mistakes: Iterable[Mistake] = ()
) -> nbformat.NotebookNode:
    """Return the released notebook with everything answered, and each of `mistakes` applied."""
    notebook = read_course_notebook(course_root, "release", assignment_name)
    solved = read_course_notebook(course_root, "source", assignment_name)
    answers = {cell.id: cell.source for cell in solved.cells}
    for mistake in mistakes:
        answers[mistake.task] = mistake.apply(answers[mistake.task])
    for cell in notebook.cells:
        if cell.id in TASKS:
            lines = answers[cell.id].splitlines()
            cell.source = "\n".join(line for line in lines if not line.endswith(" SOLUTION"))
        elif cell.metadata.get("nbgrader", {}).get("solution"):
            cell.source = "A synthetic answer, left for the marker."
    return notebook


def write_canvas_download(
    course_root: Path, assignment_name: str, notebooks: dict[str, nbformat.NotebookNode]
) -> tuple[Path, Path]:
    """Write Canvas's zip and grade sheet for `notebooks`, keyed by login, and return the paths."""
    zip_path, sheet_path, files = course_root / "submissions.zip", course_root / "gradebook.csv", {}
    solved = read_course_notebook(course_root, "source", assignment_name)
    rows: list[list[object]] = [
        ["Student", "ID", "SIS Login ID", "Section", f"{assignment_name} (77)"],
        ["Points Possible", "", "", "", sum(get_notebook_points(solved).values())],
    ]
    for user_id, (login, notebook) in enumerate(notebooks.items(), 101):
        file_name = f"synthetic_{user_id}_{user_id + 800}_{assignment_name}.ipynb"
        files[file_name] = nbformat.writes(notebook).encode()
        rows.append([f"Synthetic, {login}", user_id, login, "A", ""])
    write_zip(zip_path, files.items())
    sheet_path.write_bytes(format_csv(rows).encode())
    return zip_path, sheet_path
