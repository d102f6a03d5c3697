"""Program slicing: select from a notebook's cells only the statements that a function needs."""

import ast
import re
import symtable
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from rnnlab import magics
from rnnlab.errors import RnnlabError

MAX_WORK = 200_000  # names followed; a long notebook needs a few hundred
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Statement(NamedTuple):
    """A top-level statement, with the global names that it uses."""

    source: str
    bound_names: frozenset[str]  # global names that it sets or changes; "*" for a star import
    read_names: frozenset[str]  # global names that it reads as it runs
    deferred_names: frozenset[str]  # global names that its functions read when they are called
    called_names: frozenset[str]  # what it calls as it runs, by last name: train for rnnlab.train
    is_exact: bool = True  # False if `source` only approximates a magic

    @property
    def trains_model(self) -> bool:
        """Whether it calls `rnnlab.train`."""
        return "train" in self.called_names and "rnnlab.train(" in self.source

    @property
    def runs_script(self) -> bool:
        """Whether it is the translation of `%run`."""
        return "run_script" in self.called_names


@lru_cache(maxsize=64)  # most cells are the same in every notebook of a class
def parse_statements(cell: str) -> tuple[Statement, ...]:
    """Return the top-level statements of `cell`, with its magics translated into plain Python.

    Raises SyntaxError as running the cell in a notebook would.
    """
    with warnings.catch_warnings(action="ignore"):
        try:
            return tuple(_parse_cell(cell))
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(f"Python cannot read it ({type(error).__name__})") from None


def parse_program(cells: Iterable[str]) -> list[Statement]:
    """Return the statements of those `cells` that parse, except any that trains a model."""
    program: list[Statement] = []
    for cell in cells:
        with suppress(SyntaxError):
            program += parse_statements(cell)
    return [statement for statement in program if not statement.trains_model]


def _parse_cell(cell: str) -> Iterator[Statement]:
    try:
        tree = ast.parse(cell)
    except SyntaxError:
        cell = magics.transform_cell(cell)
        tree = ast.parse(cell)
    lines = cell.split("\n")
    for node in tree.body:
        if "get_ipython" not in "".join(lines[node.lineno - 1 : node.end_lineno]):
            yield from _split_statement(node, lines)
        elif (body := magics.get_wrapped_cell(node)) is not None:
            yield from _parse_cell("\n" + body)  # line numbers count the magic's own line
        else:
            nodes, is_exact = magics.expand_magics(node)
            source = "\n".join(map(ast.unparse, nodes))
            for expanded in ast.parse(source).body:
                for statement in _split_statement(expanded, source.split("\n")):
                    yield statement._replace(is_exact=is_exact)


def _split_statement(node: ast.stmt, lines: list[str]) -> Iterator[Statement]:
    """Analyse `node`. `import a, b` gives two statements, since a slice may need only one."""
    nodes = [ast.Import([name]) for name in node.names] if isinstance(node, ast.Import) else [node]
    return (_analyze_statement(part, lines) for part in nodes)


def build_symbol_table(source: str) -> symtable.SymbolTable:
    """Return the symbol table of `source`, which may use IPython's top-level `await`."""
    try:
        return symtable.symtable(source, "<cell>", "exec")
    except SyntaxError:
        return symtable.symtable(re.sub(r"\b(await|async)\b ?", "", source), "<cell>", "exec")


def list_slices(program: Sequence[Statement], name: str) -> Iterator[tuple[Statement, ...]]:
    """Yield the statements that `name` needs: without any `%run`, which may be slow, then with."""
    selected = tuple(slice_program(program, [name]))
    if any(statement.runs_script for statement in selected):
        yield tuple(statement for statement in selected if not statement.runs_script)
    if selected:
        yield selected


def slice_program(program: Sequence[Statement], names: Iterable[str]) -> list[Statement]:
    """Return the statements, in order, that give `names` their values at the end of `program`."""
    binding_indices: dict[str, list[int]] = {}
    for index, statement in enumerate(program):
        for name in statement.bound_names:
            binding_indices.setdefault(name, []).append(index)

    def find_last_bindings(names: Iterable[str], before: int) -> Iterator[int]:
        for name in names:
            if count := bisect_left(binding_indices.get(name, ()), before):
                yield binding_indices[name][count - 1]

    # Each entry is a statement's index, and an index at which its functions may be called.
    pending = [(index, len(program)) for index in find_last_bindings(names, len(program))]
    visited, work = set(), 0
    while pending:
        index, call_index = entry = pending.pop()
        if entry in visited:
            continue
        visited.add(entry)
        statement = program[index]
        work += 1 + len(statement.read_names) + len(statement.deferred_names)
        if work > MAX_WORK:
            raise RnnlabError(
                f"The notebook's statements depend on one another in too many ways: slicing it "
                f"follows more than {MAX_WORK:,} names."
            )
        for dependency in find_last_bindings(statement.read_names, index):
            pending += (
                [(dependency, call_index), (dependency, index)]
                if statement.called_names
                else [(dependency, call_index)]
            )
        pending += [
            (dependency, call_index)
            for dependency in find_last_bindings(statement.deferred_names, call_index)
        ]
    indices = {index for index, _ in visited}.union(binding_indices.get("*", ()) if visited else ())
    return [program[index] for index in sorted(indices)]


def _analyze_statement(node: ast.stmt, lines: list[str]) -> Statement:
    if isinstance(node, _DEFINITIONS):  # kept as typed, with its comments
        start = min(part.lineno for part in [node, *node.decorator_list])
        source = "\n".join(lines[start - 1 : node.end_lineno])
        calls = {""} if node.decorator_list else set()
    else:
        source = ast.unparse(node)
        callees = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
        calls = {getattr(callee, "attr", None) or getattr(callee, "id", "") for callee in callees}
    table = build_symbol_table(source)
    symbols = table.get_symbols()
    bound = {
        symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()
    }
    reads = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    deferred = {symbol.get_name() for symbol in walk_nested_symbols(table) if symbol.is_global()}
    if "run_script" in calls or (isinstance(node, ast.ImportFrom) and node.names[0].name == "*"):
        bound.add("*")
    elif isinstance(node, ast.Assign):
        bound |= set(_find_mutated_names(node))
        reads |= deferred  # a comprehension runs at once
    elif not isinstance(node, (*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.AnnAssign)):
        bound |= set(_find_mutated_names(node))
        reads |= bound | deferred  # `if`, `try` and `+=` may leave an earlier value in force
    return Statement(
        source, frozenset(bound), frozenset(reads), frozenset(deferred), frozenset(calls)
    )


def walk_nested_symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    """Yield the symbols of every scope that is nested in `table`, at any depth."""
    for child in table.get_children():
        yield from child.get_symbols()
        yield from walk_nested_symbols(child)


def _find_mutated_names(node: ast.stmt) -> Iterator[str]:
    """Yield the names in `name[key] = ...`, `name.append(...)` and the like."""
    for part in ast.walk(node):
        match part:
            case (
                ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Attribute(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "update")))
            ):
                yield name
