"""Find every statement of a notebook that can affect a function.

`program_slicing` follows assignments only. This analysis is conservative: it also follows
mutation, aliases, `global`, attribute assignment and reflection, and selects a statement when in
doubt.
"""

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rnnlab.answer_store.program_slicing import (
    MAX_WORK,
    Statement,
    build_symbol_table,
    walk_nested_symbols,
)

_RANDOM_STATE = "<random state>"  # stands for the global generators of NumPy and Python
# Names and attributes through which code can read or write any global, or reconfigure Python.
_REFLECTION_NAMES = {"eval", "exec", "get_ipython", "globals", "locals", "vars", "__builtins__"}
_REFLECTION_ATTRIBUTE_PATTERN = re.compile(
    r"__(?!(class|doc|file|init|len|module|name|path|qualname|version)__)\w+__"
    r"|f_(globals|locals|builtins)|cell_contents|modules|setrecursionlimit|user_ns"
)
_REFLECTION_MODULES = {"__main__", "builtins", "gc", "unittest"}
# Modules and functions whose results depend on the machine or on settings of the process.
_ENVIRONMENT_MODULES = {"decimal", "glob", "importlib", "os", "pathlib", "platform"}
_ENVIRONMENT_ATTRIBUTE_PATTERN = re.compile(
    r"__version__|argv|geterr|get_printoptions|platform|suppress|version|version_info"
)
# Common uses of reflection that change nothing: a task's check, and the tests for Colab.
_HARMLESS_REFLECTION_PATTERN = re.compile(
    r"""(check\(["']\w+["'], )globals\(\)"""
    r"""|(["'] (?:not )?in )(?:sys\.modules|str\(get_ipython\(\)\))"""
)
_HISTORY_NAME_PATTERN = re.compile(r"_{1,3}|_\d+|Out")


class Effects(NamedTuple):
    """What a statement may do, when it runs or when a function that it defines is called."""

    global_writes: frozenset[str]  # assigned under a `global` declaration
    attribute_reads: frozenset[str]
    attribute_writes: frozenset[str]
    imports: frozenset[str]  # top-level package names
    is_stateless: bool  # it binds only library modules, plain functions and immutable values
    is_stub: bool  # it defines a function that only raises NotImplementedError
    uses_reflection: bool
    uses_environment: bool  # its result may differ between machines, with no exception to show it


class Selection(NamedTuple):
    """The result of `select_statements`."""

    indexes: list[int]
    is_stateless: bool  # every selected statement is, so only the last definitions matter
    uses_reflection: bool  # so any other statement may matter too


def select_statements(
    program: Sequence[Statement], names: Iterable[str], is_user_module: Callable[[str], bool]
) -> Selection:
    """Select the statements of `program` that can affect the values of `names`.

    `is_user_module` tells whether a package is the student's own, whose import may do anything.
    """
    effects = [get_effects(statement) for statement in program]
    used_names, used_attributes, stateful_names = set(names), set[str](), set[str]()
    selected: set[int] = set()
    uses_reflection, is_stateless, previous_size, work = False, True, -1, 0
    while previous_size < (size := len(selected) + len(stateful_names)):
        previous_size, work = size, work + len(program)
        if work > MAX_WORK:
            return Selection(list(range(len(program))), False, True)
        for index, (statement, effect) in enumerate(zip(program, effects)):
            references = _get_references(statement, effect)
            imports_user_module = any(map(is_user_module, effect.imports))
            is_reflective = effect.uses_reflection or (
                imports_user_module and "*" in statement.bound_names
            )
            has_state = is_reflective or imports_user_module or bool(references & stateful_names)
            if not (
                index in selected
                or has_state
                or "*" in statement.bound_names
                or (statement.bound_names | effect.global_writes | effect.attribute_writes)
                & used_names
                or effect.attribute_writes & used_attributes
            ):
                continue
            selected.add(index)
            used_names |= references | statement.bound_names
            used_attributes |= effect.attribute_reads
            uses_reflection |= is_reflective
            stateful_names |= references & {_RANDOM_STATE}
            if has_state or not effect.is_stateless:
                is_stateless = False
                stateful_names |= statement.bound_names | effect.global_writes
    return Selection(sorted(selected), is_stateless, uses_reflection)


