"""A course works at any legal path, under our commands and under nbgrader's."""

import os

import pytest

from rnncourse.demo import synthetic_submissions
from support.cli_runner import A, CourseCli
from support.helpers import open_gradebook, run_command, submit_notebook

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "name", ["why RNNs? 2030", "ML [2030]", os.fsdecode(b"100%41 *{x}#'\"\\ \xe7\xb6\xb2\xe9\n")]
)
def test_a_course_stays_inside_its_directory(tmp_path, name):
    CourseCli(tmp_path)("init", tmp_path / name, "--only", A)
    cli = CourseCli(tmp_path / name)
    (cli.course / f"source/{A}/my_answers.py").write_text("def lstm_step(): 'An answer.'")
    cli("points", A, "longer=4")
    submit_notebook(
        cli.course, "synthetic", A, synthetic_submissions.build_answered_notebook(cli.course, A)
    )
    cli("grade", A)
    run_command(cli.course, "nbgrader", "generate_assignment", A, "--force", "--quiet")
    assert not (cli.course / f"release/{A}/my_answers.py").exists()
    assert list(tmp_path.iterdir()) == [cli.course]
    with open_gradebook(cli.course.rename(tmp_path / "plain")) as gradebook:
        submission = gradebook.find_submission(A, "synthetic")
        assert (submission.code_score, submission.max_score) == (12, 18)
