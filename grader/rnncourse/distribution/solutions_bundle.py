"""`rnncourse bundle --solutions`: the solved notebooks and the catch-up file."""

import copy
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearOutput, ClearSolutions
from traitlets.config import Config

from rnncourse.authoring import catch_up_file, exercise_notebooks
from rnncourse.course import date_parsing, instructor_notebook
from rnncourse.course.assignment import Assignment
from rnncourse.course.course import Course
from rnncourse.database import queries
from rnncourse.distribution.solution_disclosure import find_disclosed_cells, require_closed
from rnncourse.storage.file_operations import write_zip


def write_solutions_bundle(
    course: Course, gradebook: Gradebook, name: str, output_path: Path
) -> list[str]:
    """Zip the solutions of the assignment `name`, and return the lines to report.

    The time is recorded in `gradebook` for every assignment that the zip has answers to. Raises
    RnncourseError if one of them is still open.
    """
    assignment = course.load_assignment(name)
    queries.find_assignment(gradebook, name)
    require_closed(course, gradebook, name, {name: []})
    solved = {notebook.name: notebook.solved for notebook in assignment.instructor_notebooks}
    if isinstance(assignment, Assignment):
        solved = {name: assignment.solved} | solved
    solved = {stem: _strip_notebook(notebook, course.config) for stem, notebook in solved.items()}
    files = {
        f"{stem}_solved.ipynb": exercise_notebooks.serialize_notebook(solved[stem])
        for stem in solved
    }
    texts = [cell.source for notebook in solved.values() for cell in notebook.cells]
    if isinstance(assignment, Assignment):
        sources = [cell.source for cell in solved[name].cells if cell.cell_type == "code"]
        task_names = [test.public.name for test in assignment.tests if test.public]
        texts.append(catch_up_file.build_catch_up_file(name, sources, task_names))
        files[catch_up_file.get_catch_up_file_name(name)] = texts[-1]
    disclosed_cells = find_disclosed_cells(course, gradebook, name, "\n".join(texts))
    require_closed(course, gradebook, name, disclosed_cells)
    write_zip(output_path, ((f"{name}/{path}", text.encode()) for path, text in files.items()))
    for disclosed_name in [name, *disclosed_cells]:
        settings = queries.get_or_create_assignment_settings(gradebook, disclosed_name)
        settings.solutions_released_at = (
            settings.solutions_released_at or date_parsing.get_utc_now()
        )
    gradebook.db.commit()
    return [f"Wrote {output_path}, with {' and '.join(files)}."]


def _strip_notebook(solved: NotebookNode, config: Config) -> NotebookNode:
    """Return a copy of `solved` without outputs, hidden tests, mark schemes and delimiters."""
    preprocessors = [ClearOutput, ClearHiddenTests, ClearMarkScheme]
    notebook = instructor_notebook.apply_preprocessors(
        preprocessors, copy.deepcopy(solved), config, {}
    )
    settings = ClearSolutions(config=config)
    delimiters = settings.begin_solution_delimeter, settings.end_solution_delimeter
    for cell in notebook.cells:
        lines = cell.source.split("\n")
        kept = (line for line in lines if not any(delimiter in line for delimiter in delimiters))
        cell.source = "\n".join(kept).rstrip()
    return notebook
