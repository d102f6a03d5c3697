"""Parse numbers as spreadsheets write them, and classify the cells that hold none."""

import math
import re
from collections.abc import Iterable

import numpy as np

from rnnlab.errors import RnnlabError
from rnnlab.types import Array

Column = dict[int, str]  # line number -> cell

MISSING_VALUES = {
    "",
    "na",
    "n/a",
    "#n/a",
    "#nv",
    "nan",
    "null",
    "none",
    "-",
    "--",
    "–",
    "—",
    "..",
    "?",
}
MAX_CELL_LENGTH = 60  # characters in a number or a date
_UNIT_PATTERN = re.compile(r"(?:US|R|A|C)?[$€£¥₹₩₽₺₪%]|\b(?:USD|EUR|GBP|CHF|kr|zł|Kč)\b\.?")
_SIGN_TRANSLATION = str.maketrans("−–’\u00a0\u202f\u2009－＋．，％￥", "--'   -+.,%¥")
_NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{2,3}})*[{group} ']\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_TO_PYTHON_SYNTAX = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_DATE_PATTERN = re.compile(
    r"\d[-/.] ?\d\d?[-/.] ?\d|\d:\d\d|^\d{4}[-/ ]?[QWM]?\d\d?$|^(Q\d|\d\d?)[-/ ]\d{4}$|^\d{4}年"
    r"|^(\w+, )?(\d\d?\w{0,2}\.?[- /])?[^\W\d]{3,9}\.?[- /](\d\d?\w{0,2},? )?(\d\d|\d{4})$"
)


def quote_cell(cell: str) -> str:
    """Return `cell` in quotes for an error message, shortened to 40 characters."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")


def is_missing(cell: str) -> bool:
    """Return whether `cell` is blank or marks a missing value."""
    return _UNIT_PATTERN.sub("", cell).strip().lower() in MISSING_VALUES


def parse_number(cell: str, decimal: str) -> float | None:
    """Parse `cell` with the decimal mark `decimal`, or return None. 12% is 12; (12) is -12."""
    if len(cell) > MAX_CELL_LENGTH:
        return None
    if not _NUMBER_PATTERNS[decimal].fullmatch(cell):
        cell = _UNIT_PATTERN.sub("", cell.translate(_SIGN_TRANSLATION)).strip().removeprefix("'")
        cell = re.sub(r"^(?:\((.*)\)|- (.*)|(.*)-)$", lambda m: "-" + m[0].strip("()- "), cell)
        if not _NUMBER_PATTERNS[decimal].fullmatch(cell):
            return None
    value = float(cell.translate(_TO_PYTHON_SYNTAX[decimal]))
    return value if math.isfinite(value) else None


def classify_cell(cell: str) -> str:
    """Return "number", "date", "missing" or "text"."""
    if parse_number(cell, ".") is not None or parse_number(cell, ",") is not None:
        return "number"
    if is_missing(cell):
        return "missing"
    return "date" if len(cell) <= MAX_CELL_LENGTH and _DATE_PATTERN.search(cell) else "text"


def parse_numbers(column: Column, decimal: str | None, other_cells: Iterable[str] = ()) -> Array:
    """Return the values of `column`. If its decimal mark is ambiguous, `other_cells` decide."""
    values_by_mark, failures = {}, []
    for mark in decimal or ".,":
        values = []
        for line, cell in column.items():
            if (value := parse_number(cell, mark)) is None:
                failures.append((line, cell, mark))
                break
            values.append(value)
        else:
            values_by_mark[mark] = np.array(values)
    if not values_by_mark:
        line, cell, mark = max(failures)
        if is_missing(cell):
            raise RnnlabError(
                f"Line {line} has a missing value ({quote_cell(cell) if cell else 'a blank'}). "
                'Fill it in, or delete the row and pass gaps="join".'
            )
        if classify_cell(cell) == "number":
            raise RnnlabError(
                f"Line {line} has {quote_cell(cell)}, but the column's decimal mark is {mark!r}. "
                "Write all its numbers in one way."
            )
        raise RnnlabError(
            f"Line {line} has {quote_cell(cell)}, which is not a number. "
            f"Correct it, or choose another column with column=."
        )
    if len(values_by_mark) == 2 and (differs := values_by_mark["."] != values_by_mark[","]).any():
        marks = {
            mark
            for cell in other_cells
            for mark, other_mark in [(".", ","), (",", ".")]
            if parse_number(cell, mark) is not None and parse_number(cell, other_mark) is None
        }
        if len(marks) == 1:
            return values_by_mark[marks.pop()]
        line, cell = list(column.items())[differs.argmax()]
        raise RnnlabError(
            f"Line {line} has {quote_cell(cell)}, which could be {parse_number(cell, '.'):.12g} or "
            f"{parse_number(cell, ','):.12g}. "
            'Pass decimal="." for the first or decimal="," otherwise.'
        )
    return next(iter(values_by_mark.values()))
