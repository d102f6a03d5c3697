"""The reasons why a submission cannot be read, and their messages."""

from collections.abc import Mapping
from enum import Enum, unique
from typing import NamedTuple

from rnncourse.errors import RnncourseError


@unique
class ReadFailure(Enum):
    """Each value is a format string for the `path` and `details` of a ReadProblem."""

    NO_NOTEBOOK = "the submission contains no notebook"
    SYMLINK = "the submission's directory {path!r} is a symbolic link"
    FILE_TOO_LARGE = "{path!r} has {size:,} bytes, over the limit of {max_mb} MB for one file"
    SUBMISSION_TOO_LARGE = "{path!r} exceeds the total limit of {max_count:,} files or {max_mb} MB"
    UNREADABLE_ZIP = "{path!r} is damaged or password-protected"
    INVALID_TIMESTAMP = "{path} contains {text!r}, not a time like 2030-01-31 23:59:00 UTC"
    EMPTY_FILE = "{path!r} is empty"
    PDF = "{path!r} is a PDF, not a notebook"
    NOT_A_NOTEBOOK = "{path!r} is not a notebook"
    DAMAGED_NOTEBOOK = "{path!r} is truncated or damaged"
    NO_CELLS = "{path!r} has no cells"
    NESTING_TOO_DEEP = "{path!r} is nested deeper than the limit of {max_depth} levels"
    TOO_MANY_CELLS = "{path!r} has {count:,} cells, over the limit of {max_count:,}"
    TOO_MUCH_CODE = "{path!r} has {size:,} characters of code, over the limit of {max_size:,}"
    WRONG_ASSIGNMENT = "{path!r} defines no function of {assignment_name}"
    UNRECOGNIZED_NOTEBOOK = "{path!r} matches no notebook of this assignment"
    AMBIGUOUS_NOTEBOOK = "{path!r} matches several notebooks of this assignment"
    CONFLICTING_ANSWERS = (
        "{path!r} and {other_path!r} contain different answers; remove all but the one to grade"
    )


class ReadProblem(NamedTuple):
    """Why the submitted file at `path` was not used. `str` formats the message."""

    reason: ReadFailure
    path: str = ""
    details: Mapping[str, object] = {}

    def __str__(self) -> str:
        return self.reason.value.format(path=self.path, **self.details)


class UngradableSubmissionError(RnncourseError):
    """A submission that gets no score, not even 0."""


class UnreadableSubmissionError(UngradableSubmissionError):
    """A submission whose files have `problems`. The message lists the first three."""

    def __init__(self, *problems: ReadProblem) -> None:
        self.problems = problems or (ReadProblem(ReadFailure.NO_NOTEBOOK),)
        super().__init__("; ".join(map(str, self.problems[:3])))


class WrongAssignmentError(UnreadableSubmissionError):
    """A submission with a readable notebook that belongs to another assignment."""


def create_read_error(
    reason: ReadFailure, path: str, **details: object
) -> UnreadableSubmissionError:
    """Return the error for a single problem with the file at `path`."""
    return UnreadableSubmissionError(ReadProblem(reason, path, details))
