"""Changes to files. Each is atomic, and is undone if the command's transaction fails."""

import errno
import hashlib
import io
import os
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from rnncourse.errors import RnncourseError
from rnncourse.storage.journal import get_active_journal, log_change
from rnnlab.atomic_write import replace_atomically

_DRAFT_NAME = ".rnncourse-draft"
_NAME_ERRNOS = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EILSEQ)


class StorageError(RnncourseError):
    """A file or the gradebook could not be read or written."""


class FileNameError(StorageError):
    """A write failed because of its path, which a submission may have chosen."""


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the content of `path` by `data`. Callers hold the course's lock."""
    with replace_file(path) as draft:
        draft.write_bytes(data)


def write_zip(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    """Write a zip of `members`, which are (name, content), atomically to `path`."""
    with replace_file(path) as draft:
        _write_zip_members(draft, members)


@contextmanager
def replace_file(path: Path) -> Iterator[Path]:
    """Yield a draft's path. The draft replaces `path` if the block raises no exception."""
    draft = path.with_name(_DRAFT_NAME)
    with report_write_errors(path):
        create_directory(path.parent)
        log_change("draft", draft)
        with replace_atomically(path, draft):
            yield draft
            if journal := get_active_journal():
                journal.log_replacement(draft, path)


def create_directory(directory: Path) -> None:
    """Create `directory` and its missing parents."""
    if not directory.is_dir():
        create_directory(directory.parent)
        with report_write_errors(directory):
            log_change("directory", directory)
            directory.mkdir(exist_ok=True)


def move_path(source: Path, target: Path) -> None:
    """Move a file or directory to `target`, which must not exist."""
    create_directory(target.parent)
    with report_write_errors(target):
        # On a case-insensitive file system, a change of case finds `source` itself there.
        if os.path.lexists(target) and not source.samefile(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        log_change("move", source, target)
        if source.parent.stat().st_dev == target.parent.stat().st_dev:
            source.rename(target)
        else:
            shutil.move(source, target)


def remove_path(path: Path) -> None:
    """Remove a file or a directory tree, if it exists."""
    if not os.path.lexists(path):
        return
    with report_write_errors(path):
        if journal := get_active_journal():
            log_change("move", path, previous := journal.allocate_path())
            shutil.move(path, previous)
        elif path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def copy_directory(source: Path, target: Path) -> None:
    """Make `target` a copy of `source`, changing only the entries that differ."""
    if (journal := get_active_journal()) and not os.path.lexists(target):
        with report_write_errors(target):  # one journal entry, where each file would need two
            copy = journal.allocate_path()
            shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
        return move_path(copy, target)
    entries = {path.name: path for path in source.iterdir() if path.name != "__pycache__"}
    if not target.is_dir() or target.is_symlink():
        remove_path(target)
        create_directory(target)
    for path in sorted(target.iterdir()):
        if path.name not in entries or path.is_dir() != entries[path.name].is_dir():
            remove_path(path)
    for name, path in sorted(entries.items()):
        if path.is_dir():
            copy_directory(path, target / name)
        elif not (target / name).is_file() or path.read_bytes() != (target / name).read_bytes():
            with replace_file(target / name) as draft:
                shutil.copy(path, draft)


def create_zip(files: dict[str, bytes]) -> bytes:
    """Return a zip of `files`, which maps names to contents."""
    _write_zip_members(buffer := io.BytesIO(), files.items())
    return buffer.getvalue()


def read_directory_tree(directory: Path, prefix: str) -> Iterator[tuple[str, bytes]]:
    """Yield the files in `directory` as zip members under `prefix`, but no hidden file or cache."""
    for path in sorted(directory.rglob("*")):
        relative_path = path.relative_to(directory)
        if path.is_file() and not any(
            part.startswith((".", "__pycache__")) for part in relative_path.parts
        ):
            yield f"{prefix}/{relative_path.as_posix()}", path.read_bytes()


def archive_path(path: Path, archive_directory: Path) -> Path:
    """Move `path` into `archive_directory` under an unused name, and return its new path."""
    candidates = (archive_directory / f"replaced-{number}{path.suffix}" for number in count(1))
    target = next(candidate for candidate in candidates if not candidate.exists())
    move_path(path, target)
    return target


def sanitize_file_name(text: str) -> str:
    """Return `text` as one safe path component. Different texts give different names."""
    name = re.sub(r"[/\\\0-\x1f]|^[.\s]|\s$", "_", text)
    if name == text and 0 < len(name.encode(errors="replace")) <= 120:
        return name
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return f"{name[:24]}-{digest}{Path(name).suffix[:8]}"


@contextmanager
def report_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError to a StorageError that names `path` and the cause."""
    try:
        yield
    except OSError as error:
        error_type = FileNameError if error.errno in _NAME_ERRNOS else StorageError
        raise error_type(f"Cannot write {path}: {_get_cause(error)}.") from None


def _get_cause(error: OSError) -> str:
    """`shutil.copytree` reports a list of (source, target, cause), one for each file."""
    if isinstance(error, shutil.Error) and isinstance(error.args[0], list):
        return str(error.args[0][0][2])
    return error.strerror or str(error)


def _write_zip_members(target: Path | io.BytesIO, members: Iterable[tuple[str, bytes]]) -> None:
    """Equal `members` give equal bytes. Those that start with #! are marked executable."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in members:
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
