"""Adding assignments, changing points and updating lose no submission and no grade."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest

from rnncourse.authoring import exercise_notebooks
from rnncourse.demo import synthetic_submissions
from support.cli_runner import MAX_SCORES, A, B, CourseCli
from support.helpers import insert_cells, open_gradebook, run_command, submit_notebook
from support.lms_simulators import Canvas, read_csv

pytestmark = pytest.mark.slow


def submit_and_grade(cli, name=A):
    submit_notebook(
        cli.course, "ada", name, synthetic_submissions.build_answered_notebook(cli.course, name)
    )
    cli("grade", name)
    cli.grade_manually(name, "ada", 1.5)


def test_manual_grades_are_rescaled_with_the_points_even_through_zero(cli):
    submit_notebook(
        cli.course, "blank", A, synthetic_submissions.read_course_notebook(cli.course, "release", A)
    )
    submit_and_grade(cli)
    for changes, score in ("longer=4 lstm_step=0,5", 14), ("longer=0", 11), ("longer=2", 12.5):
        cli(f"points {A} {changes}")
        assert cli.export_scores() == {"ada": "not graded", "blank": "not graded"}
        cli("grade", A)
        assert cli.export_scores() == {"ada": score, "blank": 0}
    assert "has no 'lonegr'" in cli("points", A, "lonegr=1", status=1)
    nbformat.write(
        synthetic_submissions.build_answered_notebook(cli.course, A),
        solved := cli.course / f"release/{A}/my.ipynb",
    )
    assert "Success!" in run_command(cli.course, "nbgrader", "validate", solved)


def test_assignments_can_be_added_and_dropped(cli):
    submit_and_grade(cli)
    assert "update --add 01_rnn" in cli("grade 01_rnn", status=1)
    assert "has submissions" in cli(f"update --drop {B},{A}", status=1)
    cli(f"update --add 01_rnn --drop {B}")
    with open_gradebook(cli.course) as gradebook:
        assert {assignment.name for assignment in gradebook.assignments} == {"01_rnn", A}
    assert {path.name for path in (cli.course / "release").iterdir()} == {"01_rnn", A}
    assert list(cli.course.glob(f"earlier/{B}/*/{B}.ipynb")) and cli.export_scores() == {"ada": 15}


def test_update_replaces_only_unedited_notebooks_without_submissions(cli, monkeypatch):
    cli("update --add 01_rnn")
    submit_and_grade(cli)
    cli("points", B, "gru_step=9")
    edited = synthetic_submissions.read_course_notebook(cli.course, "source", "01_rnn")
    insert_cells(edited, "setup", "mine = 1")
    nbformat.write(edited, cli.course / "source/01_rnn/01_rnn.ipynb")
    build_notebook = exercise_notebooks.build_solved_notebook

    def build_newer_notebook(name):
        notebook = build_notebook(name)
        notebook.cells[0].source += " Newer."
        return notebook

    def list_updated_assignments():
        return {
            path.stem
            for path in cli.course.glob("release/*/*.ipynb")
            if "Newer." in path.read_text()
        }

    monkeypatch.setattr(exercise_notebooks, "build_solved_notebook", build_newer_notebook)
    output = cli("update")
    assert list_updated_assignments() == {B} and "9  gru_step\n" in cli("points", B)
    assert "may have edited" in output and "it has submissions" in output
    cli(f"update --replace {A},01_rnn")
    assert list_updated_assignments() == {A, B, "01_rnn"}
    assert "mine = 1" in next(cli.course.glob("earlier/01_rnn/*/*.ipynb")).read_text()
    cli("grade", A)
    assert cli.export_scores() == {"ada": 15}


def test_a_copy_of_the_answers_in_source_never_reaches_release(cli):
    source, release = (cli.course / step / A for step in ("source", "release"))
    solved = (source / f"{A}.ipynb").read_bytes()
    copies = {f"{A}.pdf": b"%PDF", f"{A}-Copy1.ipynb": solved, "notes.html": solved}
    for name, data in copies.items():
        (source / name).write_bytes(data)
        assert f"{name} looks like a copy" in cli("points", A, "longer=3", status=1)
        assert (source / f"{A}.ipynb").read_bytes() == solved
        (source / name).unlink()

    (source / f"{A}_data.csv").write_text("1,2")
    (data := release / "rnnlab/data/packages/words.zip").parent.mkdir()
    data.write_text("as `bundle` leaves it")
    cli("points", A, "longer=3")
    assert (release / f"{A}_data.csv").exists() and data.exists()

    (source / "notes.html").write_bytes(solved)
    output = run_command(cli.course, "nbgrader", "generate_assignment", A, "--force", status=1)
    assert "looks like a copy" in output and not release.exists()


def test_a_course_from_release_0_1_opens_whole(tmp_path):
    """That release made the archive, with a synthetic class and without its copies of rnnlab."""
    shutil.unpack_archive(
        Path(__file__).parents[1] / "gradebook/format_1.tar.xz", tmp_path, filter="data"
    )
    cli = CourseCli(tmp_path / "course")
    expected_rows = read_csv(cli.course / "grades.csv")
    for step in ("export", "update", f"grade {A}", f"update --replace {A},{B}", f"grade {A}"):
        cli(step)
        cli("export")
        assert read_csv(cli.course / "grades.csv") == expected_rows
    assert "Well argued." in (cli.course / f"feedback/ada/{A}/{A}.html").read_text()
    assert "https://example.org/rnn/book" in (cli.course / f"release/{B}/{B}.ipynb").read_text()

    lms = Canvas(tmp_path, MAX_SCORES)
    lms.students = [lms.students[0]._replace(login="ada")]
    cli.upload_grades(lms)
    assert lms.get_scores(A) == {"ada": 15}


def test_a_course_with_a_newer_format_is_refused(cli):
    path = cli.course / "rnncourse.json"
    assert json.loads(path.read_text())["format"] == 1
    path.write_text('{"format": 2}')
    assert "newer rnncourse" in cli("grade", A, status=1)
