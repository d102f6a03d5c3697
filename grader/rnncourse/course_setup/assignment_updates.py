"""`rnncourse update`: add and drop assignments, and install a newer release's notebooks."""

import copy
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from rnncourse.authoring.exercise_notebooks import list_assignment_names
from rnncourse.course.assignment import require_built_in
from rnncourse.course.course import Course
from rnncourse.course.marking_guide import get_guide_path
from rnncourse.course_setup.assignment_sources import (
    build_shipped_notebook,
    get_notebook_path,
    get_notebook_points,
    hash_notebook,
    install_assignment,
    read_source_notebook,
    save_and_release,
)
from rnncourse.database.schema import Attempt
from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import archive_path, remove_path, write_atomically

# A course of release 0.1.0 has no rnncourse.json. These are its notebooks' digests, without links.
_DIGESTS_0_1_0 = Path(__file__).with_name("notebook_digests_0_1_0.json")


def update_course(
    course: Course,
    gradebook: Gradebook,
    site_url: str | None,
    add: Sequence[str],
    drop: Sequence[str],
    replace: Sequence[str],
) -> Iterator[str]:
    """Apply the options of `rnncourse update`, and yield the lines to print."""
    course.settings.site_url = site_url or course.settings.site_url or _find_linked_site(course)
    yield from _add_and_drop_assignments(course, gradebook, add, drop)
    if replace or site_url or not (add or drop):
        for name in replace:
            course.load_built_in_assignment(name)  # refuses a name that the course lacks
        for name in course.list_built_in_assignments():
            yield from _update_assignment(course, gradebook, name, name in replace)
        course.settings.write_file(course.root)


def _add_and_drop_assignments(
    course: Course, gradebook: Gradebook, add: Sequence[str], drop: Sequence[str]
) -> Iterator[str]:
    names_to_add, names_to_drop = (set(map(require_built_in, names)) for names in (add, drop))
    installed_names = set(course.list_built_in_assignments())
    for name in sorted(names_to_drop & installed_names):
        if _has_submissions(course, gradebook, name):
            raise RnncourseError(f"--drop {name} is refused, since it has submissions.")
        gradebook.remove_assignment(name)
        source = course.get_directory("source", ".", name)
        archive = archive_path(source, course.root / "earlier" / name)
        remove_path(course.get_directory("release", ".", name))
        yield f"{name}: dropped; its source is kept in {archive.relative_to(course.root)}"
    for name in sorted(names_to_add - installed_names):
        install_assignment(course, name)
        yield f"{name}: added"
    if absent_names := sorted({*list_assignment_names()} - {*course.list_built_in_assignments()}):
        yield f"Not in this course, unless you --add them: {', '.join(absent_names)}"


def _update_assignment(course: Course, gradebook: Gradebook, name: str, force: bool) -> list[str]:
    """Update the student library, and the notebook if that changes no score and loses no edit."""
    old, new = read_source_notebook(course, name), build_shipped_notebook(course, name)
    if hash_notebook(old) == hash_notebook(new):
        course.settings.notebook_digests[name] = hash_notebook(new)
        return [*save_and_release(course, name, None), f"{name}: up to date"]
    if not force and (reason := _find_keep_reason(course, gradebook, name, old, new)):
        line = f"{name}: kept, since {reason}. To install the new one, add --replace {name}"
        return [*save_and_release(course, name, None), line]
    archive = Path("earlier", name, hash_notebook(old)[:8])
    for path in filter(
        Path.exists, [get_notebook_path(course, name), get_guide_path(course, name)]
    ):
        write_atomically(course.root / archive / path.name, path.read_bytes())
    install_assignment(course, name, get_notebook_points(old))
    return [f"{name}: updated, with your points; the old one is in {archive}"]


def _find_keep_reason(
    course: Course, gradebook: Gradebook, name: str, old: NotebookNode, new: NotebookNode
) -> str | None:
    """Return why `old` is not replaced by `new` without --replace, or None if it is."""
    if _has_submissions(course, gradebook, name):
        return "it has submissions"
    if get_notebook_points(old).keys() != get_notebook_points(new).keys():
        return "the new one has other tasks or questions, and students may have the old"
    return None if _is_unedited(course, name, old) else "you may have edited it"


def _is_unedited(course: Course, name: str, notebook: NotebookNode) -> bool:
    if course.settings.notebook_digests.get(name) == hash_notebook(notebook):
        return True
    site_url, unlinked = (course.settings.site_url or "").rstrip("/"), copy.deepcopy(notebook)
    for cell in unlinked.cells:
        cell.source = re.sub(
            rf"\[([^\[\]]+)\]\({re.escape(site_url)}/book/\S+?\)", r"\1", cell.source
        )
    return bool(json.loads(_DIGESTS_0_1_0.read_bytes()).get(name) == hash_notebook(unlinked))


def _has_submissions(course: Course, gradebook: Gradebook, name: str) -> bool:
    return bool(
        gradebook.db.query(Attempt).filter_by(assignment=name).first()
        or course.find_submission_directories(name)
        or gradebook.find_assignment(name).num_submissions
    )


def _find_linked_site(course: Course) -> str | None:
    """A course without `rnncourse.json` has the site's URL only in its notebooks' links."""
    names = [] if course.settings.notebook_digests else course.list_built_in_assignments()
    texts = (get_notebook_path(course, name).read_text(encoding="utf-8") for name in names)
    matches = (re.search(r"\]\((https?://[^\s()]+)/book/\w+\.html#", text) for text in texts)
    return next((match[1] for match in matches if match), None)
