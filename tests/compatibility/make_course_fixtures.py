"""The record of how course_8c0ded2.tar.xz and student_8c0ded2.tar.xz were made.

It runs only on commit 8c0ded2, with that commit's tests/ on PYTHONPATH:
`python make_course_fixtures.py OUTPUT_DIRECTORY`. Never regenerate the archives with a later
commit: they stand for what users stored. All students are synthetic.
"""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import nbformat
from helpers import ASSIGNMENTS, add, cell, command, configure, gradebook
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from rnncourse.authoring.notebooks import KERNEL
from systems import DUE, LATE, Canvas, Moodle, write_csv
from term_helpers import SLIP, A, B, Instructor

from rnncourse import scaffold, synthetic


def make_metadata(grade_id, **flags):
    defaults = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    return {"nbgrader": defaults | flags | {"grade_id": grade_id}}


def edit_source(course):
    notebook = synthetic.notebook(course, "source", A)
    notebook.cells[0].source += "\n\nA sentence that the instructor added."
    test = 'assert lstm_init(np.ones((4, 2)), np.ones((4, 1)), np.sign, 1.0)["b"].shape == (4,)'
    metadata = make_metadata("test_bias_shape", grade=True, locked=True, points=1)
    add(notebook, "test_lstm_init", new_code_cell(test, metadata=metadata))
    nbformat.write(notebook, course / f"source/{A}/{A}.ipynb")
    command(course, "nbgrader", "generate_assignment", A, "--force")
    with (course / f"marking/{B}.md").open("a") as guide:
        guide.write("\nA marking note that the instructor added.\n")


def grade_canvas_assignment(cli, downloads):
    canvas = Canvas(downloads, {A: 19})
    canvas.hand_in(A, "wli", cli.work(A, [SLIP], "A first attempt."))
    cli.take(canvas)
    canvas.hand_in(A, "wli", cli.work(A, answer="A second attempt."))
    canvas.hand_in(A, "w_li2", cli.work(A, [SLIP], "With $x < 1$."), file="renamed.ipynb")
    canvas.hand_in(A, "zoe", cli.work(A, answer="Not marked yet."), time=LATE)
    canvas.hand_in(A, "ming", b"{")
    cli.take(canvas)
    cli.mark(A, "wli", 1.5, "Well argued.")
    cli.mark(A, "w_li2", 1, "Check the second step.")
    with gradebook(cli.course) as book:
        override = book.find_grade("test_lstm_step", A, A, "w_li2")
        override.manual_score, override.extra_credit = 2, 0.5
        book.db.commit()
    cli("points", A, "longer=4")
    cli("grade", A)
    cli.send(canvas)


class GroupMoodle(Moodle):
    def files(self, name, student, attempts):
        group = self.groups[student.login]
        directory = f"{group}_{ord(group[-1])}_assignsubmission_file"
        return {f"{directory}/{file}": data for file, data in attempts[-1].files.items()}


def grade_moodle_assignment(cli, downloads):
    moodle = GroupMoodle(downloads, {B: 17})
    moodle.groups = {"wli": "Team A", "zoe": "Team A", "w_li2": "Team B", "ming": "Team C"}
    cli("due", B, DUE)
    cli("due", B, "2020-03-05", "--student", "w_li2")
    moodle.hand_in(B, "wli", cli.work(B, answer="The group's answer."))
    moodle.hand_in(B, "w_li2", cli.work(B), time=LATE)
    moodle.hand_in(B, "ming", cli.work(B), time=LATE)
    cli.take(moodle, B, "--count", "on-time")
    with gradebook(cli.course) as book:
        (holder,) = {one.student_id for one in book.assignment_submissions(B)} & {"wli", "zoe"}
    cli.mark(B, holder, 2, "For the whole group.")
    cli("grade", B)
    cli.send(moodle, B, "--penalty")
    cli("bundle", B, "--solutions")


def grade_custom_assignment(cli):
    solution = "### BEGIN SOLUTION\na = 2\n### END SOLUTION"
    task_flags = {"task": True, "locked": True, "points": 1}
    notebook = new_notebook(metadata={"kernelspec": KERNEL})
    notebook.cells = [
        new_code_cell(solution, id="a", metadata=make_metadata("a", solution=True)),
        new_code_cell("assert a == 2", metadata=make_metadata("check_a", grade=True, points=3)),
        new_markdown_cell(
            "Since.", id="why", metadata=make_metadata("why", grade=True, solution=True, points=2)
        ),
        new_markdown_cell("Write clearly.", metadata=make_metadata("style", **task_flags)),
    ]
    (cli.course / "source/Quiz").mkdir()
    nbformat.write(notebook, cli.course / "source/Quiz/one.ipynb")
    command(cli.course, "nbgrader", "generate_assignment", "Quiz")
    for student, value in ("wli", 2), ("zoe", 3):
        submission = nbformat.read(cli.course / "release/Quiz/one.ipynb", 4)
        cell(submission, "a").source, cell(submission, "why").source = f"a = {value}", "Because."
        (cli.course / f"submitted/{student}/Quiz").mkdir(parents=True)
        nbformat.write(submission, cli.course / f"submitted/{student}/Quiz/one.ipynb")
    command(cli.course, "nbgrader", "autograde", "Quiz")
    with gradebook(cli.course) as book:
        for student in ("wli", "zoe"):
            for grade_id, score in ("why", 1.5), ("style", 1):
                grade = book.find_grade(grade_id, "one", "Quiz", student)
                grade.manual_score, grade.needs_manual_grade = score, False
            book.find_comment("why", "one", "Quiz", student).manual_comment = "Say more."
        book.db.commit()


def make_course(course, downloads):
    scaffold.init(course, "https://example.org/rnn", [A, B, "01_rnn"])
    configure(course, "c.Judge.cpu_seconds = 9", "c.LateSubmissionPlugin.penalty_method = 'zero'")
    cli = Instructor(course)
    cli("roster", write_csv(downloads / "roster.csv", [["id", "name"], ["absent", "Synthetic"]]))
    cli("roster", Canvas(downloads, {A: 16}).sheet())
    cli("update --drop 01_rnn")
    edit_source(course)
    grade_canvas_assignment(cli, downloads)
    grade_moodle_assignment(cli, downloads)
    grade_custom_assignment(cli)
    cli("export")
    (course / "due.txt").write_text(cli("due"))


def make_student_directory(directory, course):
    """Every exercise solved and saved by a real kernel. Exercise 0 has its experiments' output."""
    scaffold.init(course)
    directory.mkdir()
    for name in ASSIGNMENTS:
        notebook = synthetic.answered(course, name)
        skipped_tag = "none" if name == "00_warmup" else "experiment"
        NotebookClient(notebook, skip_cells_with_tag=skipped_tag).execute(cwd=directory)
        nbformat.write(notebook, directory / f"{name}.ipynb")


def write_archive(directory, output_directory):
    def normalize_member(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if "__pycache__" in member.name else member

    path = output_directory / f"{directory.name}_8c0ded2.tar.xz"
    with tarfile.open(path, "w:xz", preset=9) as archive:
        archive.add(directory, directory.name, filter=normalize_member)


if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp())
    make_course(scratch / "course", scratch)
    make_student_directory(scratch / "student", scratch / "all")
    for name in ("course", "student"):
        write_archive(scratch / name, Path(sys.argv[1]))
    shutil.rmtree(scratch)
