"""Rewrite an answer so that a hook sees, and may replace, the value of each subexpression."""

import ast
import copy
import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from rnnlab.checks.fault_localization.data_flow import (
    IN_PLACE_NAME,
    Computation,
    DependenceGraph,
    Role,
)

HOOK_NAME, NOTE_NAME, ACTIVE_NAME = "__hook__", "__note__", "__active__"
_NOTED_NODES = ast.BinOp, ast.Call
MAX_SOURCE_LENGTH = 20_000  # characters in a cell
# An answer is rerun many times with wrong values, so it must have no effect outside itself.
_PURE_PACKAGES = {
    *("builtins", "collections", "copy", "functools", "heapq", "itertools", "math", "numpy"),
    *("operator", "rnnlab", "scipy", "typing"),
}
_IMPURE_NAMES = {
    *("open", "input", "breakpoint", "exec", "eval", "globals", "setattr", "__import__"),
    *("display", "save", "savez", "savez_compressed", "savetxt", "tofile", "dump", "seterr"),
    *("memmap", "random", "check", "train"),
}


class InstrumentationError(Exception):
    """The answer is not made of plain functions whose only effect is their result."""


@dataclass(eq=False, repr=False)
class Site:
    """A subexpression, `node`, that the hook sees as `index`."""

    index: int
    node: ast.expr
    parent: ast.AST
    computation: Computation
    switch: int  # the hook sees the site while this is in the active set
    operands: list["Site"] = field(default_factory=list)  # its child expressions, in order

    @property
    def is_root(self) -> bool:
        """Whether this is the whole of its computation."""
        return self.node is self.computation.node

    @property
    def is_noted(self) -> bool:
        """Whether its values are noted even while its switch is off."""
        return self.is_root or isinstance(self.node, _NOTED_NODES)


class InstrumentedAnswer:
    """The function `name` of the cell `source`, with the cell's helpers, on a copy of `namespace`.

    The caller sets three `globals`: ACTIVE_NAME to a set of switches, HOOK_NAME to a function of a
    site's index and value, and NOTE_NAME to a function of a value. Both return the value to use.
    """

    def __init__(self, name: str, source: str, namespace: dict[str, Any]) -> None:
        functions = [_Desugarer().visit(node) for node in _parse_functions(name, source)]
        self.graph = DependenceGraph(functions)
        self.globals = _copy_globals(functions, namespace) | {IN_PLACE_NAME: _update_in_place}
        inserter = _HookInserter(self.graph.computations)
        module = ast.Module([inserter.rewrite_node(node) for node in functions], [])
        self.sites = inserter.sites
        self.root_sites = [site for site in self.sites if site.is_root]
        try:
            exec(compile(ast.fix_missing_locations(module), "<answer>", "exec"), self.globals)
        except Exception as error:  # from a decorator, a default value or unusual syntax
            raise InstrumentationError(f"the hooked copy cannot be defined: {error}") from None
        self.function = self.globals[name]


def _parse_functions(name: str, source: str) -> list[ast.FunctionDef]:
    """Return the helpers that the function `name` uses in `source`, and then that function."""
    if len(source) > MAX_SOURCE_LENGTH:
        raise InstrumentationError(f"the cell has over {MAX_SOURCE_LENGTH} characters")
    try:
        nodes = ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body  # without IPython's magics
    except SyntaxError as error:
        raise InstrumentationError(f"the cell does not parse: {error}") from None
    unused = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    if name not in unused:
        raise InstrumentationError(f"the cell has no top-level definition of {name}")
    functions = [unused.pop(name)]
    for function in functions:
        functions += [unused.pop(used) for used in _find_identifiers(function) if used in unused]
    return functions[::-1]


