"""The fallback format: a directory or one file for each student, named by their id."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from rnncourse.course.assignment import BaseAssignment, is_built_in
from rnncourse.lms.adapter_protocol import DownloadFiles, IdPredicate, LmsAdapter, SubmittedFile
from rnncourse.lms.download_archive import DownloadError
from rnncourse.roster.identity import INSTITUTION_ID_SPACE

_LIBRARY_DIRECTORY = "rnnlab"
_TIMESTAMP = re.compile(r"(?<!\d)20\d\d([-_.])[01]\d\1[0-3]\d[-_T ][0-2]\d[-_.:]?[0-5]\d")


class PlainDirectoryAdapter(LmsAdapter):
    """Parses a download that no LMS's adapter recognises."""

    name = "a plain folder"

    def __init__(self, assignment: BaseAssignment, is_student: Callable[[str], object]) -> None:
        """`is_student` says whether an id is a known student's, even a provisional one's."""
        self._assignment, self._is_student = assignment, is_student

    def parse_download(
        self, files: DownloadFiles, assignment_name: str, is_listed: IdPredicate
    ) -> dict[str, SubmittedFile | None]:
        """Parse the paths of `files`. Ignore other assignments, as in a copy of `submitted/`."""
        sources = self._assignment.source_directory.parent
        course_assignments = {path.name.lower() for path in sources.iterdir()}
        parsed: dict[str, SubmittedFile | None] = {}
        for path, (top, *rest) in self._strip_enclosing_directories(files).items():
            if not rest:
                is_submission = top.lower().endswith((".ipynb", ".zip", ".py"))
                if is_submission and (student_id := self._extract_student_id(top)):
                    parsed[path] = SubmittedFile(INSTITUTION_ID_SPACE, student_id, top)
            elif rest[1:] and (
                is_built_in(rest[0].lower()) or rest[0].lower() in course_assignments
            ):
                file = SubmittedFile(INSTITUTION_ID_SPACE, top, "/".join(rest[1:]))
                parsed[path] = file if rest[0].lower() == assignment_name.lower() else None
            elif top != _LIBRARY_DIRECTORY:
                parsed[path] = SubmittedFile(INSTITUTION_ID_SPACE, top, "/".join(rest))
        # Such a name is an attempt in an unsupported LMS's download, and would become a student.
        for student_id in sorted({file.submitter_id for file in parsed.values() if file}):
            if _TIMESTAMP.search(student_id) and not self._is_student(student_id):
                raise DownloadError(
                    f"{student_id!r} contains a timestamp, so it names an attempt and not a "
                    "student, in an unsupported format. Name each directory or file by its "
                    "student's id alone."
                )
        return parsed

    def _strip_enclosing_directories(self, files: DownloadFiles) -> dict[str, list[str]]:
        """Return the parts of each path, below the directories that contain the whole class."""
        paths = {path: path.split("/") for path in files}
        while len(tops := {p[0] for p in paths.values()}) == 1 and not self._is_student(*tops):
            inner = [parts[1:] for parts in paths.values()]
            if not all(inner) or self._is_one_submission(inner):
                break
            paths = dict(zip(paths, inner))
        return paths

    def _is_one_submission(self, paths: list[list[str]]) -> bool:
        tops = {parts[0] for parts in paths}
        is_single_file = len(tops) == len(paths[0]) == 1
        return is_single_file or any(
            self._extract_student_id(top) in ("", _LIBRARY_DIRECTORY) for top in tops
        )

    def _extract_student_id(self, file_name: str) -> str:
        """Return jdoe for jdoe.ipynb, jdoe_04_lstm.ipynb or "04_lstm - jdoe.ipynb"."""
        stem = PurePosixPath(file_name).stem
        titles = {self._assignment.name, *self._assignment.notebook_names}
        for title in sorted(titles, key=len, reverse=True):
            # An instructor's own title, such as "one", can also be part of an id, such as "simone".
            word = re.escape(title)
            word = word if is_built_in(title) else rf"(?<![^\W_]){word}(?![^\W_])"
            pattern = rf"[\s_-]*{word}([\s_-]*\(\d+\))?[\s_-]*"
            stem = re.sub(pattern, "", stem, count=1, flags=re.IGNORECASE)
        return stem
