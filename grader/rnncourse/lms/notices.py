"""What an import or an export reports to the instructor, as records that are formatted last."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple


class Notice(NamedTuple):
    """One line of a command's output."""

    kind: Enum  # whose value is a format string; an adapter may declare kinds of its own
    values: Mapping[str, object]

    def __str__(self) -> str:
        return str(self.kind.value).format_map(self.values)


class NoticeKind(Enum):
    """The notices that any LMS can cause."""

    ROSTER_IMPORTED = "{file_name} lists {student_count} students, {new_count} new."
    ROW_WITHOUT_ID = "  Line {line} of {file_name} has no id, so it was skipped: {text!r}"
    NOT_ON_ROSTER = (
        "  {student_id!r} is on no roster. If that is an enrolled student, run: rnncourse roster "
        "--same THIS_ID THEIR_ID"
    )

    ATTEMPTS_IMPORTED = "Imported {attempt_count} attempts from {lms}, {new_count} of them new."
    TIME_ZONE_APPLIED = "  Submission times were read in {time_zone}."
    UNMATCHED_FILE = "  {path!r} matches no student. It is stored in {directory}."
    SUPERSEDED_ATTEMPT = "  {student_id!r}: this is an earlier attempt; a later one is kept"
    DRAFT = "  {student_id!r}: the submission is a draft in {lms}; it is graded as it is"
    ANONYMOUS_IDS = (
        "  The sheet is anonymous, so students have ids such as {student_id!r}. Grades and "
        "feedback are exported under those."
    )
    UNLINKED_IDS = (
        "  The students have {lms}'s ids, such as {student_id!r}, until you pass {sheet} to "
        "`grade --sheet` or `export --into`."
    )

    GRADES_WRITTEN = (
        "Wrote {path}. Grades to upload: {upload_count}. Already in {lms}: {unchanged_count}."
    )
    FEEDBACK_WRITTEN = "Wrote {path}. {instructions}"
    FEEDBACK_OMITTED = (
        "  New feedback files: {new_count}. Unchanged since the grades that {lms} has: "
        "{omitted_count}. If you uploaded those grades without their feedback, upload {path} "
        "instead."
    )
    PENALTY_DISABLED = "  As before, late penalties are not exported; --penalty changes that."
    NO_SUBMISSIONS = "  {student_count} submitted nothing, and get no grade: {student_ids}"
    GRADE_SKIPPED = "  {student_id!r} is skipped: {reason}"  # a Notice whose kind is a SkipReason
    GRADE_REPLACED = "  {student_id!r}: {cell} becomes {score:g}"
    PENALTY_APPLIED = "  {student_id!r}: late, so {penalty:g} points were deducted"
    LATER_ATTEMPT_IS_LATE = (
        "  {student_id!r}: the grade is for an on-time attempt, but {lms} has a late one. Set its "
        "status there to None."
    )
