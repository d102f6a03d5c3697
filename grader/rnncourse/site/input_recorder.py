"""Runs in a chapter's kernel, and records the modules that it imports and the files that it reads.

It starts before the chapter's first cell, so it imports none of the course's other packages.
"""

import os
import re
import sys
from pathlib import Path
from typing import Any

from IPython.display import display

from rnncourse.site.chapter_inputs import (
    ChapterInputs,
    compute_fingerprint,
    get_environment,
    is_installed,
)

_PROCESS_EVENTS = {"os.fork", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"}
_BYTECODE_PATH = re.compile(r"__pycache__[/\\](\w+)\.[\w.-]+\.pyc$")
_VIRTUAL_FILE_SYSTEMS = ("/dev/", "/proc/", "/sys/")

_inputs = ChapterInputs(environment=[], fingerprints={}, started_process=False)
_written_paths: set[str] = set()  # a file that the chapter wrote is no input


def start_recording(root: str) -> None:
    """Install an audit hook that records the inputs of a chapter of the checkout `root`."""

    def handle_event(event: str, args: tuple[Any, ...]) -> None:
        if event in _PROCESS_EVENTS:
            _inputs["started_process"] = True
        elif event == "os.rename":
            _written_paths.add(_resolve_path(args[1]))
        elif event == "open" and args[2] & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY):
            _written_paths.add(_resolve_path(args[0]))
        elif event == "open":
            path = _BYTECODE_PATH.sub(r"\1.py", _resolve_path(args[0]))
            if not os.path.isdir(path):  # a directory is opened only to get a descriptor
                _record_path(path)
        elif event in ("os.listdir", "os.scandir"):
            # An import lists every directory that it searches, so that a new page beside the
            # chapter would count as a change. Listings outside the checkout, such as /tmp, vary.
            is_import = sys._getframe(1).f_globals.get("__name__", "").startswith("importlib")
            path = _resolve_path(args[0] or ".")
            if not is_import and Path(path).is_relative_to(root) and not is_installed(path):
                _record_path(path)

    _inputs["environment"] = get_environment(Path(root))
    sys.addaudithook(handle_event)


def report_inputs() -> None:
    """Display the recorded `ChapterInputs`. Printed, so long a line would take nbclient minutes."""
    # The hook saw neither the kernel's own imports nor extension modules.
    for module in list(sys.modules.values()):
        _record_path(getattr(module, "__dict__", {}).get("__file__") or "")
    # multiprocessing can start a process without raising an audit event.
    has_pool = any(name.startswith("multiprocessing.popen_") for name in sys.modules)
    _inputs["started_process"] |= has_pool
    # Displaying may import modules, which adds to the original.
    snapshot = {**_inputs, "fingerprints": _inputs["fingerprints"].copy()}
    display({"application/json": snapshot}, raw=True)


def _resolve_path(target: int | str | bytes | os.PathLike[str]) -> str:
    """Return an absolute path, or "" for a file descriptor, which was opened by name before."""
    return "" if isinstance(target, int) else os.path.abspath(os.fsdecode(target))


def _record_path(path: str) -> None:
    """Fingerprint `path` at its first use, so that an edit during the run counts as a change."""
    fingerprints = _inputs["fingerprints"]
    is_input = path and path not in _written_paths and not path.startswith(_VIRTUAL_FILE_SYSTEMS)
    if is_input and path not in fingerprints:
        fingerprints[path] = None  # computing the fingerprint raises an audit event too
        fingerprints[path] = compute_fingerprint(path)
