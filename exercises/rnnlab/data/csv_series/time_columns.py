"""Find the columns that hold the time of each row, and sort the rows by them."""

import re
from itertools import islice, product

import numpy as np

from rnnlab.data.csv_series import gap_detection
from rnnlab.data.csv_series.date_parsing import DateFields, parse_dates
from rnnlab.data.csv_series.dialect import (
    SAMPLE_ROW_COUNT,
    Rows,
    get_cell,
    get_column,
    normalize_name,
)
from rnnlab.data.csv_series.number_parsing import (
    parse_number,
    parse_numbers,
    quote_cell,
)
from rnnlab.errors import RnnlabError
from rnnlab.types import Array

TIME_COLUMN_PATTERNS = [  # the names of columns that order the rows, the longest unit first
    "year|yr|jahr|année|año|anno|ano",
    "quarter|qtr",
    "month|monat|mois|mes",
    "week",
    "date|datum|fecha|datetime|timestamp|period|day|tag",
    "time|zeit|hour",
    "minute",
    "t|step",
]
# The date field that a numeric column holds, for each entry of TIME_COLUMN_PATTERNS.
_UNIT_FIELDS = ("year", "period", "month", "period", "day", "hour", "minute", "counter")
_FULL_DATE = re.compile(r"(?<![\d.])(1\d|2[01])\d\d|\d[-/. ]+\w+[-/. ]+\d")  # it has a year


def _get_unit(name: str) -> int | None:
    """Return the index of the pattern in `TIME_COLUMN_PATTERNS` that matches the column name."""
    matches = (
        re.fullmatch(rf"({pattern})( ?[(\[].*)?", normalize_name(name))
        for pattern in TIME_COLUMN_PATTERNS
    )
    return next((unit for unit, match in enumerate(matches) if match), None)


def find_time_columns(rows: Rows, names: list[str], kinds: list[str]) -> list[int]:
    """Return the indices of the columns that hold a time, the longest unit first."""
    if len(names) == 1:
        return []
    units = {
        i: unit
        for i, name in enumerate(names)
        if (unit := _get_unit(name)) is not None and kinds[i] != "missing"
    }
    date_columns = [i for i, k in enumerate(kinds) if k == "date"]
    if candidates := sorted(units.keys() | date_columns, key=lambda i: (units.get(i, 4), i)):
        return (
            [i for i in candidates if i in date_columns]
            if date_columns and 0 not in units.values()
            else candidates
        )
    first = kinds.index("number")  # years or a count, under another name or none
    cells = [get_cell(row, first) for row in islice(rows.values(), SAMPLE_ROW_COUNT)]
    counts = sorted(int(cell) for cell in cells if cell.isdecimal() and len(cell) < 15)
    steps = np.diff(counts)
    if kinds.count("number") > 1 and len(steps) > len(cells) / 2 and (steps == 1).mean() > 0.9:
        return [first]
    return []


