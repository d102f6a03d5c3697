"""Brightspace: the paths in an assignment's download, and the gradebook as a roster."""

import re
from datetime import datetime

from rnncourse.course.date_parsing import parse_datetime
from rnncourse.lms.adapter_protocol import (
    DownloadFiles,
    GradeSheet,
    IdPredicate,
    LmsAdapter,
    SubmittedFile,
)
from rnncourse.lms.download_archive import DownloadError
from rnncourse.roster.table_reader import ID_KINDS, Table

USER_ID_SPACE = "brightspace"
_INDEX_PAGE = "index.html"  # Brightspace's list of the submissions
# USER-ASSIGNMENT - NAME - TIME is a directory, or on some sites a prefix of the files' names.
_PATH = re.compile(
    r"(?P<user>\d+)-(?P<assignment>\d+) - (?P<name>[^/]+?) - "
    r"(?P<time>(?:(?! - )[^/])*\d{4}(?:(?! - )[^/])*)(?:/| - )(?P<file>.+)",
    re.DOTALL,
)
# A file name cannot contain the colon, which is dropped or replaced.
_TIME_OF_DAY = re.compile(r"(?<=\s)(\d\d?)\s?[:_.h]?\s?([0-5]\d)(?=\D*$)")


class BrightspaceAdapter(LmsAdapter):
    """D2L Brightspace, for import only."""

    name = "Brightspace"
    detection_order = 20

    def parse_download(
        self, files: DownloadFiles, assignment_name: str, is_listed: IdPredicate
    ) -> dict[str, SubmittedFile | None]:
        """Parse the paths of `files`, and ignore the index page."""
        matches = list(filter(None, map(_PATH.fullmatch, files)))
        if len(assignment_ids := sorted({match["assignment"] for match in matches})) > 1:
            raise DownloadError(
                "This Brightspace download has several assignment ids "
                f"({', '.join(assignment_ids[:5])}). Pass the download of one assignment."
            )
        parsed: dict[str, SubmittedFile | None] = {
            m[0]: SubmittedFile(
                USER_ID_SPACE, m["user"], m["file"], m["name"], local_time=_parse_time(m)
            )
            for m in matches
        }
        if parsed and _INDEX_PAGE in files:
            parsed[_INDEX_PAGE] = None
        return parsed

    def parse_sheet(
        self, table: Table, assignment_name: str, time_zone: str | None
    ) -> GradeSheet | None:
        """Recognise the gradebook, which works only as a roster."""
        return GradeSheet(self, table, assignment_name) if _is_gradebook(table) else None

    def normalize_roster(self, table: Table) -> Table:
        """Remove the "#" that the gradebook puts before each id."""
        indexes = table.find_columns(*ID_KINDS) if _is_gradebook(table) else []
        return table._replace(
            rows={
                line: [
                    cell.removeprefix("#") if i in indexes else cell for i, cell in enumerate(row)
                ]
                for line, row in table.rows.items()
            }
        )


def _is_gradebook(table: Table) -> bool:
    return table.find_column("End-of-Line Indicator") is not None


def _parse_time(match: re.Match[str]) -> datetime:
    text, substitution_count = _TIME_OF_DAY.subn(r"\1:\2", match["time"])
    try:
        if not substitution_count:
            raise ValueError("has no time of day")
        return parse_datetime(text).replace(tzinfo=None)
    except ValueError as error:
        raise DownloadError(
            f"In this Brightspace download, the date {match['time']!r} of {match['name']!r} "
            f"{error}. Set your Brightspace account to a date format with the month's name, and "
            "download it again."
        ) from None


ADAPTER = BrightspaceAdapter()
