"""Render a student's feedback: as a self-contained HTML page, as text, or as a notebook.

An export sends a feedback file to the LMS again if its bytes have changed, so rewording the
feedback makes every student receive it twice.
"""

import json
from collections.abc import Iterator
from textwrap import indent

from nbgrader import api

from rnncourse.course.assignment import BaseAssignment, GradedPart
from rnncourse.database.results import CellOutcome, CellResult
from rnncourse.gradebook.repository import NO_RESPONSE, GradeRepository
from rnncourse.gradebook.status import GradeState, GradeStatus
from rnncourse.reports.html_templates import TEMPLATES
from rnnlab.checks.error_table import render_error_table
from rnnlab.checks.fault_localization.findings import render_source

_TEMPLATE = TEMPLATES.get_template(
    "feedback.html",
    globals={
        "CellOutcome": CellOutcome,
        "GradeState": GradeState,
        "render_error_table": render_error_table,
        "render_source": render_source,
    },
)
# A part, with its grade, the autograder's result and the marker's comment.
_PartFeedback = tuple[GradedPart, api.Grade, CellResult, str]


def list_graded_parts(assignment: BaseAssignment, repository: GradeRepository) -> list[GradedPart]:
    """Return the parts of `assignment` that are in `repository`, which may lag behind `source/`."""
    return [part for part in assignment.parts if part.key in repository.cell_keys.values()]


class FeedbackRenderer:
    """Renders the feedback on `assignment` for any GradeStatus from `repository`."""

    def __init__(self, assignment: BaseAssignment, repository: GradeRepository) -> None:
        self.name, self._repository = assignment.name, repository
        self._parts = list_graded_parts(assignment, repository)
        self._max_score = sum(part.max_score for part in self._parts)

    def render_html(self, status: GradeStatus) -> bytes:
        """Return the page for `status`, which runs no script and loads nothing."""
        score, items = self._collect_feedback(status)
        return _TEMPLATE.render(
            name=self.name, status=status, score=score, max_score=self._max_score, items=items
        ).encode(errors="replace")

    def render_text(self, status: GradeStatus) -> str:
        """Return the feedback for `status`, a final grade, as plain text."""
        return "\n\n".join(self._format_sections(status))

    def render_notebook(self, status: GradeStatus) -> bytes:
        """Return the feedback for `status`, a final grade, as an .ipynb file.

        Each section is a code block, so that nothing in it is parsed as Markdown or HTML.
        """
        cells = [
            {"cell_type": "markdown", "metadata": {}, "source": indent(section, "    ", bool)}
            for section in self._format_sections(status)
        ]
        document = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
        return json.dumps(document, indent=1).encode()

    def _format_sections(self, status: GradeStatus) -> Iterator[str]:
        score, items = self._collect_feedback(status)
        late = f", after a late penalty of {status.late_penalty:g}" if status.late_penalty else ""
        yield f"Feedback on {self.name}: {score:g} of {self._max_score:g} points{late}."
        for part, grade, result, comment in items:
            is_test = result.outcome is not CellOutcome.NOT_TESTED
            is_blank = status.record and not result.answer and not result.score
            paragraphs = [
                f"{part.title}: {grade.score:g} of {part.max_score:g}",
                result.message,
                is_test
                and grade.manual_score is not None
                and "The marker set these points by hand.",
                comment and f"Marker: {comment}",
                NO_RESPONSE if is_blank else result.answer,
            ]
            yield "\n\n".join(paragraph for paragraph in paragraphs if paragraph)

    def _collect_feedback(self, status: GradeStatus) -> tuple[float, list[_PartFeedback]]:
        """Return the sum of the final scores less the late penalty, and each part's feedback."""
        if status.state is GradeState.NOT_GRADED:
            return 0, []
        grades = self._repository.get_grades(status.submission)
        rows = self._repository.get_comments(status.submission)
        comments = {key: row.manual_comment for key, row in rows.items()}
        items = [
            (
                part,
                grades[part.key],
                # There is no record if nbgrader graded it and `autograded/` has been removed.
                status.record.get_cell_result(part.key) if status.record else CellResult(None, ""),
                "\n\n".join(filter(None, map(comments.get, part.comment_keys))),
            )
            for part in self._parts
            if part.key in grades
        ]
        score = sum(grade.score for grade in grades.values() if not grade.needs_manual_grade)
        return max(0, score - status.late_penalty), items
