"""Checks that run before nbgrader's own commands, which have no setting for them."""

from pathlib import Path
from typing import Any

from nbgrader.apps.baseapp import NbGrader
from nbgrader.converters.base import BaseConverter, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.validator import Validator

from rnncourse.course.course import SEED_FILE_NAME, Course
from rnncourse.errors import RnncourseError
from rnncourse.sandbox.limits import Judge
from rnncourse.storage.journal import get_active_journal

_start_converter, _validate_notebook = BaseConverter.start, Validator.validate


def install_guards() -> None:
    """Guard nbgrader's converters, `nbgrader validate` and JupyterLab's Validate button."""
    BaseConverter.start = _start_after_gradebook_check  # type: ignore[method-assign, assignment]
    Validator.validate = _validate_unless_submitted  # type: ignore[method-assign, assignment]


def _start_after_gradebook_check(converter: BaseConverter) -> None:
    """With --force, a converter deletes its old output before it first opens the gradebook."""
    # One Jupyter server may host other courses too. Our own commands have already checked.
    layout = converter.coursedir
    if layout and Path(layout.root, SEED_FILE_NAME).exists() and not get_active_journal():
        try:
            course = Course(converter.config, layout.root)
            course.layout.db_url = layout.db_url
            with course.open_gradebook():
                pass
        except RnncourseError as error:
            converter.log.error(str(error))
            raise NbGraderException(str(error)) from None
    _start_converter(converter)


def _validate_unless_submitted(validator: Validator, filename: str) -> dict[str, Any]:
    """Refuse a submitted notebook, since the validator has no sandbox."""
    if _is_submitted(Path(filename), validator) and not Judge(parent=validator).unconfined:
        message = (
            f"{filename} is a student's notebook, and validating it would run it outside the "
            "sandbox. Use `rnncourse grade` instead."
        )
        if isinstance(validator.parent, NbGrader):
            validator.parent.fail("%s", message)  # exits without a traceback
        raise NbGraderException(message)
    return _validate_notebook(validator, filename)


def _is_submitted(path: Path, validator: Validator) -> bool:
    layout = CourseDirectory(config=validator.config)
    names = [layout.submitted_directory, layout.autograded_directory, "attempts", "originals"]
    return any(
        path.resolve().is_relative_to((root / name).resolve())
        for root in {Path(layout.root), *path.resolve().parents}
        if (root / SEED_FILE_NAME).exists()
        for name in names
    )
