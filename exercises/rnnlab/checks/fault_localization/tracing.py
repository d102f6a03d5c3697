"""Run an instrumented answer on one case, with patches that replace some of its values."""

import itertools
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from math import inf
from types import FrameType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rnnlab.checks.fault_localization.instrumentation import (
    ACTIVE_NAME,
    HOOK_NAME,
    NOTE_NAME,
    InstrumentedAnswer,
    Site,
)
from rnnlab.checks.task_cases import Task
from rnnlab.pytree import Tree

MAX_EVALUATIONS = 50_000  # in one run, since an edit can make a loop infinite
MAX_ELEMENTS = 100_000  # in an array, which an edit can make grow in each iteration
_SEARCH_TIME_SHARE = 0.75  # the rest is for describing what the search has found
_RUN_COST = 100  # the overhead of scoring a run, in function calls

# Takes the site's value, the latest value of each site by index, and the frame.
Replacer: TypeAlias = Callable[[Any, dict[int, Any], FrameType], object]


class DeadlineExceeded(Exception):
    """The runs have taken too much CPU time."""


class BudgetExceeded(Exception):
    """The runs within `Tracer.limit_cost` have used up its budget."""


class _RunAborted(BaseException):
    """A run exceeded MAX_EVALUATIONS or MAX_ELEMENTS. The answer's own handlers miss this."""


class Run(NamedTuple):
    """One call: its result, its arguments afterwards, and the values that it computed."""

    result: Tree
    arguments: list[Tree]
    values: list[object]


class Tracer:
    """Runs `answer` on the cases of `task`, for at most `max_seconds` of CPU time.

    `cost` counts function calls, not time, so a budget ends at the same point on every machine.
    """

    def __init__(self, answer: InstrumentedAnswer, task: Task, max_seconds: float = inf) -> None:
        self.answer, self.cost, self._max_cost = answer, 0, inf
        self._start_time, self._max_seconds = time.process_time(), max_seconds
        self._search_seconds = _SEARCH_TIME_SHARE * max_seconds
        self._pickled_arguments = [pickle.dumps([*case.args.values()]) for case in task.cases]
        self._noted_indices = {site.index for site in answer.sites if site.is_noted}
        self._call_counts: dict[int, int] = {}

    @contextmanager
    def limit_cost(self, budget: float) -> Iterator[None]:
        """Leave the block early, without an exception, once its runs have cost `budget`."""
        self._max_cost = self.cost + budget
        with suppress(BudgetExceeded):
            yield
        self._max_cost = inf

    @contextmanager
    def replace_arguments(self, case_index: int, arguments: dict[str, Tree]) -> Iterator[None]:
        """Within the block, run the case `case_index` on `arguments`."""
        original = self._pickled_arguments[case_index]
        self._pickled_arguments[case_index] = pickle.dumps([*arguments.values()])
        yield
        self._pickled_arguments[case_index] = original

    def run_case(self, case_index: int, replacers: Mapping[Site, Replacer]) -> Run | None:
        """Call the answer with `replacers` at their sites. Returns None if the call raises."""
        seconds = time.process_time() - self._start_time
        if self.cost >= self._max_cost or (self._max_cost < inf and seconds > self._search_seconds):
            raise BudgetExceeded
        if seconds > self._max_seconds:
            raise DeadlineExceeded
        if case_index not in self._call_counts:
            self._call_counts[case_index] = self._count_calls(case_index)
        values = self._install_hooks(replacers)
        run = self._call_answer(case_index, values)
        self.cost += _RUN_COST + max(self._call_counts[case_index], len(values))
        return run

    def _install_hooks(self, replacers: Mapping[Site, Replacer]) -> list[object]:
        """Prepare the next run, and return the list to which it appends its values."""
        by_index = {site.index: replacer for site, replacer in replacers.items()}
        values, latest, noted_indices = list[object](), dict[int, Any](), self._noted_indices

        def note_value(value: object) -> object:
            values.append(value)
            is_too_large = type(value) is np.ndarray and value.size > MAX_ELEMENTS
            if is_too_large or len(values) > MAX_EVALUATIONS:
                raise _RunAborted
            return value

        def handle_value(index: int, value: object) -> object:
            if index in by_index:
                value = note_value(by_index[index](note_value(value), latest, sys._getframe(1)))
            latest[index] = value
            return note_value(value) if index in noted_indices else value

        active = {site.switch for site in replacers}
        self.answer.globals |= {HOOK_NAME: handle_value, NOTE_NAME: note_value, ACTIVE_NAME: active}
        return values

    def _call_answer(self, case_index: int, values: list[object]) -> Run | None:
        arguments = pickle.loads(self._pickled_arguments[case_index])
        with suppress(Exception, SystemExit, _RunAborted):
            return Run(self.answer.function(*arguments), arguments, values)
        return None

    def _count_calls(self, case_index: int) -> int:
        """Count the calls of one run, including those inside a toy function or a helper."""
        if sys.getprofile():  # a profiler such as %prun could not be restored
            return 0
        events, values = itertools.count(), self._install_hooks({})
        sys.setprofile(lambda *_: next(events))
        try:
            self._call_answer(case_index, values)
        finally:
            sys.setprofile(None)
        return next(events) // 2  # a call and a return


def get_scope(frame: FrameType) -> dict[str, Any]:
    """Return the local variables of `frame`, and of the function around a comprehension."""
    scope = frame.f_locals
    while frame.f_code.co_name.endswith("comp>") and frame.f_back:
        frame = frame.f_back
        scope = {**frame.f_locals, **scope}
    return scope


class Recording:
    """Copies of the values at `sites` in one run, before and after `replacers` changed them."""

    def __init__(
        self, tracer: Tracer, case_index: int, sites: list[Site], replacers: Mapping[Site, Replacer]
    ) -> None:
        self.original_values: dict[Site, list[Tree]] = {}
        self.values: dict[Site, list[Tree]] = {}
        self.scopes: dict[Site, dict[str, Any]] = {}  # at the first evaluation
        recorders = {site: self._create_recorder(site, replacers.get(site)) for site in sites}
        tracer.run_case(case_index, {**replacers, **recorders})

    def _create_recorder(self, site: Site, replacer: Replacer | None) -> Replacer:
        def record_value(value: Tree, latest: dict[int, Any], frame: FrameType) -> object:
            if site not in self.scopes:
                self.scopes[site] = dict(get_scope(frame))
            self.original_values.setdefault(site, []).append(snapshot := _copy_tree(value))
            if replacer:
                snapshot = _copy_tree(value := replacer(value, latest, frame))
            self.values.setdefault(site, []).append(snapshot)
            return value

        return record_value


def map_leaves(function: Callable[[Any], object], tree: Tree) -> Tree:
    """Return `tree` with `function` applied to each number and array in it."""
    if isinstance(tree, np.ndarray | np.generic | float | int):
        return function(tree)
    if isinstance(tree, dict):
        return {key: map_leaves(function, child) for key, child in tree.items()}
    if isinstance(tree, tuple | list):
        children = [map_leaves(function, child) for child in tree]
        return getattr(type(tree), "_make", type(tree))(children)
    return tree


def _copy_tree(tree: Tree) -> Tree:
    return map_leaves(lambda leaf: leaf.copy() if isinstance(leaf, np.ndarray) else leaf, tree)
