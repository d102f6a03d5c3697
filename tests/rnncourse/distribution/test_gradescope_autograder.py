"""The Gradescope zip, run with only the packages that its requirements.txt lists."""

import json
import shutil
import sys
import zipfile
from importlib import metadata

import nbformat
import pytest
from packaging.requirements import Requirement

from rnncourse.demo.synthetic_submissions import build_answered_notebook
from rnncourse.submissions.read_errors import ReadFailure
from support import without_syscalls
from support.cli_runner import LSTM_MISTAKE, A, CourseCli
from support.helpers import get_task_scores, list_answer_cells, prepend_to_function, submit_notebook
from support.isolated_python import create_environment, format_access_check, run_isolated

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("gradescope")]


@pytest.fixture(scope="module")
def instructor(short_course, tmp_path_factory):
    """The CLI of a course with changed points, in which the zip has been written."""
    cli = CourseCli(shutil.copytree(short_course, tmp_path_factory.mktemp("course") / "rnn 101"))
    cli("points", A, "memory_path=2.5")
    assert "points to 12.5" in cli("gradescope", A)
    return cli


@pytest.fixture(scope="module")
def archive(instructor):
    with zipfile.ZipFile(instructor.course / f"{A}-gradescope.zip") as archive:
        yield archive


@pytest.fixture(scope="module")
def root(archive, tmp_path_factory):
    """Gradescope's /autograder, after setup.sh, which itself needs root and a network."""
    root = tmp_path_factory.mktemp("autograder")
    archive.extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    create_environment(root / "venv", read_pins(archive))
    return root


@pytest.fixture(scope="module")
def submission(instructor, root):
    """A notebook, and the scores that `rnncourse grade` gives it."""
    notebook = build_answered_notebook(instructor.course, A, [LSTM_MISTAKE])
    secret_paths = ["source/course/settings.json", "source/lib/rnnref/functional/lstm.py"]
    assert all((root / path).exists() for path in secret_paths)
    paths = [root / path for path in [*secret_paths, "results/results.json"]]
    prepend_to_function(notebook, "memory_path", format_access_check(*paths))
    # 640 MB, which would get the container killed
    prepend_to_function(notebook, "lstm_init", "np.ones(80_000_000)")
    list_answer_cells(notebook)[0].source = "<b>My</b> answer."
    submit_notebook(instructor.course, "ada", A, notebook)
    instructor("grade", A)
    return notebook, get_task_scores(instructor.course, A, "ada")


def read_pins(archive):
    requirements = map(Requirement, archive.read("requirements.txt").decode().splitlines())
    return {requirement.name: str(requirement.specifier) for requirement in requirements}


def run_autograder(root, notebook=None, missing_syscalls="unshare"):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    if notebook:
        nbformat.write(notebook, root / "submission/mine (1).ipynb")
    wrapper = [sys.executable, without_syscalls.__file__, missing_syscalls]
    run_isolated(root, *wrapper, "bash", "run_autograder")
    results = json.loads((root / "results/results.json").read_text())
    assert isinstance(results["score"], int | float) and isinstance(results["output"], str)
    return results


def test_the_zip_pins_the_installed_versions_and_has_executable_scripts(archive):
    pins = read_pins(archive)
    assert pins == {name: f"=={metadata.version(name)}" for name in pins}
    assert archive.read("python-version.txt").decode() == "{}.{}\n".format(*sys.version_info)
    for name in ("setup.sh", "run_autograder"):
        assert archive.getinfo(name).external_attr >> 16 & 1


def test_the_import_check_of_setup_sh_passes(archive, root):
    lines = archive.read("setup.sh").decode().splitlines()
    (import_check,) = [line for line in lines if line.startswith("PYTHONPATH=lib ")]
    run_isolated(root / "source", "bash", "-c", import_check)


def test_there_is_a_result_even_if_python_is_missing(archive, tmp_path):
    archive.extract("run_autograder", tmp_path)
    assert "did not start" in run_autograder(tmp_path)["output"]


def test_an_empty_submission_is_not_graded(root):
    assert f"Not graded: {ReadFailure.NO_NOTEBOOK.value}" in run_autograder(root)["output"]


@pytest.mark.parametrize("missing_syscalls", ["unshare", "unshare,landlock_create_ruleset"])
def test_gradescope_gives_the_same_scores_as_rnncourse_grade(root, submission, missing_syscalls):
    notebook, local_scores = submission
    results = run_autograder(root, notebook, missing_syscalls)
    tests = results["tests"]
    scores = {test["name"]: test["score"] for test in tests if "score" in test}
    assert scores == local_scores | {"lstm_init": 0}
    assert (scores["lstm_step"], scores["memory_path"]) == (1.5, 2.5)
    assert results["score"] == sum(scores.values()) and results["test_output_format"] == "text"
    assert all(test.keys() <= {"name", "score", "max_score", "output"} for test in tests)
    assert LSTM_MISTAKE.title in tests[0]["output"]
    assert tests[-2]["output"] == "<b>My</b> answer."
