"""The public and the hidden cases agree on answers that differ only on an edge case."""

import tomllib
from functools import cache
from pathlib import Path

import pytest

from rnnlab.checks import task_cases
from rnnlab.checks.partial_credit import passes_all_cases
from rnnref.mistakes import Mistake
from rnnref.tasks import TASKS, CaseSampler

ANSWERS = tomllib.loads(Path(__file__).with_name("edge_cases.toml").read_text(encoding="utf-8"))
HIDDEN_SEED_COUNT = 10

pytestmark = pytest.mark.slow


def list_answers(kind):
    return [
        pytest.param(name, dict(edits), id=f"{name}: {description}")
        for name, answers in ANSWERS[kind].items()
        for description, edits in answers.items()
    ]


@cache
def build_case_sets(name):
    hidden = (
        TASKS[name].build_task(CaseSampler.from_seed(seed)) for seed in range(HIDDEN_SEED_COUNT)
    )
    return [task_cases.load_task(name), *hidden]


def run_case_sets(name, edits):
    function = Mistake(f"{name}.edge-case", name, "", edits, "").compile_function()
    return [passes_all_cases(task, function) for task in build_case_sets(name)]


@pytest.mark.parametrize(("name", "edits"), list_answers("wrong"))
def test_an_answer_that_breaks_a_promise_fails(name, edits):
    assert not any(run_case_sets(name, edits))


@pytest.mark.parametrize(("name", "edits"), list_answers("valid"))
def test_a_valid_alternative_passes(name, edits):
    assert all(run_case_sets(name, edits))
