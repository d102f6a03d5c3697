"""Synchronize the gradebook's cells with `source/`, even once there are submissions."""

from nbconvert.exporters.exporter import ResourcesDict
from nbformat import NotebookNode
from nbgrader import api, utils
from nbgrader.preprocessors import SaveCells
from sqlalchemy import select

from rnncourse.course.assignment import Assignment, BaseAssignment
from rnncourse.course.instructor_notebook import get_grade_id, has_points
from rnncourse.database.schema import RescaledGrade
from rnncourse.database.schema_upgrade import upgrade_schema
from rnncourse.errors import RnncourseError

_CELL_KINDS = ("grade", "solution", "task", "source")  # as nbgrader's attribute names spell them


class GradedCellRemovedError(RnncourseError):
    """A cell or a notebook was removed from `source/`, and its grades would be lost."""


class SyncCells(SaveCells):
    """nbgrader's SaveCells, which by itself refuses to add or remove a cell after grading."""

    def _create_notebook(self, nb: NotebookNode) -> None:
        gradebook = self.gradebook
        notebooks = gradebook.find_assignment(self.assignment_id).notebooks
        notebook = next((row for row in notebooks if row.name == self.notebook_id), None)
        if notebook and notebook.num_submissions:
            # nbgrader may run this without `Course.open_gradebook`.
            upgrade_schema(gradebook.db.connection())
            new_cells = {kind: getattr(self, f"new_{kind}_cells") for kind in _CELL_KINDS}
            for kind, cells in new_cells.items():
                for cell in getattr(notebook, f"{kind}_cells"):
                    if cell.name not in cells:
                        self._remove_cell(cell)
                    elif (
                        kind in ("grade", "task")
                        and cell.max_score != cells[cell.name]["max_score"]
                    ):
                        self._rescale_grades(cell, cells[cell.name]["max_score"])
            gradebook.db.commit()
            for kind, cells in new_cells.items():
                save_cell = getattr(gradebook, f"update_or_create_{kind}_cell")
                for name, fields in cells.items():
                    save_cell(name, self.notebook_id, self.assignment_id, **fields)
        super()._create_notebook(nb)

    def _rescale_grades(self, cell: api.BaseCell, max_score: float) -> None:
        """Scale the scores of `cell` to `max_score`, so that 1 of 2 becomes 2 of 4.

        A manual score's fraction is stored, so that a change to 0 points and back loses nothing.
        """
        db = self.gradebook.db
        stored_query = select(RescaledGrade).join(api.Grade, api.Grade.id == RescaledGrade.grade_id)
        stored = {row.grade_id: row for row in db.scalars(stored_query.filter_by(cell_id=cell.id))}
        for grade in db.scalars(select(api.Grade).filter_by(cell_id=cell.id)).all():
            if cell.max_score and grade.auto_score is not None:  # `held_scores` compares with it
                grade.auto_score *= max_score / cell.max_score
            if (previous := stored.get(grade.id)) and previous.score == grade.manual_score:
                fraction = previous.fraction
            elif cell.max_score and grade.manual_score is not None:
                fraction = grade.manual_score / cell.max_score
            else:
                continue
            grade.manual_score = round(fraction * max_score, 4)
            db.merge(RescaledGrade(grade_id=grade.id, fraction=fraction, score=grade.manual_score))
        cell.max_score = max_score  # in the same transaction as the scores

    def _remove_cell(self, cell: api.BaseCell) -> None:
        """Delete `cell` with its grades and comments, unless one of those is manual."""
        db = self.gradebook.db
        for table, manual_column in (api.Grade, "manual_score"), (api.Comment, "manual_comment"):
            for row in db.scalars(select(table).filter_by(cell_id=cell.id)).all():
                if getattr(row, manual_column) is not None:
                    raise GradedCellRemovedError(
                        f"The cell {cell.name!r} is missing from source/, but it has a manual "
                        "score or comment. Restore it, with 0 points if it should not count."
                    )
                db.delete(row)
        db.delete(cell)


def sync_cells(
    gradebook: api.Gradebook, assignment: BaseAssignment, add_notebooks: bool = False
) -> None:
    """Store the cells of each notebook of `assignment` that differs from the gradebook's.

    An instructor notebook that is new to a released assignment may be a draft, for which every
    student would get 0. It is an error unless `add_notebooks` is set.
    """
    name = assignment.name
    stored = {row.name: row for row in gradebook.update_or_create_assignment(name).notebooks}
    for removed_name in stored.keys() - set(assignment.notebook_names):
        if stored[removed_name].grade_cells or stored[removed_name].task_cells:
            _remove_notebook(gradebook, assignment, stored[removed_name])
    documents = {name: assignment.with_tests} if isinstance(assignment, Assignment) else {}
    for source_notebook in assignment.instructor_notebooks:
        if stored and source_notebook.name not in stored and not add_notebooks:
            raise RnncourseError(
                f"{source_notebook.path} has not been released. Move it out of that directory, or "
                f"release it with: rnncourse bundle {name}"
            )
        documents[source_notebook.name] = source_notebook.with_tests
    for notebook_name, document in documents.items():
        if notebook_name not in stored or not _has_same_cells(stored[notebook_name], document):
            gradebook.db.commit()
            resources = {
                "notebook": notebook_name,
                "assignment": name,
                "db_url": gradebook.engine.engine.url,
            }
            preprocessor = SyncCells()  # type: ignore[no-untyped-call]
            preprocessor.preprocess(document, ResourcesDict(nbgrader=resources))
            gradebook.db.expire_all()  # SyncCells has a session of its own


def _has_same_cells(notebook: api.Notebook, document: NotebookNode) -> bool:
    graded_cells = filter(has_points, document.cells)
    points = {get_grade_id(cell): cell.metadata.nbgrader.points for cell in graded_cells}
    answer_ids = set(map(get_grade_id, filter(utils.is_solution, document.cells)))
    stored_points = {row.name: row.max_score for row in notebook.grade_cells + notebook.task_cells}
    return stored_points == points and {row.name for row in notebook.solution_cells} == answer_ids


def _remove_notebook(
    gradebook: api.Gradebook, assignment: BaseAssignment, notebook: api.Notebook
) -> None:
    """Remove a notebook that is no longer graded, unless that would lose grades."""
    if notebook.num_submissions:
        raise GradedCellRemovedError(
            f"{assignment.source_directory / notebook.name}.ipynb is missing or has no graded "
            "cell, but it has been graded. Restore it, with 0 points if it should not count."
        )
    gradebook.remove_notebook(notebook.name, assignment.name)
