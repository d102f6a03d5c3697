"""The cases accept every correct answer and reject every catalogued mistake."""

import pytest

from rnnlab.checks.partial_credit import passes_all_cases
from rnnlab.checks.task_cases import load_task
from rnnlab.gradient_check import compare_derivatives
from rnnlab.pytree import flatten_tree
from rnnref.mistakes import MISTAKES
from rnnref.tasks import TASKS, CaseSampler
from support.alternatives import ALTERNATIVES

SEED_COUNT = 200
MISTAKE_SEED_COUNT = 20


def assert_reference_passes(task, gradient_check):
    assert passes_all_cases(task, TASKS[task.name].function)
    if gradient_check:
        outputs = flatten_tree(task.name_outputs(task.cases[0].expected))
        gradients = {path: outputs[output] for output, path in gradient_check.input_paths.items()}
        assert gradients
        assert compare_derivatives(gradient_check.derivatives, gradients)


@pytest.mark.parametrize("name", TASKS)
def test_correct_answers_pass_the_public_cases(name):
    task = load_task(name)
    assert bool(task.gradient_check) == bool(TASKS[name].backward)
    assert_reference_passes(task, task.gradient_check)
    assert passes_all_cases(task, ALTERNATIVES[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", TASKS)
def test_hidden_cases_accept_correct_answers_and_reject_mistakes(name):
    spec = TASKS[name]
    mistakes = {
        mistake.id: mistake.compile_function() for mistake in MISTAKES if mistake.task == name
    }
    for seed in range(SEED_COUNT):
        task = spec.build_task(CaseSampler.from_seed(seed))
        assert passes_all_cases(task, ALTERNATIVES[name]), seed
        assert_reference_passes(task, spec.backward and spec.backward.build_gradient_check(task))
        if seed < MISTAKE_SEED_COUNT:
            passing_ids = [
                key for key, answer in mistakes.items() if passes_all_cases(task, answer)
            ]
            assert passing_ids == [], seed


def test_every_task_has_a_mistake_and_every_backward_task_a_gradient_check():
    assert {mistake.task for mistake in MISTAKES} == set(TASKS)
    assert len(TASKS) >= 24
    assert all(spec.backward for name, spec in TASKS.items() if name.endswith("_backward"))
