"""A notebook as a list of statements, from which those that define a name can be selected.

A *slice* follows assignments only, and suffices for nearly every correct answer. An *extraction*
holds every statement that could have an effect, and is computed only after a failure.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from rnncourse.submissions.code_extraction import newer_syntax
from rnncourse.submissions.code_extraction.supporting_files import SupportingFiles
from rnncourse.submissions.code_extraction.uncertainty import Uncertainty
from rnncourse.submissions.notebook_parser import Cell, get_text, parse_document
from rnnlab.answer_store.effect_analysis import get_checked_names, get_effects, select_statements
from rnnlab.answer_store.program_slicing import (
    Statement,
    list_slices,
    parse_statements,
    slice_program,
)
from rnnlab.checks.stored_formats import parse_saved_fraction

# These statements start every set-up cell, and do nothing where rnnlab is installed.
_BOOTSTRAP_PREFIXES = ("from importlib.util import find_spec as _find", "if not _find('rnnlab'):")


class Experiments(NamedTuple):
    """The experiment cells of the released notebook."""

    cell_ids: frozenset[str] = frozenset()
    statements: frozenset[Statement] = frozenset()


class Extraction(NamedTuple):
    """Every statement that can affect a function, and how far a failure of them can be trusted."""

    statements: tuple[Statement, ...]
    is_stateless: bool = True  # they are only imports, plain functions and immutable constants
    uncertainty: Uncertainty | None = None  # why they may not do what the notebook did
    uses_environment: bool = False
    redefined_name: str = ""  # a helper whose value depends on the order in which cells were run
    all_statements: tuple[Statement, ...] = ()  # of the notebook so far, to try if uncertain


class NotebookProgram:
    """The assignment's `setup_code`, followed by the code in a notebook's `cells`.

    `files` were submitted with the notebook, which was saved with `python_version`.
    """

    def __init__(
        self,
        setup_code: str,
        cells: list[Cell],
        files: Mapping[str, bytes],
        experiments: Experiments | None = None,
        python_version: tuple[int, ...] = (),
    ) -> None:
        self.setup, self.python_version = parse_statements(setup_code), python_version
        self.supporting_files = SupportingFiles(files)
        self._cells, self._experiments = cells, experiments or Experiments()
        self._statements = list(self.setup)
        self._skipped: dict[int, Uncertainty] = {}  # indexes into _statements that never run
        self._cell_ends: list[int] = []  # the number of statements up to the end of each cell
        self._syntax_errors: list[tuple[str, SyntaxError]] = []  # each with its cell's source
        for cell in cells:
            if cell.cell_type == "code" and not self.supporting_files.add_written_file(cell.source):
                self._add_cell(cell)
            self._cell_ends.append(len(self._statements))
        self.statements = self._get_runnable(range(len(self._statements)))  # that grading can run

    def iterate_slices(self, name: str) -> Iterator[tuple[Statement, ...]]:
        """Yield the slices for `name`: at its check, at its definition, and at the end.

        The first is what running the notebook from the top would test. The second is unaffected by
        scratch cells in between, and the third finds an answer that was written further down. The
        last two are repeated as if nothing had rebound a name of the set-up cell, such as np.
        Several of them are usually equal.
        """
        ends = self._find_prefix_lengths(name)
        for end in ends:  # lazily, since the first usually passes
            yield from list_slices(self._get_runnable(range(end)), name)
        setup_names = collect_bound_names(self.setup)
        for end in ends[-2:]:
            kept = [s for s in self._get_runnable(range(end)) if not s.bound_names & setup_names]
            yield from list_slices([*self.setup, *kept], name)

    def slice_statements(self, names: Iterable[str]) -> tuple[Statement, ...]:
        """Return the slice for `names` at the notebook's end."""
        return tuple(slice_program(self.statements, names))

    def extract_task(self, name: str) -> Iterator[Extraction]:
        """Yield all that can affect the task `name` at its check, and at the notebook's end."""
        ends = self._find_prefix_lengths(name)
        for end in dict.fromkeys([ends[0], ends[-1]]):
            yield self._extract_statements([name], end, ends[0])

    def extract_names(self, names: list[str]) -> Extraction:
        """Return all that can affect `names` at the notebook's end."""
        return self._extract_statements(names, len(self._statements), len(self._statements))

    def format_code(self, statements: Iterable[Statement]) -> str:
        """Return the source of `statements` for the feedback, without the set-up cell's."""
        return "\n\n".join(item.source for item in statements if item not in self.setup)

    def find_cell_source(self, name: str, statements: Iterable[Statement]) -> str:
        """Return the cell that holds the last of `statements` that defines `name`, or ""."""
        sources = [item.source for item in statements if _has_definition(item.source, name)]
        cells = (cell.source for cell in self._cells[::-1] if cell.cell_type == "code")
        return next((cell for cell in cells if sources and sources[-1] in cell), "")

    def find_syntax_error(self, name: str) -> tuple[str, SyntaxError] | None:
        """Return the source and error of the last cell that would define `name` if it parsed."""
        candidates = reversed(self._syntax_errors)
        return next((pair for pair in candidates if _has_definition(pair[0], name)), None)

    def has_inactive_definition(self, name: str) -> bool:
        """Return whether `name` is defined in a text cell or a comment, as after some exports."""
        pattern = re.compile(rf"(?m)^[#\s]*def[ \t]+{name}\(")
        return not self.find_syntax_error(name) and any(
            pattern.search(cell.source) for cell in self._cells
        )

    def find_saved_fraction(self, name: str) -> float | None:
        """Return the best fraction of the points that a saved check of `name` shows, if any does.

        Saved output can be forged, so it never earns points.
        """
        texts = ("".join(get_text(item, "text") for item in cell.outputs) for cell in self._cells)
        fractions = (parse_saved_fraction(text, name) for text in texts)
        return max((fraction for fraction in fractions if fraction is not None), default=None)

    def _add_cell(self, cell: Cell) -> None:
        try:
            statements = parse_statements(cell.source)
        except SyntaxError as error:
            self._syntax_errors.append((cell.source, error))
            if newer_syntax.may_need_newer_python(cell, self.python_version):
                self._skipped[len(self._statements)] = Uncertainty.NEWER_SYNTAX
                self._statements.append(newer_syntax.approximate_statement(cell.source))
            return
        for statement in statements:
            if statement.trains_model or (
                statement.source.startswith("if ")
                and (
                    cell.id in self._experiments.cell_ids
                    or statement in self._experiments.statements
                )
            ):
                self._skipped[len(self._statements)] = Uncertainty.TRAINING
            self._statements.append(statement)

    def _get_runnable(self, indexes: Iterable[int]) -> list[Statement]:
        return [self._statements[index] for index in indexes if index not in self._skipped]

    def _find_prefix_lengths(self, name: str) -> list[int]:
        """Return the statement counts at the check of `name`, at its definition, and at the end."""
        binding_cells = [
            bisect_right(self._cell_ends, index)
            for index, statement in enumerate(self._statements)
            if name in statement.bound_names and index >= len(self.setup)
        ]
        if not binding_cells:
            return [len(self._statements)]
        check_cell = self._find_check_cell(name, binding_cells[0])
        defining_cells = [
            index
            for index in binding_cells
            if index <= check_cell and _has_definition(self._cells[index].source, name)
        ]
        ends = [self._cell_ends[index] for index in [check_cell, *defining_cells[-1:]]]
        return [*ends, len(self._statements)]

    def _find_check_cell(self, name: str, first_index: int) -> int:
        """Return the index of the task's check, or if that was deleted, of its section's end."""
        call_pattern = re.compile(rf"""check\(\s*["']{name}["']""")
        indexes = range(first_index, len(self._cells))
        checks = (index for index in indexes if call_pattern.search(self._cells[index].source))
        prose = (index for index in indexes if self._cells[index].cell_type == "markdown")
        return next(chain(checks, prose), indexes[-1])

    def _extract_statements(self, names: list[str], end: int, check_end: int) -> Extraction:
        """Extract from the first `end` statements. The first `check_end` ran before the check."""
        # Of the released experiments, only what the student's code refers to can matter.
        referenced = set(slice_program(self._statements[:check_end], names))
        candidates = [
            index
            for index, statement in enumerate(self._statements[:end])
            if self._is_relevant(index, names, check_end)
            and (
                statement not in self._experiments.statements
                or (index < check_end and statement in referenced)
            )
        ]
        selection = select_statements(
            [self._statements[index] for index in candidates],
            names,
            self.supporting_files.has_package,
        )
        selected = [candidates[position] for position in selection.indexes]
        sliced = tuple(slice_program(self._get_runnable(selected), names))
        last = self._statements[selected[-1]] if selected else None
        if last and last.bound_names == {*names} and get_effects(last).is_stub:
            return Extraction(sliced)  # it is still the released stub, and nothing replaces it

        non_checks = [i for i in candidates if not get_checked_names(self._statements[i].source)]
        all_statements = tuple(self._get_runnable(sorted({*selected, *non_checks})))
        if selection.is_stateless:
            statements = sliced
        elif selection.uses_reflection:
            statements = all_statements
        else:
            statements = tuple(self._get_runnable(selected))
        module_statements = self.supporting_files.get_imported_statements(statements)
        return Extraction(
            statements,
            selection.is_stateless,
            self._find_uncertainty(selected, statements, module_statements is None),
            any(get_effects(s).uses_environment for s in [*statements, *(module_statements or ())]),
            self._find_redefined_name(selected, names),
            all_statements,
        )

    def _is_relevant(self, index: int, names: list[str], check_end: int) -> bool:
        statement = self._statements[index]
        if statement.source.startswith(_BOOTSTRAP_PREFIXES):
            return False
        if index >= check_end and self._skipped.get(index) is Uncertainty.TRAINING:
            return not statement.bound_names.isdisjoint(names)
        is_check = statement.source.startswith("rnnlab.check(")
        return not (is_check and get_checked_names(statement.source) == names)

    def _find_uncertainty(
        self, selected: list[int], statements: tuple[Statement, ...], has_ambiguous_module: bool
    ) -> Uncertainty | None:
        for index in selected:
            if index in self._skipped:
                return self._skipped[index]
        if has_ambiguous_module:
            return Uncertainty.AMBIGUOUS_MODULE
        is_exact = all(statement.is_exact for statement in statements)
        uses_ipython = "get_ipython" in collect_used_names(statements)
        return Uncertainty.MAGIC if uses_ipython or not is_exact else None

    def _find_redefined_name(self, selected: list[int], names: list[str]) -> str:
        sources: dict[str, str] = {}
        statements = self._get_runnable(selected)
        helper_names = collect_used_names(statements) - {*names}
        for statement in (item for item in statements if item not in self.setup):
            for name in sorted(statement.bound_names & helper_names):
                if sources.setdefault(name, statement.source) != statement.source:
                    return name
        return ""


def find_experiments(released: object) -> Experiments:
    """Return the cells tagged "experiment" in the notebook document `released`."""
    cells = [cell for cell in parse_document(released).cells if "experiment" in cell.tags]
    statements = NotebookProgram("", cells, {})._statements
    return Experiments(frozenset(cell.id for cell in cells if cell.id), frozenset(statements))


def collect_used_names(statements: Iterable[Statement]) -> set[str]:
    """Return the global names that `statements` read, at once or when a function is called."""
    return {name for item in statements for name in item.read_names | item.deferred_names}


def collect_bound_names(statements: Iterable[Statement]) -> set[str]:
    """Return the global names that `statements` set or change."""
    return {name for item in statements for name in item.bound_names}


def _has_definition(source: str, name: str) -> bool:
    return bool(re.search(rf"\bdef[ \t]+{name}\b", source))
