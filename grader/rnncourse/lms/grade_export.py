"""`rnncourse export --into`: parse a grade sheet, plan the export, and write the upload."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nbgrader.api import Gradebook

from rnncourse.course.course import Course
from rnncourse.database import queries
from rnncourse.database.schema import ExportedScores
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.status import GradeState, iter_statuses
from rnncourse.lms.adapter_discovery import format_lms_names, parse_grade_sheet
from rnncourse.lms.adapter_protocol import GradeColumn, GradeSheet, SheetRow
from rnncourse.lms.column_selection import select_column
from rnncourse.lms.export_policy import (
    OVERWRITE_ALL,
    ExportCandidate,
    ExportDecision,
    ExportPolicy,
    SkipReason,
    decide_export,
)
from rnncourse.lms.feedback_export import export_feedback
from rnncourse.lms.notices import Notice, NoticeKind
from rnncourse.lms.roster_import import create_student_index, report_rows_without_id
from rnncourse.lms.staleness import DownloadLog, require_fresh_sheet
from rnncourse.roster.table_reader import Table, TableError
from rnncourse.storage.file_operations import write_atomically
from rnncourse.submissions.attempts import group_attempts, select_latest_attempt


class ExportOptions(NamedTuple):
    """The command's options, under their own names."""

    column: str | None = None
    scale: bool = False
    overwrite: tuple[str, ...] = ()  # any ids of students, or OVERWRITE_ALL
    penalty: bool | None = None
    allow_extra_credit: bool = False


def export_grades(
    course: Course,
    gradebook: Gradebook,
    assignment_name: str,
    table: Table,
    output_path: Path | None,
    options: ExportOptions,
) -> list[Notice]:
    """Write the upload for the grade sheet `table` to `output_path`, and a feedback zip beside it.

    Also enrols the sheet's students, and records the exported scores.
    """
    repository, settings = GradeRepository(gradebook, assignment_name), course.settings
    if not (sheet := parse_grade_sheet(table, assignment_name, settings.time_zone)):
        raise TableError(
            table.path,
            f"is not the grade sheet of a supported LMS ({format_lms_names()}), with its grade "
            f"columns. {table.describe_headings()}",
        )
    column = select_column(gradebook, sheet, options.column)
    output_path = output_path or Path(f"{assignment_name}-upload{sheet.upload_suffix}")
    if output_path.exists() and output_path.samefile(table.path):
        raise TableError(output_path, "is the download itself. Choose another path with --to")
    if not sheet.adapter.skips_changed_grades:
        export_times = queries.get_assignment_settings(gradebook, assignment_name).export_times
        require_fresh_sheet(table.path, sheet.adapter.name, export_times or [])

    # Enrolment can merge students and import extensions, so it precedes the plan.
    index = create_student_index(course, gradebook)
    student_ids = sheet.enroll_students(index, DownloadLog(course.root, assignment_name))
    index.save_changes()
    rows = {
        index.get_merged_id(student_ids[person.line]): sheet.parse_row(person, column)
        for person in sheet.people
        if person.ids
    }
    if options.penalty is not None:  # stored, so that a later export cannot penalise twice
        settings.penalty_exports[assignment_name] = options.penalty
        settings.write_file(course.root)

    max_score = _get_lms_max_score(sheet, column, repository.assignment.max_score, options.scale)
    policy = ExportPolicy(
        sheet.adapter,
        max_score,
        sheet_saved_at=table.path.stat().st_mtime,
        scale_factor=max_score / repository.assignment.max_score,
        apply_penalty=settings.penalty_exports.get(assignment_name),
        overwrite_ids={
            text if text == OVERWRITE_ALL else index.resolve_student_id(text)
            for text in options.overwrite
        },
        allow_extra_credit=options.allow_extra_credit,
        time_zone=settings.time_zone,
    )
    decisions = plan_export(course, repository, policy, rows)

    report = report_decisions(sheet, policy, decisions)  # before a commit expires their rows
    notices = _apply_export(course, repository, sheet, column, decisions, output_path)
    if policy.apply_penalty is False and options.penalty is None:
        notices.append(Notice(NoticeKind.PENALTY_DISABLED, {}))
    return notices + report_rows_without_id(table, sheet.people) + report


def plan_export(
    course: Course, repository: GradeRepository, policy: ExportPolicy, rows: dict[str, SheetRow]
) -> list[ExportDecision]:
    """Return a decision for each student who has a submission or one of `rows`. Never writes."""
    gradebook, assignment_name = repository.gradebook, repository.assignment_name
    log = DownloadLog(course.root, assignment_name)
    exported = queries.get_rows_by_student(gradebook, ExportedScores, assignment_name)
    latest_attempts = {
        student_id: select_latest_attempt(lms_attempts)
        for members, attempts in group_attempts(gradebook, assignment_name).items()
        if (lms_attempts := [a for a in attempts if a.lms_name == policy.adapter.name])
        for student_id in members
    }
    candidates = (
        ExportCandidate(
            status,
            rows.get(student_id),
            attempt := latest_attempts.get(student_id),
            log.get_download_time(attempt) if attempt else None,
            exported[student_id].scores if student_id in exported else (),
        )
        for status in iter_statuses(course, repository)
        if (student_id := status.student.id) in rows or status.state is not GradeState.MISSING
    )
    return [decide_export(policy, candidate) for candidate in candidates]


