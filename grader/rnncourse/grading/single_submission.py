"""Grade one submitted directory, and write its notebooks to `autograded/`."""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from rnncourse.course.assignment import Assignment, BaseAssignment
from rnncourse.course.course import Course
from rnncourse.database.results import CellResult, SubmissionResult
from rnncourse.grading.autograded_notebook import build_autograded_notebook
from rnncourse.grading.instructor_notebooks import notebook_grader
from rnncourse.grading.task_scoring import score_tests
from rnncourse.sandbox.child.isolation import IsolationMode
from rnncourse.sandbox.job_runner import Sandbox
from rnncourse.sandbox.limits import SandboxError
from rnncourse.storage.file_operations import (
    FileNameError,
    StorageError,
    move_path,
    remove_path,
    write_atomically,
)
from rnncourse.submissions import (
    file_selection,
    instructor_notebook_matching,
    locked_cell_restoration,
    normalization,
    submitted_files,
    written_answers,
)
from rnncourse.submissions.read_errors import UngradableSubmissionError, UnreadableSubmissionError
from rnnlab.errors import RnnlabError


class SubmissionGrader:
    """Grades submissions of `assignment` in `sandbox`. It does not use the gradebook.

    With `locate_faults`, it also searches each wrong answer for its faulty lines.
    """

    def __init__(
        self,
        course: Course,
        assignment: BaseAssignment,
        sandbox: Sandbox,
        locate_faults: bool = True,
    ) -> None:
        self._locate_faults = locate_faults
        self._course, self._assignment, self._sandbox = course, assignment, sandbox

    def check_sandbox(self) -> IsolationMode:
        """Return the isolation mode. Raise RnncourseError if a notebook cannot be sandboxed."""
        mode = self._sandbox.mode
        notebook_grader.check_sandbox(self._assignment, self._sandbox.limits, self._course.root)
        return mode

    def grade_submission(
        self, student_id: str, directory: Path, graded_fingerprint: str | None = None
    ) -> SubmissionResult | None:
        """Grade the files in `directory`, or return None if they have `graded_fingerprint`.

        A submission that cannot be graded gets a result with an error and no scores.
        """
        output_directory = self._get_directory("autograded", student_id)
        outputs = [output_directory / f"{name}.ipynb" for name in self._assignment.notebook_names]
        try:
            files = submitted_files.read_directory(directory, omitted_paths := list[str]())
            has_output = graded_fingerprint and any(map(Path.exists, outputs))
            if has_output and graded_fingerprint == submitted_files.hash_files(files):
                return None
            return self._grade_files(student_id, directory, files, omitted_paths, output_directory)
        except (UngradableSubmissionError, RnnlabError, FileNameError) as error:
            message = str(error).rstrip(".")
        except (SandboxError, StorageError):
            raise
        except Exception as error:  # a bug here must not stop the rest of the class
            logging.getLogger(__name__).exception("The autograder failed on %s.", directory)
            message = f"the autograder failed with {error!r:.300}"
        for output in outputs:
            remove_path(output)
        return SubmissionResult(student_id, "", None, {}, message.encode(errors="replace").decode())

    def _grade_files(
        self,
        student_id: str,
        directory: Path,
        files: submitted_files.FileContents,
        omitted_paths: list[str],
        output_directory: Path,
    ) -> SubmissionResult:
        assignment, timestamp = self._assignment, submitted_files.parse_timestamp(files)
        matches = instructor_notebook_matching.match_notebooks(
            files, assignment.instructor_notebooks, omitted_paths
        )
        results: dict[str, CellResult] = {}
        documents, notes, selected = dict[str, Mapping[str, object]](), [], None
        if isinstance(assignment, Assignment):
            selected = file_selection.select_notebook(matches.select_unclaimed_files(), assignment)
            results, documents[assignment.file_name] = self._grade_built_in_notebook(
                assignment, student_id, selected
            )
            notes = (
                [f"read from {selected.path!r}"] if selected.path != assignment.file_name else []
            )
            for path in [selected.path, *selected.duplicate_paths]:
                matches.unmatched_files.pop(path, None)
        elif not matches.notebooks:
            raise UnreadableSubmissionError(*matches.unmatched_files.values())
        instructor_results = notebook_grader.grade_instructor_notebooks(
            assignment, matches, omitted_paths, self._sandbox.limits, self._course.root
        )

        canonical_directory = self._get_directory("submitted", student_id)
        if directory != canonical_directory:  # its name differs in letter case
            move_path(directory, canonical_directory)
        if selected:
            originals = self._get_directory("originals", student_id)
            files = normalization.normalize_submission(
                canonical_directory, files, selected, f"{assignment.name}.ipynb", originals
            )
        files = instructor_notebook_matching.restore_file_names(canonical_directory, files, matches)
        for name, document in (documents | instructor_results.documents).items():
            write_atomically(output_directory / name, json.dumps(document).encode())
        for name in files.keys() & submitted_files.EXCHANGE_FILES:
            write_atomically(output_directory / name, files[name])
        return SubmissionResult(
            student_id,
            submitted_files.hash_files(files),
            timestamp,
            results | instructor_results.cell_results,
            note="; ".join(notes + instructor_results.notes),
            unanswered_keys=tuple(instructor_results.unanswered_keys),
        )

    def _grade_built_in_notebook(
        self, assignment: Assignment, student_id: str, selected: file_selection.SelectedNotebook
    ) -> tuple[dict[str, CellResult], Mapping[str, object]]:
        """Return the result of each graded cell, and the notebook for `autograded/`."""
        cells, load_files = selected.notebook.cells, partial(self._load_files, student_id)
        results = dict(
            score_tests(assignment, selected, self._sandbox, load_files, self._locate_faults)
        )
        answers = written_answers.extract_answers(cells, assignment, selected.files, selected.path)
        results |= {question.id: CellResult(None, None) for question in assignment.questions}
        results |= {
            grade_id: CellResult(None if answer.identity else 0.0, answer.identity)
            for grade_id, answer in answers.items()
        }
        results |= dict.fromkeys(
            assignment.task_cell_ids, CellResult(None, locked_cell_restoration.TASK_ANSWER)
        )
        return results, build_autograded_notebook(assignment, cells, results, answers)

    def _load_files(self, student_id: str, assignment_name: str) -> submitted_files.FileContents:
        """Return the files that `student_id` submitted for `assignment_name`, if readable."""
        directories = self._course.find_submission_directories(assignment_name, {student_id})
        if directory := directories.get(student_id):
            with suppress(UngradableSubmissionError, OSError):
                return submitted_files.expand_zips(submitted_files.read_directory(directory))
        return {}

    def _get_directory(self, step: str, student_id: str) -> Path:
        return self._course.get_directory(step, student_id, self._assignment.name)
