"""Merge two student records of the same person: submissions, grades and directories."""

import os
from collections.abc import Collection

from nbgrader import api
from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from rnncourse.course.course import Course
from rnncourse.database import schema
from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import archive_path, move_path, remove_path

_STEPS = ("originals", "submitted", "autograded", "feedback")
_PER_STUDENT_TABLES = (
    schema.GradingRecord,
    schema.ActiveAttempt,
    schema.GroupMember,
    schema.Extension,
    schema.ExportedScores,
)


def merge_student_records(
    course: Course, gradebook: api.Gradebook, new_ids: dict[str, str]
) -> None:
    """Move everything from each old student id to its value in `new_ids`.

    Where both have a submission for one assignment, the new id's stays and the attempts are pooled.
    """
    if new_ids:
        directories = _find_directories(course, gradebook, new_ids)
        _deactivate_duplicate_submissions(course, gradebook.db, directories, new_ids)
        _merge_rows(gradebook.db, new_ids)
        for step, old_id, assignment_name in directories:
            _move_directory(course, step, old_id, new_ids[old_id], assignment_name)


def _find_directories(
    course: Course, gradebook: api.Gradebook, student_ids: Collection[str]
) -> list[tuple[str, str, str]]:
    """Return the step, student id and assignment name of each directory of `student_ids`."""
    # `get_directory` is too slow to call for every student.
    templates = {
        (step, assignment.name): str(course.get_directory(step, "\0", assignment.name))
        for step in _STEPS
        for assignment in gradebook.assignments
    }
    return [
        (step, student_id, assignment_name)
        for (step, assignment_name), template in templates.items()
        for student_id in student_ids
        if os.path.exists(template.replace("\0", student_id))
    ]


def _deactivate_duplicate_submissions(
    course: Course, db: Session, directories: list[tuple[str, str, str]], new_ids: dict[str, str]
) -> None:
    """A submission that the new id's displaces can still count only if it is a stored attempt."""
    targets = set()
    for step, old_id, assignment_name in directories:
        if step == "submitted":
            target = course.get_directory(step, new_ids[old_id], assignment_name)
            active = db.query(schema.ActiveAttempt).filter_by(
                assignment=assignment_name, student_id=old_id
            )
            if (target in targets or target.exists()) and not active.delete():
                raise RnncourseError(
                    f"Cannot merge {old_id!r} into {new_ids[old_id]!r}: both have a submission for "
                    f"{assignment_name} in submitted/. Move away the directory that should not "
                    "count. Nothing was changed."
                )
            targets.add(target)


def _merge_rows(db: Session, new_ids: dict[str, str]) -> None:
    for extension in db.query(schema.Extension).all():
        new_id = new_ids.get(extension.student_id)
        if new_id and (kept := db.get(schema.Extension, (extension.assignment, new_id))):
            kept.due_at = max(kept.due_at, extension.due_at)
    submissions = api.SubmittedAssignment
    for old_id, key in _move_rows(db, submissions.student_id, submissions.assignment_id, new_ids):
        submission = db.query(submissions).filter_by(student_id=old_id, assignment_id=key).one()
        _delete_submission(db, submission, new_ids[old_id])
    for table in _PER_STUDENT_TABLES:
        for old_id, key in _move_rows(db, table.student_id, table.assignment, new_ids):
            db.query(table).filter_by(student_id=old_id, assignment=key).delete()
    for attempt in db.query(schema.Attempt):
        attempt.student_id = new_ids.get(attempt.student_id, attempt.student_id)
    db.execute(
        delete(api.Student.__table__).filter_by(id=bindparam("old_id")),
        [{"old_id": old_id} for old_id in new_ids],
    )


def _move_rows(
    db: Session,
    student_column: InstrumentedAttribute[str],
    assignment_column: InstrumentedAttribute[str],
    new_ids: dict[str, str],
) -> list[tuple[str, str]]:
    """Update the student ids in one table. Return the key of each row that would be a duplicate."""
    keys = [tuple(row) for row in db.execute(select(student_column, assignment_column))]
    used_keys, updates, duplicates = set(keys), [], []
    for old_id, assignment in filter(lambda key: key[0] in new_ids, keys):
        if (new_ids[old_id], assignment) in used_keys:
            duplicates.append((old_id, assignment))
        else:
            used_keys.add((new_ids[old_id], assignment))
            updates.append({"old_id": old_id, "key": assignment, "new_id": new_ids[old_id]})
    if updates:  # through the table, since an ORM bulk update cannot change a primary key
        statement = update(student_column.class_.__table__).where(
            student_column == bindparam("old_id"), assignment_column == bindparam("key")
        )
        db.connection().execute(statement.values({student_column: bindparam("new_id")}), updates)
    return duplicates


def _delete_submission(db: Session, submission: api.SubmittedAssignment, new_id: str) -> None:
    for notebook in submission.notebooks:
        if any(
            grade.manual_score is not None or grade.extra_credit for grade in notebook.grades
        ) or any(comment.manual_comment for comment in notebook.comments):
            raise RnncourseError(
                f"Cannot merge {submission.student_id!r} into {new_id!r}: both have a submission "
                f"for {submission.name}, and that of {submission.student_id!r} has manual grades "
                f"or comments. In formgrader, copy them to {new_id!r} and clear them. Nothing was "
                "changed."
            )
        for row in [*notebook.grades, *notebook.comments, notebook]:
            db.delete(row)
    db.delete(submission)
    db.flush()


def _move_directory(
    course: Course, step: str, old_id: str, new_id: str, assignment_name: str
) -> None:
    source = course.get_directory(step, old_id, assignment_name)
    if (target := course.get_directory(step, new_id, assignment_name)).exists():
        archive_path(source, course.get_directory("originals", new_id, assignment_name))
    else:
        move_path(source, target)
        if not any(source.parent.iterdir()):
            remove_path(source.parent)
