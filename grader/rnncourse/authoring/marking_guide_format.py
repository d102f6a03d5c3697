"""Generate, format and parse a marking guide.

It is a separate file because nbgrader prints a notebook's mark schemes in students' feedback.
"""

import re
from typing import NamedTuple

from rnncourse.authoring.book_links import rewrite_links_for_site
from rnncourse.authoring.exercise_notebooks import ExerciseTextError, read_exercise_cells

_ANSWER_HEADING, _NOTES_HEADING = "### Model answer", "### Marking"


class GuideSection(NamedTuple):
    """The Markdown for one written question."""

    question: str  # its first line is its heading
    model_answer: str
    notes: str


def generate_guide(assignment_name: str) -> str:
    """Return the guide to `assignment_name`, from its exercise text."""
    cells, sections = read_exercise_cells(assignment_name), []
    for index, answer in enumerate(cells):
        if "answer" not in answer.metadata:
            continue
        question, notes = cells[index - 1], cells[index + 1 : index + 2]
        if not (question.source.startswith("### ") and notes and "marking" in notes[0].metadata):
            raise ExerciseTextError(
                f"In {assignment_name}.md, the answer {answer.metadata.answer!r} must follow a "
                "cell that starts with a ### heading, and precede a region with marking=true."
            )
        sections.append(GuideSection(question.source, answer.source, notes[0].source))
    return rewrite_links_for_site(format_guide(assignment_name, sections), None)


def format_guide(assignment_name: str, sections: list[GuideSection]) -> str:
    """Return `sections` as Markdown, in which only a question has a second-level heading."""
    parts = [
        f"# Marker's guide to {assignment_name}",
        "For markers only: it holds the model answers.",
    ]
    for question, model_answer, notes in sections:
        question, model_answer = (
            re.sub(r"(?m)^## ", "### ", text) for text in (question.lstrip("# "), model_answer)
        )
        parts += [f"## {question}", _ANSWER_HEADING, model_answer, _NOTES_HEADING, notes]
    return "\n\n".join(parts) + "\n"


def parse_guide(text: str) -> list[GuideSection]:
    """Parse `text`, an output of `format_guide` that an instructor may have edited."""
    sections = []
    for section in re.split(r"(?m)^(?=## )", text)[1:]:
        question, _, remainder = section.partition(f"\n{_ANSWER_HEADING}\n")
        model_answer, _, notes = remainder.partition(f"\n{_NOTES_HEADING}\n")
        sections.append(GuideSection(question.strip(), model_answer.strip(), notes.strip()))
    return sections
