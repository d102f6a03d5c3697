"""Run and score the instructor's own notebooks in one submission."""

import copy
import re
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.preprocessors import IgnorePattern, LimitOutput, OverwriteCells

from rnncourse.course.assignment import BaseAssignment
from rnncourse.course.instructor_notebook import (
    InstructorNotebook,
    apply_preprocessors,
    get_grade_id,
    qualify_grade_id,
)
from rnncourse.database.results import CellResult
from rnncourse.errors import RnncourseError
from rnncourse.grading.instructor_notebooks import cell_scoring, formgrader_view
from rnncourse.grading.instructor_notebooks.workspace import Workspace, create_workspace
from rnncourse.sandbox.limits import Judge
from rnncourse.submissions import locked_cell_restoration
from rnncourse.submissions.instructor_notebook_matching import NotebookMatches, SubmittedNotebook

_IMAGE_LINK = re.compile(r"\]\(|\]:|<img", re.IGNORECASE)


class InstructorNotebookResults(NamedTuple):
    """The results of all instructor notebooks in one submission."""

    cell_results: dict[str, CellResult]  # by cell key
    unanswered_keys: list[str]  # of the solution cells that still contain their stub
    documents: dict[str, dict[str, object]]  # notebooks for `autograded/`, by file name
    notes: list[str]  # displayed to the instructor


def check_sandbox(assignment: BaseAssignment, limits: Judge, course_directory: Path) -> None:
    """Raise RnncourseError unless the instructor notebooks of `assignment` can run in a sandbox."""
    if limits.unconfined or not assignment.instructor_notebooks:
        return
    for source_notebook in assignment.instructor_notebooks:
        if source_notebook.language.lower() != "python":
            raise RnncourseError(
                f"{source_notebook.path} has a kernel for {source_notebook.language}, and only "
                "Python can be sandboxed. To run submissions with your own privileges, pass "
                "--unconfined."
            )
    with create_workspace(limits, course_directory) as workspace:
        workspace.execute_notebook(NotebookNode(cells=[]), workspace.resolve_path(""))


def grade_instructor_notebooks(
    assignment: BaseAssignment,
    matches: NotebookMatches,
    omitted_paths: list[str],
    limits: Judge,
    course_directory: Path,
) -> InstructorNotebookResults:
    """Run the notebooks in `matches` in name order, in one scratch copy of the submission.

    `omitted_paths` are the submitted files that were too large to read.
    """
    results = InstructorNotebookResults({}, [], {}, [])
    if not assignment.instructor_notebooks:
        return results
    with create_workspace(limits, course_directory) as workspace:
        workspace.add_submitted_files(matches.files)
        source_files = assignment.select_overwriting_files()
        paths = (submitted.path for submitted in matches.notebooks.values())
        for directory in {workspace.resolve_path(path).parent for path in paths}:
            workspace.add_source_files(source_files, directory)
        if absent := [path for path in omitted_paths if not workspace.resolve_path(path).exists()]:
            workspace.review_cause = f"{absent[0]!r} is beyond the size limit of a submission"
        # Code can carry a hidden test into a later cell's exception, or a later notebook's.
        hide_messages = any(
            source_notebook.has_hidden_tests for source_notebook in assignment.instructor_notebooks
        )
        for source_notebook in assignment.instructor_notebooks:
            if submitted := matches.notebooks.get(source_notebook.name):
                _grade_notebook(source_notebook, submitted, workspace, hide_messages, results)
            else:
                _grade_missing_notebook(source_notebook, matches, results)
    return results


def _grade_notebook(
    source_notebook: InstructorNotebook,
    submitted: SubmittedNotebook,
    workspace: Workspace,
    hide_messages: bool,
    results: InstructorNotebookResults,
) -> None:
    """Run and score `submitted`, a copy of `source_notebook`, and add it to `results`."""
    cells = locked_cell_restoration.sanitize_notebook(source_notebook, submitted)
    skipped_ids = locked_cell_restoration.restore_missing_cells(source_notebook, cells)
    if skipped_ids and OverwriteCells(config=workspace.limits.config).add_missing_cells:
        skipped_ids -= source_notebook.answer_ids_by_test.keys()
    notebook = NotebookNode(source_notebook.with_tests | {"cells": []})
    notebook.metadata = copy.deepcopy(notebook.metadata)  # nbclient writes to it
    notebook.cells += [cell for cell in cells if get_grade_id(cell) not in skipped_ids]
    review_causes = _execute_notebook(workspace, notebook, submitted.path)
    apply_preprocessors([IgnorePattern, LimitOutput], notebook, workspace.limits.config, {})

    cell_results = cell_scoring.score_notebook(
        source_notebook, cells, skipped_ids, review_causes, hide_messages
    )
    results.cell_results.update(cell_results)
    results.unanswered_keys.extend(
        qualify_grade_id(source_notebook.name, get_grade_id(cell))
        for cell in cells
        if utils.is_solution(cell) and locked_cell_restoration.is_stub(cell)
    )
    has_links = any(_IMAGE_LINK.search(c.source) for c in cells if c.cell_type != "code")
    image_files = workspace.read_images() if has_links else {}
    results.documents[source_notebook.file_name] = formgrader_view.build_document(
        source_notebook, cells, cell_results, image_files, submitted.path
    )
    if submitted.path != source_notebook.file_name:
        results.notes.append(f"{source_notebook.file_name} was read from {submitted.path!r}")


def _grade_missing_notebook(
    source_notebook: InstructorNotebook,
    matches: NotebookMatches,
    results: InstructorNotebookResults,
) -> None:
    """Score `source_notebook` as 0, or request manual review if a notebook is unmatched."""
    problems = list(matches.unmatched_files.values())
    note = "; ".join([f"{source_notebook.file_name} was not found", *map(str, problems[:3])])
    results.cell_results.update(
        locked_cell_restoration.score_missing_notebook(source_notebook, is_certain=not problems)
    )
    results.documents[source_notebook.file_name] = formgrader_view.build_missing_document(
        source_notebook, note
    )
    results.notes.append(note)


def _execute_notebook(
    workspace: Workspace, notebook: NotebookNode, path: str
) -> dict[str, str | None]:
    """Run `notebook` beside `path`, and return the review cause at each cell, by grade id."""
    if not any(cell.cell_type == "code" for cell in notebook.cells):
        return {}
    directory = workspace.resolve_path(path).parent
    refusals, review_causes = workspace.execute_notebook(notebook, directory), {}
    for index, cell in enumerate(notebook.cells):
        if index in refusals:
            workspace.review_cause = str(refusals[index])
        elif cell.cell_type == "code" and "rnnlab.answers(" in cell.source:
            workspace.review_cause = "rnnlab.answers finds only the notebooks in this submission"
        review_causes[get_grade_id(cell)] = workspace.review_cause
    return review_causes