def _find_identifiers(function: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(function):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                yield name
            case ast.Import() | ast.ImportFrom():
                modules = [getattr(node, "module", None) or alias.name for alias in node.names]
                _require_pure_modules(modules)
            case ast.Global():
                raise InstrumentationError(f"{function.name} assigns a global variable")


def _require_pure_modules(module_names: list[str]) -> None:
    if impure := [name for name in module_names if not _is_pure_module(name)]:
        raise InstrumentationError(f"the answer uses {impure[0]}, which may have side effects")


def _is_pure_module(name: str | None) -> bool:
    return str(name).partition(".")[0] in _PURE_PACKAGES


def _copy_globals(functions: list[ast.FunctionDef], namespace: dict[str, Any]) -> dict[str, Any]:
    """Copy the globals that `functions` use, so that reruns cannot change the notebook's."""
    code = compile(ast.Module([*functions], []), "<answer>", "exec")
    global_names = set(_find_global_names(code)) - {function.name for function in functions}
    _require_pure_names(global_names, namespace, set())
    return {
        name: copy.deepcopy(value) if isinstance(value, list | dict | set | np.ndarray) else value
        for name, value in namespace.items()
        if name in global_names
    }


def _find_global_names(code: CodeType) -> Iterator[str]:
    """Yield the globals and the attributes that `code` names."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _find_global_names(constant)


def _require_pure_names(names: set[str], namespace: dict[str, Any], visited: set[str]) -> None:
    """Raise InstrumentationError if `names`, or a helper among them, may have side effects."""
    if impure := names & _IMPURE_NAMES:
        raise InstrumentationError(f"the answer uses {min(impure)}, which may have side effects")
    for name in names & namespace.keys() - visited:
        visited.add(name)
        value = namespace[name]
        if isinstance(value, FunctionType) and not _is_pure_module(value.__module__):
            _require_pure_names(set(_find_global_names(value.__code__)), value.__globals__, visited)
        elif isinstance(value, ModuleType):
            _require_pure_modules([value.__name__])
        elif not isinstance(value, np.ufunc | SimpleNamespace):
            _require_pure_modules([getattr(value, "__module__", None) or type(value).__module__])


def _update_in_place(target: object, result: Any) -> object:
    """Finish an augmented assignment, which changes a mutable `target` itself."""
    with suppress(IndexError):  # an array of no dimensions
        if isinstance(target, np.ndarray | list):
            target[:] = result
            return target
    return result


class _Desugarer(ast.NodeTransformer):
    """Reduces all assignments to plain ones, and removes annotations."""

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        old_value = copy.copy(node.target)
        old_value.ctx = ast.Load()
        result = ast.copy_location(ast.BinOp(copy.deepcopy(old_value), node.op, node.value), node)
        call = ast.Call(ast.Name(IN_PLACE_NAME, ast.Load()), [copy.deepcopy(old_value), result], [])
        return ast.fix_missing_locations(ast.copy_location(ast.Assign([node.target], call), node))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return ast.copy_location(plain, node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node


class _HookInserter:
    """Builds a hooked copy of each statement, and lists the sites.

    Each computation is written twice. One copy hooks every subexpression. The other, which runs
    unless the computation is active, only notes what each operation and call gives.
    """

    def __init__(self, computations: list[Computation]) -> None:
        self.sites: list[Site] = []
        self._switch = 0
        self._computations = {item.node: item for item in computations}
        self._variables: dict[ast.stmt, list[Computation]] = {}
        for item in computations:
            if item.role is Role.VARIABLE:
                self._variables.setdefault(item.statement, []).append(item)

    def rewrite_node(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) and node in self._computations:
            return self._rewrite_computation(self._computations[node])
        rewritten = _map_children(node, self.rewrite_node)
        for name in ("body", "orelse"):
            if isinstance(node, ast.stmt) and hasattr(node, name):
                pairs = zip(getattr(node, name), getattr(rewritten, name))
                statements = [[new, *self._hook_variables(old)] for old, new in pairs]
                setattr(rewritten, name, list(itertools.chain(*statements)))
        return rewritten

    def _rewrite_computation(self, computation: Computation) -> ast.expr:
        node, flag = computation.node, self._get_next_switch()
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            index = _select_copy(flag, *self._copy_twice(node.slice, node, computation))
            return ast.Subscript(node.value, index, node.ctx)
        if isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        return _select_copy(flag, *self._copy_twice(node, computation.statement, computation))

    def _get_next_switch(self) -> int:
        self._switch += 1
        return self._switch

    def _add_site(self, node: ast.expr, parent: ast.AST, computation: Computation) -> Site:
        self.sites.append(Site(len(self.sites), node, parent, computation, self._switch))
        return self.sites[-1]

    def _copy_twice(
        self, node: ast.expr, parent: ast.AST, computation: Computation
    ) -> tuple[ast.expr, ast.expr]:
        noted = _build_call(NOTE_NAME, _map_children(_replace_slice(node), _note_operations))
        return self._hook_expression(node, parent, computation, []), noted

    def _hook_expression(
        self, node: Any, parent: ast.AST, computation: Computation, operands: list[Site]
    ) -> Any:
        computation = self._computations.get(node, computation)
        if not _has_value(node):
            return _map_children(
                node, lambda n: self._hook_expression(n, node, computation, operands)
            )
        operands.append(site := self._add_site(node, parent, computation))
        hooked = _map_children(
            node, lambda child: self._hook_expression(child, node, computation, site.operands)
        )
        return _build_call(HOOK_NAME, ast.Constant(site.index), _replace_slice(hooked))

    def _hook_variables(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        for computation in self._variables.get(statement, ()):
            switch = self._get_next_switch()
            site = self._add_site(computation.node, statement, computation)
            name = ast.unparse(site.node)
            condition = f"{switch} in {ACTIVE_NAME} and {name!r} in locals()"
            yield ast.parse(f"if {condition}: {name} = {HOOK_NAME}({site.index}, {name})").body[0]


def _note_operations(node: ast.AST) -> ast.AST:
    noted = _map_children(node, _note_operations)
    return _build_call(NOTE_NAME, noted) if isinstance(node, _NOTED_NODES) else noted


def _map_children(node: ast.AST, function: Callable[[ast.AST], ast.AST]) -> Any:
    """Return a copy of `node` with `function` applied to each child, other than in an f-string."""
    if not node._fields or isinstance(node, ast.JoinedStr):
        return node

    def map_field(value: object) -> object:
        if isinstance(value, list):
            return list(map(map_field, value))
        return function(value) if isinstance(value, ast.AST) else value

    fields = {name: map_field(value) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**fields), node)


def _has_value(node: ast.AST) -> bool:
    is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    return isinstance(node, ast.expr) and not is_target and not isinstance(node, ast.Starred)


def _replace_slice(node: ast.expr) -> ast.expr:
    """Write `a:b` as `slice(a, b)`, which is valid outside square brackets."""
    if isinstance(node, ast.Tuple):
        return ast.Tuple(list(map(_replace_slice, node.elts)), ast.Load())
    if not isinstance(node, ast.Slice):
        return node
    bounds = node.lower, node.upper, node.step
    return _build_call("slice", *(bound or ast.Constant(None) for bound in bounds))


def _select_copy(flag: int, hooked: ast.expr, noted: ast.expr) -> ast.expr:
    is_active = ast.Compare(ast.Constant(flag), [ast.In()], [ast.Name(ACTIVE_NAME, ast.Load())])
    return ast.IfExp(is_active, hooked, noted)


def _build_call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
