"""The catch-up file: an exercise's answers, which let a student run the later experiments."""

import inspect
from collections.abc import Iterable

from rnncourse.authoring.exercise_notebooks import list_task_names, read_exercise_cells
from rnnlab.answer_store import answers_file, program_slicing
from rnnref.tasks import TASKS

_HEADER = '''"""The answers to {name}, so that later experiments can run without yours.

Put this file beside a later notebook. An answer of your own that has passed is always preferred.
"""
'''


def get_catch_up_file_name(assignment_name: str) -> str:
    """Return the file name under which `rnnlab` looks for the answers to `assignment_name`."""
    return f"{answers_file.CATCH_UP_PREFIX}{assignment_name}.py"


def build_catch_up_file(
    assignment_name: str, cell_sources: Iterable[str], task_names: Iterable[str]
) -> str:
    """Return a file that defines each of `task_names`, with what it needs from `cell_sources`.

    As in grading, cells with a syntax error and statements that train a model are ignored.
    """
    program = program_slicing.parse_program(cell_sources)
    sections = {
        name: "\n\n".join(
            statement.source for statement in program_slicing.slice_program(program, [name])
        )
        for name in task_names
    }
    return _HEADER.format(name=assignment_name) + answers_file.format_sections(sections)


def build_reference_catch_up_file(assignment_name: str) -> str:
    """Return the catch-up file of `assignment_name`, built from the reference solutions."""
    task_names, cells = list_task_names(assignment_name), read_exercise_cells(assignment_name)
    sources = [cell.source for cell in cells if "setup" in cell.metadata]
    sources += [inspect.getsource(TASKS[name].function) for name in task_names]
    return build_catch_up_file(assignment_name, sources, task_names)
