"""List the small edits that might repair a subexpression, from its syntax and its value."""

import ast
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rnnlab.checks.fault_localization.data_flow import IN_PLACE_NAME, Role, get_base_name
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.patches import Edit

REPLACEMENT_COST, WRAPPER_COST, INSERTION_COST = 1, 2, 3
_MAX_OPERANDS = 30
_MAX_ITEMS = 8  # of a container whose items are swapped or used as operands

_OPERATORS = {
    ast.Add: ["_0 - _1", "_1 - _0", "_0 * _1"],
    ast.Sub: ["_0 + _1", "_1 - _0", "_0 * _1", "_0 / _1"],
    ast.Mult: ["_0 / _1", "_1 / _0", "_0 + _1", "_0 - _1", "_0 @ _1", "_1 @ _0"],
    ast.Div: ["_0 * _1", "_1 / _0", "_0 - _1", "_0 // _1"],
    ast.FloorDiv: ["_0 * _1", "_0 % _1", "-(-_0 // _1)"],
    ast.Mod: ["_0 // _1"],
    ast.MatMult: ["_1 @ _0", "_0 * _1"],
    ast.Pow: ["_0 * _1", "_np.exp(_1)", "_1 ** _0 if _np.size(_0) > 1 or abs(_0) < 9 else None"],
    ast.BitAnd: ["_0 | _1"],
    ast.BitOr: ["_0 & _1"],
}
_COMPARISONS = [f"_0 {operator} _1" for operator in ("<", "<=", ">", ">=", "==", "!=")]
# Functions and methods that are confused with one another.
_FUNCTION_GROUPS = [
    *("sum mean max min prod", "cumsum cumprod", "argmax argmin", "maximum minimum", "std var"),
    *("logaddexp add maximum", "zeros ones", "zeros_like ones_like", "sin cos", "floor ceil"),
    *("exp expm1 log log1p log2 log10", "sqrt square abs sign", "any all", "tril triu"),
    *("hstack vstack concatenate stack", "repeat tile", "append extend", "real abs"),
    *("dot outer multiply", "tanh sigmoid", "keys values", "eigvals eigvalsh svdvals"),
]
_FLOAT_WRAPPERS = [
    *("-_v", "1 - _v", "_v + 1", "_v - 1", "2 * _v", "_v / 2", "1 / _v", "_v ** 2", "abs(_v)"),
    *("_np.sqrt(_v)", "_np.tanh(_v)", "_sigmoid(_v)", "_np.exp(_v)", "_np.log(_v)", "0 * _v"),
    *("1 - _v ** 2", "_v * (1 - _v)"),
]
_REARRANGEMENTS = [
    *("_v.swapaxes(0, 1)", "_v.swapaxes(-1, -2)", "_v[::-1]", "_v[..., ::-1]"),
    *("_np.roll(_v, 1, 0)", "_np.roll(_v, -1, 0)", "_v[..., None]", "_v[None]", "_v[0]"),
]
_TERMS = ["_v + {}", "_v - {}", "_v * {}", "_v / {}"]
_BOUNDS = ["_np.minimum(_v, {})", "_np.maximum(_v, {})"]
_SUBSEQUENCES = ["_list(_v)[::-1]", "_list(_v)[1:]", "_list(_v)[:-1]"]
_DERIVED_TERMS = ["_v * (1 - {})", "_v * (1 - {} ** 2)", "_v / (1 - {})"]
_SCALINGS = ["_v * {}", "_v / {}", "_v / {} ** 0.5"]


def generate_edits(site: Site, value: Any, scope: dict[str, Any]) -> Iterator[Edit]:
    """Yield the edits of `site`, whose first value is `value`, with local variables `scope`."""
    operands = _list_operands(scope)
    match site.computation.statement:
        case ast.Expr(value=ast.Call(func=owner)) | ast.Assign(targets=[ast.Subscript() as owner]):
            if isinstance(operands.get(name := get_base_name(owner)), list):
                del operands[name]  # NumPy never finishes converting a list that contains itself
    expressions = {
        REPLACEMENT_COST: _generate_replacements(site, value, operands),
        WRAPPER_COST: _generate_wrappers(site, value, operands),
        INSERTION_COST: _generate_insertions(site, value, operands),
    }
    for cost, generator in expressions.items():
        yield from (Edit(site, expression, cost) for expression in dict.fromkeys(generator))


