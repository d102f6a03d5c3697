"""A partly repaired answer, and the patches to try on it next, likeliest first."""

import ast
from functools import cached_property

import numpy as np

from rnnlab.checks.fault_localization.data_flow import (
    Computation,
    Role,
    find_upstream,
    measure_distances,
)
from rnnlab.checks.fault_localization.edit_generation import REPLACEMENT_COST, generate_edits
from rnnlab.checks.fault_localization.inspection import Inspection
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.patches import Edit
from rnnlab.checks.fault_localization.scoring import Gain, Patch, Patches, Score, Scorer

TIER_COUNT = 4
_UNLIKELY_TIERS = 2  # added for code that seems to be correct
_ARITHMETIC_FUNCTIONS = {"dot", "einsum", "matmul", "tensordot", "tanh", "exp", "sqrt", "log"}


class SearchState:
    """The answer with `patches`, in its first failing case, which lacks the substitution `target`.

    Without a `target`, the bug may be anywhere.
    """

    def __init__(self, scorer: Scorer, patches: Patches, target: Patch | None) -> None:
        self.scorer, self.patches, self.target = scorer, patches, target
        self._answer = scorer.tracer.answer

    @cached_property
    def case_index(self) -> int:
        """The first case that fails."""
        return self.scorer.find_failing_case(self.patches) or 0

    @cached_property
    def passing_indices(self) -> list[int]:
        """The cases that do not fail."""
        indices = range(len(self.scorer.task.cases))
        return [index for index in indices if not self.scorer.is_failing(index, self.patches)]

    @cached_property
    def baseline(self) -> Score | None:
        """The score of that case, or None if it raises."""
        return self.scorer.score_case(self.case_index, self.patches)

    @cached_property
    def inspection(self) -> Inspection:
        """The values of every site in that case."""
        return Inspection(self.scorer, self.case_index, self.patches, self._answer.sites)

    @cached_property
    def upstream(self) -> set[Computation]:
        """All that the target depends on, other than through a substitution."""
        results = [self.target.site.computation] if self.target else self._answer.graph.results
        return find_upstream(results, self._substituted)

    @cached_property
    def region(self) -> set[Computation]:
        """The part of `upstream` that no correct output confirms."""
        region = self.upstream
        if self.target:
            own = self.target.site.computation
            region = self._answer.graph.find_exclusive_inputs(own, self._substituted) & region
        roots = [site for site in self._answer.root_sites if site.computation in region]
        return region - {site.computation for site in roots if self._is_confirmed(site)}

    @cached_property
    def tiers(self) -> list[list[Patch]]:
        """The candidates by the cost of their edit and how suspect their site is."""
        own, inspection = self.target and self.target.site.computation, self.inspection
        penalties = self._compute_penalties()
        tiers: list[list[Patch]] = [[] for _ in range(TIER_COUNT)]
        shielded = set[Site]()  # inside an operation whose result the reference confirms
        for site in self._answer.sites:
            computation = site.computation
            if site not in inspection.values or computation not in penalties:
                continue
            if site in shielded or self._is_verified_operation(site):
                shielded.update(site.operands)
            if any(patch.site is site for patch in self.patches):
                continue
            if site.is_root and not penalties[computation] and computation is not own:
                tiers[0] += inspection.generate_substitutions(site)
            is_suspect = site.is_root or computation is own or computation in inspection.unverified
            penalty = penalties[computation] + _UNLIKELY_TIERS * (site in shielded)
            for edit in self._generate_edits(site):
                tier = edit.cost - 1 + penalty + (edit.cost > REPLACEMENT_COST and not is_suspect)
                if tier < TIER_COUNT:
                    tiers[tier].append(edit)
        # The budget may end within a tier, so each starts where the values first go wrong.
        wrong = [item for item in self._answer.graph.computations if item in inspection.unverified]
        starts = [item for item in wrong if item in self.region][:1] or ([own] if own else [])
        distances = measure_distances(starts)
        return [
            sorted(tier, key=lambda patch: distances.get(patch.site.computation, len(distances)))
            for tier in tiers
        ]

    def measure_gain(self, patch: Patch) -> Gain:
        """Return what `patch` gains in the failing case."""
        assert self.baseline
        return self.scorer.measure_gain(self.case_index, self.patches, patch, self.baseline)

    def inspect_patch(self, patch: Patch) -> Inspection:
        """Return the values of the computations in the failing case, with `patch` added."""
        return Inspection(self.scorer, self.case_index, [*self.patches, patch])

    @property
    def _substituted(self) -> set[Computation]:
        return {patch.site.computation for patch in self.patches if not isinstance(patch, Edit)}

    def _compute_penalties(self) -> dict[Computation, int]:
        """Return, for each computation that may hold the bug, by how many tiers it is delayed."""
        penalties = dict.fromkeys(self.upstream, _UNLIKELY_TIERS)
        if self.target:  # its value may be correct, with a step missing where it is used
            consumers = self._answer.graph.find_consumers(self.target.site.computation)
            is_unlikely = self.inspection.is_clearly_wrong(self.target.site)
            penalties |= dict.fromkeys(consumers, _UNLIKELY_TIERS * is_unlikely)
        controls = {item for item in self.upstream if item.role is Role.CONTROL}
        return penalties | dict.fromkeys(self.region | controls, 0)

    def _generate_edits(self, site: Site) -> list[Edit]:
        if site.computation.role is Role.VARIABLE:  # it is not in the student's code
            return []
        value, scope = self.inspection.values[site][0], self.inspection.recording.scopes[site]
        return list(generate_edits(site, value, scope))

    def _is_confirmed(self, site: Site) -> bool:
        is_candidate = site.computation.role is Role.VALUE and not site.computation.is_allocation
        if not (self.baseline and is_candidate) or (self.target and site is self.target.site):
            return False
        if self.inspection.verify_site(site) is False and self.inspection.verify_site(site, -1):
            return False  # a correct output may depend on its square
        return self.scorer.reaches_correct_output(
            self.case_index, self.patches, site, self.baseline
        )

    def _is_verified_operation(self, site: Site) -> bool:
        function_name = getattr(getattr(site.node, "func", None), "attr", "")
        value = self.inspection.values[site][0]
        return bool(
            (isinstance(site.node, ast.BinOp) or function_name in _ARITHMETIC_FUNCTIONS)
            and isinstance(value, np.ndarray | float)
            and np.asarray(value).dtype.kind == "f"
            and np.any(value)
            and self.inspection.verify_site(site)
        )
