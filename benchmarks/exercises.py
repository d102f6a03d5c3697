"""Time each exercise's set-up cell, checks and experiments.

    .venv/bin/python benchmarks/exercises.py [04_lstm ...]

Each solved notebook runs in a fresh kernel. They share a directory, since later ones read earlier
answers from my_answers.py. So the exercises before a selected one run too, without experiments.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import nbformat
import psutil
from nbclient import NotebookClient

from rnnlab.checks.stored_formats import TEST_CELL_PREFIX
from rnnlab.data import downloads

SOLVED_PATHS = {
    path.stem: path for path in sorted(Path(__file__).parents[1].glob("solutions/*.ipynb"))
}
LIMIT_SECONDS = {"set-up": 1.0, "check": 0.3, "experiment": 60.0}  # for any one cell
KERNEL_ARGUMENTS = ["--log-level=ERROR"]
# An experiment that lacks an answer trains nothing, so its timing would be meaningless.
REQUIRE_ANSWERS = """
def require_answers(*names, load_answers=rnnlab.answers):
    answers = load_answers(*names)
    assert answers is not None, f"An answer is missing among {names}."
    return answers

rnnlab.answers = require_answers
"""


class CellTiming(NamedTuple):
    """The wall-clock and CPU seconds of one cell."""

    kind: str
    cell_id: str
    wall_seconds: float
    cpu_seconds: float


def classify_cell(cell: nbformat.NotebookNode) -> str:
    """Return "experiment", "set-up", "check" or "answer"."""
    if "experiment" in cell.metadata.get("tags", ()):
        return "experiment"
    return (
        "set-up"
        if cell.id == "setup"
        else "check"
        if cell.id.startswith(TEST_CELL_PREFIX)
        else "answer"
    )


def time_cells(exercise: str, directory: str, run_experiments: bool) -> list[CellTiming]:
    """Run the solved notebook of `exercise` in `directory`, and return each code cell's timing."""
    notebook, timings = nbformat.read(SOLVED_PATHS[exercise], as_version=4), []
    client = NotebookClient(
        notebook, timeout=None, skip_cells_with_tag="", extra_arguments=KERNEL_ARGUMENTS
    )
    with client.setup_kernel(cwd=directory):
        kernel = psutil.Process(client.km.provisioner.pid)
        for index, cell in enumerate(notebook.cells):
            kind = classify_cell(cell)
            if cell.cell_type != "code" or (kind == "experiment" and not run_experiments):
                continue
            start_cpu, start = sum(kernel.cpu_times()[:2]), time.perf_counter()
            client.execute_cell(cell, index)
            wall, cpu = time.perf_counter() - start, sum(kernel.cpu_times()[:2]) - start_cpu
            if cell.id == "setup":
                client.execute_cell(nbformat.v4.new_code_cell(REQUIRE_ANSWERS), index)
            timings.append(CellTiming(kind, cell.id, wall, cpu))
    return timings


def main() -> None:
    """Print the timings as a table, and fail if a cell exceeds its limit."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("exercises", nargs="*", help="by default, all")
    selected = parser.parse_args().exercises or list(SOLVED_PATHS)
    if unknown := [name for name in selected if name not in SOLVED_PATHS]:
        parser.error(f"{unknown[0]} is not among {', '.join(SOLVED_PATHS)}.")
    print("| Exercise | Set-up | Slowest check | Slowest experiment | All experiments | CPU |")
    print("|---|---|---|---|---|---|")
    violations = []
    with tempfile.TemporaryDirectory() as directory:
        for exercise in (name for name in SOLVED_PATHS if name <= max(selected)):
            if exercise not in selected:
                time_cells(exercise, directory, run_experiments=False)
                continue
            for package in downloads.PACKAGES_BY_ASSIGNMENT.get(exercise, []):
                downloads.fetch_package(package)  # a student's bundle includes it
            timings = time_cells(exercise, directory, run_experiments=True)
            max_seconds = {
                kind: max(w.wall_seconds for w in timings if w.kind == kind)
                for kind in LIMIT_SECONDS
            }
            experiments = [timing for timing in timings if timing.kind == "experiment"]
            wall_seconds = sum(timing.wall_seconds for timing in experiments)
            cpu_seconds = sum(timing.cpu_seconds for timing in experiments)
            print(
                f"| `{exercise}` | {max_seconds['set-up']:.2f} s "
                f"| {1000 * max_seconds['check']:.0f} ms | {max_seconds['experiment']:.1f} s "
                f"| {wall_seconds:.1f} s | {cpu_seconds:.1f} s |",
                flush=True,
            )
            violations += [
                f"{timing.cell_id} of {exercise} took {timing.wall_seconds:.2f} s, over the limit "
                f"of {LIMIT_SECONDS[timing.kind]:g} s."
                for timing in timings
                if timing.kind in LIMIT_SECONDS and timing.wall_seconds > LIMIT_SECONDS[timing.kind]
            ]
    if violations:
        sys.exit("\n".join(violations))


if __name__ == "__main__":
    main()
