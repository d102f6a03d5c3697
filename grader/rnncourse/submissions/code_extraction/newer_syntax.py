"""Code cells that the autograder's Python cannot parse, but the student's may have."""

import re
import sys

from rnncourse.submissions import notebook_parser
from rnnlab.answer_store.program_slicing import Statement

# Many notebooks, Colab's among them, do not record their Python version.
_NEWER_SYNTAX_ALTERNATIVES = (
    r"^\s*type\s+\w+\s*(\[.*\])?\s*=",  # 3.12: type aliases
    r"\b(def|class)\s+\w+\s*\[",  # 3.12: type parameters
    r"""\b[rR]?[fF][rR]?(?P<quote>["']).*\{[^}]*((?P=quote)|\\|#|$)""",  # 3.12: f-strings
    r"""(?<![\w"'\\])[rR]?[tT][rR]?["'].*\{""",  # 3.14: template strings
    r"^\s*except\*?\s+[\w.]+\s*,",  # 3.14: several exceptions without parentheses
    r"^\s*lazy\s+(import|from)\b",  # 3.15: lazy imports
)
_NEWER_SYNTAX_PATTERN = re.compile("|".join(_NEWER_SYNTAX_ALTERNATIVES))
_MAX_LINE_LENGTH = 500  # bounds the backtracking of these patterns
_BINDING_PATTERNS = (
    r"(?<![\w.])([^\W\d]\w*)\b(?![(.\[])",  # a name, unless called, indexed or followed by a dot
    r"\b(?:def|class|type)\s+(\w+)",
    r"\b(\w+)\.\w+\s*=(?!=)",  # the object in an attribute assignment
    r"\bimport\s*(\*)",
)


def is_newer_python(version: tuple[int, ...]) -> bool:
    """Return whether `version` is a later minor version than the autograder's Python."""
    return version[:2] > sys.version_info[:2]


def may_need_newer_python(cell: notebook_parser.Cell, version: tuple[int, ...]) -> bool:
    """Return whether `cell`, which does not parse, may have run in Python `version`."""
    lines = cell.source.splitlines()
    if any(_NEWER_SYNTAX_PATTERN.search(line[:_MAX_LINE_LENGTH]) for line in lines):
        return True
    error_names = {notebook_parser.get_field(output, str, "ename") for output in cell.outputs}
    has_failed = error_names & {"SyntaxError", "IndentationError", "TabError"}
    return is_newer_python(version) and not has_failed


def approximate_statement(source: str) -> Statement:
    """Return a statement that reads every identifier of `source`, and binds each that it may."""
    identifiers = frozenset(re.findall(r"\b[^\W\d]\w*", source))
    bound_names = (name for pattern in _BINDING_PATTERNS for name in re.findall(pattern, source))
    return Statement("pass", frozenset(bound_names), identifiers, frozenset(), frozenset())
