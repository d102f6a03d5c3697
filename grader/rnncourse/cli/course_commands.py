"""The commands that set a course up and change it: init, roster, due, points, update, restore."""

from pathlib import Path

import click

from rnncourse.cli.command_context import (
    echo_lines,
    load_current_course,
    read_table,
    resolve_assignment_name,
)
from rnncourse.cli.parameters import ENCODING_OPTION, INPUT_FILE, SITE_OPTION, create_names_option

group = click.Group()


@group.command("init")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@SITE_OPTION
@create_names_option("--only", "Install only these assignments.")
def init_course(directory: Path, site_url: str | None, only: list[str]) -> None:
    """Create a course in DIR. Run the other course commands there."""
    from rnncourse.course_setup.initialization import create_course

    create_course(directory, site_url, only)
    click.echo(f"The course is in {directory}. Keep it private, and hand out `rnncourse bundle`.")


@group.command("roster")
@click.argument("file", required=False, type=INPUT_FILE)
@click.option(
    "--same", nargs=2, metavar="OLD NEW", help="Give OLD's submissions and grades to NEW."
)
@ENCODING_OPTION
def manage_roster(file: Path | None, same: tuple[str, str] | None, encoding: str | None) -> None:
    """Enrol the students in FILE (CSV, xlsx or an LMS's grade sheet), or list the class."""
    from rnncourse.lms.roster_import import import_roster
    from rnncourse.roster.student_index import StudentIndex

    with (course := load_current_course()).open_gradebook() as gradebook:
        if file:
            echo_lines(import_roster(course, gradebook, read_table(file, encoding)))
        index = StudentIndex(course, gradebook)
        if same:
            old_id, new_id = map(index.resolve_student_id, same)
            index.merge_students(old_id, new_id)
            index.save_changes()
            echo_lines([f"{old_id!r} is now {new_id!r}."])
        elif not file:
            echo_lines(index.format_student_list() or ["Nobody is enrolled."])


@group.command("due")
@click.argument("assignment", required=False)
@click.argument("when", nargs=-1)
@click.option(
    "--student", multiple=True, metavar="ID", help="Set this student's extension instead."
)
@click.option("--zone", metavar="ZONE", help="Set the course's time zone, such as Europe/Berlin.")
@click.option("--clear", is_flag=True, help="Remove the due date or extension.")
def manage_due_dates(
    assignment: str | None,
    when: tuple[str, ...],
    student: tuple[str, ...],
    zone: str | None,
    clear: bool,
) -> None:
    """Set or show a due date, as in: due 04_lstm 2030-03-01 23:59 Europe/Berlin"""
    from rnncourse.course.date_parsing import parse_time_zone
    from rnncourse.gradebook.deadlines import describe_deadlines, set_due_date

    if (clear and (when or not assignment)) or (student and not (when or clear)):
        raise click.UsageError("Give an assignment, and either a time or --clear.")
    with (course := load_current_course()).open_gradebook() as gradebook:
        if zone:
            course.settings.time_zone = parse_time_zone(zone).key
        names = (
            [resolve_assignment_name(course, assignment, gradebook)]
            if assignment
            else sorted(row.name for row in gradebook.assignments)
        )
        if when or clear:
            set_due_date(course, gradebook, names[0], " ".join(when) or None, student)
        if zone or when:
            course.settings.write_file(course.root)
        echo_lines(line for name in names for line in describe_deadlines(course, gradebook, name))


@group.command("points")
@click.argument("assignment")
@click.argument("changes", nargs=-1, metavar="[PART=POINTS]...")
def manage_points(assignment: str, changes: tuple[str, ...]) -> None:
    """Show or change the points of ASSIGNMENT's tasks and questions."""
    from rnncourse.course_setup.points import change_points, get_points

    new_points = dict(map(_parse_points_change, changes))
    with (course := load_current_course()).open_gradebook() as gradebook:
        name = resolve_assignment_name(course, assignment)
        if new_points:
            echo_lines(change_points(course, gradebook, name, new_points))
        points = get_points(course, name)
    rows = [*points.items(), ("total", sum(points.values()))]
    echo_lines(f"{value:6g}  {part}" for part, value in rows)
    if new_points:
        echo_lines(["Grade again to update the scores. Totals in the prose are yours to edit."])


@group.command("update")
@create_names_option("--add", "Add these assignments.")
@create_names_option("--drop", "Remove these assignments, which must have no submissions.")
@create_names_option("--replace", "Install their new notebooks, despite submissions or edits.")
@SITE_OPTION
def update_course(
    add: list[str], drop: list[str], replace: list[str], site_url: str | None
) -> None:
    """Update the course to the installed release, or add or drop assignments."""
    from rnncourse.course_setup import assignment_updates

    with (course := load_current_course()).open_gradebook() as gradebook:
        echo_lines(
            assignment_updates.update_course(course, gradebook, site_url, add, drop, replace)
        )


@group.command("restore")
@click.argument("backup", required=False, type=INPUT_FILE)
@click.option(
    "--empty", is_flag=True, help="Start a gradebook with no students, deadlines or grades."
)
def restore_backup(backup: Path | None, empty: bool) -> None:
    """List the gradebook's backups, or make BACKUP the gradebook."""
    if backup and empty:
        raise click.UsageError("Give BACKUP or --empty, not both.")
    course = load_current_course()
    from rnncourse.course_setup.gradebook_restore import describe_backups, restore_gradebook

    echo_lines(restore_gradebook(course, backup) if backup or empty else describe_backups(course))


def _parse_points_change(text: str) -> tuple[str, float]:
    from rnncourse.roster.table_reader import parse_number

    part, _, value = text.partition("=")
    if (points := parse_number(value)) is None or points < 0:
        raise click.UsageError(f"{text!r} must be like lstm_step=2.5, with 0 points or more.")
    return part, points or 0.0  # never -0.0
