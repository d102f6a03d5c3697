"""Write each student's code, and the starter code, as input for JPlag or MOSS."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from nbgrader import api, utils

from rnncourse.course.course import Course
from rnncourse.database.schema import GradingRecord
from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import write_atomically
from rnnlab.answer_store.program_slicing import parse_statements


def write_similarity_files(
    course: Course, gradebook: api.Gradebook, assignment_name: str, output_directory: Path
) -> list[str]:
    """Write a module for each graded submission of `assignment_name` into `output_directory`.

    Returns the lines to print, which include the commands that compare the modules.
    """
    if output_directory.is_file() or any(output_directory.glob("*")):
        raise RnncourseError(f"{output_directory} is not empty. Choose a new or empty directory.")
    assignment, file_name = course.load_assignment(assignment_name), f"{assignment_name}.py"
    stubs = (
        cell.source
        for notebook in assignment.released_notebooks
        for cell in notebook.cells
        if utils.is_solution(cell) and cell.cell_type == "code"
    )
    write_atomically(output_directory / "starter" / file_name, _build_module(stubs))
    records = gradebook.db.query(GradingRecord).filter_by(assignment=assignment_name, error="")
    test_keys = [part.key for part in assignment.parts if part.is_test]
    for record in records.yield_per(100):
        module = _build_module(record.get_cell_result(key).answer or "" for key in test_keys)
        write_atomically(output_directory / "submissions" / record.student_id / file_name, module)
    root = shlex.quote(str(output_directory))
    return [
        f"Wrote the code of {records.count()} submissions to {output_directory}. To compare them:",
        f"  java -jar jplag.jar -l python3 -bc {root}/starter {root}/submissions",
        f"  moss -l python -b {root}/starter/{file_name} -d {root}/submissions/*/{file_name}",
    ]


def _build_module(answers: Iterable[str]) -> bytes:
    """Join `answers`, with one copy of any statement that several of them share.

    An answer with a syntax error is commented out, or the tools would skip the whole file.
    """
    sources: list[str] = []
    for answer in answers:
        try:
            sources += [statement.source for statement in parse_statements(answer)]
        except SyntaxError:
            sources.append("\n".join(f"# {line}" for line in answer.splitlines()))
    return ("\n\n\n".join(dict.fromkeys(sources)) + "\n").encode(errors="replace")
