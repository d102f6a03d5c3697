"""The undo log that makes a command's changes to files all or nothing.

Each change is logged before it is made, and the content that it replaces is kept in the journal's
directory. Deleting the log commits the changes. Forked graders append to their parent's log.
"""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

PREFIX = ".rnncourse-journal-"
_active_journals: list["Journal"] = []


class Journal:
    """The undo log of one transaction, in a hidden directory of the course in `root`."""

    def __init__(self, root: Path, transaction_id: str | None = None) -> None:
        self.root, self.transaction_id = root.absolute(), transaction_id or uuid.uuid4().hex
        self.directory = self.root / f"{PREFIX}{self.transaction_id}"
        self._log_path = self.directory / "log"

    def allocate_path(self) -> Path:
        """Return an unused path that is deleted when the transaction ends."""
        self.directory.mkdir(mode=0o700, exist_ok=True)
        return self.directory / uuid.uuid4().hex

    def log_replacement(self, draft: Path, path: Path) -> None:
        """Keep the current content of `path`, which `draft` is about to replace."""
        previous = self.allocate_path()
        if os.path.lexists(path):
            try:
                os.link(path, previous, follow_symlinks=False)
            except OSError:  # another file system, or one without hard links
                shutil.copy2(path, previous, follow_symlinks=False)
        self._append_entry("replacement", [path, previous], hash_file(draft))

    def commit(self) -> None:
        """Keep the changes, and delete the content that they replaced."""
        self._log_path.unlink(missing_ok=True)
        shutil.rmtree(self.directory, ignore_errors=True)

    def roll_back(self) -> None:
        """Undo the changes, last first. The log shrinks with each, so a kill here is safe too."""
        if self._log_path.exists():
            lines = self._log_path.read_bytes().splitlines(keepends=True)
            log_size = sum(map(len, lines))
            for line in reversed(lines):
                with suppress(json.JSONDecodeError):  # a partial entry: its change was not made
                    self._undo_entry(*json.loads(line))
                log_size -= len(line)
                os.truncate(self._log_path, log_size)
        self.commit()

    def _append_entry(self, operation: str, paths: list[Path], digest: str | None = None) -> None:
        # Relative paths keep the log valid if the course is moved before it is recovered.
        names = [str(path.absolute()).removeprefix(f"{self.root}{os.sep}") for path in paths]
        self.directory.mkdir(mode=0o700, exist_ok=True)
        with self._log_path.open("ab") as log:
            log.write(b"\n" + json.dumps([operation, names, digest]).encode())

    def _undo_entry(self, operation: str, names: list[str], digest: str | None) -> None:
        match operation, [self.root / name for name in names]:
            case "draft", [draft] if os.path.lexists(draft):
                draft.unlink()
            case "directory", [directory]:
                with suppress(OSError):  # it holds files that were added after a kill
                    directory.rmdir()
            case "move", [source, target] if os.path.lexists(target):
                if not os.path.lexists(source):
                    source.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(target, source)
                elif target.is_relative_to(self.directory):
                    self._preserve_version(target, source)
            case "replacement", [path, previous]:
                self._undo_replacement(path, previous, digest)

    def _undo_replacement(self, path: Path, previous: Path, digest: str | None) -> None:
        current_digest = hash_file(path)
        if not os.path.lexists(previous):
            if current_digest == digest:
                path.unlink()
        elif current_digest in (digest, None):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(previous, path)
        elif current_digest != hash_file(previous):
            self._preserve_version(previous, path)

    def _preserve_version(self, previous: Path, path: Path) -> None:
        """Keep both versions of a `path` that the user edited between a kill and the recovery."""
        directory = self.root / "earlier" / "interrupted" / previous.name
        directory.mkdir(parents=True, exist_ok=True)
        shutil.move(previous, directory / path.name)


def get_active_journal() -> Journal | None:
    """Return the journal of the current transaction, or None outside one."""
    return _active_journals[-1] if _active_journals else None


def log_change(operation: Literal["draft", "directory", "move"], *paths: Path) -> None:
    """Log in the active journal, if any, that `operation` is about to be applied to `paths`.

    "draft" creates a temporary file, "directory" a directory, and "move" has a source and a target.
    """
    if journal := get_active_journal():
        journal._append_entry(operation, list(paths))


@contextmanager
def activate_journal(journal: Journal) -> Iterator[None]:
    """Make `rnncourse.storage.file_operations` log its changes in `journal`."""
    _active_journals.append(journal)
    try:
        yield
    finally:
        _active_journals.pop()


@contextmanager
def use_journal(journal: Journal) -> Iterator[None]:
    """Activate `journal` for a block that changes only files, and commit or roll back after it."""
    try:
        with activate_journal(journal):
            yield
    except BaseException:
        journal.roll_back()
        raise
    journal.commit()


def recover_journals(root: Path, committed_ids: Collection[str]) -> bool:
    """Resolve the journals that killed commands left in `root`. Return whether one was undone."""
    rolled_back = False
    for directory in root.glob(f"{PREFIX}*"):
        journal = Journal(root, directory.name.removeprefix(PREFIX))
        if journal.transaction_id in committed_ids:
            journal.commit()
        else:
            rolled_back |= journal._log_path.exists()
            journal.roll_back()
    return rolled_back


def hash_file(path: Path) -> str | None:
    """Return a digest of the file at `path`, or None if there is no regular file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
