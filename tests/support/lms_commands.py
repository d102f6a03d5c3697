"""Run the LMS commands below the CLI, so that tests can assert on notices and exception classes."""

from contextlib import chdir, contextmanager

from rnncourse.course.course import Course
from rnncourse.lms.export_policy import SkipReason
from rnncourse.lms.grade_export import ExportOptions, export_grades
from rnncourse.lms.notices import NoticeKind
from rnncourse.lms.roster_import import import_roster, parse_lms_roster, read_lms_table
from rnncourse.lms.submission_import import import_submissions
from support.cli_runner import A


@contextmanager
def open_course(cli):
    """Yield the course of `cli` and its gradebook, in a transaction."""
    with chdir(cli.course):
        course = Course.load_from_directory(cli.course)
        with course.open_gradebook() as gradebook:
            yield course, gradebook


def read_people(path):
    return parse_lms_roster(read_lms_table(path))


def run_roster(cli, path):
    with open_course(cli) as (course, gradebook):
        return import_roster(course, gradebook, read_lms_table(path))


def run_import(cli, source, sheet=None, name=A):
    """Import the download `source` without grading it."""
    with open_course(cli) as (course, gradebook):
        return import_submissions(course, gradebook, name, source, sheet and read_lms_table(sheet))


def run_export(cli, sheet, name=A, output_path=None, **options):
    with open_course(cli) as (course, gradebook):
        table = read_lms_table(sheet)
        return export_grades(course, gradebook, name, table, output_path, ExportOptions(**options))


def export_and_upload(cli, lms, name=A, **options):
    """Export into a new sheet from the simulator `lms`, and upload the grades to it."""
    notices = run_export(cli, lms.download_sheet(name), name, **options)
    lms.upload_grades(cli.course / f"{name}-upload{lms.suffix}")
    return notices


def upload_feedback(cli, lms, name=A):
    """Upload the last export's feedback to `lms`, and return the page that each login gets."""
    return lms.upload_feedback(name, cli.course / f"{name}-feedback.zip")


def list_values(notices, kind, *keys):
    """Return the value of one key, or a tuple for several, of each notice of `kind`."""
    rows = [tuple(map(notice.values.get, keys)) for notice in notices if notice.kind is kind]
    return rows if len(keys) > 1 else [value for (value,) in rows]


def get_import_counts(notices):
    """Return the LMS's name, the number of attempts, and the number of new ones."""
    keys = "lms", "attempt_count", "new_count"
    return list_values(notices, NoticeKind.ATTEMPTS_IMPORTED, *keys)[0]


def get_export_counts(notices):
    """Return the number of grades to upload, and the number that the LMS already has."""
    return list_values(notices, NoticeKind.GRADES_WRITTEN, "upload_count", "unchanged_count")[0]


def get_skip_reasons(notices) -> dict[str, SkipReason]:
    """Return the reason for each student who is reported as skipped."""
    skipped = list_values(notices, NoticeKind.GRADE_SKIPPED, "student_id", "reason")
    return {student_id: reason.kind for student_id, reason in skipped}
