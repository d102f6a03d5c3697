"""The static dependence graph of an answer's functions."""

import ast
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

IN_PLACE_NAME = "__in_place__"  # `a += b` is rewritten as `a = __in_place__(a, a + b)`
_JUMPS = (ast.Break, ast.Continue, ast.Return)


class Role(Enum):
    """What a computation is for."""

    VALUE = auto()  # an expression that is assigned, appended or returned
    CONTAINER = auto()  # a display or a call that only collects other computations
    CONTROL = auto()  # a condition, an iterable, or the subscript that an assignment writes to
    VARIABLE = auto()  # a variable just after the loop, call or unpacking that changed it


@dataclass(eq=False, repr=False)
class Computation:
    """A vertex of the graph: the expression `node`, in or just after `statement`."""

    node: ast.expr
    statement: ast.stmt
    role: Role
    dependencies: set["Computation"] = field(default_factory=set)

    @property
    def is_after_loop(self) -> bool:
        """Whether this is a variable as a loop leaves it, which no single line computes."""
        return self.role is Role.VARIABLE and isinstance(self.statement, ast.For | ast.While)

    @property
    def is_address(self) -> bool:
        """Whether this is the subscript that an assignment writes to."""
        return isinstance(getattr(self.node, "ctx", None), ast.Store)

    @property
    def is_returned(self) -> bool:
        """Whether this is in a return statement."""
        return isinstance(self.statement, ast.Return)

    @property
    def is_allocation(self) -> bool:
        """Whether this only creates an array of one constant, to be filled later."""
        name = getattr(getattr(self.node, "func", None), "attr", "")
        return name.removesuffix("_like") in ("zeros", "ones", "empty", "full")


_Definitions: TypeAlias = dict[str, frozenset[Computation]]  # that reach a point, by variable


