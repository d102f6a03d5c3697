"""Start a sandboxed kernel, exchange messages with it, and keep it within its limits."""

import json
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path

from rnncourse.sandbox.child_process import start_child_process
from rnncourse.sandbox.connection import Connection
from rnncourse.sandbox.limits import Judge
from rnncourse.sandbox.resource_usage import DiskQuota, KernelClock
from rnncourse.sandbox.termination import Cause, ProtocolError, Termination, WorkerTerminated

MAX_MESSAGE_BYTES = 32 << 20
POLL_SECONDS = 0.05
INTERRUPT_GRACE_SECONDS = 4
_ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    "MALLOC_ARENA_MAX": "1",  # each further arena reserves 64 MB of address space
}

Content = dict[str, object]  # of a Jupyter message


class SandboxedKernel(AbstractContextManager["SandboxedKernel"]):
    """A kernel that can write only in `scratch_directory`, and starts in `working_directory`.

    Raises SandboxUnavailableError if the system cannot sandbox it. None of its messages can be
    trusted.
    """

    def __init__(
        self,
        limits: Judge,
        course_directory: Path,
        scratch_directory: Path,
        working_directory: Path,
    ) -> None:
        self.has_timed_out = False  # in the last cell
        # A kernel can only name one of these, so it cannot write its own text into feedback.
        self._refusals = [
            *map(Termination, [Cause.PROCESS_REFUSED, Cause.NETWORK_REFUSED]),
            *map(Termination, [Cause.FILE_REFUSED, Cause.MODULE_MISSING]),
            Termination(Cause.MEMORY_LIMIT, limits.notebook_memory_mb),
            Termination(Cause.DISK_LIMIT, limits.notebook_disk_mb),
        ]
        arguments: dict[str, str | int] = {
            "scratch_directory": str(scratch_directory),
            "working_directory": str(working_directory),
            "home_directory": _create_home_directory(scratch_directory),
            "memory_bytes": limits.notebook_memory_mb << 20,
            "disk_bytes": limits.notebook_disk_mb << 20,
        }
        self._quota = DiskQuota(scratch_directory, limits.notebook_disk_mb << 20)
        self._process, kernel_socket, _ = start_child_process(
            "rnncourse.sandbox.child.kernel_process",
            arguments,
            course_directory,
            Path("/"),  # a relative entry in PYTHONPATH must not find a student's file
            _ENVIRONMENT,
        )
        self._connection = Connection(kernel_socket, MAX_MESSAGE_BYTES, self._kill_process)

    def __exit__(self, *exception_info: object) -> None:
        self._connection.close()

    def execute_cell(
        self, source: str, timeout: float | None, interrupt: bool
    ) -> Iterator[tuple[str, Content]]:
        """Run `source`, and yield each message's type and content. `execute_reply` is the last.

        After `timeout` seconds the cell is interrupted, or if not `interrupt`, the kernel killed.
        Raises WorkerTerminated if the kernel dies or exceeds a limit.
        """
        self._connection.send_bytes(json.dumps(source).encode() + b"\n")
        self.has_timed_out = False
        clock, next_poll_time = KernelClock(self._process.pid), time.monotonic() + POLL_SECONDS
        while True:
            if (line := self._connection.receive_line(next_poll_time)) is not None:
                yield (message := _decode_message(line))
                if message[0] == "execute_reply":
                    return self._quota.enforce_limits(self._process.pid)
            if time.monotonic() >= next_poll_time:
                next_poll_time = time.monotonic() + POLL_SECONDS
                self._quota.enforce_limits(self._process.pid)
                if timeout is not None:
                    self._enforce_timeout(clock.read_seconds(), timeout, interrupt)

    def find_refusal(self, reply: Content) -> Termination | None:
        """Return the refusal that the content `reply` of an `execute_reply` names, if any."""
        return next((r for r in self._refusals if r.cause.name == reply.get("refusal")), None)

    def _kill_process(self) -> int:
        self._process.kill()
        return self._process.wait()

    def _enforce_timeout(self, seconds: float, timeout: float, interrupt: bool) -> None:
        if seconds > timeout + (INTERRUPT_GRACE_SECONDS if interrupt else 0):
            raise WorkerTerminated(Cause.TIMEOUT, timeout)
        if seconds > timeout and not self.has_timed_out:
            self.has_timed_out = True
            self._process.send_signal(signal.SIGINT)


def _decode_message(line: bytes) -> tuple[str, Content]:
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case [str(message_type), dict(content)]:
                return message_type, content
    raise ProtocolError


def _create_home_directory(scratch_directory: Path) -> str:
    home_directory = tempfile.mkdtemp(prefix="home-", dir=scratch_directory)
    for path in _find_font_caches():
        shutil.copy(path, home_directory)
    return home_directory


@cache
def _find_font_caches() -> list[Path]:
    """Without its cache, matplotlib may warn on stderr, for which nbgrader scores a test 0."""
    import matplotlib.font_manager  # writes the cache if there is none

    return list(Path(matplotlib.get_cachedir()).glob("fontlist-*.json"))
