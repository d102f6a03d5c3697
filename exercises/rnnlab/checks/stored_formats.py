"""The stored formats of a task's test cell: its id, and the parts of its output that are parsed.

Released and saved notebooks contain these strings, so they must not change.
"""

import re

TEST_CELL_PREFIX = "test_"
_POINTS_PATTERN = re.compile(r"^Points: (\d{1,9}(?:\.\d{1,9})?) of (\d{1,9}(?:\.\d{1,9})?)", re.M)


def get_test_cell_id(task_name: str) -> str:
    """Return the id of the cell that checks the task `task_name`."""
    return TEST_CELL_PREFIX + task_name


def get_task_name(cell_id: str) -> str:
    """Return the name of the task that a test cell checks. Any other `cell_id` is unchanged."""
    return cell_id.removeprefix(TEST_CELL_PREFIX)


def format_pass_marker(task_name: str) -> str:
    """Return the start of the output of a check that `task_name` passes."""
    return f"✓ {task_name} passes"


def format_fail_marker(task_name: str) -> str:
    """Return the start of the output of a check that `task_name` fails."""
    return f"✗ {task_name} fails"


def format_points_line(points: float, max_points: float) -> str:
    """Return the start of the last line of a check's output."""
    return f"Points: {points:g} of {max_points:g}"


def parse_saved_fraction(output: str, task_name: str) -> float | None:
    """Return the fraction of the points that a cell's saved `output` shows for `task_name`.

    A pass anywhere in it gives 1, and otherwise the last failure counts. None if it shows neither.
    """
    if format_pass_marker(task_name) in output:
        return 1.0
    if (start := output.rfind(format_fail_marker(task_name))) < 0:
        return None
    match = _POINTS_PATTERN.search(output, start)
    return float(match[1]) / float(match[2]) if match and float(match[2]) else 0.0
