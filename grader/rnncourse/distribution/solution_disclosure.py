"""Decide whether a solutions bundle would disclose answers to an assignment that is still open."""

import re
from pathlib import Path

from nbgrader import api, utils

from rnncourse.authoring import leak_detection
from rnncourse.course import date_parsing, instructor_notebook
from rnncourse.course.course import Course
from rnncourse.errors import RnncourseError
from rnncourse.gradebook import deadlines

# The fraction of an answer's fragments from which it counts as disclosed. A task that extends an
# earlier one shares fewer with it, since the extension is what the student has to write.
DISCLOSURE_THRESHOLD = 0.75
_SOLUTION_REGION = re.compile(r"BEGIN SOLUTION(.*?)END SOLUTION", re.DOTALL)


def find_disclosed_cells(
    course: Course, gradebook: api.Gradebook, name: str, bundle_text: str
) -> dict[str, list[str]]:
    """Return the ids of the solution cells that `bundle_text` discloses, by assignment.

    Every assignment but `name` is checked, as it stands in the course's `source/`.
    """
    disclosed_cells: dict[str, list[str]] = {}
    for other_name in sorted({assignment.name for assignment in gradebook.assignments} - {name}):
        for path in sorted(course.get_directory("source", ".", other_name).glob("[!.]*.ipynb")):
            detector = leak_detection.LeakDetector(_read_answer_fragments(path))
            for cell_id in detector.find_disclosed_answers(bundle_text, DISCLOSURE_THRESHOLD):
                disclosed_cells.setdefault(other_name, []).append(cell_id)
    return disclosed_cells


def require_closed(
    course: Course, gradebook: api.Gradebook, name: str, disclosed_cells: dict[str, list[str]]
) -> None:
    """Refuse to bundle the solutions of `name` if an assignment in `disclosed_cells` is open.

    An assignment is open until its due date and all of its extensions have passed.
    """
    reasons = []
    for other_name, cell_ids in disclosed_cells.items():
        if reason := _describe_open_deadline(course, gradebook, other_name):
            disclosure = f"They reveal {', '.join(cell_ids)} of {other_name}. " if cell_ids else ""
            reasons.append(disclosure + reason)
    if reasons:
        raise RnncourseError(f"The solutions of {name} cannot be bundled yet. {' '.join(reasons)}")


def _read_answer_fragments(notebook_path: Path) -> dict[str, set[str]]:
    """Return the fragments of each solution cell in the notebook, by grade id."""
    cells, fragments = instructor_notebook.read_notebook(notebook_path).cells, {}
    for index, cell in enumerate(filter(utils.is_solution, cells), 1):
        answer = "\n".join(_SOLUTION_REGION.findall(cell.source)) or cell.source
        # A notebook that was never released may lack a grade id, or repeat one.
        cell_id = cell.metadata.nbgrader.get("grade_id")
        fragments[cell_id if cell_id and cell_id not in fragments else f"answer {index}"] = (
            leak_detection.extract_code_fragments(answer.splitlines())
            if cell.cell_type == "code"
            else leak_detection.extract_prose_fragments(answer)
        )
    return fragments


def _describe_open_deadline(course: Course, gradebook: api.Gradebook, name: str) -> str | None:
    """Return why the assignment `name` is still open, or None if it has closed."""
    if (due_time := gradebook.find_assignment(name).duedate) is None:
        return f"{name} has no due date. Set one with: rnncourse due {name} WHEN"
    end_times = {"It is due": due_time} | {
        f"{student_id!r} has an extension, ending": end_time
        for student_id, end_time in deadlines.get_extensions(gradebook, name).items()
    }
    description, closes_at = max(end_times.items(), key=lambda item: item[1])
    if closes_at <= date_parsing.get_utc_now():
        return None
    return f"{description} on {date_parsing.format_time(closes_at, course.settings.time_zone)}."
