"""The function that every course's nbgrader_config.py calls. Its name is a stored format."""

from rnncourse.course.nbgrader_paths import patch_path_handling
from rnncourse.database.transaction import install_engine_factory
from rnncourse.nbgrader_guards import install_guards


def take_literally() -> None:
    """Patch nbgrader: literal paths, waiting for a locked gradebook, and `nbgrader_guards`."""
    patch_path_handling()
    install_engine_factory()
    install_guards()