def sort_by_time(
    rows: Rows,
    time_columns: list[int],
    names: list[str],
    kinds: list[str],
    dates: str | None,
    allow_gaps: bool,
) -> Array:
    """Return the indices that put the rows oldest first. A gap is refused unless `allow_gaps`."""
    keys: list[Array] = []
    interpretations: list[list[DateFields]] = []  # for each key, its possible date fields
    lines = list(rows)
    for i in time_columns:
        cells = get_column(rows, i)
        if kinds[i] == "number":
            mark = "," if any(parse_number(cell, ".") is None for cell in cells.values()) else "."
            keys.append(parse_numbers(cells, mark))
            interpretations.append([_split_numeric_time(keys[-1], _get_unit(names[i]))])
        else:
            has_year_column = any("year" in reading[0] for reading in interpretations)
            ranks, fields = parse_dates(cells, dates, has_year_column)
            keys.append(ranks)
            interpretations.append(fields)
        order = np.lexsort(keys[::-1])
        is_duplicate = (np.diff(np.array(keys)[:, order]) == 0).all(axis=0)
        if is_duplicate.any():
            continue
        # Hours or months with no year may have wrapped round, so sorting could do harm.
        steps = np.diff(order.argsort()) > 0
        leading_cells = get_column(rows, time_columns[0])
        if (is_reversal := steps != steps[0]).any() and not all(
            map(_FULL_DATE.search, leading_cells.values())
        ):
            line = lines[is_reversal.argmax() + 1]
            raise RnnlabError(
                f"Line {line} has {quote_cell(leading_cells[line])}, which is out of order and "
                'not a full date. Sort the rows oldest first and pass order="file".'
            )
        if not allow_gaps:
            _check_gaps(rows, time_columns[: len(keys)], interpretations, order)
        return order
    first_line, second_line = (lines[i] for i in order[is_duplicate.argmax() :][:2])
    raise RnnlabError(
        f"Lines {first_line} and {second_line} have the same time, "
        f"{quote_cell(get_cell(rows[first_line], time_columns[0]))}. "
        'Keep one row for each time, or pass order="file" if the rows are already oldest first.'
    )


def _split_numeric_time(values: Array, unit: int | None) -> DateFields:
    """Return the date fields of a numeric column, such as 2024, 202401, 20240131 or Unix time."""
    name = "counter" if unit is None else _UNIT_FIELDS[unit]
    if name != "counter" and values.min() >= 1e8:
        return {"second": values / (1000 if values.min() >= 1e11 else 1)}
    if name == "counter" or (values % 1).any():
        return {"counter": values}
    if values.min() >= 1000_01_01 and (values // 100 % 100 <= 12).all():
        return {"year": values // 10_000, "month": values // 100 % 100, "day": values % 100}
    if values.min() >= 1000_01 and (values % 100 <= 53).all():
        return {"year": values // 100, "period": values % 100}
    return {"counter" if name == "hour" and values.max() > 24 else name: values}


def _check_gaps(
    rows: Rows, time_columns: list[int], interpretations: list[list[DateFields]], order: Array
) -> None:
    """Refuse rows that are missing under every interpretation, and print any skipped holidays."""
    lines = np.array(list(rows))[order]
    results = [_find_gaps(columns, order) for columns in product(*interpretations)]
    is_gap, is_holiday, intervals = min(results, key=lambda result: result[0].sum())

    def describe_interval(index: int) -> str:
        before, after = (
            f"line {line} ({quote_cell(' '.join(get_cell(rows[line], i) for i in time_columns))})"
            for line in lines[index : index + 2]
        )
        return f"between {before} and {after}"

    if is_gap.any():
        index = int(is_gap.argmax())
        length = (
            "" if intervals is None else f" of {gap_detection.format_duration(intervals[index])}"
        )
        count = f", the first of {is_gap.sum():,} gaps" if is_gap.sum() > 1 else ""
        raise RnnlabError(
            f"The series has a gap{length} {describe_interval(index)}{count}. Add the missing "
            'rows, or pass gaps="join" to treat the rows as consecutive steps.'
        )
    if is_holiday.any():
        print(
            f"Breaks of less than a working week were taken as holidays: {is_holiday.sum():,}, "
            f"the first {describe_interval(int(is_holiday.argmax()))}."
        )


def _find_gaps(columns: tuple[DateFields, ...], order: Array) -> tuple[Array, Array, Array | None]:
    """Return the masks of gaps and of holidays, and the intervals in seconds if they are known."""
    fields: DateFields = {}
    for column in columns:
        seconds = {"second": fields.get("second", 0) + column.get("second", 0)}
        fields |= column | seconds
    if "counter" in columns[0]:
        is_gap = gap_detection.find_numeric_gaps(columns[0]["counter"][order])
        return is_gap, np.zeros_like(is_gap), None
    timestamps = gap_detection.compute_timestamps(fields)[order]
    return *gap_detection.find_calendar_gaps(timestamps), np.diff(timestamps)
