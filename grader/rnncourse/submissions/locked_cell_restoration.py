"""Rebuild a submitted instructor notebook with the instructor's tests, and extract its answers.

This replaces nbgrader's sanitize stage, whose preprocessors read the gradebook and trust a cell's
tags: a student who tags a test `skip-execution` gets its points. Here all metadata of a locked cell
comes from `source/`.
"""

import copy
import hashlib

from nbformat import NotebookNode, from_dict
from nbgrader import utils

from rnncourse.course.instructor_notebook import (
    InstructorNotebook,
    get_grade_id,
    has_points,
    qualify_grade_id,
)
from rnncourse.database.results import CellOutcome, CellResult
from rnncourse.submissions.instructor_notebook_matching import SubmittedNotebook
from rnncourse.submissions.notebook_parser import Cell

MAX_ANSWER_CHARACTERS = 100_000
TASK_ANSWER = "The whole submission."  # the stored answer of a task cell, so it must not change


def sanitize_notebook(
    source_notebook: InstructorNotebook, submitted: SubmittedNotebook
) -> list[NotebookNode]:
    """Return the cells of `submitted` without outputs, with `source_notebook`'s locked cells.

    If several cells have one grade id, the last keeps it.
    """
    last_indices = {cell.grade_id: index for index, cell in enumerate(submitted.cells)}
    cells: list[dict[str, object]] = []
    for index, cell in enumerate(submitted.cells):
        original = source_notebook.cells_by_id.get(cell.grade_id)
        if original is None or last_indices[cell.grade_id] != index:
            cells.append(_create_cell(cell.cell_type, cell, {}))
        elif utils.is_locked(original):
            cells.append(original)
        else:
            cells.append(_create_cell(original.cell_type, cell, original.metadata))
    return list(map(from_dict, cells))  # a deep copy, so running them leaves the source unchanged


def restore_missing_cells(
    source_notebook: InstructorNotebook, cells: list[NotebookNode]
) -> set[str]:
    """Insert into `cells` each missing graded cell of `source_notebook`, and return their ids."""
    missing_ids, insert_index = set(), 0
    for cell_id, original in source_notebook.cells_by_id.items():
        if cell_id in (present_ids := list(map(get_grade_id, cells))):
            insert_index = present_ids.index(cell_id) + 1
        elif has_points(original):
            cells.insert(insert_index, copy.deepcopy(original))
            missing_ids.add(cell_id)
            insert_index += 1
    return missing_ids


def extract_answers(
    source_notebook: InstructorNotebook, cells: list[NotebookNode]
) -> dict[str, str]:
    """Return the answer that each graded cell in `cells` scores, by grade id; "" if it is blank."""
    cells_by_id = {get_grade_id(cell): cell for cell in cells}
    answers = {}
    for cell_id, original in source_notebook.cells_by_id.items():
        if cell_id in cells_by_id and has_points(original):
            answer_ids = source_notebook.answer_ids_by_test.get(cell_id, [cell_id])
            texts = (_format_answer(cells_by_id[key]) for key in answer_ids if key in cells_by_id)
            is_task = utils.is_task(original)
            answers[cell_id] = TASK_ANSWER if is_task else "\n\n".join(filter(None, texts))
    return answers


def is_stub(cell: NotebookNode) -> bool:
    """Return whether the solution `cell` is unchanged since its release."""
    return bool(cell.metadata.nbgrader.get("checksum") == utils.compute_checksum(cell))


def score_missing_notebook(
    source_notebook: InstructorNotebook, is_certain: bool
) -> dict[str, CellResult]:
    """Return 0 for each graded cell, as nbgrader does, or if not `is_certain`, manual review."""
    zero = CellResult(
        0.0, "", f"✗ {source_notebook.file_name} was not submitted.", outcome=CellOutcome.FAILED
    )
    return {
        qualify_grade_id(source_notebook.name, cell_id): zero
        if is_certain
        else CellResult(None, None)
        for cell_id, cell in source_notebook.cells_by_id.items()
        if has_points(cell)
    }


def _create_cell(cell_type: str, cell: Cell, metadata: dict[str, object]) -> dict[str, object]:
    fields = {"source": cell.source, "metadata": metadata | {"tags": list(cell.tags)}}
    if cell_type == "code":
        return {**fields, "cell_type": "code", "outputs": [], "execution_count": None}
    cell_type = "markdown" if cell_type == "markdown" else "raw"
    return {**fields, "cell_type": cell_type, "attachments": cell.attachments}


def _format_answer(cell: NotebookNode) -> str:
    """Return the cell's text, with a digest of its images and of any text beyond the limit.

    Gradebooks store the result, so its format must not change.
    """
    if is_stub(cell):
        return ""
    text, rest = cell.source[:MAX_ANSWER_CHARACTERS], cell.source[MAX_ANSWER_CHARACTERS:]
    if not (rest or cell.get("attachments")):
        return str(text)
    digest = hashlib.sha256(repr([rest, cell.get("attachments")]).encode()).hexdigest()[:8]
    return f"{text}\n\n(with images or further text, {digest})"
