"""Parse a submitted notebook without trusting its structure."""

import json
import re
from typing import Any, NamedTuple, TypeVar

import nbformat

from rnncourse.submissions.read_errors import ReadFailure, create_read_error

T = TypeVar("T")
MAX_NESTING_DEPTH = 100  # a notebook with widgets or plotly figures reaches about 15
MAX_CELL_COUNT = 5000
MAX_CODE_CHARACTERS = 1 << 20


class Cell(NamedTuple):
    """A submitted cell. A field that was missing or had the wrong type is empty."""

    cell_type: str
    source: str
    id: str
    grade_id: str
    attachments: dict[str, Any]
    outputs: list[Any]
    tags: tuple[str, ...] = ()


class Notebook(NamedTuple):
    """A submitted notebook."""

    cells: list[Cell]
    python_version: tuple[int, ...]  # of the kernel that it was saved with; () if unknown


def parse_notebook(data: bytes, path: str = "") -> Notebook:
    """Parse the .ipynb file `data`, or raise an UnreadableSubmissionError that names `path`."""
    if not data.strip():
        raise create_read_error(ReadFailure.EMPTY_FILE, path)
    if data.startswith(b"%PDF"):
        raise create_read_error(ReadFailure.PDF, path)
    try:
        document = json.loads(data)
        _check_nesting_depth(document)
    except RecursionError:
        raise create_read_error(
            ReadFailure.NESTING_TOO_DEEP, path, max_depth=MAX_NESTING_DEPTH
        ) from None
    except ValueError:
        starts_as_json = data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")
        reason = ReadFailure.DAMAGED_NOTEBOOK if starts_as_json else ReadFailure.NOT_A_NOTEBOOK
        raise create_read_error(reason, path) from None
    is_old_format = get_field(document, list, "worksheets")
    return parse_document(_upgrade_document(document, path) if is_old_format else document, path)


def parse_script(data: bytes, path: str = "") -> Notebook:
    """Parse `data`, a notebook that was exported as a .py file. Errors name `path`."""
    import jupytext  # slow to load, and seldom needed

    _check_code_size(len(data), path)
    document = jupytext.reads(data.decode("utf-8-sig", "replace"), fmt="py:percent")
    return parse_document(document, path)


def parse_document(document: object, path: str = "") -> Notebook:
    """Convert `document`, the decoded JSON of a notebook in nbformat 4. Errors name `path`."""
    raw_cells = get_field(document, list, "cells")
    if not raw_cells:
        raise create_read_error(ReadFailure.NO_CELLS, path)
    if len(raw_cells) > MAX_CELL_COUNT:
        raise create_read_error(
            ReadFailure.TOO_MANY_CELLS, path, count=len(raw_cells), max_count=MAX_CELL_COUNT
        )
    cells = [
        Cell(
            get_field(cell, str, "cell_type"),
            get_text(cell, "source"),
            get_field(cell, str, "id") or get_field(cell, str, "metadata", "id"),
            get_field(cell, str, "metadata", "nbgrader", "grade_id"),
            get_field(cell, dict, "attachments"),
            get_field(cell, list, "outputs"),
            tuple(tag for tag in get_field(cell, list, "metadata", "tags") if isinstance(tag, str)),
        )
        for cell in raw_cells
    ]
    _check_code_size(sum(len(cell.source) for cell in cells if cell.cell_type == "code"), path)
    version = get_field(document, str, "metadata", "language_info", "version")
    return Notebook(cells, tuple(map(int, re.findall(r"\d{1,3}", version[:20]))))


def get_field(node: object, field_type: type[T], *keys: str) -> T:
    """Return the value in `node` at the path `keys` if it is a `field_type`, or an empty one."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, field_type) else field_type()


def get_text(node: object, *keys: str) -> str:
    """Return the text in `node` at the path `keys`, which is a string or a list of lines.

    Line endings become LF, and characters that UTF-8 cannot encode are replaced.
    """
    lines = get_field(node, list, *keys) or [get_field(node, str, *keys)]
    text = "".join([line for line in lines if isinstance(line, str)])
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


def _upgrade_document(document: object, path: str) -> object:
    """Convert nbformat 2 or 3, which keeps its cells in worksheets, to nbformat 4."""
    try:
        upgraded = nbformat.convert(nbformat.reader.reads(json.dumps(document)), 4)
        for cell in upgraded.cells:
            cell.pop("id", None)  # random, so the same file would not give the same cells
    except Exception:  # nbformat trusts the document's structure
        raise create_read_error(ReadFailure.DAMAGED_NOTEBOOK, path) from None
    return upgraded


def _check_nesting_depth(document: object) -> None:
    """Raise RecursionError beyond MAX_NESTING_DEPTH, as `json` does at its own, higher limit."""
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_NESTING_DEPTH):
        contents = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for values in contents for child in values if type(child) in (dict, list)]
        if not level:
            return
    raise RecursionError


def _check_code_size(size: int, path: str) -> None:
    if size > MAX_CODE_CHARACTERS:
        raise create_read_error(
            ReadFailure.TOO_MUCH_CODE, path, size=size, max_size=MAX_CODE_CHARACTERS
        )
