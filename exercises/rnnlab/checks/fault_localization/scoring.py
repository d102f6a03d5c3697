"""Measure how close a patched answer is to a correct one."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from rnnlab.checks import partial_credit
from rnnlab.checks.comparison import TOLERANCE, find_modified_input
from rnnlab.checks.execution import CallOutcome, Failure, FailureKind
from rnnlab.checks.fault_localization.instrumentation import Site
from rnnlab.checks.fault_localization.patches import (
    Edit,
    OutputSubstitution,
    PatchUnavailable,
    Substitution,
)
from rnnlab.checks.fault_localization.reference_values import (
    ReferenceValues,
    compute_keys,
    list_leaves,
)
from rnnlab.checks.fault_localization.tracing import Recording, Replacer, Run, Tracer
from rnnlab.checks.output_conversion import LOG_ZERO_THRESHOLD, normalize_outcome
from rnnlab.checks.task_cases import Task
from rnnlab.pytree import Tree, copy_as_plain_data
from rnnlab.types import Array

_MIN_ACCURACY_GAIN = 0.05
Patch: TypeAlias = Substitution | OutputSubstitution | Edit
Patches: TypeAlias = Sequence[Patch]


class Gain(NamedTuple):
    """How much closer one run is than another. Tuples order from worse to better."""

    is_correct: bool = False
    coverage: int = 0  # reference floats that the answer's own code now computes, less those lost
    accuracy: float = 0.0  # the change in the sum of the outputs' accuracies
    output_count: int = 0  # output arrays that are now entirely correct

    @property
    def is_progress(self) -> bool:
        """Whether the gain is more than an arbitrary change is likely to give."""
        has_coverage = self.coverage > 1 and self.accuracy >= 0
        return self.is_correct or has_coverage or self.improves_outputs

    @property
    def improves_outputs(self) -> bool:
        """Whether more than a stray element of the outputs has become correct."""
        return self.accuracy > _MIN_ACCURACY_GAIN


class Score(NamedTuple):
    """What one run got right."""

    computed: Array  # for each float of the reference, whether the run had it
    accuracies: Array  # the fraction of each output array that is correct
    is_correct: bool


class _ExpectedOutputs:
    """A fast element-wise comparison with `expected`, which only guides the search."""

    def __init__(self, expected: Tree) -> None:
        self._expected = expected
        leaves = [np.fmax(leaf, LOG_ZERO_THRESHOLD) for leaf in list_leaves(expected)]
        scales = [np.abs(leaf[leaf > LOG_ZERO_THRESHOLD]).max(initial=1e-9) for leaf in leaves]
        self._values = np.concatenate([[], *leaves], axis=None)
        sizes = [leaf.size for leaf in leaves]
        self._leaf_indices = np.repeat(np.arange(len(leaves)), sizes)
        self._tolerances = TOLERANCE * (np.abs(self._values) + np.repeat(scales, sizes) / 1000)
        self._sizes = np.array(sizes)

    def measure_accuracies(self, result: Tree) -> Array:
        actual = np.concatenate([[], *_align_leaves(result, self._expected)], axis=None)
        errors = np.abs(np.maximum(actual, LOG_ZERO_THRESHOLD) - self._values)
        counts = np.bincount(self._leaf_indices, ~(errors <= self._tolerances), len(self._sizes))
        return 1 - counts / np.maximum(self._sizes, 1)


class Scorer:
    """Runs `tracer`'s answer with patches, and compares it with `task` and `reference`."""

    def __init__(self, task: Task, reference: ReferenceValues, tracer: Tracer) -> None:
        self.task, self.reference, self.tracer = task, reference, tracer
        self._outputs = [_ExpectedOutputs(case.expected) for case in task.cases]

    def score_case(self, case_index: int, patches: Patches) -> Score | None:
        """Score a run with `patches`. Returns None if it raises, or if a patch lacks this case."""
        if not (run := self._run_case(case_index, patches)):
            return None
        accuracies = self._outputs[case_index].measure_accuracies(run.result)
        is_correct = accuracies.min(initial=1) == 1 and self._is_correct(case_index, run)
        computed = _mark_keys(self.reference.get_keys(case_index), run.values)
        return Score(computed, accuracies, is_correct)

    def measure_gain(self, case_index: int, patches: Patches, patch: Patch, base: Score) -> Gain:
        """Return what adding `patch` gains over `patches`, whose score is `base`.

        A patch that spoils a correct output gains nothing, and no float counts that it supplies.
        """
        score = self.score_case(case_index, [*patches, patch])
        if not score or (score.accuracies[base.accuracies == 1] < 1).any():
            return Gain()
        gained, lost = score.computed > base.computed, score.computed < base.computed
        if not isinstance(patch, Edit) and gained.any():
            supplied = list_leaves(patch.get_values(case_index))
            gained &= ~_mark_keys(self.reference.get_keys(case_index), supplied)
        accuracy = round(float((score.accuracies - base.accuracies).sum()), 9)
        coverage = int(np.count_nonzero(gained) - np.count_nonzero(lost))
        output_count = int(np.count_nonzero(score.accuracies[base.accuracies < 1] == 1))
        return Gain(bool(score.is_correct), coverage, accuracy, output_count)

    def reaches_correct_output(
        self, case_index: int, patches: Patches, site: Site, base: Score
    ) -> bool:
        """Return whether scaling the floats at `site` spoils an output that `base` has correct."""
        if not np.any(base.accuracies == 1):
            return False
        scaling = Edit(site, "_v * 1.37 if _np.asarray(_v).dtype.kind == 'f' else _v")
        score = self.score_case(case_index, [*patches, scaling])
        return bool(score and np.any(score.accuracies[base.accuracies == 1] < 1))

    def find_failing_case(self, patches: Patches, first_index: int = 0) -> int | None:
        """Return a case that fails with `patches`, of those for which they all have values."""
        indices = [first_index, *(i for i in range(len(self.task.cases)) if i != first_index)]
        return next((index for index in indices if self.is_failing(index, patches)), None)

    def is_repaired(self, patches: Patches) -> bool:
        """Return whether no case fails with `patches`."""
        return self.find_failing_case(patches) is None

    def is_failing(self, case_index: int, patches: Patches) -> bool:
        """Return whether `patches` have values for a case, and it fails with them."""
        try:
            run = self.tracer.run_case(case_index, _create_replacers(case_index, patches))
        except PatchUnavailable:
            return False
        if not run or self._outputs[case_index].measure_accuracies(run.result).min(initial=1) < 0.5:
            return True
        return not self._is_correct(case_index, run)

    def compute_outcome(self, case_index: int, patches: Patches) -> CallOutcome | None:
        """Return the outcome as the check would see it, or None if there is none."""
        run = self._run_case(case_index, patches)
        return run and self._convert_run(case_index, run)

    def record_values(self, case_index: int, sites: list[Site], patches: Patches) -> Recording:
        """Run a case with `patches`, and copy the values at `sites`."""
        try:
            return Recording(self.tracer, case_index, sites, _create_replacers(case_index, patches))
        except PatchUnavailable:
            return Recording(self.tracer, case_index, [], {})

    def _run_case(self, case_index: int, patches: Patches) -> Run | None:
        try:
            return self.tracer.run_case(case_index, _create_replacers(case_index, patches))
        except PatchUnavailable:
            return None

    def _convert_run(self, case_index: int, run: Run) -> CallOutcome:
        case = self.task.cases[case_index]
        arguments = copy_as_plain_data(dict(zip(case.args, run.arguments)))
        if path := find_modified_input(case.args, arguments):
            return CallOutcome(failure=Failure(FailureKind.INPUT_MODIFIED, name=path))
        return normalize_outcome(self.task, case, CallOutcome(copy_as_plain_data(run.result)))

    def _is_correct(self, case_index: int, run: Run) -> bool:
        case, outcome = self.task.cases[case_index], self._convert_run(case_index, run)
        correct_outputs = partial_credit.find_correct_in_case(self.task, case, outcome)
        return len(correct_outputs) == len(self.task.output_names)


