"""Notebooks and my_answers.py saved with 8c0ded2 work with today's library and autograder."""

import shutil
from contextlib import chdir
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import rnnlab
from rnnlab.answer_store import store
from rnnlab.checks import task_cases
from rnnlab.checks.partial_credit import passes_all_cases
from support.cli_runner import CourseCli
from support.helpers import ASSIGNMENTS, get_max_scores, get_task_scores

ARCHIVE = Path(__file__).with_name("student_8c0ded2.tar.xz")
RELEASED_ASSIGNMENTS = ASSIGNMENTS[:14]
TASK_NAMES = [name for assignment in RELEASED_ASSIGNMENTS for name in get_max_scores(assignment)]


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_passed", {})
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    return tmp_path / "student"


@pytest.mark.slow
@pytest.mark.parametrize("removed_pattern", ["*.ipynb", "my_answers.py"])
def test_every_answer_loads_from_either_kind_of_file(directory, removed_pattern):
    for path in directory.glob(removed_pattern):
        path.unlink()
    with chdir(directory):
        answers = vars(rnnlab.answers(*TASK_NAMES))
    assert len(answers) == 89
    assert [
        name
        for name in TASK_NAMES
        if not passes_all_cases(task_cases.load_task(name), answers[name])
    ] == []


@pytest.mark.slow
def test_a_saved_notebook_runs_again_and_keeps_the_other_answers(directory):
    notebook = nbformat.read(directory / "00_warmup.ipynb", 4)
    NotebookClient(notebook, skip_cells_with_tag="none").execute(cwd=directory)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert (directory / "my_answers.py").read_text().count("# %% answer: ") == 89


@pytest.mark.slow
def test_every_saved_notebook_gets_full_points(directory, course):
    for name in RELEASED_ASSIGNMENTS:
        (course / f"submitted/synthetic/{name}").mkdir(parents=True)
        shutil.copy(directory / f"{name}.ipynb", course / f"submitted/synthetic/{name}")
        CourseCli(course)("grade", name)
        assert get_task_scores(course, name, "synthetic") == get_max_scores(name)
