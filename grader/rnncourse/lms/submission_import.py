"""`rnncourse grade --from`: store every attempt in a download under its student."""

import shutil
from pathlib import Path

from nbgrader.api import Gradebook

from rnncourse.course.course import Course
from rnncourse.gradebook.active_attempts import require_time_zone
from rnncourse.lms import roster_import
from rnncourse.lms.adapter_discovery import load_adapters, parse_grade_sheet
from rnncourse.lms.adapter_protocol import DownloadFiles, GradeSheet, ImportedAttempt, LmsAdapter
from rnncourse.lms.attempt_recorder import AttemptRecorder
from rnncourse.lms.download_archive import DownloadError, open_download
from rnncourse.lms.download_parser import parse_download
from rnncourse.lms.notices import Notice, NoticeKind
from rnncourse.lms.staleness import DownloadLog
from rnncourse.roster.student_index import StudentIndex
from rnncourse.roster.table_reader import Table
from rnncourse.storage.file_operations import replace_file, sanitize_file_name

_COURSE_DIRECTORIES = (
    "source",
    "release",
    "attempts",
    "autograded",
    "feedback",
    "originals",
    "earlier",
)


def import_submissions(
    course: Course,
    gradebook: Gradebook,
    assignment_name: str,
    source: Path | None,
    sheet_table: Table | None = None,
    group_table: Table | None = None,
) -> list[Notice]:
    """Import the groups in `group_table`, the students in `sheet_table` and the download `source`.

    Each is optional. Call it inside `Course.open_gradebook`, so that an error changes nothing.
    """
    index = roster_import.create_student_index(course, gradebook)
    notices = (
        roster_import.import_groups(index, assignment_name, group_table) if group_table else []
    )
    sheet = None
    if sheet_table:
        sheet = parse_grade_sheet(sheet_table, assignment_name, course.settings.time_zone)
        if sheet and sheet.is_per_assignment:
            notices += _report_drafts(sheet)
        else:  # it serves as a roster, whose ids help to parse the download
            sheet, people = None, roster_import.parse_lms_roster(sheet_table)
            index.enroll_people(sheet_table, people)
            notices += roster_import.report_rows_without_id(sheet_table, people)
    if source:
        summary, *details = _import_download(index, assignment_name, source, sheet)
        notices = [summary, *notices, *details]
    elif sheet:
        sheet.enroll_students(index, DownloadLog(course.root, assignment_name))
    index.save_changes()
    return notices


def _import_download(
    index: StudentIndex, assignment_name: str, source: Path, sheet: GradeSheet | None
) -> list[Notice]:
    """Store the attempts in `source`, and link them to students by the per-assignment `sheet`."""
    course, downloaded_at = index.course, source.stat().st_mtime
    root, resolved = course.root.resolve(), source.resolve()
    # The course's own directories would be enrolled as students, or replace their attempts.
    if root.is_relative_to(resolved) or resolved in map(root.joinpath, _COURSE_DIRECTORIES):
        raise DownloadError(
            f"{resolved} contains the course's own files. Pass the download itself."
        )
    log = DownloadLog(course.root, assignment_name)
    markers = [marker for adapter in load_adapters() for marker in adapter.name_markers]
    with open_download(source, markers) as files:
        adapter, attempts, unmatched_files = parse_download(
            files, course.load_assignment(assignment_name), index
        )
        if sheet and sheet.adapter is adapter:
            attempts = [_add_sheet_time(attempt, sheet, downloaded_at) for attempt in attempts]
        if has_local_times := any(attempt.main_file.local_time for attempt in attempts):
            require_time_zone(course, index.gradebook, assignment_name)
        recorder = AttemptRecorder(index, assignment_name, adapter, log, downloaded_at)
        rows = list(map(recorder.record_attempt, attempts))
        if sheet:
            sheet.enroll_students(index, log)
        directories = {Path(row.directory): attempt.files for row, attempt in zip(rows, attempts)}
        values = {"lms": adapter.name, "attempt_count": len(rows), "new_count": recorder.new_count}
        notices = [Notice(NoticeKind.ATTEMPTS_IMPORTED, values)]
        if has_local_times and (time_zone := course.settings.time_zone):
            notices.append(Notice(NoticeKind.TIME_ZONE_APPLIED, {"time_zone": time_zone}))
        for path, member in unmatched_files.items():
            digest = member.compute_digest().hex()[:10]
            directory = Path("attempts", assignment_name, "unmatched", digest)
            directories.setdefault(directory, {sanitize_file_name(path.rpartition("/")[2]): member})
            notices.append(
                Notice(NoticeKind.UNMATCHED_FILE, {"path": path, "directory": directory})
            )
        _write_new_directories(course.root, directories)
    log.write_log()
    student_ids = {index.get_merged_id(row.student_id) for row in rows}
    return notices + recorder.notices + _report_provisional_ids(index, student_ids, adapter, sheet)


def _add_sheet_time(
    attempt: ImportedAttempt, sheet: GradeSheet, downloaded_at: float
) -> ImportedAttempt:
    local_time = sheet.get_attempt_time(attempt.main_file, downloaded_at)
    return attempt._replace(main_file=attempt.main_file._replace(local_time=local_time))


def _write_new_directories(root: Path, directories: dict[Path, DownloadFiles]) -> None:
    """A directory is named by the digest of its content, so an existing one is up to date."""
    members = {
        root / directory / name: member
        for directory, files in directories.items()
        if not (root / directory).exists()
        for name, member in files.items()
    }
    required_bytes = 2 * sum(member.size for member in members.values())  # submitted/ has a copy
    if required_bytes > (free_bytes := shutil.disk_usage(root).free):
        raise DownloadError(
            f"The download needs {required_bytes >> 20} MB of disk space, and {free_bytes >> 20} "
            "MB are free."
        )
    for path, member in members.items():
        with replace_file(path) as draft, member.open() as stream, draft.open("wb") as file:
            shutil.copyfileobj(stream, file)


def _report_drafts(sheet: GradeSheet) -> list[Notice]:
    return [
        Notice(NoticeKind.DRAFT, {"student_id": person.ids[0][1], "lms": sheet.adapter.name})
        for person in sheet.people
        if person.ids and sheet.is_draft(person)
    ]


def _report_provisional_ids(
    index: StudentIndex, student_ids: set[str], adapter: LmsAdapter, sheet: GradeSheet | None
) -> list[Notice]:
    """Report the submitters in `student_ids` who are on no roster, in one notice if all are."""
    provisional_ids = student_ids & index.provisional_ids
    values = {"student_id": min(provisional_ids, default=""), "lms": adapter.name}
    if provisional_ids and sheet and sheet.is_anonymous:
        return [Notice(NoticeKind.ANONYMOUS_IDS, values)]
    if provisional_ids == student_ids and adapter.linking_sheet and not sheet:
        return [Notice(NoticeKind.UNLINKED_IDS, values | {"sheet": adapter.linking_sheet})]
    has_roster = sheet or index.enrolled_ids
    return roster_import.report_unenrolled_students(provisional_ids) if has_roster else []
