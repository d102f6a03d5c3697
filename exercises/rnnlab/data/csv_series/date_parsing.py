"""Parse a column of dates, as spreadsheets write them."""

import math
import re
from datetime import UTC, datetime
from typing import Any

import numpy as np

from rnnlab.data.csv_series.number_parsing import MAX_CELL_LENGTH, Column, quote_cell
from rnnlab.errors import RnnlabError
from rnnlab.types import Array

# "year", "period", "month", "day", "hour", "minute" or "second" -> an array with a value per row
DateFields = dict[str, Any]

_MONTH_NAMES = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_PATTERN = re.compile(rf"(?<![a-z])({'|'.join(_MONTH_NAMES)})[a-z]*\.?", re.I)
_TIME_OF_DAY = re.compile(
    r"T?(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)?(?: ?(?:Z|UTC|GMT))?$", re.I
)
_FIELD_NAMES = ("year", "period", "month", "day", "second")  # in the order of significance


def _parse_date(cell: str, order: str, has_year_column: bool) -> tuple[float, ...]:
    """Return the values of `_FIELD_NAMES`, with NaN for each that `cell` does not have.

    `order` gives the positions of d, m and y in 1/2/03. A period is a numbered quarter, month or
    week. With `has_year_column`, "Jan 05" is a day and not a month of 2005.
    """
    if len(cell) > MAX_CELL_LENGTH:
        raise ValueError(cell)
    if re.match(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:[\d:.]+(?:Z|[-+][\d:]+)?$)", cell):
        time = datetime.fromisoformat(cell)
        time = time.astimezone(UTC) if time.tzinfo else time
        seconds = time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6
        return time.year, math.nan, time.month, time.day, seconds
    year = period = month = day = math.nan
    seconds = 0
    if time_match := _TIME_OF_DAY.search(cell):
        hour = (
            int(time_match[1]) % 12 + 12 * (time_match[4][0] in "pP")
            if time_match[4]
            else int(time_match[1])
        )
        seconds = hour * 3600 + int(time_match[2]) * 60 + float(time_match[3] or 0)
        if not (cell := cell[: time_match.start()]):
            return year, period, month, day, seconds
    parts = re.findall(r"\d+", cell)
    if name := _MONTH_PATTERN.search(cell):
        month = _MONTH_NAMES.index(name[1].lower()) + 1
        if len(parts) > 1:
            day, year = map(int, sorted(parts, key=len))
        elif parts and has_year_column and 1 <= int(parts[0]) <= 31:
            day = int(parts[0])
        elif parts:
            year = int(parts[0])
    elif len(parts) == 2 and not re.search(r"[^\W\d]{2}", cell):
        period, year = sorted(map(int, parts))
        if year < 1000:
            raise ValueError(cell)
    elif re.fullmatch(r"Q[1-4]", cell):
        period = int(parts[0])
    elif len(parts) == 3:
        fields = dict(zip("ymd" if len(parts[0]) == 4 else order, map(int, parts)))
        year, month, day = (fields[letter] for letter in "ymd")
    else:
        raise ValueError(cell)
    if not math.isnan(day):  # datetime raises ValueError if there is no such day
        full_year = 2000 if math.isnan(year) else year if year > 99 else 2000 + year
        datetime(int(full_year), int(month), int(day))
    return year, period, month, day, seconds


def parse_dates(
    column: Column, dates: str | None, has_year_column: bool = False
) -> tuple[Array, list[DateFields]]:
    """Return each date's rank from 0, and its fields under each day/month order with that rank.

    Equal dates share a rank. `dates` is "dmy", "mdy", "ymd", or None to try all three.
    """
    interpretations, failures = {}, []
    is_ambiguous = any(re.match(r"\d\d?[-/.] ?\d", cell) for cell in column.values())
    for order in [dates] if dates else ["dmy", "mdy", "ymd"] if is_ambiguous else ["ymd"]:
        parsed_dates = []
        for line, cell in column.items():
            try:
                parsed_dates.append(_parse_date(cell, order, has_year_column))
            except (ValueError, OverflowError):
                failures.append((line, cell))
                break
        else:
            fields = _collect_fields(np.array(parsed_dates))
            interpretations[order] = _rank_dates(fields), fields
    if not interpretations:
        line, cell = max(failures)
        raise RnnlabError(
            f"Line {line} has {quote_cell(cell) if cell else 'a blank'} where a date such as "
            "2024-01-31 should be. Correct it, end the data sooner with last_line=, "
            'or pass order="file" if the rows are already oldest first.'
        )
    # Prefer a day/month order under which the file is already sorted.
    candidates = [
        (ranks, fields)
        for ranks, fields in interpretations.values()
        if (np.diff(ranks) >= 0).all() or (np.diff(ranks) <= 0).all()
    ] or list(interpretations.values())
    first_ranks = candidates[0][0]
    for ranks, _ in candidates[1:]:
        if (differs := first_ranks != ranks).any():
            line, cell = list(column.items())[differs.argmax()]
            options = " or ".join(f'dates="{order}"' for order in interpretations)
            raise RnnlabError(
                f"Line {line} has {quote_cell(cell)}, and the order of the rows depends on "
                f"which part is the day. Pass {options}."
            )
    return first_ranks, [fields for _, fields in candidates]


def _collect_fields(parsed_dates: Array) -> DateFields:
    """Return the columns of `parsed_dates` (N, 5) that any row has, with four-digit years."""
    fields = {
        name: np.nan_to_num(values, nan=2000 if name == "year" else 1)
        for name, values in zip(_FIELD_NAMES, parsed_dates.T)
        if not np.isnan(values).all()
    }
    if "year" in fields and (years := fields["year"]).max() < 100:
        distinct = np.unique(years)  # the century turns so that the years lie closest together
        first_year = distinct[np.diff(distinct, prepend=distinct[-1] - 100).argmax()]
        years = first_year + (years - first_year) % 100
        fields["year"] = years + (2000 if years.max() < 69 else 1900)
    return fields


def _rank_dates(fields: DateFields) -> Array:
    keys = np.array(list(fields.values()))
    order = np.lexsort(keys[::-1])
    return np.r_[0, np.diff(keys[:, order]).any(axis=0).cumsum()][order.argsort()]
