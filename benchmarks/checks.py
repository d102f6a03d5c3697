"""The latency of a failing check: the slowest known mistake of each task.

    .venv/bin/python benchmarks/checks.py

Each check starts cold, with the task's cases unread. A backward task's forward function has
passed, so the live numerical check runs too.
"""

import io
import sys
import time
from contextlib import redirect_stdout
from statistics import median

from rnnlab import check
from rnnlab.answer_store import store
from rnnlab.checks import task_cases
from rnnref.mistakes import MISTAKES
from rnnref.tasks import TASKS

MAX_SECONDS = 0.3


def main() -> None:
    """Print the table, and exit with an error if a check exceeds `MAX_SECONDS`."""
    durations = dict.fromkeys(TASKS, 0.0)
    for mistake in MISTAKES:
        for name, spec in TASKS.items():
            store.record_check_result(name, spec.function)
        namespace = {mistake.task: mistake.compile_function()}
        task_cases.load_task.cache_clear()
        with redirect_stdout(io.StringIO()):
            start = time.perf_counter()
            check(mistake.task, namespace)
        durations[mistake.task] = max(durations[mistake.task], time.perf_counter() - start)
    slowest_task = max(durations, key=durations.__getitem__)
    print("| Tasks | Mistakes | Median task | Slowest task |\n|---|---|---|---|")
    print(
        f"| {len(TASKS)} | {len(MISTAKES)} | {1000 * median(durations.values()):.0f} ms "
        f"| {1000 * durations[slowest_task]:.0f} ms, `{slowest_task}` |"
    )
    if max(durations.values()) > MAX_SECONDS:
        sys.exit(f"The check of {slowest_task} took over {MAX_SECONDS} s.")


if __name__ == "__main__":
    main()
