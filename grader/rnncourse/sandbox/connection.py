"""Exchange messages with a worker or a kernel, without ever blocking on it."""

import select
import signal
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from rnncourse.sandbox.termination import Cause, WorkerTerminated


class Connection:
    """A socket to an untrusted process, whose replies are lines of at most `max_line_bytes`.

    `kill` kills the process if it is still running, and returns its exit status. `cpu_seconds` is
    its CPU time limit, if it has one.
    """

    def __init__(
        self,
        peer_socket: socket.socket,
        max_line_bytes: int,
        kill: Callable[[], int],
        cpu_seconds: int | None = None,
    ) -> None:
        self._socket, self._max_line_bytes = peer_socket, max_line_bytes
        self._kill, self._cpu_seconds = cache(kill), cpu_seconds  # a process is killed only once
        self._unsent, self._partial_line, self._lines = bytearray(), bytearray(), deque[bytes]()
        self._poller = select.poll()
        peer_socket.setblocking(False)

    def close(self) -> int:
        """Kill the process if it is still running, close the socket, and return the exit status."""
        with self._socket:
            return self._kill()

    def send_bytes(self, data: bytes) -> None:
        """Send what the socket accepts of `data` now. `receive_line` sends the remainder."""
        self._unsent += data
        with suppress(OSError):  # the socket is full, or closed, which recv reports
            del self._unsent[: self._socket.send(self._unsent)]

    def receive_line(self, deadline: float) -> bytes | None:
        """Return the next line, or None if it is incomplete after one read.

        Waits at most until `deadline`, a time of `time.monotonic`. Raises WorkerTerminated if the
        process has died, or if the line is too long.
        """
        if not self._lines:
            self._poller.register(
                self._socket, select.POLLIN | (select.POLLOUT if self._unsent else 0)
            )
            self._poller.poll(1000 * max(0, deadline - time.monotonic()))
            if self._unsent:
                self.send_bytes(b"")
            with suppress(BlockingIOError):
                self._receive_chunk()
        return self._lines.popleft() if self._lines else None

    def _receive_chunk(self) -> None:
        chunk = b""
        with suppress(ConnectionError):
            chunk = self._socket.recv(1 << 16)
        if not chunk:
            raise self._classify_exit(self.close())
        self._partial_line += chunk
        if len(self._partial_line) > self._max_line_bytes:
            raise WorkerTerminated(Cause.REPLY_SIZE_LIMIT, self._max_line_bytes >> 20)
        if b"\n" in chunk:
            *lines, self._partial_line = self._partial_line.split(b"\n")
            self._lines.extend(map(bytes, lines))

    def _classify_exit(self, exit_status: int) -> WorkerTerminated:
        if exit_status == -signal.SIGXCPU and self._cpu_seconds:
            return WorkerTerminated(Cause.CPU_LIMIT, self._cpu_seconds)
        if exit_status in (-signal.SIGKILL, -signal.SIGTERM):
            return WorkerTerminated(Cause.KILLED, is_conclusive=False)
        return WorkerTerminated(Cause.CRASHED if exit_status < 0 else Cause.EXITED)
