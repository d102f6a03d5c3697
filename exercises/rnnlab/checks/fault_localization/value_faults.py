"""Say how a wrong value differs from the repaired one, without giving the repair away."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rnnlab.checks import output_errors
from rnnlab.checks.comparison import TOLERANCE, relative_error
from rnnlab.checks.fault_localization.data_flow import Role, find_upstream
from rnnlab.checks.fault_localization.findings import ValueFault
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.patches import Edit
from rnnlab.checks.fault_localization.reference_values import pack_arrays
from rnnlab.checks.fault_localization.scoring import Patch, Patches, Scorer
from rnnlab.checks.fault_localization.tracing import map_leaves
from rnnlab.checks.output_errors import Pattern
from rnnlab.pytree import flatten_tree
from rnnlab.types import Array

_MAX_INPUTS = 24  # that are perturbed, one at a time
_PATTERNS = {
    Pattern.NEGATED: (ValueFault.SIGN, "This value has the wrong sign."),
    Pattern.TRANSPOSED: (ValueFault.ORDER, "This is the transpose of the right value."),
    Pattern.REVERSED: (ValueFault.ORDER, "These are the right values in reverse order."),
    Pattern.DELAYED: (ValueFault.OFF_BY_ONE, "These are the right values, one step too late."),
    Pattern.ADVANCED: (ValueFault.OFF_BY_ONE, "These are the right values, one step too early."),
    Pattern.NEARLY_EQUAL: (ValueFault.OTHER, "This value is only slightly off: check any epsilon."),
}


class _ValuePair(NamedTuple):
    case_index: int
    actual: Array
    repaired: Array


def describe_fault(scorer: Scorer, others: Patches, patch: Patch) -> tuple[ValueFault, str]:
    """Return the fault that `patch` repairs once `others` are applied, and a sentence or ""."""
    roots = scorer.tracer.answer.root_sites
    site = next((root for root in roots if root.computation is patch.site.computation), None)
    if _is_off_by_one(patch):
        return ValueFault.OFF_BY_ONE, "An index or a bound is off by one."
    if not site or site.computation.role is Role.CONTROL:
        return ValueFault.OTHER, ""
    if not (pairs := list(_record_pairs(scorer, others, patch, site))):
        return ValueFault.OTHER, ""
    _, actual, repaired = pairs[0]
    if actual.shape != repaired.shape:
        sentence = f"This value has shape {actual.shape}, but it should have {repaired.shape}."
        is_transposed = actual.T.shape == repaired.shape and _is_close(actual.T, repaired)
        if is_transposed:
            return _PATTERNS[Pattern.TRANSPOSED]
        return ValueFault.SHAPE, sentence if _is_one_array(scorer, others, site, pairs[0]) else ""
    pairs = [pair for pair in pairs if pair.actual.shape == pair.repaired.shape]
    return (
        _describe_pattern(scorer, pairs)
        or _describe_missing_part(scorer, others, patch, site, pairs[0])
        or (ValueFault.OTHER, "")
    )


def _is_off_by_one(patch: Patch) -> bool:
    if not isinstance(patch, Edit) or patch.expression not in ("_v + 1", "_v - 1"):
        return False
    is_range = getattr(getattr(patch.site.parent, "func", None), "id", "") == "range"
    is_index = isinstance(patch.site.parent, ast.Subscript | ast.Slice)
    return is_range or (
        is_index and getattr(patch.site.parent, "value", None) is not patch.site.node
    )


def _record_pairs(
    scorer: Scorer, others: Patches, patch: Patch, site: Site
) -> Iterator[_ValuePair]:
    """Yield the values of `site` without and with `patch`, in each case in which they differ."""
    for index in range(len(scorer.task.cases)):
        actual = _record_array(scorer, index, others, site)
        repaired = _record_array(scorer, index, [*others, patch], site)
        if actual is not None and repaired is not None and not _is_close(actual, repaired):
            yield _ValuePair(index, actual, repaired)


def _record_array(scorer: Scorer, case_index: int, patches: Patches, site: Site) -> Array | None:
    array = pack_arrays(scorer.record_values(case_index, [site], patches).values.get(site))
    return None if array is None else array.astype(float)


def _is_one_array(scorer: Scorer, others: Patches, site: Site, pair: _ValuePair) -> bool:
    values = scorer.record_values(pair.case_index, [site], others).values[site]
    return len(values) == 1 and isinstance(values[0], np.ndarray)


def _is_close(first: Array, second: Array) -> bool:
    return first.shape == second.shape and (
        np.array_equal(first, second, equal_nan=True) or relative_error(first, second) <= TOLERANCE
    )


def _describe_pattern(scorer: Scorer, pairs: list[_ValuePair]) -> tuple[ValueFault, str] | None:
    """Describe a sign, a factor, a transpose or a shift that holds in every one of `pairs`."""
    patterns = {_match_pattern(pair.actual, pair.repaired) for pair in pairs}
    if len(patterns) == 1 and (pattern := patterns.pop()) in _PATTERNS:
        return _PATTERNS[pattern]
    factors = [output_errors.find_factor(pair.actual, pair.repaired) for pair in pairs]
    if not all(factors):
        return None
    ratios = np.array(factors, float)
    for verb, numbers in (("divided", 1 / ratios), ("multiplied", ratios)):
        if origin := _find_axis(scorer, pairs, numbers):
            return ValueFault.FACTOR, f"This is the right value {verb} by {origin}."
    # Any number is a multiple of any other, unless the factor is the same in several cases.
    is_constant = len(pairs) > 1 and np.allclose(ratios, ratios[0], TOLERANCE, 0)
    if is_constant or min(pair.actual.size for pair in pairs) > 1:
        scope = "" if is_constant else f" in case {pairs[0].case_index + 1}"
        return ValueFault.FACTOR, f"This is the right value times {ratios[0]:.4g}{scope}."
    return None


def _match_pattern(actual: Array, repaired: Array) -> Pattern | None:
    match = output_errors.match_values(actual, repaired)
    if not match and actual.ndim and len(actual) > 1:
        match = output_errors.match_time_shift(actual, repaired)
    return match.pattern if match else None


def _find_axis(scorer: Scorer, pairs: list[_ValuePair], lengths: Array) -> str:
    """Name an axis of an input that has `lengths` in the cases of `pairs`, or return ""."""
    inputs = [flatten_tree(scorer.task.cases[pair.case_index].args) for pair in pairs]
    # The outermost arrays have the shortest paths, and are the ones that a student thinks of.
    for path in sorted(inputs[0], key=lambda path: (path.startswith("params"), len(path))):
        shapes = [getattr(leaves.get(path), "shape", ()) for leaves in inputs]
        for axis in range(min(map(len, shapes))):
            if np.allclose([shape[axis] for shape in shapes], lengths, TOLERANCE, 0):
                return f"{shapes[0][axis]}, the length of axis {axis} of {path}"
    return ""


def _describe_missing_part(
    scorer: Scorer, others: Patches, patch: Patch, site: Site, pair: _ValuePair
) -> tuple[ValueFault, str] | None:
    index, actual, repaired = pair
    is_term_missing = bool(np.any(actual)) and all(
        scorer.reference.is_known(index, array) for array in (actual, repaired - actual)
    )
    if path := _find_missing_input(scorer, others, patch, site, pair):
        start = "A term is missing: this value" if is_term_missing else "This value"
        return ValueFault.MISSING_INPUT, f"{start} does not depend on {path}, but it should."
    is_float = bool(np.any(actual % 1))  # small integers are all among the reference's values
    return (
        (ValueFault.MISSING_INPUT, "A term is missing.") if is_term_missing and is_float else None
    )


def _find_missing_input(
    scorer: Scorer, others: Patches, patch: Patch, site: Site, pair: _ValuePair
) -> str:
    """Return the path of an input that changes the repaired value but not the wrong one, or ""."""
    upstream = find_upstream([site.computation])
    # A substituted value does not respond to the inputs.
    if any(not isinstance(p, Edit) and p.site.computation in upstream for p in [*others, patch]):
        return ""
    case = scorer.task.cases[pair.case_index]
    arrays = [item for item in flatten_tree(case.args).items() if _is_float_array(item[1])]
    for path, array in arrays[:_MAX_INPUTS]:
        noise = np.cos(1 + np.arange(array.size)).reshape(array.shape) / 100
        perturbed = array + noise * (np.abs(array) + 1e-3)
        arguments = map_leaves(partial(_replace_leaf, array, perturbed), case.args)
        with scorer.tracer.replace_arguments(pair.case_index, arguments):
            actual = _record_array(scorer, pair.case_index, others, site)
            repaired = _record_array(scorer, pair.case_index, [*others, patch], site)
        is_unchanged = actual is not None and np.array_equal(actual, pair.actual)
        if is_unchanged and repaired is not None and not _is_close(repaired, pair.repaired):
            return path
    return ""


def _replace_leaf(old: Array, new: Array, leaf: object) -> object:
    return new if leaf is old else leaf


def _is_float_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"
