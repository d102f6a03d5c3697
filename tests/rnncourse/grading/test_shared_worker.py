"""Sharing a worker saves forks, and changes no task's result."""

import inspect
from textwrap import indent

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rnncourse.course.assignment import Assignment
from rnncourse.database.results import CellOutcome
from rnncourse.grading import shared_worker
from rnncourse.sandbox.job_runner import Sandbox
from rnncourse.sandbox.limits import Judge
from rnncourse.sandbox.zygote_client import ZygoteClient
from rnnlab.checks.stored_formats import get_task_name
from rnnlab.pytree import flatten_tree
from rnnref.tasks import TASKS
from support.extraction.grading import grade_notebook
from support.helpers import ASSIGNMENTS, ROOT

WARMUP = Assignment("00_warmup", ROOT / "solutions", 0)
TASK_NAMES = [get_task_name(test.id) for test in WARMUP.tests]
FIRST, LAST = TASK_NAMES[0], TASK_NAMES[-1]


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with Sandbox(Judge(cpu_seconds=2), tmp_path_factory.mktemp("course")) as sandbox:
        yield sandbox


@pytest.fixture
def forks(monkeypatch):
    """The process id of each worker that is forked during the test."""
    pids, fork_worker = [], ZygoteClient.fork_worker

    def record_fork(zygote):
        worker_socket, pid = fork_worker(zygote)
        pids.append(pid)
        return worker_socket, pid

    monkeypatch.setattr(ZygoteClient, "fork_worker", record_fork)
    return pids


@pytest.fixture
def shared_passes(monkeypatch):
    """The name of each task that passes in a shared worker during the test."""
    names, find_passing_slices = [], shared_worker.find_passing_slices

    def record_passes(tests, builder):
        for test, statements in find_passing_slices(tests, builder):
            names.append(get_task_name(test.id))
            yield test, statements

    monkeypatch.setattr(shared_worker, "find_passing_slices", record_passes)
    return names


def grade_warmup(sandbox, prefixes, files=None):
    """Grade correct answers, each of which first runs its code in `prefixes`, by task name."""
    cells = []
    for name in TASK_NAMES:
        head, quotes, body = inspect.getsource(TASKS[name].function).rpartition('"""\n')
        source = f"{head}{quotes}{indent(prefixes.get(name, ''), '    ')}\n{body}"
        cells += [new_code_cell(source), new_code_cell(f"rnnlab.check({name!r}, globals())")]
    results = grade_notebook(new_notebook(cells=cells), WARMUP, sandbox, files)
    return {get_task_name(cell_id): result for cell_id, result in results}


def list_unpassed(results):
    return [name for name, result in results.items() if result.outcome is not CellOutcome.PASSED]


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_model_answers_need_one_worker_and_blank_ones_share_none(sandbox, forks, name):
    assignment = Assignment(name, ROOT / "solutions", 0)
    assert not list_unpassed(dict(grade_notebook(assignment.solved, assignment, sandbox)))
    assert len(forks) == 1
    dict(grade_notebook(assignment.released, assignment, sandbox))
    assert len(forks) == 1 + len(assignment.tests)


def test_submissions_never_share_a_worker(sandbox, forks):
    for _ in range(2):
        assert not list_unpassed(grade_warmup(sandbox, {}))
    assert len(set(forks)) == 2


def test_unused_files_do_not_prevent_sharing(sandbox, forks):
    assert not list_unpassed(grade_warmup(sandbox, {}, {"my_answers.py": b"", "data.csv": b""}))
    assert len(forks) == 1


@pytest.mark.parametrize(
    "code",
    [
        "return None",
        "raise SystemExit",
        "np.ones(10**9)",
        "import a_module_at_home",
        "np.exp = None; return None",
        pytest.param("while True: pass", marks=pytest.mark.slow),
    ],
)
def test_failing_task_has_its_unshared_result_and_affects_no_other(sandbox, monkeypatch, code):
    results = grade_warmup(sandbox, {FIRST: code})
    assert list_unpassed(results) == [FIRST]
    monkeypatch.setattr(shared_worker, "find_passing_slices", lambda tests, builder: ())
    assert grade_warmup(sandbox, {FIRST: code}) == results


@pytest.mark.slow
def test_shared_worker_has_a_short_limit_that_costs_no_points(sandbox, shared_passes, monkeypatch):
    """The clock would keep the task out of the shared worker, so that test is switched off."""
    monkeypatch.setattr(shared_worker, "_needs_own_worker", lambda code: False)
    busy_loop = "import time\nwhile time.process_time() < 1.4: pass"
    assert not list_unpassed(grade_warmup(sandbox, {LAST: busy_loop}))
    assert shared_passes == TASK_NAMES[:-1]


@pytest.mark.parametrize(
    ("change", "requirement"),
    [
        ("global flag; flag = 1", "flag"),
        ("np.flag = 1", "np.flag"),
        ("setattr(np, 'flag', 1)", "np.flag"),
        ("vars(np)['flag'] = 1", "np.flag"),
        ("np.__dict__['flag'] = 1", "np.flag"),
        ("import builtins; builtins.flag = 1", "flag"),
        ("import sys; sys.modules['numpy.flag'] = np", "import numpy.flag"),
        ("np.seterr(all='ignore')", "assert np.geterr()['divide'] == 'ignore'"),
        ("np.set_printoptions(precision=2)", "assert np.get_printoptions()['precision'] == 2"),
        ("np.random.seed(1)", "assert np.random.get_state()[1][0] == 1"),
        ("np.save('flag', 1)", "np.load('flag.npy')"),
        ("open('flag', 'w').close()", "np.fromfile('flag')"),
    ],
)
def test_state_left_by_one_task_makes_no_other_pass(sandbox, shared_passes, change, requirement):
    """The last task may still pass alone, where the first one's check runs as in the notebook."""
    grade_warmup(sandbox, {FIRST: change, LAST: requirement})
    assert set(shared_passes) - {FIRST} == set(TASK_NAMES[1:-1])
    assert not list_unpassed(grade_warmup(sandbox, {LAST: f"{change}\n{requirement}"}))


def test_submitted_module_is_not_replaced_by_a_standard_one(sandbox):
    results = grade_warmup(sandbox, {LAST: "import trace"}, {"trace.py": b"1 / 0"})
    assert list_unpassed(results) == [LAST]


def test_no_message_comes_from_the_shared_worker(sandbox, monkeypatch):
    """This holds even for code that passes the test for state."""
    monkeypatch.setattr(shared_worker, "_needs_own_worker", lambda code: False)
    prefixes = {FIRST: "np.last_input = x", LAST: "print('has input:', hasattr(np, 'last_input'))"}
    prefixes[LAST] += "\nreturn None"
    assert "has input: False" in grade_warmup(sandbox, prefixes)[LAST].message


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_no_hidden_random_number_occurs_in_two_tasks(name):
    def collect_numbers(tree):
        leaves = flatten_tree({"": tree}).values()
        arrays = [leaf for leaf in leaves if getattr(leaf, "dtype", None) == "float64"]
        return {number for array in arrays for number in array.flat}

    # Numbers that do not depend on the seed are not secret.
    assignments = [Assignment(name, ROOT / "solutions", seed) for seed in (0, 1)]
    numbers, other_seed_numbers = (
        [collect_numbers([case.args for case in test.hidden.cases]) for test in assignment.tests]
        for assignment in assignments
    )
    secrets = [task_numbers.difference(*other_seed_numbers) for task_numbers in numbers]
    assert 0 < sum(map(len, secrets)) == len(set().union(*secrets))