def _generate_replacements(site: Site, value: Any, operands: dict[str, Any]) -> Iterator[str]:
    """Yield the site with another operator, operand, function, constant or order."""
    if isinstance(site.parent, ast.Call) and site.node is site.parent.func:
        yield from _generate_callees(site.parent, operands)
        return
    yield from _generate_by_syntax(site.node, value, operands)
    is_index = site.is_root or isinstance(site.parent, ast.Subscript)
    if isinstance(site.node, ast.Name | ast.Attribute | ast.Subscript) or (
        is_index and _is_int(value)
    ):
        # A function such as `mean` accepts an array of any shape.
        is_argument = isinstance(site.parent, ast.Call | ast.Attribute)
        for text, other in operands.items():
            are_arrays = isinstance(value, np.ndarray) and isinstance(other, np.ndarray)
            if _get_kind(other) == _get_kind(value) or (is_argument and are_arrays):
                yield text
    yield from _generate_by_role(site, value)
    if isinstance(value, slice):
        yield from (text for text, other in operands.items() if _is_index(other))
    elif _is_int(value):
        yield from ("_v + 1", "_v - 1")
        if isinstance(site.parent, ast.Subscript | ast.Slice):
            yield from ("0", "-1", "-_v", "-1 - _v")
    elif isinstance(value, tuple | list) and 1 < len(value) <= _MAX_ITEMS:
        pairs = itertools.combinations(range(len(value)), 2)
        yield from (f"_swap(_v, {first}, {second})" for first, second in pairs)
    elif _is_numeric(value) and np.asarray(value).dtype == bool:
        yield from ("_np.logical_not(_v)", "_v | True", "_v & False")


def _generate_by_syntax(node: ast.expr, value: Any, operands: dict[str, Any]) -> Iterator[str]:
    match node:
        case ast.BinOp(op=operator):
            yield from ["_0", "_1", *_OPERATORS.get(type(operator), [])]
            if isinstance(value, tuple | list):
                yield "_1 + _0"
        case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
            pass
        case ast.Compare(ops=[_]):
            yield from _COMPARISONS
        case ast.UnaryOp() | ast.Subscript() | ast.Attribute(attr="T"):
            yield "_0"
        case ast.BoolOp():
            yield from ("_0", "_1")
        case ast.Call(func=function, args=arguments):  # without the call
            yield from ("_1", "_2")[: len(arguments)]
            if isinstance(function, ast.Attribute):
                yield "_0.__self__"
        case ast.IfExp():
            yield from (ast.unparse(node.body), ast.unparse(node.orelse))
        case ast.Slice():
            yield from _generate_slices(value)
        case ast.Constant(value=str(text)):
            yield from map(repr, _generate_strings(text, operands))
        case ast.Constant(value=int() | float()) if not isinstance(value, bool):
            yield from (repr(type(value)(number)) for number in (0, 1, -1, 2, -value))
            yield from ("0.5", "_np.inf", "-_np.inf") if isinstance(value, float) else ()


def _generate_by_role(site: Site, value: Any) -> Iterator[str]:
    """Yield the edits of a subscript's index, a loop's iterable and an assigned value."""
    if isinstance(site.parent, ast.Subscript) and site.node is site.parent.slice:
        if isinstance(value, tuple):
            yield from (f"_v[{index}]" for index in range(len(value)))
        elif not isinstance(value, str):
            yield from ("(slice(None), _v)", "(..., _v)")
    match site.computation.statement:
        case ast.For() if isinstance(value, Iterable):
            yield from _SUBSEQUENCES
        case ast.Assign(targets=[ast.Name() | ast.Subscript() as target], value=assigned):
            if site.node is assigned and _is_numeric(value):
                yield f"{ast.unparse(target)} + _v"  # `=` in place of `+=`


def _generate_callees(call: ast.Call, operands: dict[str, Any]) -> Iterator[str]:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if name == IN_PLACE_NAME:
        yield "lambda target, result: result"
        return
    for group in map(str.split, _FUNCTION_GROUPS):
        for other in group if name in group else ():
            if isinstance(call.func, ast.Attribute):
                yield f"_0.{other}" if other != "sigmoid" else "_sigmoid"
            else:
                yield {"max": "max", "min": "min", "sum": "sum"}.get(other, f"_np.{other}")
    for first, second in itertools.combinations(range(min(len(call.args), 5)), 2):
        yield f"_partial(_swap_arguments, _v, {first}, {second})"
    if isinstance(call.func, ast.Attribute) and name not in ("append", "extend"):
        yield from (f"_partial(_v, axis={axis})" for axis in (0, 1, -1))
        yield from (f"_partial(_v, axis={axis}, keepdims=True)" for axis in (0, -1))
        yield from ("_partial(_v, keepdims=True)", "lambda *args, **kwargs: _v(*args)")
    yield from {
        "append": ["_partial(_0.insert, 0)", "lambda item: None"],
        "sort": ["_partial(_v, reverse=True)"],
        "sorted": ["_partial(_v, reverse=True)"],
        "searchsorted": ["_partial(_v, side='right')"],
    }.get(name, [])
    yield from (text for text, other in operands.items() if callable(other))


