"""Build the executed instructor notebook that formgrader displays, without active content."""

from collections.abc import Mapping, Sequence
from textwrap import indent

from nbformat import NotebookNode

from rnncourse.course.instructor_notebook import InstructorNotebook, get_grade_id, qualify_grade_id
from rnncourse.database.results import CellOutcome, CellResult
from rnncourse.submissions.markdown_sanitizer import sanitize_markdown
from rnncourse.submissions.output_sanitizer import sanitize_kernel_output


def build_document(
    source_notebook: InstructorNotebook,
    cells: list[NotebookNode],
    results: dict[str, CellResult],
    image_files: Mapping[str, bytes],
    path: str,
) -> dict[str, object]:
    """Return `cells` as the notebook for `autograded/`, with notices for `results` under review.

    Image links are resolved in `image_files`, relative to the submitted notebook's `path`.
    """
    given_cells = {(cell.cell_type, cell.source): cell for cell in source_notebook.with_tests.cells}
    displayed_cells = []
    for cell in cells:
        if cell.cell_type == "code":
            changes = dict[str, object](outputs=list(map(sanitize_kernel_output, cell.outputs)))
        elif given := given_cells.get((cell.cell_type, cell.source)):
            changes = {"attachments": given.get("attachments", {})}  # the instructor's own text
        else:
            # A raw cell becomes Markdown, since nbconvert would copy it into the page as HTML.
            source = sanitize_markdown(cell.source, cell.attachments, image_files, path)
            changes = {"cell_type": "markdown", "source": source, "attachments": {}}
        metadata = {key: value for key, value in cell.metadata.items() if key != "tags"}
        displayed_cells.append(cell | changes | {"metadata": metadata})
        result = results.get(qualify_grade_id(source_notebook.name, get_grade_id(cell)))
        if result and (result.outcome is CellOutcome.UNDECIDED or result.answer is None):
            notice = result.message or "This answer's cell was deleted."
            displayed_cells.append(_create_notice(notice))
    return _create_document(source_notebook, displayed_cells)


def build_missing_document(source_notebook: InstructorNotebook, note: str) -> dict[str, object]:
    """Return `note` and the released `source_notebook`, in which scores can be entered."""
    return _create_document(
        source_notebook, [_create_notice(note), *source_notebook.released.cells]
    )


def _create_document(
    source_notebook: InstructorNotebook, cells: Sequence[Mapping[str, object]]
) -> dict[str, object]:
    """Use nbformat 4.4, which has no cell ids, since a student's may be missing or repeated."""
    cells = [{key: value for key, value in cell.items() if key != "id"} for cell in cells]
    lexer = "ipython3" if source_notebook.language == "python" else source_notebook.language
    metadata = {
        "language_info": {"name": source_notebook.language, "pygments_lexer": lexer},
        **source_notebook.with_tests.metadata,
        "rnncourse": {"autograded": True},  # stored; distinguishes it from nbgrader's own output
    }
    return {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}


def _create_notice(message: str) -> dict[str, object]:
    return {"cell_type": "markdown", "metadata": {}, "source": indent(message, "    ", bool)}
