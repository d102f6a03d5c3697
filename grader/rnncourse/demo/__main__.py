"""`python -m rnncourse.demo BUILD_DIRECTORY`: grade a synthetic class, and list the outputs."""

import shutil
import sys
from pathlib import Path

from rnncourse.course.course import Course
from rnncourse.course_setup.initialization import create_course
from rnncourse.demo import synthetic_submissions
from rnncourse.grading.whole_class import grade_class
from rnncourse.lms.roster_import import read_lms_table
from rnncourse.lms.submission_import import import_submissions
from rnncourse.reports import class_report, csv_export
from rnncourse.sandbox.limits import SandboxUnavailableError
from rnnref.mistakes import MISTAKES_BY_ID

ASSIGNMENT = "04_lstm"
MISTAKE_IDS_BY_STUDENT = {
    "tanh-left-off-the-memory": "lstm_step.tanh-left-off-the-memory",
    "s-for-s_prev": "lstm_step_backward.s-for-s-prev",
    "ds-not-carried": "lstm_step_backward.ds-not-carried",
    "upstream-changed-in-place": "lstm_step_backward.upstream-changed-in-place",
    "gates-not-reversed": "memory_path.gates-not-reversed",
    "bias-on-the-input-gate": "lstm_init.bias-on-the-input-gate",
}


def run_demo(build_directory: Path) -> None:
    """Create and grade a course in `build_directory`/demo-course, replacing any that is there."""
    root = build_directory / "demo-course"
    shutil.rmtree(root, ignore_errors=True)
    create_course(root)
    notebooks = {
        "correct": synthetic_submissions.build_answered_notebook(root, ASSIGNMENT),
        "blank": synthetic_submissions.read_course_notebook(root, "release", ASSIGNMENT),
    } | {
        student_id: synthetic_submissions.build_answered_notebook(
            root, ASSIGNMENT, [MISTAKES_BY_ID[mistake_id]]
        )
        for student_id, mistake_id in MISTAKE_IDS_BY_STUDENT.items()
    }
    zip_path, sheet_path = synthetic_submissions.write_canvas_download(root, ASSIGNMENT, notebooks)

    print(f"Grading {len(notebooks)} synthetic submissions of {ASSIGNMENT} ...")
    course = Course.load_from_directory(root)
    with course.open_gradebook() as gradebook:
        sheet = read_lms_table(sheet_path)
        print(*import_submissions(course, gradebook, ASSIGNMENT, zip_path, sheet), sep="\n")
    try:
        print(grade_class(course, ASSIGNMENT))
    except SandboxUnavailableError as error:
        print(f"{error}\nThis class is synthetic, so the demo grades it unconfined.")
        course.config.Judge.unconfined = True
        print(grade_class(course, ASSIGNMENT))
    with course.open_gradebook() as gradebook:
        csv_export.export_grades(course, gradebook, root / "grades.csv", [ASSIGNMENT])
        class_report.write_class_report(course, gradebook, ASSIGNMENT, root / "report.html")
        for student_id in notebooks:
            submission = gradebook.find_submission(ASSIGNMENT, student_id)
            score, max_score = submission.code_score, submission.max_code_score
            print(f"  {student_id:28}{score:5g} of {max_score:g} autograded")
    print(
        f"\nThe site:         {build_directory / 'html/index.html'}\n"
        f"The grades:       {root / 'grades.csv'}\n"
        f"The class report: {root / 'report.html'}\n"
        f"A feedback page:  {root / 'feedback/s-for-s_prev' / ASSIGNMENT / ASSIGNMENT}.html\n"
        f"To try the instructor's guide on: {zip_path} and {sheet_path.name}"
    )


if __name__ == "__main__":
    run_demo(Path(sys.argv[1]).resolve())
