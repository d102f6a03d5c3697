import pytest

from support.instructor_notebooks import copy_course


@pytest.fixture
def course(short_course, tmp_path):
    """A copy of a course with two built-in assignments, which is faster to copy than a full one."""
    return copy_course(short_course, tmp_path)
