"""What a course command needs around its work: the course, its arguments resolved, and output."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rnncourse.cli.parameters import normalize_assignment_name

if TYPE_CHECKING:
    from nbgrader.api import Gradebook

    from rnncourse.course.course import Course
    from rnncourse.roster.table_reader import Table

OUTPUT_KEY = "rnncourse.output"


def load_current_course() -> "Course":
    """Return the course in the working directory."""
    if sys.platform == "win32":
        raise click.ClickException(
            "Windows cannot sandbox submissions. Grade under WSL 2, as docs/sandbox.md shows."
        )
    from rnncourse.course.course import Course

    return Course.load_from_directory(Path.cwd())


def resolve_assignment_name(
    course: "Course", text: str, gradebook: "Gradebook | None" = None
) -> str:
    """Return the assignment that `text` names. An instructor assignment may be in any case.

    With `gradebook`, assignments that are no longer in `source/` match too.
    """
    stored_names = [assignment.name for assignment in gradebook.assignments] if gradebook else []
    names: set[str] = {*course.list_instructor_assignments(), *stored_names}
    if text.rstrip("/") in names:
        return text.rstrip("/")
    matches = sorted(name for name in names if name.lower() == normalize_assignment_name(text))
    if len(matches) > 1:
        raise click.ClickException(f"{text!r} could be {' or '.join(matches)}. Type it exactly.")
    return matches[0] if matches else normalize_assignment_name(text)


def read_table(path: Path, encoding: str | None) -> "Table":
    """Read `path`, and report a guessed encoding at once, since it may explain a later error."""
    from rnncourse.lms.roster_import import read_lms_table

    table = read_lms_table(path, encoding)
    if table.encoding_notice:
        click.echo(table.encoding_notice, err=True)
    return table


def echo_lines(lines: Iterable[object]) -> None:
    """Queue `lines` until the command has committed, so that none reports an undone change."""
    click.get_current_context().meta.setdefault(OUTPUT_KEY, []).extend(lines)
