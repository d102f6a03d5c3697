"""Stock nbgrader is the oracle for the scores of an instructor's own notebooks."""

import nbformat
import pytest

from support.cli_runner import CourseCli
from support.helpers import append_config, open_gradebook
from support.instructor_notebooks import (
    copy_course,
    create_answer,
    create_cell,
    create_essay,
    create_test,
    hide_test,
    read_scores,
    release_assignment,
    run_nbgrader,
    set_manual_grade,
    submit_notebook,
    write_source,
)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("nbgrader_parity")]
QUIZ = "Quiz_1"
SETTINGS = [
    "c.Execute.timeout_func = lambda cell: 1 if '# short timeout' in cell.source else 300",
    "c.Execute.startup_timeout = c.Execute.iopub_timeout = 300",
    f"c.Autograde.exclude_overwriting = {{{QUIZ!r}: ['editable.py']}}",
    "c.IgnorePattern.enabled, c.IgnorePattern.pattern = True, 'harmless'",
]
# By grade id: the test's source, and its score out of 2.
TESTS = {
    "visible": ("assert double(2) == 4", 2),
    "hidden": ("assert double(0) == 0\n" + hide_test("assert double(-7) == -14, 'SECRET'"), 0),
    "partial": ("double(0.25)", 0.5),
    "numpy_value": ("np.float64(0.5)", 2),
    "stderr": ("print('note', file=sys.stderr)", 0),
    "ignored_stderr": ("print('harmless', file=sys.stderr)", 2),
    "warning": ("np.log(np.zeros(1));", 0),
    "edited": ("assert double(1) == 3", 0),
    "deleted": ("assert True", "review"),
    "syntax_error": ("assert (", 0),
    "timeout": ("while True: pass  # short timeout", 0),
    "sleep_timeout": ("import time; time.sleep(60)  # short timeout", 0),
    "after_timeout": ("assert double(3) == 6", 2),
    "pandas": (
        "import pandas as pd\nframe = pd.read_csv('data/table.csv', parse_dates=['day'])\n"
        "assert frame.x.sum() == 3 and frame.day.dt.tz_localize('Europe/Paris').size\nframe",
        2,
    ),
    "pandas_failure": ("assert frame.x.mean() == 7", 0),
    "plot": (
        "%matplotlib inline\nimport matplotlib.pyplot as plt\n"
        "plt.plot([1, 2]); plt.savefig('plot.png'); assert len(plt.gca().lines) == 1",
        2,
    ),
    "figure_is_closed": ("assert not plt.get_fignums()", 2),
    "written_file": (
        "import shutil\nos.makedirs('out/a'); shutil.copy('plot.png', 'out/a')\n"
        "assert open('out/a/plot.png', 'rb').read(4) == b'\\x89PNG'",
        2,
    ),
    "absent_file": ("open('absent.txt')", 0),
    "seed": ("assert np.random.rand() == np.random.RandomState(7).rand()", 2),
    "helper": ("import helper, editable\nassert (helper.OWNER, editable.OWNER) == ('i', 's')", 2),
    "line_magics": ("%time x = 1\n%load_ext autoreload\n%run helper.py\nassert OWNER == 'i'", 2),
    "cell_magic": ("%%capture\nprint('note', file=sys.stderr)", 2),
    "unknown_magic": ("%no_such_magic", 0),
    "mock": (
        "from unittest import mock\nwith mock.patch('__main__.abs', create=True) as patched:\n"
        "    double(1)\npatched.assert_called_once()",
        2,
    ),
    "source": ("import inspect\nassert 'abs' in inspect.getsource(double)", 2),
    "threads": (
        "import asyncio\nassert await asyncio.to_thread(double, 1) == 2",
        2,
    ),
    "input": ("input()", 0),
    "environment": ("assert os.environ['NBGRADER_EXECUTION'] == 'autograde'", 2),
}
ANSWER = "np.random.seed(7)\ndef double(x):\n    return 2 * abs(x)"


