"""Start a zygote, and have it fork and kill workers."""

import os
import shutil
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from rnncourse.sandbox.child import zygote
from rnncourse.sandbox.child_process import start_child_process
from rnncourse.sandbox.limits import Judge, SandboxError


class ZygoteClient:
    """One zygote and its scratch directory. `mode` is the value of its `IsolationMode`."""

    def __init__(self, limits: Judge, course_directory: Path) -> None:
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="rnncourse-")
        self.scratch_directory = Path(self._temporary_directory.name)
        self._process, self._control_socket, self.mode = start_child_process(
            zygote.__name__,
            {"memory_bytes": limits.memory_mb << 20, "is_unconfined": limits.unconfined},
            course_directory,
            working_directory=self.scratch_directory,
            environment={},
        )

    def close(self) -> None:
        """Terminate the zygote and its worker, and remove the scratch directory."""
        self._control_socket.close()
        self._process.wait()
        self._temporary_directory.cleanup()

    def fork_worker(self) -> tuple[socket.socket, int]:
        """Return a socket to a new worker, and its process id."""
        parent_socket, worker_socket = socket.socketpair()
        with worker_socket:
            return parent_socket, self._send_request([worker_socket.fileno()])

    def kill_worker(self) -> int:
        """Kill the worker, empty the scratch directory, and return the worker's exit status."""
        exit_status = self._send_request([])
        for entry in os.scandir(self.scratch_directory):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry, ignore_errors=True)
            else:
                with suppress(OSError):
                    os.unlink(entry)
        return exit_status

    def _send_request(self, descriptors: list[int]) -> int:
        with suppress(OSError):
            socket.send_fds(self._control_socket, [b"."], descriptors)
            if reply := self._control_socket.recv(zygote.REPLY_FORMAT.size, socket.MSG_WAITALL):
                return int(*zygote.REPLY_FORMAT.unpack(reply))
        raise SandboxError(
            "The process that runs submissions was killed. Run the command again to continue."
        )
