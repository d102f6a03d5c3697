"""Describe the error in an incorrect result: its array, gates, first step and pattern."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from rnnlab.checks.comparison import (
    TOLERANCE,
    Mismatch,
    MismatchKind,
    find_mismatch,
    is_within_tolerance,
    relative_error,
)
from rnnlab.checks.error_table import NO_VALUE, ErrorTable
from rnnlab.checks.task_cases import Axis, Case, OutputLayout
from rnnlab.pytree import Tree, flatten_tree
from rnnlab.types import Array

_MAX_TABLE_COLUMNS = 20
_SMALL_ERROR = 5e-4  # a factor closer to 1 would be displayed as 1


class ArrayPair(NamedTuple):
    """An array of a result, and the expected array of the same shape."""

    path: str
    actual: Array
    expected: Array


class Pattern(Enum):
    """A simple relation between an incorrect array and the expected one, with its message."""

    ZEROS = "it is all zeros"
    NEGATED = "it has the wrong sign"
    TRANSPOSED = "it is the transpose of the right array"
    SCALED = "it is the right array times a constant, {:.4g}"
    NEARLY_EQUAL = "it is only slightly off, as when an epsilon is added or misplaced"
    ROW_OFFSET = "every row is off by the same vector, as when a bias is left out or added twice"
    OTHER_OUTPUT = "it holds what belongs in {}"
    UNCHANGED_INPUT = "it is the input {}, unchanged"
    OTHER_GATE = "rows hold what belongs to the {}"
    REVERSED = "it holds the right values in reverse order"
    DELAYED = "it holds the right values, each one index too late"
    ADVANCED = "it holds the right values, each one index too early"


class PatternMatch(NamedTuple):
    """A pattern that was found in an array, in one gate's block, or in its incorrect steps."""

    pattern: Pattern
    argument: str | float = ""  # the factor, or the path or gate that it was confused with
    gate_name: str = ""
    is_partial: bool = False  # it holds for the incorrect steps only


class Location(NamedTuple):
    """Where the first incorrect array, in the order of computation, differs."""

    path: str
    gates: tuple[str, ...] = ()  # the letters of its incorrect blocks, if it has blocks
    steps: tuple[int, ...] = ()  # its incorrect indices as computed, if it has a time axis
    matches: tuple[PatternMatch, ...] = ()


def list_array_pairs(
    layout: OutputLayout, actual: dict[str, Tree], expected: dict[str, Tree]
) -> list[ArrayPair]:
    """Pair the arrays of each comparable output of `actual` and `expected`, as computed."""
    pairs = []
    for name, template in expected.items():
        if not find_mismatch(name, actual[name], template):
            actual_arrays = _flatten_arrays(name, actual[name], template)
            pairs += [
                ArrayPair(path, actual_arrays[path], array)
                for path, array in _flatten_arrays(name, template, template).items()
            ]
    ranks = {path: index for index, path in enumerate(layout.order)}
    return sorted(
        pairs, key=lambda pair: ranks.get(pair.path, ranks.get(_get_output_name(pair), len(ranks)))
    )


def select_first_error(layout: OutputLayout, incorrect: list[ArrayPair]) -> ArrayPair:
    """Return the first of `incorrect`, or the part of the same sequence that goes wrong earlier."""
    name = _get_output_name(incorrect[0])
    if not (axis := layout.steps.get(name)):
        return incorrect[0]

    def find_first_step(pair: ArrayPair) -> int:
        steps = _find_incorrect_blocks(pair, len(pair.expected))
        return min((-step if axis.is_backward else step for step in steps), default=0)

    return min((pair for pair in incorrect if _get_output_name(pair) == name), key=find_first_step)


def locate_error(
    layout: OutputLayout, case: Case, pairs: list[ArrayPair], pair: ArrayPair
) -> Location:
    """Locate the error in `pair`, which is one of the `pairs` that `case` gave."""
    path, actual, expected = pair
    match = match_values(actual, expected) or _match_other_array(pair, case, pairs)
    if _has_gates(layout, pair):
        blocks = _find_incorrect_blocks(pair, len(layout.gates))
        gates = tuple(list(layout.gates)[index] for index in blocks)
        matches = (match,) if match else tuple(_match_gates(pair, [*layout.gates.values()], blocks))
        return Location(path, gates, (), matches)
    steps: list[int] = []
    if (axis := layout.steps.get(_get_output_name(pair))) and len(expected) > 1:
        steps = _find_incorrect_blocks(pair, len(expected))
        match = match or match_time_shift(actual, expected)
        if not match and (partial_match := match_values(actual[steps], expected[steps])):
            match = partial_match._replace(is_partial=True)
        steps.sort(reverse=axis.is_backward)
    return Location(path, (), tuple(steps), (match,) if match else ())


