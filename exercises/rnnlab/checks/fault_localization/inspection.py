"""One recorded run: which of its values the reference confirms, and what could replace them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rnnlab.checks.fault_localization.data_flow import Computation, Role
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.patches import OutputSubstitution, Substitution
from rnnlab.checks.fault_localization.reference_values import (
    list_leaves,
    list_subtrees,
    pack_arrays,
)
from rnnlab.checks.fault_localization.scoring import Patch, Patches, Scorer

_MAX_OUTPUT_DEPTH = 2  # of the parts of the expected result that may be substituted in any shape


class Inspection:
    """The values at `sites`, by default whole computations, in a run of a case with `patches`."""

    def __init__(
        self, scorer: Scorer, case_index: int, patches: Patches, sites: list[Site] | None = None
    ) -> None:
        self._scorer, self._case_index = scorer, case_index
        self._roots = scorer.tracer.answer.root_sites
        self.recording = scorer.record_values(case_index, sites or self._roots, patches)
        self.values = self.recording.values

    @cached_property
    def unverified(self) -> set[Computation]:
        """The computations that give floats or arrays which the reference does not have."""
        return {
            site.computation
            for site in self._roots
            if site.computation.role is Role.VALUE and self.verify_site(site) is False
        }

    def verify_site(self, site: Site, sign: int = 1) -> bool | None:
        """Return whether the reference has `sign` times the values of `site`.

        Returns None for what it cannot confirm: counts, indices, allocations and functions.
        """
        array = pack_arrays(values := self.values.get(site))
        if array is None or site.computation.is_allocation:
            return None
        if array.dtype.kind == "f":
            return self._scorer.reference.is_known(self._case_index, sign * array)
        is_scalar = not list_leaves(values)[0].ndim
        return None if is_scalar else self._scorer.reference.is_known(self._case_index, array)

    def is_clearly_wrong(self, site: Site) -> bool:
        """Return whether the reference lacks the floats of `site`, even with the other sign."""
        has_floats = any(leaf.dtype.kind == "f" for leaf in list_leaves(self.values.get(site)))
        return has_floats and self.verify_site(site) is False and not self.verify_site(site, -1)

    def generate_substitutions(self, site: Site) -> Iterator[Patch]:
        """Yield the reference values that fit the computation `site`, and differ from its own."""
        computation, values = site.computation, self.values.get(site, [])
        if computation.role not in (Role.VALUE, Role.VARIABLE) or computation.is_allocation:
            return
        if (array := pack_arrays(values)) is not None:
            for entry, view, elements in self._scorer.reference.find_views(self._case_index, array):
                if not np.array_equal(elements, array.ravel()):
                    yield Substitution(site, entry, view)
        if len(values) == 1 and computation.is_returned:
            task = self._scorer.task
            for path in list_subtrees(task.cases[self._case_index].expected):
                if len(path) <= _MAX_OUTPUT_DEPTH:
                    yield OutputSubstitution(site, task, path)
