"""Run one set of a task's cases on each submission, and compare the outcomes outside the worker."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Generic, TypeVar

from rnncourse.course.assignment import TestCell
from rnncourse.sandbox.job_runner import Sandbox, decode_reply, encode_request
from rnncourse.sandbox.termination import ProtocolError
from rnnlab import array_codec
from rnnlab.checks.diagnosis import Diagnosis, diagnose_outcomes
from rnnlab.checks.execution import CallOutcome, deserialize_outcome
from rnnlab.checks.partial_credit import find_correct_outputs
from rnnlab.checks.task_cases import Task

Comparison = TypeVar("Comparison")


class CaseRunner(Generic[Comparison]):
    """Runs the cases of `task`, and passes their outcomes to `compare`.

    Every submission's code is run, but identical replies, such as those of one formula, are
    compared only once.
    """

    def __init__(
        self, task: Task, compare: Callable[[Task, list[CallOutcome]], Comparison]
    ) -> None:
        self.task, self._compare = task, compare
        # Through the codec, so that hidden arguments have exactly the types of the public ones.
        arguments = array_codec.loads(array_codec.dumps([case.args for case in task.cases]))
        self._request = encode_request("call", task.name, arguments)
        self._comparisons: dict[bytes, Comparison] = {}

    def run_cases(self, sandbox: Sandbox) -> Comparison:
        """Have the worker of `sandbox` call its function on each case, and compare the outcomes."""
        reply = sandbox.request_with_retry(self._request)
        digest = hashlib.sha256(reply).digest()
        if digest not in self._comparisons:
            outcomes = parse_outcomes(reply, len(self.task.cases))
            self._comparisons[digest] = self._compare(self.task, outcomes)
        return self._comparisons[digest]


def parse_outcomes(reply: bytes, case_count: int) -> list[CallOutcome]:
    """Return the `case_count` outcomes in a worker's `reply`, or raise ProtocolError."""
    match decode_reply(reply):
        case ("outcomes", list(outcomes)) if len(outcomes) == case_count:
            with suppress(ValueError):
                return [deserialize_outcome(outcome) for outcome in outcomes]
    raise ProtocolError


@lru_cache(maxsize=32)
def get_case_runners(test: TestCell) -> tuple[CaseRunner[Diagnosis], CaseRunner[set[str]]]:
    """Return the runners of the public and of the hidden cases of `test`."""
    assert test.public and test.hidden
    return CaseRunner(test.public, diagnose_outcomes), CaseRunner(test.hidden, find_correct_outputs)
