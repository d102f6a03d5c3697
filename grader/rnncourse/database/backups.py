"""Rolling backups of a SQLite gradebook, and the detection of a lost gradebook."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url

from rnncourse.storage.file_operations import StorageError, remove_path, replace_file

BACKUP_DIRECTORY = "backups"
RECENT_BACKUP_COUNT, DAILY_BACKUP_COUNT = 10, 14
_NAME_FORMAT = "gradebook-%Y-%m-%d_%H-%M-%S.%f.db"  # the gradebook's modification time, in UTC


def get_gradebook_path(db_url: str) -> Path | None:
    """Return the gradebook's file, or None if `db_url` names a database server."""
    url = make_url(db_url)
    is_file = url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query
    return Path(str(url.database)).absolute() if is_file else None


def list_backups(root: Path) -> list[Path]:
    """Return the backups of the course in `root`, oldest first."""
    return sorted((root / BACKUP_DIRECTORY).glob("gradebook-????-??-??_??-??-??.??????.db"))


def back_up_gradebook(layout: CourseDirectory, min_interval_seconds: float = 0) -> None:
    """Copy the gradebook to `backups/`, and delete expired backups.

    Do nothing if it was last modified within `min_interval_seconds` of the newest backup.
    """
    if not (path := get_gradebook_path(layout.db_url)):
        return
    root, modified_at = Path(layout.root), datetime.fromtimestamp(path.stat().st_mtime, UTC)
    for newest in list_backups(root)[-1:]:
        backed_up_at = datetime.strptime(newest.name, _NAME_FORMAT).replace(tzinfo=UTC)
        if abs((modified_at - backed_up_at).total_seconds()) <= min_interval_seconds:
            return
    with replace_file(root / BACKUP_DIRECTORY / modified_at.strftime(_NAME_FORMAT)) as temporary:
        copy_database(path, temporary)
    backups = list_backups(root)
    first_of_day = {path.name.partition("_")[0]: path for path in reversed(backups)}
    daily_backups = sorted(first_of_day.values())[-DAILY_BACKUP_COUNT:]
    for expired in set(backups[:-RECENT_BACKUP_COUNT]).difference(daily_backups):
        remove_path(expired)


def copy_database(source: Path, target: Path) -> None:
    """Copy a consistent snapshot of the SQLite file `source` to `target`."""
    with open_database(source) as source_database, closing(sqlite3.connect(target)) as copy:
        # `backup` would retry a locked database for ever; a read transaction times out.
        source_database.execute("BEGIN")
        source_database.execute("SELECT count(*) FROM sqlite_master").fetchall()
        try:
            copy.execute("PRAGMA journal_mode = OFF")
            source_database.backup(copy)
        except sqlite3.Error as error:
            raise StorageError(f"Cannot copy {source} to {target.parent}: {error}.") from None


def require_gradebook(layout: CourseDirectory) -> None:
    """Refuse a gradebook that is missing or damaged, before opening it creates an empty one."""
    if path := get_gradebook_path(layout.db_url):
        if not path.exists():
            raise LostGradebookError(path, "is missing")
        with open_database(path) as database:
            database.execute("SELECT count(*) FROM sqlite_master").fetchall()


def refuse_empty_gradebook(layout: CourseDirectory) -> None:
    """Refuse a gradebook that lacks the rows from which the course's files were generated.

    nbgrader and formgrader create an empty gradebook wherever they find none.
    """
    if not (path := get_gradebook_path(layout.db_url)):
        return
    expected_rows = [
        (layout.release_directory, "*.ipynb", "assignment", {"assignment"}),
        (
            layout.feedback_directory,
            "*.html",
            "submission",
            {"submitted_assignment", "rnncourse_record"},
        ),
    ]
    with open_database(path) as database:
        existing_tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for step, pattern, noun, table_names in expected_rows:
            has_rows = any(
                database.execute(f"SELECT 1 FROM {name} LIMIT 1").fetchall()
                for name in existing_tables & table_names  # the schema is not yet migrated
            )
            if not has_rows and any(Path(layout.format_path(step, ".", ".")).rglob(pattern)):
                raise LostGradebookError(path, f"has no {noun}, although {step}/ has some")


class LostGradebookError(StorageError):
    """The gradebook is missing or damaged, or has been replaced by an empty one."""

    def __init__(self, path: Path, state: str) -> None:
        super().__init__(
            f"The gradebook {path} {state}. Put it back, or run `rnncourse restore` to list its "
            "backups."
        )


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open an existing SQLite file, and convert its errors to StorageError."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise StorageError(f"Cannot use {path}: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise LostGradebookError(path, f"is damaged ({error})") from None
