"""Parse Moodle's grading worksheet, and format its upload and the paths of feedback files."""

import html
import re
from collections import defaultdict
from datetime import UTC, datetime
from enum import Enum
from zoneinfo import ZoneInfo

from nbgrader import api

from rnncourse.database.schema import Attempt
from rnncourse.gradebook.status import GradeStatus
from rnncourse.lms import staleness
from rnncourse.lms.adapter_protocol import (
    GradeColumn,
    GradeSheet,
    LmsAdapter,
    SheetRow,
    SubmittedFile,
    parse_grade_cell,
)
from rnncourse.lms.adapters.moodle import column_layout as layout, languages
from rnncourse.lms.notices import Notice
from rnncourse.reports.csv_export import format_csv
from rnncourse.reports.feedback import FeedbackRenderer
from rnncourse.roster.groups import GroupIndex
from rnncourse.roster.identity import Person, normalize_name
from rnncourse.roster.roster_parser import parse_people
from rnncourse.roster.table_reader import Table, TableError, parse_number

PARTICIPANT_ID_SPACE_PREFIX = "participant:"  # followed by the assignment's name
# Moodle 5.3 ignores a grade of 0. It accepts this one, and stores five decimal places.
_ZERO_GRADE = "0.000001"
_PARTICIPANT = re.compile(r"(?P<prefix>\D+?)\s*(?P<id>\d+)")
_REMOVED_FROM_FILE_NAMES = re.compile(r"""[&<>"`|':\\/]""")
_SENTENCE = re.compile(r"(\S+\s+){4}.+|.{12,}[.。۔]")


class FeedbackNoticeKind(Enum):
    """Why Moodle cannot import a student's feedback."""

    DEFAULT_GROUP = (
        "  {student_id!r}: Moodle imports no feedback for {group!r}. Attach the page in the zip's "
        "directory {directory!r} manually."
    )
    NOT_GROUP_SUBMISSION = (
        "  {student_id!r} has no page in the zip, as the graded attempt is not their group's "
        "Moodle submission. Attach the page in feedback/ manually."
    )


def is_worksheet(table: Table) -> bool:
    """Whether `table` has the English identifier heading, or else a worksheet's layout."""
    if table.find_column(layout.IDENTIFIER) is not None:
        return True
    table = _drop_footer(table)
    matches = (_PARTICIPANT.fullmatch(row[0]) for row in table.rows.values())
    prefixes = {match and match["prefix"] for match in matches}
    return len(prefixes) == 1 and None not in prefixes and bool(layout.locate_columns(table))


