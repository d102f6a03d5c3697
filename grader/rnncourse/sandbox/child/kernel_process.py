"""The sandboxed kernel: ipykernel's shell, with a socket pair instead of ZeroMQ."""

import builtins
import getpass
import io
import json
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from types import FrameType, SimpleNamespace
from typing import Any, NoReturn

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.error import StdinNotImplementedError
from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session
from traitlets.config import Config

from rnncourse.sandbox.child.isolation import IsolationMode, isolate_kernel
from rnncourse.sandbox.child.refusal_detection import RefusalDetector
from rnncourse.sandbox.termination import Cause

_STREAM_BUFFER_CHARACTERS = 1 << 16
_CANNOT_EXECUTE_STATUS = 126


class Channel(Session):
    """Sends the shell's messages to the client, and turns SIGINT into KeyboardInterrupt."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection, self._lock = connection, threading.RLock()
        self._sending_thread: threading.Thread | None = None
        self._has_pending_interrupt = False
        self.is_executing = False

    def send(  # type: ignore[override]
        self, stream: object, message: Any, content: object = None, *_: object, **__: object
    ) -> None:
        """Publish `message`, which is a whole Jupyter message or the type of one."""
        if isinstance(message, dict):
            message, content = message["msg_type"], message["content"]
        self.publish_message(message, content)

    def publish_message(self, message_type: str, content: object) -> None:
        """Send one message as a line of JSON, which no interrupt can truncate."""
        line = json.dumps([message_type, content], default=json_default) + "\n"
        with self._lock:
            self._sending_thread = threading.current_thread()
            try:
                self._connection.sendall(line.encode())
            finally:
                self._sending_thread = None
            if self._has_pending_interrupt:
                self._has_pending_interrupt = False
                raise KeyboardInterrupt

    def handle_interrupt(self, signal_number: int, frame: FrameType | None) -> None:
        """Raise KeyboardInterrupt in the running cell, if there is one."""
        if self.is_executing and self._sending_thread is not threading.main_thread():
            raise KeyboardInterrupt
        # Raising during a send would leave half a message in the socket.
        self._has_pending_interrupt |= self.is_executing


class OutputStream(io.TextIOBase):
    """sys.stdout or sys.stderr, as buffered `stream` messages."""

    encoding = "UTF-8"

    def __init__(self, name: str, descriptor: int, channel: Channel) -> None:
        self.name, self._descriptor, self._channel = name, descriptor, channel
        self._buffer, self._lock = io.StringIO(), threading.RLock()

    def write(self, text: str) -> int:
        """Buffer `text`, and return its length."""
        with self._lock:
            length = self._buffer.write(text)
            if self._buffer.tell() > _STREAM_BUFFER_CHARACTERS:
                self.flush()
        return length

    def flush(self) -> None:
        """Publish the buffered text."""
        with self._lock:
            text, self._buffer = self._buffer.getvalue(), io.StringIO()
            if text:
                self._channel.publish_message("stream", {"name": self.name, "text": text})

    def writable(self) -> bool:
        """Return True, as for any output stream."""
        return True

    def fileno(self) -> int:
        """Return the descriptor of the stream that this one replaces."""
        return self._descriptor


def main(
    descriptor: int,
    secret_paths: list[str],
    scratch_directory: str,
    working_directory: str,
    home_directory: str,
    memory_bytes: int,
    disk_bytes: int,
) -> None:
    """Sandbox this process, and run each cell that arrives on the socket `descriptor`."""
    connection = socket.socket(fileno=descriptor)
    channel = Channel(connection)
    isolate_kernel(scratch_directory, home_directory, secret_paths, memory_bytes, disk_bytes)
    # The sandbox forbids chmod and utime. Copying a file's contents is still useful.
    shutil.copymode = shutil.copystat = lambda *args, **kwargs: None
    shell = ZMQInteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    with suppress(OSError):  # an earlier notebook may have removed it
        os.chdir(working_directory)
    detector = RefusalDetector(scratch_directory, shell.user_global_ns)
    _configure_shell(shell, channel, detector)
    signal.signal(signal.SIGINT, channel.handle_interrupt)
    os.dup2(1, 2)  # the client reads stderr only for a failure to start
    sys.stdout, sys.stderr = streams = [
        OutputStream("stdout", 1, channel),
        OutputStream("stderr", 2, channel),
    ]
    sys.addaudithook(detector.handle_audit_event)
    connection.sendall(IsolationMode.LANDLOCK.encode())
    for line in connection.makefile("rb"):
        reply = _execute_cell(shell, channel, detector, json.loads(line))
        for stream in streams:
            stream.flush()
        channel.publish_message("execute_reply", reply)


def _configure_shell(shell: Any, channel: Channel, detector: RefusalDetector) -> None:
    """Make `shell` and its Python behave like ipykernel's, as far as the sandbox allows."""
    shell.displayhook.session = shell.display_pub.session = channel
    shell.kernel = SimpleNamespace(eventloop=None)  # pandas and tqdm detect a notebook by it
    shell.enable_gui = lambda gui=None: None
    shell.system = partial(_skip_shell_command, shell, detector)
    builtins.input = getpass.getpass = _refuse_input
    sys.argv = ["ipykernel_launcher.py"]
    sys.path.insert(0, "")
    # These may be outside Python's directories. %autoreload's warning on stderr would fail a test.
    for name in ("sitecustomize", "usercustomize"):
        sys.modules.pop(name, None)


def _skip_shell_command(
    shell: ZMQInteractiveShell, detector: RefusalDetector, command: str
) -> None:
    """Refuse `!command`. As with any shell command that fails, the rest of the cell runs."""
    detector.record_refusal(Cause.PROCESS_REFUSED)
    shell.user_ns["_exit_code"] = _CANNOT_EXECUTE_STATUS
    print(f"The sandbox does not run shell commands: {command}")


def _refuse_input(*args: object, **kwargs: object) -> NoReturn:
    raise StdinNotImplementedError("input() is not available during autograding.")


def _execute_cell(
    shell: ZMQInteractiveShell, channel: Channel, detector: RefusalDetector, source: str
) -> dict[str, str | None]:
    """Run `source`, and return the content of its `execute_reply`."""
    error: BaseException | None
    try:
        channel.is_executing = True
        result = shell.run_cell(source, store_history=True)
        channel.is_executing = False
        error = result.error_before_exec or result.error_in_exec
    except KeyboardInterrupt as interrupt:  # it arrived in IPython's own code
        channel.is_executing = False
        error = interrupt
    refusal = detector.pop_refusal(error)
    return {
        "status": "ok" if error is None else "error",
        "ename": type(error).__name__,
        "refusal": refusal.name if refusal else None,
    }
