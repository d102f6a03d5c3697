"""`rnncourse roster FILE` and `grade --groups`: enrol the students in any LMS's table."""

from pathlib import Path

from nbgrader.api import Gradebook

from rnncourse.course.course import Course
from rnncourse.lms.adapter_discovery import load_adapters
from rnncourse.lms.notices import Notice, NoticeKind
from rnncourse.roster.groups import assign_groups
from rnncourse.roster.identity import Person
from rnncourse.roster.roster_parser import parse_roster
from rnncourse.roster.student_index import StudentIndex
from rnncourse.roster.table_reader import Table, TableError, read_table


def read_lms_table(path: Path, encoding: str | None = None) -> Table:
    """Read the table at `path` as `read_table` does, recognising columns of LMS user ids."""
    return read_table(path, encoding, _collect_id_headings())


def create_student_index(course: Course, gradebook: Gradebook) -> StudentIndex:
    """Return an index in which nbgrader's field `lms_user_id` means what that heading does."""
    return StudentIndex(course, gradebook, _collect_id_headings()["lmsuserid"])


def parse_lms_roster(table: Table) -> list[Person]:
    """Return the people in `table`, without the rows and id prefixes that an LMS adds."""
    for adapter in load_adapters():
        table = adapter.normalize_roster(table)
    return parse_roster(table)


def import_roster(course: Course, gradebook: Gradebook, table: Table) -> list[Notice]:
    """Enrol the students in `table`, and update the names of those who are enrolled already."""
    people, index = parse_lms_roster(table), create_student_index(course, gradebook)
    previous_ids = index.enrolled_ids
    student_ids = set(index.enroll_people(table, people, replace_names=True).values())
    if not student_ids:
        raise TableError(table.path, "lists no student")
    index.save_changes()
    counts = {"student_count": len(student_ids), "new_count": len(student_ids - previous_ids)}
    return [
        Notice(NoticeKind.ROSTER_IMPORTED, {"file_name": table.path.name, **counts}),
        *report_rows_without_id(table, people),
        *report_unenrolled_students(index.provisional_ids - student_ids),
    ]


def import_groups(index: StudentIndex, assignment_name: str, table: Table) -> list[Notice]:
    """Enrol the students in `table`, and store their groups. A group's name may vary in case."""
    people = parse_lms_roster(table)
    if not table.find_columns("group"):
        raise TableError(table.path, "has no column with the heading group or team")
    student_ids = index.enroll_people(table, people)
    spellings: dict[str, str] = {}
    memberships = (
        (student_ids[person.line], spellings.setdefault(person.group.casefold(), person.group))
        for person in people
        if person.ids
    )
    assign_groups(index.gradebook, assignment_name, memberships)
    return report_rows_without_id(table, people)


def report_rows_without_id(table: Table, people: list[Person]) -> list[Notice]:
    """Return a notice for each of the `people` of `table` who has no id."""
    return [
        Notice(
            NoticeKind.ROW_WITHOUT_ID,
            {
                "line": person.line,
                "file_name": table.path.name,
                "text": " ".join(filter(None, table.rows[person.line]))[:60],
            },
        )
        for person in people
        if not person.ids
    ]


def report_unenrolled_students(student_ids: set[str]) -> list[Notice]:
    """Return a notice for each provisional student in `student_ids`."""
    return [
        Notice(NoticeKind.NOT_ON_ROSTER, {"student_id": student_id})
        for student_id in sorted(student_ids)
    ]


def _collect_id_headings() -> dict[str, str]:
    return dict(item for adapter in load_adapters() for item in adapter.id_headings.items())
