"""Neither large data files nor an old notebook format keeps a submission from being graded."""

import zipfile

import nbformat
import pytest

from rnncourse.submissions.read_errors import ReadFailure, ReadProblem
from support.helpers import get_max_scores, get_task_scores
from support.submission_variants import ASSIGNMENT, NOTEBOOK_FILE, write_submission
from support.submission_variants.file_variants import create_zip

pytestmark = pytest.mark.slow


def test_a_notebook_beside_a_70_mb_file_is_graded(cli):
    files = {"data.bin": bytes(70_000_000), NOTEBOOK_FILE: cli.build_notebook()}
    submissions = {
        "directory": files,
        "small-zip": {"work.zip": create_zip(files)},
        "large-zip": {"work.zip": create_zip(files, zipfile.ZIP_STORED)},
    }
    directories = {key: write_submission(cli.course, key, submissions[key]) for key in submissions}
    cli("grade", ASSIGNMENT)
    max_score = sum(get_max_scores(ASSIGNMENT).values())
    assert cli.export_scores() == dict.fromkeys(submissions, max_score)
    for student_id, submitted_files in submissions.items():
        for path, data in submitted_files.items():
            assert (directories[student_id] / path).stat().st_size == len(data)

    files[NOTEBOOK_FILE] = cli.build_notebook(answer="A later answer.")
    write_submission(cli.course, "large-zip", {"work.zip": create_zip(files, zipfile.ZIP_STORED)})
    assert "changed after it was graded" in cli.export_rows()["large-zip"]["note"]


def test_nbformat_3_is_graded(cli):
    notebook = nbformat.reads(cli.build_notebook(answer="An old answer.").decode(), 4)
    old_data = nbformat.writes(notebook, version=3).encode()
    directory = write_submission(cli.course, "ada", {NOTEBOOK_FILE: old_data})
    write_submission(cli.course, "bo", {NOTEBOOK_FILE: b'{"nbformat": 3, "worksheets": [1]}'})
    summary = cli("grade", ASSIGNMENT)
    assert get_task_scores(cli.course, ASSIGNMENT, "ada") == get_max_scores(ASSIGNMENT)
    autograded = (cli.course / "autograded/ada" / ASSIGNMENT / NOTEBOOK_FILE).read_text()
    assert autograded.count("An old answer.") == 2
    assert (
        f"'bo': not graded: {ReadProblem(ReadFailure.DAMAGED_NOTEBOOK, NOTEBOOK_FILE)}" in summary
    )
    assert nbformat.read(directory / NOTEBOOK_FILE, nbformat.NO_CONVERT).nbformat == 4
    assert " 1 new or changed" in cli("grade", ASSIGNMENT)
