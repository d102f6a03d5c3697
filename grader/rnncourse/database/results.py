"""The results of autograding, for one cell and for one submission."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from rnnlab.checks.error_table import ErrorTable
from rnnlab.checks.fault_localization.findings import Finding


class CellOutcome(StrEnum):
    """What the autograder concluded about a cell. The values are stored in the gradebook."""

    PASSED = "passed"
    FAILED = "failed"  # with or without partial credit
    UNDECIDED = "undecided"  # a test that goes to manual review
    NOT_TESTED = "not_tested"  # a written answer or a task cell


class FaultReport(NamedTuple):
    """The cell of an answer that fails a public case, and the bugs that were located in it."""

    source: str
    findings: tuple[Finding, ...] | None  # None until the search has run


class CellResult(NamedTuple):
    """The autograder's result for one graded cell."""

    score: float | None  # None if the cell needs a manual grade
    answer: str | None  # the graded code or text; None if it was not found
    message: str = ""  # for display only
    error_table: ErrorTable | None = None
    mistake_id: str | None = None  # in the catalogue of `rnnref.mistakes`
    outcome: CellOutcome = CellOutcome.NOT_TESTED
    faults: FaultReport | None = None


class SubmissionResult(NamedTuple):
    """The autograder's result for one submission."""

    student_id: str
    fingerprint: str
    timestamp: datetime | None
    cell_results: dict[str, CellResult]  # by `get_cell_key`; empty if `error` is set
    error: str = ""  # why the submission was not graded
    note: str = ""  # for the instructor: how its files were read
    unanswered_keys: tuple[str, ...] = ()  # of the blank solution cells in own notebooks
