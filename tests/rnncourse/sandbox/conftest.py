import shutil

import pytest

from rnncourse.course_setup import initialization


@pytest.fixture(scope="session")
def warmup_course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("warmup") / "rnn 101"
    initialization.create_course(directory, only=["00_warmup"])
    return directory


@pytest.fixture
def course(warmup_course, tmp_path):
    """A copy of a course with one assignment, which is faster to copy than a full one."""
    return shutil.copytree(warmup_course, tmp_path / warmup_course.name)
