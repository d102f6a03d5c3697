"""Decide whether a failure in the sandbox is final, or goes to manual review.

It is final only if the student's notebook must have had the same failure.
"""

from contextlib import suppress
from typing import NamedTuple

from rnncourse.sandbox.job_runner import Sandbox, decode_reply, encode_request
from rnncourse.sandbox.termination import Cause, ProtocolError, Termination
from rnncourse.submissions.code_extraction import newer_syntax
from rnncourse.submissions.code_extraction.notebook_program import Extraction, collect_bound_names
from rnncourse.submissions.code_extraction.uncertainty import Uncertainty
from rnnlab.checks.execution import Failure, deserialize_failure


class RunLog(NamedTuple):
    """What happened to one job in the sandbox, apart from its results."""

    uses_other_files: bool = False  # it received data files, or answers from other notebooks
    termination: Termination | None = None  # why its worker did not reply
    definition_failures: tuple[Failure, ...] = ()  # raised by its statements
    call_failures: tuple[Failure, ...] = ()  # raised by its function
    has_environment_error: bool = False  # one of those may not occur on the student's machine
    has_function: bool = True  # its statements defined the task's function


def create_run_log(sandbox: Sandbox, termination: Termination | None = None) -> RunLog:
    """Return the log of the current job of `sandbox`, without querying its worker."""
    return RunLog(bool(sandbox.job.answers or sandbox.job.data_files), termination)


def fetch_run_log(sandbox: Sandbox) -> RunLog:
    """Ask the worker of `sandbox` for its exceptions, whose text may reveal hidden cases."""
    match decode_reply(sandbox.request_with_retry(encode_request("log"))):
        case ("log", list(definitions), list(calls), bool(is_environmental), bool(has_function)):
            with suppress(ValueError):
                return create_run_log(sandbox)._replace(
                    definition_failures=tuple(map(deserialize_failure, definitions)),
                    call_failures=tuple(map(deserialize_failure, calls)),
                    has_environment_error=is_environmental,
                    has_function=has_function,
                )
    raise ProtocolError


def find_uncertainty(extraction: Extraction, log: RunLog) -> Uncertainty | None:
    """Return why `extraction` may have behaved otherwise in the notebook than `log` records."""
    if extraction.uncertainty:
        return extraction.uncertainty
    if log.uses_other_files:
        return Uncertainty.OTHER_FILES
    if log.has_environment_error:
        return Uncertainty.ENVIRONMENT_ERROR
    if log.termination and log.termination != Termination(Cause.INVALID_REPLY):
        is_final = log.termination.is_conclusive and extraction.is_stateless
        return None if is_final else Uncertainty.INCONCLUSIVE_TERMINATION
    return Uncertainty.READS_ENVIRONMENT if extraction.uses_environment else None


def find_session_uncertainty(
    extraction: Extraction, log: RunLog, python_version: tuple[int, ...]
) -> Uncertainty | None:
    """Return why the student's kernel may have differed from a run of the notebook from the top.

    Unlike those of `find_uncertainty`, these reasons do not apply if the saved check shows the same
    score. `python_version` is the version that the notebook was saved with.
    """
    if _collect_error_names(log, "NameError") - collect_bound_names(extraction.statements):
        return Uncertainty.UNDEFINED_NAME
    if extraction.redefined_name:
        return Uncertainty.REDEFINED_NAME
    if log.definition_failures and not extraction.is_stateless:
        return Uncertainty.FAILED_STATEMENT
    if newer_syntax.is_newer_python(python_version) and any(
        not module_name.startswith(("numpy", "rnnlab"))
        for module_name in _collect_error_names(log, "AttributeError")
    ):
        return Uncertainty.NEWER_LIBRARY
    return None


def _collect_error_names(log: RunLog, error_type: str) -> set[str]:
    """Return the variables or modules that the exceptions of class `error_type` refer to."""
    failures = log.definition_failures + log.call_failures
    return {failure.name for failure in failures if failure.error_type == error_type} - {""}
