"""Extract the written answers from a submitted notebook, and render them for formgrader."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from textwrap import indent
from typing import NamedTuple

from rnncourse.course.assignment import (
    POINTS_PATTERN,
    Assignment,
    WrittenQuestion,
    normalize_first_line,
)
from rnncourse.submissions.images import Attachments, Image, decode_bundle, extract_images
from rnncourse.submissions.markdown_sanitizer import (
    InertRenderer,
    format_cell_source,
    format_code,
    format_notice,
)
from rnncourse.submissions.notebook_parser import Cell, get_text
from rnncourse.submissions.output_sanitizer import render_outputs

MAX_ANSWER_CHARACTERS = 100_000  # not counting images; a long answer has 3,000
# Part of the identities that gradebooks store, so it must not change. The notice that formgrader
# displays is in `_create_answer`.
_TRUNCATION_MARKER = (
    "This answer is truncated at 100,000 characters. The submitted notebook has all of it."
)
_STUB = re.compile(r"YOUR ANSWER HERE|# YOUR CODE HERE\s+raise NotImplementedError\(\)")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\n]+")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\s]*\)")


class WrittenAnswer(NamedTuple):
    """A student's answer to one written question."""

    text: str  # with a name in place of each inline image
    images: list[Image]
    identity: str  # stored; changes when the text or an image does; empty for a blank answer
    source: str  # of a Markdown cell that is safe to display in formgrader


class _Fragment(NamedTuple):
    """One cell's contribution to an answer."""

    text: str
    attachments: Attachments


def extract_answers(
    cells: list[Cell],
    assignment: Assignment,
    files: Mapping[str, bytes] | None = None,
    notebook_path: str = "",
) -> dict[str, WrittenAnswer]:
    """Return the answers in `cells` by grade id. An answer that is not found is left out.

    Image paths are resolved in `files`, in which the notebook is at `notebook_path`.
    """
    answers = {}
    first_lines = [normalize_first_line(cell.source) for cell in cells]
    released_ids = {cell.get("id") for cell in assignment.released.cells}
    for question in assignment.questions:
        prompt_cells, answer_cells = _find_cells(cells, first_lines, question, assignment)
        code_cells = [
            c for c in answer_cells if c.cell_type == "code" and c.grade_id != question.id
        ]
        fragments = [
            _Fragment(*extract_images(_remove_stub(cell, question), cell.attachments))
            for cell in answer_cells
            if cell.cell_type != "code" or cell.grade_id == question.id
        ]
        additions = [
            _Fragment(*extract_images(_extract_added_text(cell, question), cell.attachments))
            for cell in prompt_cells
        ]
        if not any(fragment.text for fragment in fragments):
            fragments, additions = fragments + additions, []
        has_text = any(fragment.text for fragment in fragments)
        if not has_text:  # the answer may be comments in a code cell
            fragments += [
                _Fragment(indent(_remove_stub(c, question), "    "), {}) for c in code_cells
            ]
        if answer_cells or has_text:
            added_cells = [
                cell
                for cell in code_cells
                if cell.id not in released_ids
                and not assignment.task_definition_pattern.search(cell.source)
            ]
            renderer = InertRenderer(files or {}, notebook_path)
            context = _render_context(renderer, additions, added_cells, include_code=has_text)
            answers[question.id] = _create_answer(renderer, fragments, context, answer_cells)
    return answers


def is_truncated(identity: str | None) -> bool:
    """Return whether the stored `identity` is that of an answer over MAX_ANSWER_CHARACTERS."""
    return _TRUNCATION_MARKER in (identity or "")


def _find_cells(
    cells: list[Cell], first_lines: list[str], question: WrittenQuestion, assignment: Assignment
) -> tuple[list[Cell], list[Cell]]:
    """Return the cells that start with the heading of `question`, and the cells of its answer.

    An answer runs from the heading, or from a cell with its id, to the next released cell.
    """
    indices = {index for index, cell in enumerate(cells) if question.id in (cell.grade_id, cell.id)}
    headings = [
        index for index, line in enumerate(first_lines) if line and line == question.heading
    ]
    for start in [*headings, *indices]:
        for index in range(start + 1, len(cells)):
            if first_lines[index] in assignment.released_first_lines or index in indices:
                break
            indices.add(index)
    return [cells[index] for index in headings], [cells[index] for index in sorted(indices)]


