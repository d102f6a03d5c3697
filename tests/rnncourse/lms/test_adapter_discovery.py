"""A new LMS is one new module, and only adapters know a particular LMS."""

import re
import sys
import zipfile
from pathlib import Path

import pytest

import rnncourse
from rnncourse.lms import adapters
from rnncourse.lms.adapter_discovery import load_adapters
from support.cli_runner import LSTM_MISTAKE, A
from support.lms_simulators import write_csv, write_zip

TOY_ADAPTER = """
import re

from rnncourse.lms.adapter_protocol import GradeColumn, GradeSheet, LmsAdapter, SubmittedFile


class ToyAdapter(LmsAdapter):
    name = "Toy"
    id_headings = {"toyid": "toy"}

    def parse_download(self, files, assignment_name, is_listed):
        matches = (re.fullmatch(r"toy~(\\d+)~(.+)", path) for path in files)
        return {match[0]: SubmittedFile("toy", match[1], match[2]) for match in matches if match}

    def parse_sheet(self, table, assignment_name, time_zone):
        return ToySheet(self, table, assignment_name) if table.header[0] == "Toy ID" else None


class ToySheet(GradeSheet):
    upload_suffix = ".txt"

    def list_columns(self):
        title, _, max_score = self.table.header[2].partition("/")
        return [GradeColumn(2, title, title, float(max_score))]

    def format_upload(self, column, scores):
        return " ".join(f"{self.table.rows[line][0]}={scores[line]}" for line in scores).encode()

    def locate_feedback(self, status, person, attempt):
        return f"for~{attempt.submitter_id}.html", None


ADAPTER = ToyAdapter()
"""


@pytest.fixture
def toy_adapter(tmp_path, monkeypatch):
    """Add toy.py to the package of adapters, as if it had been saved in its directory."""
    (directory := tmp_path / "adapters").mkdir()
    (directory / "toy.py").write_text(TOY_ADAPTER)
    monkeypatch.setattr(adapters, "__path__", [*adapters.__path__, str(directory)])
    yield
    sys.modules.pop(f"{adapters.__name__}.toy", None)


@pytest.mark.slow
def test_a_new_lms_is_one_module(cli, tmp_path, toy_adapter):
    files = {
        "toy~1~a.ipynb": cli.build_notebook(),
        "toy~2~a.ipynb": cli.build_notebook(mistakes=[LSTM_MISTAKE]),
        "toy~3~a.ipynb": cli.build_notebook(),
    }
    output = cli("grade", A, "--from", write_zip(tmp_path / "toy.zip", files))
    assert "3 attempts from Toy" in output
    assert cli.export_scores() == {"toy-1": 12, "toy-2": 10.5, "toy-3": 12}

    rows = [["Toy ID", "Login", f"{A}/32"], [1, "ann", ""], [2, "bo", ""], [3, "cy", "5"]]
    output = cli("export", A, "--into", write_csv(tmp_path / "toy.csv", rows), "--scale")
    assert cli.export_scores() == {"ann": 12, "bo": 10.5, "cy": 12}
    assert (cli.course / f"{A}-upload.txt").read_text() == "1=24.0 2=21.0"
    assert "--overwrite cy" in output
    with zipfile.ZipFile(cli.course / f"{A}-feedback.zip") as archive:
        assert archive.namelist() == ["for~1.html", "for~2.html"]
        assert b"10.5 of 16" in archive.read("for~2.html")


def test_the_stored_names_are_unchanged_and_specific_formats_are_tried_first():
    names = [adapter.name for adapter in load_adapters()]
    assert names == ["Moodle", "Brightspace", "Blackboard", "Canvas"]


def test_no_module_outside_the_adapters_names_an_lms():
    """The demo is exempt, since its sample download has to be in some LMS's format."""
    root = Path(rnncourse.__file__).parent
    pattern = re.compile("|".join(adapter.name for adapter in load_adapters()), re.IGNORECASE)
    paths = {*root.rglob("*.py")} - {*root.glob("lms/adapters/**/*.py"), *root.glob("demo/*.py")}
    assert [path for path in paths if pattern.search(path.read_text(encoding="utf-8"))] == []
