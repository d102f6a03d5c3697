"""Build JupyterLite into the site's `lite/`, and the exercises' files into `downloads/`."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sphinx.errors import SphinxError
from sphinx.util import logging

from rnncourse.authoring import catch_up_file, handout_files
from rnncourse.authoring.published_urls import DOWNLOADS_DIRECTORY, PublishedUrls
from rnncourse.site import build_stamps, exercise_downloads
from rnncourse.site.jupyterlite.pyodide_distribution import LOCK_FILE_NAME, write_distribution
from rnncourse.storage.file_operations import write_atomically
from rnnlab.errors import RnnlabError

LITE_DIRECTORY = "lite"
STARTUP_SCRIPT = "rnnlab/plots/matplotlib_fallback/startup.py"
_APPS = ["notebooks", "tree", "edit", "consoles"]
_PAGE_SCRIPT = Path(__file__).with_name("lite.js")
_COURSE_EXTENSION = Path(__file__).with_name("lite_extension")
_KERNEL_EXTENSION = "share/jupyter/labextensions/@jupyterlite/pyodide-kernel-extension"
_SETTINGS_OVERRIDES = {
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 2},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}
logger = logging.getLogger(__name__)


class JupyterLiteBuildError(SphinxError):
    """A download or JupyterLite's own build failed."""

    category = "JupyterLite could not be built"


def build_lite_and_downloads(
    root: Path, names: list[str], html_directory: Path, urls: PublishedUrls, is_open_course: bool
) -> None:
    """Build both directories in `html_directory`, unless their inputs are unchanged.

    They hold the exercises `names` of the checkout `root`, with catch-up files if `is_open_course`.
    """
    library_files = handout_files.read_library_files()
    notebook_paths = [root / f"exercises/{name}.ipynb" for name in names]
    files = {
        exercise_downloads.get_catch_up_path(name): (
            catch_up_file.build_reference_catch_up_file(name).encode()
        )
        for name in names
        if is_open_course
    }
    notebooks = {path.name: path.read_bytes() for path in notebook_paths}
    digest = build_stamps.compute_digest(
        build_stamps.compute_toolchain_digest(), library_files, notebooks, urls, files
    )
    stamp = build_stamps.read_stamp(html_directory, LITE_DIRECTORY)
    outputs = [html_directory / LITE_DIRECTORY, html_directory / DOWNLOADS_DIRECTORY]
    if stamp.get("inputs") == digest and all(map(Path.exists, outputs)):
        return
    logger.info("building JupyterLite and the downloads")
    build_stamps.write_stamp(html_directory, LITE_DIRECTORY, {})  # in case this build is killed
    html_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        staging_directory = Path(temporary_directory).resolve()
        try:
            packages = write_distribution(staging_directory / "pyodide", library_files)
        except RnnlabError as error:
            raise JupyterLiteBuildError(str(error)) from None
        for path in notebook_paths:
            # lite.js makes the links absolute, once the site's URL is known.
            notebook = exercise_downloads.build_standalone_notebook(path, urls, keep_links=True)
            archive = exercise_downloads.build_exercise_zip(path, library_files, urls)
            files[f"files/{path.name}"] = notebook
            files[f"{DOWNLOADS_DIRECTORY}/{path.stem}.zip"] = archive
        (staging_directory / DOWNLOADS_DIRECTORY).mkdir()  # the book may list no exercise
        for relative_path, data in files.items():
            write_atomically(staging_directory / relative_path, data)
        _run_jupyterlite(staging_directory, packages)
        for output in outputs:
            shutil.rmtree(output, ignore_errors=True)
            shutil.move(staging_directory / output.name, output)
    build_stamps.write_stamp(html_directory, LITE_DIRECTORY, {"inputs": digest})


def _run_jupyterlite(directory: Path, packages: list[str]) -> None:
    """Build `directory`/lite from `directory`/files and `directory`/pyodide."""
    for name, config in _build_config_files(directory, packages).items():
        (directory / name).write_text(json.dumps(config), encoding="utf-8")
    command = [sys.executable, "-m", "jupyterlite_core", "build"]
    process = subprocess.run(
        command, cwd=directory, capture_output=True, text=True, errors="replace"
    )
    if process.returncode:
        raise JupyterLiteBuildError((process.stdout + process.stderr)[-3000:])
    output = directory / LITE_DIRECTORY
    shutil.move(directory / "pyodide", output)
    shutil.copy(_PAGE_SCRIPT, output)
    (icon_directory := output / "static/favicons").mkdir(parents=True)
    for state in ("notebook", "busy-1"):  # JupyterLite requests these icons, but does not ship them
        shutil.copy(output / "notebooks/favicon.ico", icon_directory / f"favicon-{state}.ico")
    head = f'<head>\n    <script src="../{_PAGE_SCRIPT.name}"></script>'
    for page in (output / app / "index.html" for app in _APPS):
        page.write_text(page.read_text("utf-8").replace("<head>", head, 1), "utf-8")


def _build_config_files(directory: Path, packages: list[str]) -> dict[str, object]:
    """Return JupyterLite's JSON configuration by file name, for a kernel that loads `packages`."""
    (widgets_wheel,) = directory.glob("pyodide/jupyterlab_widgets-*.whl")
    lock = json.loads((directory / "pyodide" / LOCK_FILE_NAME).read_bytes())
    python_version = lock["info"]["python"].rpartition(".")[0]
    environment = {"PYTHONSTARTUP": f"/lib/python{python_version}/site-packages/{STARTUP_SCRIPT}"}
    kernel = {
        "pyodideUrl": "./pyodide/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {"packages": packages, "env": environment},
    }
    runtime = {"litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel}}
    extensions = [Path(sys.prefix, _KERNEL_EXTENSION), widgets_wheel, _COURSE_EXTENSION]
    build_options = {
        "apps": _APPS,
        "output_dir": str(directory / LITE_DIRECTORY),
        "no_sourcemaps": True,
        "ignore_sys_prefix": True,  # or it includes nbgrader's extensions, which need a server
        "federated_extensions": [str(extension) for extension in extensions],
    }
    return {
        "jupyter_lite_config.json": {"LiteBuildConfig": build_options},
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": runtime},
        "overrides.json": _SETTINGS_OVERRIDES,
    }
