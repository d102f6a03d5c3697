"""An adapter's interface: `LmsAdapter` for downloads, and `GradeSheet` for grades and feedback.

Both have defaults, so an adapter subclasses them and overrides only what its LMS needs.
"""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, Protocol

from rnncourse.database.schema import Attempt
from rnncourse.gradebook.status import GradeStatus
from rnncourse.lms.notices import Notice
from rnncourse.lms.staleness import DownloadLog
from rnncourse.reports.feedback import FeedbackRenderer
from rnncourse.roster.identity import Person, normalize_name
from rnncourse.roster.roster_parser import parse_roster
from rnncourse.roster.student_index import StudentIndex
from rnncourse.roster.table_reader import Table, TableError, parse_number
from rnncourse.storage.zip_reader import ArchiveMember

DownloadFiles = Mapping[str, ArchiveMember]  # by path
IdPredicate = Callable[[str, str], bool]  # of an id space and an id


class SubmittedFile(NamedTuple):
    """What a file's path in a download says about it.

    Files with the same `id_space`, `submitter_id` and `local_time` form one attempt.
    """

    id_space: str
    submitter_id: str  # of a student or a group
    name: str  # the file's path within the submission
    submitter_name: str = ""
    feedback_name: str = ""  # under which the LMS accepts feedback
    attachment_id: int | None = None  # increases with time
    local_time: datetime | None = None  # in the course's time zone
    is_late: bool = False


class ImportedAttempt(NamedTuple):
    """One attempt in a download."""

    main_file: SubmittedFile  # to which feedback is attached
    files: DownloadFiles  # by path within the submission
    digest: str
    utc_time: datetime | None


class GradeColumn(NamedTuple):
    """An assignment's column in a grade sheet."""

    position: int
    title: str
    id: str
    max_score: float | None  # None unless it is graded in points


class CellStatus(Enum):
    """What a grade cell says about its student."""

    EMPTY = auto()
    NEEDS_GRADING = auto()  # the LMS has an attempt without a grade
    GRADED = auto()  # a number, or text that is none of the statuses, such as a letter grade
    EXCUSED = auto()
    UNAVAILABLE = auto()  # N/A: the LMS would discard an uploaded grade


class GradeCell(NamedTuple):
    """A cell's text and its meaning."""

    text: str
    status: CellStatus
    score: float | None = None

    @property
    def has_grade(self) -> bool:
        """Whether an upload would replace an existing grade."""
        return self.status is CellStatus.GRADED or self.score is not None


class SheetRow(NamedTuple):
    """What a grade sheet shows about one student's submission."""

    person: Person
    cell: GradeCell
    submitted_at: datetime | None = None  # in the course's time zone
    is_locked: bool = False
    may_be_on_time: bool = False  # the LMS gives a reason to doubt that it is late


class LmsAdapter(Protocol):
    """The formats and rules of one LMS. Its methods only parse, and never write."""

    name: str  # stored with each attempt
    detection_order: int = 50  # adapters with less specific formats are tried later
    # The id space of each roster column with the LMS's user ids, by normalized heading.
    id_headings: Mapping[str, str] = {}
    linking_sheet: str = ""  # describes the sheet that maps a download's ids to students
    name_markers: tuple[str, ...] = ()  # a name with one is the LMS's, and never a hidden file
    receipt_name: str = ""  # a generated file, whose change does not make a new attempt
    feedback_instructions: str = "It has a page for each student, which you attach in the LMS."
    accepts_extra_credit: bool = True
    applies_late_policy: bool = False  # it deducts for lateness itself
    skips_changed_grades: bool = False  # it keeps a grade that changed after the sheet's download
    appends_feedback: bool = False  # each upload adds a comment, so only changes are exported

    def parse_download(
        self, files: DownloadFiles, assignment_name: str, is_listed: IdPredicate
    ) -> Mapping[str, SubmittedFile | None]:
        """Parse each path of `files` that has this LMS's format. None marks a file to ignore.

        `is_listed` says whether a roster has an id, and can resolve an ambiguous path.
        """

    def parse_sheet(
        self, table: Table, assignment_name: str, time_zone: str | None
    ) -> "GradeSheet | None":
        """Return `table` as a grade sheet, or None if it is not this LMS's."""
        return None

    def normalize_roster(self, table: Table) -> Table:
        """Remove from `table` what this LMS adds to a plain roster, such as a test account."""
        return table

    def is_anonymous_attempt(self, attempt: Attempt) -> bool:
        """Whether `attempt` was imported under an anonymous id, which a download may reveal."""
        return False


