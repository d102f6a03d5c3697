"""The notebook that formgrader shows: the released one, with the student's answers and results."""

from collections.abc import Mapping

from nbformat import NotebookNode
from nbgrader import utils

from rnncourse.course.assignment import Assignment
from rnncourse.course.instructor_notebook import get_grade_id
from rnncourse.database.results import CellResult
from rnncourse.submissions.notebook_parser import Cell
from rnncourse.submissions.output_sanitizer import sanitize_outputs
from rnncourse.submissions.written_answers import WrittenAnswer
from rnnlab.checks.error_table import render_error_table
from rnnlab.checks.stored_formats import get_test_cell_id


def build_autograded_notebook(
    assignment: Assignment,
    submitted_cells: list[Cell],
    results: dict[str, CellResult],
    answers: dict[str, WrittenAnswer],
) -> Mapping[str, object]:
    """Return the released notebook, filled in. `results` and `answers` are keyed by grade id."""
    code_cells = {
        key: cell
        for cell in submitted_cells
        if cell.cell_type == "code"
        for key in filter(None, (cell.source, cell.id, cell.grade_id))
    }
    cells = []
    for cell in assignment.released.cells:
        grade_id, changes = get_grade_id(cell), dict[str, object]()
        submitted = next(
            filter(None, map(code_cells.get, (grade_id, cell.source, cell.get("id")))), None
        )
        if utils.is_solution(cell) and utils.is_grade(cell):
            changes = {"source": _get_answer_source(cell, answers.get(grade_id))}
        elif utils.is_solution(cell) and (result := results.get(get_test_cell_id(grade_id))):
            changes = {"source": result.answer}
        elif utils.is_grade(cell):
            changes = {"outputs": _build_outputs(results[grade_id]), "execution_count": 1}
        elif submitted and cell.cell_type == "code" and not utils.is_locked(cell):
            changes = {"source": submitted.source, "outputs": sanitize_outputs(submitted)}
        cells.append({**cell, **changes})
    return {**assignment.released, "cells": cells}


def _get_answer_source(cell: NotebookNode, answer: WrittenAnswer | None) -> str:
    """Return the source that shows `answer` in `cell`. A blank answer keeps the stub."""
    if answer is None:
        return "(This answer was not found. Look for it in the submitted notebook.)"
    source = answer.text if cell.cell_type == "code" else answer.identity and answer.source
    return source or cell.source


def _build_outputs(result: CellResult) -> list[Mapping[str, object]]:
    """Return outputs from which stock nbgrader would read the score of `result`."""
    score = {"text/plain": str(result.score or 0.0)}
    tables = [{"text/html": render_error_table(result.error_table)}] if result.error_table else []
    return [
        {"output_type": "stream", "name": "stdout", "text": result.message + "\n"},
        *({"output_type": "display_data", "metadata": {}, "data": data} for data in tables),
        {"output_type": "execute_result", "execution_count": 1, "metadata": {}, "data": score},
    ]
