"""An assignment as the course's `source/` has it: a built-in one, or the instructor's own."""

import ast
import copy
import hashlib
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from rnncourse.authoring.exercise_notebooks import build_student_notebook, list_assignment_names
from rnncourse.authoring.handout_files import LIBRARY_DIRECTORY
from rnncourse.course.instructor_notebook import (
    InstructorNotebook,
    apply_preprocessors,
    get_grade_id,
    has_points,
    is_test,
    qualify_grade_id,
    read_notebook,
)
from rnncourse.errors import RnncourseError, UnknownAssignmentError
from rnncourse.storage.journal import hash_file
from rnnlab.checks.stored_formats import get_task_name
from rnnlab.checks.task_cases import Task, load_task
from rnnlab.magics import transform_cell
from rnnref.tasks import TASKS, CaseSampler

POINTS_PATTERN = re.compile(r"\([\d.]+ points?\)")
_WRAPPER_MAGIC_PATTERN = re.compile(r"\A\s*%%(time|capture|prun)\b.*")


@dataclass(frozen=True, eq=False)
class TestCell:
    """An autograded cell of a built-in notebook."""

    id: str
    points: float
    public: Task | None  # None, like `hidden`, for a cell that is wholly the instructor's own
    hidden: Task | None
    custom_code: str  # the instructor's own code in the cell


class WrittenQuestion(NamedTuple):
    """A manually graded answer cell, with the Markdown cell before it."""

    id: str
    heading: str  # as `normalize_first_line` returns it
    prompt: str
    stub: str
    points: float

    @property
    def title(self) -> str:
        """The prompt's first line, without its heading level and points."""
        return POINTS_PATTERN.sub("", self.prompt.partition("\n")[0]).strip("# ")


class GradedPart(NamedTuple):
    """A cell that carries points."""

    key: str  # see `get_cell_key`
    title: str
    max_score: float
    is_code: bool
    is_test: bool
    comment_keys: list[str]  # of the cells whose comments are about it


def get_cell_key(assignment_name: str, notebook_name: str, cell_id: str) -> str:
    """Return the key of a cell's grade: its id, qualified unless the notebook is built in."""
    if notebook_name == assignment_name and is_built_in(assignment_name):
        return cell_id
    return qualify_grade_id(notebook_name, cell_id)


def is_built_in(name: str) -> bool:
    """Return whether `name` is a built-in assignment, and not one of the instructor's own."""
    return any(spec.assignment == name for spec in TASKS.values())


def require_built_in(name: str) -> str:
    """Return `name`, or raise UnknownAssignmentError if it is no built-in assignment."""
    if not is_built_in(name):
        raise UnknownAssignmentError(name, list_assignment_names())
    return name


def normalize_first_line(source: str) -> str:
    """Return the first line of `source` in lower case, without points or non-word characters."""
    return re.sub(
        r"\W", "", POINTS_PATTERN.sub("", source.strip()[:200].partition("\n")[0])
    ).lower()


