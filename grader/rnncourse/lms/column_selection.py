"""Select the column of a grade sheet that receives an assignment's grades."""

import re

from nbgrader.api import Gradebook

from rnncourse.database import queries
from rnncourse.database.schema import AssignmentSettings
from rnncourse.lms.adapter_protocol import GradeColumn, GradeSheet
from rnncourse.roster.identity import normalize_name
from rnncourse.roster.table_reader import TableError


def select_column(gradebook: Gradebook, sheet: GradeSheet, requested: str | None) -> GradeColumn:
    """Return the column whose title or id is `requested`, or else the assignment's.

    That is the column of its last export, or else the one whose title matches its name.
    """
    name, columns = sheet.assignment_name, sheet.list_columns()
    if sheet.is_per_assignment:
        return columns[0]
    if requested:
        key = normalize_name(requested)
        matches = [c for c in columns if key == normalize_name(sheet.table.header[c.position])] or [
            c for c in columns if key in (normalize_name(c.title), c.id)
        ]
    else:
        stored_id = queries.get_assignment_settings(gradebook, name).column_id
        matches = (
            [c for c in columns if c.id == stored_id]
            or [c for c in columns if normalize_name(c.title) == normalize_name(name)]
            or [c for c in columns if _is_matching_title(c.title, name)]
        )
    if len(matches) != 1:
        choices = "".join(f"\n  {c.title!r} (id {c.id})" for c in matches or columns)
        raise TableError(
            sheet.table.path,
            f"has {'several columns' if matches else 'no column'} for {requested or name}. Pass "
            f"--column once, with the title or id of one of these:{choices or ' (none)'}",
        )
    for other in gradebook.db.query(AssignmentSettings).filter_by(column_id=matches[0].id):
        if other.assignment != name and other.export_times:
            raise TableError(
                sheet.table.path,
                f"has the grades of {other.assignment} in {matches[0].title!r}. Pass --column with "
                f"the column for {name}. If it is this one, first export {other.assignment} to "
                "its own column",
            )
    return matches[0]


def _is_matching_title(title: str, assignment_name: str) -> bool:
    """Whether `title` has the name's numbers and words, as "Exercise 4: LSTM" has for 04_lstm."""
    title_words, name_words = (
        {word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", text.casefold())}
        for text in (title, assignment_name)
    )
    return name_words <= title_words and title_words.isdisjoint({"quiz", "exam", "survey"})
