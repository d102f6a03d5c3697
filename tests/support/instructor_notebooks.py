"""Build an instructor's own notebooks, and synthetic submissions of them."""

import logging
import shutil
from contextlib import chdir

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.apps import NbGraderAPI
from traitlets.config import PyFileConfigLoader

from support.helpers import open_gradebook

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def create_cell(grade_id, source, cell_factory=new_code_cell, **flags):
    defaults = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    return cell_factory(source, metadata={"nbgrader": defaults | flags | {"grade_id": grade_id}})


def create_answer(grade_id, source):
    return create_cell(grade_id, f"### BEGIN SOLUTION\n{source}\n### END SOLUTION", solution=True)


def create_test(grade_id, source, points=1):
    return create_cell(grade_id, source, grade=True, locked=True, points=points)


def create_essay(grade_id, points=2):
    flags = {"grade": True, "solution": True, "points": points}
    return create_cell(grade_id, "The model answer.", new_markdown_cell, **flags)


def hide_test(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def write_source(course, assignment, name, cells, kernelspec=KERNELSPEC):
    path = course / "source" / assignment / f"{name}.ipynb"
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernelspec}), path)


def run_nbgrader(course, method, *arguments):
    """Call the API behind formgrader's buttons, with the course's configuration."""
    with chdir(course):
        config = PyFileConfigLoader("nbgrader_config.py", str(course)).load_config()
        config.CourseDirectory.root = str(course)
        api = NbGraderAPI(config=config, log=logging.getLogger("nbgrader-test"))
        return getattr(api, method)(*arguments)


def release_assignment(course, assignment):
    result = run_nbgrader(course, "generate_assignment", assignment)
    assert result["success"], result


def fill_notebook(course, assignment, name, /, **sources):
    """Return the released notebook with `sources` by grade id. None deletes a cell."""
    notebook = nbformat.read(course / "release" / assignment / f"{name}.ipynb", 4)
    for cell in notebook.cells:
        cell.source = sources.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    notebook.cells = [cell for cell in notebook.cells if cell.source is not None]
    return notebook


def submit_notebook(course, student_id, assignment, name, /, **sources):
    path = course / "submitted" / student_id / assignment / f"{name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(fill_notebook(course, assignment, name, **sources), path)
    return path


def read_scores(course, assignment, student_id):
    """Return each cell's score by "notebook/grade id", or "review" if it needs a manual grade."""
    with open_gradebook(course) as gradebook:
        return {
            f"{notebook.name}/{grade.name}": "review" if grade.needs_manual_grade else grade.score
            for notebook in gradebook.find_submission(assignment, student_id).notebooks
            for grade in notebook.grades
        }


def set_manual_grade(course, assignment, student_id, key, score, comment=None):
    notebook_name, grade_id = key.split("/")
    with open_gradebook(course) as gradebook:
        grade = gradebook.find_grade(grade_id, notebook_name, assignment, student_id)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            gradebook.find_comment(
                grade_id, notebook_name, assignment, student_id
            ).manual_comment = comment
        gradebook.db.commit()


def copy_course(course, parent_directory):
    return shutil.copytree(course, parent_directory / course.name)
