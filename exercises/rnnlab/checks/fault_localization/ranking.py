"""Choose among patches that all repair the same bug, and say which lines it may be in."""

import ast
from typing import NamedTuple

from rnnlab.checks.fault_localization.data_flow import Computation, Role, find_upstream
from rnnlab.checks.fault_localization.edit_generation import INSERTION_COST, REPLACEMENT_COST
from rnnlab.checks.fault_localization.inspection import Inspection
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.isolation import remove_redundant
from rnnlab.checks.fault_localization.line_ranges import (
    Repair,
    count_lines,
)
from rnnlab.checks.fault_localization.patches import Edit
from rnnlab.checks.fault_localization.scoring import Patch
from rnnlab.checks.fault_localization.search_state import SearchState


class _Rank(NamedTuple):
    """Lower is likelier."""

    patch_count: int  # that the answer needs, with this one
    unverified_count: int  # of the computations
    cost: int
    lateness: int  # the earliest patch explains most


def select_repair(state: SearchState, options: list[Patch]) -> Repair:
    """Return the likeliest of `options`, each of which makes `state` correct.

    A missing factor can be supplied where a value is computed or where it is used, and no run
    tells the two apart. The sites then include both.
    """
    ranks = {patch: _rank_patch(state, patch) for patch in options}
    best, *others = sorted(options, key=ranks.__getitem__)
    edits = (p for p in others if isinstance(p, Edit) and _is_preferred(p, best, ranks))
    if not isinstance(best, Edit):
        best = next(edits, best)

    computation = best.site.computation
    rivals = [
        patch
        for patch in sorted(options, key=lambda patch: (not isinstance(patch, Edit), ranks[patch]))
        if patch.site.computation is not computation
        and not patch.site.computation.is_after_loop
        and ranks[patch].patch_count <= ranks[best].patch_count
        and not _is_distant_return(patch.site, best)
    ]
    roots = state.scorer.tracer.answer.root_sites
    root = next((site for site in roots if site.computation is computation), best.site)
    sites = [best.site, *(patch.site for patch in rivals if _is_tie(patch, best, ranks))]
    if isinstance(best, Edit):
        repair = _locate_edit(state, Repair(best, sites), root, rivals)
        return repair._replace(
            alternatives=[*repair.alternatives, *_list_writers(roots, best, options)]
        )
    return _locate_substitution(state, Repair(best, sites), rivals)


def _locate_edit(state: SearchState, repair: Repair, root: Site, rivals: list[Patch]) -> Repair:
    """Add to `repair`, an edit of the computation `root`, the sites that `rivals` make possible."""
    edit, is_wrong = repair.patch, state.inspection.is_clearly_wrong(root)
    assert isinstance(edit, Edit)
    rival_edits = [patch for patch in rivals if isinstance(patch, Edit)]
    is_replacement, after = edit.cost == REPLACEMENT_COST, state.inspect_patch(edit)
    if is_wrong and (is_replacement or after.verify_site(root)):
        alternatives = [patch.site for patch in rival_edits if patch.cost <= edit.cost]
        return Repair(edit, repair.sites, alternatives, bool(after.verify_site(root)))

    independent = [p.site for p in rivals if _is_independent(state, p, root, after)]
    consumers = _find_sole_consumer(state, root)
    # Two variables may be unpacked in the wrong order, or else swapped where they are used.
    swapped = [p.site for p in rivals if p.site in consumers and _is_swap(edit)]
    sites = [*repair.sites, *independent, *(s for s in swapped if not s.computation.is_returned)]
    alternatives = [patch.site for patch in rival_edits]
    if edit.cost == INSERTION_COST and not is_wrong:  # a step is missing, here or further on
        alternatives += [*(patch.site for patch in rivals), *consumers]
    elif not (is_replacement and root.computation.role is Role.CONTROL):
        others = [patch.site for patch in rivals] + ([] if is_replacement else consumers)
        alternatives += [s for s in others if count_lines([root, s]) <= count_lines([root]) + 1]
    return Repair(edit, sites, alternatives)


def _is_independent(state: SearchState, rival: Patch, root: Site, after: Inspection) -> bool:
    """Return whether the substitution `rival` explains as much as the edit of `root`, `after`.

    One further on would only hide the edited bug, so it must verify more values.
    """
    computation = rival.site.computation
    if isinstance(rival, Edit) or computation.role is not Role.VALUE or computation.is_returned:
        return False
    gain = len(after.unverified) - len(state.inspect_patch(rival).unverified)
    return gain > 0 if root.computation in find_upstream([computation]) else gain >= 0


