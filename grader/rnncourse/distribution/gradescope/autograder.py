"""Runs on Gradescope: grades /autograder/submission into /autograder/results/results.json."""

import json
import logging
import sys
from pathlib import Path
from typing import NotRequired, TypedDict

from rnncourse.course.assignment import Assignment
from rnncourse.grading.task_scoring import score_tests
from rnncourse.sandbox.job_runner import Sandbox
from rnncourse.sandbox.limits import Judge
from rnncourse.storage.file_operations import write_atomically
from rnncourse.submissions import (
    file_selection,
    read_errors,
    submitted_files,
    written_answers,
)
from rnnlab.checks.stored_formats import get_task_name
from rnnlab.errors import RnnlabError

SETTINGS_PATH = "course/settings.json"  # in the zip, beside the solved notebook
_NOT_FINAL = "This is not your mark. Please tell your instructor."
logger = logging.getLogger(__name__)


class AutograderSettings(TypedDict):
    """The JSON at `SETTINGS_PATH`."""

    assignment: str
    seed: str  # of the hidden cases, in hexadecimal
    limits: dict[str, float]  # keyword arguments of `Judge`


class GradescopeTest(TypedDict):
    """An entry of "tests" in results.json. A written answer has no score."""

    name: str
    output: str
    score: NotRequired[float]
    max_score: NotRequired[float]


def run_autograder(root: Path) -> None:
    """Grade the submission under `root`.

    The results are rewritten after each task, since Gradescope may stop the run at its timeout.
    """
    tests: list[GradescopeTest] = []

    def write_results(output: str) -> None:
        formats = dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text")
        score = round(sum(test.get("score", 0) for test in tests), 6)
        results = {"score": score, "output": output, "stdout_visibility": "hidden", "tests": tests}
        write_atomically(root / "results/results.json", json.dumps(results | formats).encode())

    try:
        settings_path = root / "source" / SETTINGS_PATH
        settings: AutograderSettings = json.loads(settings_path.read_bytes())
        seed = int(settings["seed"], 16)
        assignment = Assignment(settings["assignment"], settings_path.parent, seed)
        files = submitted_files.read_directory(root / "submission")
        submission = file_selection.select_notebook(files, assignment)
        tests += _list_written_answers(assignment, submission)
        max_scores, warning = {test.id: test.points for test in assignment.tests}, ""
        with Sandbox(Judge(**settings["limits"]), settings_path.parent) as sandbox:
            logger.info("Isolation mode: %s", sandbox.mode)
            for index, (cell_id, result) in enumerate(score_tests(assignment, submission, sandbox)):
                test = GradescopeTest(
                    name=get_task_name(cell_id),
                    output=result.message,
                    score=result.score or 0,
                    max_score=max_scores[cell_id],
                )
                tests.insert(index, test)
                if result.score is None:
                    warning = f" A task needs manual review, and has 0 for now. {_NOT_FINAL}"
                write_results(f"Grading stopped after {test['name']}. {_NOT_FINAL}")
        write_results(f"Graded {submission.path}. Written answers are marked by hand.{warning}")
    except (read_errors.UngradableSubmissionError, RnnlabError) as error:
        write_results(f"Not graded: {str(error).rstrip('.')}. Please submit your notebook again.")
    except Exception:
        logger.exception("The autograder failed.")  # only the instructor sees the log
        write_results(f"Not graded: the autograder failed. {_NOT_FINAL}")


def _list_written_answers(
    assignment: Assignment, submission: file_selection.SelectedNotebook
) -> list[GradescopeTest]:
    """Return an unscored entry for each written question, to display the answer to the marker."""
    answers, tests = written_answers.extract_answers(submission.notebook.cells, assignment), []
    for question in assignment.questions:
        if answer := answers.get(question.id):
            text = answer.text or "No response."
            text += "\n\n(It has pictures: see the notebook.)" if answer.images else ""
        else:
            text = "No answer was found under this question's heading. See the notebook."
        tests.append(GradescopeTest(name=f"{question.title} (marked by hand)", output=text))
    return tests


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logger.setLevel(logging.INFO)
    run_autograder(Path(sys.argv[1]))
