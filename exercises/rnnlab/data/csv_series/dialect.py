"""Detect the separator of a CSV file, and split its text into rows and cells."""

import csv
import io
import re
import unicodedata
from itertools import chain, islice

from rnnlab.data.csv_rows import split_rows
from rnnlab.data.csv_series.number_parsing import Column, classify_cell, quote_cell
from rnnlab.errors import RnnlabError

Rows = dict[int, list[str]]  # by line number

MAX_COLUMNS, _MAX_ROW_LINES = 1_000, 20
SAMPLE_ROW_COUNT = 200  # the rows from which the layout is detected


def read_rows(text: str, separator: str, last_line: int | None = None) -> Rows:
    """Return the non-empty rows of `text`, up to the line `last_line`."""
    lines = islice(io.StringIO(text), None if last_line is None else max(last_line, 0))
    padded = chain(lines, "\n" * (_MAX_ROW_LINES + 1))  # so an unclosed quote passes the limit
    rows = {}
    for line, row in split_rows(padded, separator, max_row_lines=_MAX_ROW_LINES):
        if len(row) > MAX_COLUMNS:
            raise RnnlabError(
                f"Line {line} has {len(row):,} cells, over the limit of {MAX_COLUMNS:,} columns."
            )
        rows[line] = row
    return rows


def find_separator(text: str, decimal: str | None) -> str:
    """Return the separator that leaves the most characters in numbers and dates."""
    head = "\n".join(text[:100_000].split("\n")[:SAMPLE_ROW_COUNT])
    tables = {
        separator: list(csv.reader(io.StringIO(head), delimiter=separator)) for separator in ";\t|,"
    }

    def score_separator(separator: str) -> int:
        cells = (cell.strip() for row in tables[separator] for cell in row)
        return sum(
            len(cell) for cell in cells if classify_cell(cell) == "number" or _is_one_date(cell)
        )

    best = max(
        tables,
        key=lambda separator: (
            score_separator(separator),
            sum(map(len, tables[separator])) * (separator != ","),
        ),
    )
    rows = [(line, row) for line, row in enumerate(tables[","], 1) if any(row)]
    body = [(line, row) for line, row in rows if classify_cell(row[0].strip()) == "number"]
    if any(len(row) > 1 for row in tables[best][len(tables[best]) // 2 :]) or not body:
        return best
    # What is left is one column, unless 1,5 is two cells.
    header_rows = [row for line, row in rows if line < body[0][0]]
    if header_rows:
        return "," if len(header_rows[-1]) > 1 and all(len(row) > 1 for _, row in body) else best
    if decimal is None and all(len(row) == 2 for _, row in body):
        raise RnnlabError(
            f"Line {body[0][0]} has {quote_cell(','.join(body[0][1]))}, which could be "
            'one number or two. Pass separator=";" for one or separator="," for two.'
        )
    return best


def _is_one_date(cell: str) -> bool:
    return classify_cell(cell) == "date" and not re.search(r"[;\t|,]", cell)


def get_cell(row: list[str], index: int) -> str:
    """Return the cell at `index`, or "" if `row` is shorter."""
    return row[index] if index < len(row) else ""


def get_column(rows: Rows, index: int) -> Column:
    """Return the cells at `index`, by line number."""
    return {line: get_cell(row, index) for line, row in rows.items()}


def normalize_name(name: str) -> str:
    """Return a column name in lower case, with single spaces and composed accents."""
    return " ".join(unicodedata.normalize("NFC", name.casefold()).split())
