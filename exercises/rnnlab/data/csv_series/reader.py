"""`read_series`: one column of a CSV file as a Series."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from rnnlab.data.csv_series.dialect import (
    SAMPLE_ROW_COUNT,
    find_separator,
    get_cell,
    get_column,
    read_rows,
)
from rnnlab.data.csv_series.header_detection import drop_footer, find_table, select_column
from rnnlab.data.csv_series.number_parsing import Column, parse_numbers, quote_cell
from rnnlab.data.csv_series.time_columns import find_time_columns, sort_by_time
from rnnlab.data.series import Series
from rnnlab.data.text_encodings import read_text_file
from rnnlab.errors import RnnlabError
from rnnlab.types import Array

MIN_VALUES, MAX_ROWS, MAX_BYTES = 30, 1_000_000, 100_000_000


def read_series(
    path: str | Path,
    column: str | int | None = None,
    *,
    decimal: str | None = None,
    separator: str | None = None,
    dates: str | None = None,
    order: str = "time",
    gaps: str = "refuse",
    header: int | None = None,
    last_line: int | None = None,
    encoding: str | None = None,
) -> Series:
    """Read `column`, a name or a number from 1, oldest first and split in time 70/15/15.

    `times` counts the values from 0. The options are for files that are ambiguous:
    decimal is "." or ","; separator is the character between cells; dates is "dmy", "mdy" or
    "ymd"; order="file" ignores the dates and keeps the rows as they stand; gaps="join" treats
    the rows as consecutive steps even if dates are missing between them; header is the line with
    the column names, or 0 for none; last_line is the last line of data; encoding is a name such as
    "cp1252". If the file is not UTF-8 and encoding is None, the guessed encoding is printed.
    """
    for option, value, allowed in [
        ("decimal", decimal, (None, ".", ",")),
        ("separator", separator, (None, ",", ";", "\t", "|", " ")),
        ("dates", dates, (None, "dmy", "mdy", "ymd")),
        ("order", order, ("time", "file")),
        ("gaps", gaps, ("refuse", "join")),
    ]:
        if value not in allowed:
            raise RnnlabError(f"{option}= is {value!r}, but must be one of {allowed}.")
    with _open_csv(Path(path).expanduser(), encoding) as text:
        if declared := re.match(r'"?sep=([^\n"])"?[,;\t]*\n', text, re.I):
            text, separator = text[declared.end() - 1 :], separator or declared[1]
        rows = read_rows(text, separator or find_separator(text, decimal), last_line)
        names, kinds, rows = find_table(rows, header, column)
        time_columns = find_time_columns(rows, names, kinds)
        column_index = select_column(column, names, kinds, time_columns)
        time_columns = [i for i in time_columns if i != column_index]

        end_line = drop_footer(rows) if last_line is None else None
        cells = get_column(rows, column_index)
        if len(names) == 1 and cells and gaps == "refuse":  # a blank cell is an empty line
            _refuse_blank_lines(cells)
        other_cells = (cell for row in islice(rows.values(), 10 * SAMPLE_ROW_COUNT) for cell in row)
        values = parse_numbers(cells, decimal, other_cells)
        if len(values) < MIN_VALUES:
            raise RnnlabError(
                f"The column has {len(values)} values, and at least {MIN_VALUES} are needed."
            )
        if (
            end_line is not None
            and _ends_in_sum(values)
            and not (time_columns and get_cell(rows[end_line], time_columns[0]))
        ):
            raise RnnlabError(
                f"Line {end_line} has {quote_cell(cells[end_line])}, the total of the values "
                f"above it. Pass last_line={end_line - 1} to leave it out, or "
                f"last_line={end_line} to keep it."
            )
        if time_columns and order == "time":
            values = values[sort_by_time(rows, time_columns, names, kinds, dates, gaps == "join")]
    value_count = len(values)
    ends = {
        "train": value_count * 70 // 100,
        "validation": value_count * 85 // 100,
        "test": value_count,
    }
    if (values[: ends["train"]] == values[0]).all():
        raise RnnlabError(
            f"The training part (the first {ends['train']} values) is constant at {values[0]:g}, "
            "so there is nothing to learn from. Choose another column with column=."
        )
    return Series(np.arange(value_count), values, ends)


@contextmanager
def _open_csv(path: Path, encoding: str | None) -> Iterator[str]:
    """Yield the file's text. A guessed encoding is printed, or appended to the error message."""
    file = read_text_file(path, MAX_BYTES, "CSV UTF-8", encoding)
    text, notice = file.text.rstrip(), file.guess_notice
    if text.count("\n") > MAX_ROWS:
        raise RnnlabError(
            f"{path.name} is over the limit of {MAX_ROWS:,} rows. Save a shorter period."
        )
    try:
        yield text
    except RnnlabError as error:
        raise RnnlabError(f"{error} {notice}".rstrip()) from None
    if notice:
        print(notice)


def _ends_in_sum(values: Array) -> bool:
    return bool(np.count_nonzero(values) > 3 and np.isclose(values[-1], values[:-1].sum(), 1e-3, 0))


def _refuse_blank_lines(cells: Column) -> None:
    lines = np.array(list(cells))
    if (gaps := np.diff(lines) > 1).any() and not gaps.all():
        raise RnnlabError(
            f"Line {lines[gaps.argmax()] + 1} is blank, which in a file of one column may be a "
            'missing value. Fill it in, or pass gaps="join" to skip it.'
        )
