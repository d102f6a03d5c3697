"""A notebook without `rnnlab` beside it, as in Colab, gets the library from a zip."""

import sys

import nbformat
import pytest

from rnncourse.authoring.bootstrap_cell import set_library_url, strip_bootstrap_code
from rnncourse.authoring.handout_files import read_library_files
from rnncourse.authoring.published_urls import PublishedUrls
from rnncourse.site.exercise_downloads import build_exercise_zip
from rnncourse.storage.file_operations import create_zip
from support.chromium import serve_site
from support.cli_runner import A
from support.helpers import ROOT, find_cell, get_max_scores, get_task_scores, run_command

NOTEBOOK_PATH = ROOT / "exercises/00_warmup.ipynb"
MOCK_COLAB = """
import shutil, sys, types
files = types.SimpleNamespace(upload=lambda: shutil.copy({zip_path!r}, "."))
sys.modules.update({{"google.colab": files, "google.colab.files": files}})
"""


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """The path of the site's zip of the first exercise, and the URL of a site that has it."""
    html_directory = tmp_path_factory.mktemp("site") / "html"
    (zip_path := html_directory / "downloads/00_warmup.zip").parent.mkdir(parents=True)
    zip_path.write_bytes(build_exercise_zip(NOTEBOOK_PATH, read_library_files(), PublishedUrls()))
    with serve_site(html_directory) as site_url:
        yield zip_path, site_url


@pytest.mark.slow
@pytest.mark.parametrize("source", ["local zip", "site", "repository", "upload", "none"])
def test_the_setup_cell_unpacks_the_library(download, tmp_path, source):
    (zip_path, site_url), directory = download, tmp_path / "content"
    directory.mkdir()
    (directory / "other.zip").write_text("not a zip")
    if source == "local zip":
        (directory / "00_warmup (1).zip").write_bytes(zip_path.read_bytes())
    repository = {"r-main/exercises/rnnlab/__init__.py": b"", "r-main/solutions/a.py": b""}
    (tmp_path / "main.zip").write_bytes(create_zip(repository))
    urls = {
        "site": PublishedUrls(site_url).get_library_url("00_warmup"),
        "repository": (tmp_path / "main.zip").as_uri(),
        "upload": f"{site_url}missing.zip",
    }
    notebook = nbformat.read(NOTEBOOK_PATH, 4)
    set_library_url(notebook, urls.get(source, ""))
    mock = MOCK_COLAB.format(zip_path=str(zip_path)) if source == "upload" else ""
    bootstrap_code = find_cell(notebook, "setup").source.partition("\nimport ")[0]
    code = f"{mock}\n{bootstrap_code}\nprint(bool(_find('rnnlab')))"
    # Without PYTHONPATH and site-packages, rnnlab is not installed.
    output = run_command(directory, sys.executable, "-E", "-S", "-c", code)
    assert output.endswith(f"{source != 'none'}\n")
    assert ("The kit is missing" in output) == (source in ("upload", "none"))
    assert {path.name for path in directory.glob("*/")} <= {"rnnlab"}


@pytest.mark.slow
def test_grading_accepts_a_notebook_without_the_bootstrap_code_or_with_another_url(cli):
    for student_id in ("without", "other-url"):
        notebook = nbformat.read(ROOT / f"solutions/{A}.ipynb", 4)
        set_library_url(notebook, "file:///nowhere.zip")
        if student_id == "without":
            setup = find_cell(notebook, "setup")
            setup.source = strip_bootstrap_code(setup.source)
            assert "_unpack" not in setup.source and "import rnnlab" in setup.source
        (directory := cli.course / f"submitted/{student_id}/{A}").mkdir(parents=True)
        nbformat.write(notebook, directory / f"{A}.ipynb")
    cli("grade", A, "--no-feedback")
    for student_id in ("without", "other-url"):
        assert get_task_scores(cli.course, A, student_id) == get_max_scores(A)
