"""An instructor's own notebook is sandboxed. Each target is a file or listener created here."""

import select
import socket
import sys

import nbformat
import pytest

from support.cli_runner import CourseCli
from support.helpers import append_config, run_command
from support.instructor_notebooks import (
    create_answer,
    create_test,
    read_scores,
    release_assignment,
    run_nbgrader,
    submit_notebook,
    write_source,
)
from support.without_syscalls import WITHOUT_LANDLOCK

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux"),
]
BUILT_IN = "00_warmup"


def submit_tests(course, assignment, tests, name="extra"):
    """Release and submit a notebook of `tests`, which maps grade ids to sources."""
    write_source(course, assignment, name, [create_test(*test) for test in tests.items()])
    release_assignment(course, assignment)
    submit_notebook(course, "ada", assignment, name)


@pytest.mark.parametrize("assignment", ["quiz", BUILT_IN])
def test_nbgrader_autograde_sandboxes_an_instructor_notebook(course, tmp_path, assignment):
    secrets = {
        "seed": course / "secret_seed.txt",
        "solutions": course / "source" / assignment / "extra.ipynb",
        "gradebook": course / "gradebook.db",
        "classmate": course / "submitted/bob/other/work.txt",
    }
    secrets["classmate"].parent.mkdir(parents=True)
    secrets["classmate"].write_text("A synthetic classmate's work.")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        operations = {
            key: f"print(open({str(path)!r}, 'rb').read(99))" for key, path in secrets.items()
        }
        operations |= {
            "reference": "import rnnref",
            "write": f"open({str(tmp_path / 'written')!r}, 'w').close()",
            "chmod": f"import os; os.chmod({str(secrets['classmate'])!r}, 0o600)",
            "link": f"import os; os.symlink({str(secrets['seed'])!r}, 'link')",
            "network": f"import socket; socket.create_connection({listener.getsockname()}).close()",
            "shell": "!true\nassert _exit_code == 0",
            "process": "import os; assert os.system('true') == 0",
        }
        submit_tests(course, assignment, operations | {"honest": "!true\nassert 1 + 1 == 2"})
        (course / "submitted/ada" / assignment / "link.txt").symlink_to(secrets["seed"])
        if assignment == BUILT_IN:
            (course / f"submitted/ada/{BUILT_IN}/{BUILT_IN}.ipynb").write_bytes(
                CourseCli(course).build_notebook(BUILT_IN)
            )
            result = run_nbgrader(course, "autograde", BUILT_IN, "ada")  # formgrader's button
            assert result["success"], result
        else:
            run_command(course, "nbgrader", "autograde", assignment)
        scores = read_scores(course, assignment, "ada")
        assert {key: scores[f"extra/{key}"] for key in operations} == dict.fromkeys(
            operations, "review"
        )
        assert not select.select([listener], [], [], 0)[0]
    assert scores["extra/honest"] == 1
    assert not (tmp_path / "written").exists()
    assert run_nbgrader(course, "generate_feedback", assignment, "ada")["success"]
    page = (course / "feedback/ada" / assignment / "extra.html").read_text()
    assert "PermissionError" in page
    assert secrets["seed"].read_text().strip() not in page
    assert not (course / "feedback/ada" / assignment / "link.txt").exists()


def test_nbgrader_validate_refuses_a_submission(course, tmp_path):
    submit_tests(course, "quiz", {"writes": f"open({str(tmp_path / 'ran')!r}, 'w').close()"})
    output = run_command(course, "nbgrader", "validate", "submitted/ada/quiz/extra.ipynb", status=1)
    assert "outside the sandbox" in output
    assert "Traceback" not in output
    assert not (tmp_path / "ran").exists()


def test_exceeding_a_limit_goes_to_manual_review(course):
    append_config(course, "c.Judge.notebook_memory_mb, c.Judge.notebook_disk_mb = 1024, 2")
    append_config(
        course, "c.Execute.timeout_func = lambda cell: 1 if 'SIG_IGN' in cell.source else 60"
    )
    tests = {
        "wrong": "assert False",
        "earlier_work": "import rnnlab; rnnlab.answers('affine').affine",
        "output": "for _ in range(20_000): print('x' * 1000)",
        "memory": "bytearray(2 << 30)",
        "file_size": "open('a', 'wb').write(bytes(3 << 20))",
        "disk": "import time; open('b', 'wb').write(bytes(1 << 20)); time.sleep(50)",
        "never_run": "pass",
    }
    submit_tests(course, "quiz", tests)
    loop = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); signal.pause()"
    submit_tests(course, "other", {"uninterruptible": loop, "never_run": "pass"})
    for name in ("quiz", "other"):
        assert "to be marked" in CourseCli(course)("grade", name)
    expected = dict.fromkeys(tests, "review") | {"wrong": 0, "output": 1}
    assert read_scores(course, "quiz", "ada") == {f"extra/{k}": v for k, v in expected.items()}
    assert set(read_scores(course, "other", "ada").values()) == {"review"}
    assert (course / "autograded/ada/quiz/extra.ipynb").stat().st_size < 2 << 20
    page = (course / "feedback/ada/quiz/extra.html").read_text()
    assert "notebook_memory_mb" in page
    assert "notebook_disk_mb" in page


def test_a_student_controls_neither_a_tests_metadata_nor_the_feedback_page(course):
    cells = [create_answer("answer", "x = 1"), create_test("check", "assert x == 1")]
    write_source(course, "quiz", "one", cells)
    release_assignment(course, "quiz")
    answer = "from IPython.display import HTML\nx = 2\nHTML('<script>' + 'ran()</script>')"
    path = submit_notebook(course, "ada", "quiz", "one", answer=answer)
    notebook = nbformat.read(path, 4)
    notebook.cells[1].metadata.tags = ["skip-execution"]
    for create in (nbformat.v4.new_markdown_cell, nbformat.v4.new_raw_cell):
        notebook.cells.append(create("<script>ran()</script> [link](javascript:ran())"))
    nbformat.write(notebook, path)
    assert run_nbgrader(course, "autograde", "quiz", "ada")["success"]
    assert read_scores(course, "quiz", "ada") == {"one/check": 0}
    assert run_nbgrader(course, "generate_feedback", "quiz", "ada")["success"]
    page = (course / "feedback/ada/quiz/one.html").read_text()
    assert "<script>ran()" not in page
    assert 'href="javascript:' not in page


def test_without_a_sandbox_nothing_runs_unless_unconfined(course, tmp_path):
    side_effect_path = tmp_path / "ran"
    tests = {"writes": f"open({str(side_effect_path)!r}, 'w').close()"}
    submit_tests(course, "quiz", tests)
    output = run_command(course, *WITHOUT_LANDLOCK, "nbgrader", "autograde", "quiz", status=1)
    assert "need Landlock" in output

    kernelspec = {"name": "python3", "display_name": "R", "language": "R"}
    write_source(course, "quiz", "extra", [create_test("writes", tests["writes"])], kernelspec)
    assert "only Python can be sandboxed" in CourseCli(course)("grade quiz", status=1)
    assert not side_effect_path.exists()
    assert "NOT CONFINED" in CourseCli(course)("grade quiz --unconfined")
    assert read_scores(course, "quiz", "ada") == {"extra/writes": 1}
    assert side_effect_path.exists()
