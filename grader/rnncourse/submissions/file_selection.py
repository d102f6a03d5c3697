"""Select the submitted file that contains the answers to a built-in assignment."""

from pathlib import PurePosixPath
from typing import NamedTuple

from rnncourse.course.assignment import Assignment
from rnncourse.submissions.notebook_parser import Notebook, parse_notebook, parse_script
from rnncourse.submissions.read_errors import (
    ReadFailure,
    ReadProblem,
    UnreadableSubmissionError,
    WrongAssignmentError,
    create_read_error,
)
from rnncourse.submissions.submitted_files import EXCHANGE_FILES, FileContents, expand_zips
from rnncourse.submissions.written_answers import extract_answers
from rnnlab.answer_store.answers_file import ANSWERS_FILE, CATCH_UP_PREFIX


class SelectedNotebook(NamedTuple):
    """The notebook to grade, and the submission that it is part of."""

    path: str
    notebook: Notebook
    duplicate_paths: list[str]  # other copies of this assignment, blank or with the same answers
    files: FileContents  # with each zip replaced by its members


def select_notebook(files: FileContents, assignment: Assignment) -> SelectedNotebook:
    """Return the notebook in `files` that defines the functions of `assignment`, or else a script.

    Raises UnreadableSubmissionError if there is none, if several have different answers, or if a
    notebook is damaged, since that may be the one that the student meant.
    """
    files = expand_zips(files)
    paths = [path for path in files if not _is_script(path) and path not in EXCHANGE_FILES]
    candidates, problems = _parse_candidates(paths, files, assignment)
    mismatches = [problem for problem in problems if problem.reason is ReadFailure.WRONG_ASSIGNMENT]
    damage = [p for p in problems if ".ipynb" in p.path.lower() and p not in mismatches]
    if not candidates and not damage:
        paths = [
            path
            for path in filter(_is_script, files)
            # rnnlab's own scripts define the same functions.
            if not PurePosixPath(path).name.startswith((ANSWERS_FILE.stem, CATCH_UP_PREFIX))
        ]
        candidates, script_problems = _parse_candidates(paths, files, assignment)
        problems += script_problems
    if damage or not candidates:
        error_type = WrongAssignmentError if mismatches else UnreadableSubmissionError
        raise error_type(*(damage or problems))
    # A single candidate needs no comparison, which would render its written answers.
    answers_by_path = {
        path: _list_answers(notebook, assignment) if len(candidates) > 1 else ()
        for path, notebook in candidates.items()
    }
    path, *other_paths = list_distinct_copies(answers_by_path, assignment.file_name)
    if other_paths:
        raise create_read_error(ReadFailure.CONFLICTING_ANSWERS, path, other_path=other_paths[0])
    return SelectedNotebook(path, candidates.pop(path), list(candidates), files)


def list_distinct_copies(
    answers_by_path: dict[str, tuple[str, ...]], released_name: str
) -> list[str]:
    """Return one path for each distinct set of answers, or a single path if all copies are blank.

    The path `released_name` takes precedence over the others.
    """
    paths = sorted(answers_by_path, key=lambda path: path != released_name)
    paths_by_answers: dict[tuple[str, ...], str] = {}
    for path in filter(answers_by_path.get, paths):
        paths_by_answers.setdefault(answers_by_path[path], path)
    return list(paths_by_answers.values()) or paths[:1]


def _is_script(path: str) -> bool:
    return path.lower().endswith(".py")


def _parse_candidates(
    paths: list[str], files: FileContents, assignment: Assignment
) -> tuple[dict[str, Notebook], list[ReadProblem]]:
    """Return the `files` at `paths` that define a task, and the problems of the others."""
    candidates, problems = {}, list[ReadProblem]()
    for path in paths:
        try:
            notebook = (parse_script if _is_script(path) else parse_notebook)(files[path], path)
            code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
            if not assignment.task_definition_pattern.search(code):
                raise create_read_error(
                    ReadFailure.WRONG_ASSIGNMENT, path, assignment_name=assignment.name
                )
            candidates[path] = notebook
        except UnreadableSubmissionError as error:
            problems += error.problems
    return candidates, problems


def _list_answers(notebook: Notebook, assignment: Assignment) -> tuple[str, ...]:
    """Return the code that was not released with `assignment`, and the written answers."""
    code = (cell.source.strip() for cell in notebook.cells if cell.cell_type == "code")
    new_code = (source for source in code if source not in assignment.released_sources)
    texts = (answer.text for answer in extract_answers(notebook.cells, assignment).values())
    return tuple(filter(None, [*new_code, *texts]))
