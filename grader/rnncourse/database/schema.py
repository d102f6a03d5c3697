"""rnncourse's tables in nbgrader's database. They share its transactions; nbgrader ignores them.

A table's stored name is its `__tablename__`. A column's is the first argument of `mapped_column`,
or else the attribute's name. Any change to those, or to `_CellResultsType`, needs a migration.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Dialect, String, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from rnncourse.database.results import CellOutcome, CellResult, FaultReport
from rnnlab.checks.error_table import ErrorTable
from rnnlab.checks.fault_localization.findings import Finding, ValueFault

RELEASE_DIGEST_LENGTH = 32  # of the prefix of `GradingRecord.grader_version` that hashes the code


class _CellResultsType(TypeDecorator[dict[str, CellResult]]):
    """A JSON object that maps each cell key to a result with named fields."""

    impl, cache_ok = JSON, True
    # The stored keys of the fields of `CellResult`, `ErrorTable` and `Finding`, in their order.
    RESULT_KEYS = ("score", "answer", "message", "error_table", "mistake_id", "outcome", "faults")
    FINDING_KEYS = ("first_line", "last_line", "outputs", "fault", "detail", "mistake_id")
    ERROR_TABLE_KEYS = ("heading", "columns", "rows")

    def process_bind_param(self, value: dict[str, CellResult] | None, dialect: Dialect) -> object:
        return {key: self._serialize_result(result) for key, result in (value or {}).items()}

    def process_result_value(self, value: Any, dialect: Dialect) -> dict[str, CellResult]:
        return {key: self._deserialize_result(stored) for key, stored in (value or {}).items()}

    def _serialize_result(self, result: CellResult) -> dict[str, object]:
        table = result.error_table and dict(zip(self.ERROR_TABLE_KEYS, result.error_table))
        nested = {
            "error_table": table,
            "faults": result.faults and self._serialize_faults(result.faults),
        }
        return {**dict(zip(self.RESULT_KEYS, result, strict=True)), **nested}

    def _serialize_faults(self, faults: FaultReport) -> dict[str, object]:
        items = [dict(zip(self.FINDING_KEYS, finding)) for finding in faults.findings or ()]
        return {"source": faults.source, "findings": None if faults.findings is None else items}

    def _deserialize_result(self, stored: dict[str, Any]) -> CellResult:
        *fields, table, mistake_id, outcome, faults = (stored[key] for key in self.RESULT_KEYS)
        table = table and ErrorTable(*(table[key] for key in self.ERROR_TABLE_KEYS))
        if faults and faults["findings"] is not None:
            faults = faults | {
                "findings": tuple(map(self._deserialize_finding, faults["findings"]))
            }
        faults = faults and FaultReport(faults["source"], faults["findings"])
        return CellResult._make([*fields, table, mistake_id, CellOutcome(outcome), faults])

    def _deserialize_finding(self, stored: dict[str, Any]) -> Finding:
        first, last, outputs, fault, detail, mistake_id = (stored[k] for k in self.FINDING_KEYS)
        return Finding(first, last, tuple(outputs), ValueFault(fault), detail, mistake_id)


class Base(DeclarativeBase):
    """The base class of rnncourse's tables, whose metadata is separate from nbgrader's."""

    type_annotation_map = {str: Text}  # noqa: RUF012


class StudentAssignmentRow(Base):
    """A table with at most one row for each student and assignment."""

    __abstract__ = True
    assignment: Mapped[str] = mapped_column(String(128), primary_key=True)
    student_id: Mapped[str] = mapped_column("student", String(128), primary_key=True)


class GradingRecord(StudentAssignmentRow):
    """The inputs and results of a submission's last autograding."""

    __tablename__ = "rnncourse_record"
    fingerprint: Mapped[str] = mapped_column(String(64))  # hash of the submitted files
    signature: Mapped[str] = mapped_column(String(64))  # hash of the assignment's graded cells
    # Hashes of the release's code and of its settings. Without the second, the next run regrades.
    grader_version: Mapped[str] = mapped_column("version", String(64))
    error: Mapped[str] = mapped_column("problem")  # why the submission was not graded
    note: Mapped[str]
    cell_results: Mapped[dict[str, CellResult]] = mapped_column(_CellResultsType)  # by cell key
    # The answer for which each manual score was given, by cell key.
    reviewed_answers: Mapped[dict[str, str | None]] = mapped_column("marked", JSON)

    def get_cell_result(self, cell_key: str) -> CellResult:
        """Return the result stored under `cell_key`, or one with no score and no answer."""
        return self.cell_results.get(cell_key, CellResult(None, None))