class BaseAssignment:
    """The instructor's own notebooks in `source_directory`, and the files that they use.

    An assignment of the instructor's own has nothing else. `Assignment` adds a built-in notebook.
    """

    def __init__(self, name: str, source_directory: Path, layout: CourseDirectory) -> None:
        self.name, self.source_directory, self._layout = name, source_directory, layout

    @cached_property
    def instructor_notebooks(self) -> list[InstructorNotebook]:
        """The instructor's own notebooks, in the order in which nbgrader runs them."""
        return [
            InstructorNotebook(path, self.name, self._layout)
            for path in self._list_notebook_paths()
        ]

    @cached_property
    def notebook_names(self) -> list[str]:
        """The name of each notebook in the gradebook."""
        return [notebook.name for notebook in self.instructor_notebooks]

    @cached_property
    def released_notebooks(self) -> list[NotebookNode]:
        """The students' version of each notebook."""
        return [notebook.released for notebook in self.instructor_notebooks]

    @cached_property
    def parts(self) -> list[GradedPart]:
        """The cells that carry points, in all notebooks."""
        return [
            part
            for notebook in self.instructor_notebooks
            for part in _list_instructor_parts(notebook)
        ]

    @cached_property
    def support_files(self) -> dict[str, Path]:
        """The data files and modules beside the notebooks, by relative path."""
        return {
            path.relative_to(self.source_directory).as_posix(): path
            for path in self._list_other_paths()
            if not self._is_notebook_export(path)
        }

    def list_solved_exports(self) -> list[Path]:
        """Return the files that are a solved notebook in another format, such as HTML."""
        exports = filter(self._is_notebook_export, self._list_other_paths())
        return list(filter(self.contains_answers, exports))

    def select_overwriting_files(self) -> dict[str, Path]:
        """Return the support files that replace a student's: all but `exclude_overwriting`."""
        autograde = Autograde(config=copy.deepcopy(self._layout.config))
        excluded = set(map(Path, autograde.exclude_overwriting.get(self.name, [])))
        return {key: path for key, path in self.support_files.items() if Path(key) not in excluded}

    def contains_answers(self, path: Path) -> bool:
        """Return whether the file has one of nbgrader's delimiters for text that students lack."""
        config, data = self._layout.config, path.read_bytes()
        delimiters = [
            preprocessors.ClearSolutions(config=config).begin_solution_delimeter,
            preprocessors.ClearHiddenTests(config=config).begin_test_delimeter,
            preprocessors.ClearMarkScheme(config=config).begin_mark_scheme_delimeter,
        ]
        return any(delimiter.encode() in data for delimiter in delimiters)

    @cached_property
    def signature(self) -> str:
        """A digest of the graded and locked cells and of the support files."""
        digest = hashlib.sha256()
        for notebook in self.instructor_notebooks:
            cells = [
                (get_grade_id(cell), float(cell.metadata.nbgrader.get("points", 0)), source)
                for cell in notebook.solved.cells
                if has_points(cell) or utils.is_locked(cell)
                for source in ["" if utils.is_solution(cell) else cell.source]
            ]
            digest.update(ascii([notebook.name, cells]).encode())
        for relative_path, path in self.support_files.items():
            digest.update(ascii([relative_path, hash_file(path)]).encode())
        return digest.hexdigest()

    def _list_notebook_paths(self) -> list[Path]:
        return sorted(self.source_directory.glob("[!.]*.ipynb"))

    def _list_other_paths(self) -> list[Path]:
        ignored = [*self._layout.ignore, "*.ipynb", LIBRARY_DIRECTORY.name, ".DS_Store"]
        paths = map(Path, sorted(utils.find_all_files(str(self.source_directory), ignored)))
        return list(filter(Path.is_file, paths))

    def _is_notebook_export(self, path: Path) -> bool:
        if not (self.source_directory / f"{path.stem}.ipynb").exists():
            return False
        return path.suffix in (".html", ".pdf") or self.contains_answers(path)


def _list_instructor_parts(notebook: InstructorNotebook) -> list[GradedPart]:
    """The comment of a solution cell without points belongs to the next part, or to the last."""
    parts, comment_keys = list[GradedPart](), []
    for cell_id, cell in notebook.cells_by_id.items():
        comment_keys.append(key := qualify_grade_id(notebook.name, cell_id))
        if has_points(cell):
            parts.append(_create_part(cell, key, f"{notebook.name}: {cell_id}", comment_keys))
            comment_keys = []
    if parts:
        parts[-1].comment_keys.extend(comment_keys)
    return parts


def _create_part(cell: NotebookNode, key: str, title: str, comment_keys: list[str]) -> GradedPart:
    points, is_code = cell.metadata.nbgrader.points, cell.cell_type == "code"
    return GradedPart(key, title, points, is_code, is_test(cell), comment_keys)