class DependenceGraph:
    """The `computations` of `functions` in source order. The last function is the answer."""

    def __init__(self, functions: list[ast.FunctionDef]) -> None:
        self._computations: dict[tuple[ast.AST, str], Computation] = {}
        self._definitions: _Definitions = {}
        self._controls: frozenset[Computation] = frozenset()
        self._returned: set[Computation] = set()
        self._local_names: set[str] = set()
        self._view_bases: dict[str, str] = {}
        self._is_in_loop = False
        for function in functions * 2:  # a helper may call one that is defined later
            self._visit_function(function)
        self.results = self._definitions[functions[-1].name]
        self.computations = list(self._computations.values())

    def find_live(self, replaced: Collection[Computation] = ()) -> set[Computation]:
        """Return the computations that reach the result other than through `replaced`."""
        return find_upstream(self.results, replaced)

    def find_exclusive_inputs(
        self, target: Computation, replaced: Collection[Computation]
    ) -> set[Computation]:
        """Return `target` and what reaches the result only through it, or through `replaced` too.

        An unpacked expression counts as soon as one of its variables does.
        """
        inputs = find_upstream([target], replaced) - self.find_live({target, *replaced})
        variables = [item for item in inputs if item.role is Role.VARIABLE]
        return inputs.union(*(item.dependencies for item in variables if not item.is_after_loop))

    def find_consumers(self, source: Computation) -> set[Computation]:
        """Return the computations that use `source`, directly or through variables and displays."""
        carriers, consumers = {source}, set[Computation]()
        for computation in self.computations * 2:
            if computation.dependencies & carriers and computation not in carriers:
                is_carrier = computation.role in (Role.VARIABLE, Role.CONTAINER)
                (carriers if is_carrier else consumers).add(computation)
        return consumers

    def _visit_function(self, function: ast.FunctionDef) -> None:
        outer = self._definitions, self._controls, self._returned, self._local_names
        parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        calls = frozenset(item for item in self._computations.values() if _calls(item, function))
        self._definitions = self._definitions | dict.fromkeys(parameters, calls)
        self._returned, self._local_names = set(), parameters | _find_names(function, ast.Store)
        self._visit_block(function.body)
        # A function that returns nothing is called for what it changes.
        changes = (new - outer[0].get(name, set()) for name, new in self._definitions.items())
        results = frozenset(self._returned or frozenset().union(*changes))
        self._definitions, self._controls, self._returned, self._local_names = outer
        self._definitions[function.name] = results

    def _visit_block(self, statements: list[ast.stmt]) -> None:
        controls = self._controls
        for statement in statements:
            self._visit_statement(statement)
        self._controls = controls

    def _visit_statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.FunctionDef():
                self._visit_function(statement)
            case ast.Return(value=ast.expr() as value):
                self._returned.add(self._add_expression(value, statement))
            case ast.Assign(targets=targets, value=value):
                self._visit_assignment(statement, targets, value)
            case ast.Expr(value=ast.Call() as call):
                computation = self._add_expression(call, statement)
                for name in self._find_modified_names(call):
                    self._define_partly(name, {computation}, statement)
            case ast.If():
                self._visit_conditional(statement)
            case ast.For() | ast.While():
                self._visit_loop(statement)
            case ast.With(body=body) | ast.Try(body=body):
                self._visit_block(body)

    def _visit_assignment(
        self, statement: ast.stmt, targets: list[ast.expr], value: ast.expr
    ) -> None:
        computation = self._add_expression(value, statement)
        pairs = [(target, computation) for target in targets]
        match targets, value:
            case [ast.Tuple(elts=parts)], ast.Tuple(elts=values) if len(parts) == len(values):
                pairs = [(part, self._computations[v, ""]) for part, v in zip(parts, values)]
        for target, source in pairs:
            self._assign_target(target, source, statement)
        if _is_in_place(value) and (base := self._view_bases.get(get_base_name(targets[0]))):
            self._define_partly(base, {computation}, statement)
        elif not _is_in_place(value):
            self._record_view(targets[0], value)

    def _record_view(self, target: ast.expr, source: ast.expr) -> None:
        """Note that a write to `target`, a row or a slice of `source`, changes `source` too."""
        if isinstance(target, ast.Name):
            base = get_base_name(source)
            is_view = base in self._definitions and base != target.id
            self._view_bases[target.id] = base if is_view else ""

    def _assign_target(self, target: ast.expr, source: Computation, statement: ast.stmt) -> None:
        match target:
            case ast.Name(id=name):
                self._definitions[name] = frozenset({source})
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                for part in parts:
                    self._assign_target(part, source, statement)
                    if isinstance(part, ast.Name) and isinstance(statement, ast.Assign):
                        self._add_variable(part.id, statement)
            case ast.Starred(value=value):
                self._assign_target(value, source, statement)
            case _ if name := get_base_name(target):
                address = self._add_expression(target, statement, Role.CONTROL)
                for changed in filter(None, (name, self._view_bases.get(name))):
                    self._define_partly(changed, {source, address}, statement)

    def _visit_conditional(self, statement: ast.If) -> None:
        controls, before = self._controls, dict(self._definitions)
        self._controls |= {self._add_expression(statement.test, statement, Role.CONTROL)}
        self._visit_block(statement.body)
        after_body, self._definitions = self._definitions, before
        self._visit_block(statement.orelse)
        self._merge_definitions(after_body)
        if not any(isinstance(node, _JUMPS) for node in ast.walk(statement)):
            self._controls = controls  # otherwise it also controls the rest of the block

    def _visit_loop(self, loop: ast.For | ast.While) -> None:
        outer, before = (self._controls, self._is_in_loop), dict(self._definitions)
        self._is_in_loop = True
        for _ in range(2):  # the second pass adds what one iteration passes to the next
            header = loop.iter if isinstance(loop, ast.For) else loop.test
            self._controls |= {control := self._add_expression(header, loop, Role.CONTROL)}
            if isinstance(loop, ast.For):
                self._assign_target(loop.target, control, loop)
                self._record_view(loop.target, loop.iter)
            for statement in loop.body:  # not as a block: a `break` controls later iterations
                self._visit_statement(statement)
            self._merge_definitions(before)
        self._controls, self._is_in_loop = outer
        self._visit_block(loop.orelse)
        for name, definitions in list(self._definitions.items()):
            if definitions != before.get(name):
                self._add_variable(name, loop)

    def _merge_definitions(self, other: _Definitions) -> None:
        for name, definitions in other.items():
            self._definitions[name] = definitions | self._definitions.get(name, frozenset())

    def _define_partly(self, name: str, sources: set[Computation], statement: ast.stmt) -> None:
        self._merge_definitions({name: frozenset(sources)})
        if not self._is_in_loop:
            self._add_variable(name, statement)

    def _find_modified_names(self, call: ast.Call) -> list[str]:
        """Return what `call` may change: its object, or else its first argument, and `out`."""
        if isinstance(call.func, ast.Name):  # a helper, which may also change what it closes over
            statements = [item.statement for item in self._definitions.get(call.func.id, ())]
            used_names = {name for item in statements for name in _find_names(item, ast.Load)}
            names = [*map(get_base_name, call.args), *sorted(used_names)] if statements else []
        elif (owner := get_base_name(call.func)) in self._definitions:
            names = [owner]
        else:
            outputs = [item.value for item in call.keywords if item.arg == "out"]
            names = [*map(get_base_name, outputs or call.args[:1])]
        return [name for name in names if name in self._definitions]

    def _add_variable(self, name: str, statement: ast.stmt) -> None:
        if name in self._local_names:
            node = ast.copy_location(ast.Name(name, ast.Load()), statement)
            computation = Computation(node, statement, Role.VARIABLE)
            computation = self._computations.setdefault((statement, name), computation)
            computation.dependencies |= self._definitions[name] - {computation}
            self._definitions[name] = frozenset({computation})

    def _add_expression(
        self, node: ast.expr, statement: ast.stmt, role: Role = Role.VALUE
    ) -> Computation:
        parts = _list_parts(node) if role is Role.VALUE else []
        dependencies = {self._add_expression(part, statement) for part in parts}
        computation = Computation(node, statement, Role.CONTAINER if parts else role)
        computation = self._computations.setdefault((node, ""), computation)
        names = set() if _is_in_place(node) else _find_names(node, ast.Load, excluded=parts)
        computation.dependencies.update(
            dependencies, self._controls, *(self._definitions.get(name, ()) for name in names)
        )
        return computation


