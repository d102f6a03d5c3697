"""The CLI on an instructor's own assignment, and on a second notebook of a built-in one."""

import zipfile

import nbformat
import pytest

from rnncourse.demo import synthetic_submissions
from support.cli_runner import CourseCli
from support.helpers import append_config
from support.instructor_notebooks import (
    create_answer,
    create_essay,
    create_test,
    fill_notebook,
    hide_test,
    read_scores,
    release_assignment,
    run_nbgrader,
    set_manual_grade,
    submit_notebook,
    write_source,
)
from support.submission_variants import ASSIGNMENT

pytestmark = pytest.mark.slow
HOMEWORK = "HomeWork"
ANSWER = "total = int(open('data/n.txt').read()) + 1"


def write_notebook(course, assignment, name, *extra_cells):
    test = create_test("check", "assert total\n" + hide_test("assert total == 42"))
    write_source(course, assignment, name, [create_answer("answer", ANSWER), test, *extra_cells])
    (course / "source" / assignment / "data").mkdir(exist_ok=True)
    (course / "source" / assignment / "data/n.txt").write_text("41")


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_second_notebook_of_a_built_in_assignment_is_graded(course):
    cli = CourseCli(course)
    write_notebook(course, ASSIGNMENT, "extra")
    release_assignment(course, ASSIGNMENT)
    directory = submit_notebook(course, "ada", ASSIGNMENT, "extra", answer=ANSWER).parent
    (directory / f"{ASSIGNMENT}.ipynb").write_bytes(cli.build_notebook())
    cli("grade", ASSIGNMENT)
    row = cli.export_rows(ASSIGNMENT)["ada"]
    assert (row["status"], row["score"], row["max_score"]) == ("graded", "13.0", "17.0")
    assert "13 of 17" in (course / f"feedback/ada/{ASSIGNMENT}/{ASSIGNMENT}.html").read_text()
    assert "left 1 unchanged" in cli("grade", ASSIGNMENT)

    assert "19  total" in cli("points", ASSIGNMENT, "check=3")
    cli("bundle", ASSIGNMENT)
    assert {f"{ASSIGNMENT}/extra.ipynb", f"{ASSIGNMENT}/data/n.txt"} < read_zip(
        course / f"{ASSIGNMENT}.zip"
    ).keys()
    assert "extra.ipynb" in cli("gradescope", ASSIGNMENT, status=1)


def test_an_instructor_assignment_goes_from_bundle_to_export(course):
    cli = CourseCli(course)
    write_notebook(course, HOMEWORK, "part", create_essay("essay"))
    source = course / "source" / HOMEWORK
    (source / "part.html").write_text(ANSWER)
    (source / "data/key.py").write_text("### BEGIN SOLUTION\n42\n### END SOLUTION")
    output = cli("bundle homework")
    assert "part.html is left out" in output
    assert "key.py is left out" in output
    files = read_zip(course / f"{HOMEWORK}.zip")
    assert files.keys() == {f"{HOMEWORK}/part.ipynb", f"{HOMEWORK}/data/n.txt"}
    for secret in (b"total == 42", b"read()", b"model answer"):
        assert secret not in files[f"{HOMEWORK}/part.ipynb"]

    notebook = nbformat.reads(files[f"{HOMEWORK}/part.ipynb"].decode(), 4)
    notebook.cells[0].source, notebook.cells[2].source = ANSWER, "Mine."
    (course / "sheet.csv").write_text(
        f"Student,ID,SIS Login ID,Section,{HOMEWORK} (77)\nPoints Possible,,,,4\n"
        '"Synthetic, Ada",101,ada,A,\n'
    )
    with zipfile.ZipFile(course / "download.zip", "w") as download:
        download.writestr("synthetic_101_901_part-1.ipynb", nbformat.writes(notebook))
    assert "4  total" in cli("points HOMEWORK check=2")
    cli("grade homework --from download.zip --sheet sheet.csv")
    assert read_scores(course, HOMEWORK, "ada") == {"part/check": 2, "part/essay": "review"}
    assert cli.export_scores(HOMEWORK) == {"ada": "to be marked"}

    set_manual_grade(course, HOMEWORK, "ada", "part/essay", 1.5, "Well argued.")
    (course / "sheet.csv").touch()
    cli("export homework --into sheet.csv")
    assert "3.5" in (course / f"{HOMEWORK}-upload.csv").read_text()
    (feedback,) = read_zip(course / f"{HOMEWORK}-feedback.zip").values()
    assert b"Well argued." in feedback
    assert b"total == 42" not in feedback
    cli("report homework --code code")
    assert "part: check" in (course / f"{HOMEWORK}-report.html").read_text()
    assert ANSWER in (course / f"code/submissions/ada/{HOMEWORK}.py").read_text()

    cli("due homework 2020-01-01 12:00 UTC")
    cli("bundle homework --solutions")
    (solved,) = read_zip(course / f"{HOMEWORK}-solutions.zip").values()
    assert b"read()" in solved
    assert b"total == 42" not in solved

    (source / "data/n.txt").write_text("40")
    assert cli.export_scores(HOMEWORK) == {"ada": "not graded"}
    download, _ = synthetic_submissions.write_canvas_download(
        course,
        ASSIGNMENT,
        {"ada": synthetic_submissions.build_answered_notebook(course, ASSIGNMENT)},
    )
    assert "another assignment" in cli("grade homework --from", download, status=1)