def _create_replacers(case_index: int, patches: Patches) -> dict[Site, Replacer]:
    return {patch.site: patch.create_replacer(case_index) for patch in patches}


def _mark_keys(keys: Array, values: list[Tree]) -> Array:
    """Return, for each of the sorted `keys`, whether it is that of a float in `values`."""
    tuples = [value for value in values if isinstance(value, tuple)]
    items = [*values, *itertools.chain.from_iterable(tuples)]  # what a toy function returns
    arrays = [item for item in items if type(item) is np.ndarray and item.dtype.char == "d"]
    numbers = [item for item in items if isinstance(item, float)]
    found = compute_keys([*arrays, np.array(numbers)])
    indices = keys.searchsorted(found)
    marks = np.zeros(len(keys), bool)
    marks[indices[keys[indices] == found]] = True
    return marks


def _align_leaves(actual: Tree, expected: Tree) -> Iterator[Array]:
    """Yield an array of `actual` for each of `expected`, or NaN where their structures differ."""
    if (
        type(actual) is np.ndarray is type(expected)
        and actual.shape == expected.shape
        and actual.dtype.kind in "biuf"
    ):
        yield actual
    elif isinstance(expected, dict):
        for key, child in expected.items():
            yield from _align_leaves(actual.get(key) if isinstance(actual, dict) else None, child)
    elif isinstance(expected, tuple | list):
        children = actual if isinstance(actual, tuple | list) else ()
        for index, child in enumerate(expected):
            yield from _align_leaves(children[index] if index < len(children) else None, child)
    elif expected is not None and not isinstance(expected, str):
        try:
            array = np.asarray(actual)
        except ValueError:  # ragged
            array = np.array(None)
        is_comparable = array.shape == np.shape(expected) and array.dtype.kind in "biuf"
        yield array if is_comparable else np.full(np.shape(expected), np.nan)
