"""`rnncourse restore`: replace the gradebook by a backup, or by an empty one."""

import copy
from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Gradebook

from rnncourse import releasing
from rnncourse.course.course import RESTORE_TRANSACTION_ID, Course
from rnncourse.course.nbgrader_paths import get_sqlite_url
from rnncourse.database import backups
from rnncourse.database.schema_upgrade import upgrade_schema
from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import archive_path, replace_file
from rnncourse.storage.journal import Journal, use_journal

_COUNTS_QUERY = """
    SELECT (SELECT count(*) FROM submitted_assignment),
           (SELECT count(manual_score) FROM grade),
           (SELECT count(manual_comment) FROM comment)
"""


def describe_backups(course: Course) -> Iterator[str]:
    """Yield a line for each backup, oldest first, and then how to restore one."""
    paths = backups.list_backups(course.root)
    for path in paths:
        try:
            yield f"{path.relative_to(course.root)}: {_describe_contents(path)}"
        except RnncourseError as error:
            yield str(error)
    if paths:
        yield f"To restore the newest: rnncourse restore {paths[-1].relative_to(course.root)}"
    else:
        yield (
            "There is no backup. Give `rnncourse restore` any copy of the gradebook that you have, "
            "or start a new one with: rnncourse restore --empty"
        )


def restore_gradebook(course: Course, backup: Path | None) -> list[str]:
    """Make `backup` the gradebook, or an empty one if it is None. Nothing is deleted."""
    if not (path := backups.get_gradebook_path(course.layout.db_url)):
        raise RnncourseError("c.CourseDirectory.db_url is not a SQLite file, so it has no backups.")
    earlier, journal = course.root / "earlier", Journal(course.root, RESTORE_TRANSACTION_ID)
    with course.hold_lock(), use_journal(journal):
        backup = backup or _create_empty_gradebook(course, journal)
        contents = _describe_contents(backup)
        with replace_file(path) as draft:
            backups.copy_database(backup, draft)
            # Feedback may hold the last copy of comments. SQLite would apply a leftover journal.
            replaced_paths = [
                course.get_directory("feedback", ".", "."),
                path,
                Path(f"{path}-journal"),
            ]
            kept_paths = [archive_path(p, earlier / p.stem) for p in replaced_paths if p.exists()]
    return [
        f"The gradebook now has {contents}.",
        *(f"  What it replaced is in {kept.relative_to(course.root)}." for kept in kept_paths),
        "Import any roster or download that it lacks, and grade each assignment again.",
    ]


def _describe_contents(path: Path) -> str:
    with backups.open_database(path) as database:
        submission_count, grade_count, comment_count = database.execute(_COUNTS_QUERY).fetchone()
    return f"{submission_count} submissions, {grade_count} manual grades, {comment_count} comments"


def _create_empty_gradebook(course: Course, journal: Journal) -> Path:
    """Return the path of a new gradebook that has every released assignment and no student."""
    path, config = journal.allocate_path(), copy.deepcopy(course.config)
    config.CourseDirectory.db_url = get_sqlite_url(path)
    with (
        Gradebook(config.CourseDirectory.db_url, course.layout.course_id) as gradebook,
        gradebook.engine.begin() as connection,
    ):
        upgrade_schema(connection)
    for source in sorted(course.get_directory("source", ".", ".").iterdir()):
        if source.is_dir() and course.get_directory("release", ".", source.name).exists():
            releasing.generate_assignment(Course(config, str(course.root)), source.name)
    return path