def _create_answer(
    renderer: InertRenderer, fragments: list[_Fragment], context: Iterator[str], cells: list[Cell]
) -> WrittenAnswer:
    """Render `fragments` and then `context`, which is HTML that the answer's identity ignores."""
    unique_fragments = {(f.text, *f.attachments.items()): f for f in fragments}.values()
    html, remaining_length = "", MAX_ANSWER_CHARACTERS
    # Each is rendered separately, since cells reuse attachment names such as image.png.
    for text, attachments in unique_fragments:
        if text or attachments:
            html += renderer.render_cell(text[: max(remaining_length, 0)], attachments)
            remaining_length -= len(text)
    images = list(renderer.displayed_images)
    text = "\n\n".join(dict.fromkeys(fragment.text for fragment in fragments if fragment.text))
    if remaining_length < 0:
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        text = f"{text[:MAX_ANSWER_CHARACTERS]}\n\n[{_TRUNCATION_MARKER} ({digest})]"
        notice = format_notice(
            f"This answer is truncated at {MAX_ANSWER_CHARACTERS:,} characters. "
            "The submitted notebook has all of it."
        )
        html = f"<p>{notice}</p>{html}<p>{notice}</p>"
    identity = text
    if digest := _hash_images(cells, images):
        identity += f"\n\n(with images, {digest})"
    elif html and not text:
        identity = "(an attachment that cannot be displayed)"
    return WrittenAnswer(text, images, identity, format_cell_source(html + "".join(context), text))


def _hash_images(cells: list[Cell], displayed_images: list[Image]) -> str:
    """Return a digest of an answer's images, or "" if it has none.

    Gradebooks store it, so its value for raster attachments alone must never change.
    """
    bundles = {
        name: bundle
        for cell in cells
        for name, attachment in cell.attachments.items()
        if (bundle := _select_raster_data(attachment))
    }
    attached_images = set(map(decode_bundle, bundles.values()))
    others = "".join(
        hashlib.sha256(image.data).hexdigest()[:8]
        for image in displayed_images
        if image not in attached_images
    )
    digest = hashlib.sha256(f"{bundles!r}{others}".encode()).hexdigest()[:8]
    return digest if bundles or others else ""


def _select_raster_data(bundle: object) -> dict[str, str]:
    return {
        mime_type: data
        for mime_type in ("image/png", "image/jpeg", "image/gif")
        if _BASE64.fullmatch(data := get_text(bundle, mime_type))
    }


def _render_context(
    renderer: InertRenderer, additions: list[_Fragment], code_cells: list[Cell], include_code: bool
) -> Iterator[str]:
    """Yield the HTML of `additions` to the question's cell, and of the answer's `code_cells`."""
    for text, attachments in additions[:1]:  # any others are duplicated cells
        if text or attachments:
            yield "<hr><p><small>Added to the question's cell:</small></p>"
            yield renderer.render_cell(text[:MAX_ANSWER_CHARACTERS], attachments)
    for cell in code_cells:
        if include_code and cell.source.strip():
            yield f"<hr>{format_code(cell.source)}"
        yield render_outputs(cell)


def _remove_stub(cell: Cell, question: WrittenQuestion) -> str:
    source = cell.source.strip()
    return "" if source == question.stub else _STUB.sub("", source).strip()


def _extract_added_text(cell: Cell, question: WrittenQuestion) -> str:
    """Return the lines that the student added to `cell`, which holds the prompt of `question`."""
    if cell.source == question.prompt:
        return ""
    prompt_lines = set(_normalize_prompt(question.prompt).splitlines())
    lines = _STUB.sub("", cell.source).splitlines()
    return "\n".join(line for line in lines if _normalize_prompt(line) not in prompt_lines).strip()


def _normalize_prompt(text: str) -> str:
    """Remove the points and link targets, which may have changed since the release."""
    return POINTS_PATTERN.sub("", _LINK.sub(r"\1", text))
