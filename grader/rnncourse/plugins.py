"""The classes that a course's nbgrader_config.py names. Their import paths must not change."""

from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import nbformat
from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import NbGraderPreprocessor

from rnncourse.course.course import Course
from rnncourse.database.transaction import get_active_transaction
from rnncourse.gradebook import held_scores, late_penalties
from rnncourse.gradebook.cell_sync import SyncCells
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.reports import csv_export
from rnncourse.sandbox.limits import Judge
from rnncourse.storage.file_operations import remove_path
from rnncourse.submissions.read_errors import UngradableSubmissionError

__all__ = ["Export", "Grade", "Sanitize", "SyncCells"]
Resources = dict[str, Any]
_BACKUP_INTERVAL_SECONDS = 600  # nbgrader grades each submission in a transaction of its own
# By exporter: the assignment and student last graded, and the resulting notebooks by name.
_last_submissions = WeakKeyDictionary[
    object, tuple[tuple[str, str], dict[str, nbformat.NotebookNode]]
]()


class Sanitize(NbGraderPreprocessor):
    """Replaces nbgrader's copy of a notebook, since `Grade` reads the submitted files itself."""

    def preprocess(
        self, nb: nbformat.NotebookNode, resources: Resources
    ) -> tuple[nbformat.NotebookNode, Resources]:
        """Return an empty, valid notebook in place of `nb`."""
        return nbformat.v4.new_notebook(), resources


class Grade(NbGraderPreprocessor):
    """The sandboxed autograder, for `nbgrader autograde` and formgrader's button."""

    def preprocess(
        self, nb: nbformat.NotebookNode, resources: Resources
    ) -> tuple[nbformat.NotebookNode, Resources]:
        """Return the autograded version of `nb`. The first call grades the whole submission."""
        names = resources["nbgrader"]
        key = names["assignment"], names["student"]
        exporter = self.parent or self  # it lasts for one run of nbgrader's converter
        if exporter not in _last_submissions or _last_submissions[exporter][0] != key:
            _last_submissions[exporter] = key, self._grade_submission(*key)
        # A notebook without points is not run.
        return _last_submissions[exporter][1].get(names["notebook"], nb), resources

    def _grade_submission(self, name: str, student_id: str) -> dict[str, nbformat.NotebookNode]:
        """Grade `student_id` on `name`, and return the notebooks in `autograded/`, by name."""
        # `rnncourse init` imports this module on Windows too, which lacks what these need.
        from rnncourse.grading import gradebook_update, grader_version, single_submission
        from rnncourse.sandbox.job_runner import Sandbox

        course = Course(self.config, root=str(Path.cwd()))  # nbgrader converts from the root
        directory = course.get_directory("submitted", student_id, name)
        output_directory = course.get_directory("autograded", student_id, name)
        with (
            Sandbox(Judge(config=self.config), course.root) as sandbox,
            course.open_gradebook(_BACKUP_INTERVAL_SECONDS) as gradebook,
        ):
            assignment = course.load_assignment(name)
            grader = single_submission.SubmissionGrader(course, assignment, sandbox)
            grader.check_sandbox()  # it raises before any change
            gradebook_update.prepare_gradebook(course, gradebook, assignment)
            with get_active_transaction().release_write_lock():
                result = grader.grade_submission(student_id, directory)
            assert result
            _remove_link_copies(directory, output_directory)
            repository = GradeRepository(gradebook, name)
            version = grader_version.compute_grader_version(sandbox.limits)
            gradebook_update.store_results(repository, [result], assignment.signature, version)
            late_penalties.apply_late_penalties(course, repository, [student_id])
            if student_id in held_scores.get_held_scores(repository):
                self.log.warning("\n".join(held_scores.describe_held_scores(repository)))
        if result.error:
            raise UngradableSubmissionError(f"{student_id} is not graded: {result.error}")
        return {
            notebook_name: nbformat.read(output_directory / f"{notebook_name}.ipynb", 4)
            for notebook_name in assignment.notebook_names
        }


def _remove_link_copies(submitted_directory: Path, output_directory: Path) -> None:
    """nbgrader has copied each submitted link's target, and would copy it on into `feedback/`."""
    for link in filter(Path.is_symlink, submitted_directory.rglob("*")):
        if link.suffix != ".ipynb":
            remove_path(output_directory / link.relative_to(submitted_directory))


class Export(ExportPlugin):
    """`rnncourse export`, for `nbgrader export`."""

    def export(self, gradebook: Gradebook) -> None:
        """Write the CSV. `gradebook` is opened again, inside the course's transaction."""
        names, student_ids = list(map(str, self.assignment)), list(map(str, self.student))
        path = Path(self.to or "grades.csv")
        with (course := Course(self.config)).open_gradebook() as gradebook:
            for name in names or [assignment.name for assignment in gradebook.assignments]:
                repository = GradeRepository(gradebook, name)
                late_penalties.apply_late_penalties(course, repository, student_ids)
            csv_export.export_grades(course, gradebook, path, names, student_ids)
        self.log.info("Exported grades to %s", path)
