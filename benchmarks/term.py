"""Every command's start-up, and the instructor's commands on synthetic classes. Linux only.

    .venv/bin/python benchmarks/term.py [--sizes 30 3000] [--systems Canvas Moodle Blackboard]

The downloads come from the tests' stand-ins. Every submission is distinct. The exit status is 1
if a command takes too long over --help.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

from course_runs import generate_submissions, measure_command
from printing import table

from rnncourse import cli
from rnncourse.course_setup import initialization

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import lms_simulators

A = "04_lstm"
HELP_GOAL = 0.3  # seconds


def start_ups() -> dict[str, float]:
    commands = [["rnncourse"], *(["rnncourse", name] for name in sorted(cli.main.commands))]
    return {
        " ".join(words): median(
            measure_command(Path.cwd(), *words, "--help").wall for _ in range(3)
        )
        for words in commands
    }


def notebooks(size: int) -> list[bytes]:
    """With blank written answers, so that each mark is final and goes out."""
    with tempfile.TemporaryDirectory() as course:
        initialization.create_course(Path(course), only=[A])
        made = generate_submissions(Path(course), A, size)
        return [re.sub(b'"A synthetic answer.*?"', b'""', text) for text in made]


def costs(work: Path, system: str, size: int, handed_in: list[bytes]) -> dict[str, float]:
    """Seconds by command. The work is taken in before any roster, which is the costlier way."""
    init = measure_command(work, "rnncourse", "init", course := work / "course", "--only", A).wall
    students = [
        lms_simulators.Student(f"s{k}", "Wei", f"Li {k % 50}", f"{k:07}", 10_000 + k)
        for k in range(size)
    ]
    lms = getattr(lms_simulators, system)(work, {A: 16}, students)
    for student, notebook in zip(students, handed_in):
        lms.submit(A, student.login, notebook)
    download, sheet = lms.download_submissions(A), lms.download_sheet(A)
    steps = {
        "due": ["due", A, lms_simulators.DUE],
        "grade --from": ["grade", A, "--from", download],
        "export --into": ["export", A, "--into", sheet],
        "grade --from, unchanged": ["grade", A, "--from", download, "--sheet", sheet],
        "roster": ["roster", sheet],
        "due --student": [
            "due",
            A,
            "2020-03-05",
            "--student",
            "s1@example.org" if system == "Moodle" else "s1",
        ],
        "export": ["export", A],
        "report --code": ["report", A, "--code", "code"],
        "bundle": ["bundle", A],
        "bundle --solutions": ["bundle", A, "--solutions"],
        "gradescope": ["gradescope", A],
        "points": ["points", A, "longer=3"],
        "update": ["update"],
    }
    timed = {
        step: measure_command(course, "rnncourse", *words).wall for step, words in steps.items()
    }
    return {"init --only": init} | timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 500])
    parser.add_argument("--systems", nargs="+", default=["Canvas", "Moodle", "Blackboard"])
    args = parser.parse_args()
    helps = start_ups()
    rows = [[f"`{command} --help`", f"{seconds:.2f} s"] for command, seconds in helps.items()]
    table("Start-up, as the median of 3 runs.", ["Command", "Wall"], rows)

    handed_in, columns = notebooks(max(args.sizes)), {}
    for size in args.sizes:
        for system in args.systems:
            with tempfile.TemporaryDirectory() as work:
                columns[f"{system}, {size:,}"] = costs(Path(work), system, size, handed_in)
    steps = next(iter(columns.values()))
    rows = [[f"`{step}`", *(f"{one[step]:.1f} s" for one in columns.values())] for step in steps]
    table(f"Wall time for `{A}`, by system and size of class.", ["Command", *columns], rows)
    if slow := [command for command, seconds in helps.items() if seconds > HELP_GOAL]:
        sys.exit(f"Over {HELP_GOAL} s for --help: {', '.join(slow)}")


if __name__ == "__main__":
    main()
