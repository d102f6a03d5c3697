"""Write a built-in assignment into a course: `source/`, `release/` and the marking guide."""

import hashlib
import re
from pathlib import Path

from nbformat import NotebookNode
from nbgrader import utils

from rnncourse.authoring import book_links, bootstrap_cell, exercise_notebooks
from rnncourse.authoring.marking_guide_format import generate_guide
from rnncourse.authoring.published_urls import PublishedUrls
from rnncourse.course.assignment import POINTS_PATTERN, require_built_in
from rnncourse.course.course import Course
from rnncourse.course.instructor_notebook import get_grade_id, has_points, read_notebook
from rnncourse.course.marking_guide import get_guide_path, update_marking_guide
from rnncourse.releasing import release_assignment
from rnncourse.storage.file_operations import write_atomically
from rnnlab.checks.stored_formats import get_task_name
from rnnref.tasks import TASKS

_CHECK_CALL = re.compile(r"^rnnlab\.check\(.*$", re.MULTILINE)


def install_assignment(course: Course, name: str, points: dict[str, float] | None = None) -> None:
    """Write and release the assignment as shipped, with `points` overriding its own."""
    notebook = build_shipped_notebook(course, name)
    course.settings.notebook_digests[name] = hash_notebook(notebook)
    set_notebook_points(notebook, points or {})
    write_atomically(get_guide_path(course, name), generate_guide(name).encode())
    save_and_release(course, name, notebook)
    course.settings.write_file(course.root)


def get_notebook_path(course: Course, name: str) -> Path:
    """Return the path of the built-in assignment's solved notebook."""
    return course.get_directory("source", ".", name) / f"{name}.ipynb"


def read_source_notebook(course: Course, name: str) -> NotebookNode:
    """Return the built-in assignment's solved notebook, as it is on disk."""
    course.load_built_in_assignment(name)  # raises an error that says why it cannot be read
    return read_notebook(get_notebook_path(course, name))


def build_shipped_notebook(course: Course, name: str) -> NotebookNode:
    """Return this release's solved notebook, with links to the course's site."""
    site_url = course.settings.site_url
    notebook = exercise_notebooks.build_solved_notebook(require_built_in(name))
    bootstrap_cell.set_library_url(notebook, PublishedUrls(site_url).get_library_url(name))
    for cell in notebook.cells:
        cell.source = book_links.rewrite_links_for_site(cell.source, site_url)
    return notebook


def hash_notebook(notebook: NotebookNode) -> str:
    """Return a digest of the cells' ids and sources that ignores their points."""
    contents = [
        (get_grade_id(cell), POINTS_PATTERN.sub("", _CHECK_CALL.sub("", cell.source)))
        for cell in notebook.cells
    ]
    return hashlib.sha256(repr(contents).encode()).hexdigest()


def get_notebook_points(notebook: NotebookNode) -> dict[str, float]:
    """Return the points of each task and question in `notebook`, by its name."""
    cells = filter(has_points, notebook.cells)
    return {get_task_name(get_grade_id(cell)): cell.metadata.nbgrader.points for cell in cells}


def set_notebook_points(notebook: NotebookNode, points: dict[str, float]) -> None:
    """Apply `points` to the cells' metadata, the check calls and the questions' headings."""
    for previous, cell in zip([None, *notebook.cells], notebook.cells):
        name = get_task_name(get_grade_id(cell))
        if name in points and has_points(cell):
            cell.metadata.nbgrader.points = points[name]
            if name in TASKS:
                check_call = exercise_notebooks.format_check_call(name, points[name])
                cell.source = _CHECK_CALL.sub(check_call, cell.source)
            elif previous and utils.is_solution(cell):
                label = f"({exercise_notebooks.format_points(points[name])})"
                previous.source = POINTS_PATTERN.sub(label, previous.source, 1)


def save_and_release(course: Course, name: str, notebook: NotebookNode | None) -> list[str]:
    """Write `notebook` unless it is None, and regenerate `release/` and the marking guide.

    Return the lines to print.
    """
    if notebook:
        text = exercise_notebooks.serialize_notebook(notebook)
        write_atomically(get_notebook_path(course, name), text.encode())
    release_assignment(course, name)
    return update_marking_guide(course, name, notebook or read_source_notebook(course, name))
