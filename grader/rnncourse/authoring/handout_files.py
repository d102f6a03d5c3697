"""The files that accompany the notebooks, both in a student bundle and in the site's downloads.

Each function returns file contents by path, relative to the notebooks' directory.
"""

from pathlib import Path

import rnnlab
from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import read_directory_tree
from rnnlab.data import downloads
from rnnlab.errors import RnnlabError

LIBRARY_DIRECTORY = Path(rnnlab.__file__).parent
# Where a student's copy of the library keeps data packages, relative to the notebooks' directory.
BUNDLED_DATA_PATH = downloads.BUNDLED_DIRECTORY.relative_to(LIBRARY_DIRECTORY.parent)


def read_library_files() -> dict[str, bytes]:
    """Return the files of `rnnlab`."""
    return dict(read_directory_tree(LIBRARY_DIRECTORY, LIBRARY_DIRECTORY.name))


def read_instruction_files() -> dict[str, bytes]:
    """Return the students' README.txt and requirements.txt."""
    names = "README.txt", "requirements.txt"
    return {name: Path(__file__).with_name(f"student-{name}").read_bytes() for name in names}


def fetch_data_files(assignment_name: str) -> dict[str, bytes]:
    """Return the data packages that `assignment_name` reads, downloading any that is not cached."""
    try:
        return {
            (BUNDLED_DATA_PATH / package.file).as_posix(): downloads.fetch_package(package)
            for package in downloads.PACKAGES_BY_ASSIGNMENT.get(assignment_name, [])
        }
    except RnnlabError as error:
        raise RnncourseError(str(error)) from None
