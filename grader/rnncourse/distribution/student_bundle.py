"""`rnncourse bundle`: the zip of notebooks, library and data that students receive."""

from pathlib import Path

from nbgrader.api import Gradebook

from rnncourse import releasing
from rnncourse.authoring import exercise_notebooks, handout_files
from rnncourse.course.assignment import Assignment, BaseAssignment
from rnncourse.course.course import Course
from rnncourse.errors import RnncourseError
from rnncourse.gradebook import cell_sync
from rnncourse.storage.file_operations import write_atomically, write_zip
from rnnlab.answer_store.answers_file import ANSWERS_FILE


def write_student_bundle(
    course: Course, gradebook: Gradebook, names: list[str], top_directory: str, output_path: Path
) -> list[str]:
    """Zip the assignments `names` under `top_directory`, and return the lines to report.

    The notebooks are stripped again from `source/`, so that nothing in `release/` can leak.
    """
    files, warnings = dict[str, bytes](), list[str]()
    assignments = [course.load_assignment(name) for name in names]
    for assignment in assignments:
        assignment_files: dict[str, bytes] = {}
        if assignment.instructor_notebooks:
            ignore = course.layout.ignore
            releasing.refuse_copies(assignment.source_directory, assignment.name, ignore)
            cell_sync.sync_cells(gradebook, assignment, add_notebooks=True)
            assignment_files |= _collect_instructor_files(assignment)
        if isinstance(assignment, Assignment):
            assignment_files |= _collect_built_in_files(course, assignment)
        for path, data in assignment_files.items():
            if files.setdefault(path, data) != data:
                raise RnncourseError(
                    f"{path} of {assignment.name} differs from another assignment's file of that "
                    "name. Rename one, or bundle each assignment separately."
                )
        warnings += (
            f"  {path.relative_to(course.root)} is left out: it could hold answers."
            for path in _list_omitted_paths(assignment, assignment_files)
        )
    if any(isinstance(assignment, Assignment) for assignment in assignments):
        files = handout_files.read_library_files() | handout_files.read_instruction_files() | files
    elif any(map(_is_library_imported, assignments)):
        files = handout_files.read_library_files() | files
    write_zip(output_path, ((f"{top_directory}/{path}", data) for path, data in files.items()))
    megabytes = output_path.stat().st_size / 1e6
    return [f"Wrote {output_path} ({megabytes:.1f} MB), with {', '.join(names)}.", *warnings]


def _collect_built_in_files(course: Course, assignment: Assignment) -> dict[str, bytes]:
    """Return the released notebook and its data, and copy the data for nbgrader's exchange."""
    data_files = handout_files.fetch_data_files(assignment.name)
    if (release_directory := course.get_directory("release", ".", assignment.name)).exists():
        for path, data in data_files.items():
            write_atomically(release_directory / path, data)
    return {
        assignment.file_name: exercise_notebooks.serialize_notebook(assignment.released).encode()
    } | data_files


def _collect_instructor_files(assignment: BaseAssignment) -> dict[str, bytes]:
    """Return the released instructor notebooks and their support files, by path in the bundle."""
    notebooks = {
        notebook.file_name: exercise_notebooks.serialize_notebook(notebook.released).encode()
        for notebook in assignment.instructor_notebooks
    }
    return notebooks | {
        relative_path: path.read_bytes()
        for relative_path, path in assignment.support_files.items()
        if not any(part.startswith(".") for part in relative_path.split("/"))
        and not assignment.contains_answers(path)
    }


def _is_library_imported(assignment: BaseAssignment) -> bool:
    cells = (cell for notebook in assignment.instructor_notebooks for cell in notebook.solved.cells)
    return any(
        cell.cell_type == "code" and handout_files.LIBRARY_DIRECTORY.name in cell.source
        for cell in cells
    )


def _list_omitted_paths(assignment: BaseAssignment, bundled_files: dict[str, bytes]) -> list[Path]:
    """Return the instructor's files in `source/` that are not among `bundled_files`."""
    directory = assignment.source_directory
    expected_names = {path.partition("/")[0] for path in bundled_files}
    expected_names |= {handout_files.LIBRARY_DIRECTORY.name, ANSWERS_FILE.name, "__pycache__"}
    omitted = {path for path in directory.glob("[!.]*") if path.name not in expected_names}
    if assignment.instructor_notebooks:
        omitted |= {directory / path for path in assignment.support_files.keys() - bundled_files}
    return sorted(omitted)
