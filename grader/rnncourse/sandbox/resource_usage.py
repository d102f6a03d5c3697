"""Measure a sandboxed process's state, running time and disk usage from outside."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from rnncourse.sandbox.termination import Cause, WorkerTerminated

MAX_NEW_FILES = 10_000
_REWRITE_FACTOR = 8  # times the disk limit that may be written in total, deleted files included
_MIN_CLOCK_RATE = 0.05


def read_process_status(pid: int) -> str:
    """Return psutil's status of the process `pid`. One that cannot be inspected is sleeping."""
    with suppress(psutil.Error):  # /proc is hidden, or the process has exited
        return psutil.Process(pid).status()
    return psutil.STATUS_SLEEPING


def list_entry_sizes(directory: Path | str) -> list[int | None]:
    """Return the size of each file under `directory`, and None for each subdirectory."""
    sizes, pending = list[int | None](), [directory]
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError):  # the process has just removed it
            for entry in list(os.scandir(pending.pop())):
                if is_directory := entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                with suppress(FileNotFoundError, NotADirectoryError):
                    sizes.append(
                        None if is_directory else entry.stat(follow_symlinks=False).st_size
                    )
    return sizes


class KernelClock:
    """Elapsed time without the time spent waiting for a core, so load cannot cause a timeout."""

    def __init__(self, pid: int) -> None:
        self._pid, self._seconds = pid, 0.0
        self._wall_time, self._cpu_time = time.monotonic(), self._read_cpu_time()

    def read_seconds(self) -> float:
        """Return the seconds since construction. Call it often: it samples the process's state."""
        wall_time, cpu_time = time.monotonic(), self._read_cpu_time()
        elapsed = wall_time - self._wall_time
        if read_process_status(self._pid) in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
            elapsed = min(elapsed, max(cpu_time - self._cpu_time, _MIN_CLOCK_RATE * elapsed))
        self._seconds += elapsed
        self._wall_time, self._cpu_time = wall_time, cpu_time
        return self._seconds

    def _read_cpu_time(self) -> float:
        with suppress(psutil.Error):
            return sum(psutil.Process(self._pid).cpu_times()[:2])
        return 0.0


class DiskQuota:
    """Allows `max_bytes` and MAX_NEW_FILES beyond what `directory` holds at construction."""

    def __init__(self, directory: Path, max_bytes: int) -> None:
        self._directory, self._max_bytes, self._next_scan_time = directory, max_bytes, 0.0
        self._initial_count, self._initial_bytes = self._measure_usage()

    def enforce_limits(self, pid: int) -> None:
        """Raise WorkerTerminated if the process `pid` has exceeded the quota."""
        if (start_time := time.monotonic()) < self._next_scan_time:
            return
        try:
            entry_count, byte_count = self._measure_usage()
        except OSError:  # an unreadable directory could hold anything
            raise WorkerTerminated(Cause.DISK_LIMIT, self._max_bytes >> 20) from None
        # A large data set takes long to scan, so scanning gets a tenth of the time.
        self._next_scan_time = start_time + 10 * (time.monotonic() - start_time)
        if entry_count - self._initial_count > MAX_NEW_FILES:
            raise WorkerTerminated(Cause.SCRATCH_FILE_LIMIT, MAX_NEW_FILES)
        if (
            byte_count - self._initial_bytes > self._max_bytes
            or _count_written_bytes(pid) > _REWRITE_FACTOR * self._max_bytes
        ):
            raise WorkerTerminated(Cause.DISK_LIMIT, self._max_bytes >> 20)

    def _measure_usage(self) -> tuple[int, int]:
        sizes = list_entry_sizes(self._directory)
        return len(sizes), sum(filter(None, sizes))


def _count_written_bytes(pid: int) -> int:
    """Count all writes, since no scan finds a deleted file that is still open and takes space."""
    with suppress(psutil.Error, AttributeError):  # Linux can be built without I/O accounting
        counters = psutil.Process(pid).io_counters()
        return max(counters.write_chars, counters.write_bytes)
    return 0
