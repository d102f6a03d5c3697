"""One grading process for each core, each with its own sandbox."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import AbstractContextManager, suppress
from multiprocessing.util import Finalize
from pathlib import Path

from rnncourse.course.assignment import Assignment, BaseAssignment
from rnncourse.course.course import Course
from rnncourse.database.results import SubmissionResult
from rnncourse.grading.single_submission import SubmissionGrader
from rnncourse.sandbox.child.isolation import IsolationMode
from rnncourse.sandbox.job_runner import Sandbox
from rnncourse.sandbox.limits import Judge, SandboxError

_grader: SubmissionGrader  # set in each process of the pool


class GraderPool(AbstractContextManager["GraderPool"]):
    """Create it under the course's lock, so that the lock is held while any process is alive."""

    def __init__(self, course: Course, assignment: BaseAssignment, locate_faults: bool) -> None:
        if isinstance(assignment, Assignment):
            assignment.tests  # noqa: B018  (the expected values are computed once, before the forks)
        for notebook in assignment.instructor_notebooks:
            notebook.released  # noqa: B018  (so are the notebooks, whose errors stop the command)
        core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        self._executor = ProcessPoolExecutor(
            core_count,
            multiprocessing.get_context("fork"),
            _start_grader,
            (course, assignment, locate_faults),
        )

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise SandboxError("A grading process was killed. Run the command again.") from None

    def check_sandbox(self) -> IsolationMode:
        """Run `SubmissionGrader.check_sandbox` in one of the processes."""
        return self._executor.submit(_check_sandbox).result()

    def grade_submissions(
        self, directories: dict[str, Path], graded_fingerprints: dict[str, str]
    ) -> Iterator[SubmissionResult | None]:
        """Yield a result for each of `directories` as it completes, or None if it is unchanged.

        Both parameters are keyed by student id.
        """
        futures = [
            self._executor.submit(_grade_submission, key, directory, graded_fingerprints.get(key))
            for key, directory in directories.items()
        ]
        return (future.result() for future in as_completed(futures))


def _start_grader(course: Course, assignment: BaseAssignment, locate_faults: bool) -> None:
    global _grader
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sandbox = Sandbox(Judge(config=course.config), course.root)
    _grader = SubmissionGrader(course, assignment, sandbox, locate_faults)
    Finalize(None, sandbox.close, exitpriority=0)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(SandboxError, OSError):  # `check_sandbox` raises it again, for the parent
        sandbox.mode  # noqa: B018  (so all zygotes start at the same time)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _check_sandbox() -> IsolationMode:
    return _grader.check_sandbox()


def _grade_submission(
    student_id: str, directory: Path, graded_fingerprint: str | None
) -> SubmissionResult | None:
    return _grader.grade_submission(student_id, directory, graded_fingerprint)