def locate_mismatch(mismatch: Mismatch) -> Location:
    """Locate `mismatch`, and recognize an array that has the wrong shape only by a transpose."""
    kind, path, actual, expected = mismatch
    is_transposed = (
        kind is MismatchKind.SHAPE
        and isinstance(actual, np.ndarray)
        and not find_mismatch(path, actual.T, expected)
        and is_within_tolerance(actual.T, expected)
    )
    return Location(path, matches=(PatternMatch(Pattern.TRANSPOSED),) if is_transposed else ())


def build_error_table(layout: OutputLayout, pairs: list[ArrayPair]) -> ErrorTable | None:
    """Tabulate the errors of `pairs` by gate or by step. None unless only some are incorrect."""
    rows = {
        pair.path: _compute_block_errors(pair, len(layout.gates))
        for pair in pairs
        if _has_gates(layout, pair)
    }
    heading, columns = "gate", list(layout.gates)
    sequences = [
        (pair, axis) for pair in pairs if (axis := layout.steps.get(_get_output_name(pair)))
    ]
    if not rows and sequences:
        start = min(axis.start for _, axis in sequences)
        stop = max(axis.start + len(pair.expected) for pair, axis in sequences)
        heading, columns = sequences[0][1].label, list(map(str, range(start, stop)))
        for pair, axis in sequences:
            errors = _compute_block_errors(pair, len(pair.actual))
            rows[pair.path] = [NO_VALUE] * (axis.start - start) + errors
    verdicts = {error > TOLERANCE for row in rows.values() for error in row if error != NO_VALUE}
    is_informative = len(verdicts) == 2 and 1 < len(columns) <= _MAX_TABLE_COLUMNS
    return ErrorTable(heading, columns, rows) if is_informative else None


def format_location(layout: OutputLayout, pair: ArrayPair, location: Location) -> str:
    """Return the message for the `location` of the error in `pair`."""
    message = f"{pair.path} is wrong ({_format_error_size(pair)})"
    if location.steps:
        message += _format_steps(layout.steps[_get_output_name(pair)], pair, location.steps)
    elif 0 < len(location.gates) < len(layout.gates):
        *others, last = (f"the {layout.gates[letter]}" for letter in location.gates)
        message += f" only in the rows of {', '.join(others)}{' and ' if others else ''}{last}"
    elif location.gates:
        message += " in every gate's rows"
    return " ".join([f"{message}.", *map(format_pattern_match, location.matches)])


def format_pattern_match(match: PatternMatch) -> str:
    """Return `match` as a sentence."""
    clause = match.pattern.value.format(match.argument)
    if match.gate_name:
        separator = " " if match.pattern is Pattern.OTHER_GATE else " block: "
        return f"The {match.gate_name}'s{separator}{clause}."
    return f"There, {clause}." if match.is_partial else f"{clause[0].upper()}{clause[1:]}."


def _format_error_size(pair: ArrayPair) -> str:
    """Show the values of tokens, which have no meaningful relative error, and of a scalar."""
    _, actual, expected = pair
    if expected.dtype.kind == "i":
        index = tuple(np.argwhere(actual != expected)[0].tolist())
        return f"at {list(index)} it has {actual[index]}, not {expected[index]}"
    if not expected.ndim:
        return f"it is {actual:.7g}, not {expected:.7g}"
    return f"relative error {relative_error(actual, expected):.2g}"


def _format_steps(axis: Axis, pair: ArrayPair, steps: tuple[int, ...]) -> str:
    position = (
        f"{axis.label} {steps[0] + axis.start} (index {steps[0]} of {_get_output_name(pair)})"
    )
    if len(steps) == 1:
        return f" only at {position}"
    if steps[0] == (len(pair.expected) - 1 if axis.is_backward else 0):
        return f" from the first that is computed, {position}"
    direction, side = ("back", "later") if axis.is_backward else ("on", "earlier")
    return f" from {position} {direction}; the {side} {axis.label}s are right"


def _get_output_name(pair: ArrayPair) -> str:
    return pair.path.partition("[")[0].partition(".")[0]


