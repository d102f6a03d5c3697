"""Load and save one assignment's grades. A manual score or comment is never written here.

A `GradingRecord`, saved in the same transaction, identifies the answer that each score is for.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import TypeVar

from nbgrader import api
from sqlalchemy import insert, select
from sqlalchemy.orm import selectinload

from rnncourse.course.assignment import get_cell_key, is_built_in
from rnncourse.database.queries import find_assignment
from rnncourse.database.results import CellOutcome, CellResult, SubmissionResult
from rnncourse.database.schema import RELEASE_DIGEST_LENGTH, GradingRecord
from rnnlab.checks.stored_formats import get_task_name

T = TypeVar("T")
BATCH_SIZE = 100  # submissions in memory at once
ANSWER_NOT_FOUND = "The answer was not found. Look for it in the submitted notebook."
NO_RESPONSE = "No response."
# `GradingRecord.grader_version` for scores from stock nbgrader, outside the sandbox. They stay
# until the submission or the assignment changes. The second is for scores from earlier tests.
STOCK_VERSION, STALE_STOCK_VERSION = "nbgrader", "nbgrader, earlier tests"


def split_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Yield consecutive slices of `items`, each of at most `BATCH_SIZE`."""
    return (items[start : start + BATCH_SIZE] for start in range(0, len(items), BATCH_SIZE))


class _NewRow(SimpleNamespace):
    """The columns of a new grade or comment. A bulk insert is much faster than the ORM's."""

    manual_score = None


