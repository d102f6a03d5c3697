"""The commands for one assignment: bundle, grade, export, report, gradescope."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rnncourse.cli.command_context import (
    echo_lines,
    load_current_course,
    read_table,
    resolve_assignment_name,
)
from rnncourse.cli.parameters import ENCODING_OPTION, INPUT_FILE, create_output_option

if TYPE_CHECKING:
    from nbgrader.api import Gradebook

group = click.Group()


@group.command("bundle")
@click.argument("assignment", required=False)
@click.option(
    "--solutions", is_flag=True, help="After the deadline: the solved notebook and catch-up file."
)
@create_output_option("ASSIGNMENT.zip, or ASSIGNMENT-solutions.zip")
def write_bundle(assignment: str | None, solutions: bool, output_path: Path | None) -> None:
    """Write the students' zip, for ASSIGNMENT or for the whole course."""
    from rnncourse.distribution.solutions_bundle import write_solutions_bundle
    from rnncourse.distribution.student_bundle import write_student_bundle

    if solutions and not assignment:
        raise click.UsageError("--solutions is for one assignment at a time.")
    with (course := load_current_course()).open_gradebook() as gradebook:
        name = assignment and resolve_assignment_name(course, assignment)
        stem = name or course.layout.course_id or "course"
        output_path = output_path or Path(f"{stem}-solutions.zip" if solutions else f"{stem}.zip")
        if solutions:
            echo_lines(write_solutions_bundle(course, gradebook, stem, output_path))
        else:
            names = [name] if name else course.list_built_in_assignments()
            echo_lines(write_student_bundle(course, gradebook, names, stem, output_path))
        if not name and (instructor_names := ", ".join(course.list_instructor_assignments())):
            echo_lines([f"  Your own assignments are bundled only by name: {instructor_names}"])


@group.command("grade")
@click.argument("assignment")
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    help="First import this LMS download, or this directory of submissions named by student id.",
)
@click.option(
    "--sheet", type=INPUT_FILE, help="The LMS's grade sheet, which links its ids to students."
)
@click.option("--groups", type=INPUT_FILE, help="A table of ids and groups, for this assignment.")
@ENCODING_OPTION
@click.option(
    "--count",
    type=click.Choice(["latest", "on-time"]),
    help="From now on, count the latest attempt (the default) or the last on time.",
)
@click.option("--no-feedback", is_flag=True, help="Skip the feedback pages and faulty lines.")
@click.option("--force", is_flag=True, help="Grade unchanged submissions too.")
@click.option(
    "--accept-lower",
    multiple=True,
    metavar="ID",
    help="Apply the lower scores that a new release gives this student, or 'all'.",
)
@click.option(
    "--unconfined", is_flag=True, help="Run submissions without a sandbox, with your rights."
)
def grade_assignment(
    assignment: str,
    source: Path | None,
    sheet: Path | None,
    groups: Path | None,
    encoding: str | None,
    count: str | None,
    no_feedback: bool,
    force: bool,
    accept_lower: tuple[str, ...],
    unconfined: bool,
) -> None:
    """Grade submitted/*/ASSIGNMENT into the gradebook."""
    course = load_current_course()
    name = resolve_assignment_name(course, assignment)
    from tqdm import tqdm

    from rnncourse.gradebook.active_attempts import set_on_time_policy
    from rnncourse.grading.whole_class import grade_class

    def apply_import_options(gradebook: "Gradebook") -> None:
        if source or sheet or groups:
            from rnncourse.lms.submission_import import import_submissions

            tables = [read_table(path, encoding) if path else None for path in (sheet, groups)]
            echo_lines(import_submissions(course, gradebook, name, source, *tables))
        if count:
            set_on_time_policy(gradebook, name, count == "on-time")

    if unconfined:
        course.config.Judge.unconfined = True
    summary = grade_class(
        course,
        name,
        write_feedback=not no_feedback,
        force=force,
        import_submissions=apply_import_options,
        accept_lower=accept_lower,
        track_progress=lambda results, total: tqdm(
            results, name, total, unit=" submissions", disable=None
        ),
    )
    echo_lines([str(summary)])