def _get_references(statement: Statement, effects: Effects) -> frozenset[str]:
    references = statement.read_names | statement.deferred_names
    if "random" in references or "random" in effects.attribute_reads:
        return references | {_RANDOM_STATE}
    # `check` looks the function up by its name, and calls it.
    return references.union(get_checked_names(statement.source))


def get_checked_names(source: str) -> list[str]:
    """Return the name of each task that `source` passes to `rnnlab.check`."""
    return re.findall(r"""check\(\s*["'](\w+)["']""", source)


@lru_cache(maxsize=1024)
def get_effects(statement: Statement) -> Effects:
    """Return a conservative estimate of what `statement` may do."""
    source = _HARMLESS_REFLECTION_PATTERN.sub(r"\1\2dict()", statement.source)
    tree = ast.parse(source)
    names = {name for name in statement.read_names | statement.deferred_names if name in source}
    attribute_reads, attribute_writes, imports = set[str](), set[str](), set[str]()
    uses_reflection = bool(names & _REFLECTION_NAMES) or any(
        map(_HISTORY_NAME_PATTERN.fullmatch, names - statement.bound_names)
    )
    handles_exceptions = False
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(_, name, ast.Load()) | ast.Call(
                ast.Name("getattr" | "hasattr"), [_, ast.Constant(str(name)), *_]
            ):
                attribute_reads.add(name)
            case ast.Attribute(_, name) | ast.Call(
                ast.Name("setattr" | "delattr"), [_, ast.Constant(str(name)), *_]
            ):
                attribute_writes.add(name)
            case ast.Call(ast.Name("__import__"), [ast.Constant(str(name)), *_]):
                imports.add(name)
            case ast.Call(ast.Name("setattr" | "delattr" | "__import__")):
                uses_reflection = True
            case ast.Import(aliases):
                imports.update(alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases):
                imports.add(module or "")
                attribute_reads.update(alias.name for alias in aliases)
            case ast.ExceptHandler():
                handles_exceptions = True
    packages = frozenset(name.partition(".")[0] for name in imports)
    attributes = attribute_reads | attribute_writes
    global_writes = frozenset(
        symbol.get_name()
        for symbol in walk_nested_symbols(build_symbol_table(source))
        if symbol.is_declared_global()
    )
    return Effects(
        global_writes,
        frozenset(attribute_reads),
        frozenset(attribute_writes),
        packages,
        is_stateless=all(map(_is_stateless, tree.body)) and not (global_writes or attribute_writes),
        is_stub=all(map(_is_stub, tree.body)),
        uses_reflection=uses_reflection
        or bool(packages & _REFLECTION_MODULES)
        or any(map(_REFLECTION_ATTRIBUTE_PATTERN.fullmatch, attributes)),
        uses_environment=handles_exceptions
        or bool(packages & _ENVIRONMENT_MODULES)
        or any(map(_ENVIRONMENT_ATTRIBUTE_PATTERN.fullmatch, attributes)),
    )


def _is_stateless(node: ast.AST) -> bool:
    """Return whether `node` calls nothing as it runs, and creates no object that can change."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Constant() | ast.Name():
            return True
        case ast.FunctionDef(args=arguments, decorator_list=[]) | ast.Lambda(args=arguments):
            defaults = [*arguments.defaults, *filter(None, arguments.kw_defaults)]
            return all(map(_is_stateless, defaults))
        case (
            ast.Assign() | ast.Tuple() | ast.BinOp() | ast.UnaryOp() | ast.Attribute(ctx=ast.Load())
        ):
            children = ast.iter_child_nodes(node)
            return all(_is_stateless(child) for child in children if isinstance(child, ast.expr))
    return False


def _is_stub(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(
            body=[ast.Raise(error)] | [ast.Expr(ast.Constant()), ast.Raise(error)],
            decorator_list=[],
        ):
            return error is not None and ast.unparse(error).startswith("NotImplementedError")
    return False
