"""Why the sandbox terminated a process or refused an operation, and the message for each cause."""

from enum import Enum
from typing import NamedTuple


class Cause(Enum):
    """A cause. Its value is the template of its clause, which only `format_clause` reads."""

    # Workers and kernels
    INVALID_REPLY = "{subject} corrupted its process's reply, so no result was received"
    REPLY_SIZE_LIMIT = "{subject} exceeded the limit of {limit} MB for one result or output"
    SCRATCH_FILE_LIMIT = "{subject} exceeded the scratch directory's limit of {limit} files"
    CRASHED = "{subject} crashed Python"
    EXITED = "{subject} made Python exit"
    KILLED = "{subject} was killed by another process"
    # Workers
    CPU_LIMIT = "{subject} exceeded the CPU time limit of {limit} s; look for an infinite loop"
    SLEEP_LIMIT = "{subject} exceeded the limit of {limit} s for sleeping or waiting"
    SCRATCH_SIZE_LIMIT = "{subject} exceeded the scratch directory's limit of {limit} MB"
    IMPORT_LIMIT = "{subject} exceeded the limit of {limit} imported modules"
    ANSWER_LIMIT = "{subject} exceeded the limit of {limit} functions from rnnlab.answers"
    # Kernels
    TIMEOUT = "{subject} was killed after the timeout of {limit:g} s"
    OUTPUT_LIMIT = "{subject} exceeded the limit of {limit} MB for a notebook's outputs"
    MEMORY_LIMIT = "{subject} exceeded the limit of {limit} MB in c.Judge.notebook_memory_mb"
    DISK_LIMIT = "{subject} exceeded the limit of {limit} MB in c.Judge.notebook_disk_mb"
    PROCESS_REFUSED = "the sandbox does not allow starting a process"
    NETWORK_REFUSED = "the sandbox does not allow network access"
    FILE_REFUSED = "the sandbox does not allow a file or system operation"
    MODULE_MISSING = "a module is not available in the sandbox"


class Termination(NamedTuple):
    """A termination or a refusal, with the value of the limit that was exceeded, if any."""

    cause: Cause
    limit: float | None = None
    is_conclusive: bool = True  # False if the student's code may not be at fault

    def format_clause(self, subject: str) -> str:
        """Return a clause about `subject`, such as a task's name, without a full stop."""
        return self.cause.value.format(subject=subject, limit=self.limit)

    def __str__(self) -> str:
        return self.format_clause("the kernel")


class WorkerTerminated(Exception):
    """A sandboxed process, worker or kernel, gave no valid reply. `termination` says why."""

    def __init__(
        self, cause: Cause, limit: float | None = None, is_conclusive: bool = True
    ) -> None:
        self.termination = Termination(cause, limit, is_conclusive)


class ProtocolError(WorkerTerminated):
    """The reply of a sandboxed process is malformed."""

    def __init__(self) -> None:
        super().__init__(Cause.INVALID_REPLY)
