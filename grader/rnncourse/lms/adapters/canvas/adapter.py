"""Canvas: "Download Submissions", the gradebook's CSV, and "Re-Upload Submissions"."""

import re

from rnncourse.database.schema import Attempt
from rnncourse.gradebook.status import GradeStatus
from rnncourse.lms.adapter_protocol import (
    DownloadFiles,
    GradeColumn,
    GradeSheet,
    IdPredicate,
    LmsAdapter,
    SubmittedFile,
    is_majority,
)
from rnncourse.lms.adapters.canvas import file_names
from rnncourse.reports.csv_export import format_csv
from rnncourse.reports.feedback import FeedbackRenderer
from rnncourse.roster.identity import Person
from rnncourse.roster.roster_parser import parse_name
from rnncourse.roster.table_reader import Rows, Table, TableError, parse_number
from rnncourse.storage.file_operations import create_zip

_IDENTITY = ["Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID", "Section"]
_GRADE_HEADING = re.compile(r"(.*?)\s*[(（](\d+)[)）]", re.DOTALL)  # TITLE (ID)
# The importer skips a column whose heading contains one of these, as a calculated total.
_TOTAL_HEADING = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")
_POSTING_POLICY = re.compile(r"|muted|manual\sposting.*", re.IGNORECASE)
_SHA1_DIGEST = re.compile(r"[0-9a-f]{40}")


class CanvasAdapter(LmsAdapter):
    """Instructure Canvas."""

    name = "Canvas"
    detection_order = 90  # any file name with two numbers between underscores could be Canvas's
    id_headings = dict.fromkeys(["canvasuserid", "canvasid", "lmsuserid"], file_names.USER_ID_SPACE)
    linking_sheet = "its gradebook's CSV"
    feedback_instructions = 'Upload it with "Re-Upload Submissions" on the assignment\'s page.'
    applies_late_policy = True
    appends_feedback = True

    def parse_download(
        self, files: DownloadFiles, assignment_name: str, is_listed: IdPredicate
    ) -> dict[str, SubmittedFile]:
        """Parse the paths of `files`. An ambiguous one is an error only in Canvas's download."""
        candidates = {
            path: parses
            for path in files
            if (parses := file_names.parse_file_name(path, assignment_name))
        }
        if not is_majority(candidates, files):
            return {}
        return file_names.select_parses(candidates, is_listed)

    def parse_sheet(
        self, table: Table, assignment_name: str, time_zone: str | None
    ) -> GradeSheet | None:
        """Recognise the gradebook by its identity columns."""
        return CanvasSheet(self, table, assignment_name) if _is_gradebook(table) else None

    def normalize_roster(self, table: Table) -> Table:
        """In the gradebook, and only there, "ID" is the user id and some rows are not students."""
        if not _is_gradebook(table):
            return table
        return table._replace(
            rows=_select_student_rows(table),
            id_spaces={**table.id_spaces, "id": file_names.USER_ID_SPACE},
        )

    def is_anonymous_attempt(self, attempt: Attempt) -> bool:
        """Whether the file name of `attempt` has an anonymous id in place of the name."""
        return attempt.feedback_name.startswith(("anon_", "LATE_anon_"))


class CanvasSheet(GradeSheet):
    """The CSV from Grades, Export."""

    def list_columns(self) -> list[GradeColumn]:
        """Return the grade columns, with their maxima from the row of points possible."""
        header = self.table.header
        points = next(filter(_is_points_possible, self.table.rows.values()), [""] * len(header))
        return [
            GradeColumn(position, match[1], match[2], parse_number(points[position]))
            for position, match in enumerate(map(_GRADE_HEADING.fullmatch, header))
            if match
        ]

    def format_upload(self, column: GradeColumn, scores: dict[int, float]) -> bytes:
        """Return only `scores`, since Canvas posts every column and a blank clears a grade.

        The row of points possible is omitted too: Canvas would set the assignment's from it.
        """
        table = self.table
        indexes = {name: i for name in _IDENTITY if (i := table.find_column(name)) is not None}
        if "SIS Login ID" not in indexes:  # the importer accepts the user id only beside it
            indexes.pop("SIS User ID", None)
        if "Student" not in indexes and not {"LastName", "FirstName"} <= indexes.keys():
            raise TableError(table.path, "has no Student column, which Canvas's importer requires")
        title = _TOTAL_HEADING.sub(r"\1_\2", column.title)  # the id selects the assignment
        rows = [
            [*(table.rows[line][index] for index in indexes.values()), score]
            for line, score in scores.items()
        ]
        return format_csv([[*indexes, f"{title} ({column.id})"], *rows]).encode()

    def locate_feedback(
        self, status: GradeStatus, person: Person, attempt: Attempt | None
    ) -> tuple[str | None, None]:
        """Return the name of the attachment in `attempt`. A text entry cannot get feedback."""
        return attempt.feedback_name if attempt and attempt.attachment_id else None, None

    def render_feedback(
        self, renderer: FeedbackRenderer, status: GradeStatus, person: Person, path: str
    ) -> bytes:
        """Return a file of the type of `path`, since Canvas gives it the submitted file's name."""
        if path.lower().endswith(".py"):
            lines = renderer.render_text(status).splitlines()
            return "".join(f"# {line}\n" for line in lines).encode()
        if path.lower().endswith(".zip"):
            return create_zip(
                {f"{self.assignment_name}-feedback.html": renderer.render_html(status)}
            )
        return renderer.render_notebook(status)


def _is_gradebook(table: Table) -> bool:
    """Whether `table` has Canvas's identity columns, and a grade column or SIS logins."""
    if table.find_column("ID") is None or table.find_column("Section") is None:
        return False
    has_grades = any(map(_GRADE_HEADING.fullmatch, table.header))
    return has_grades or table.find_column("SIS Login ID") is not None


def _select_student_rows(table: Table) -> Rows:
    """Return the rows of `table`, without the test student and those that describe the columns.

    Canvas translates the test student's name, but its login is always a SHA-1 digest and it has no
    SIS id. If several rows look like that, the site hashes the logins of real students.
    """
    logins, sis_ids = table.find_columns("login"), table.find_columns("number")
    hashed_lines = [
        line
        for line, row in table.rows.items()
        if any(_SHA1_DIGEST.fullmatch(row[i]) for i in logins) and not any(row[i] for i in sis_ids)
    ]
    return {
        line: row
        for line, row in table.rows.items()
        if hashed_lines != [line]
        and parse_name(row[0]) not in ("Student, Test", "Test Student")
        and row[:2] != ["Student", "Test"]
        and not _is_points_possible(row)
        and not all(map(_POSTING_POLICY.fullmatch, row))
    }


def _is_points_possible(row: list[str]) -> bool:
    return any(cell.casefold().split() == ["points", "possible"] for cell in row)


ADAPTER = CanvasAdapter()
