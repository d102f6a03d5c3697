"""Recover a passing answer's source from a kernel's history or from a saved notebook."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rnnlab.answer_store import answers_file, effect_analysis
from rnnlab.answer_store.program_slicing import Statement, list_slices, parse_program
from rnnlab.checks import execution, partial_credit, stored_formats, task_cases
from rnnlab.errors import RnnlabError

_INTERACTIVE_CALLS = {"check", "display", "hist", "imshow", "input", "plot", "print", "_timed"}


def recover_from_notebook(name: str, path: Path) -> str:
    """Return the source of the answer `name` in the notebook at `path`.

    It is empty unless the saved output shows that the check passed, and the answer still passes.
    """
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # a damaged notebook
        cells = json.loads(path.read_bytes())["cells"]
        cells = [cell for cell in cells if cell["cell_type"] == "code"]
        outputs = ["".join(output.get("text", "")) for cell in cells for output in cell["outputs"]]
        if any(stored_formats.format_pass_marker(name) in output for output in outputs):
            return extract_passing_source(name, ["".join(cell["source"]) for cell in cells])
    return ""


def extract_passing_source(name: str, cells: Iterable[str]) -> str:
    """Return the source of `name` and its helpers in `cells`; empty unless it passes by itself."""
    program = parse_program(cells)
    with suppress(RnnlabError):
        for statements in _list_candidates(name, program):
            source = "\n\n".join(statement.source for statement in statements)
            function = define_function(name, source)
            if function and partial_credit.passes_all_cases(task_cases.load_task(name), function):
                return source
    return ""


def define_function(name: str, source: str) -> execution.TaskFunction | None:
    """Execute `source`, and return its function `name` if it defines one.

    Each answer gets its own namespace, so that two exercises may use one name for a helper.
    """
    namespace: dict[str, Any] = {"__name__": answers_file.ANSWERS_FILE.stem}
    with execution.capture_output(), suppress(Exception, SystemExit):
        exec(compile(source, f"<{name} in {answers_file.ANSWERS_FILE}>", "exec"), namespace)
    return namespace.get(name)


def _list_candidates(name: str, program: list[Statement]) -> list[tuple[Statement, ...]]:
    """Return selections of `program` that may define `name` in a new kernel, in order of trial."""
    slices = list(list_slices(program, name))
    repeatable = [statement for statement in program if _is_repeatable(statement, name)]
    selection = effect_analysis.select_statements(repeatable, [name], lambda package: False)
    if selection.is_stateless or not slices:
        return slices
    selected = tuple(repeatable[index] for index in selection.indexes)
    # An attribute set on a module stays set in this kernel, so a slice without it would pass here.
    if any(
        effect_analysis.get_effects(statement).attribute_writes
        for statement in {*selected} - {*slices[-1]}
    ):
        return [selected, *slices]
    return [*slices, selected]


def _is_repeatable(statement: Statement, name: str) -> bool:
    """Return False if `statement` only uses `name`, displays something or uses reflection."""
    return name in statement.bound_names or not (
        name in statement.read_names | statement.deferred_names
        or statement.called_names & _INTERACTIVE_CALLS
        or effect_analysis.get_effects(statement).uses_reflection
    )
