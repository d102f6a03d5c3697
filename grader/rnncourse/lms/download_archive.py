"""List the files of a download, zipped or unpacked, and check their paths and sizes."""

import io
import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rnncourse.errors import RnncourseError
from rnncourse.storage.zip_reader import ArchiveMember, UnreadableZipError, ZipFailure, open_zip

MAX_FILE_COUNT, MAX_TOTAL_BYTES, MAX_FILE_BYTES, MAX_DEPTH = 1_000_000, 20 << 30, 1 << 30, 30
_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|__pycache__/|(Thumbs\.db|desktop\.ini)$)")


class DownloadError(RnncourseError):
    """A download is unsafe, unreadable or ambiguous."""

    def __str__(self) -> str:
        return f"{self.args[0]} Nothing was imported."


@contextmanager
def open_download(path: Path, markers: Collection[str] = ()) -> Iterator[dict[str, ArchiveMember]]:
    """Yield the files of the zip or directory `path`, by normalized relative path.

    Hidden files are omitted, but a name that contains one of `markers` is never hidden.
    Damage is detected only when a file is read, so read every file before writing any.
    """
    try:
        if path.is_dir():
            yield _select_files(path, _walk_directory(path, markers), markers)
        else:
            # Some LMSs write names in UTF-8 without setting the flag that says so.
            with open_zip(path, name_encoding="utf-8") as members:
                yield _select_files(path, members, markers)
    except (UnreadableZipError, UnicodeEncodeError) as error:
        reason = error.reason if isinstance(error, UnreadableZipError) else ZipFailure.NAME_ENCODING
        if path.suffix.lower() in (".csv", ".xls", ".tsv"):
            raise DownloadError(f"{path.name} is a sheet. Pass it with --sheet.") from None
        advice = " Pass it unpacked, with UTF-8 names." * (reason is ZipFailure.NAME_ENCODING)
        raise DownloadError(f"{path.name} {reason.value}.{advice}") from None
    except OSError as error:
        raise DownloadError(f"Cannot read {error.filename or path}: {error.strerror}.") from None


def _walk_directory(root: Path, markers: Collection[str]) -> Iterator[ArchiveMember]:
    for parent, directory_names, file_names in os.walk(root):
        directory_names[:] = sorted(n for n in directory_names if not _is_hidden(n, markers))
        for path in (Path(parent, name) for name in [*directory_names, *sorted(file_names)]):
            status = path.lstat()
            yield ArchiveMember(
                path.relative_to(root).as_posix().encode().decode(),  # raises unless it is UTF-8
                status.st_size,
                partial(io.FileIO, path),
                stat.S_IFMT(status.st_mode),
            )


def _select_files(
    source: Path, members: Iterable[ArchiveMember], markers: Collection[str]
) -> dict[str, ArchiveMember]:
    files, total_bytes, is_zip = {}, 0, not source.is_dir()
    for count, member in enumerate(members, 1):
        stored_path = member.path.replace("\\", "/") if is_zip else member.path
        path = "/".join(part for part in stored_path.split("/") if part not in ("", "."))
        total_bytes += member.size
        if fault := _find_fault(member, stored_path, path):
            raise DownloadError(f"{source.name} contains {stored_path[:200]!r}, which {fault}.")
        if count > MAX_FILE_COUNT or total_bytes > MAX_TOTAL_BYTES:
            raise DownloadError(
                f"{source.name} contains more than {MAX_FILE_COUNT:,} files or "
                f"{MAX_TOTAL_BYTES >> 30} GB."
            )
        is_ignored = _SYSTEM_FILE.search(path) or any(
            _is_hidden(n, markers) for n in path.split("/")
        )
        if path and not member.is_directory and not is_ignored:
            if path in files:
                raise DownloadError(f"{source.name} contains two files named {path[:200]!r}.")
            files[path] = member
    if not files:
        raise DownloadError(f"{source.name} contains no files.")
    return files


def _is_hidden(name: str, markers: Collection[str]) -> bool:
    """macOS stores the metadata of any file NAME in ._NAME."""
    return name.startswith(".") and (name.startswith("._") or not any(m in name for m in markers))


def _find_fault(member: ArchiveMember, stored_path: str, normalized_path: str) -> str | None:
    parts = normalized_path.split("/")
    if ".." in parts or re.match(r"/|[A-Za-z]:/", stored_path):
        return "is outside the download's directory"
    if member.file_type not in (stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device"
    if len(parts) > MAX_DEPTH or member.size > MAX_FILE_BYTES:
        return f"is over {MAX_FILE_BYTES >> 30} GB or {MAX_DEPTH} directories deep"
    return None
