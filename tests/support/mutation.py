"""Mechanical mutants of the reference answers.

cosmic-ray changes operators, comparisons, numbers and loops. It knows nothing of arrays, so the
bugs typical of array code are added here: a wrong variable, a lost transpose, term or call.
"""

import ast
import copy
import inspect
import warnings
from typing import NamedTuple

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

from rnnref.tasks import TASKS

OPERATORS = [get_operator(name) for name in sorted(operator_names())]
FUNCTION_SWAPS = {
    "sum": "mean",
    "max": "min",
    "tanh": "sin",
    "cumprod": "cumsum",
    "zeros_like": "ones_like",
}
FUNCTION_SWAPS |= {
    "zeros": "ones",
    "ones_like": "zeros_like",
    "stack": "concatenate",
    "append": "extend",
}


class Mutant(NamedTuple):
    task: str
    change: str  # the changed lines, which name it in equivalent_mutants.toml
    source: str


def generate_mutants(task, answer=None):
    """Yield each mutant that compiles of `answer`, by default the reference function of `task`."""
    function = ast.parse(inspect.getsource(answer or TASKS[task].function)).body[0]
    arguments = [argument.arg for argument in function.args.args]
    body = ast.unparse(function.body[bool(ast.get_docstring(function)) :]) + "\n"
    original = body.splitlines()
    for text in sorted({*_apply_cosmic_ray(body), *_apply_array_mutations(body, arguments)}):
        try:
            lines = ast.unparse(ast.parse(text)).splitlines()
            source = f"def {task}({', '.join(arguments)}):\n" + "".join(
                f" {line}\n" for line in lines
            )
            with warnings.catch_warnings(action="ignore"):
                compile(source, "<mutant>", "exec")
        except SyntaxError:
            continue
        changes = [new.strip() for old, new in zip(original, lines) if old != new]
        if changes:
            removed = [old.strip() for old, new in zip(original, lines) if new.strip() == "pass"]
            yield Mutant(task, f"without: {removed[0]}" if removed else "; ".join(changes), source)


def _apply_cosmic_ray(body):
    for operator in (factory() for factory in OPERATORS if not factory.arguments()):
        occurrence = 0
        while (text := mutate_code(body, operator, occurrence)) is not None:
            yield text
            occurrence += 1


def _apply_array_mutations(body, arguments):
    tree = ast.parse(body)
    nodes = list(ast.walk(tree))
    stored = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    keys = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    fields = {n.attr for n in nodes if ast.unparse(n).startswith("cache.") and hasattr(n, "attr")}
    for index, node in enumerate(nodes):
        assigned_names = {name.id for name in stored if name.lineno < getattr(node, "lineno", 0)}
        for replacement in _generate_replacements(
            node, {*arguments, *assigned_names}, keys, fields
        ):
            changed = copy.deepcopy(tree)
            target = list(ast.walk(changed))[index]
            yield ast.unparse(_NodeReplacer(target, replacement).visit(changed))


def _generate_replacements(node, variables, keys, fields):
    match node:
        case ast.Name(id="sigmoid"):
            yield ast.parse("np.tanh", mode="eval").body
        case ast.Name(id=name, ctx=ast.Load()) if name in variables:
            yield from (ast.Name(other) for other in variables - {name})
        case ast.Constant(value=str(key)):
            yield from (ast.Constant(other) for other in keys - {key})
        case ast.Attribute(value=value, attr="T"):
            yield value
        case ast.Attribute(value=value, attr=name) if name in fields:
            yield from (ast.Attribute(value, other) for other in fields - {name})
        case ast.Attribute(value=value, attr=name) if name in FUNCTION_SWAPS:
            yield ast.Attribute(value, FUNCTION_SWAPS[name])
        case ast.BinOp(left=left, op=op, right=right):
            yield from (left, right)
            if not isinstance(op, ast.Add | ast.Mult):
                yield ast.BinOp(right, op, left)
        case (
            ast.Call(args=[operand])
            | ast.Subscript(value=operand, slice=ast.Slice(), ctx=ast.Load())
        ):
            yield operand
        case ast.AugAssign(target=target, value=value):
            yield ast.Assign([target], value, lineno=0)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        yield ast.Pass()


class _NodeReplacer(ast.NodeTransformer):
    def __init__(self, target, replacement):
        self.target, self.replacement = target, replacement

    def visit(self, node):
        return self.replacement if node is self.target else self.generic_visit(node)
