"""`rnncourse grade`: import, grade and write feedback for a whole class."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from nbgrader.api import Gradebook

from rnncourse.course.assignment import BaseAssignment
from rnncourse.course.course import Course
from rnncourse.database.results import SubmissionResult
from rnncourse.database.transaction import get_active_transaction
from rnncourse.errors import RnncourseError
from rnncourse.gradebook import active_attempts, held_scores, late_penalties
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.status import GradeState, GradeStatus, iter_statuses
from rnncourse.grading import gradebook_update, grader_version
from rnncourse.grading.process_pool import GraderPool
from rnncourse.reports.feedback import FeedbackRenderer
from rnncourse.roster.student_index import StudentIndex
from rnncourse.sandbox.child.isolation import IsolationMode
from rnncourse.sandbox.limits import Judge
from rnncourse.storage.file_operations import write_atomically
from rnncourse.submissions.submitted_files import EXCHANGE_FILES

Results = Iterable[SubmissionResult | None]
_MODE_DESCRIPTIONS = {
    IsolationMode.LANDLOCK: "sandboxed by Landlock and seccomp",
    IsolationMode.SEALED: "sandboxed by seccomp, with no access to files",
    IsolationMode.UNCONFINED: "NOT CONFINED",
}


class GradingSummary(NamedTuple):
    """The outcome of `grade_class`. `str` formats it for the instructor."""

    sandbox_mode: IsolationMode
    graded_count: int  # in this run
    unchanged_count: int
    state_counts: Counter[GradeState]
    warnings: dict[str, tuple[GradeState, str]]  # a state and a message, by student id
    notes: list[str]

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {state}" for state, count in sorted(self.state_counts.items()))
        warnings = sorted(self.warnings.items(), key=lambda row: row[1][0] != GradeState.NOT_GRADED)
        lines = [
            f"Looked at {self.graded_count} new or changed submissions and left "
            f"{self.unchanged_count} unchanged ({_MODE_DESCRIPTIONS[self.sandbox_mode]}).",
            f"The class: {counts or 'nobody has submitted yet'}.",
            *(f"  {student_id!r}: {state}: {message}" for student_id, (state, message) in warnings),
        ]
        return "\n".join(lines + self.notes)


def grade_class(
    course: Course,
    name: str,
    *,
    write_feedback: bool = True,
    force: bool = False,
    import_submissions: Callable[[Gradebook], None] = lambda gradebook: None,
    accept_lower: Collection[str] = (),
    track_progress: Callable[[Results, int], Results] = lambda results, total: results,
) -> GradingSummary:
    """Grade the new and changed submissions of `name`, or with `force` all, in one transaction.

    `import_submissions` runs first. `accept_lower` has the ids of the students whose held scores
    are applied, or "all". `track_progress` wraps the results as they complete, given their count.
    """
    version = grader_version.compute_grader_version(Judge(config=course.config))
    with (
        course.open_gradebook() as gradebook,
        GraderPool(course, assignment := course.load_assignment(name), write_feedback) as pool,
    ):
        mode = pool.check_sandbox()  # it raises before any change
        notes = gradebook_update.prepare_gradebook(course, gradebook, assignment)
        import_submissions(gradebook)
        active_attempts.activate_attempts(course, gradebook, name)
        repository, signature = GradeRepository(gradebook, name), assignment.signature
        accepted_ids = _resolve_accepted_students(course, repository, accept_lower)
        fingerprints = {} if force else repository.get_current_fingerprints(signature, version)
        repeated_ids = accepted_ids | (
            repository.find_unsearched_ids() if write_feedback else set()
        )
        fingerprints = {key: fingerprints[key] for key in fingerprints.keys() - repeated_ids}
        directories = course.find_submission_directories(name)
        gradebook.db.commit()
        with get_active_transaction().release_write_lock():
            completed = pool.grade_submissions(directories, fingerprints)
            results = list(filter(None, track_progress(completed, len(directories))))
        gradebook_update.store_results(repository, results, signature, version, accepted_ids)
        late_penalties.apply_late_penalties(course, repository)

        notes += held_scores.describe_held_scores(repository)
        summary = GradingSummary(
            mode, len(results), len(directories) - len(results), Counter(), {}, notes
        )
        renderer = FeedbackRenderer(assignment, repository) if write_feedback else None
        for status in iter_statuses(course, repository):
            summary.state_counts[status.state] += 1
            if message := _format_warning(status, name):
                summary.warnings[status.student.id] = status.state, message
            if renderer and status.record:
                _write_feedback(course, status.student.id, assignment, renderer.render_html(status))
    return summary


def _resolve_accepted_students(
    course: Course, repository: GradeRepository, accept_lower: Collection[str]
) -> set[str]:
    held_ids = set(held_scores.get_held_scores(repository) if accept_lower else ())
    if not accept_lower or "all" in accept_lower:
        return held_ids
    accepted_ids = set(
        map(StudentIndex(course, repository.gradebook).resolve_student_id, accept_lower)
    )
    if invalid_ids := accepted_ids - held_ids:
        raise RnncourseError(
            f"--accept-lower: {min(invalid_ids)!r} has no held score in "
            f"{repository.assignment_name}."
        )
    return accepted_ids


def _format_warning(status: GradeStatus, name: str) -> str:
    """Return what the instructor should know about `status`, other than routine manual grading."""
    if status.state is GradeState.MISSING:
        return f"nothing was submitted for {name}"
    if status.state is GradeState.NOT_GRADED or status.needs_attention:
        return status.note
    # The record's note reports renamed files, and an LMS renames nearly all of them.
    return status.record.note if status.record and not status.attempt else ""


def _write_feedback(
    course: Course, student_id: str, assignment: BaseAssignment, page: bytes
) -> None:
    """nbgrader's exchange returns feedback by notebook, so each one's name gets `page`."""
    submitted_directory, output_directory = (
        course.get_directory(step, student_id, assignment.name)
        for step in ("submitted", "feedback")
    )
    files = {f"{notebook_name}.html": page for notebook_name in assignment.notebook_names}
    paths = (submitted_directory / name for name in EXCHANGE_FILES)
    files |= {
        path.name: path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()
    }
    for name, data in files.items():
        if not (path := output_directory / name).exists() or path.read_bytes() != data:
            write_atomically(path, data)