class ActiveAttempt(StudentAssignmentRow):
    """The attempt that was last copied to `submitted/`."""

    __tablename__ = "rnncourse_placed"
    attempt_id: Mapped[int | None] = mapped_column("attempt")


class GroupMember(StudentAssignmentRow):
    """A student's group for one assignment."""

    __tablename__ = "rnncourse_member"
    group: Mapped[str]


class Extension(StudentAssignmentRow):
    """A student's own due date. nbgrader can store an extension only on a submission."""

    __tablename__ = "rnncourse_extension"
    due_at: Mapped[datetime] = mapped_column("until")  # UTC


class ExportedScores(StudentAssignmentRow):
    """The scores exported to an LMS, which tell them from scores that were entered there."""

    __tablename__ = "rnncourse_sent"
    scores: Mapped[list[float]] = mapped_column("marks", JSON)


class ExportedFeedback(Base):
    """The feedback file that was last exported for an LMS attachment."""

    __tablename__ = "rnncourse_exported_feedback"
    assignment: Mapped[str] = mapped_column(String(128), primary_key=True)
    attachment_id: Mapped[int] = mapped_column("serial", BigInteger, primary_key=True)
    digest: Mapped[str] = mapped_column(String(64))
    student_id: Mapped[str] = mapped_column("student", String(128))
    score: Mapped[float | None]  # the new score in the same export, if there was one
    is_uploaded: Mapped[bool]


class Attempt(Base):
    """One version of a submission, imported from an LMS download."""

    __tablename__ = "rnncourse_attempt"
    id: Mapped[int] = mapped_column(primary_key=True)  # in the order of import
    assignment: Mapped[str] = mapped_column(String(128))
    student_id: Mapped[str] = mapped_column("student", String(128))
    lms_name: Mapped[str] = mapped_column("system")
    submitter_id: Mapped[str] = mapped_column("sender")  # the LMS's id for the student or group
    submitter_name: Mapped[str] = mapped_column("label")
    feedback_name: Mapped[str] = mapped_column("address")  # that the LMS expects for feedback
    digest: Mapped[str]
    directory: Mapped[str] = mapped_column("folder")  # relative to the course
    attachment_id: Mapped[int | None] = mapped_column("serial", BigInteger)  # the LMS's
    local_time: Mapped[datetime | None] = mapped_column("clock")  # in the course's time zone
    utc_time: Mapped[datetime | None] = mapped_column("time")  # from a timestamp.txt
    is_late: Mapped[bool] = mapped_column("late")  # the LMS's late flag


class StudentAlias(Base):
    """Another id of a student, such as the one in an LMS."""

    __tablename__ = "rnncourse_alias"
    namespace: Mapped[str] = mapped_column("space", String(160), primary_key=True)
    value: Mapped[str] = mapped_column(String(256), primary_key=True)
    student_id: Mapped[str] = mapped_column("student", String(128))


class AssignmentSettings(Base):
    """The instructor's options for an assignment, and the times of its exports."""

    __tablename__ = "rnncourse_terms"
    assignment: Mapped[str] = mapped_column(String(128), primary_key=True)
    prefers_on_time: Mapped[bool | None] = mapped_column("on_time")  # `grade --count on-time`
    column_id: Mapped[str | None] = mapped_column("column")  # in the LMS's grade sheet
    export_times: Mapped[list[float] | None] = mapped_column("exports", JSON)  # Unix times
    solutions_released_at: Mapped[datetime | None] = mapped_column("solutions")  # the first, UTC


class RescaledGrade(Base):
    """A manual score that was rescaled to a new maximum, and its original fraction."""

    __tablename__ = "rnncourse_rescaled"
    grade_id: Mapped[str] = mapped_column("grade", String(32), primary_key=True)
    fraction: Mapped[float] = mapped_column("share")
    score: Mapped[float]


class HeldScore(Base):
    """A lower autograded score from a new release, which the instructor has not yet accepted."""

    __tablename__ = "rnncourse_held_score"
    grade_id: Mapped[str] = mapped_column("grade", String(32), primary_key=True)
    score: Mapped[float]


class LastCommit(Base):
    """The id of the last transaction that changed the gradebook."""

    __tablename__ = "rnncourse_last_commit"
    id: Mapped[str] = mapped_column(String(32), primary_key=True)
