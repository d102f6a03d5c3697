"""Locate the faulty lines of a task that has been scored, in a new worker with no hidden case."""

from contextlib import suppress

from rnncourse.sandbox.job_runner import Job, Sandbox, decode_reply, encode_request
from rnncourse.sandbox.termination import WorkerTerminated
from rnnlab.checks.fault_localization.findings import MAX_FINDINGS, Finding, deserialize_finding
from rnnlab.checks.fault_localization.reference_values import load_intermediates
from rnnlab.checks.task_cases import Task


def search_faults(
    public_task: Task, source: str, job: Job, sandbox: Sandbox
) -> tuple[Finding, ...]:
    """Return the findings in the cell `source`, whose function `job` defines.

    There are none if the worker exceeds a limit or sends anything else.
    """
    request = encode_request("locate", public_task, load_intermediates(public_task.name), source)
    with suppress(WorkerTerminated, ValueError):
        sandbox.start_worker(job)
        match decode_reply(sandbox.request_with_retry(request)):
            case ("findings", list(items)) if len(items) <= MAX_FINDINGS:
                return tuple(deserialize_finding(item, public_task, source) for item in items)
    return ()