class GradeSheet:
    """A table of students and grades from an LMS. Only `enroll_students` writes."""

    # Such a sheet has one grade column, and its rows describe the attempts in a download.
    is_per_assignment = False
    is_anonymous = False
    upload_suffix = ".csv"

    def __init__(self, adapter: LmsAdapter, table: Table, assignment_name: str) -> None:
        self.adapter, self.table, self.assignment_name = adapter, table, assignment_name

    @cached_property
    def people(self) -> list[Person]:
        """A person for each student's row, including rows without an id."""
        return parse_roster(self.adapter.normalize_roster(self.table))

    def list_columns(self) -> list[GradeColumn]:
        """Return the grade columns. By default the sheet works only as a roster."""
        raise TableError(
            self.table.path,
            f"is {self.adapter.name}'s gradebook, which `export --into` does not write. "
            "`rnncourse export` without --into writes the grades as a plain CSV",
        )

    def format_upload(self, column: GradeColumn, scores: dict[int, float]) -> bytes:
        """Return the file that uploads `scores`, which are keyed by line, to `column`."""
        raise NotImplementedError

    def parse_row(self, person: Person, column: GradeColumn) -> SheetRow:
        """Return what the sheet shows for `person` in the assignment of `column`."""
        return SheetRow(person, parse_grade_cell(self.table.rows[person.line][column.position]))

    def is_draft(self, person: Person) -> bool:
        """Whether `person` has uploaded files without submitting them."""
        return False

    def get_attempt_time(self, file: SubmittedFile, downloaded_at: float) -> datetime | None:
        """Return the local time at which `file`, from a download of this LMS, was submitted."""
        return file.local_time

    def enroll_students(self, index: StudentIndex, download_log: DownloadLog) -> dict[int, str]:
        """Enrol the sheet's people in `index`, and return their student ids by line."""
        return index.enroll_people(self.table, self.people)

    def locate_feedback(
        self, status: GradeStatus, person: Person, attempt: Attempt | None
    ) -> tuple[str | None, Notice | None]:
        """Return the path of the student's file in the feedback zip, if any, and a notice, if any.

        `attempt` is the student's latest from this LMS. Students with one path share the file.
        """
        return f"{status.student.id}.html", None

    def render_feedback(
        self, renderer: FeedbackRenderer, status: GradeStatus, person: Person, path: str
    ) -> bytes:
        """Return the content of the file at `path` in the feedback zip."""
        return renderer.render_html(status)


# Keyed by the result of `normalize_name`.
_CELL_STATUSES = {
    "inprogress": CellStatus.EMPTY,
    "needsgrading": CellStatus.NEEDS_GRADING,
    "needsmarking": CellStatus.NEEDS_GRADING,
    "ex": CellStatus.EXCUSED,
    "excused": CellStatus.EXCUSED,
    "exempt": CellStatus.EXCUSED,
    "exempted": CellStatus.EXCUSED,
    "na": CellStatus.UNAVAILABLE,
}
_STATUS_WITH_SCORE = re.compile(r"([^\d()]+)\(([-\d.,]+)\)")


def parse_grade_cell(text: str) -> GradeCell:
    """Parse a score, a status, or `Status(score)`.

    Beside the status of an ungraded attempt, a score of 0 is a placeholder. Any other score is an
    earlier attempt's grade.
    """
    if not text.strip("-"):
        return GradeCell(text, CellStatus.EMPTY)
    match = _STATUS_WITH_SCORE.fullmatch(text)
    label, score = (match[1], parse_number(match[2])) if match else (text, parse_number(text))
    status = _CELL_STATUSES.get(normalize_name(label), CellStatus.GRADED)
    return GradeCell(text, status, score if status is CellStatus.GRADED else score or None)


def is_majority(matching_paths: Collection[str], files: DownloadFiles) -> bool:
    """Whether `matching_paths` are at least half as many as the top-level names of `files`."""
    return 2 * len(matching_paths) >= len({path.partition("/")[0] for path in files})
