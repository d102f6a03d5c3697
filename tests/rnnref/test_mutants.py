"""No mutant that changes behaviour earns full points, on the public cases or on hidden ones."""

import random
import resource
import signal
import tomllib
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from rnnlab.checks.partial_credit import passes_all_cases
from rnnlab.checks.task_cases import load_task
from rnnref.tasks import TASKS, CaseSampler
from support.mutation import generate_mutants

pytestmark = pytest.mark.slow

EQUIVALENT_MUTANTS = tomllib.loads(
    Path(__file__).with_name("equivalent_mutants.toml").read_text(encoding="utf-8")
)
SAMPLE_SIZE = 40  # for each task, without --all-mutants
HIDDEN_SEEDS = range(5)


def run_mutants(name, sources):
    """Return, for each of `sources`, whether it passes each set of cases of the task `name`.

    A mutant may use any amount of memory or time, so call this in a separate process.
    """
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    warnings.simplefilter("ignore", SyntaxWarning)
    spec = TASKS[name]
    hidden_tasks = [spec.build_task(CaseSampler.from_seed(seed)) for seed in HIDDEN_SEEDS]

    def passes_within_timeout(task, function):
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, 1)
            return passes_all_cases(task, function)
        except KeyboardInterrupt:
            return False
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    return [
        [passes_within_timeout(task, function) for task in [load_task(name), *hidden_tasks]]
        for function in map(spec.compile_variant, sources)
    ]


@pytest.mark.parametrize("name", TASKS)
def test_only_the_listed_equivalent_mutants_survive(name, request):
    expected = {change for group in EQUIVALENT_MUTANTS.get(name, {}).values() for change in group}
    mutants = list(generate_mutants(name))
    if not request.config.getoption("--all-mutants"):
        sample = random.Random(0).sample(mutants, min(SAMPLE_SIZE, len(mutants)))
        mutants = [mutant for mutant in mutants if mutant in sample or mutant.change in expected]
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        results = pool.submit(run_mutants, name, [mutant.source for mutant in mutants]).result()
    assert len(mutants) > len(expected)
    assert {mutant.change for mutant, passed in zip(mutants, results) if any(passed)} == expected
    assert {mutant.change for mutant, passed in zip(mutants, results) if all(passed)} == expected
    print(f"{name}: {len(mutants)} mutants, {sum(map(all, results))} equivalent")
