"""The record of the files that a chapter's kernel used, and the test of whether one has changed.

Every chapter's kernel imports this module, so it uses only the standard library.
"""

import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

_INSTALLATION_DIRECTORIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


class ChapterInputs(TypedDict):
    """What one execution of a chapter depended on. It is stored as JSON in the execution cache."""

    environment: list[str]
    fingerprints: dict[str, str | None]  # by path: modules, data files and listed directories
    started_process: bool  # if so, `fingerprints` lacks the files that the other process read


def get_environment(root: Path) -> list[str]:
    """Return the settings that decide which files the imports of the checkout `root` resolve to."""
    return [str(root), sys.prefix, sys.version, os.environ.get("PYTHONPATH", "")]


def is_installed(path: str) -> bool:
    """Return whether `path` belongs to Python or to an installed package."""
    return path.startswith(_INSTALLATION_DIRECTORIES)


def compute_fingerprint(path: str) -> str | None:
    """Return a value that changes with the file or the directory listing at `path`, or None."""
    if os.path.isdir(path):
        return "/".join(sorted(set(os.listdir(path)) - {"__pycache__"}))
    if not os.path.isfile(path):
        return None
    if is_installed(path):  # too many to hash, and an upgrade always replaces them
        return str(os.stat(path).st_mtime_ns)
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def find_rerun_reason(
    root: Path,
    inputs: ChapterInputs,
    get_fingerprint: Callable[[str], str | None] = compute_fingerprint,
) -> str | None:
    """Return why the chapter that recorded `inputs` must run again, for the log, or None.

    `root` is the checkout. To check several chapters, pass a cached `get_fingerprint`, because
    they share thousands of files.
    """
    if inputs["environment"] != get_environment(root):
        return "Python, PYTHONPATH or the checkout's path has changed"
    if inputs["started_process"]:
        return "it starts another process"
    for path, fingerprint in inputs["fingerprints"].items():
        if get_fingerprint(path) != fingerprint:
            return f"{path.removeprefix(f'{root}{os.sep}')} has changed"
    return None