class Worksheet(GradeSheet):
    """One assignment's grading worksheet. The last id of each person is their participant id."""

    is_per_assignment = True

    def __init__(
        self, adapter: LmsAdapter, table: Table, assignment_name: str, time_zone: str | None
    ) -> None:
        """`time_zone` is that of the worksheet's times, if the course has one."""
        super().__init__(adapter, table, assignment_name)
        self.id_space = PARTICIPANT_ID_SPACE_PREFIX + assignment_name
        self.saved_at, self._time_zone = table.path.stat().st_mtime, time_zone
        self._indexes = layout.locate_columns(_drop_footer(table))
        self.has_groups = layout.GROUP in self._indexes
        self._has_due_dates = any(self._get_cell(line, layout.DUE_DATE) for line in table.rows)
        identities = layout.build_identity_table(table, self._indexes)
        self._name_columns = identities.find_columns("full_name")[:1]
        self.people = list(map(self._add_participant_details, parse_people(identities)))
        self.participants = [person for person in self.people if person.ids]
        self._by_id: dict[str, Person] = {}
        self._by_group: dict[str, list[Person]] = defaultdict(list)
        for person in self.participants:
            if self._by_id.setdefault(person.ids[-1][1], person).ids != person.ids:
                identifier = self._get_cell(person.line, layout.IDENTIFIER)
                raise TableError(table.path, f"is a second row for {identifier}", person.line)
            if person.group:
                self._by_group[person.group].append(person)
        self.is_anonymous = all(len(person.ids) == 1 for person in self.participants)
        self._group_index = GroupIndex(self._by_group, _list_directory_labels)

    def find_submitters(self, submitter_id: str, submitter_name: str) -> list[Person]:
        """Return the people whose directory in a download has this id and name.

        With group submissions `submitter_id` is a group's id, which the worksheet does not have.
        """
        if self.has_groups:
            group = self._group_index.find_group(submitter_name)
            if group is None and submitter_id == submitter_name:  # only the default group has no id
                group = next(filter(_is_default_group, self._by_group), None)
            return self._by_group[group] if group else []
        if not (person := self._by_id.get(submitter_id)):
            return []
        label, name = normalize_name(submitter_name), f"{person.first_name} {person.last_name}"
        prefix = re.sub(r"\d", "", self._get_cell(person.line, layout.IDENTIFIER))
        # Greek inflects the word for a participant differently in the two files.
        is_anonymous = label.startswith((normalize_name(prefix)[:8], "participant"))
        is_reordered = sorted(normalize_name(name)) == sorted(label)
        is_contained = normalize_name(name) and all(
            normalize_name(word) in label for word in name.split()
        )
        return [person] if is_anonymous or is_reordered or is_contained else []

    def get_attempt_time(self, file: SubmittedFile, downloaded_at: float) -> datetime | None:
        """Return the time that the worksheet shows for the submitters of `file`."""
        submitters = self.find_submitters(file.submitter_id, file.submitter_name)
        return self.get_submission_time(submitters, downloaded_at)

    def get_submission_time(
        self, people: list[Person], downloaded_at: float | None
    ) -> datetime | None:
        """Return when `people` last submitted, unless that may be after `downloaded_at`."""
        times = (self._get_time(person.line, layout.SUBMITTED_AT) for person in people)
        submitted_at = max(filter(None, times), default=None)
        if self.saved_at < (downloaded_at or 0) - staleness.TIME_RESOLUTION_SECONDS:
            raise staleness.StaleSheetError(
                self.table.path,
                "was saved before the submissions were, so its times could be those of earlier "
                "attempts. Download it again",
            )
        is_newer = submitted_at and staleness.may_postdate_download(
            submitted_at, self._time_zone, self.saved_at, downloaded_at
        )
        return None if is_newer else submitted_at

    def get_extension(self, person: Person) -> datetime | None:
        """Return the end of a granted extension, which is the only date in a status."""
        text = next(filter(_has_date, self._split_status(person)), None)
        return self._parse_time(person.line, text) if text else None

    def get_due_date(self, person: Person) -> datetime | None:
        """Return the due date after user and group overrides, if the assignment has any."""
        return self._get_time(person.line, layout.DUE_DATE)

    def is_draft(self, person: Person) -> bool:
        """Whether the status of `person` is that of a draft."""
        status = normalize_name(self._get_cell(person.line, layout.STATUS))
        return status.startswith(languages.DRAFT)

    def list_columns(self) -> list[GradeColumn]:
        """Return the one grade column. It has no maximum if the assignment uses a scale."""
        for heading in (layout.GRADE, layout.GRADED_AT):
            if heading not in self._indexes:
                raise TableError(self.table.path, f"has no column {heading!r}, which Moodle needs")
        cells = {self._get_cell(person.line, layout.MAX_GRADE) for person in self.participants}
        maxima = {parse_number(layout.normalize_number(cell)) for cell in cells}
        max_score = maxima.pop() if len(maxima) == 1 else None
        return [GradeColumn(self._indexes[layout.GRADE], layout.GRADE, "", max_score)]

    def parse_row(self, person: Person, column: GradeColumn) -> SheetRow:
        """Return the grade, the submission time and the status of `person`."""
        return SheetRow(
            person,
            parse_grade_cell(layout.normalize_number(self._get_cell(person.line, layout.GRADE))),
            self._get_time(person.line, layout.SUBMITTED_AT),
            is_locked=normalize_name(self._get_cell(person.line, layout.EDITABLE)) in languages.NO,
            may_be_on_time=self._is_lateness_in_doubt(person),
        )

    def format_upload(self, column: GradeColumn, scores: dict[int, float]) -> bytes:
        """Return `scores` without the comments, which Moodle would reset to the download's."""
        required = (layout.IDENTIFIER, layout.GRADE, layout.MAX_GRADE, layout.GRADED_AT)
        headings = {self._indexes[heading]: heading for heading in required}
        is_english = self.table.find_column(layout.IDENTIFIER) is not None
        header = dict(enumerate(self.table.header)) | (headings if is_english else {})
        rows = [
            {
                **dict(enumerate(self.table.rows[line])),
                column.position: score or _ZERO_GRADE,
                self._indexes[layout.GRADED_AT]: self._format_modification_time(line),
            }
            for line, score in scores.items()
        ]
        indexes = sorted([*headings, *self._name_columns])
        return format_csv(
            [[header[i] for i in indexes], *([row[i] for i in indexes] for row in rows)]
        ).encode()

    def locate_feedback(
        self, status: GradeStatus, person: Person, attempt: Attempt | None
    ) -> tuple[str | None, Notice | None]:
        """Return a path in the directory of the participant, or of their group.

        With group submissions Moodle reads a directory's number as the id of a group. Only the
        download has that id, and the page goes to every member, so it must be about the group's own
        submission.
        """
        file_name, graded = f"{self.assignment_name}-feedback.html", status.attempt
        values = {"student_id": status.student.id, "group": person.group}
        if not self.has_groups:
            name = re.sub(r"[\W_]+", " ", f"{person.first_name} {person.last_name}").strip()
            directory = f"{name or 'Participant'}_{person.ids[-1][1]}_assignsubmission_file_"
            return f"{directory}/{file_name}", None
        if not (
            graded
            and graded.lms_name == self.adapter.name
            and person in self.find_submitters(graded.submitter_id, graded.submitter_name)
        ):
            return None, Notice(FeedbackNoticeKind.NOT_GROUP_SUBMISSION, values)
        directory = graded.feedback_name
        notice = Notice(FeedbackNoticeKind.DEFAULT_GROUP, values | {"directory": directory})
        return f"{directory}/{file_name}", None if graded.submitter_id.isdigit() else notice

    def render_feedback(
        self, renderer: FeedbackRenderer, status: GradeStatus, person: Person, path: str
    ) -> bytes:
        """Return the page, which is addressed to the group of `person` if they have one."""
        addressee = api.Student(id=person.group) if person.group else status.student
        return renderer.render_html(status._replace(student=addressee))

    def _add_participant_details(self, person: Person) -> Person:
        """Add the participant id and the group. A row without the former has no id at all.

        The cell of someone in no group has a sentence that says so. The default group counts as a
        group only once it has a submission.
        """
        match = _PARTICIPANT.fullmatch(self._get_cell(person.line, layout.IDENTIFIER))
        group = self._get_cell(person.line, layout.GROUP)
        is_placeholder = _is_default_group(group) or _SENTENCE.fullmatch(group[:200])
        has_submission = normalize_name(self._get_cell(person.line, layout.SUBMITTED_AT))
        return person._replace(
            ids=[*person.ids, (self.id_space, match["id"])] if match else [],
            group="" if is_placeholder and not has_submission else " ".join(group.split()),
        )

    def _is_lateness_in_doubt(self, person: Person) -> bool:
        """Whether the row gives a reason to doubt that the submission is late.

        A late status has a duration, the only number in it besides an extension's date. An empty
        due date among others is an override that removes the due date or does not show it.
        """
        if self._has_due_dates and not self._get_cell(person.line, layout.DUE_DATE):
            return True
        *details, terminator = self._split_status(person)
        has_duration = any(re.search(r"\d", text) and not _has_date(text) for text in details)
        return bool(details) and not terminator and not has_duration

    def _format_modification_time(self, line: int) -> str:
        """Return the time after which a change in Moodle makes it skip the row, in ISO 8601.

        Moodle parses only English, in the server's zone unless there is an offset. An ungraded
        row gets its submission's time, which Moodle gives to the empty grade that it creates
        when feedback is uploaded first. An ambiguous time becomes the latest instant that it can
        mean, which without a time zone is no later than the worksheet was saved.
        """
        time = self._get_time(line, layout.GRADED_AT) or self._get_time(line, layout.SUBMITTED_AT)
        if time is None:
            return "-"
        time = time.replace(
            tzinfo=ZoneInfo(self._time_zone or staleness.WESTERNMOST_TIME_ZONE), fold=1
        )
        if not self._time_zone:
            time = min(time, datetime.fromtimestamp(self.saved_at, UTC))
        return time.isoformat(timespec="seconds")

    def _split_status(self, person: Person) -> list[str]:
        status = self._get_cell(person.line, layout.STATUS)[:1000]
        return [text.strip() for text in re.split(r"\s[-\u2013\u2014](?=\s|$)", status)]

    def _get_time(self, line: int, heading: str) -> datetime | None:
        cell = self._get_cell(line, heading)
        return self._parse_time(line, cell) if normalize_name(cell) else None

    def _parse_time(self, line: int, text: str) -> datetime:
        try:
            return languages.parse_datetime(text)
        except ValueError as error:
            fault = f"has {text!r}, which {error}. Use the worksheet as Moodle saved it"
            raise TableError(self.table.path, fault, line) from None

    def _get_cell(self, line: int, heading: str) -> str:
        return self.table.rows[line][self._indexes[heading]] if heading in self._indexes else ""


def _drop_footer(table: Table) -> Table:
    """Return `table` without rows of one cell, such as a note that was typed below it."""
    return table._replace(
        rows={line: row for line, row in table.rows.items() if sum(map(bool, row)) > 1}
    )


def _list_directory_labels(group: str) -> list[str]:
    """Return the names that a download may give `group`. Moodle escapes "&" as HTML first."""
    spellings = (group, html.escape(group, quote=False))
    return [_REMOVED_FROM_FILE_NAMES.sub("", text).replace("_", " ") for text in spellings]


def _is_default_group(group: str) -> bool:
    return normalize_name(group) in languages.DEFAULT_GROUP


def _has_date(text: str) -> bool:
    return bool(re.search(r"\d{4}", text) and languages.TIME_OF_DAY.search(text))
