"""Moodle: "Download all submissions", the grading worksheet, and the zip of feedback files."""

import re

from rnncourse.lms.adapter_protocol import DownloadFiles, IdPredicate, LmsAdapter, SubmittedFile
from rnncourse.lms.adapters.moodle.worksheet import is_worksheet
from rnncourse.lms.adapters.moodle.worksheet_import import LinkingWorksheet
from rnncourse.roster.table_reader import Table

# The default group has no id. Depending on a preference, the directory is a file name's prefix.
_PATH = re.compile(
    r"(?P<directory>(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+_?)/?(?P<file>.+)",
    re.DOTALL,
)


class MoodleAdapter(LmsAdapter):
    """Moodle's assignment activity, with offline grading and feedback files enabled."""

    name = "Moodle"
    detection_order = 10
    # A directory starts with the student's name, which is ". Li" for someone with only one.
    name_markers = ("_assignsubmission_",)
    linking_sheet = "this assignment's worksheet"
    feedback_instructions = (
        'Upload the worksheet first, then the zip with "Upload multiple feedback files in a zip".'
    )
    accepts_extra_credit = False
    skips_changed_grades = True

    def parse_download(
        self, files: DownloadFiles, assignment_name: str, is_listed: IdPredicate
    ) -> dict[str, SubmittedFile]:
        """Parse the paths of `files`, whose ids are valid only for `assignment_name`."""
        id_space = f"moodle:{assignment_name}"  # a participant's id, or a group's
        return {
            m[0]: SubmittedFile(
                id_space, m["id"] or m["name"], m["file"], m["name"], m["directory"]
            )
            for m in filter(None, map(_PATH.fullmatch, files))
        }

    def parse_sheet(
        self, table: Table, assignment_name: str, time_zone: str | None
    ) -> LinkingWorksheet | None:
        """Recognise a grading worksheet in any supported language."""
        return (
            LinkingWorksheet(self, table, assignment_name, time_zone)
            if is_worksheet(table)
            else None
        )


ADAPTER = MoodleAdapter()
