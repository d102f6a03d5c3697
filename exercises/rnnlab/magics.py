"""Translate IPython's magics into plain Python, for my_answers.py and for the autograder.

Saved answers call `rnnlab.magics.run_script` by that name, so it must stay in this module.
"""

import ast
import re
import shlex
import sys
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

# Magics that display or configure something, and define no name.
_IGNORED_MAGICS = """
    autoreload aimport bash cat cd clear conda config debug env history html HTML javascript js
    latex ll load_ext ls lsmagic magic mamba markdown matplotlib mkdir pdb pdef pdoc pinfo pinfo2
    pip precision psource pwd pycat quickref reload_ext reset set_env sh svg tb uv who who_ls whos
    xmode
"""
_WRAPPING_MAGICS = ("time", "capture", "prun")
_AUTOMAGIC_PATTERN = re.compile(r"\s*(?:(?:run|time|store) +[^\s=(].*|pylab(?: +\w+)?)\s*")
_PYLAB_IMPORTS = """
import numpy, matplotlib
from matplotlib import pylab, mlab, pyplot
import numpy as np
import matplotlib.pyplot as plt
from pylab import *
from numpy import *
"""


@lru_cache(maxsize=16)
def transform_cell(source: str) -> str:
    """Return `source` as IPython's history stores it, with each magic as a `get_ipython()` call.

    Importing IPython is slow, so call this only for a cell that is not plain Python.
    """
    try:
        from IPython.core.inputtransformer2 import TransformerManager
    except ImportError:
        return source
    if _AUTOMAGIC_PATTERN.fullmatch(source):
        source = "%" + source.lstrip()
    return TransformerManager().transform_cell(source)


def get_wrapped_cell(node: ast.stmt) -> str | None:
    """Return the body of a cell magic such as `%%time`, which runs that body unchanged."""
    match node:
        case ast.Expr(call) if magic := _parse_magic(call):
            name, _, body = magic
            return body if name in _WRAPPING_MAGICS else None
    return None


def expand_magics(node: ast.stmt) -> tuple[list[ast.stmt], bool]:
    """Return plain statements for `node`, and whether they do exactly what IPython would.

    A magic with no translation stays a call of `get_ipython`.
    """
    expander = _MagicExpander()
    module = expander.visit(ast.Module([node], []))
    return ast.fix_missing_locations(module).body, expander.is_exact


def _read_file(path: str) -> str:
    return Path(path).read_text(encoding="utf-8-sig")


def run_script(
    path: str,
    namespace: dict[str, Any],
    interactive: bool = False,
    read_source: Callable[[str], str] = _read_file,
) -> None:
    """Do what `%run path` does to `namespace`, or with `interactive` what `%run -i path` does."""
    path = path if Path(path).suffix else f"{path}.py"
    script_globals = namespace if interactive else {"__name__": "__main__", "__file__": path}
    directory = str(Path(path).parent)
    sys.path.insert(0, directory)
    try:
        exec(compile(read_source(path), path, "exec"), script_globals)
    finally:
        sys.path.remove(directory)
        namespace |= {name: value for name, value in script_globals.items() if name[:2] != "__"}


def _parse_magic(node: ast.expr) -> tuple[str, str, str | None] | None:
    """Return a magic call's name, its line, and its cell body if it has one."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments):
            match method, arguments:
                case "run_line_magic", [ast.Constant(str(name)), ast.Constant(str(line))]:
                    return name, line, None
                case "run_cell_magic", [
                    ast.Constant(str(name)),
                    ast.Constant(str(line)),
                    ast.Constant(str(body)),
                ]:
                    return name, line, body
                case "system", _:
                    return "sh", "", None
    return None


class _MagicExpander(ast.NodeTransformer):
    def __init__(self) -> None:
        self.is_exact = True
        self._in_function = False

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self._in_function = self._in_function, True
        self.generic_visit(node)
        self._in_function = outer
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        match node.targets:
            case [ast.Attribute(ast.Call(ast.Name("get_ipython")), name)] if "_ns" not in name:
                return ast.Pass()  # an option of the shell, such as ast_node_interactivity
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Translate `%time` where its value is used, as in `y = %time f(x)`."""
        match _parse_magic(node):
            case "time", line, None:
                match self._translate("time", line, None):
                    case [ast.Expr(value)]:
                        return value
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        magic = _parse_magic(node.value)
        return (magic and self._translate(*magic)) or self.generic_visit(node)

    def _translate(self, name: str, line: str, body: str | None) -> list[ast.stmt]:
        """Return the statements for one magic, or an empty list if it has no translation."""
        try:
            nodes = ast.parse(self._translate_to_source(name, line, body)).body
        except (SyntaxError, ValueError):
            return []
        if self._in_function and not all(isinstance(node, ast.Expr) for node in nodes):
            self.is_exact = False  # IPython cannot assign to a function's local variables
        return self.visit(ast.Module(nodes, [])).body

    def _translate_to_source(self, name: str, line: str, body: str | None) -> str:
        if name in _IGNORED_MAGICS.split() or (name == "store" and "-r" not in line):
            return "None"
        if name in ("time", "prun") and body is None:
            return re.sub(r"^\s*(-q\s+|--no-raise-error\s+)*", "", line)
        if name == "timeit":
            code = re.sub(r"^(\s*-[nrp]\s*\d+|\s*-[qotc]+\b)*\s*", "", line) + f"\n{body or ''}"
            self.is_exact = False  # it runs an unknown number of times
            timed = "\n".join(f" {code_line}" for code_line in code.splitlines())
            return "None" if self._in_function else f"def _timed():\n{timed}\n_timed()"
        if name == "pylab":
            imports = _PYLAB_IMPORTS.splitlines()
            return "\n".join(imports[:-2] if "--no-import-all" in line else imports)
        if name == "run":
            arguments = shlex.split(line.replace("\\", "/"))
            options = [argument for argument in arguments if argument.startswith("-")]
            if len(arguments) == len(options) + 1 and {*options} <= {"-i", "-t", "-e"}:
                path = arguments[-1]
                interactive = "-i" in options or path.endswith(".ipynb")
                return f"__import__('rnnlab').magics.run_script({path!r}, globals(), {interactive})"
        return ""
