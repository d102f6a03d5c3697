"""Partial credit is given for correct outputs, and for nothing else."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from rnnlab.checks.execution import CallOutcome
from rnnlab.checks.partial_credit import compute_points, find_correct_outputs
from rnnlab.checks.task_cases import load_task
from rnnlab.pytree import flatten_tree, rebuild_sequence
from rnnref.tasks import TASKS, CaseSampler


def fill_tree(tree, value):
    if isinstance(tree, dict):
        return {key: fill_tree(child, value) for key, child in tree.items()}
    if isinstance(tree, tuple | list):
        return rebuild_sequence(tree, [fill_tree(child, value) for child in tree])
    return np.full_like(tree, value)


def score_results(task, results):
    outcomes = [CallOutcome(result) for result in results]
    return compute_points(task, find_correct_outputs(task, outcomes), task.points)


@pytest.mark.slow
@pytest.mark.parametrize("name", TASKS)
def test_constants_and_returned_inputs_earn_no_points(name):
    for task in (load_task(name), TASKS[name].build_task(CaseSampler.from_seed(0))):
        assert score_results(task, [case.expected for case in task.cases]) == task.points
        for value in (0, 1):
            results = [fill_tree(case.expected, value) for case in task.cases]
            assert score_results(task, results) == 0
        output_count = len(task.output_names)
        inputs = [case.args | flatten_tree(case.args) for case in task.cases]
        for path in inputs[0]:
            values = [args.get(path) for args in inputs]
            for outputs in (values, [(value,) for value in values]):
                results = [(out,) * output_count if output_count > 1 else out for out in outputs]
                assert score_results(task, results) == 0


@given(st.sets(st.sampled_from(["dx", "dW", "db"])), st.floats(0.001, 1000))
def test_full_points_need_every_output(correct_outputs, max_points):
    points = compute_points(load_task("affine_backward"), correct_outputs, max_points)
    assert (points == max_points) == (len(correct_outputs) == 3)
    assert 0 <= max_points * len(correct_outputs) / 3 - points + 1e-8 < 0.0101


def test_an_output_must_be_correct_in_every_case():
    task = load_task("affine_backward")
    *results, (dx, dW, db) = [case.expected for case in task.cases]
    assert score_results(task, [*results, (dx, -dW, db)]) == 1.33
    assert score_results(task, [*results, None]) == 0
