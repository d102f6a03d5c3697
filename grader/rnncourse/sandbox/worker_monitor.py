"""Send requests to one worker, and enforce the limits that the operating system does not."""

import time
from contextlib import suppress

import psutil

from rnncourse.sandbox.child.worker import MAX_REPLY_BYTES
from rnncourse.sandbox.connection import Connection
from rnncourse.sandbox.limits import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES
from rnncourse.sandbox.resource_usage import list_entry_sizes, read_process_status
from rnncourse.sandbox.termination import Cause, WorkerTerminated
from rnncourse.sandbox.zygote_client import ZygoteClient

POLL_SECONDS = 0.02  # between two samples of the state of a worker that has not replied


class WorkerMonitor:
    """A new worker. No limit is on elapsed time, which would make a score depend on the load."""

    def __init__(self, zygote: ZygoteClient, cpu_seconds: int, max_sleep_seconds: int) -> None:
        self._zygote, self._max_sleep_seconds = zygote, max_sleep_seconds
        worker_socket, self.pid = zygote.fork_worker()
        self.connection = Connection(
            worker_socket, MAX_REPLY_BYTES, zygote.kill_worker, cpu_seconds
        )
        self._sleep_seconds, self._next_poll_time = 0.0, time.monotonic() + POLL_SECONDS

    def send_request(self, request: bytes) -> bytes:
        """Send `request`, and return the next reply, in which nothing can be trusted.

        If the worker dies or exceeds a limit, kills it and raises WorkerTerminated.
        """
        self.connection.send_bytes(request)
        try:
            while (reply := self.connection.receive_line(self._next_poll_time)) is None:
                self._enforce_sleep_limit()
                self._enforce_scratch_limits()
            self._enforce_scratch_limits()
        except WorkerTerminated:
            self.connection.close()
            raise
        return reply

    def _enforce_sleep_limit(self) -> None:
        """Count voluntary sleep only: not waiting for a core or the disk, nor being suspended."""
        if time.monotonic() >= self._next_poll_time:
            if read_process_status(self.pid) == psutil.STATUS_SLEEPING:
                self._sleep_seconds += POLL_SECONDS
            self._next_poll_time = time.monotonic() + POLL_SECONDS
        if self._sleep_seconds > self._max_sleep_seconds:
            raise WorkerTerminated(Cause.SLEEP_LIMIT, self._max_sleep_seconds)

    def _enforce_scratch_limits(self) -> None:
        with suppress(PermissionError):  # only an unconfined worker can create a subdirectory
            file_sizes = [
                s for s in list_entry_sizes(self._zygote.scratch_directory) if s is not None
            ]
            if sum(file_sizes) > MAX_SCRATCH_BYTES:
                raise WorkerTerminated(Cause.SCRATCH_SIZE_LIMIT, MAX_SCRATCH_BYTES >> 20)
            if len(file_sizes) > MAX_SCRATCH_FILES:
                raise WorkerTerminated(Cause.SCRATCH_FILE_LIMIT, MAX_SCRATCH_FILES)
