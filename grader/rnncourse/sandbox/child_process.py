"""Start a zygote or a kernel, with a socket to it and without the autograder's environment."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from rnncourse.blas_threads import SINGLE_THREAD_ENVIRONMENT
from rnncourse.sandbox.limits import SandboxUnavailableError

# Any other environment variable may hold credentials.
_INHERITED_PREFIXES = ("PATH", "HOME", "PYTHON", "LD_LIBRARY_PATH", "OPENBLAS")
_ENVIRONMENT = SINGLE_THREAD_ENVIRONMENT | {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "agg",
    "LD_BIND_NOW": "1",  # or every forked worker would resolve the same C functions again
}


def start_child_process(
    module_name: str,
    arguments: dict[str, str | int],
    course_directory: Path,
    working_directory: Path,
    environment: dict[str, str],
) -> tuple[subprocess.Popen[bytes], socket.socket, str]:
    """Call `main` of the module `module_name` in a new Python, and wait until it is sandboxed.

    `main` receives a socket's descriptor, the paths that it must make unreadable, and `arguments`.
    Returns the process, the socket's other end, and the name of the isolation mode. Raises
    SandboxUnavailableError with the last line of its traceback, if the process exits instead.
    """
    reference_spec = find_spec("rnnref")
    assert reference_spec and reference_spec.origin
    secrets = [str(p.resolve()) for p in (course_directory, Path(reference_spec.origin).parent)]
    inherited = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED_PREFIXES)}
    parent_socket, child_socket = socket.socketpair()
    call = f"main({child_socket.fileno()}, {secrets!a}, **{arguments!a})"
    with child_socket:
        process = subprocess.Popen(
            [sys.executable, "-P", "-B", "-c", f"from {module_name} import main; {call}"],
            cwd=working_directory,
            env=inherited | _ENVIRONMENT | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[child_socket.fileno()],
            start_new_session=True,  # Ctrl-C must not look like a student's crash
        )
    assert process.stderr
    with process.stderr:  # the child closes it just before it reports its mode
        stderr_text = process.stderr.read().decode(errors="replace").strip()
    if mode := parent_socket.recv(64).decode():
        return process, parent_socket, mode
    parent_socket.close()
    exit_reason = f"{module_name} exited with status {process.wait()}"
    raise SandboxUnavailableError(stderr_text.rpartition("\n")[2] or exit_reason)
