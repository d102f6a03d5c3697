"""Outside the checkout: a student's computer, nbgrader's exchange and an installed wheel."""

import getpass
import re
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest

from rnncourse.demo.synthetic_submissions import build_answered_notebook
from support.cli_runner import LSTM_MISTAKE, A, B
from support.helpers import (
    ROOT,
    append_config,
    get_max_scores,
    get_task_scores,
    prepend_to_function,
    run_command,
    submit_notebook,
)
from support.isolated_python import create_environment, format_access_check, run_isolated
from support.leak_search import find_leaks

pytestmark = pytest.mark.slow

DISABLE_NETWORK = """import socket
connect = socket.socket.connect
def connect_locally(self, address):
    assert self.family == socket.AF_UNIX or address[0] == "127.0.0.1", "there is no network"
    return connect(self, address)
socket.socket.connect = connect_locally
socket.getaddrinfo = None
"""
EXECUTE_NOTEBOOK = """
import nbclient, nbformat
notebook = nbformat.read("mine.ipynb", 4)
nbclient.NotebookClient(notebook, skip_cells_with_tag="none", timeout=600).execute()
print(*(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", [])))
"""


def test_a_bundle_omits_solved_copies(cli, tmp_path):
    (cli.course / f"release/{A}/{A}.ipynb").write_bytes(cli.build_notebook())
    (cli.course / f"source/{A}/copy.html").write_bytes(cli.build_notebook())
    assert "copy.html is left out" in cli("bundle")
    zipfile.ZipFile(cli.course / "rnn-101.zip").extractall(home := tmp_path / "home")
    expected = {f"{A}.ipynb", f"{B}.ipynb", "rnnlab", "README.txt", "requirements.txt"}
    assert {path.name for path in (home / "rnn-101").iterdir()} == expected
    assert find_leaks(home) == []


@pytest.mark.training
def test_a_bundle_trains_offline_on_its_own_data_with_catch_up_files(cli, tmp_path):
    name, home = "08_language_model", tmp_path / "home"
    earlier_names = ["00_warmup", "01_rnn", "02_bptt", "03_gradients", "07_training"]
    cli("update --add", ",".join([*earlier_names, name]))
    cli("bundle", name)
    zipfile.ZipFile(cli.course / f"{name}.zip").extractall(home)
    for earlier_name in [*earlier_names, A]:
        cli("due", earlier_name, "2020-01-01 12:00 UTC")
        cli("bundle --solutions", earlier_name)
        zipfile.ZipFile(cli.course / f"{earlier_name}-solutions.zip").extractall(home)
    text = nbformat.writes(build_answered_notebook(cli.course, name))
    # The loss passes the same threshold in a sixth of the updates.
    text, replacement_count = re.subn(r"(H, STEPS = \d+), 1200", r"\1, 200", text)
    assert replacement_count == 1
    (home / name / "mine.ipynb").write_text(text, encoding="utf-8")
    python, site_packages = create_environment(tmp_path / "environment")
    (site_packages / "sitecustomize.py").write_text(DISABLE_NETWORK)
    output = run_isolated(home / name, python, "-c", EXECUTE_NOTEBOOK)
    assert output.count("Saved to my_answers.py") == len(get_max_scores(name))
    first_loss, last_loss = re.search(r"Training loss (\S+) -> (\S+) in", output).groups()
    assert float(last_loss) < 0.8 * float(first_loss)
    assert not (home / name / ".cache/rnnlab").exists()


def test_release_submission_and_feedback_through_nbgraders_exchange(cli, tmp_path):
    exchange, home, student_id = tmp_path / "exchange", tmp_path / "home", getpass.getuser()
    exchange.mkdir()
    home.mkdir()
    config = [f"c.Exchange.root = {str(exchange)!r}", f"c.Exchange.cache = {str(home / 'c')!r}"]
    append_config(cli.course, *config)
    append_config(home, *config, "c.CourseDirectory.course_id = 'rnn-101'")
    cli("due", A, "2020-01-01 12:00 UTC")
    run_command(cli.course, "nbgrader", "release_assignment", A)
    run_command(home, "nbgrader", "fetch_assignment", A)
    assert find_leaks(home) == [] and (home / A / "rnnlab/checks/__init__.py").exists()
    for mistakes, code_score in ([LSTM_MISTAKE], 10.5), ([], 12):
        (home / A / f"{A}.ipynb").write_bytes(cli.build_notebook(mistakes=mistakes, answer="So."))
        run_command(home, "nbgrader", "submit", A)
        run_command(cli.course, "nbgrader", "collect", A, "--update")
        cli("grade", A)
        if mistakes:
            cli.grade_manually(A, student_id, 2, "Well put.")
        assert cli.export_scores() == {student_id: code_score + 4}
    row = cli.export_rows()[student_id]
    assert row["timestamp"] > row["duedate"]
    run_command(cli.course, "nbgrader", "release_feedback", A)
    run_command(home, "nbgrader", "fetch_feedback", A)
    (page,) = (home / A).glob("feedback/*/*.html")
    assert "16 of 16" in page.read_text() and "Well put." in page.read_text()


def test_the_wheel_works_outside_the_checkout_and_hides_the_reference(tmp_path):
    python, site_packages = create_environment(tmp_path / "environment")
    run_command(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    pip_options = "--no-deps", "--no-index", "--no-compile"
    run_isolated(tmp_path, python, "-m", "pip", "install", *pip_options, wheel)
    (python.parent / "alembic").symlink_to(Path(sys.executable).with_name("alembic"))
    rnncourse, course = python.with_name("rnncourse"), tmp_path / "course"
    run_isolated(tmp_path, rnncourse, "init", course, "--only", A)
    reference_path = site_packages / "rnnref/functional/lstm.py"
    assert reference_path.exists()
    notebook = build_answered_notebook(course, A, [LSTM_MISTAKE])
    prepend_to_function(notebook, "memory_path", format_access_check(reference_path))
    submit_notebook(course, "ada", A, notebook)
    for command in ("grade", "report", "bundle", "gradescope"):
        run_isolated(course, rnncourse, command, A)
    assert get_task_scores(course, A, "ada") == get_max_scores(A) | {"lstm_step": 1.5}
