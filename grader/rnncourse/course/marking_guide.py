"""`marking/A.md`: the questions and model answers in `source/`, with the instructor's notes."""

import re
from itertools import pairwise
from pathlib import Path

from nbformat import NotebookNode
from nbgrader import utils

from rnncourse.authoring.marking_guide_format import (
    GuideSection,
    format_guide,
    generate_guide,
    parse_guide,
)
from rnncourse.course.assignment import normalize_first_line
from rnncourse.course.course import Course
from rnncourse.storage.file_operations import archive_path, write_atomically


def get_guide_path(course: Course, name: str) -> Path:
    """Return the path of the marking guide of the assignment `name`."""
    return course.root / "marking" / f"{name}.md"


def update_marking_guide(course: Course, name: str, notebook: NotebookNode) -> list[str]:
    """Regenerate the guide if a question or model answer in `notebook` is not in it.

    The marking notes are carried over, and a guide with other edits is kept in `earlier/`.
    Return the lines to print.
    """
    path = get_guide_path(course, name)
    old_text = path.read_text("utf-8-sig", "replace") if path.exists() else generate_guide(name)
    questions = [
        (question.source.strip(), answer.source.strip())
        for question, answer in pairwise(notebook.cells)
        if utils.is_grade(answer) and utils.is_solution(answer)
    ]
    old_sections = parse_guide(old_text)
    notes = _match_notes([question for question, _ in questions], old_sections)
    sections = [GuideSection(*pair, note) for pair, note in zip(questions, notes)]
    if path.exists() and _normalize_sections(sections) == _normalize_sections(old_sections):
        return []
    lines = []
    if path.exists() and old_text != generate_guide(name):
        archive = archive_path(path, course.root / "earlier" / name).relative_to(course.root)
        lines = [f"marking/{path.name} now follows source/. The previous guide is {archive}."]
    write_atomically(path, format_guide(name, sections).encode())
    return lines


def _match_notes(questions: list[str], old_sections: list[GuideSection]) -> list[str]:
    """Return each question's notes: by heading, or in order if only headings have changed."""
    notes = {normalize_first_line(section.question): section.notes for section in old_sections}
    headings = [normalize_first_line(question) for question in questions]
    new_headings = [heading for heading in headings if heading not in notes]
    old_headings = [heading for heading in notes if heading not in headings]
    if len(new_headings) == len(old_headings):
        notes |= {new: notes[old] for new, old in zip(new_headings, old_headings)}
    return [notes.get(heading, "") for heading in headings]


def _normalize_sections(sections: list[GuideSection]) -> list[str]:
    """Return the sections' text without link targets, heading levels and spacing."""
    texts = (f"{section.question} {section.model_answer}" for section in sections)
    return [re.sub(r"\]\([^()\s]*\)|[\[\]#\s]", "", text) for text in texts]
