"""The first stage: find values whose replacement by the reference's makes the answer correct."""

from collections.abc import Iterator

from rnnlab.checks.fault_localization.data_flow import Role, find_upstream
from rnnlab.checks.fault_localization.inspection import Inspection
from rnnlab.checks.fault_localization.instrumentation import InstrumentedAnswer, Site
from rnnlab.checks.fault_localization.patches import Edit
from rnnlab.checks.fault_localization.scoring import Gain, Patch, Patches, Scorer

MAX_SUBSTITUTIONS = 8  # one bug can reach that many outputs
_MAX_TIES = 6


def find_substitutions(scorer: Scorer) -> list[Patch]:
    """Add the most useful substitution until no case fails. The list is empty if one still does."""
    patches, case_index = list[Patch](), 0
    while (failing_index := scorer.find_failing_case(patches, case_index)) is not None:
        case_index = failing_index
        is_exhausted = len(patches) == MAX_SUBSTITUTIONS
        if is_exhausted or not (patch := _find_best_substitution(scorer, case_index, patches)):
            return []
        patches.append(patch)
    return remove_redundant(scorer, patches)


def remove_redundant(scorer: Scorer, patches: Patches) -> list[Patch]:
    """Return `patches` without the substitutions that the others make unnecessary."""
    kept = list(patches)
    for patch in sorted(patches, key=lambda patch: -patch.site.node.lineno):
        others = [other for other in kept if other is not patch]
        if others and not isinstance(patch, Edit) and scorer.is_repaired(others):
            kept = others
    return kept


def _find_best_substitution(scorer: Scorer, case_index: int, patches: Patches) -> Patch | None:
    if not (baseline := scorer.score_case(case_index, patches)):
        return None
    inspection, best_gains = Inspection(scorer, case_index, patches), dict[Patch, Gain]()
    for sites in _group_sites(scorer.tracer.answer, inspection, patches):
        for site in sites:
            candidates, gains = list(inspection.generate_substitutions(site)), dict[Patch, Gain]()
            if not candidates or scorer.reaches_correct_output(case_index, patches, site, baseline):
                continue
            for patch in candidates:
                gains[patch] = gain = scorer.measure_gain(case_index, patches, patch, baseline)
                if gain.is_correct and scorer.is_repaired([*patches, patch]):
                    return patch
            # A value that hides a later bug gains coverage too, but leaves its own output wrong.
            output_count = max(gain.output_count for gain in gains.values())
            best_gains |= {p: g for p, g in gains.items() if g.output_count == output_count}
        if any(gain.improves_outputs for gain in best_gains.values()):
            break
    best_gain = max((gain for gain in best_gains.values() if gain.is_progress), default=None)
    ties = [patch for patch, gain in best_gains.items() if gain == best_gain][:_MAX_TIES]
    if len(ties) > 1:  # two views can agree in this case only because two of its sizes do
        ties.sort(key=lambda patch: -_sum_accuracies(scorer, [*patches, patch]))
    return ties[0] if ties else None


def _group_sites(
    answer: InstrumentedAnswer, inspection: Inspection, patches: Patches
) -> Iterator[list[Site]]:
    """Yield the first unverified values with their inputs, the later ones, and all others."""
    graph = answer.graph
    live = graph.find_live([patch.site.computation for patch in patches])
    unverified = inspection.unverified & live
    first = {c for c in unverified if find_upstream([c]) & unverified == {c}}
    inputs = {
        c for c in live - unverified if c.role is Role.VALUE and graph.find_consumers(c) & first
    }
    for groups in ([first, inputs], [unverified - first], [live - unverified - inputs]):
        yield [site for group in groups for site in answer.root_sites if site.computation in group]


def _sum_accuracies(scorer: Scorer, patches: Patches) -> float:
    scores = (scorer.score_case(index, patches) for index in range(len(scorer.task.cases)))
    return round(sum(float(score.accuracies.sum()) for score in scores if score), 6)
