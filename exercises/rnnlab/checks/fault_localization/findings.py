"""What fault localization reports, as records, as text and as HTML."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from html import escape
from textwrap import dedent, indent
from typing import NamedTuple

from rnnlab.checks.task_cases import Task

MAX_FINDINGS = 3
_MAX_QUOTED_LINES = 5
_MAX_TEXT_LENGTH = 300  # characters of a quoted line, and of a deserialized detail
_SOURCE_STYLE = "font-size:13px;line-height:1.4;white-space:pre-wrap;overflow-wrap:anywhere"
_MARK_STYLE = "background-color:#ffd9b8;color:#22272e"


class ValueFault(StrEnum):
    """What is wrong with a value. The values are stored in the gradebook."""

    OTHER = "other"
    SHAPE = "shape"
    SIGN = "sign"
    FACTOR = "factor"
    ORDER = "order"
    OFF_BY_ONE = "off_by_one"
    MISSING_INPUT = "missing_input"
    INPUT_MODIFIED = "input_modified"


class Finding(NamedTuple):
    """One bug, between two lines of a cell that are counted from 1."""

    first_line: int
    last_line: int
    wrong_outputs: tuple[str, ...] = ()  # with the other bugs repaired
    fault: ValueFault = ValueFault.OTHER
    detail: str = ""  # a sentence on `fault`, for display only
    mistake_id: str | None = None


def split_lines(source: str) -> list[str]:
    """Split `source` where Python counts a new line, which `str.splitlines` does not."""
    return source.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def format_findings(
    source: str, findings: Sequence[Finding], hints: Mapping[str, str]
) -> list[str]:
    """Return a paragraph for each of `findings` in the cell `source`. `hints` are by mistake id."""
    paragraphs = []
    for finding in findings:
        sentences = [_format_proof(findings)] if finding is findings[0] else []
        sentences += [finding.detail] if finding.detail else []
        sentences += [hints[finding.mistake_id]] if finding.mistake_id else []
        quotation = _quote_lines(split_lines(source)[finding.first_line - 1 : finding.last_line])
        heading = f"{_format_range(finding).capitalize()}:{quotation}"
        paragraphs.append("\n".join([heading, *(indent(text, "  ") for text in sentences)]))
    return paragraphs


def render_source(source: str, findings: Sequence[Finding]) -> str:
    """Return the cell `source` as HTML, with line numbers and the lines of `findings` marked."""
    rows = []
    for number, line in enumerate(split_lines(source.rstrip()), 1):
        is_marked = any(item.first_line <= number <= item.last_line for item in findings)
        row = escape(f"{'▶' if is_marked else ' '}{number:3}  {line}")
        rows.append(f'<mark style="{_MARK_STYLE}">{row}</mark>' if is_marked else row)
    return f'<pre style="{_SOURCE_STYLE}">' + "\n".join(rows) + "</pre>"


def deserialize_finding(data: object, task: Task, source: str) -> Finding:
    """Rebuild a finding in the cell `source` from untrusted `data`, or raise ValueError."""
    match data:
        case (int(first), int(last), tuple(outputs), str(fault), str(detail), mistake_id) if (
            1 <= first <= last <= len(split_lines(source))
            and mistake_id in (None, *(mistake.id for mistake in task.mistakes))
        ):
            names = tuple(name for name in task.output_names if name in map(str, outputs))
            detail = " ".join(detail.split())[:_MAX_TEXT_LENGTH]
            return Finding(first, last, names, ValueFault(fault), detail, mistake_id)
    raise ValueError("data is not a serialized Finding")


def _format_range(finding: Finding) -> str:
    first, last = finding.first_line, finding.last_line
    return f"line {first}" if first == last else f"lines {first}-{last}"


def _format_proof(findings: Sequence[Finding]) -> str:
    if len(findings) == 1:
        return "With the right value here, everything else is right."
    others = " and ".join(map(_format_range, findings[1:]))
    return f"With the right value here and at {others}, everything else is right."


def _quote_lines(lines: list[str]) -> str:
    lines = [line[:_MAX_TEXT_LENGTH] for line in lines]
    if len(lines) == 1:
        return f" {lines[0].strip()}"
    if len(lines) > _MAX_QUOTED_LINES:
        margin = lines[0].removesuffix(lines[0].lstrip())
        lines = [*lines[:2], f"{margin}...", *lines[-2:]]
    return "\n" + indent(dedent("\n".join(lines)), "    | ", lambda line: True)
