"""Time each solved notebook in the site's JupyterLite.

    .venv/bin/python benchmarks/browser.py _build/html [EXERCISE ...]

Each exercise is a first visit in headless Chromium, served from this machine. A cell is timed from
the key press to its execution count. Earlier exercises' answers come from their catch-up files.
It fails if a cell raises or warns, a check loses a point, or an experiment lacks an answer.
"""

import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import click
import nbformat
from nbformat import NotebookNode
from playwright.sync_api import Page

from rnncourse.authoring.catch_up_file import build_reference_catch_up_file, get_catch_up_file_name
from rnncourse.authoring.exercise_notebooks import build_solved_notebook, list_assignment_names
from rnnlab.checks.stored_formats import TEST_CELL_PREFIX, get_task_name

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import chromium

ERROR_SELECTOR = "[data-mime-type$='jupyter.error'], [data-mime-type$='jupyter.stderr']"
# Without an earlier answer, an experiment only prints a notice. Here it must fail instead.
RAISE_ON_MISSING_ANSWERS = """
import rnnlab

def _require_answers(*names, _get_answers=rnnlab.answers):
    if (answers := _get_answers(*names)) is None:
        raise LookupError(f"One of these answers is missing: {names}")
    return answers

rnnlab.answers = _require_answers
"""


class CellRun(NamedTuple):
    """The duration and output of one code cell."""

    name: str
    kind: Literal["check", "experiment", "other"]
    seconds: float
    output: str
    has_failed: bool


def build_notebook(name: str) -> NotebookNode:
    """Return the solved notebook `name`, after a cell that writes earlier catch-up files."""
    files = {
        get_catch_up_file_name(earlier_name): build_reference_catch_up_file(earlier_name)
        for earlier_name in list_assignment_names()
        if earlier_name < name
    }
    code = f"for _name, _text in {files!r}.items():\n"
    code += "    __import__('pathlib').Path(_name).write_text(_text)\n"
    notebook = build_solved_notebook(name)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(code + RAISE_ON_MISSING_ANSWERS))
    return notebook


def run_cells(page: Page, notebook: NotebookNode) -> Iterator[CellRun]:
    """Run the code cells of `notebook`, which is open in `page`."""
    for index, cell in enumerate(cell for cell in notebook.cells if cell.cell_type == "code"):
        page.locator(".jp-CodeCell .jp-InputPrompt").nth(index).click()
        start_time = time.perf_counter()
        output_area = chromium.run_active_cell(page)
        seconds = time.perf_counter() - start_time
        output = output_area.inner_text()
        has_failed = output_area.locator(ERROR_SELECTOR).count() > 0
        if cell.id.startswith(TEST_CELL_PREFIX):
            has_failed |= not re.search(r"Points: (\S+) of \1\b", output)
            yield CellRun(get_task_name(cell.id), "check", seconds, output, has_failed)
        else:
            kind = "experiment" if "experiment" in cell.metadata.get("tags", []) else "other"
            yield CellRun(cell.id, kind, seconds, output, has_failed)


def format_row(name: str, startup_seconds: float, runs: list[CellRun]) -> str:
    """Return the Markdown table row of the exercise `name`."""
    slowest_check = max((run for run in runs if run.kind == "check"), key=lambda run: run.seconds)
    experiment_seconds = [run.seconds for run in runs if run.kind == "experiment"]
    return (
        f"| {name} | {startup_seconds:.1f} s "
        f"| {slowest_check.seconds:.1f} s, `{slowest_check.name}` "
        f"| {max(experiment_seconds):.0f} s | {sum(experiment_seconds):.0f} s |"
    )


@click.command(help=__doc__)
@click.argument("site", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument(
    "names", nargs=-1, type=click.Choice(list_assignment_names()), metavar="[EXERCISE]..."
)
@click.option("--outputs", is_flag=True, help="Print each experiment's output to standard error.")
def main(site: Path, names: tuple[str, ...], outputs: bool) -> None:
    if not chromium.CHROMIUM_PATH:
        raise click.ClickException(chromium.MISSING_CHROMIUM_MESSAGE)
    if not (site / "lite").is_dir():
        raise click.ClickException(f"{site} has no lite/ directory. Run `rnncourse build` first.")
    failure_count = 0
    print("| Exercise | Page and kernel start | Slowest check | Slowest experiment | All of them |")
    print("|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as directory, chromium.launch_browser() as browser:
        site_copy = Path(directory, "site")  # the solutions must not enter the site itself
        shutil.copytree(site / "lite", site_copy / "lite")
        for name in names or list_assignment_names():
            nbformat.write(notebook := build_notebook(name), site_copy / f"lite/files/{name}.ipynb")
            with (
                chromium.serve_site(site_copy) as site_url,
                chromium.create_offline_context(browser) as context,
            ):
                page, start_time = context.new_page(), time.perf_counter()
                chromium.open_notebook(page, site_url, name)
                startup_seconds = time.perf_counter() - start_time
                page.set_default_timeout(6 * chromium.TIMEOUT_MS)
                runs = list(run_cells(page, notebook))
            print(format_row(name, startup_seconds, runs), flush=True)
            for run in runs:
                failure_count += run.has_failed
                if run.has_failed or (outputs and run.kind == "experiment"):
                    status = "FAILED" if run.has_failed else f"{run.seconds:.1f} s"
                    click.echo(f"{name}, {run.name}: {status}\n{run.output}\n", err=True)
    if failure_count:
        raise click.ClickException(f"Cells that failed: {failure_count}.")


if __name__ == "__main__":
    main()
