"""Find repairs that together make an answer correct, each with the lines of its bug."""

from rnnlab.checks.fault_localization.isolation import find_substitutions, remove_redundant
from rnnlab.checks.fault_localization.line_ranges import (
    Repair,
)
from rnnlab.checks.fault_localization.patches import Edit
from rnnlab.checks.fault_localization.refinement import refine_substitution
from rnnlab.checks.fault_localization.scoring import Patch, Scorer
from rnnlab.checks.fault_localization.search_state import SearchState
from rnnlab.checks.fault_localization.suspects import add_suspects

_ISOLATION_SHARE = 0.4  # of the budget, for the first stage
_BUDGET_SHARE = 0.6  # of what remains, for a substitution that is not the last


def find_repairs(scorer: Scorer, budget: float) -> list[Repair]:
    """Return the repairs, or an empty list if none are found for about `budget` of tracer cost."""
    tracer, patches = scorer.tracer, list[Patch]()
    with tracer.limit_cost(_ISOLATION_SHARE * budget):
        patches = find_substitutions(scorer)
    repairs = {patch: Repair(patch, [patch.site]) for patch in patches}
    targets = sorted(patches, key=lambda patch: patch.site.node.lineno)
    if not targets:
        found = refine_substitution(scorer, [], None, budget - tracer.cost)
        repairs = {repair.patch: repair for repair in found}
    for target in targets:
        if not repairs.pop(target, None):  # an earlier repair made it redundant
            continue
        share = 1 if target is targets[-1] else _BUDGET_SHARE
        found = refine_substitution(scorer, [*repairs], target, share * (budget - tracer.cost))
        repairs |= {repair.patch: repair for repair in found}
        repairs = {patch: repairs[patch] for patch in remove_redundant(scorer, [*repairs])}

    for patch, repair in repairs.items():
        if not isinstance(patch, Edit):
            state = SearchState(scorer, [other for other in repairs if other is not patch], patch)
            repairs[patch] = add_suspects(state, repair)
    return list(repairs.values())
