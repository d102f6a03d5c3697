"""The errors that a user can correct. More specific ones are beside the code that raises them."""

from collections.abc import Iterable


class RnncourseError(Exception):
    """A fault in the user's input, course or machine. The CLI prints it without a traceback.

    Any other exception is a bug in rnncourse.
    """


class UnknownAssignmentError(RnncourseError):
    """`name` is none of `known_names`."""

    def __init__(self, name: str, known_names: Iterable[str]) -> None:
        super().__init__(f"There is no assignment {name!r}. Try {', '.join(known_names)}.")
