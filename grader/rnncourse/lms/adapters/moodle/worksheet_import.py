"""Apply a worksheet to the gradebook: its participants, groups, attempt times and extensions."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from typing import TypedDict

from rnncourse.course.date_parsing import convert_to_utc, require_time_zone
from rnncourse.database.queries import get_rows_by_student
from rnncourse.database.schema import Extension, StudentAlias
from rnncourse.gradebook.deadlines import replace_extensions
from rnncourse.lms.adapters.moodle.worksheet import PARTICIPANT_ID_SPACE_PREFIX, Worksheet
from rnncourse.lms.attempt_recorder import load_attempts_by_submitter
from rnncourse.lms.staleness import DownloadLog
from rnncourse.roster.groups import assign_groups
from rnncourse.roster.identity import Person
from rnncourse.roster.student_index import StudentIndex
from rnncourse.roster.table_reader import TableError
from rnncourse.storage.file_operations import write_atomically
from rnncourse.submissions.attempts import select_latest_attempt


class LinkingWorksheet(Worksheet):
    """A worksheet that can be applied to the gradebook. `Worksheet` itself only parses."""

    def enroll_students(self, index: StudentIndex, download_log: DownloadLog) -> dict[int, str]:
        """Enrol the participants with their groups and extensions, and give them their attempts."""
        stored = load_attempts_by_submitter(index, self.assignment_name, self.adapter.name)
        submitters = {
            submitter_id: people
            for submitter_id, attempts in stored.items()
            if (people := self.find_submitters(submitter_id, attempts[-1].submitter_name))
        }
        self._require_same_assignment(index, list(submitters.values()), has_attempts=bool(stored))

        student_ids = super().enroll_students(index, download_log)
        if self.has_groups:
            memberships = ((student_ids[p.line], p.group) for p in self.participants)
            assign_groups(index.gradebook, self.assignment_name, memberships)
        _import_extensions(index, self, student_ids)
        directories = index.course.find_submission_directories(self.assignment_name)
        for submitter_id, people in submitters.items():
            members = [student_ids[person.line] for person in people]
            latest = select_latest_attempt(stored[submitter_id])
            if (owner_id := index.get_merged_id(latest.student_id)) not in members:
                if owner_id in index.provisional_ids:
                    new_id = next((m for m in members if m in directories), members[0])
                    index.merge_students(owner_id, new_id)
                elif people[0].group:  # the attempts' owner has left the group
                    for attempt in stored[submitter_id]:
                        attempt.student_id = members[0]
            latest.local_time = latest.local_time or self.get_submission_time(
                people, download_log.get_download_time(latest)
            )
        return student_ids

    def _require_same_assignment(
        self, index: StudentIndex, submitters: list[list[Person]], has_attempts: bool
    ) -> None:
        """A match by participant id proves the assignment. A match by group name does not."""
        if all(people[0].group for people in submitters) and (
            (has_attempts and not submitters) or self._has_ids_of_other_assignment(index)
        ):
            raise TableError(
                self.table.path,
                f"is not the worksheet of {self.assignment_name}: participant ids differ for each "
                "assignment",
            )

    def _has_ids_of_other_assignment(self, index: StudentIndex) -> bool:
        """Whether every participant id is known from one other assignment, and none from this."""
        actual_ids = {person.ids[-1][1] for person in self.participants}
        known_ids = defaultdict(set)
        for alias in index.gradebook.db.query(StudentAlias).filter(
            StudentAlias.namespace.startswith(PARTICIPANT_ID_SPACE_PREFIX)
        ):
            known_ids[alias.namespace].add(alias.value)
        return actual_ids.isdisjoint(known_ids.pop(self.id_space, ())) and any(
            actual_ids <= ids for ids in known_ids.values()
        )


class _LogEntry(TypedDict):
    """The stored keys of `attempts/ASSIGNMENT/.moodle-extensions.json`, under a participant id."""

    saved_at: float  # the worksheet's modification time
    imported: str | None  # the deadline from Moodle, in UTC
    replaced: str | None  # the deadline that `due --student` had set, in UTC


def _import_extensions(
    index: StudentIndex, worksheet: Worksheet, student_ids: dict[int, str]
) -> None:
    """Give each student the later of Moodle's deadline and one set with `due --student`.

    Extensions and overrides avert a late penalty, and delay the release of the solutions.
    `student_ids` has the student on each line. A log records each imported deadline and the one it
    replaced, so that a newer worksheet can shorten or withdraw it.
    """
    name = worksheet.assignment_name
    path = index.course.root / "attempts" / name / ".moodle-extensions.json"
    log: dict[str, _LogEntry] = json.loads(path.read_bytes()) if path.exists() else {}
    rows = get_rows_by_student(index.gradebook, Extension, name)
    overrides, changes = _find_overrides(index, worksheet), {}
    for person in worksheet.participants:
        student_id, participant_id = student_ids[person.line], person.ids[-1][1]
        if (entry := log.get(participant_id)) and entry["saved_at"] > worksheet.saved_at:
            continue
        current = manual = rows[student_id].due_at if student_id in rows else None
        if entry and entry["imported"] == str(current):
            manual = datetime.fromisoformat(entry["replaced"]) if entry["replaced"] else None
        imported, local_times = None, (worksheet.get_extension(person), overrides.get(person.line))
        if local_time := max(filter(None, local_times), default=None):
            time_zone = require_time_zone(
                index.course.settings.time_zone, f"{name} has an extension"
            )
            imported = convert_to_utc(local_time, time_zone)
        if entry or imported:
            log[participant_id] = _LogEntry(
                saved_at=worksheet.saved_at,
                imported=str(imported) if imported else None,
                replaced=str(manual) if manual else None,
            )
        if (deadline := max(filter(None, (manual, imported)), default=None)) != current:
            changes[student_id] = deadline
    replace_extensions(index.gradebook, name, changes)
    if log:
        write_atomically(path, json.dumps(log).encode())


def _find_overrides(index: StudentIndex, worksheet: Worksheet) -> dict[int, datetime]:
    """Return, by line, each due date in the worksheet that is later than the class's.

    Until the assignment has a due date here, the class's is the earliest in the worksheet.
    """
    name = worksheet.assignment_name
    due_dates = {p.line: due for p in worksheet.participants if (due := worksheet.get_due_date(p))}
    class_due = min(due_dates.values(), default=datetime.max)
    if due_dates and (utc_due := index.gradebook.find_assignment(name).duedate):
        time_zone = require_time_zone(index.course.settings.time_zone, f"{name} has a due date")
        class_due = utc_due.replace(tzinfo=UTC).astimezone(time_zone).replace(tzinfo=None)
    return {line: due for line, due in due_dates.items() if due > class_due}
