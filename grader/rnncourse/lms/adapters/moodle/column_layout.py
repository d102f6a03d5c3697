"""Locate the columns of a Moodle worksheet: by heading in English, and otherwise by position.

Moodle's order is: identifier, [full name, identity fields], status, [allow submissions from, due
date, cut-off date], [group], [markers], grade, maximum grade, [workflow state], grade can be
changed, [last modified (submission), online text], last modified (grade), [feedback].
"""

import re

from rnncourse.lms.adapters.moodle import languages
from rnncourse.roster.identity import normalize_name
from rnncourse.roster.table_reader import Table, parse_number

IDENTIFIER, STATUS, DUE_DATE, GROUP = "Identifier", "Status", "Due date", "Group"
GRADE, MAX_GRADE, EDITABLE = "Grade", "Maximum grade", "Grade can be changed"
SUBMITTED_AT, GRADED_AT = "Last modified (submission)", "Last modified (grade)"
_HEADINGS = (IDENTIFIER, STATUS, DUE_DATE, GRADE, MAX_GRADE, EDITABLE, SUBMITTED_AT, GRADED_AT)
_DECIMAL_SEPARATORS = str.maketrans("\N{ARABIC FULL STOP}\N{ARABIC DECIMAL SEPARATOR}", "..")


def normalize_number(cell: str) -> str:
    """Return `cell` with a decimal point in place of an Arabic decimal separator."""
    return cell.translate(_DECIMAL_SEPARATORS)


def locate_columns(table: Table) -> dict[str, int]:
    """Return the index of each column present, by English heading; {} for another kind of table."""
    if table.find_column(IDENTIFIER) is None:
        indexes = _locate_by_position(table)
    else:
        indexes = {name: table.find_column(name) for name in _HEADINGS}
    # A profile field called "Group" precedes the status, and is not the submission group.
    for index in range((indexes.get(STATUS) or 0) + 1, len(table.header)):
        if indexes and normalize_name(table.header[index]) in languages.GROUP_HEADING:
            indexes[GROUP] = index
    return {name: index for name, index in indexes.items() if index is not None}


def build_identity_table(table: Table, indexes: dict[str, int]) -> Table:
    """Return `table` with English headings on its identity fields.

    Other translated headings are removed: the German identifier's, "ID", would be read as a login.
    """
    if table.find_column(IDENTIFIER) is not None:
        return table
    header = [""] * len(table.header)
    columns = list(zip(*table.rows.values()))
    for index in range(1, indexes.get(STATUS) or indexes.get(GRADE) or len(header)):
        heading = table.header[index]
        if normalize_name(heading) in languages.ID_NUMBER_HEADING:
            header[index] = "ID number"
        elif normalize_name(heading) in languages.USERNAME_HEADING:
            header[index] = "Username"
        elif columns and _is_email_column(columns[index]):
            header[index] = "Email address"
        elif index == 1:
            header[index] = "Full name"
        else:
            header[index] = heading
    return table._replace(header=header)


def _locate_by_position(table: Table) -> dict[str, int | None]:
    columns = list(zip(*table.rows.values()))
    time_indexes = [i for i, cells in enumerate(columns) if _is_time_column(cells, absent="-")]
    candidates = [
        index
        for index, cells in enumerate(columns)
        if index > 1
        and len(set(cells)) == 1
        and parse_number(normalize_number(cells[0]))
        and index + 1 not in time_indexes
        and (index + 2 in time_indexes or index + 3 in time_indexes)
    ]
    if not candidates:
        return {}
    max_grade = candidates[-1]
    grade, later = max_grade - 1, [index for index in time_indexes if index > max_grade]
    status = _locate_status(table, columns[:grade])
    override_columns = columns[status + 1 : grade][:3]
    has_overrides = sum(_is_time_column(cells, absent="") for cells in override_columns) == 3
    indexes = {
        IDENTIFIER: 0,
        STATUS: status,
        DUE_DATE: status + 2 if has_overrides else None,
        GRADE: grade,
        MAX_GRADE: max_grade,
        EDITABLE: later[0] - 1,
        SUBMITTED_AT: later[0] if later[1:] else None,
        GRADED_AT: later[-1],
    }
    # Markers exist only with a workflow state, so without one this column is the group.
    if later[0] == max_grade + 2 and grade - 1 == status + 3 * has_overrides + 1:
        indexes[GROUP] = grade - 1
    return indexes


def _locate_status(table: Table, columns: list[tuple[str, ...]]) -> int:
    """Moodle ends each part of a status with a dash. `columns` are those before the grade."""
    for index, cells in enumerate(columns):
        if all(cell.endswith(" -") for cell in cells):
            return index
    for index in reversed(range(1, len(columns))):
        is_group = normalize_name(table.header[index]) in languages.GROUP_HEADING
        if all(columns[index]) and not is_group and not _is_time_column(columns[index], absent=""):
            return index
    return len(columns) - 1


def _is_time_column(cells: tuple[str, ...], absent: str) -> bool:
    """Whether each cell is a time or `absent`, and not a status that contains a time."""
    return all(
        cell == absent or (len(cell) < 80 and " - " not in cell and re.search(r"\d:\d\d", cell))
        for cell in cells
    )


def _is_email_column(cells: tuple[str, ...]) -> bool:
    return any(cells) and all(re.fullmatch(r"(\S+@\S+)?", cell) for cell in cells)
