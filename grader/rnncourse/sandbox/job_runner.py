"""Run each job in a new sandboxed worker. `child.worker` describes the requests and replies."""

import marshal
import pickle
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from rnncourse.sandbox.child.isolation import IsolationMode
from rnncourse.sandbox.child.module_loading import CompiledStatement, compile_statement, is_library
from rnncourse.sandbox.limits import (
    LIBRARY_IMPORT_SECONDS,
    MAX_RESTARTS,
    SHARED_WORKER_SECONDS,
    Judge,
    SandboxUnavailableError,
)
from rnncourse.sandbox.termination import Cause, ProtocolError, WorkerTerminated
from rnncourse.sandbox.worker_monitor import WorkerMonitor
from rnncourse.sandbox.zygote_client import ZygoteClient
from rnnlab import array_codec

_MODULE_NAME_PATTERN = re.compile(r"(?!.*__main__)\w{1,80}(\.\w{1,80}){0,9}")
_MAX_RESTART_REPLY_BYTES = 1000  # a longer reply cannot be one that names a module or an answer
_POSTPONE_ANNOTATIONS = "from __future__ import annotations"


class Job(NamedTuple):
    """The code that one worker runs, and the files that it may use."""

    statements: tuple[str, ...]
    modules: Mapping[str, str] = {}  # the source of each submitted module, by path
    preloaded_modules: tuple[str, ...] = ()  # what an earlier worker for this job tried to import
    data_files: Mapping[str, bytes] = {}  # to write to the scratch directory, by path
    # Finds the job that defines a task for `rnnlab.answers`. It may use the sandbox meanwhile.
    resolve_answer: Callable[[str], "Job | None"] | None = None
    answers: Mapping[str, tuple[str, ...] | None] = {}  # statements, or None if there is no answer
    is_shared: bool = False  # by several tasks: its worker has short limits, and is never restarted


class WorkerRestarted(Exception):
    """The worker lacked a module or an answer, and was replaced by a new one that has it."""


class Sandbox(ExitStack):
    """One zygote, which starts on first use, with at most one worker at a time.

    Use it as a context manager, or call `close`.
    """

    def __init__(self, limits: Judge, course_directory: Path) -> None:
        super().__init__()
        self.limits, self._course_directory = limits, course_directory
        self.worker: WorkerMonitor | None = None

    @cached_property
    def _zygote(self) -> ZygoteClient:
        return self.enter_context(closing(ZygoteClient(self.limits, self._course_directory)))

    @cached_property
    def test_sandbox(self) -> "Sandbox":
        """A second sandbox, with its own scratch directory, for an instructor's custom test."""
        return self.enter_context(Sandbox(self.limits, self._course_directory))

    @cached_property
    def mode(self) -> IsolationMode:
        """The isolation mode. Raises SandboxUnavailableError unless a worker starts in it."""
        try:
            self.start_worker(Job(()))
        except WorkerTerminated as error:
            raise SandboxUnavailableError(
                error.termination.format_clause("an empty worker")
            ) from None
        return IsolationMode(self._zygote.mode)

    def start_worker(self, job: Job) -> None:
        """Replace the worker by a new one, which runs `job`'s statements at its first request."""
        if self.worker:
            self.worker.connection.close()
        has_library = any(map(is_library, job.preloaded_modules))
        cpu_seconds = self.limits.cpu_seconds + (LIBRARY_IMPORT_SECONDS if has_library else 0)
        self.job, sleep_seconds = job, self.limits.wall_seconds
        if job.is_shared:
            cpu_seconds = sleep_seconds = SHARED_WORKER_SECONDS
        self.worker = WorkerMonitor(self._zygote, cpu_seconds, sleep_seconds)
        self._write_data_files(job.data_files)
        statements = compile_statements(job.statements)
        request = encode_request(
            statements, job.modules, job.preloaded_modules, cpu_seconds, job.answers
        )
        try:
            reply = self.worker.send_request(request)
        except WorkerTerminated as error:  # no student code has run yet
            error.termination = error.termination._replace(is_conclusive=False)
            raise
        match decode_reply(reply):
            case ("unavailable", str(reason)):
                raise SandboxUnavailableError(reason)

    def send_request(self, request: bytes) -> bytes:
        """Return the worker's untrusted reply to `request`, which `encode_request` made.

        Raises WorkerRestarted if the worker had to be replaced, and WorkerTerminated if it failed.
        """
        assert self.worker
        reply = self.worker.send_request(request)
        may_restart = len(reply) < _MAX_RESTART_REPLY_BYTES and not self.job.is_shared
        match decode_reply(reply) if may_restart else None:
            case ("needs_module", str(name)) if _MODULE_NAME_PATTERN.fullmatch(name):
                self.start_worker(_add_preloaded_module(self.job, name))
            case ("needs_answer", str(name)) if name not in self.job.answers:
                self.start_worker(_add_answer(self.job, name))
            case _:
                return reply
        raise WorkerRestarted

    def request_with_retry(self, request: bytes) -> bytes:
        """Call `send_request`, and repeat it for each new worker. `request` must be stateless."""
        while True:
            with suppress(WorkerRestarted):
                return self.send_request(request)

    def _write_data_files(self, files: Mapping[str, bytes]) -> None:
        for path, data in files.items():
            target = self._zygote.scratch_directory / path
            with suppress(OSError, ValueError):  # reading it then fails, which means manual review
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)


def encode_request(*fields: object) -> bytes:
    """Serialize a request. Only this direction uses pickle, since a worker trusts its parent."""
    return pickle.dumps(fields, pickle.HIGHEST_PROTOCOL)


def decode_reply(reply: bytes) -> object:
    """Deserialize a worker's `reply`, or raise ProtocolError."""
    with suppress(Exception):
        return array_codec.loads(reply)
    raise ProtocolError


def compile_statements(sources: tuple[str, ...]) -> list[CompiledStatement]:
    """Compile here, since a new fork is several times slower: it copies each page it touches."""
    return [
        _precompile_statement(source, index, _POSTPONE_ANNOTATIONS in sources[:index])
        for index, source in enumerate(sources)
    ]


def _add_preloaded_module(job: Job, module_name: str) -> Job:
    if len(job.preloaded_modules) == MAX_RESTARTS:
        raise WorkerTerminated(Cause.IMPORT_LIMIT, MAX_RESTARTS, is_conclusive=False)
    return job._replace(preloaded_modules=(*job.preloaded_modules, module_name))


def _add_answer(job: Job, task_name: str) -> Job:
    if len(job.answers) == MAX_RESTARTS:
        raise WorkerTerminated(Cause.ANSWER_LIMIT, MAX_RESTARTS, is_conclusive=False)
    if not (job.resolve_answer and (answer := job.resolve_answer(task_name))):
        return job._replace(answers={**job.answers, task_name: None})
    return job._replace(
        modules={**answer.modules, **job.modules},
        data_files={**answer.data_files, **job.data_files},
        answers={**job.answers, task_name: answer.statements},
    )


@lru_cache(maxsize=64)  # the set-up cell's statements are in every job
def _precompile_statement(source: str, index: int, postpone_annotations: bool) -> CompiledStatement:
    file_name = f"<statement {index}>"
    with (
        suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        code = compile_statement(source, file_name, postpone_annotations)
        return file_name, source, marshal.dumps(code)
    return file_name, source, None  # the worker gets the same error, and reports it