def _get_lms_max_score(
    sheet: GradeSheet, column: GradeColumn, course_max_score: float, allow_scaling: bool
) -> float:
    if not column.max_score or not course_max_score:
        raise TableError(
            sheet.table.path,
            f"gives {column.title!r} no maximum in points. Grade it in points in "
            f"{sheet.adapter.name}, and use the sheet as it is downloaded",
        )
    if abs(column.max_score - course_max_score) > 0.005 and not allow_scaling:
        raise TableError(
            sheet.table.path,
            f"has {column.title!r} out of {column.max_score:g}, and {sheet.assignment_name} is out "
            f"of {course_max_score:g}. Add --scale, or change it in {sheet.adapter.name}",
        )
    return column.max_score


def _apply_export(
    course: Course,
    repository: GradeRepository,
    sheet: GradeSheet,
    column: GradeColumn,
    decisions: list[ExportDecision],
    output_path: Path,
) -> list[Notice]:
    """Write both files, and record the scores so that they can be told from someone else's."""
    gradebook, assignment_name = repository.gradebook, sheet.assignment_name
    feedback_path = output_path.with_name(f"{assignment_name}-feedback.zip")
    feedback_notices = export_feedback(course, repository, sheet, decisions, feedback_path)
    exported, scores = queries.get_rows_by_student(gradebook, ExportedScores, assignment_name), {}
    for decision in decisions:
        if decision.new_score is not None and (row := decision.candidate.row):
            scores[row.person.line] = decision.new_score
            student_id = decision.candidate.status.student.id
            history = exported.get(student_id) or ExportedScores(
                assignment=assignment_name, student_id=student_id, scores=[]
            )
            # Once the LMS shows one of these scores, a return to an earlier one is a manual edit.
            start = history.scores.index(row.cell.score) if row.cell.score in history.scores else 0
            history.scores = [*history.scores[start:], decision.new_score]
            gradebook.db.add(history)
    write_atomically(output_path, sheet.format_upload(column, dict(sorted(scores.items()))))
    settings = queries.get_or_create_assignment_settings(gradebook, assignment_name)
    settings.column_id = column.id or settings.column_id
    if scores:  # a file's time, since it is compared with the next sheet's
        settings.export_times = [feedback_path.stat().st_mtime]
    gradebook.db.commit()
    values = {
        "path": output_path,
        "lms": sheet.adapter.name,
        "upload_count": len(scores),
        "unchanged_count": sum(d.skip_reason is SkipReason.UNCHANGED for d in decisions),
    }
    return [Notice(NoticeKind.GRADES_WRITTEN, values), *feedback_notices]


def report_decisions(
    sheet: GradeSheet, policy: ExportPolicy, decisions: list[ExportDecision]
) -> list[Notice]:
    """Return notices on missing submissions, then on exported grades, then on skipped ones."""
    notices = sorted(
        (notice for decision in decisions for notice in _report_decision(sheet, policy, decision)),
        key=lambda notice: notice.kind is NoticeKind.GRADE_SKIPPED,
    )
    if missing_ids := [
        decision.candidate.status.student.id
        for decision in decisions
        if decision.skip_reason is SkipReason.NO_SUBMISSION
    ]:
        values = {"student_count": len(missing_ids), "student_ids": ", ".join(missing_ids)}
        notices.insert(0, Notice(NoticeKind.NO_SUBMISSIONS, values))
    return notices


def _report_decision(
    sheet: GradeSheet, policy: ExportPolicy, decision: ExportDecision
) -> Iterator[Notice]:
    (status, row, attempt, *_), reason, score = decision
    values = {
        "student_id": status.student.id,
        "state": status.state,
        "note": status.note,
        "penalty": status.late_penalty,
        "score": score,
        "cell": row and row.cell.text,
        "submitted_at": row and row.submitted_at,
        "lms": policy.adapter.name,
        "max_score": policy.max_score,
        "time_zone": policy.time_zone,
    }
    is_penalized_by_lms = policy.adapter.applies_late_policy and attempt and attempt.is_late
    if score is not None and is_penalized_by_lms and status.attempt and not status.attempt.is_late:
        yield Notice(NoticeKind.LATER_ATTEMPT_IS_LATE, values)
    if row and decision.has_feedback:
        if not reason and row.cell.has_grade:
            yield Notice(NoticeKind.GRADE_REPLACED, values)
        if not reason and status.late_penalty:
            yield Notice(NoticeKind.PENALTY_APPLIED, values)
        if sheet.is_draft(row.person):
            yield Notice(NoticeKind.DRAFT, values)
    elif reason and reason is not SkipReason.NO_SUBMISSION:
        yield Notice(NoticeKind.GRADE_SKIPPED, values | {"reason": Notice(reason, values)})
