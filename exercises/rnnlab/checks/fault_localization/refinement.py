"""The second stage: replace a substitution by edits of the code that computed its value.

A substitution shows that a bug is at or before its line. An edit that does the same work in every
case shows where, and so finds the bugs that the substitution hides.
"""

import heapq
from dataclasses import dataclass, field
from typing import NamedTuple

from rnnlab.checks.fault_localization.data_flow import Role
from rnnlab.checks.fault_localization.edit_generation import REPLACEMENT_COST
from rnnlab.checks.fault_localization.inspection import Inspection
from rnnlab.checks.fault_localization.line_ranges import (
    MAX_NEARBY_LINES,
    Repair,
    count_lines,
)
from rnnlab.checks.fault_localization.patches import Edit
from rnnlab.checks.fault_localization.ranking import select_repair
from rnnlab.checks.fault_localization.scoring import Gain, Patch, Patches, Scorer
from rnnlab.checks.fault_localization.search_state import TIER_COUNT, SearchState

MAX_DEPTH = 2  # partial repairs before the one that completes them
_MAX_CHILDREN = 2  # for each tier
# A tier's priority is 1 more than the one before. The best partial repair comes just before it.
_BEST_CHILD_DELAY, _OTHER_CHILD_DELAY = 0.9, 2.1


@dataclass(eq=False)
class _Node:
    """A state that the patches `added` lead to. The last of them gained `gain`."""

    state: SearchState
    added: list[Patch]
    gain: Gain
    parent: "_Node | None" = None
    children: list["_Node"] = field(default_factory=list)
    solutions: list[Patch] = field(default_factory=list)  # each makes every case pass

    @property
    def is_solved(self) -> bool:
        return any(isinstance(patch, Edit) for patch in self.solutions)

    @property
    def has_early_substitution(self) -> bool:
        return any(_is_early_substitution(self.state, patch) for patch in self.solutions)

    @property
    def path(self) -> list["_Node"]:
        return [*self.parent.path, self] if self.parent else []

    @property
    def is_convincing(self) -> bool:
        """Whether the last patch clearly repairs a bug, whatever follows it."""
        assert self.parent
        patch, gain, before = self.added[-1], self.gain, self.parent.state
        computation = patch.site.computation
        if isinstance(patch, Edit) and gain.improves_outputs and gain.coverage >= 0:
            if self.is_solved or any(child.is_solved for child in self.children):
                return True
            if patch.cost == REPLACEMENT_COST:
                return gain.coverage > 1 or (
                    computation.role is Role.CONTROL and gain.output_count > 0
                )
        # To drop an operand often leaves a reference value, even from correct code.
        is_removal = isinstance(patch, Edit) and patch.expression in ("_0", "_1", "0 * _v")
        is_completed = self.is_solved or self.has_early_substitution
        verified = before.inspection.unverified - before.inspect_patch(patch).unverified
        return (
            gain.coverage > 1
            and not is_removal
            and bool(verified)
            and (computation in verified or is_completed)
        )


class _Step(NamedTuple):
    priority: float
    order: int
    node: _Node
    tier: int


def refine_substitution(
    scorer: Scorer, others: Patches, target: Patch | None, budget: float
) -> list[Repair]:
    """Return repairs that, with `others`, make the answer correct in place of `target`.

    If `budget` does not suffice to find edits, the last repair is still a substitution. Without a
    `target`, the list is then empty.
    """
    node = root = _Node(SearchState(scorer, others, target), [], Gain())
    steps, step_count = [_Step(0, 0, root, 0)], 1
    with scorer.tracer.limit_cost(budget):
        while steps and not node.is_solved:
            priority, _, node, tier = heapq.heappop(steps)
            successors = _expand_node(node, tier) if node.state.baseline else []
            for delay, successor, next_tier in successors:
                heapq.heappush(steps, _Step(priority + delay, step_count, successor, next_tier))
                step_count += 1
    if not node.is_solved:
        if not target:
            return []
        node = _follow_convincing_children(root, target)
    return _list_repairs(node, target)


def _list_repairs(node: _Node, target: Patch | None) -> list[Repair]:
    """Return a repair for each patch that leads to `node`, and for the best that completes it."""
    options = [patch for patch in node.solutions if _needs_every_patch(node, patch)]
    options += [target] if target and not (node.parent and node.is_solved) else []
    repair = select_repair(node.state, options)
    if not node.is_solved:  # an earlier patch that helped may be half of the repair
        helpful = [
            item for item in node.children if item.gain.improves_outputs or item.is_convincing
        ]
        sites = [item.added[-1].site for item in helpful]
        earlier = [site for site in sites if site.computation in node.state.upstream]
        repair = repair._replace(alternatives=[*earlier, *repair.alternatives])
    # A patch with little evidence of its own may only be one half of a contrived repair.
    doubtful = [item.added[-1] for item in node.path if not item.is_convincing]
    if doubtful:
        targets = [target.site] if target and not target.site.computation.is_after_loop else []
        sites = repair.sites + [patch.site for patch in doubtful]
        repair = Repair(repair.patch, sites, [*targets, *repair.alternatives])
    return [
        *(Repair(patch, [patch.site]) for patch in node.added if patch not in doubtful),
        *(repair._replace(patch=patch) for patch in [*doubtful, repair.patch]),
    ]