@group.command("export")
@click.argument("assignments", nargs=-1)
@click.option(
    "--into", type=INPUT_FILE, help="Fill in this grade sheet, newly downloaded from the LMS."
)
@ENCODING_OPTION
@create_output_option("grades.csv, or ASSIGNMENT-upload.csv")
@click.option(
    "--column", metavar="TITLE", help="The assignment's column in the sheet; it is remembered."
)
@click.option("--scale", is_flag=True, help="Scale the scores to the sheet's maximum.")
@click.option(
    "--overwrite",
    multiple=True,
    metavar="ID",
    help="Replace this student's grade in the LMS, or 'all'.",
)
@click.option("--penalty/--no-penalty", default=None, help="Whether to subtract the late penalty.")
@click.option(
    "--allow-extra-credit",
    is_flag=True,
    help="Export scores over the maximum, if the LMS accepts them.",
)
def export_grades(
    assignments: tuple[str, ...],
    into: Path | None,
    encoding: str | None,
    output_path: Path | None,
    **sheet_options: Any,
) -> None:
    """Write the grades as CSV, or the grade sheet and feedback to upload to an LMS."""
    course = load_current_course()
    from rnncourse.gradebook.held_scores import describe_held_scores
    from rnncourse.gradebook.late_penalties import apply_late_penalties
    from rnncourse.gradebook.repository import GradeRepository
    from rnncourse.lms import grade_export
    from rnncourse.reports import csv_export

    options = grade_export.ExportOptions(**sheet_options)
    if into and len(assignments) != 1:
        raise click.UsageError("--into is for one assignment at a time.")
    if not into and (encoding or options != grade_export.ExportOptions()):
        raise click.UsageError("That option goes with --into.")
    with course.open_gradebook() as gradebook:
        names = [resolve_assignment_name(course, name, gradebook) for name in assignments]
        if into:
            table = read_table(into, encoding)
            echo_lines(
                grade_export.export_grades(course, gradebook, names[0], table, output_path, options)
            )
        else:
            path = output_path or Path("grades.csv")
            counts = csv_export.export_grades(course, gradebook, path, names)
            rows = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
            echo_lines(
                [f"Wrote {path}: {rows or 'no students yet'}. Only graded rows have a score."]
            )
        for name in names or sorted(assignment.name for assignment in gradebook.assignments):
            # Last, since an export into a sheet may merge students and import extensions.
            apply_late_penalties(course, repository := GradeRepository(gradebook, name))
            echo_lines(describe_held_scores(repository))


@group.command("report")
@click.argument("assignment")
@create_output_option("ASSIGNMENT-report.html")
@click.option(
    "--code",
    "code_directory",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Also write each student's code there, for JPlag or MOSS.",
)
def write_report(assignment: str, output_path: Path | None, code_directory: Path | None) -> None:
    """Write the class report: scores, pass rates and common mistakes."""
    from rnncourse.reports.class_report import write_class_report
    from rnncourse.reports.similarity_files import write_similarity_files

    with (course := load_current_course()).open_gradebook() as gradebook:
        name = resolve_assignment_name(course, assignment)
        output_path = output_path or Path(f"{name}-report.html")
        write_class_report(course, gradebook, name, output_path)
        echo_lines([f"Wrote {output_path}."])
        if code_directory:
            echo_lines(write_similarity_files(course, gradebook, name, code_directory))


@group.command("gradescope")
@click.argument("assignment")
@create_output_option("ASSIGNMENT-gradescope.zip")
def write_gradescope_zip(assignment: str, output_path: Path | None) -> None:
    """Write the autograder's zip for Gradescope."""
    from rnncourse.distribution.gradescope.autograder_zip import write_autograder_zip

    with (course := load_current_course()).open_gradebook():
        name = resolve_assignment_name(course, assignment)
        if instructor_notebooks := course.load_assignment(name).instructor_notebooks:
            raise click.ClickException(
                "Gradescope's autograder cannot run your own notebook "
                f"{instructor_notebooks[0].file_name}. Use: rnncourse grade {name}"
            )
        echo_lines(
            write_autograder_zip(course, name, output_path or Path(f"{name}-gradescope.zip"))
        )