@pytest.fixture
def quiz_course(course):
    """An assignment whose two notebooks have the same grade ids, and no code."""
    for name in ("one", "two"):
        question = nbformat.v4.new_markdown_cell(f"Question {name}")
        write_source(course, "quiz", name, [question, create_essay("essay")])
    release_assignment(course, "quiz")
    return course


def test_renamed_damaged_and_duplicated_notebooks_get_no_final_zero(quiz_course):
    course = quiz_course
    path = submit_notebook(course, "renamed", "quiz", "two", essay="Mine.")
    path.rename(path.with_name("Untitled.ipynb"))
    path = submit_notebook(course, "damaged", "quiz", "one")
    path.with_name("two.ipynb").write_text('{"cells": [')
    path = submit_notebook(course, "copied", "quiz", "one")
    copy = fill_notebook(course, "quiz", "one", essay="Mine.")
    nbformat.write(copy, path.with_name("one-Copy1.ipynb"))
    output = CourseCli(course)("grade quiz")
    assert "two/essay (answer not found)" in output
    for student in ("renamed", "damaged"):
        assert read_scores(course, "quiz", student) == {"one/essay": 0, "two/essay": "review"}
    assert read_scores(course, "quiz", "copied") == {"one/essay": "review", "two/essay": 0}


def test_a_notebook_that_was_never_released_costs_no_points(quiz_course):
    course = quiz_course
    submit_notebook(course, "ada", "quiz", "one")
    write_source(course, "quiz", "draft", [create_essay("essay")])
    assert "draft.ipynb has not been released" in CourseCli(course)("grade quiz", status=1)


def test_points_needs_the_notebook_of_an_ambiguous_grade_id(quiz_course):
    cli = CourseCli(quiz_course)
    assert "one/essay" in cli("points quiz essay=1", status=1)
    assert "3  total" in cli("points quiz two/essay=1")
    released = nbformat.read(quiz_course / "release/quiz/two.ipynb", 4)
    assert released.cells[1].metadata.nbgrader.points == 1


def test_an_export_of_a_solved_notebook_is_not_released(quiz_course):
    (quiz_course / "source/quiz/one.py").write_text("### BEGIN SOLUTION\n42\n### END SOLUTION")
    result = run_nbgrader(quiz_course, "generate_assignment", "quiz")
    assert "copy of the answers" in result["log"]
    assert not (quiz_course / "release/quiz/one.py").exists()


def test_a_plain_download_with_a_zip_and_per_notebook_penalties(quiz_course, tmp_path):
    course, cli = quiz_course, CourseCli(quiz_course)
    (course / "penalty.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class OnePoint(BasePlugin):\n"
        "    def late_submission_penalty(self, student_id, score, seconds): return 1\n"
    )
    append_config(course, "c.AssignLatePenalties.plugin_class = 'penalty.OnePoint'")
    cli("due quiz 2020-01-01 12:00 UTC")
    directory = tmp_path / "download/simone/Quiz"
    directory.mkdir(parents=True)
    (directory / "timestamp.txt").write_text("2020-01-02 00:00:00 UTC")
    with zipfile.ZipFile(directory / "work.zip", "w") as archive:
        for name in ("one", "two"):
            notebook = fill_notebook(course, "quiz", name, essay="Mine.")
            archive.writestr(f"work/{name}.ipynb", nbformat.writes(notebook))
    nbformat.write(fill_notebook(course, "quiz", "one"), tmp_path / "download/ada_one.ipynb")
    cli("grade quiz --from", tmp_path / "download")
    for key in ("one/essay", "two/essay"):
        set_manual_grade(course, "quiz", "simone", key, 2)
    assert cli.export_scores("quiz") == {"ada": 0, "simone": 2}
