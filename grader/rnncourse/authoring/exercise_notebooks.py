"""Expand an exercise text into notebooks. `docs/authoring.md` specifies the text's format."""

import ast
import copy
import inspect
import json
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import cast

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import rnnref
from rnncourse.authoring import book_links, bootstrap_cell
from rnncourse.errors import RnncourseError
from rnnlab.checks.stored_formats import get_test_cell_id
from rnnref.tasks import TASKS, grading_rules

TEXTS_DIRECTORY = Path(rnnref.__file__).parent / "texts"
# These two are generated from the chapters, which an installed wheel does not contain.
LINK_TARGETS_PATH = TEXTS_DIRECTORY / "targets.json"
SECTIONS_PATH = TEXTS_DIRECTORY / "sections.json"
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}


class ExerciseTextError(RnncourseError):
    """An exercise text does not follow the format."""


def list_assignment_names() -> list[str]:
    """Return the names of the built-in assignments, in order."""
    return sorted(path.stem for path in TEXTS_DIRECTORY.glob("*.md"))


def list_task_names(assignment_name: str) -> list[str]:
    """Return the tasks of `assignment_name` in order of declaration; none unless it is built in."""
    return [name for name, spec in TASKS.items() if spec.assignment == assignment_name]


def read_exercise_cells(assignment_name: str) -> list[nbformat.NotebookNode]:
    """Return the cells of the text of `assignment_name`, with its cross-references resolved."""
    import jupytext  # slow to import, and not in the `grading` extra

    path = TEXTS_DIRECTORY / f"{assignment_name}.md"
    cells: list[nbformat.NotebookNode] = jupytext.read(path, fmt="md").cells
    targets = json.loads(LINK_TARGETS_PATH.read_text(encoding="utf-8"))
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = book_links.resolve_references(cell.source, targets).strip()
    return cells


def build_solved_notebook(assignment_name: str) -> nbformat.NotebookNode:
    """Return the instructor's notebook for `assignment_name`, as nbgrader expects in `source/`."""
    text_cells = _read_cells_with_all_tasks(assignment_name)
    cells = [cell for text_cell in text_cells for cell in _expand_cell(text_cell)]
    grade_ids = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in cells]
    expected = sorted(list_task_names(assignment_name))
    if (actual := sorted(name for name in grade_ids if name in TASKS)) != expected:
        raise ExerciseTextError(
            f"{assignment_name}.md has the tasks {', '.join(actual)}. "
            f"It may have only these, once each: {', '.join(expected)}."
        )
    if introduction := list(takewhile(lambda cell: cell.cell_type == "markdown", cells)):
        introduction[-1].source += f"\n\n{grading_rules.GRADING_RULES}"
    for index, (cell, grade_id) in enumerate(zip(cells, grade_ids)):
        cell.id = grade_id or f"cell-{index}"
    metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    return cast(nbformat.NotebookNode, new_notebook(cells=cells, metadata=metadata))


def build_student_notebook(solved: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Return a copy of `solved` with its answers removed by nbgrader's preprocessors."""
    # nbgrader is slow to import, and a build of the site never gets here.
    from nbconvert.exporters import ResourcesDict
    from nbgrader.preprocessors import ClearSolutions, ComputeChecksums, LockCells

    notebook = copy.deepcopy(solved)
    for preprocessor in (LockCells, ClearSolutions, ComputeChecksums):
        notebook, _ = preprocessor().preprocess(notebook, ResourcesDict())
    return notebook


def serialize_notebook(notebook: nbformat.NotebookNode) -> str:
    """Return the text of the .ipynb file for `notebook`."""
    return f"{nbformat.writes(notebook)}\n"


def split_reference_source(task_name: str) -> tuple[list[str], list[str]]:
    """Return the lines of a task's reference function: (signature and docstring, body)."""
    source = inspect.getsource(TASKS[task_name].function)
    docstring_end = cast(ast.FunctionDef, ast.parse(source).body[0]).body[0].end_lineno
    return source.splitlines()[:docstring_end], source.splitlines()[docstring_end:]


def format_check_call(task_name: str, points: float) -> str:
    """Return the source of the test cell for `task_name`, worth `points`."""
    override = "" if points == TASKS[task_name].points else f", {points:g}"
    return f'rnnlab.check("{task_name}", globals(){override})  # {format_points(points)}'


def format_points(points: float) -> str:
    """Return `points` with its unit, as "1 point" or "2.5 points"."""
    return f"{points:g} point{'' if points == 1 else 's'}"


def _read_cells_with_all_tasks(assignment_name: str) -> list[nbformat.NotebookNode]:
    """Return the text's cells, with each task that it omits inserted after its last task."""
    cells = read_exercise_cells(assignment_name)
    task_ends = {
        cell.metadata.task: index + 1 for index, cell in enumerate(cells) if "task" in cell.metadata
    }
    end = max(task_ends.values(), default=len(cells))
    for name in reversed(list_task_names(assignment_name)):
        if name not in task_ends:
            heading = new_markdown_cell(f"## Task: `{name}`")
            cells[end:end] = [heading, new_code_cell(metadata={"task": name})]
    return cells


def _expand_cell(cell: nbformat.NotebookNode) -> Iterator[nbformat.NotebookNode]:
    """Yield the notebook cells for one `cell` of an exercise text."""
    options = cell.metadata
    if "task" in options:
        yield from _build_task_cells(options.task)
    elif "answer" in options:
        metadata = _build_metadata(options.answer, solution=True, grade=True, points=options.points)
        yield new_markdown_cell(cell.source, metadata=metadata)
    elif "marking" in options:
        return
    elif "setup" in options:
        metadata = _build_metadata("setup", locked=True)
        yield new_code_cell(bootstrap_cell.BOOTSTRAP_CODE + cell.source, metadata=metadata)
    elif "experiment" in options:
        yield new_code_cell(cell.source, metadata={"tags": ["experiment", "skip-execution"]})
    elif cell.cell_type == "markdown":
        yield new_markdown_cell(cell.source)
    else:
        raise ExerciseTextError(
            f'This code cell needs setup=true, task="NAME" or experiment=true:\n{cell.source}'
        )


def _build_task_cells(name: str) -> Iterator[nbformat.NotebookNode]:
    """Yield the solution cell and the test cell of the task `name`."""
    if name not in TASKS:
        raise ExerciseTextError(f"The task {name!r} is not declared in rnnref/tasks/.")
    points, (stub, body) = TASKS[name].points, split_reference_source(name)
    solution = "\n".join([*stub, "    ### BEGIN SOLUTION", *body, "    ### END SOLUTION"])
    yield new_code_cell(solution, metadata=_build_metadata(name, solution=True))
    metadata = _build_metadata(get_test_cell_id(name), grade=True, locked=True, points=points)
    yield new_code_cell(format_check_call(name, points), metadata=metadata)


def _build_metadata(grade_id: str, **fields: bool | float) -> dict[str, object]:
    """Return a cell's nbgrader metadata, in which each flag that `fields` omits is False."""
    flags = dict.fromkeys(["grade", "solution", "locked", "task"], False)
    return {"nbgrader": {"schema_version": 3, "grade_id": grade_id, **flags, **fields}}
