"""Student ids, and how they are compared.

An id is unique only within its id space: an LMS's user 42 is not student number 42. Id spaces are
stored in gradebooks. Each LMS adapter declares its own, as `NAME` if its ids are valid for the
whole course and as `NAME:ASSIGNMENT` if they are valid for one assignment.
"""

import re
import unicodedata
from typing import NamedTuple

INSTITUTION_ID_SPACE = "own"  # logins, student numbers and email addresses
ANONYMOUS_ID_SPACE = "anon"  # case-sensitive tokens, always for one assignment
IdKey = tuple[str, str]  # an id space and an id


class Person(NamedTuple):
    """A row of a roster or of a grade sheet."""

    line: int
    ids: list[IdKey]  # as written; the first becomes a new student's id
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    group: str = ""


def is_lms_user_id_space(id_space: str) -> bool:
    """Whether `id_space` holds an LMS's own user ids, which are valid for the whole course."""
    return id_space != INSTITUTION_ID_SPACE and ":" not in id_space


def normalize_id(id_space: str, text: str) -> IdKey:
    """Return the key of the id `text`, ignoring case and leading zeros, which spreadsheets drop."""
    value = unicodedata.normalize("NFKC", text).strip()
    if id_space.startswith(ANONYMOUS_ID_SPACE):
        return id_space, value
    return id_space, (value.lstrip("0") or "0") if value.isdigit() else value.casefold()


def normalize_name(text: str) -> str:
    """Return only the letters and digits of `text`, case-folded."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
