"""Read a zip archive without extracting it. Callers apply their own size and path limits."""

import hashlib
import io
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

from rnncourse.errors import RnncourseError

_ENCRYPTED_FLAG = 0x1


class ZipFailure(Enum):
    """Why a zip is unreadable. Each value completes a sentence that starts with its name."""

    DAMAGED = "is damaged or is not a zip"
    ENCRYPTED = "is password-protected"
    NAME_ENCODING = "has file names that are not UTF-8"


class UnreadableZipError(RnncourseError):
    """A zip, or one of its members, cannot be read."""

    def __init__(self, reason: ZipFailure) -> None:
        super().__init__(f"The archive {reason.value}.")
        self.reason = reason


class ArchiveMember(NamedTuple):
    """An entry of an archive, whose content is read on demand."""

    path: str  # as stored, so it may be absolute or contain ".."
    size: int  # uncompressed, as the archive declares it
    open: Callable[[], IO[bytes]]
    file_type: int = stat.S_IFREG

    @property
    def is_directory(self) -> bool:
        """Whether the entry is a directory."""
        return self.file_type == stat.S_IFDIR

    def read_bytes(self, max_bytes: int | None = None) -> bytes:
        """Return the content, up to `max_bytes` or else up to the declared size."""
        with self.open() as stream:
            return stream.read(self.size if max_bytes is None else min(max_bytes, self.size))

    def compute_digest(self) -> bytes:
        """Return the SHA-256 digest of the content, which is streamed."""
        with self.open() as stream:
            return hashlib.file_digest(cast(io.BufferedIOBase, stream), "sha256").digest()


@contextmanager
def open_zip(
    source: Path | IO[bytes], *, name_encoding: str | None = None
) -> Iterator[list[ArchiveMember]]:
    """Yield every member of `source`, including directories.

    `name_encoding` applies to names that the zip does not flag as UTF-8. Raises UnreadableZipError,
    also from inside the block, since a member's damage is detected only when it is read.
    """
    try:
        with zipfile.ZipFile(source, metadata_encoding=name_encoding) as archive:
            yield [_build_member(archive, info) for info in archive.infolist()]
    except UnicodeDecodeError:
        raise UnreadableZipError(ZipFailure.NAME_ENCODING) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise UnreadableZipError(ZipFailure.DAMAGED) from None


def _build_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> ArchiveMember:
    file_type = stat.S_IFDIR if info.is_dir() else stat.S_IFMT(info.external_attr >> 16)
    return ArchiveMember(
        info.filename,
        info.file_size,
        partial(_open_member, archive, info),
        file_type or stat.S_IFREG,  # a zip from Windows has no Unix mode
    )


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & _ENCRYPTED_FLAG:
        raise UnreadableZipError(ZipFailure.ENCRYPTED)
    return archive.open(info)
