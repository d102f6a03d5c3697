"""A minimal course with one own assignment, for tests that save results without running code."""

import shutil
from contextlib import contextmanager

from nbgrader import api
from sqlalchemy import create_engine
from traitlets.config import Config

from rnncourse.course.course import Course
from rnncourse.database.results import CellOutcome, CellResult, SubmissionResult
from rnncourse.database.transaction import begin_transaction
from rnncourse.gradebook.cell_sync import sync_cells
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.status import iter_statuses
from rnncourse.submissions import submitted_files
from support.instructor_notebooks import create_answer, create_essay, create_test, write_source

QUIZ, VERSION = "quiz", "a" * 64
TEST, ESSAY, SECOND_TEST = "one/check_a", "one/why", "two/check_b"
DEFAULT_RESULTS = {
    TEST: CellResult(3.0, "a = 1", "It passes.", outcome=CellOutcome.PASSED),
    ESSAY: CellResult(None, "Because."),
    SECOND_TEST: CellResult(1.0, "", "It passes.", outcome=CellOutcome.PASSED),
}


def create_nbgrader_database(path):
    """Create nbgrader's tables alone, without the subprocess in which nbgrader stamps them."""
    api.Base.metadata.create_all(engine := create_engine(f"sqlite:///{path}"))
    engine.dispose()


def write_first_notebook(directory, test_points=3, essay_points=2):
    """Write source/quiz/one.ipynb. A cell whose points are None is left out."""
    cells = [create_answer("a", "a = 1")]
    if test_points is not None:
        cells.append(create_test("check_a", "assert a == 1", test_points))
    if essay_points is not None:
        cells.append(create_essay("why", essay_points))
    write_source(directory, QUIZ, "one", cells)


def create_quiz_course(directory):
    """Fill `directory` with the quiz's two notebooks, and a gradebook that has their cells."""
    (directory / "source").mkdir()
    write_first_notebook(directory)
    write_source(directory, QUIZ, "two", [create_test("check_b", "assert True")])
    create_nbgrader_database(directory / "gradebook.db")
    course = Course(Config(), str(directory))
    with begin_transaction(directory, course.layout.db_url, "") as gradebook:
        sync_cells(gradebook, course.load_assignment(QUIZ))
    return directory


@contextmanager
def open_quiz(directory):
    """Yield a function that resets the quiz in `directory`, and returns it as a `Quiz`.

    All resets share one engine, because SQLAlchemy caches compiled statements for each engine.
    """
    (template_directory := directory / "template").mkdir()
    create_quiz_course(template_directory)
    root = shutil.copytree(template_directory, directory / "course")

    def reset_quiz():
        gradebook.close()
        shutil.rmtree(root)
        shutil.copytree(template_directory, root)
        return Quiz(Course(Config(), str(root)), gradebook)

    with api.Gradebook(f"sqlite:///{root / 'gradebook.db'}") as gradebook:
        yield reset_quiz


class Quiz:
    """The quiz in an open gradebook."""

    def __init__(self, course, gradebook):
        self.course, self.gradebook, self.db = course, gradebook, gradebook.db
        self.repository = GradeRepository(gradebook, QUIZ)

    @property
    def assignment(self):
        self.course.clear_assignment_cache()
        return self.course.load_assignment(QUIZ)

    def submit(self, student_id="ada", text="first version"):
        """Write a submitted file, and return the submission's fingerprint."""
        directory = self.course.get_directory("submitted", student_id, QUIZ)
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "one.ipynb").write_text(text)
        return submitted_files.hash_files(submitted_files.read_directory(directory))

    def build_result(self, changes=None, student_id="ada", text="first version", **fields):
        """Submit `text`, and return its result: `DEFAULT_RESULTS` with `changes`."""
        cell_results = DEFAULT_RESULTS | (changes or {})
        result = SubmissionResult(student_id, self.submit(student_id, text), None, cell_results)
        return result._replace(**fields)

    def save_result(self, changes=None, version=VERSION, **fields):
        result = self.build_result(changes, **fields)
        self.repository.save_results([result], self.assignment.signature, version)

    def get_submission(self, student_id="ada"):
        return self.gradebook.find_submission(QUIZ, student_id)

    def get_grade(self, key, student_id="ada"):
        return self.repository.get_grades(self.get_submission(student_id))[key]

    def grade_manually(self, key, score, student_id="ada"):
        """Save `score` as formgrader does."""
        grade = self.get_grade(key, student_id)
        grade.manual_score, grade.needs_manual_grade = score, False
        self.db.commit()

    def get_status(self, student_id="ada"):
        (status,) = iter_statuses(self.course, self.repository, [student_id])
        return status

    def dump_database(self):
        """Return the SQL dump, with every pending change flushed into it."""
        self.db.flush()
        return list(self.db.connection().connection.driver_connection.iterdump())
