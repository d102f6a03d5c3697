"""Turn repairs into at most a few ranges of lines that do not overlap."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from rnnlab.checks.fault_localization.findings import MAX_FINDINGS
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.scoring import Patch

MAX_NEARBY_LINES = 3  # within which a less likely location is reported too
LineRange: TypeAlias = tuple[int, int]  # the first line and the last


class Repair(NamedTuple):
    """A patch, and the sites among which the bug that it repairs is."""

    patch: Patch
    sites: list[Site]
    alternatives: Sequence[Site] = ()  # less likely, and reported only if they are near
    is_confirmed: bool = False  # the patch is an edit that turns a wrong value into a verified one


def group_repairs(repairs: list[Repair]) -> dict[LineRange, list[Repair]]:
    """Return `repairs` by the lines of the finding that reports them, in order."""
    groups = sorted(([repair] for repair in repairs), key=_get_group_lines)
    while len(groups) > 1:
        gaps = [_measure_gap(*pair) for pair in pairwise(groups)]
        if min(gaps) > 0 and len(groups) <= MAX_FINDINGS:
            break
        index = gaps.index(min(gaps))
        groups[index] += groups.pop(index + 1)
    ranges = list(map(_get_group_lines, groups))
    for index, group in enumerate(groups):
        others = ranges[:index] + ranges[index + 1 :]
        for site in (site for repair in group for site in repair.alternatives):
            lines = [*ranges[index], *get_line_range([site])]
            first, last = min(lines), max(lines)
            is_free = all(last < start or end < first for start, end in others)
            if is_free and last - first < MAX_NEARBY_LINES:
                ranges[index] = first, last
    return dict(zip(ranges, groups))


def get_line_range(sites: list[Site]) -> LineRange:
    """Return the first and the last line of `sites`."""
    nodes = [site.node for site in sites]
    return min(node.lineno for node in nodes), max(node.end_lineno or 0 for node in nodes)


def count_lines(sites: list[Site]) -> int:
    """Return the number of lines from the first of `sites` to the last."""
    first_line, last_line = get_line_range(sites)
    return last_line - first_line + 1


def _get_group_lines(group: list[Repair]) -> LineRange:
    return get_line_range([site for repair in group for site in repair.sites])


def _measure_gap(group: list[Repair], next_group: list[Repair]) -> int:
    """Return the lines from `group` to `next_group`, or 0 if they may be two halves of one bug."""
    (first, end), (start, last) = _get_group_lines(group), _get_group_lines(next_group)
    is_confirmed = any(repair.is_confirmed for repair in group + next_group)
    return 0 if last - first < MAX_NEARBY_LINES and not is_confirmed else start - end