@pytest.fixture(scope="module")
def ungraded_course(short_course, tmp_path_factory):
    course = copy_course(short_course, tmp_path_factory.mktemp("ungraded"))
    append_config(course, *SETTINGS)
    cells = [
        create_cell("setup", "import os, sys\nimport numpy as np", locked=True),
        create_answer("double", "def double(x):\n    return 2 * x"),
        *(create_test(grade_id, source, 2) for grade_id, (source, _) in TESTS.items()),
        create_essay("essay"),
        create_essay("blank_essay"),
    ]
    write_source(course, QUIZ, "one", cells)
    write_source(course, QUIZ, "two", [create_test("visible", "open('plot.png').close()")])
    write_source(
        course, QUIZ, "unsubmitted", [create_test("visible", "pass"), create_essay("essay")]
    )
    source = course / "source" / QUIZ
    (source / "data").mkdir()
    (source / "data/table.csv").write_text("day,x\n2030-01-01,1\n2030-01-02,2\n")
    release_assignment(course, QUIZ)

    changes = {"double": ANSWER, "setup": "", "edited": "pass", "deleted": None, "essay": "Mine."}
    submitted = submit_notebook(course, "ada", QUIZ, "one", **changes).parent
    submit_notebook(course, "ada", QUIZ, "two")
    for name in ("helper.py", "editable.py"):
        (source / name).write_text("OWNER = 'i'")
        (submitted / name).write_text("OWNER = 's'")
    return course


@pytest.fixture(scope="module")
def stock_course(ungraded_course, tmp_path_factory):
    """Graded by nbgrader's own preprocessors, outside the sandbox."""
    course = copy_course(ungraded_course, tmp_path_factory.mktemp("stock"))
    config = course / "nbgrader_config.py"
    original_config = config.read_text()
    append_config(course, "del c.Autograde['sanitize_preprocessors']")
    append_config(course, "del c.Autograde['autograde_preprocessors']")
    result = run_nbgrader(course, "autograde", QUIZ, "ada")
    assert result["success"], result
    config.write_text(original_config)
    return course


@pytest.fixture(scope="module")
def sandboxed_course(ungraded_course, tmp_path_factory):
    course = copy_course(ungraded_course, tmp_path_factory.mktemp("sandboxed"))
    CourseCli(course)("grade quiz_1")
    return course


def read_comments(course):
    with open_gradebook(course) as gradebook:
        notebook = gradebook.find_submission_notebook("one", QUIZ, "ada")
        return {comment.name: comment.comment for comment in notebook.comments}


def test_scores_and_comments_equal_those_of_stock_nbgrader(sandboxed_course, stock_course):
    expected = {f"one/{grade_id}": score for grade_id, (_, score) in TESTS.items()}
    expected |= {"one/essay": "review", "one/blank_essay": 0, "two/visible": 1}
    expected |= {"unsubmitted/visible": 0, "unsubmitted/essay": 0}
    assert read_scores(stock_course, QUIZ, "ada") == expected
    assert read_scores(sandboxed_course, QUIZ, "ada") == expected
    assert read_comments(sandboxed_course) == read_comments(stock_course)


def test_formgrader_displays_plots_and_a_score_field_for_the_deleted_test(sandboxed_course):
    notebook = nbformat.read(sandboxed_course / "autograded/ada" / QUIZ / "one.ipynb", 4)
    nbformat.validate(notebook)
    cells = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in notebook.cells}
    assert "image/png" in cells["plot"].outputs[-1].data
    assert cells["deleted"].metadata.nbgrader.points == 2


def test_feedback_shows_no_hidden_test(sandboxed_course):
    page = (sandboxed_course / "feedback/ada" / QUIZ / "one.html").read_text()
    assert "The test fails with AssertionError." in page
    assert "2 * abs(x)" in page
    assert "unsubmitted.ipynb was not submitted" in page
    assert "SECRET" not in page
    assert "== -14" not in page


def test_stock_grades_survive_a_deleted_test_and_a_missing_notebook(stock_course, tmp_path):
    course = copy_course(stock_course, tmp_path)
    for key in ("one/deleted", "one/essay"):
        set_manual_grade(course, QUIZ, "ada", key, 1)
    expected = sum(read_scores(course, QUIZ, "ada").values())
    assert "left 1 unchanged" in CourseCli(course)("grade", QUIZ)
    assert CourseCli(course).export_scores(QUIZ) == {"ada": expected}
    page = (course / "feedback/ada" / QUIZ / "one.html").read_text()
    assert "No answer was found" not in page