def _expand_node(node: _Node, tier: int) -> list[tuple[float, _Node, int]]:
    """Try one tier of patches. Return the next steps, each with its delay and tier."""
    state, gains, solved = node.state, dict[Patch, Gain](), set[object]()
    can_branch = len(node.added) < MAX_DEPTH and tier < TIER_COUNT - 1
    for patch in state.tiers[tier]:
        if (key := (patch.site.computation, isinstance(patch, Edit))) in solved:
            continue
        gain = state.measure_gain(patch)
        if gain.is_correct and state.scorer.is_repaired([*state.patches, patch]):
            if not _disables_code(state, patch) and (
                not isinstance(patch, Edit) or _needs_every_patch(node, patch)
            ):
                node.solutions.append(patch)
                solved.add(key)
        elif gain.is_progress and can_branch and _may_be_partial(state, patch, gain):
            gains[patch] = gain

    steps = [(1.0, node, tier + 1)] if tier + 1 < TIER_COUNT else []
    ranked = sorted(gains, key=lambda patch: (gains[patch], isinstance(patch, Edit)), reverse=True)
    best_by_computation = {patch.site.computation: patch for patch in ranked[::-1]}
    for patch in [p for p in ranked if p in best_by_computation.values()][:_MAX_CHILDREN]:
        is_best = all(gains[patch] >= child.gain for child in node.children)
        if (is_best or len(node.children) < _MAX_CHILDREN) and _is_harmless(state, patch):
            child_state = SearchState(state.scorer, [*state.patches, patch], state.target)
            node.children.append(
                child := _Node(child_state, [*node.added, patch], gains[patch], node)
            )
            steps.append((_BEST_CHILD_DELAY if is_best else _OTHER_CHILD_DELAY, child, 0))
    return steps


def _may_be_partial(state: SearchState, patch: Patch, gain: Gain) -> bool:
    """Return whether `patch` could repair one of several bugs, and not merely hide it."""
    computation = patch.site.computation
    if not (gain.improves_outputs or gain.is_correct or state.region & state.inspection.unverified):
        return False  # there is no wrong value that it could have made right
    if isinstance(patch, Edit):  # in a single statement, a second edit would locate nothing more
        return len({item.statement for item in {computation, *state.region}}) > 1
    return computation.role is Role.VALUE and _is_early_substitution(state, patch)


def _is_early_substitution(state: SearchState, patch: Patch) -> bool:
    computation = patch.site.computation
    is_final = computation.is_after_loop or computation.is_returned
    return computation in state.upstream and not is_final


def _is_harmless(state: SearchState, patch: Patch) -> bool:
    """Return whether every case that passes in `state` still passes with `patch`."""
    scorer, patches = state.scorer, [*state.patches, patch]
    return not any(scorer.is_failing(index, patches) for index in state.passing_indices)


def _needs_every_patch(node: _Node, solution: Patch) -> bool:
    """Return whether `solution` fails without any one of the patches that led to `node`."""
    patches = [*node.state.patches, solution]
    subsets = ([other for other in patches if other is not patch] for patch in node.added)
    return not any(map(node.state.scorer.is_repaired, subsets))


def _disables_code(state: SearchState, patch: Patch) -> bool:
    """Return whether `patch` changes a condition so that some code runs in no case."""
    if patch.site.computation.role is not Role.CONTROL:
        return False
    case_indices = range(len(state.scorer.task.cases))
    before, after = (
        {site for index in case_indices for site in Inspection(state.scorer, index, patches).values}
        for patches in (state.patches, [*state.patches, patch])
    )
    return len(after) < len(before)


def _follow_convincing_children(node: _Node, target: Patch) -> _Node:
    """Return the deepest descendant of `node` whose added patches each clearly repair a bug.

    A patch near `target` is not followed, since one range of lines covers both.
    """
    if node.has_early_substitution:
        return node
    children = sorted(node.children, key=lambda child: child.gain, reverse=True)
    for child in children:
        is_near = count_lines([child.added[-1].site, target.site]) <= MAX_NEARBY_LINES
        if (
            (not is_near or child.has_early_substitution)
            and child.is_convincing
            and node.state.scorer.is_repaired([*child.state.patches, target])
        ):
            return _follow_convincing_children(child, target)
    return node