def _generate_slices(value: slice) -> Iterator[str]:
    yield from ("slice(None, _v.stop, _v.step)", "slice(_v.start, None, _v.step)", "slice(None)")
    yield from ("slice(_v.stop, _v.start, _v.step)", "slice(None, None, -1)")
    yield "slice((_v.start or 0) + 1, _v.stop and _v.stop + 1 or None, _v.step)"
    yield "slice(_v.start - 1, _v.stop - 1 if _v.stop else -1, _v.step)"
    yield from ["slice(1, _v.stop, _v.step)"] * (value.start is None)
    yield from ["slice(_v.start, -1, _v.step)"] * (value.stop is None)


def _generate_strings(text: str, operands: dict[str, Any]) -> Iterator[str]:
    """Yield the other keys of the dicts in scope, or einsum subscripts that differ slightly."""
    if "->" not in text:
        yield from ("left", "right") if text in ("left", "right") else ()
        for mapping in operands.values():
            yield from mapping if isinstance(mapping, dict) and text in mapping else ()
        return
    for index, letter in enumerate(text):
        if letter.isalpha():
            head, tail = text[:index], text[index + 1 :]
            yield from (head + other + tail for other in sorted(filter(str.isalpha, text + "z")))
            for offset, other in enumerate(itertools.takewhile(str.isalpha, tail)):
                yield head + other + tail[:offset] + letter + tail[offset + 1 :]


def _generate_wrappers(site: Site, value: Any, operands: dict[str, Any]) -> Iterator[str]:
    """Yield the site inside a function that the answer may have left out.

    A constant or a computed integer is instead replaced by a variable or a length.
    """
    is_computed_int = _is_int(value) and not isinstance(site.node, ast.Name)
    if isinstance(site.node, ast.Constant) or is_computed_int:
        for text, other in operands.items():
            if _get_kind(other) == _get_kind(value):
                yield text
            elif _is_int(value) and isinstance(other, tuple | list):
                yield f"len({text})"
        return
    if site.computation.role is Role.CONTAINER and _is_numeric(value):
        return
    if isinstance(value, np.ndarray) and value.ndim:
        yield from _REARRANGEMENTS
    if _is_float(value):
        yield from _FLOAT_WRAPPERS
    elif isinstance(value, np.ndarray) and value.dtype.kind == "i":
        yield from ("_v + 1", "_v - 1", "_np.argsort(_v)")
    if isinstance(value, np.ndarray | list | dict):
        yield "_copy(_v)"
    if isinstance(value, tuple | list | range | Iterator):
        yield from _SUBSEQUENCES


def _generate_insertions(site: Site, value: Any, operands: dict[str, Any]) -> Iterator[str]:
    """Yield the site with one more term or factor."""
    is_term = isinstance(getattr(site.parent, "op", None), ast.Add | ast.Sub | ast.Div)
    is_argument = isinstance(site.parent, ast.Call | ast.comprehension | ast.DictComp)
    is_whole = site.is_root and site.computation.role is not Role.CONTROL
    if not (is_whole or is_term or is_argument) or not _is_numeric(value):
        return
    is_operand = _is_int if _is_int(value) else _is_numeric
    numbers = {text: other for text, other in operands.items() if is_operand(other)}
    for text, other in numbers.items():
        if _can_broadcast(other, value):
            templates = _TERMS + _BOUNDS * (np.ndim(other) == 0)
            templates += _DERIVED_TERMS * (_is_float(other) and _is_float(value))
            yield from (template.format(text) for template in templates)
    if is_whole and _is_float(value):
        for shape, text in {np.shape(other): text for text, other in numbers.items()}.items():
            for length in [f"len({text})", f"{text}.shape[-1]", f"{text}.shape[1]"][: len(shape)]:
                yield from (template.format(length) for template in _SCALINGS)


def _list_operands(scope: dict[str, Any]) -> dict[str, Any]:
    """Return the variables in `scope` and the items of its small containers, by expression."""
    variables = {name: value for name, value in scope.items() if name.isidentifier()}
    operands, identities = dict(variables), set(map(id, variables.values()))
    for name, value in variables.items():
        if isinstance(value, dict | tuple) and len(value) <= _MAX_ITEMS:
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if id(item) not in identities and isinstance(key, str | int):
                    operands[f"{name}[{key!r}]"] = item
    return dict(itertools.islice(operands.items(), _MAX_OPERANDS))


def _get_kind(value: Any) -> object:
    """Return what two values must have in common for one to be written in place of the other."""
    if _is_numeric(value):
        return np.shape(value), np.asarray(value).dtype.kind
    return "sequence" if isinstance(value, tuple | list) else type(value)


def _can_broadcast(operand: Any, value: Any) -> bool:
    lengths = list(zip(np.shape(operand)[::-1], np.shape(value)[::-1]))
    return len(lengths) == np.ndim(operand) and all(a in (1, b) for a, b in lengths)


def _is_numeric(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic | int | float)


def _is_float(value: Any) -> bool:
    return _is_numeric(value) and np.asarray(value).dtype.kind == "f"


def _is_index(value: object) -> bool:
    return _is_numeric(value) and not _is_float(value)


def _is_int(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
