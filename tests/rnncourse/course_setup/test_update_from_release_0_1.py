"""`update` replaces a notebook from release 0.1 only if the instructor has not edited it."""

import shutil

import nbformat
import pytest

from rnncourse.demo import synthetic_submissions
from support.cli_runner import B, CourseCli
from support.helpers import ROOT

ARCHIVE = ROOT / "tests/rnncourse/gradebook/format_1.tar.xz"


@pytest.mark.slow
@pytest.mark.parametrize(("addition", "expected"), [("", "updated"), (" Edited.", "kept")])
def test_update_recognizes_an_unedited_notebook(tmp_path, addition, expected):
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    cli = CourseCli(tmp_path / "course")
    notebook = synthetic_submissions.read_course_notebook(cli.course, "source", B)
    notebook.cells[0].source += addition
    nbformat.write(notebook, cli.course / f"source/{B}/{B}.ipynb")
    assert f"{B}: {expected}" in cli("update")
