"""The time of a failing check in the site's JupyterLite, on the held-out wrong answers.

.venv/bin/python benchmarks/fault_localization_in_browser.py _build/html
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import click
import nbformat
import numpy as np
from printing import table

from rnncourse.authoring.exercise_notebooks import build_solved_notebook

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import chromium, wrong_answers

MAX_SECONDS = 5.0  # at the 95th percentile
NOTEBOOK_NAME = "00_warmup"
TIMING_CODE = """
import contextlib, io, json, linecache, time
import numpy as np
import rnnlab

results = []
for task, source in ANSWERS:
    linecache.cache["<cell>"] = len(source), None, source.splitlines(True), "<cell>"
    names = ["sigmoid", "softmax", *rnnlab.types.CACHES]
    namespace = {"np": np, "rnnlab": rnnlab, **{name: getattr(rnnlab, name) for name in names}}
    exec(compile(source, "<cell>", "exec"), namespace)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        start_time = time.perf_counter()
        rnnlab.check(task, namespace)
    results.append((round(time.perf_counter() - start_time, 3), "\\n  Line" in output.getvalue()))
print(json.dumps(results))
"""


@click.command(help=__doc__)
@click.argument("site", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--step", default=1, help="Time only every STEP-th answer.")
def main(site: Path, step: int) -> None:
    answers = [(item.task, item.source) for item in wrong_answers.load_wrong_answers("held_out")]
    notebook = build_solved_notebook(NOTEBOOK_NAME)
    notebook.cells = [nbformat.v4.new_code_cell(f"ANSWERS = {answers[::step]!r}{TIMING_CODE}")]
    with tempfile.TemporaryDirectory() as directory, chromium.launch_browser() as browser:
        site_copy = Path(directory, "site")
        shutil.copytree(site / "lite", site_copy / "lite")
        nbformat.write(notebook, site_copy / f"lite/files/{NOTEBOOK_NAME}.ipynb")
        with (
            chromium.serve_site(site_copy) as site_url,
            chromium.create_offline_context(browser) as context,
        ):
            chromium.open_notebook(page := context.new_page(), site_url, NOTEBOOK_NAME)
            page.set_default_timeout(1000 * MAX_SECONDS * len(answers))
            page.locator(".jp-CodeCell .jp-InputPrompt").click()
            durations, has_finding = zip(*json.loads(chromium.run_active_cell(page).inner_text()))
    times = np.percentile(durations, [50, 95, 100])
    row = [len(durations), sum(has_finding), *(f"{seconds:.2f} s" for seconds in times)]
    table("A failing check.", ["Answers", "With a finding", "Median", "95th", "Slowest"], [row])
    if times[1] > MAX_SECONDS:
        sys.exit(f"The 95th percentile is over {MAX_SECONDS} s.")


if __name__ == "__main__":
    main()
