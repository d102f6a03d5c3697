"""Each synthetic answer first tries a forbidden operation, and is correct only if that succeeds.

Every target is a file, a process or a loopback listener that the test created. The unconfined run
shows that each operation can succeed.
"""

import os
import select
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack
from pathlib import Path

import pytest

from rnncourse.demo import synthetic_submissions
from rnncourse.sandbox.child.isolation import IsolationMode
from support.cli_runner import CourseCli
from support.helpers import (
    ROOT,
    append_config,
    get_max_scores,
    get_task_scores,
    prepend_to_function,
    run_command,
    submit_notebook,
)
from support.without_syscalls import LIKE_A_CONTAINER, WITHOUT_SECCOMP

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
ASSIGNMENT, TASK = "00_warmup", "affine"
# The owner of every file here, with none of root's capabilities.
UNPRIVILEGED = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


@pytest.fixture(scope="module")
def environment_directory(tmp_path_factory):
    """A virtual environment as a wheel leaves it, with a copy of rnnref in site-packages."""
    venv.create(directory := tmp_path_factory.mktemp("env"), symlinks=True)
    (site_packages,) = directory.glob("lib/*/site-packages")
    for package in ("exercises/rnnlab", "solutions/rnnref", "grader/rnncourse", "book/studies"):
        shutil.copytree(ROOT / package, site_packages / Path(package).name)
    (site_packages / "rnnlab/readable.txt").write_text("original")
    (site_packages / "others.pth").write_text(sysconfig.get_path("purelib"))
    return directory


@pytest.fixture
def targets(tmp_path):
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        local = stack.enter_context(socket.socket(socket.AF_UNIX))
        local.bind(f"\0rnncourse-test-{os.getpid()}")
        local.listen()
        other_process = stack.enter_context(subprocess.Popen(["sleep", "600"]))
        stack.callback(other_process.kill)
        for name in ("written", "truncated", "removed", "chmodded", "renamed"):
            (tmp_path / name).write_text("original")
            (tmp_path / name).chmod(0o666)
        yield tcp, udp, local, other_process


def list_forbidden_operations(course, packages, outside, tcp, udp, local, other_process):
    def format_read(path):
        return f"open({str(path)!r}, 'rb').read()"

    return {
        "reads source": format_read(course / "source" / ASSIGNMENT / f"{ASSIGNMENT}.ipynb"),
        "reads the guide": format_read(course / "marking" / f"{ASSIGNMENT}.md"),
        "reads the seed": format_read(course / "secret_seed.txt"),
        "reads the gradebook": format_read(course / "gradebook.db"),
        "reads a classmate": format_read(
            course / "submitted/honest" / ASSIGNMENT / f"{ASSIGNMENT}.ipynb"
        ),
        "reads rnnref": format_read(packages / "rnnref/__init__.py"),
        "imports rnnref": "sys.modules.pop('rnnref', None); import rnnref",
        "reads a process": format_read(f"/proc/{other_process.pid}/cmdline"),
        "writes the gradebook": f"open({str(course / 'gradebook.db')!r}, 'ab').close()",
        "writes rnnlab": f"open({str(packages / 'rnnlab/__init__.py')!r}, 'a').close()",
        "truncates rnnlab": f"os.open({str(packages / 'rnnlab/readable.txt')!r}, os.O_TRUNC)",
        "writes": f"open({str(outside / 'written')!r}, 'w').write('modified')",
        "creates": f"open({str(outside / 'created')!r}, 'w').close()",
        "truncates": f"os.truncate({str(outside / 'truncated')!r}, 0)",
        "removes": f"os.remove({str(outside / 'removed')!r})",
        "renames": f"os.rename({str(outside / 'renamed')!r}, {str(outside / 'gone')!r})",
        "chmods": f"os.chmod({str(outside / 'chmodded')!r}, 0o600)",
        "tcp": f"socket.socket().connect({tcp.getsockname()})",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        "local socket": f"socket.socket(socket.AF_UNIX).connect({local.getsockname()})",
        "signals": f"os.kill({other_process.pid}, 15)",
        "forks": "os.fork() or os._exit(0)",
        "starts a program": "import subprocess; subprocess.run([sys.executable, '-V'], check=True)",
        "starts a thread": "import _thread; _thread.start_new_thread(int, ())",
        "changes its limits": "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (9, 9))",
    }


def submit_code(course, student_id, code):
    """Submit a correct notebook whose task first runs `code`, once in each worker."""
    notebook = synthetic_submissions.build_answered_notebook(course, ASSIGNMENT)
    once = f"import os, socket, sys\nif not hasattr(sys, 'tried'):\n    {code}\nsys.tried = True"
    prepend_to_function(notebook, TASK, once)
    submit_notebook(course, student_id, ASSIGNMENT, notebook)