def _flatten_arrays(name: str, tree: Tree, template: Tree) -> dict[str, Array]:
    """Return the leaves of `tree` as numeric arrays by path.

    Where `template` is a list of steps of one structure, they are stacked, as in dstates[t][0].
    """
    structures = {
        tuple((path, np.shape(leaf)) for path, leaf in flatten_tree({"": step}).items())
        for step in (template if isinstance(template, list) else [])
    }
    if len(structures) != 1:
        return {path: np.asarray(leaf) * 1 for path, leaf in flatten_tree({name: tree}).items()}
    steps = [flatten_tree({f"{name}[t]": step}) for step in tree]
    return {path: np.array([step[path] for step in steps], float) for path in steps[0]}


def _has_gates(layout: OutputLayout, pair: ArrayPair) -> bool:
    return bool(layout.gates and re.search(r"(^|')[UWb]('\]|$)", pair.path))


def _compute_block_errors(pair: ArrayPair, block_count: int) -> list[float]:
    blocks = np.split(pair.actual, block_count), np.split(pair.expected, block_count)
    return list(map(relative_error, *blocks))


def _find_incorrect_blocks(pair: ArrayPair, block_count: int) -> list[int]:
    errors = _compute_block_errors(pair, block_count)
    return [index for index, error in enumerate(errors) if error > TOLERANCE]


def _is_close(a: Array, b: Array) -> bool:
    return a.shape == b.shape and relative_error(a, b) <= TOLERANCE


def find_factor(actual: Array, expected: Array) -> float | None:
    """Return the number that `actual` is `expected` times, or None if it is no multiple."""
    if not expected.any():
        return None
    with np.errstate(all="ignore"):
        largest_index = np.abs(expected).argmax()
        factor = actual.flat[largest_index] / expected.flat[largest_index]
    return float(factor) if np.isfinite(factor) and _is_close(actual, factor * expected) else None


def match_values(actual: Array, expected: Array) -> PatternMatch | None:
    """Return a simple relation between the incorrect array `actual` and `expected`, if any."""
    if not actual.any():
        return PatternMatch(Pattern.ZEROS)
    if _is_close(-actual, expected):
        return PatternMatch(Pattern.NEGATED)
    if actual.ndim == 2 and _is_close(actual.T, expected):
        return PatternMatch(Pattern.TRANSPOSED)
    if actual.dtype.kind == "f" and relative_error(actual, expected) < _SMALL_ERROR:
        return PatternMatch(Pattern.NEARLY_EQUAL)
    if actual.size > 1 and (factor := find_factor(actual, expected)):
        return PatternMatch(Pattern.SCALED, factor)
    offsets = np.reshape(actual - expected, (-1, actual.shape[-1] if actual.ndim else 1))
    if len(offsets) > 1 and _is_close(offsets, np.broadcast_to(offsets[0], offsets.shape)):
        return PatternMatch(Pattern.ROW_OFFSET)
    return None


def _match_other_array(pair: ArrayPair, case: Case, pairs: list[ArrayPair]) -> PatternMatch | None:
    for other in pairs:
        if other.path != pair.path and _is_close(pair.actual, other.expected):
            return PatternMatch(Pattern.OTHER_OUTPUT, other.path)
    for path, value in flatten_tree(case.args).items():
        if isinstance(value, np.ndarray) and _is_close(pair.actual, value):
            return PatternMatch(Pattern.UNCHANGED_INPUT, path)
    return None


def _match_gates(pair: ArrayPair, names: list[str], indices: list[int]) -> Iterator[PatternMatch]:
    """Yield the pattern, if any, of each block in `indices`. `names` are those of all the gates."""
    actual, expected = np.split(pair.actual, len(names)), np.split(pair.expected, len(names))
    for index in indices:
        others = [name for name, block in zip(names, expected) if _is_close(actual[index], block)]
        if others and actual[index].any():
            yield PatternMatch(Pattern.OTHER_GATE, others[0], names[index])
        elif match := match_values(actual[index], expected[index]):
            yield match._replace(gate_name=names[index])


def match_time_shift(actual: Array, expected: Array) -> PatternMatch | None:
    """Return how `actual` is `expected` reversed or shifted along the first axis, if it is."""
    if _is_close(actual[::-1], expected):
        return PatternMatch(Pattern.REVERSED)
    if len(actual) > 2 and _is_close(actual[1:], expected[:-1]):
        return PatternMatch(Pattern.DELAYED)
    if len(actual) > 2 and _is_close(actual[:-1], expected[1:]):
        return PatternMatch(Pattern.ADVANCED)
    return None
