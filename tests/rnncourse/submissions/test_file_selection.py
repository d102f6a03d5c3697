"""Which submitted file is graded, and the problems that are reported if none is."""

import json
import re
from types import SimpleNamespace

import pytest

from rnncourse.submissions.file_selection import select_notebook
from rnncourse.submissions.read_errors import (
    ReadFailure,
    UnreadableSubmissionError,
    WrongAssignmentError,
)

STUB, ANSWER = "def step(): pass", "def step(): return 1"
ASSIGNMENT = SimpleNamespace(
    name="rnn",
    file_name="rnn.ipynb",
    task_definition_pattern=re.compile(r"def step\b"),
    released=SimpleNamespace(cells=[]),
    released_sources={STUB},
    questions=[],
)


def build_notebook(*sources):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return json.dumps({"cells": cells}).encode()


def catch_error(files):
    with pytest.raises(UnreadableSubmissionError) as raised:
        select_notebook(files, ASSIGNMENT)
    return raised.value


def test_an_answered_copy_is_preferred_to_a_blank_with_the_released_name():
    files = {"rnn.ipynb": build_notebook(STUB), "copy.ipynb": build_notebook(ANSWER)}
    selected = select_notebook(files, ASSIGNMENT)
    assert (selected.path, selected.duplicate_paths) == ("copy.ipynb", ["rnn.ipynb"])


def test_the_released_name_is_preferred_among_identical_copies():
    files = dict.fromkeys(["a.ipynb", "rnn.ipynb", "z.ipynb"], build_notebook(ANSWER))
    assert select_notebook(files, ASSIGNMENT).path == "rnn.ipynb"


def test_a_script_is_selected_only_if_there_is_no_notebook():
    files = {"my_answers.py": ANSWER.encode(), "mine.py": ANSWER.encode()}
    selected = select_notebook(files, ASSIGNMENT)
    assert (selected.path, selected.duplicate_paths) == ("mine.py", [])
    assert select_notebook(files | {"a.ipynb": build_notebook(STUB)}, ASSIGNMENT).path == "a.ipynb"


def test_a_damaged_notebook_blocks_a_readable_one_and_is_the_only_problem():
    files = {"rnn.ipynb": build_notebook(STUB), "notes.pdf": b"%PDF", "mine.ipynb": b"{"}
    (problem,) = catch_error(files).problems
    assert (problem.reason, problem.path) == (ReadFailure.DAMAGED_NOTEBOOK, "mine.ipynb")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.ipynb": build_notebook("def other(): pass")}, WrongAssignmentError),
        ({"a.py": b"def other(): pass"}, UnreadableSubmissionError),
        ({"a.pdf": b"%PDF"}, UnreadableSubmissionError),
    ],
)
def test_only_a_readable_notebook_indicates_another_assignment(files, expected):
    assert type(catch_error(files)) is expected


@pytest.mark.parametrize(
    ("sources", "reason", "message"),
    [
        (
            [""] * 5001,
            ReadFailure.TOO_MANY_CELLS,
            "'a.ipynb' has 5,001 cells, over the limit of 5,000",
        ),
        (
            ["#" * 600_000] * 2,
            ReadFailure.TOO_MUCH_CODE,
            "'a.ipynb' has 1,200,000 characters of code, over the limit of 1,048,576",
        ),
    ],
)
def test_a_message_names_the_file_the_value_and_the_limit(sources, reason, message):
    error = catch_error({"a.ipynb": build_notebook(*sources)})
    assert (error.problems[0].reason, str(error)) == (reason, message)


def test_a_message_lists_only_the_first_three_problems():
    error = catch_error({f"{index}.ipynb": b"" for index in range(5)})
    assert len(error.problems) == 5
    assert str(error) == "'0.ipynb' is empty; '1.ipynb' is empty; '2.ipynb' is empty"
