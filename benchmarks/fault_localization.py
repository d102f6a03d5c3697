"""The accuracy of fault localization, and the time of a failing check that includes it.

    .venv/bin/python benchmarks/fault_localization.py [held_out] [development] [mutants]

The exit status is 1 if a set misses a goal. `--verbose` lists each answer that is not located or
has a false finding.
"""

import io
import resource
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

import click
import numpy as np
from printing import table

import rnnlab
from rnnlab.checks.fault_localization import locator

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import wrong_answers

SETS = ("held_out", "development", "mutants")
MIN_SINGLE, MIN_MULTIPLE, MAX_FALSE, MAX_SECONDS = 0.9, 0.7, 0.01, 1.0
MUTANTS_PER_TASK, MUTANT_SEED = 3, 1


def run_check(answer: Any) -> tuple[list[Any], float]:
    """Return the findings of `rnnlab.check` on `answer`, and its duration."""
    namespace, findings, locate_faults = answer.define_function(), [], locator.locate_faults

    def record_findings(*args: Any) -> list[Any]:
        findings.extend(locate_faults(*args))
        return findings

    with (
        mock.patch.object(locator, "locate_faults", record_findings),
        redirect_stdout(io.StringIO()),
    ):
        start_time = time.perf_counter()
        rnnlab.check(answer.task, namespace)
        return findings, time.perf_counter() - start_time


def format_fraction(count: int, total: int) -> str:
    return f"{count} of {total}, {count / total:.1%}" if total else ""


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(SETS))
@click.option("--verbose", is_flag=True)
def main(names: tuple[str, ...], verbose: bool) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))  # a mutant may ask for any amount
    rows, missed = [], []
    for name in names or SETS:
        counts, durations = Counter[str](), []
        for answer in (
            wrong_answers.sample_mutants(MUTANTS_PER_TASK, MUTANT_SEED)
            if name == "mutants"
            else wrong_answers.load_wrong_answers(name)
        ):
            findings, seconds = run_check(answer)
            counts.update(result := wrong_answers.count_results(answer, findings))
            durations.append(seconds)
            if verbose and (
                result["false"] or not result["single located"] + result["multiple located"]
            ):
                lines = [finding[:2] for finding in findings]
                print(answer.id, answer.faulty_lines, lines, "false" * bool(result["false"]))
        fractions = [
            (counts["single located"], counts["single"]),
            (counts["multiple located"], counts["multiple"]),
            (counts["false"], counts["findings"]),
        ]
        times = np.percentile(durations, [50, 95, 100])
        rows.append(
            [name, *(format_fraction(*pair) for pair in fractions), *(f"{t:.2f} s" for t in times)]
        )
        if (
            counts["single located"] < MIN_SINGLE * counts["single"]
            or counts["multiple located"] < MIN_MULTIPLE * counts["multiple"]
            or counts["false"] > MAX_FALSE * counts["findings"]
            or times[1] > MAX_SECONDS
        ):
            missed.append(name)
    headings = ["Answers", "One bug", "Several bugs", "False findings", "Median", "95th", "Slowest"]
    table("Answers whose bugs are all located, and the time of a check.", headings, rows)
    if missed:
        sys.exit(f"A goal is missed on: {', '.join(missed)}")


if __name__ == "__main__":
    main()
