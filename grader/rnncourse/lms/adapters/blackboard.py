"""Blackboard: the file names in a download of submissions, and the gradebook's sheet."""

import os
import re
from contextlib import suppress
from datetime import datetime

from rnncourse.lms.adapter_protocol import (
    DownloadFiles,
    GradeColumn,
    GradeSheet,
    IdPredicate,
    LmsAdapter,
    SubmittedFile,
)
from rnncourse.reports.csv_export import format_csv
from rnncourse.roster.identity import INSTITUTION_ID_SPACE
from rnncourse.roster.table_reader import Table, TableError, parse_number

# TITLE_USERNAME_attempt_TIME_FILE, or TITLE_USERNAME_attempt_TIME.txt for the receipt.
_PATH = re.compile(
    r"(?P<prefix>[^/]+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>[^/]+))"
)
# TITLE [Total Pts: MAXIMUM DISPLAY_TYPE] |ID
_HEADING = re.compile(
    r"(.*?)\s*\[[^\[\]\d:：]*[:：]\s*([\d.,]+(?:\s\d{3})?)\s*([^\[\]]*)\]\s*\|\s*(\d+)", re.DOTALL
)
_DECIMAL_COMMA = re.compile(r"(^|\()\d+,\d\d?\)?$")  # as in 7,50 or Needs Grading(7,50)
_NOT_POINTS = re.compile(r"%|percent|prozent|pourcent|porcent|letter|text|complete", re.IGNORECASE)


class BlackboardAdapter(LmsAdapter):
    """Blackboard Ultra and Original, whose downloads have usernames."""

    name = "Blackboard"
    receipt_name = "blackboard-receipt.txt"  # it shows the current grade
    feedback_instructions = (
        "Blackboard accepts no zip, so it has a page for each student to attach."
    )

    def parse_download(
        self, files: DownloadFiles, assignment_name: str, is_listed: IdPredicate
    ) -> dict[str, SubmittedFile]:
        """Parse the paths of `files`.

        The title and the username may both contain underscores, so a receipt, or else the prefix
        that all paths share, decides where the title ends.
        """
        matches = [m for m in map(_PATH.fullmatch, files) if m and "_" in m["prefix"]]
        receipts = {m["prefix"]: files[m[0]].read_bytes(2000) for m in matches if not m["file"]}
        users = {prefix: _parse_receipt(prefix, receipt) for prefix, receipt in receipts.items()}
        titles = (prefix.removesuffix(user[0]) for prefix, user in users.items() if user)
        shared = os.path.commonprefix([m["prefix"] for m in matches])  # noqa: RUF071  (not paths)
        title, parsed = next(titles, shared[: shared.rfind("_") + 1]), {}
        for match in matches:
            prefix = match["prefix"]
            username, full_name = users.get(prefix) or (prefix.removeprefix(title), "")
            with suppress(ValueError):
                parsed[match[0]] = SubmittedFile(
                    INSTITUTION_ID_SPACE,
                    username,
                    match["file"] or self.receipt_name,
                    full_name,
                    local_time=datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S"),
                )
        return parsed

    def parse_sheet(
        self, table: Table, assignment_name: str, time_zone: str | None
    ) -> GradeSheet | None:
        """Recognise the gradebook by the headings of its grade columns."""
        sheet = BlackboardSheet(self, table, assignment_name)
        sheet.upload_suffix = ".xls" if table.separator == "\t" else ".csv"
        return sheet if sheet.list_columns() else None

    def normalize_roster(self, table: Table) -> Table:
        """Drop the accounts that Student Preview creates."""
        logins = table.find_columns("login")
        return table._replace(
            rows={
                line: row
                for line, row in table.rows.items()
                if not any(row[index].endswith("_previewuser") for index in logins)
            }
        )


class BlackboardSheet(GradeSheet):
    """The gradebook, as CSV or as ".xls", which is tab-separated UTF-16 text."""

    def list_columns(self) -> list[GradeColumn]:
        """Return the grade columns."""
        return [
            GradeColumn(position, match[1], match[4], _parse_max_score(match[2], match[3]))
            for position, match in enumerate(map(_HEADING.fullmatch, self.table.header))
            if match
        ]

    def format_upload(self, column: GradeColumn, scores: dict[int, float]) -> bytes:
        """Return the upload of `scores`, with the download's delimiter and decimal separator."""
        table = self.table
        if not table.find_columns("login"):
            raise TableError(table.path, "has no Username column, which Blackboard requires")
        identity = table.find_columns("last_name", "first_name", "login")
        cells = (row[c.position] for c in self.list_columns() for row in table.rows.values())
        separator = "," if any(map(_DECIMAL_COMMA.search, cells)) else "."
        rows = [[table.header[index] for index in [*identity, column.position]]] + [
            [*(table.rows[line][i] for i in identity), f"{score:.2f}".replace(".", separator)]
            for line, score in scores.items()
        ]
        if table.separator == "\t":
            return format_csv(rows, "\t").encode("utf-16")
        return format_csv(rows).encode("utf-8-sig")


def _parse_receipt(prefix: str, receipt: bytes) -> tuple[str, str] | None:
    """Return the username and the name, from "Name: First Last (username)" or the title line."""
    lines = receipt.decode(errors="replace").split("\n")
    name, *values = (line.partition(": ")[2].strip() for line in lines[:3])
    if (match := re.fullmatch(r"(.*?) ?\(([^()]+)\)", name)) and prefix.endswith(f"_{match[2]}"):
        return match[2], match[1]
    titles = [value for value in values if value and prefix.startswith(f"{value}_")]
    return (prefix.removeprefix(f"{titles[0]}_"), "") if titles else None


def _parse_max_score(text: str, display_type: str) -> float | None:
    """A heading has no trailing decimal zeros, so 1,000 and 1.500 are grouped thousands."""
    if _NOT_POINTS.search(display_type):
        return None
    if re.fullmatch(r"[1-9]([.,]\d\d0|\s\d{3})", text):
        return float(re.sub(r"\D", "", text))
    return parse_number(text)


ADAPTER = BlackboardAdapter()
