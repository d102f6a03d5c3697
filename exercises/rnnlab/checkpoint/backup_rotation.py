"""Writing a model's file without losing the file of an earlier training run."""

import itertools
from pathlib import Path
from weakref import ref

from rnnlab import browser
from rnnlab.atomic_write import write_atomically
from rnnlab.model import trainable

# For each path, the model that last wrote it and `_get_write_stamp` after that write.
_last_writes: dict[Path, tuple[ref[object], tuple[int | None, ...]]] = {}


def write_checkpoint(path: Path, data: bytes, model: object) -> None:
    """Write `data` atomically, after backing up the file at `path`.

    Only a file that the same `model` object wrote in this run and notebook cell gets no backup.
    """
    if path.is_file():
        last = _last_writes.get(path)
        if last is None or last[0]() is not model or last[1] != _get_write_stamp(path):
            _back_up_file(path)
    write_atomically(path, data)
    _last_writes[path] = ref(model), _get_write_stamp(path)


def _get_write_stamp(path: Path) -> tuple[int | None, ...]:
    """Return values that change with the training run, the notebook cell and the file."""
    cell_number, status = getattr(browser.get_ipython_shell(), "execution_count", None), path.stat()
    return trainable.run_index, cell_number, status.st_mtime_ns, status.st_size


def _back_up_file(path: Path) -> None:
    """Copy NAME.npz to NAME.previous.npz, which moves to the first free NAME.previous.N.npz."""
    data, backup = path.read_bytes(), path.with_suffix(f".previous{path.suffix}")
    if backup.is_file():
        if backup.read_bytes() == data:
            return
        numbered = (path.with_suffix(f".previous.{n}{path.suffix}") for n in itertools.count(1))
        backup.rename(next(candidate for candidate in numbered if not candidate.exists()))
    write_atomically(backup, data)
