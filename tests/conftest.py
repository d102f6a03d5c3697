import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from rnncourse.course_setup import initialization
from rnncourse.site.pdf import typesetting
from support import chromium
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, A, B, CourseCli
from support.lms_simulators import DUE, Canvas, write_csv

ROOT = Path(__file__).parents[1]

# The commands under test are found as a user with an activated environment would find them.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A build reuses the chapters that `make demo` has run only if PYTHONPATH is the user's.
USER_PYTHONPATH = os.environ.setdefault("USER_PYTHONPATH", os.environ.get("PYTHONPATH", ""))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [USER_PYTHONPATH, f"{ROOT}/tests/startup"]))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all-mutants", action="store_true", help="try every mutant, not a sample")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Set the `site` and `browser` markers, and give one worker the site's quick tests.

    That worker builds the site while the others go on. The browser tests come later, on any worker.
    """
    for item in items:
        for name in {"site", "browser"}.intersection(item.fixturenames):
            item.add_marker(name)
        if "site" in item.fixturenames and "browser" not in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("site"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def site(tmp_path_factory, testrun_uid):
    """The site, built once for all workers, with its PDF if there is TeX. A warning fails it."""
    result_path = tmp_path_factory.getbasetemp().parent / f"site-{testrun_uid}"
    with FileLock(result_path.with_suffix(".lock")):
        if not result_path.exists():
            command = [
                "rnncourse",
                "build",
                *([] if typesetting.find_missing_programs() else ["--pdf"]),
            ]
            environment = os.environ | {"PYTHONPATH": USER_PYTHONPATH}
            result = subprocess.run(
                command, cwd=ROOT, env=environment, capture_output=True, text=True
            )
            result_path.write_text(json.dumps([result.returncode, result.stderr[-5000:]]))
    status, errors = json.loads(result_path.read_text())
    assert status == 0, errors
    return ROOT / "_build/html"


@pytest.fixture(scope="session")
def recorded(site):
    """recorded(chapter): the values that the chapter's own run stored with `record_values`."""

    def read_values(chapter):
        glue_data = json.loads(
            (site.parent / f"jupyter_execute/book/{chapter}.glue.json").read_text()
        )
        return {
            name: ast.literal_eval(entry["data"]["text/plain"]) for name, entry in glue_data.items()
        }

    return read_values


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A course as `rnncourse init` leaves it. Tests that change a course work on `course`."""
    directory = tmp_path_factory.mktemp("released") / "rnn 101"
    unactivated = os.environ | {"PATH": os.defpath}  # as in `make demo`
    subprocess.run([shutil.which("rnncourse"), "init", str(directory)], check=True, env=unactivated)
    return directory


@pytest.fixture
def course(released, tmp_path):
    def link_or_copy(
        source, target
    ):  # thousands of the files are the student library's, which no test edits there
        (os.link if "/rnnlab/" in source else shutil.copy2)(source, target)

    return shutil.copytree(released, tmp_path / "rnn 101", copy_function=link_or_copy)


@pytest.fixture(scope="session")
def browser():
    if not chromium.CHROMIUM_PATH:
        pytest.skip(chromium.MISSING_CHROMIUM_MESSAGE)
    with chromium.launch_browser() as instance:
        yield instance


@pytest.fixture(scope="session")
def short_course(tmp_path_factory):
    """A course with two assignments. Tests that change it work on the copy behind `cli`."""
    directory = tmp_path_factory.mktemp("short") / "rnn 101"
    initialization.create_course(directory, "https://example.org/rnn", [A, B])
    return directory


@pytest.fixture
def cli(short_course, tmp_path):
    return CourseCli(shutil.copytree(short_course, tmp_path / "rnn 101"))


@pytest.fixture(scope="session")
def graded_course(tmp_path_factory):
    """A course with one manually graded submission, and in downloads/ the inputs of commands."""
    directory = tmp_path_factory.mktemp("graded") / "course"
    initialization.create_course(directory, only=[A, B])
    cli = CourseCli(directory)
    (downloads := directory / "downloads").mkdir()
    canvas = Canvas(downloads, MAX_SCORES)
    canvas.submit(A, "wli", cli.build_notebook(A, [LSTM_MISTAKE], "A first answer."))
    cli("grade", A, "--from", canvas.download_submissions(A))
    cli.grade_manually(A, "canvas-501", 1.5, "The only copy of this comment.")
    cli("grade", A)
    for name in (A, B):
        cli("due", name, DUE)
    canvas.submit(A, "wli", cli.build_notebook(A, answer="A second answer."), file="renamed.ipynb")
    canvas.download_submissions(A).rename(downloads / "submissions.zip")
    canvas.download_sheet().rename(downloads / "sheet.csv")
    write_csv(downloads / "roster.csv", [["id", "canvas id"], ["wli", 501], ["zoe", 503]])
    return directory
