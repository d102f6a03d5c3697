"""Grading every assignment, beside stock nbgrader, and against the size of the class. Linux only.

    .venv/bin/python benchmarks/grading.py [--whole] [--assignments 04_lstm ...]

nbgrader grades one submission after another, so it is timed on a sample of each class and scaled,
unless --whole is given. The exit status is 1 if a goal is missed or a score differs.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from course_runs import Cost, generate_submissions, measure_command
from nbgrader.api import Gradebook
from printing import table

from rnncourse.authoring.exercise_notebooks import list_assignment_names
from rnncourse.course_setup import initialization
from rnnref.tasks import TASKS

WALL_GOAL, CPU_GOAL = 30, 10
AUTOGRADE, FEEDBACK = ("nbgrader", "autograde"), ("nbgrader", "generate_feedback")
GRADE = ("rnncourse", "grade")


class SyntheticClasses:
    """Course directories for one assignment, each with a prefix of the same list of students."""

    def __init__(self, directory: Path, name: str, max_size: int) -> None:
        self.name, self._directory = name, directory
        initialization.create_course(directory / "empty", only=[name])
        self._notebooks = list(generate_submissions(directory / "empty", name, max_size))

    def create_course(self, size: int, stock: bool = False, with_library: bool = True) -> Path:
        """nbgrader's exchange submits the student library with the notebook. An LMS does not."""
        course = Path(tempfile.mkdtemp(dir=self._directory))
        shutil.copytree(self._directory / "empty", course, dirs_exist_ok=True)
        if stock:
            (course / "nbgrader_config.py").write_text("")
        for student, notebook in enumerate(self._notebooks[:size]):
            (directory := course / f"submitted/student{student}" / self.name).mkdir(parents=True)
            (directory / f"{self.name}.ipynb").write_bytes(notebook)
            if with_library:
                released = course / "release" / self.name / "rnnlab"
                shutil.copytree(released, directory / "rnnlab", copy_function=os.link)
        return course

    def require_equal_scores(self, ours: Path, stock: Path) -> None:
        theirs = self._read_scores(stock)
        if not theirs or not theirs.items() <= self._read_scores(ours).items():
            sys.exit(f"The scores for {self.name} differ from stock nbgrader's.")

    def _read_scores(self, course: Path) -> dict[tuple[str, str], float]:
        with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
            return {
                (work.student_id, grade.name): grade.score
                for work in gradebook.assignment_submissions(self.name)
                for grade in work.notebooks[0].grades
            }


class SerialCost(NamedTuple):
    """A command of nbgrader's, by its cost for one submission and for a sample."""

    one: Cost  # so with all of its start-up, even what it puts off until the first submission
    sample: Cost
    size: int

    def scale_to(self, size: int) -> Cost:
        fraction = (size - 1) / (self.size - 1)
        return Cost(*(one + fraction * (more - one) for one, more in zip(self.one, self.sample)))


def format_comparison(stock: Cost, ours: Cost) -> list[str]:
    return [format_cost(ours), f"{stock.wall / ours.wall:.1f}×", f"{stock.cpu / ours.cpu:.1f}×"]


def format_cost(cost: Cost) -> str:
    return f"{cost.wall:.1f} s, {cost.cpu:.1f} s"


def time_every_assignment(work: Path, args: argparse.Namespace, one: Cost) -> list[str]:
    """Returns the assignments that miss a goal."""
    missed, rows = [], {args.size: [], args.small: []}
    for name in args.assignments:
        classes = SyntheticClasses(work / name, name, max(rows))
        sample = classes.create_course(args.sample, stock=True)
        serial = SerialCost(one, measure_command(sample, *AUTOGRADE, name), args.sample)
        for size, table_rows in rows.items():
            ours = measure_command(
                course := classes.create_course(size), *GRADE, name, "--no-feedback"
            )
            stock = serial.scale_to(size)
            tasks = sum(spec.assignment == name for spec in TASKS.values())
            table_rows.append(
                [f"`{name}`", tasks, format_cost(stock), *format_comparison(stock, ours)]
            )
            if size == args.size:
                classes.require_equal_scores(course, sample)
                if stock.wall < WALL_GOAL * ours.wall or stock.cpu < CPU_GOAL * ours.cpu:
                    missed.append(name)
        shutil.rmtree(work / name)
    for size, table_rows in rows.items():
        title = f"A class of {size}: `rnncourse grade --no-feedback` and stock `autograde`."
        headings = ["Assignment", "Tasks", "Stock: wall, CPU", "Ours", "Faster, wall", "CPU"]
        table(title, headings, table_rows)
    return missed


