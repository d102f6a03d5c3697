"""The Python that runs in the browser: Pyodide, the pinned wheels, `rnnlab` and its data."""

import hashlib
import json
import posixpath
import pydoc_data
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from packaging.utils import parse_wheel_filename

from rnncourse.storage.file_operations import create_zip, write_atomically
from rnnlab.data import downloads

LOCK_FILE_NAME = "pyodide-lock.json"
_PINS_PATH = Path(__file__).parents[1] / "pins.txt"
_RUNTIME_FILE_NAMES = [
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "package.json",
    LOCK_FILE_NAME,
]


def read_pins() -> list[downloads.DataPackage]:
    """Return the packages of pins.txt: first Pyodide, and then the wheels."""
    lines = _PINS_PATH.read_text(encoding="utf-8").splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    return [downloads.DataPackage(*posixpath.split(url), sha256) for url, sha256 in rows]


def read_pinned_digests() -> frozenset[str]:
    """Return the SHA-256 of each package in pins.txt."""
    return frozenset(package.sha256 for package in read_pins())


def write_distribution(directory: Path, library_files: dict[str, bytes]) -> list[str]:
    """Create `directory` with the distribution, and return the packages that a kernel must load.

    `library_files` become a wheel. The lock file lists only the wheels in `directory`.
    """
    runtime, *wheels = read_pins()
    contents = downloads.read_members(downloads.fetch_package(runtime), *_RUNTIME_FILE_NAMES)
    files = dict(zip(_RUNTIME_FILE_NAMES, contents))
    # The data stays outside the library's wheel, so that only an experiment that reads it waits.
    packages = [*wheels, *set(chain(*downloads.PACKAGES_BY_ASSIGNMENT.values()))]
    with ThreadPoolExecutor(4) as pool:
        file_names = (package.file for package in packages)
        files |= zip(file_names, pool.map(downloads.fetch_package, packages))
    files |= _build_library_wheel(library_files)

    entries = dict(_build_lock_entry(name, files[name]) for name in files if name.endswith(".whl"))
    lock = json.loads(files[LOCK_FILE_NAME]) | {"packages": entries}
    files[LOCK_FILE_NAME] = json.dumps(lock).encode()
    for name, data in files.items():
        write_atomically(directory / name, data)
    return list(entries)


def _build_lock_entry(file_name: str, data: bytes) -> tuple[str, dict[str, object]]:
    """Return a wheel's name and lock entry. All load at start-up, so none lists a dependency."""
    name, version, *_ = parse_wheel_filename(file_name)
    return name, {
        "name": name,
        "version": str(version),
        "file_name": file_name,
        "sha256": hashlib.sha256(data).hexdigest(),
        "package_type": "package",
        "install_dir": "site",
        "depends": [],
        "imports": [],
    }


def _build_library_wheel(library_files: dict[str, bytes]) -> dict[str, bytes]:
    """Return {file name: wheel}. Its version is a content hash, so no browser reuses an old one.

    Pyodide omits the text that `rnnlab.data.python_reference` reads, so this Python's is added.
    """
    topics = Path(pydoc_data.__file__).with_name("topics.py").read_bytes()
    notice = (
        b"# From Python's standard library. Copyright (c) Python Software Foundation.\n"
        b"# Licence: https://docs.python.org/3/license.html\n"
    )
    files = library_files | {"pydoc_data/__init__.py": notice, "pydoc_data/topics.py": topics}
    version = f"0.{int(hashlib.sha256(b''.join(files.values())).hexdigest()[:8], 16)}"
    metadata = f"Metadata-Version: 2.1\nName: rnnlab\nVersion: {version}\n"
    files[f"rnnlab-{version}.dist-info/METADATA"] = metadata.encode()
    return {f"rnnlab-{version}-py3-none-any.whl": create_zip(files)}