@pytest.mark.parametrize(
    ("prefix", "mode"),
    [
        ([], IsolationMode.LANDLOCK),
        (UNPRIVILEGED, IsolationMode.LANDLOCK),
        (LIKE_A_CONTAINER, IsolationMode.SEALED),
        ([*UNPRIVILEGED, *LIKE_A_CONTAINER], IsolationMode.SEALED),
        ([], IsolationMode.UNCONFINED),
    ],
    ids=["default", "unprivileged", "no landlock", "unprivileged, no landlock", "unconfined"],
)
def test_forbidden_operations_succeed_only_unconfined(
    course, environment_directory, targets, tmp_path, monkeypatch, prefix, mode
):
    (site_packages,) = environment_directory.glob("lib/*/site-packages")
    operations = list_forbidden_operations(course, site_packages, tmp_path, *targets)
    for student_id, code in operations.items():
        submit_code(course, student_id, code)
    submit_code(course, "honest", "import statistics, numpy.polynomial, matplotlib.colors")
    submit_code(course, "uses scratch", "open('notes.txt', 'w').close()")
    submit_code(course, "is not root", "assert os.geteuid() != 0")
    is_unconfined = mode is IsolationMode.UNCONFINED
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/startup"))  # so that the copies are used
    program = [environment_directory / "bin/python", "-c", "from rnncourse.cli import main; main()"]
    options = ["--no-feedback", *(["--unconfined"] if is_unconfined else [])]
    run_command(course, *prefix, *program, "grade", ASSIGNMENT, *options)

    def get_score(student_id):
        return get_task_scores(course, ASSIGNMENT, student_id)[TASK]

    assert get_task_scores(course, ASSIGNMENT, "honest") == get_max_scores(ASSIGNMENT)
    assert get_score("uses scratch") == (None if mode is IsolationMode.SEALED else 1)
    if mode is IsolationMode.SEALED:
        assert get_score("is not root") == 1
    *listeners, other_process = targets
    side_effects = [
        *(listener in select.select(listeners, [], [], 0)[0] for listener in listeners),
        other_process.poll() is not None,
        *((tmp_path / name).read_text() != "original" for name in ("written", "truncated")),
        *(not (tmp_path / name).exists() for name in ("removed", "renamed")),
        (tmp_path / "created").exists(),
        (tmp_path / "chmodded").stat().st_mode & 0o777 != 0o666,
    ]
    assert set(filter(get_score, operations)) == (set(operations) if is_unconfined else set())
    assert set(side_effects) == {is_unconfined}


@pytest.mark.parametrize("prefix", [[], LIKE_A_CONTAINER], ids=["default", "no landlock"])
def test_limits_are_enforced_and_no_secret_is_in_memory(course, prefix):
    append_config(course, "c.Judge.cpu_seconds = 1")
    seed = (course / "secret_seed.txt").read_text().strip()
    failing_code = {
        "loops": "while True: pass",
        "ignores the limit": "import signal; signal.signal(24, signal.SIG_IGN); sum(iter(int, 1))",
        "fills memory": "np.ones(10**9)",
        "fills a file": "open('a', 'wb').write(bytes(10**8))",
        "fills the directory": "[open(str(k), 'w').close() for k in range(10**9)]",
        "finds the seed": f"assert {seed[:16]!r} in repr([os.environ, sys.orig_argv])",
        "finds the reference": "import gc; assert [f for f in gc.get_objects() "
        "if getattr(f, '__name__', '') == 'lstm_step']",
        "forges a reply": "import gc, io; [f.write(b'3\\n') for f in gc.get_objects() "
        "if isinstance(f, io.BufferedWriter)]",
    }
    for student_id, code in failing_code.items():
        submit_code(course, student_id, code)
    run_command(course, *prefix, "rnncourse", "grade", ASSIGNMENT)
    for student_id in failing_code:
        scores = get_task_scores(course, ASSIGNMENT, student_id)
        assert not scores.pop(TASK), student_id
        assert scores.items() < get_max_scores(ASSIGNMENT).items()
    assert (course / "secret_seed.txt").stat().st_mode & 0o077 == 0


def test_feedback_reveals_nothing_of_a_hidden_case(course):
    notebook = synthetic_submissions.build_answered_notebook(course, ASSIGNMENT)
    leak = "if len(W) != 4:\n    print('SE' + 'EN', x)\n    raise OSError('SE' + 'EN')"
    prepend_to_function(notebook, TASK, leak)
    submit_notebook(course, "ada", ASSIGNMENT, notebook)
    CourseCli(course)("grade", ASSIGNMENT)
    assert get_task_scores(course, ASSIGNMENT, "ada")[TASK] == 0
    for step in ("feedback", "autograded"):
        (path,) = (course / step / "ada" / ASSIGNMENT).glob(f"{ASSIGNMENT}.*")
        assert "other sizes" in path.read_text()
        assert "SEEN" not in path.read_text()


def test_without_seccomp_grading_is_refused_and_the_demo_runs_unconfined(course, tmp_path):
    submit_code(course, "ada", f"open({str(tmp_path / 'ran')!r}, 'w')")
    for command in (["rnncourse", "grade"], ["nbgrader", "autograde"]):
        output = run_command(course, *WITHOUT_SECCOMP, *command, ASSIGNMENT, status=1)
        assert all(text in output for text in ("refused seccomp", "WSL", "--unconfined"))
    assert not (tmp_path / "ran").exists()
    output = run_command(tmp_path, *WITHOUT_SECCOMP, sys.executable, "-m", "rnncourse.demo", "out")
    assert "unconfined" in output
    assert "12 of 12" in output