def _locate_substitution(state: SearchState, repair: Repair, rivals: list[Patch]) -> Repair:
    """Add to `repair`, a substitution, the later sites that may have failed to finish its value."""
    root, alternatives = repair.patch.site, [patch.site for patch in rivals]
    if state.inspection.is_clearly_wrong(root) or root.computation.is_after_loop:
        earlier = [
            s for s in alternatives if root.computation not in find_upstream([s.computation])
        ]
        return repair._replace(alternatives=earlier)
    consumers = _find_sole_consumer(state, root)
    loops = [
        site
        for site in state.scorer.tracer.answer.root_sites
        if site.computation.is_after_loop
        and root.computation in find_upstream([site.computation])
        and _is_filled_in_place(site.computation)
        and site.node.lineno > root.node.lineno
    ]
    finishing = [
        site for site in alternatives if site in consumers and not site.computation.is_returned
    ]
    return Repair(repair.patch, repair.sites + finishing + loops, alternatives + consumers)


def _is_filled_in_place(variable: Computation) -> bool:
    return any(item.is_address for item in variable.dependencies)


def _find_sole_consumer(state: SearchState, root: Site) -> list[Site]:
    """Return the sites that use the value of `root`, if they are all in one statement."""
    answer = state.scorer.tracer.answer
    consumers = {
        item for item in answer.graph.find_consumers(root.computation) if not item.is_address
    }
    is_sole = len({computation.statement for computation in consumers}) == 1
    return [site for site in answer.root_sites if is_sole and site.computation in consumers]


def _list_writers(roots: list[Site], edit: Edit, options: list[Patch]) -> list[Site]:
    """Return what fills a variable in a loop before `edit`, if that could be repaired instead."""
    upstream = find_upstream([edit.site.computation]) if edit.cost > REPLACEMENT_COST else set()
    variables = [p.site.computation for p in options if p.site.computation.is_after_loop]
    writers = {source for item in variables if item in upstream for source in item.dependencies}
    return [
        site
        for site in roots[::-1]
        if site.computation in writers and site.computation.role is not Role.VARIABLE
    ]


def _is_distant_return(site: Site, best: Patch) -> bool:
    """Return whether `site` only returns the variable that the edit `best` repairs further up."""
    return _is_returned_name(site) and isinstance(best, Edit) and count_lines([best.site, site]) > 2


def _is_returned_name(site: Site) -> bool:
    return site.computation.is_returned and isinstance(site.computation.node, ast.Name)


def _is_tie(patch: Patch, best: Patch, ranks: dict[Patch, _Rank]) -> bool:
    return isinstance(best, Edit) and ranks[patch] == ranks[best]


def _rank_patch(state: SearchState, patch: Patch) -> _Rank:
    patch_count = len(remove_redundant(state.scorer, [*state.patches, patch]))
    unverified_count = len(state.inspect_patch(patch).unverified)
    if isinstance(patch, Edit):
        is_late = _is_returned_name(patch.site) and patch.cost > REPLACEMENT_COST
        return _Rank(patch_count, unverified_count, patch.cost, is_late)
    computation = patch.site.computation
    # An argument that is merely unpacked is seldom at fault.
    match computation.statement:
        case ast.Assign(targets=[ast.Tuple()], value=ast.Name()):
            cost = INSERTION_COST + 2
        case _:
            cost = INSERTION_COST + 1
    return _Rank(patch_count, unverified_count, cost, len(find_upstream([computation])))


def _is_preferred(edit: Edit, substitution: Patch, ranks: dict[Patch, _Rank]) -> bool:
    """Return whether `edit` locates the bug better than `substitution`, which ranks higher."""
    computation = substitution.site.computation
    is_as_short = ranks[edit].patch_count == ranks[substitution].patch_count
    is_plausible = edit.cost == REPLACEMENT_COST or edit.site.computation is computation
    return computation.is_after_loop or (is_as_short and is_plausible)


def _is_swap(patch: Patch) -> bool:
    return isinstance(patch, Edit) and patch.expression.startswith("_swap(")
