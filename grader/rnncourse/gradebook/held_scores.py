"""Keep a new release from lowering the score of a submission that has not changed.

The previous score may have been exported or returned as feedback. It stays until the instructor
accepts the lower one.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from nbgrader import api
from sqlalchemy import delete, select

from rnncourse.database.results import CellResult, SubmissionResult
from rnncourse.database.schema import RELEASE_DIGEST_LENGTH, GradingRecord, HeldScore
from rnncourse.gradebook.repository import GradeRepository

_ROUNDING_TOLERANCE = 0.0099  # scores are rounded down to hundredths, and rescaled with the points


def hold_lower_scores(
    repository: GradeRepository,
    results: Sequence[SubmissionResult],
    grader_version: str,
    accepted_ids: Collection[str] = (),
) -> list[SubmissionResult]:
    """Return `results` with the previous score wherever the release `grader_version` lowers it.

    Each lower score is saved as a `HeldScore`, except those of the students in `accepted_ids`.
    """
    submissions, records = repository.load_submissions([result.student_id for result in results])
    held_grade_ids = set(repository.db.scalars(select(HeldScore.grade_id)))
    adjusted_results = []
    for result in results:
        cell_results = dict(result.cell_results)
        if (submission := submissions.get(result.student_id)) and not result.error:
            # Without a record, stock nbgrader gave the score, for files that may be the same.
            record = records.get(result.student_id) or GradingRecord(
                grader_version="",
                fingerprint=result.fingerprint,
                cell_results={
                    key: CellResult(None, new.answer) for key, new in cell_results.items()
                },
            )
            release = grader_version[:RELEASE_DIGEST_LENGTH]
            is_new_release = not record.grader_version.startswith(release)
            may_hold = (
                record.fingerprint == result.fingerprint and result.student_id not in accepted_ids
            )
            for key, grade in repository.get_grades(submission).items():
                if was_held := grade.id in held_grade_ids:
                    repository.db.execute(delete(HeldScore).filter_by(grade_id=grade.id))
                score = cell_results[key].score if key in cell_results else None
                if may_hold and (is_new_release or was_held) and _is_lower(score, grade):
                    repository.db.merge(HeldScore(grade_id=grade.id, score=score))
                    cell_results[key] = record.get_cell_result(key)._replace(score=grade.auto_score)
        adjusted_results.append(result._replace(cell_results=cell_results))
    return adjusted_results


def get_held_scores(repository: GradeRepository) -> dict[str, list[tuple[str, float, float]]]:
    """Return the cell key, current score and lower score of each held change, by student id."""
    query = (
        select(api.SubmittedAssignment.student_id, api.Grade, HeldScore.score)
        .join(api.SubmittedAssignment.notebooks)
        .join(api.SubmittedNotebook.grades)
        .join(HeldScore, HeldScore.grade_id == api.Grade.id)
        .where(api.SubmittedAssignment.assignment_id == repository.assignment.id)
    )
    changes = defaultdict(list)
    for student_id, grade, score in repository.db.execute(query):
        if _is_lower(score, grade):
            changes[student_id].append(
                (repository.cell_keys[grade.cell_id], grade.auto_score, score)
            )
    return {student_id: sorted(changes[student_id]) for student_id in sorted(changes)}


def describe_held_scores(repository: GradeRepository) -> list[str]:
    """Return the lines that list the held changes in `repository`, and say how to apply them."""
    heading = (
        "This release would lower these scores, so the earlier ones are held. To apply the change: "
        f"rnncourse grade {repository.assignment_name} --accept-lower ID (or all)"
    )
    lines = [
        f"  {student_id!r}: "
        + "; ".join(f"{key} from {current:g} to {lower:g}" for key, current, lower in changes)
        for student_id, changes in get_held_scores(repository).items()
    ]
    return [heading, *lines] if lines else []


def _is_lower(score: float | None, grade: api.Grade) -> bool:
    """A manual score hides the autograded one, and a missing score goes to manual review."""
    if score is None or grade.auto_score is None or grade.manual_score is not None:
        return False
    return bool(score < grade.auto_score - _ROUNDING_TOLERANCE)
