"""Detect stale files. A file from an LMS cannot show changes made after its modification time."""

import json
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from rnncourse.database.schema import Attempt
from rnncourse.roster.table_reader import TableError
from rnncourse.storage.file_operations import write_atomically

MAX_SHEET_AGE_SECONDS = 3600
TIME_RESOLUTION_SECONDS = 60  # of a sheet's times; files saved within it count as simultaneous
WESTERNMOST_TIME_ZONE = "Etc/GMT+12"  # in which a local time is the latest instant


class StaleSheetError(TableError):
    """A grade sheet is too old for the command."""


class DownloadLog:
    """For each attempt at an assignment, when the newest download that contained it was saved.

    `attempts/ASSIGNMENT/.saved.json` maps `Attempt.directory` to that POSIX time.
    """

    def __init__(self, course_root: Path, assignment_name: str) -> None:
        self._path = course_root / "attempts" / assignment_name / ".saved.json"
        self._times: dict[str, float] = (
            json.loads(self._path.read_bytes()) if self._path.exists() else {}
        )

    def get_download_time(self, attempt: Attempt) -> float | None:
        """Return the time recorded for `attempt`, if any."""
        return self._times.get(attempt.directory)

    def record_download(self, attempt: Attempt, downloaded_at: float) -> None:
        """Record that a download saved at `downloaded_at` contained `attempt`."""
        self._times[attempt.directory] = max(downloaded_at, self.get_download_time(attempt) or 0)

    def write_log(self) -> None:
        """Store the recorded times."""
        write_atomically(self._path, json.dumps(self._times).encode())


def require_fresh_sheet(path: Path, lms_name: str, export_times: list[float]) -> None:
    """Raise StaleSheetError if an export into `path` could overwrite a grade entered since."""
    saved_at, cause = path.stat().st_mtime, f"so it cannot show later changes in {lms_name}"
    if saved_at < max(export_times, default=0):
        raise StaleSheetError(
            path,
            f"was saved before your last export, {cause}. Upload that export if you have not, and "
            "download the sheet again",
        )
    if saved_at < time.time() - MAX_SHEET_AGE_SECONDS:
        raise StaleSheetError(path, f"was saved over an hour ago, {cause}. Download it again")


def may_postdate_download(
    submitted_at: datetime,
    time_zone: str | None,
    sheet_saved_at: float,
    downloaded_at: float | None,
) -> bool:
    """Whether a submission that a sheet shows at the local time `submitted_at` may be newer than
    the download that was saved at `downloaded_at`.
    """
    latest = submitted_at.replace(tzinfo=ZoneInfo(time_zone or WESTERNMOST_TIME_ZONE)).timestamp()
    return downloaded_at is not None and downloaded_at < min(
        latest, sheet_saved_at - TIME_RESOLUTION_SECONDS
    )
