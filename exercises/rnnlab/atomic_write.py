"""Atomic file replacement: after an interruption, a file has its old content or its new one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the content of `path` with `data`."""
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


@contextmanager
def replace_atomically(path: Path, temporary_path: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path, whose file replaces `path` unless the block raises an exception.

    `temporary_path` must be on the file system of `path`. It defaults to a unique name beside it.
    """
    # A random suffix, because all browser tabs have the same process id.
    temporary_path = temporary_path or Path(f"{path}.{uuid4().hex[:8]}.tmp")
    temporary_path.unlink(missing_ok=True)  # a symbolic link there would redirect the write
    try:
        yield temporary_path
        temporary_path.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary_path.unlink()
        raise