class Assignment(BaseAssignment):
    """A built-in assignment. `seed` determines the hidden cases of its tasks."""

    def __init__(
        self, name: str, source_directory: Path, seed: int, layout: CourseDirectory | None = None
    ) -> None:
        super().__init__(name, source_directory, layout or CourseDirectory())
        self.file_name, self._seed = f"{name}.ipynb", seed
        self.solved = read_notebook(source_directory / self.file_name)
        self.with_tests = build_student_notebook(self.solved)  # it still has the hidden tests
        steps = [
            preprocessors.ClearOutput,
            preprocessors.ClearHiddenTests,
            preprocessors.ClearMarkScheme,
            preprocessors.ComputeChecksums,
        ]
        self.released = apply_preprocessors(steps, copy.deepcopy(self.with_tests), Config(), {})

        cells = self.released.cells
        self.setup_code = "".join(cell.source for cell in cells if get_grade_id(cell) == "setup")
        self.released_sources = {cell.source.strip() for cell in cells}
        self.released_first_lines = {
            normalize_first_line(cell.source) for cell in cells if not utils.is_solution(cell)
        } - {""}
        self.questions = [
            WrittenQuestion(
                get_grade_id(cell),
                normalize_first_line(previous.source),
                previous.source,
                cell.source.strip(),
                cell.metadata.nbgrader.points,
            )
            for previous, cell in pairwise(cells)
            if utils.is_grade(cell) and utils.is_solution(cell)
        ]
        self.answer_ids = {get_grade_id(cell) for cell in cells if utils.is_solution(cell)}
        self.task_cell_ids = [get_grade_id(cell) for cell in cells if utils.is_task(cell)]
        self.graded_cells = list(filter(has_points, self.with_tests.cells))
        task_names = "|".join(task for task, spec in TASKS.items() if spec.assignment == name)
        self.task_definition_pattern = re.compile(rf"""(\bdef[ \t]+|check\(["'])({task_names})\b""")

    @cached_property
    def instructor_notebooks(self) -> list[InstructorNotebook]:
        """Further notebooks with points. A copy of the built-in one is not among them."""
        task_ids = self.answer_ids & TASKS.keys()
        paths = (path for path in self._list_notebook_paths() if path.name != self.file_name)
        return [
            notebook
            for notebook in (InstructorNotebook(path, self.name, self._layout) for path in paths)
            if any(map(has_points, notebook.solved.cells))
            and not (task_ids and task_ids <= set(map(get_grade_id, notebook.solved.cells)))
        ]

    @cached_property
    def notebook_names(self) -> list[str]:
        """The name of each notebook in the gradebook, the built-in one first."""
        return [self.name, *super().notebook_names]

    @cached_property
    def released_notebooks(self) -> list[NotebookNode]:
        """The students' version of each notebook, the built-in one first."""
        return [self.released, *super().released_notebooks]

    @cached_property
    def parts(self) -> list[GradedPart]:
        """The cells that carry points, those of the built-in notebook first."""
        titles = {question.id: question.title for question in self.questions}
        return [
            _create_part(cell, key, titles.get(key) or get_task_name(key), [get_task_name(key)])
            for cell, key in zip(self.graded_cells, map(get_grade_id, self.graded_cells))
        ] + super().parts

    @cached_property
    def signature(self) -> str:
        """A digest of all that decides what a score means. If it changes, work is regraded."""
        if not self.instructor_notebooks:
            return self.built_in_signature
        return hashlib.sha256((self.built_in_signature + super().signature).encode()).hexdigest()

    @cached_property
    def built_in_signature(self) -> str:
        """A digest of the seed and of the built-in notebook's graded cells."""
        cells = [
            (get_grade_id(cell), float(cell.metadata.nbgrader.points), cell.source)
            for cell in self.graded_cells
        ]
        return hashlib.sha256(repr([self._seed, *cells]).encode()).hexdigest()

    @cached_property
    def tests(self) -> list[TestCell]:
        """The built-in notebook's autograded cells, with their public and hidden cases."""
        return [self._parse_test_cell(cell) for cell in self.with_tests.cells if is_test(cell)]

    def _parse_test_cell(self, cell: NotebookNode) -> TestCell:
        cell_id, points = get_grade_id(cell), float(cell.metadata.nbgrader.points)
        try:
            statements = map(ast.unparse, ast.parse(_convert_cell_to_python(cell.source)).body)
        except SyntaxError as error:
            raise RnncourseError(f"The test cell {cell_id!r} in source/: {error}") from None
        custom_code = "\n".join(code for code in statements if not code.startswith("rnnlab.check("))
        if (name := get_task_name(cell_id)) not in TASKS:
            return TestCell(cell_id, points, None, None, custom_code)
        hidden = TASKS[name].build_task(
            CaseSampler.from_seed([self._seed, zlib.crc32(name.encode())])
        )
        return TestCell(cell_id, points, load_task(name), hidden, custom_code)


def _convert_cell_to_python(source: str) -> str:
    """Return `source` as plain Python, without a cell magic that only wraps the cell's body."""
    with suppress(SyntaxError):
        ast.parse(source)
        return source
    return transform_cell(_WRAPPER_MAGIC_PATTERN.sub("", source))