def find_upstream(
    computations: Iterable[Computation], boundary: Collection[Computation] = ()
) -> set[Computation]:
    """Return `computations` and all that they depend on, without passing through `boundary`."""
    visited, pending = set[Computation](), list(computations)
    while pending:
        if (computation := pending.pop()) not in visited and computation not in boundary:
            visited.add(computation)
            pending += computation.dependencies
    return visited


def measure_distances(starts: list[Computation]) -> dict[Computation, int]:
    """Return how many values lie between `starts` and each computation upstream of them."""
    distances, pending = dict.fromkeys(starts, 0), deque(starts)
    while pending:
        distance = distances[computation := pending.popleft()]
        for source in computation.dependencies:
            length = distance + (source.role in (Role.VALUE, Role.CONTROL))
            if length < distances.get(source, length + 1):
                distances[source] = length
                pending.append(source)
    return distances


def _list_parts(node: ast.expr) -> list[ast.expr]:
    """Return the expressions that `node` collects without computing anything from them."""
    match node:
        case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Dict(values=parts):
            pass
        case ast.Call(args=[_, value]) if _is_in_place(node):
            parts = [value]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if (
            name in ("dict", "append", "insert") and get_base_name(node.func) != "np"
        ) or name.endswith("Cache"):
            parts = [*node.args, *(keyword.value for keyword in node.keywords)]
        case _:
            parts = []
    return [] if any(isinstance(part, ast.Starred) for part in parts) else parts


def _calls(computation: Computation, function: ast.FunctionDef) -> bool:
    return function.name in _find_names(computation.node, ast.Load)


def _is_in_place(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == IN_PLACE_NAME


def _walk_nodes(node: ast.AST, excluded: Collection[ast.AST]) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if child not in excluded and not isinstance(child, ast.FunctionDef):
            yield from _walk_nodes(child, excluded)


def _find_names(
    node: ast.AST, context: type[ast.expr_context], excluded: Collection[ast.AST] = ()
) -> set[str]:
    nodes = _walk_nodes(node, excluded)
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def get_base_name(node: ast.expr) -> str:
    """Return `a` for an expression such as `a[i].b`, or an empty string if it has no such name."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
