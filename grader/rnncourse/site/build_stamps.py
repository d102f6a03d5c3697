"""Digests and stamp files, with which a build skips the steps whose inputs are unchanged."""

import hashlib
import json
import os
import site
import sys
from functools import cache
from pathlib import Path

from rnncourse.storage.file_operations import read_directory_tree, write_atomically


def compute_digest(*values: object) -> str:
    """Return a SHA-256 of `values` that does not depend on the order of dictionary keys."""
    return _encode_value(json.dumps(values, sort_keys=True, default=_encode_value).encode())


@cache
def compute_toolchain_digest() -> str:
    """Return a digest of every file of `rnncourse`, and of Python's and all packages' versions."""
    directories = filter(os.path.isdir, [*site.getsitepackages(), site.getusersitepackages()])
    distributions = sorted(
        path.name for directory in directories for path in Path(directory).glob("*.dist-info")
    )
    files = dict(read_directory_tree(Path(__file__).parents[1], ""))
    return compute_digest(files, sys.version, distributions)


def read_stamp(html_directory: Path, name: str) -> dict[str, str]:
    """Return what the last build of `html_directory` stored under `name`, or {}."""
    path = _get_stamp_path(html_directory, name)
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def write_stamp(html_directory: Path, name: str, values: dict[str, str]) -> None:
    """Store `values` under `name`, for the next build of `html_directory`."""
    write_atomically(_get_stamp_path(html_directory, name), json.dumps(values).encode())


def _get_stamp_path(html_directory: Path, name: str) -> Path:
    """Stamps are kept beside the site, so that they are not published."""
    # A plain Path, because Sphinx's subclass redefines `replace` as the string method.
    return Path(html_directory.parent, f".{html_directory.name}-{name}.json")


def _encode_value(value: object) -> str:
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else str(value)
