"""Read the files of one submission, and the members of its zips, within size limits."""

import hashlib
import io
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath

from nbgrader.utils import parse_utc

from rnncourse.storage.file_operations import create_zip
from rnncourse.storage.zip_reader import UnreadableZipError, open_zip
from rnncourse.submissions.read_errors import ReadFailure, create_read_error

MAX_FILE_BYTES, MAX_TOTAL_BYTES, MAX_FILE_COUNT = 64 << 20, 256 << 20, 2000
TIMESTAMP_FILE = "timestamp.txt"
# nbgrader's exchange needs both to return feedback.
EXCHANGE_FILES = (TIMESTAMP_FILE, "submission_secret.txt")
_IGNORED_NAMES = ("rnnlab", "__pycache__", "__MACOSX", "feedback", "venv")

FileContents = dict[str, bytes]  # by path, relative to the submission's directory


def read_directory(directory: Path, omitted_paths: list[str] | None = None) -> FileContents:
    """Return the files in `directory`, except the student library, hidden files and symlinks.

    A symlink could point at the solutions. Data files beyond the limits are left out, and appended
    to `omitted_paths`. A zip over MAX_FILE_BYTES is replaced by a zip of the members that fit.
    """
    if directory.is_symlink():
        raise create_read_error(ReadFailure.SYMLINK, directory.name)
    sizes = {}
    for parent, directory_names, file_names in os.walk(directory):
        directory_names[:] = sorted(filter(_is_included, directory_names))
        for file in (Path(parent, name) for name in sorted(filter(_is_included, file_names))):
            if file.is_file() and not file.is_symlink():
                sizes[file.relative_to(directory).as_posix()] = file.stat().st_size
    reduced_zips: FileContents = {}
    for path in [path for path, size in sizes.items() if size > MAX_FILE_BYTES and _is_zip(path)]:
        reduced_zips[path] = create_zip(
            _read_zip(path, directory / path, reduced_zips, omitted_paths, MAX_FILE_BYTES // 2)
        )
        sizes[path] = len(reduced_zips[path])
    return {
        path: reduced_zips.get(path) or (directory / path).read_bytes()
        for path in _select_files(sizes, {}, omitted_paths)
    }


def expand_zips(files: FileContents, omitted_paths: list[str] | None = None) -> FileContents:
    """Return `files` with each .zip replaced by its members. Nothing is extracted to disk.

    Data files beyond the limits are left out, and appended to `omitted_paths`.
    """
    members: FileContents = {}
    for zip_path in sorted(filter(_is_zip, files)):
        contents = _read_zip(zip_path, io.BytesIO(files[zip_path]), members, omitted_paths)
        members |= {f"{zip_path}/{path}": data for path, data in contents.items()}
    return {path: data for path, data in files.items() if not _is_zip(path)} | members


def hash_files(files: FileContents) -> str:
    """Return the SHA-256 of the paths and contents of `files`, which gradebooks store."""
    digest = hashlib.sha256()
    for path, data in sorted(files.items()):
        digest.update(os.fsencode(f"{path}\0{len(data)}\0"))
        digest.update(data)
    return digest.hexdigest()


def parse_timestamp(files: FileContents) -> datetime | None:
    """Return the UTC time in the TIMESTAMP_FILE of `files`, or None if that is absent or blank."""
    text = files.get(TIMESTAMP_FILE, b"").decode("utf-8-sig", "replace").strip()
    if not text:
        return None
    if re.match(r"\d{4}\W\d", text):  # 01/02/2030 could be either of two days
        with suppress(ValueError, OverflowError):
            # After a space, nbgrader would read the offset +0100 as 100 seconds.
            return parse_utc(re.sub(r" (?=[+-]\d)", "", text[:100]))
    raise create_read_error(ReadFailure.INVALID_TIMESTAMP, TIMESTAMP_FILE, text=text[:40])


def _is_included(name: str) -> bool:
    return not name.startswith(".") and name not in _IGNORED_NAMES


def _is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def _select_files(
    sizes: dict[str, int],
    loaded: FileContents,
    omitted_paths: list[str] | None,
    max_data_bytes: int = MAX_TOTAL_BYTES,
) -> list[str]:
    """Return the paths in `sizes` that fit within the limits together with the files in `loaded`.

    Raises UnreadableSubmissionError if a file that may contain the answers does not fit. Other
    files are selected up to a total of `max_data_bytes`: modules first, then by depth and size.
    """

    def is_required(path: str) -> bool:
        is_archive = _is_zip(path) and ".zip/" not in path.lower()  # nested zips are not opened
        return ".ipynb" in PurePosixPath(path).name.lower() or is_archive or path in EXCHANGE_FILES

    def get_priority(path: str) -> tuple[bool, bool, int, int]:
        return not is_required(path), not path.endswith(".py"), path.count("/"), sizes[path]

    selected: set[str] = set()
    selected_bytes, free_bytes = 0, MAX_TOTAL_BYTES - sum(map(len, loaded.values()))
    for path in sorted(sizes, key=get_priority):
        max_bytes = free_bytes if is_required(path) else min(free_bytes, max_data_bytes)
        max_size = min(MAX_FILE_BYTES, max_bytes - selected_bytes)
        if sizes[path] <= max_size and len(loaded) + len(selected) < MAX_FILE_COUNT:
            selected.add(path)
            selected_bytes += sizes[path]
        elif is_required(path) and sizes[path] > MAX_FILE_BYTES:
            raise create_read_error(
                ReadFailure.FILE_TOO_LARGE, path, size=sizes[path], max_mb=MAX_FILE_BYTES >> 20
            )
        elif is_required(path):
            raise create_read_error(
                ReadFailure.SUBMISSION_TOO_LARGE,
                path,
                max_count=MAX_FILE_COUNT,
                max_mb=MAX_TOTAL_BYTES >> 20,
            )
        elif omitted_paths is not None:
            omitted_paths.append(path)
    return [path for path in sizes if path in selected]


def _read_zip(
    zip_path: str,
    source: Path | io.BytesIO,
    loaded: FileContents,
    omitted_paths: list[str] | None,
    max_data_bytes: int = MAX_TOTAL_BYTES,
) -> FileContents:
    """Return the members of the zip `source` that `_select_files` selects, by path in the zip."""
    try:
        with open_zip(source) as all_members:
            members = {
                f"{zip_path}/{member.path}": member
                for member in all_members
                if not member.is_directory
                and all(map(_is_included, PurePosixPath(member.path).parts))
            }
            sizes = {path: member.size for path, member in members.items()}
            return {
                members[path].path: members[path].read_bytes()
                for path in _select_files(sizes, loaded, omitted_paths, max_data_bytes)
            }
    except UnreadableZipError:
        raise create_read_error(ReadFailure.UNREADABLE_ZIP, zip_path) from None
