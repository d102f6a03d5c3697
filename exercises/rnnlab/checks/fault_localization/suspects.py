"""Widen the location of a bug that only a substitution repairs to all that may have caused it."""

import ast

from rnnlab.checks.fault_localization.data_flow import Computation, Role, find_upstream
from rnnlab.checks.fault_localization.line_ranges import (
    MAX_NEARBY_LINES,
    Repair,
    count_lines,
)
from rnnlab.checks.fault_localization.search_state import SearchState


def add_suspects(state: SearchState, repair: Repair) -> Repair:
    """Return `repair`, the target of `state`, with the sites back to the last verified values."""
    answer, own = state.scorer.tracer.answer, repair.patch.site.computation
    doubtful = {
        item
        for item in state.region
        if item in state.inspection.unverified or isinstance(item.node, ast.Lambda)
    }
    carriers = {item for item in state.region if item.role in (Role.VARIABLE, Role.CONTAINER)}
    reached = find_upstream([own], {*answer.graph.computations} - doubtful - carriers - {own})
    suspects = (reached & doubtful) | _find_loop_suspects(reached, state.region, own)
    if not own.is_after_loop:
        suspects.add(own)
    sites = [site for site in answer.sites if site.computation in suspects] + repair.sites[1:]

    # The reference cannot confirm an index, a loop's range or an array's initial content.
    unconfirmed = [
        site
        for site in answer.root_sites[::-1]
        if site.computation.role is not Role.VARIABLE
        and (_writes_in_place(site.computation) or not state.inspection.verify_site(site))
    ]
    is_copy = own.is_returned and not any(isinstance(n, ast.BinOp) for n in ast.walk(own.node))
    follows_loop = is_copy and any(item.is_after_loop for item in reached)
    if sites and (follows_loop or count_lines(sites) > MAX_NEARBY_LINES):
        sites += [site for site in unconfirmed if site.computation in state.region]
    if not own.is_after_loop:
        allocations = {item for item in own.dependencies if item.is_allocation}
        sites += [site for site in unconfirmed if site.computation in allocations]
    inputs = {source for item in reached for source in item.dependencies}
    # No edit has confirmed this line. A verified input may still be the wrong one of the
    # reference's values, and a later line may have been meant to finish this value.
    earlier = [
        site
        for site in answer.root_sites[::-1]
        if site.computation in inputs & state.region and site.computation.role is Role.VALUE
    ]
    later = [
        site
        for site in answer.root_sites
        if site.computation.role is Role.VALUE
        and own in find_upstream(site.computation.dependencies)
    ]
    nearby = [site for site in unconfirmed if site.computation in inputs]
    alternatives = [*earlier[:1], *repair.alternatives, *nearby, *later, *earlier]
    return Repair(repair.patch, sites or repair.sites, alternatives)


def _find_loop_suspects(
    reached: set[Computation], region: set[Computation], own: Computation
) -> set[Computation]:
    """Return what writes the `reached` variables inside loops, and the conditions for it."""
    writers = {
        source
        for item in reached
        for source in item.dependencies & region
        if item.is_after_loop and _is_inside(source, item.statement) and not source.is_after_loop
    }
    sources = {source for item in reached | writers for source in item.dependencies & region}
    controls = {source for source in sources if source.role is Role.CONTROL}
    return writers | {c for c in controls if own.is_after_loop or isinstance(c.statement, ast.If)}


def _writes_in_place(computation: Computation) -> bool:
    targets = getattr(computation.statement, "targets", [])
    return any(isinstance(target, ast.Subscript) for target in targets)


def _is_inside(computation: Computation, statement: ast.stmt) -> bool:
    return statement.lineno < computation.statement.lineno <= (statement.end_lineno or 0)