class GradeRepository:
    """One assignment's submissions, grades, comments and grading records."""

    def __init__(self, gradebook: api.Gradebook, assignment_name: str) -> None:
        self.gradebook, self.db, self.assignment_name = gradebook, gradebook.db, assignment_name
        self.assignment = find_assignment(gradebook, assignment_name)
        self.cell_keys: dict[str, str] = {  # by the id of nbgrader's row
            cell.id: get_cell_key(assignment_name, notebook.name, cell.name)
            for notebook in self.assignment.notebooks
            for cell in [*notebook.grade_cells, *notebook.task_cells, *notebook.solution_cells]
        }
        # A test cell has no comment. In the built-in notebook, it uses its answer cell's.
        self._comment_keys = {
            cell.name: get_task_name(cell.name)
            for notebook in self.assignment.notebooks
            if notebook.name == assignment_name and is_built_in(assignment_name)
            for cell in notebook.grade_cells
        }

    def get_current_fingerprints(self, signature: str, grader_version: str) -> dict[str, str]:
        """Return, by student id, the fingerprints graded with `signature` and `grader_version`."""
        query = (
            select(GradingRecord.student_id, GradingRecord.fingerprint)
            .filter_by(assignment=self.assignment_name, signature=signature)
            .where(GradingRecord.grader_version.in_([grader_version, STOCK_VERSION]))
        )
        return dict(self.db.execute(query).all())

    def find_unsearched_ids(self) -> set[str]:
        """Return the students with a wrong answer that was not searched for its faulty lines."""
        query = select(GradingRecord.student_id, GradingRecord.cell_results)
        rows = self.db.execute(query.filter_by(assignment=self.assignment_name)).yield_per(100)
        return {
            student_id
            for student_id, results in rows
            if any(result.faults and result.faults.findings is None for result in results.values())
        }

    def load_submissions(
        self, student_ids: Sequence[str]
    ) -> tuple[dict[str, api.SubmittedAssignment], dict[str, GradingRecord]]:
        """Return the submissions, with grades and comments, and the records of `student_ids`."""
        notebooks = selectinload(api.SubmittedAssignment.notebooks)
        submissions = self.db.scalars(
            select(api.SubmittedAssignment)
            .filter_by(assignment_id=self.assignment.id)
            .where(api.SubmittedAssignment.student_id.in_(student_ids))
            .options(notebooks.selectinload(api.SubmittedNotebook.grades))
            .options(notebooks.selectinload(api.SubmittedNotebook.comments))
        )
        records = self.db.scalars(
            select(GradingRecord)
            .filter_by(assignment=self.assignment_name)
            .where(GradingRecord.student_id.in_(student_ids))
        )
        return {row.student_id: row for row in submissions}, {r.student_id: r for r in records}

    def load_students(self, student_ids: Sequence[str]) -> dict[str, api.Student]:
        """Return a row for each of `student_ids`. That of an unknown student is not saved."""
        query = select(api.Student).where(api.Student.id.in_(student_ids))
        students = {student.id: student for student in self.db.scalars(query)}
        return {key: students.get(key) or api.Student(id=key) for key in student_ids}

    def get_grades(self, submission: api.SubmittedAssignment) -> dict[str, api.Grade]:
        """Return the grades of `submission`, by cell key."""
        grades = (grade for notebook in submission.notebooks for grade in notebook.grades)
        return {self.cell_keys[grade.cell_id]: grade for grade in grades}

    def get_comments(self, submission: api.SubmittedAssignment) -> dict[str, api.Comment]:
        """Return the comments of `submission`, by cell key."""
        comments = (comment for notebook in submission.notebooks for comment in notebook.comments)
        return {self.cell_keys[comment.cell_id]: comment for comment in comments}

    def save_results(
        self, results: Sequence[SubmissionResult], signature: str, grader_version: str
    ) -> None:
        """Save the autograded scores, automatic comments and record of each of `results`."""
        student_ids = [result.student_id for result in results]
        submissions, records = self.load_submissions(student_ids)
        self.db.add_all(self.load_students(student_ids).values())
        new_rows: dict[type[api.Base], list[_NewRow]] = defaultdict(list)
        with self.db.no_autoflush:
            for result in results:
                submission = submissions.get(result.student_id) or api.SubmittedAssignment(
                    assignment_id=self.assignment.id, student_id=result.student_id
                )
                record = records.get(result.student_id) or GradingRecord(
                    assignment=self.assignment_name,
                    student_id=result.student_id,
                    cell_results={},
                    reviewed_answers={},
                )
                submission.timestamp = result.timestamp or submission.timestamp
                grades, comments = self._add_missing_rows(submission, new_rows)
                self._update_grades(grades, comments, record, result)
                _update_record(record, result, signature, grader_version)
                self.db.add_all([submission, record])
        self.db.flush()
        for table, rows in new_rows.items():
            self.db.execute(insert(table.__table__), list(map(vars, rows)))
        self.db.commit()

    def _add_missing_rows(
        self, submission: api.SubmittedAssignment, new_rows: dict[type[api.Base], list[_NewRow]]
    ) -> tuple[dict[str, api.Grade], dict[str, api.Comment]]:
        """Return every grade and comment of `submission`, adding missing ones to `new_rows`."""
        grades, comments = self.get_grades(submission), self.get_comments(submission)
        row_ids = {row.notebook_id: row.id for row in submission.notebooks}
        for notebook in self.assignment.notebooks:
            if not (row_id := row_ids.get(notebook.id)):
                row_id = api.new_uuid()
                submission.notebooks.append(
                    api.SubmittedNotebook(id=row_id, notebook_id=notebook.id)
                )
            for table, rows, cells in (
                (api.Grade, grades, notebook.grade_cells + notebook.task_cells),
                (api.Comment, comments, notebook.solution_cells + notebook.task_cells),
            ):
                for cell in cells:
                    if (key := self.cell_keys[cell.id]) not in rows:
                        rows[key] = _NewRow(notebook_id=row_id, cell_id=cell.id)
                        new_rows[table].append(rows[key])
        return grades, comments

    def _update_grades(
        self,
        grades: dict[str, api.Grade],
        comments: dict[str, api.Comment],
        record: GradingRecord,
        result: SubmissionResult,
    ) -> None:
        """Apply `result` to `grades` and `comments`. `record` still holds the previous result."""
        has_same_files = not result.error and record.fingerprint == result.fingerprint
        texts: dict[str, str | None] = dict.fromkeys(result.unanswered_keys, NO_RESPONSE)
        reviewed_answers = {}
        for key, grade in grades.items():
            cell_result = result.cell_results.get(key, CellResult(None, None))
            answer, previous_answer = cell_result.answer, record.get_cell_result(key).answer
            comment = {None: ANSWER_NOT_FOUND, "": NO_RESPONSE}.get(answer)
            grade.auto_score = cell_result.score
            if grade.manual_score is None:
                grade.needs_manual_grade = cell_result.score is None
            else:
                # formgrader clears the flag on saving a score, for the answer that it showed.
                if not grade.needs_manual_grade and key in record.cell_results:
                    reviewed_answers[key] = previous_answer
                elif key in record.reviewed_answers:
                    reviewed_answers[key] = record.reviewed_answers[key]
                # The same files hold the same written answer, however a release extracts it.
                is_written = cell_result.outcome is CellOutcome.NOT_TESTED
                if (
                    has_same_files
                    and is_written
                    and (key, previous_answer) in reviewed_answers.items()
                ):
                    reviewed_answers[key] = answer
                is_reviewed = not result.error and (key, answer) in reviewed_answers.items()
                grade.needs_manual_grade = not is_reviewed
                if not is_reviewed and answer is not None:
                    comment = f"This answer changed after it was given {grade.manual_score:g}."
            texts[self._comment_keys.get(key, key)] = result.error or comment
        for key, row in comments.items():
            row.auto_comment = texts.get(key)
        record.reviewed_answers = reviewed_answers


def _update_record(
    record: GradingRecord, result: SubmissionResult, signature: str, grader_version: str
) -> None:
    # The first run renames the submitted files, so a regrade cannot repeat its note about them.
    if result.note or record.fingerprint != result.fingerprint:
        record.note = result.note
    record.fingerprint, record.signature = result.fingerprint, signature
    record.cell_results, record.error = result.cell_results, result.error
    # Installing a missing module may resolve these, so they must not count as up to date.
    outcomes = (cell_result.outcome for cell_result in result.cell_results.values())
    is_provisional = result.error or CellOutcome.UNDECIDED in outcomes
    record.grader_version = grader_version[: RELEASE_DIGEST_LENGTH if is_provisional else None]
