"""Parse the people in a table: a roster, a list of groups or a grade sheet."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rnncourse.roster.identity import (
    INSTITUTION_ID_SPACE,
    IdKey,
    Person,
    normalize_id,
    normalize_name,
)
from rnncourse.roster.table_reader import ID_KINDS, Table, TableError

_PLACEHOLDER_IDS = {"", "na", "none", "null", "tbd"}  # but "Na" and "Nan" are names
_MAX_ID_LENGTH = 254  # that of an email address


def parse_roster(table: Table) -> list[Person]:
    """Return the people in `table`. Raises TableError if it has no id column."""
    if not table.find_columns(*ID_KINDS):
        raise TableError(
            table.path,
            "has no id column, and students are never matched by name. Add a column with the "
            f"heading id, username, student number or email. {table.describe_headings()}",
        )
    return parse_people(table)


def parse_people(table: Table) -> list[Person]:
    """Return a person for each row of `table`, including rows without an id."""
    id_columns = {
        index: table.id_spaces.get(normalize_name(table.header[index]), INSTITUTION_ID_SPACE)
        for index in table.find_columns(*ID_KINDS)
    }
    email_columns = table.find_columns("email")
    name_columns = [
        table.find_columns(kind) for kind in ("first_name", "last_name", "full_name", "group")
    ]
    people = []
    for line, row in table.rows.items():
        ids = list(_parse_ids(table, line, id_columns, email_columns))
        first_name, last_name, full_name, group = (
            parse_name(row[indexes[0]]) if indexes else "" for indexes in name_columns
        )
        if not last_name:
            last_name, _, given_name = full_name.partition(", ")
            first_name = first_name or given_name
        email = next((value for _, value in ids if "@" in value), "")
        people.append(Person(line, ids, first_name, last_name, email, group))
    return _remove_shared_ids(table, people)


def parse_name(cell: str) -> str:
    """Collapse whitespace, and unquote ="NAME", which stops a spreadsheet from evaluating NAME."""
    return re.sub(r"[\s\0-\x1f]+", " ", re.sub(r'^="(.*)"$', r"\1", cell)).strip()


def _parse_ids(
    table: Table, line: int, id_columns: dict[int, str], email_columns: list[int]
) -> Iterator[IdKey]:
    """Yield the ids on `line`. `id_columns` has the id space of each column, by index."""
    row = table.rows[line]
    has_one_cell = len(row) > 1 and sum(map(bool, row)) == 1
    for index, id_space in id_columns.items():
        value = _parse_id(table, line, row[index])
        is_footer = has_one_cell and re.search(r"[\s:]|^total", value, re.IGNORECASE)
        if value and not is_footer and (index not in email_columns or "@" in value):
            yield id_space, value


def _parse_id(table: Table, line: int, cell: str) -> str:
    value = re.sub(r"""^'|^="(.*)"$""", lambda match: match[1] or "", cell)
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+|\d{1,3}([,. ]\d{3})+", value, re.IGNORECASE):
        raise TableError(
            table.path,
            f"has the id {cell!r}, which a spreadsheet has reformatted as a number. Format that "
            "column as text, or download the file again",
            line,
        )
    if len(value) > _MAX_ID_LENGTH or "\n" in value:
        raise TableError(
            table.path,
            f"has an id with a line break or over {_MAX_ID_LENGTH} characters. Look for an "
            "unmatched quotation mark",
            line,
        )
    value = re.sub(r"^(\d+)[.,]0+$", r"\1", value)
    return "" if normalize_name(value) in _PLACEHOLDER_IDS and value.casefold() != "na" else value


def _remove_shared_ids(table: Table, people: list[Person]) -> list[Person]:
    """Drop secondary ids that several students share, such as a tutor's email address.

    One student may have several rows. Raises TableError if those rows have different names.
    """
    primary_keys: dict[IdKey, set[IdKey]] = defaultdict(set)
    first_rows: dict[IdKey, Person] = {}
    for person in filter(lambda person: person.ids, people):
        primary_key = normalize_id(*person.ids[0])
        first_row = first_rows.setdefault(primary_key, person)
        if len({normalize_name(row.first_name + row.last_name) for row in (first_row, person)}) > 1:
            raise TableError(
                table.path,
                f"has the id {person.ids[0][1]!r}, which line {first_row.line} has with a "
                "different name",
                person.line,
            )
        for key in person.ids:
            primary_keys[normalize_id(*key)].add(primary_key)
    return [
        person._replace(
            ids=person.ids[:1]
            + [key for key in person.ids[1:] if len(primary_keys[normalize_id(*key)]) == 1]
        )
        for person in people
    ]