def time_other_commands(classes: SyntheticClasses, size: int, sample: int, one: Cost) -> None:
    name, stock, single = (
        classes.name,
        classes.create_course(sample, True),
        classes.create_course(1, True),
    )
    measure_command(single, *AUTOGRADE, name)
    theirs = SerialCost(one, measure_command(stock, *AUTOGRADE, name), sample).scale_to(size)
    feedback_cost = SerialCost(
        measure_command(single, *FEEDBACK, name), measure_command(stock, *FEEDBACK, name), sample
    )
    both = Cost(*map(sum, zip(theirs, feedback_cost.scale_to(size))))
    no_feedback_course, full, plugin_course = (
        classes.create_course(size),
        classes.create_course(size),
        classes.create_course(sample),
    )
    first = measure_command(classes.create_course(1), *AUTOGRADE, name)
    plugin_cost = SerialCost(
        first, measure_command(plugin_course, *AUTOGRADE, name), sample
    ).scale_to(size)
    rows = [
        ("stock `nbgrader autograde`", theirs, theirs),
        (
            "`rnncourse grade --no-feedback`",
            theirs,
            measure_command(no_feedback_course, *GRADE, name, "--no-feedback"),
        ),
        ("`nbgrader autograde`, with the autograder plugged in", theirs, plugin_cost),
        ("stock, then `generate_feedback`", both, both),
        ("`rnncourse grade`", both, measure_command(full, *GRADE, name)),
        ("the same again, with nothing changed", both, measure_command(full, *GRADE, name)),
    ]
    for course in (no_feedback_course, full, plugin_course):
        classes.require_equal_scores(course, stock)
    headings = ["Command", "Wall, CPU", "Faster, wall", "CPU"]
    table(
        f"A class of {size}, `{name}`.", headings, [[t, *format_comparison(*c)] for t, *c in rows]
    )


def time_class_sizes(classes: SyntheticClasses, sizes: Sequence[int]) -> None:
    rows = []
    for size in sizes:
        cost = measure_command(
            course := classes.create_course(size, with_library=False),
            *GRADE,
            classes.name,
            memory=True,
        )
        export = measure_command(course, "rnncourse", "export", classes.name)
        each = f"{1000 * cost.wall / size:.0f} ms"
        rows.append([f"{size:,}", each, f"{cost.memory:.0f} MB", f"{export.wall:.1f} s"])
    headings = ["Submissions", "Time for each", "Peak memory", "`rnncourse export`"]
    table(f"`rnncourse grade {classes.name}`, while its memory is sampled.", headings, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--assignments", nargs="+", default=list_assignment_names(), choices=list_assignment_names()
    )
    parser.add_argument("--size", type=int, default=200, help="the class that the goals are for")
    parser.add_argument("--small", type=int, default=30)
    parser.add_argument("--large", type=int, default=3000)
    parser.add_argument("--sample", type=int, default=8, help="how many nbgrader grades")
    parser.add_argument("--whole", action="store_true", help="nbgrader grades all of --size")
    parser.add_argument("--detail", default="04_lstm", help="for the last two tables; '' for none")
    args = parser.parse_args()
    args.sample = args.size if args.whole else args.sample
    if not 2 <= args.sample <= args.size:
        parser.error("The sample must be at least 2, and no larger than the class.")
    with tempfile.TemporaryDirectory() as work:
        name = args.detail or args.assignments[0]
        classes = SyntheticClasses(
            Path(work, "detail"), name, max(args.size, args.large * bool(args.detail))
        )
        one = sorted(
            measure_command(classes.create_course(1, stock=True), *AUTOGRADE, name)
            for _ in range(3)
        )[1]
        print(
            f"nbgrader's commands grade the first {args.sample} submissions of each class, and "
            "stock's scores for those, task by task, must equal ours. Their times for any other "
            "number are scaled from that, apart from start-up and the first submission: "
            f"{format_cost(one)} (wall, CPU) for stock `autograde`, the median of 3 runs "
            f"on `{name}`. Each directory holds rnnlab, as from nbgrader's exchange. No two "
            "functions are the same, and all are run, but the correct ones share a formula, so "
            "ours compares their identical results once."
        )
        missed = time_every_assignment(Path(work), args, one)
        if args.detail:
            time_other_commands(classes, args.size, args.sample, one)
            time_class_sizes(classes, [args.size, args.large])
    if missed:
        sys.exit(f"Under {WALL_GOAL}× in wall time or {CPU_GOAL}× in CPU time: {', '.join(missed)}")


if __name__ == "__main__":
    main()
