"""`bundle --solutions` waits for every deadline, and holds one assignment's answers."""

import zipfile

import nbformat
import pytest

import rnnlab
from rnnlab.checks import task_cases
from rnnlab.checks.partial_credit import passes_all_cases
from support.cli_runner import A, B
from support.helpers import get_max_scores, open_gradebook
from support.leak_search import find_leaks

pytestmark = pytest.mark.slow


def test_solutions_are_refused_until_every_deadline_has_passed(cli, tmp_path):
    def get_refusal():
        output = cli("bundle", A, "--solutions", status=1)
        assert not list(cli.course.glob("*.zip"))
        return output

    (tmp_path / "roster.csv").write_text("id\nada\nbo\n")
    cli("roster", tmp_path / "roster.csv")
    assert "no due date" in get_refusal()
    cli("due", A, "2999-01-01 12:00 Asia/Tokyo")
    assert "Tue 2999-01-01 12:00:00 Asia/Tokyo" in get_refusal()
    cli("due", A, "2020-01-01 12:00")
    assert "'adda'" in cli("due", A, "2999-01-01", "--student", "adda", status=1)
    cli("due", A, "2999-01-01", "--student", "ada")  # who has no submission yet
    assert "'ada' has an extension" in get_refusal()
    cli("due", A, "--clear", "--student", "ada")
    (cli.course / f"submitted/bo/{A}").mkdir(parents=True)
    cli("grade", A)
    with open_gradebook(cli.course) as gradebook:
        gradebook.grant_extension(A, "bo", weeks=9999)
    extension_line = cli("due", A).splitlines()[1]
    assert cli("due", A, "2020-01-02").splitlines()[1] == extension_line
    assert "'bo' has an extension" in get_refusal()
    cli("due", A, "--clear", "--student", "bo")
    cli("bundle", A, "--solutions")


def test_solutions_cover_one_assignment_and_let_later_experiments_run(cli, tmp_path, monkeypatch):
    cli("due", A, "2020-01-01 12:00 UTC")
    cli("bundle", A, "--solutions")
    with zipfile.ZipFile(cli.course / f"{A}-solutions.zip") as archive:
        assert archive.namelist() == [f"{A}/{A}_solved.ipynb", f"{A}/catch_up_{A}.py"]
        archive.extractall(directory := tmp_path / "student")
    nbformat.validate(nbformat.read(directory / f"{A}/{A}_solved.ipynb", 4))
    disclosed, task_names = {key for _, key, _ in find_leaks(directory)}, get_max_scores(A).keys()
    assert task_names <= disclosed and f"{A} marking" not in disclosed
    assert not disclosed & {"gru_step", "gru_step_backward"}

    (directory / B).mkdir()
    monkeypatch.chdir(directory / B)
    monkeypatch.setattr(rnnlab.answer_store.store, "_passed", {})
    answers = rnnlab.answers(*task_names)
    for name in task_names:
        assert passes_all_cases(task_cases.load_task(name), getattr(answers, name)), name
    (directory / B / "my_answers.py").write_text(
        "# %% answer: lstm_step\ndef lstm_step(): return 1"
    )
    assert rnnlab.answers("lstm_step").lstm_step() == 1
