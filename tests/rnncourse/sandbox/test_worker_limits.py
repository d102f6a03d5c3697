"""A worker's limits and terminations, none of which depends on the machine's load or speed."""

import pickle
import signal
import threading
import time

import psutil
import pytest

from rnncourse.demo import synthetic_submissions
from rnncourse.grading.case_runner import parse_outcomes
from rnncourse.grading.manual_review import fetch_run_log
from rnncourse.sandbox.job_runner import Job, Sandbox, encode_request
from rnncourse.sandbox.limits import Judge, SandboxUnavailableError
from rnncourse.sandbox.termination import Cause, Termination, WorkerTerminated
from support.cli_runner import CourseCli
from support.helpers import append_config, get_task_scores, prepend_to_function, submit_notebook

BUSY_LOOP = "while time.process_time() < 1.3: pass"
FIND_WRITER = (
    "import gc, io; (out,) = [o for o in gc.get_objects() if type(o) is io.BufferedWriter]"
)


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    limits = Judge(cpu_seconds=1, wall_seconds=1)
    with Sandbox(limits, tmp_path_factory.mktemp("course")) as sandbox:
        yield sandbox


def start_function(sandbox, *lines, result="7"):
    body = "".join(f"    {line}\n" for line in lines)
    imports = "import os, time, numpy as np"
    sandbox.start_worker(Job((imports, f"def f():\n{body}    return {result}")))


def call_function(sandbox):
    reply = sandbox.request_with_retry(encode_request("call", "f", [{}]))
    return parse_outcomes(reply, 1)[0].result


def get_termination(sandbox):
    with pytest.raises(WorkerTerminated) as raised:
        call_function(sandbox)
    return raised.value.termination


@pytest.mark.slow
def test_time_while_the_worker_is_suspended_does_not_count(sandbox):
    start_function(sandbox)
    worker = psutil.Process(sandbox.worker.pid)
    worker.send_signal(signal.SIGSTOP)
    threading.Timer(2, worker.resume).start()
    assert call_function(sandbox) == 7


@pytest.mark.slow
def test_time_while_the_autograder_is_delayed_does_not_count(sandbox):
    start_function(sandbox, "time.sleep(0.1)")
    time.sleep(1.5)
    assert call_function(sandbox) == 7


@pytest.mark.slow
def test_importing_a_library_extends_the_cpu_limit(sandbox):
    start_function(sandbox, "import yaml", BUSY_LOOP)
    assert call_function(sandbox) == 7
    start_function(sandbox, "import statistics", BUSY_LOOP)
    assert get_termination(sandbox) == Termination(Cause.CPU_LIMIT, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "lines",
    [["time.sleep(99)"], [FIND_WRITER, "while out.write(b' '): out.flush(); time.sleep(0.005)"]],
    ids=["once", "between the bytes of its reply"],
)
def test_sleeping_is_limited(sandbox, lines):
    start_function(sandbox, *lines)
    assert get_termination(sandbox) == Termination(Cause.SLEEP_LIMIT, 1)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "for k in range(101): open(str(k), 'w').close()",
            Termination(Cause.SCRATCH_FILE_LIMIT, 100),
        ),
        (
            "for k in range(9): open(str(k), 'w').truncate(8 << 20)",
            Termination(Cause.SCRATCH_SIZE_LIMIT, 64),
        ),
        (f"{FIND_WRITER}; out.write(bytes(17 << 20))", Termination(Cause.REPLY_SIZE_LIMIT, 16)),
        (f"{FIND_WRITER}; out.write(b'3\\n')", Termination(Cause.INVALID_REPLY)),
        ("os._exit(0)", Termination(Cause.EXITED)),
        ("import ctypes; ctypes.string_at(0)", Termination(Cause.CRASHED)),
    ],
    ids=["files", "bytes", "reply size", "forged reply", "exit", "crash"],
)
def test_termination_has_its_cause_and_limit(sandbox, code, expected):
    start_function(sandbox, code)
    assert get_termination(sandbox) == expected
    start_function(sandbox, result="os.listdir()")
    assert call_function(sandbox) == []


def test_being_killed_by_another_process_is_inconclusive(sandbox):
    start_function(sandbox)
    psutil.Process(sandbox.worker.pid).kill()
    assert get_termination(sandbox) == Termination(Cause.KILLED, is_conclusive=False)


def test_request_larger_than_the_socket_buffer_arrives_whole(sandbox):
    sandbox.start_worker(Job(("f = len",)))
    reply = sandbox.request_with_retry(encode_request("call", "f", [{"text": "x" * 3_000_000}]))
    assert parse_outcomes(reply, 1)[0].result == 3_000_000


def test_every_worker_draws_the_same_random_numbers(sandbox):
    results = []
    for _ in range(2):
        start_function(sandbox, "import random", result="random.random(), np.random.rand()")
        results.append(call_function(sandbox))
    assert len(results[0]) == 2
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import a_module_at_home", True),
        ("open('data.csv')", True),
        ("from numpy import float_", True),
        ("np.float_", True),
        ("np.int", True),
        ("np.zeros(2, dtype='bool8')", True),
        ("np.zeros(2, dtype='floot')", False),
        ("import threading; threading.Thread().start()", True),
        ("import _thread; _thread.start_new_thread(int, ())", True),
        ("import asyncio; asyncio.get_running_loop()", True),
        ("import rnnref", False),
        ("from rnncourse.cli import main", False),
        ("np.zeroes", False),
        ("np.ones(2).lenght", False),
        ("raise RuntimeError('the event loop was removed in version 2')", False),
        ("open('data.csv')  # not rnnref", True),
    ],
)
def test_environment_errors_are_recognized_whatever_their_text(sandbox, code, expected):
    start_function(sandbox, code)
    call_function(sandbox)
    log = fetch_run_log(sandbox)
    assert len(log.call_failures) == 1
    assert log.has_environment_error == expected


def test_message_names_the_task_and_the_limit():
    clause = Termination(Cause.SCRATCH_SIZE_LIMIT, 64).format_clause("lstm_step")
    assert clause == "lstm_step exceeded the scratch directory's limit of 64 MB"


def test_unavailable_error_crosses_processes():
    error = SandboxUnavailableError("no seccomp")
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.args, str(copy)) == (("no seccomp",), str(error))


@pytest.mark.slow
def test_changing_a_limit_regrades(course):
    notebook = synthetic_submissions.build_answered_notebook(course, "00_warmup")
    prepend_to_function(notebook, "affine", "np.empty(600 << 20, np.uint8)")
    submit_notebook(course, "ada", "00_warmup", notebook)
    append_config(course, "c.Judge.memory_mb = 512")
    CourseCli(course)("grade 00_warmup")
    assert not get_task_scores(course, "00_warmup", "ada")["affine"]
    append_config(course, "c.Judge.memory_mb = 1536")
    CourseCli(course)("grade 00_warmup")
    assert get_task_scores(course, "00_warmup", "ada")["affine"] == 1
