"""Patch nbgrader, which puts paths into glob patterns and database URLs without escaping them."""

import glob
import os
from pathlib import Path
from types import SimpleNamespace

from nbgrader import utils
from nbgrader.apps import api
from nbgrader.converters import base
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import release_feedback


def patch_path_handling() -> None:
    """Make nbgrader read `[`, `?` and `%` in a path or a student id as ordinary characters."""
    for module in (base, utils, api, release_feedback):
        vars(module)["glob"] = SimpleNamespace(glob=_glob_literally)
    CourseDirectory._db_url_default.func = _get_default_db_url


def get_sqlite_url(path: Path) -> str:
    """Return the SQLAlchemy URL of `path`. Only `%` and `?` have a meaning in it."""
    return "sqlite:///" + os.path.abspath(path).replace("%", "%25").replace("?", "%3F")


def _get_default_db_url(layout: CourseDirectory) -> str:
    return get_sqlite_url(Path(layout.root, "gradebook.db"))


def _glob_literally(pattern: str) -> list[str]:
    """Match `Doe [2]` literally if that exists, and only otherwise as a pattern for `Doe 2`."""
    directory = pattern
    while glob.has_magic(directory) and not os.path.isdir(directory):
        directory = os.path.dirname(directory)
    prefix, suffix = glob.escape(directory), pattern[len(directory) :]
    literal_matches = glob.glob(prefix + suffix.replace("[", "[[]")) if "[" in suffix else []
    return literal_matches or glob.glob(prefix + suffix)
