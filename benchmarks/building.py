"""Time a cold build of a copy of the checkout, and three rebuilds.

    .venv/bin/python benchmarks/building.py [--keep DIRECTORY]

The pinned downloads come from their cache, so fill it with one build first. It fails if the
rebuild after a prose edit takes over a tenth of the cold build, or if a page lacks an edit.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

ROOT = Path(__file__).resolve().parents[1]
MAX_PROSE_FRACTION = 0.1  # of the cold build's wall time
EDITED_PAGE, ADDED_SENTENCE = "book/04_lstm.md", "The benchmark has added this sentence."
EDITED_MODULE, EDITED_FUNCTION = "solutions/rnnref/functional/rtrl.py", "rtrl_gradient"
ADDED_OUTPUT = "The benchmark has added this output."


def copy_checkout(target: Path) -> None:
    """Copy to `target` every file of the work tree that git does not ignore."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, target / name)


def time_build(root: Path, title: str) -> float:
    """Build `root` with its own packages, print the row `title`, and return the wall time."""
    directories = "exercises", "solutions", "grader", "book"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(root / d) for d in directories)}
    command = [sys.executable, "-c", "from rnncourse.cli import main; main()", "build"]
    start_time, start_cpu_seconds = time.perf_counter(), sum(os.times()[2:4])
    result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    wall_seconds = time.perf_counter() - start_time
    cpu_seconds = sum(os.times()[2:4]) - start_cpu_seconds
    if result.returncode:
        raise click.ClickException(f"{title}: the build failed.\n{result.stderr[-5000:]}")
    page_count = len(re.findall(r"running \w+\.md", result.stdout))
    print(f"| {title} | {wall_seconds:.1f} s | {cpu_seconds:.1f} s | {page_count} |", flush=True)
    return wall_seconds


def is_on_site(root: Path, text: str) -> bool:
    """Return whether a chapter built in `root` contains `text`."""
    return any(text in page.read_text("utf-8") for page in root.glob("_build/html/book/*.html"))


def run_benchmark(root: Path) -> None:
    """Copy the checkout to `root`, and time the four builds there."""
    copy_checkout(root)
    print("| Build | Wall | CPU | Pages run |\n|---|---|---|---|")
    cold_seconds = time_build(root, "cold")
    time_build(root, "with nothing changed")

    page = root / EDITED_PAGE
    page.write_text(f"{page.read_text('utf-8')}\n{ADDED_SENTENCE}\n", "utf-8")
    prose_fraction = time_build(root, "after a prose edit") / cold_seconds

    module, function = root / EDITED_MODULE, EDITED_FUNCTION
    docstring = re.compile(rf'^def {function}\(.*?""".*?"""\n', re.M | re.S)
    print_once = f'    if not vars({function}): {function}.done = print("{ADDED_OUTPUT}")\n'
    module.write_text(docstring.sub(rf"\g<0>{print_once}", module.read_text("utf-8")), "utf-8")
    time_build(root, f"after an edit to `{function}`")

    summary = (
        f"A prose edit takes {prose_fraction:.1%} of a cold build. "
        f"The limit is {MAX_PROSE_FRACTION:.0%}."
    )
    if not (is_on_site(root, ADDED_SENTENCE) and is_on_site(root, ADDED_OUTPUT)):
        raise click.ClickException("The rebuilt pages do not show both edits.")
    if prose_fraction > MAX_PROSE_FRACTION:
        raise click.ClickException(summary)
    print(f"\n{summary}")


@click.command(help=__doc__)
@click.option(
    "--keep",
    type=click.Path(path_type=Path, resolve_path=True),
    metavar="DIRECTORY",
    help="Build in this new directory, and keep it. Its pages contain the two edits.",
)
def main(keep: Path | None) -> None:
    if keep and keep.exists():
        raise click.ClickException(f"--keep is {keep}, which exists. A cold build needs a new one.")
    with tempfile.TemporaryDirectory() as directory:
        run_benchmark(keep or Path(directory).resolve())


if __name__ == "__main__":
    main()
