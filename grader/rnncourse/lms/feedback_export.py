"""Write the feedback zip, in which the LMS finds each student's or group's file by its path."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from rnncourse.course.course import Course
from rnncourse.database.schema import ExportedFeedback
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.lms.adapter_protocol import GradeSheet
from rnncourse.lms.export_policy import ExportDecision
from rnncourse.lms.notices import Notice, NoticeKind
from rnncourse.reports.feedback import FeedbackRenderer
from rnncourse.storage.file_operations import remove_path, write_zip


def export_feedback(
    course: Course,
    repository: GradeRepository,
    sheet: GradeSheet,
    decisions: list[ExportDecision],
    path: Path,
) -> list[Notice]:
    """Write to the zip at `path` the feedback on each grade that `decisions` leave in the LMS."""
    instructions = sheet.adapter.feedback_instructions
    notices = [Notice(NoticeKind.FEEDBACK_WRITTEN, {"path": path, "instructions": instructions})]
    recipients: dict[str, ExportDecision] = {}  # by path in the zip

    def render_files() -> Iterator[tuple[str, bytes]]:
        """Render lazily, so that a large class's pages are not all in memory."""
        if assignment := course.find_assignment(sheet.assignment_name):
            renderer = FeedbackRenderer(assignment, repository)
            for decision in decisions:
                status, row, attempt, *_ = decision.candidate
                if row and decision.has_feedback:
                    name, notice = sheet.locate_feedback(status, row.person, attempt)
                    notices.extend([notice] if notice else [])
                    if name and recipients.setdefault(name, decision) is decision:
                        yield name, sheet.render_feedback(renderer, status, row.person, name)

    if not sheet.adapter.appends_feedback:
        write_zip(path, render_files())
        return notices
    files = dict(render_files())
    new_names = _record_new_files(repository, decisions, recipients, files)
    write_zip(path, ((name, files[name]) for name in new_names))
    complete_path = path.with_stem(f"{path.stem}-all")
    if omitted_count := len(files) - len(new_names):
        write_zip(complete_path, files.items())
        values = {
            "lms": sheet.adapter.name,
            "path": complete_path,
            "new_count": len(new_names),
            "omitted_count": omitted_count,
        }
        notices.append(Notice(NoticeKind.FEEDBACK_OMITTED, values))
    else:
        remove_path(complete_path)  # an earlier export's, and now out of date
    return notices


def _record_new_files(
    repository: GradeRepository,
    decisions: list[ExportDecision],
    recipients: dict[str, ExportDecision],
    files: dict[str, bytes],
) -> list[str]:
    """Return the names of the `files` that the LMS lacks, and log them as exported."""
    db, assignment_name = repository.db, repository.assignment_name
    previous = db.query(ExportedFeedback).filter_by(assignment=assignment_name).all()
    uploaded = _find_uploaded_files(previous, decisions)
    entries = {
        name: ExportedFeedback(
            assignment=assignment_name,
            attachment_id=decision.candidate.attempt and decision.candidate.attempt.attachment_id,
            digest=hashlib.sha256(files[name]).hexdigest(),
            student_id=decision.candidate.status.student.id,
            score=decision.new_score,
            is_uploaded=False,
        )
        for name, decision in recipients.items()
    }
    new_entries = {n: e for n, e in entries.items() if uploaded.get(e.attachment_id) != e.digest}
    kept_ids = uploaded.keys() - {entry.attachment_id for entry in new_entries.values()}
    for row in previous:
        if row.attachment_id in kept_ids:
            row.is_uploaded = True
        else:
            db.delete(row)
    db.flush()
    db.add_all(new_entries.values())
    return list(new_entries)


def _find_uploaded_files(
    exported: list[ExportedFeedback], decisions: list[ExportDecision]
) -> dict[int, str]:
    """Return the digest of each of the `exported` files that the LMS has, by attachment id.

    Downloads show no comments. So a file counts as uploaded once a later sheet shows the grade that
    was exported with it, or, if there was none, any grade of the same export.
    """
    lms_scores = {
        (candidate.status.student.id, candidate.row.cell.score)
        for candidate, *_ in decisions
        if candidate.row and candidate.row.cell.score is not None
    }
    confirmed = {f for f in exported if not f.is_uploaded and (f.student_id, f.score) in lms_scores}
    return {
        file.attachment_id: file.digest
        for file in exported
        if file.is_uploaded or file in confirmed or (file.score is None and confirmed)
    }
