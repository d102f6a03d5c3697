"""Locate the table among a file's rows: its header, its footer and the selected column."""

import re
from collections import Counter
from itertools import islice, takewhile

from rnnlab.data.csv_series.dialect import SAMPLE_ROW_COUNT, Rows, get_cell, normalize_name
from rnnlab.data.csv_series.number_parsing import classify_cell, quote_cell
from rnnlab.errors import RnnlabError

DATA_KINDS = ("number", "date")
_TOTAL_PATTERN = re.compile(
    r"(grand |sub)?(total\w*|sum|summe|somme|suma|gesamt\w*|average|mean)\b", re.I
)


def find_table(
    rows: Rows, header: int | None, column: str | int | None
) -> tuple[list[str], list[str], Rows]:
    """Return the columns' names, their kinds, and the rows below the header."""
    sample = {
        line: list(map(classify_cell, row)) for line, row in islice(rows.items(), SAMPLE_ROW_COUNT)
    }
    lower_rows = list(sample.values())[len(sample) // 4 :]
    kinds = []
    for i in range(max(map(len, lower_rows), default=0)):
        counts = Counter(row[i] for row in lower_rows if get_cell(row, i) not in ("", "missing"))
        kinds.append(counts.most_common(1)[0][0] if counts else "missing")
    data_columns = [i for i, kind in enumerate(kinds) if kind in DATA_KINDS]
    if not rows:
        raise RnnlabError("The file is empty. Save it as CSV with one value in each row.")
    if not data_columns:
        middle = list(sample)[len(sample) // 2]
        row_text = " | ".join(rows[middle])
        raise RnnlabError(
            f"The file has no column of numbers: line {middle} has {quote_cell(row_text)}. "
            f"Save the values as plain numbers, or pass separator=."
        )

    def is_leading_line(line: int) -> bool:
        row, index = sample[line], data_columns[0]
        return get_cell(row, index) != kinds[index] or (len(row) == 1 and len(kinds) > 1)

    leading_lines = list(takewhile(is_leading_line, sample))
    if header is None:

        def score_header_row(line: int) -> tuple[int, bool, int]:
            filled_count = sum(
                get_cell(sample[line], i) not in ("", "missing") for i in data_columns
            )
            return (
                filled_count,
                normalize_name(str(column)) in map(normalize_name, rows[line]),
                line,
            )

        candidate_lines = [
            line
            for line in leading_lines
            if len(rows[line]) >= min(2, len(kinds))
            and any(get_cell(sample[line], i) in ("text", "date") for i in data_columns)
        ]
        header = max(candidate_lines, key=score_header_row, default=0)
    elif header and header not in rows:
        raise RnnlabError(f"header={header!r} is not the number of a line that holds column names.")
    # Titles and units are skipped, but no row below the header that may be one of the data.
    skipped_lines = [
        line
        for line in (leading_lines if len(data_columns) > 1 or not header else [])
        if set(DATA_KINDS).isdisjoint(sample[line])
        and (len(kinds) > 1 or sample[line] != ["missing"])
    ]
    body = {line: row for line, row in rows.items() if line > header and line not in skipped_lines}
    names = rows.get(header, [])
    width = max(len(names), len(kinds))
    usual_width = Counter(map(len, lower_rows)).most_common(1)[0][0]
    for line, row in body.items():
        if len(row) > max(len(names), usual_width) and classify_cell(row[-1]) == "number":
            raise RnnlabError(
                f"Line {line} has more cells than the table has columns, ending in "
                f"{quote_cell(row[-1])}. Name that column, or quote numbers that have a comma."
            )
    return (
        [get_cell(names, i) for i in range(width)],
        kinds + ["missing"] * (width - len(kinds)),
        body,
    )


def select_column(
    column: str | int | None, names: list[str], kinds: list[str], time_columns: list[int]
) -> int:
    """Return the index of `column`, a name or a number from 1. None selects the only candidate."""
    if column is None:
        candidates = [i for i in range(len(kinds)) if i not in time_columns]
        matches = [i for i in candidates if kinds[i] == "number"] or [
            i for i in candidates if kinds[i] == "text"
        ]
        cause = "The file has " + ("several columns" if matches else "no column") + " to forecast"
    else:
        matches = [i for i, name in enumerate(names) if name == column] or [
            i for i, name in enumerate(names) if normalize_name(name) == normalize_name(str(column))
        ]
        if not matches or isinstance(column, int):
            matches = [i for i in range(len(names)) if str(i + 1) == str(column).strip()] or matches
        cause = f"The file has {'more than one' if matches else 'no'} column {column!r}"
    if len(matches) == 1:
        return matches[0]
    choices = [
        f"{i} {quote_cell(name) if name else '(no name)'}" for i, name in enumerate(names[:30], 1)
    ]
    raise RnnlabError(
        f"{cause}. Pass column= with a name or number from: "
        f"{', '.join(choices)}{', ...' * (len(names) > 30)}."
    )


def drop_footer(rows: Rows) -> int | None:
    """Remove labelled totals and footnotes from the end of `rows`. Return the last line left."""
    lines = list(rows)
    first = rows[lines[0]] if lines else []
    while lines:
        row = rows[lines[-1]]
        is_total = any(
            _TOTAL_PATTERN.match(cell) and not _TOTAL_PATTERN.match(get_cell(first, i))
            for i, cell in enumerate(row)
        )
        is_footnote = len(row) == 1 < len(first) and classify_cell(
            row[0]
        ) == "text" != classify_cell(first[0])
        if not (is_total or is_footnote):
            return lines[-1]
        del rows[lines.pop()]
    return None
