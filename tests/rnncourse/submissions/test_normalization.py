"""A notebook is rewritten if and only if nbformat, which nbgrader uses, cannot read it."""

import json

import nbformat
import pytest

from rnncourse.submissions.file_selection import SelectedNotebook
from rnncourse.submissions.normalization import normalize_submission
from rnncourse.submissions.notebook_parser import parse_notebook


def build_notebook(cell_fields=None, **fields):
    cell = {"cell_type": "code", "source": ["a\n", "b"], "metadata": {"tags": ["t"]}, "outputs": []}
    cells = [cell | (cell_fields or {})]
    document = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    return json.dumps(document | fields).encode()


def is_readable_by_nbformat(data):
    try:
        return nbformat.reader.reads(data.decode()).nbformat == 4
    except Exception:
        return False


@pytest.mark.parametrize(
    ("data", "is_readable"),
    [
        (build_notebook(), True),
        (build_notebook({"unknown": 1}), True),
        (b"\xef\xbb\xbf" + build_notebook(), False),
        (build_notebook().decode().encode("utf-16"), False),
        (build_notebook(nbformat=5), False),
        (build_notebook(metadata=None), False),
        (build_notebook({"metadata": None}), False),
        (build_notebook({"source": ["a", 1]}), False),
        (build_notebook({"outputs": [1]}), False),
    ],
    ids=range(9),
)
def test_only_an_unreadable_notebook_is_replaced_and_archived(tmp_path, data, is_readable):
    assert is_readable_by_nbformat(data) == is_readable
    directory, originals_directory = tmp_path / "submitted", tmp_path / "originals"
    directory.mkdir()
    (directory / "a.ipynb").write_bytes(data)
    files = {"a.ipynb": data}
    selected = SelectedNotebook("a.ipynb", parse_notebook(data), [], files)

    actual = normalize_submission(directory, files, selected, "a.ipynb", originals_directory)
    assert (actual == files) == is_readable
    assert is_readable_by_nbformat(actual["a.ipynb"])
    (cell,), (original_cell,) = parse_notebook(actual["a.ipynb"]).cells, selected.notebook.cells
    assert (cell.source, cell.tags) == (original_cell.source, original_cell.tags)
    archived = [path.read_bytes() for path in originals_directory.glob("*/a.ipynb")]
    assert archived == ([] if is_readable else [data])
