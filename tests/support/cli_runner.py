import os
import shlex
import time
from contextlib import chdir

import nbformat
from click.testing import CliRunner

from rnncourse.cli import main
from rnncourse.demo import synthetic_submissions
from rnnlab.checks.stored_formats import TEST_CELL_PREFIX
from rnnref.mistakes import MISTAKES_BY_ID
from support.helpers import list_answer_cells, open_gradebook
from support.lms_simulators import read_csv

A, B = "04_lstm", "05_gru"
MAX_SCORES = {A: 16, B: 17}
LSTM_MISTAKE = MISTAKES_BY_ID[
    "lstm_step.tanh-left-off-the-memory"
]  # costs 1.5 of A's 12 points for code


class CourseCli:
    """Run `rnncourse` in the directory `course`, in this process, which saves its start-up."""

    def __init__(self, course):
        self.course = course

    def __call__(self, command_line, *arguments, status=0):
        with chdir(self.course):
            result = CliRunner().invoke(
                main, [*shlex.split(command_line), *map(str, arguments)], catch_exceptions=False
            )
        assert result.exit_code == status, result.output
        return result.output

    def build_notebook(self, name=A, mistakes=(), answer=""):
        """Return a submission's bytes. With no written `answer`, its grade is final at once."""
        notebook = synthetic_submissions.build_answered_notebook(self.course, name, mistakes)
        for cell in list_answer_cells(notebook):
            cell.source = answer
        return nbformat.writes(notebook).encode()

    def grade_manually(self, name, student, score, comment=None):
        """Give every written answer `score` and `comment`, as formgrader does."""
        with open_gradebook(self.course) as gradebook:
            notebook = gradebook.find_submission_notebook(name, name, student)
            for grade in notebook.grades:
                if not grade.name.startswith(TEST_CELL_PREFIX):
                    grade.manual_score, grade.needs_manual_grade = score, False
                    gradebook.find_comment(grade.name, name, name, student).manual_comment = comment
            gradebook.db.commit()

    def export_rows(self, name=A):
        self("export", name)
        return {row["student_id"]: row for row in read_csv(self.course / "grades.csv")}

    def export_scores(self, name=A):
        return {
            student_id: float(row["score"]) if row["score"] else row["status"]
            for student_id, row in self.export_rows(name).items()
        }

    def import_download(self, lms, name=A, *arguments, **status):
        return self(
            "grade",
            name,
            "--from",
            lms.download_submissions(name),
            "--sheet",
            lms.download_sheet(name),
            *arguments,
            **status,
        )

    def upload_grades(self, lms, name=A, *arguments):
        output = self("export", name, "--into", lms.download_sheet(name), *arguments)
        lms.upload_grades(self.course / f"{name}-upload{lms.suffix}")
        return output

    def take_snapshot(self):
        """Return every file's content, and the gradebook's students."""
        files = {
            path: path.read_bytes()
            for path in self.course.rglob("*")
            if path.is_file() and path.suffix not in (".db", ".lock")
        }
        with open_gradebook(self.course) as gradebook:
            return files, [student.to_dict() for student in gradebook.students]


def backdate_file(path, seconds):
    """Set the modification time of `path` to `seconds` ago, and return `path`."""
    os.utime(path, (time.time() - seconds,) * 2)
    return path
