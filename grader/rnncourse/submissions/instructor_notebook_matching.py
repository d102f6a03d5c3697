"""Find each of the instructor's own notebooks among a submission's files."""

from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nbgrader import utils

from rnncourse.course.instructor_notebook import InstructorNotebook, get_grade_id
from rnncourse.storage.file_operations import move_path
from rnncourse.submissions.file_selection import list_distinct_copies
from rnncourse.submissions.notebook_parser import Cell, parse_notebook
from rnncourse.submissions.read_errors import (
    ReadFailure,
    ReadProblem,
    UnreadableSubmissionError,
    WrongAssignmentError,
    create_read_error,
)
from rnncourse.submissions.submitted_files import FileContents, expand_zips

MIN_SIMILARITY = 0.5  # which a renamed file must exceed: grade ids such as "q1" alone prove nothing


class SubmittedNotebook(NamedTuple):
    """A student's copy of an instructor notebook."""

    path: str
    cells: list[Cell]


class NotebookMatches(NamedTuple):
    """The result of `match_notebooks`."""

    notebooks: dict[str, SubmittedNotebook]  # by the name of the notebook in `source/`
    claimed_paths: set[str]  # those files, their duplicates, and damaged files of the same name
    unmatched_files: dict[str, ReadProblem]  # by path, why any other notebook file was not used
    files: FileContents  # the submission, with each zip that contains a matched notebook expanded

    def select_unclaimed_files(self) -> FileContents:
        """Return the files that may contain the built-in notebook."""
        return {path: data for path, data in self.files.items() if path not in self.claimed_paths}


def match_notebooks(
    files: FileContents,
    instructor_notebooks: list[InstructorNotebook],
    omitted_paths: list[str] | None = None,
) -> NotebookMatches:
    """Match `files` to `instructor_notebooks` by name, as nbgrader does, or else by their cells.

    Files that are too large to unzip are appended to `omitted_paths`. Raises
    UnreadableSubmissionError if several files match one notebook and have different answers.
    """
    if not instructor_notebooks:
        return NotebookMatches({}, set(), {}, files)
    by_name = {notebook.file_name: notebook for notebook in instructor_notebooks}
    by_lower_name = {name.lower(): notebook for name, notebook in by_name.items()}
    searched_files = files if by_name.keys() <= files.keys() else expand_zips(files, omitted_paths)
    candidates: dict[InstructorNotebook, dict[str, list[Cell]]] = {
        source_notebook: {} for source_notebook in instructor_notebooks
    }
    claimed_paths, unmatched_files = set(), {}
    for path, data in searched_files.items():
        if ".ipynb" not in (name := PurePosixPath(path).name.lower()):
            continue
        source_notebook = by_name.get(path) or by_lower_name.get(name)
        try:
            cells = parse_notebook(data, path).cells
            source_notebook = source_notebook or _find_most_similar(
                path, cells, instructor_notebooks
            )
            candidates[source_notebook][path] = cells
        except UnreadableSubmissionError as error:
            unmatched_files[path] = error.problems[0]
        if source_notebook:
            claimed_paths.add(path)
    notebooks = {
        source_notebook.name: _select_copy(source_notebook, copies)
        for source_notebook, copies in candidates.items()
        if copies
    }
    zip_prefixes = tuple(
        f"{zip_path}/"
        for zip_path in files.keys() - searched_files.keys()
        if any(path.startswith(f"{zip_path}/") for path in claimed_paths)
    )
    files = {path: data for path, data in files.items() if f"{path}/" not in zip_prefixes}
    files |= {path: data for path, data in searched_files.items() if path.startswith(zip_prefixes)}
    return NotebookMatches(notebooks, claimed_paths, unmatched_files, files)


def restore_file_names(
    directory: Path, files: FileContents, matches: NotebookMatches
) -> FileContents:
    """Give the renamed notebooks of `matches` in `directory` the names that nbgrader expects.

    Returns `files` with the new names.
    """
    files = dict(files)
    for name, submitted in matches.notebooks.items():
        if "/" not in submitted.path and (file_name := f"{name}.ipynb") not in files:
            move_path(directory / submitted.path, directory / file_name)
            files[file_name] = files.pop(submitted.path)
    return files


def require_instructor_notebook(
    files: FileContents, instructor_notebooks: list[InstructorNotebook]
) -> None:
    """Raise UnreadableSubmissionError unless one of `files` has a cell of `instructor_notebooks`.

    The error is a WrongAssignmentError if `files` includes a readable notebook.
    """
    problems = []
    for path, data in expand_zips(files).items():
        if ".ipynb" in path.lower():
            with suppress(UnreadableSubmissionError):
                cells = parse_notebook(data).cells
                if any(
                    _measure_similarity(source_notebook, cells)
                    for source_notebook in instructor_notebooks
                ):
                    return
                problems.append(ReadProblem(ReadFailure.UNRECOGNIZED_NOTEBOOK, path))
    raise WrongAssignmentError(*problems) if problems else UnreadableSubmissionError()


def _measure_similarity(source_notebook: InstructorNotebook, cells: list[Cell]) -> float:
    """Return the mean of the fractions of the source's grade ids and given cells in `cells`."""
    given_cells = [cell for cell in source_notebook.released.cells if not utils.is_solution(cell)]
    pairs = [
        (set(source_notebook.cells_by_id), {cell.grade_id for cell in cells}),
        ({cell.source.strip() for cell in given_cells}, {cell.source.strip() for cell in cells}),
    ]
    fractions = [len(expected & actual) / len(expected) for expected, actual in pairs if expected]
    return sum(fractions) / max(len(fractions), 1)


def _find_most_similar(
    path: str, cells: list[Cell], instructor_notebooks: list[InstructorNotebook]
) -> InstructorNotebook:
    """Rank by similarity, and then by the longest notebook name that the file name contains."""
    name = PurePosixPath(path).name.lower()
    ranks = {
        source_notebook: (
            _measure_similarity(source_notebook, cells),
            len(source_notebook.name) * (source_notebook.name.lower() in name),
        )
        for source_notebook in instructor_notebooks
    }
    best = max(ranks, key=ranks.__getitem__)
    if ranks[best][0] <= MIN_SIMILARITY:
        raise create_read_error(ReadFailure.UNRECOGNIZED_NOTEBOOK, path)
    if list(ranks.values()).count(ranks[best]) > 1:
        raise create_read_error(ReadFailure.AMBIGUOUS_NOTEBOOK, path)
    return best


def _select_copy(
    source_notebook: InstructorNotebook, copies: dict[str, list[Cell]]
) -> SubmittedNotebook:
    """Select one of `copies`, by path. Only a file with the released name may override another."""
    stubs = {
        get_grade_id(c): c.source for c in source_notebook.released.cells if utils.is_solution(c)
    }
    answers_by_path = {
        path: tuple(c.source for c in cells if stubs.get(c.grade_id, c.source) != c.source)
        for path, cells in copies.items()
    }
    path, *others = list_distinct_copies(answers_by_path, source_notebook.file_name)
    if others and path != source_notebook.file_name:
        raise create_read_error(ReadFailure.CONFLICTING_ANSWERS, path, other_path=others[0])
    return SubmittedNotebook(path, copies[path])
