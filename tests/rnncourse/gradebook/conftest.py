import pytest

from support.quiz_course import open_quiz


@pytest.fixture(scope="session")
def reset_quiz(tmp_path_factory):
    with open_quiz(tmp_path_factory.mktemp("quiz")) as reset:
        yield reset


@pytest.fixture
def quiz(reset_quiz):
    return reset_quiz()
