"""The detector that the site, the solutions bundle and releases share."""

import gzip
import hashlib
import io
import json
import tarfile
import zlib

import pytest

from rnncourse.authoring.leak_detection import (
    Leak,
    LeakDetector,
    extract_code_fragments,
    extract_prose_fragments,
    find_answer_copies,
    list_searchable_files,
)
from rnncourse.distribution.solution_disclosure import DISCLOSURE_THRESHOLD
from rnncourse.storage.file_operations import create_zip

LINES = ["a = np.tanh(x @ W.T)", "b = a * (1 - a) + c", "d = b.sum(axis=0)", "return d / len(x_s)"]
ANSWER = LINES[0].encode()


@pytest.fixture
def detector():
    return LeakDetector({"task": extract_code_fragments(LINES)})


def create_tar(name, data):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(data)
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("reformatted.py", "a=np.tanh(\n    x\u00a0@ W.T\n)".encode()),
        ("a.ipynb", json.dumps({"source": "a = np.tanh(x\n@ W.T)"}).encode()),
        ("a.html", b"<span>a</span> = np.tanh(x &#64; W.T)"),
        ("objects.inv", b"1\n2\n3\n4\n" + zlib.compress(ANSWER)),
        ("a.py.gz", gzip.compress(ANSWER)),
        ("a.tgz", create_tar("a.py", ANSWER)),
        ("nested.whl", create_zip({"inner.zip": create_zip({"a.py": ANSWER})})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_answer_is_found_in_every_format(detector, tmp_path, name, data):
    (path := tmp_path / name).write_bytes(data)
    assert detector.search_paths([path]) == [Leak(path, "task", "a=np.tanh(x@W.T)")]


def test_a_pinned_file_is_skipped_until_it_changes(detector):
    detector = LeakDetector(detector.fragments, {hashlib.sha256(ANSWER).hexdigest()})
    assert not detector.search_file("a.py", ANSWER)
    assert detector.search_file("a.py", ANSWER + b"\n")


def test_overlapping_and_shared_fragments_are_all_reported():
    detector = LeakDetector({"first": {"abc"}, "second": {"abc", "bcd"}})
    assert detector.search_text("abcd") == {("first", "abc"), ("second", "abc"), ("second", "bcd")}


@pytest.mark.parametrize(("line_count", "expected"), [(2, []), (3, ["task"]), (4, ["task"])])
def test_three_quarters_of_an_answer_disclose_it(detector, line_count, expected):
    text = "\n".join(LINES[:line_count] * 2)
    assert detector.find_disclosed_answers(text, DISCLOSURE_THRESHOLD) == expected


def test_an_answer_without_fragments_is_never_disclosed():
    detector = LeakDetector({"short": extract_prose_fragments("Too short to identify.")})
    assert detector.find_disclosed_answers("Too short to identify.", DISCLOSURE_THRESHOLD) == []


def test_a_directory_with_nothing_to_search_is_an_error(tmp_path):
    (tmp_path / "figure.png").touch()
    with pytest.raises(FileNotFoundError):
        list_searchable_files(tmp_path)


@pytest.mark.parametrize(
    ("path", "text", "is_copy"),
    [
        ("04_lstm.pdf", "", True),
        ("old/copy.ipynb", '{"grade_id": "lstm_step"}', True),
        ("export.py", "def lstm_step(): return edited", True),
        ("export.html", "### BEGIN SOLUTION", True),
        ("guide.md", "### Model answer", True),
        ("04_lstm.ipynb", '{"grade_id": "lstm_step"}', False),
        ("own.ipynb", '{"grade_id": "own", "source": "### BEGIN SOLUTION"}', False),
        ("helpers.py", "def lstm_step_count(): pass", False),
        ("ignored.bak", "### BEGIN SOLUTION", False),
        ("rnnlab/module.py", "def lstm_step(): pass", False),
    ],
)
def test_a_copy_of_the_solved_notebook_is_recognised(tmp_path, path, text, is_copy):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(text)
    assert find_answer_copies(tmp_path, "04_lstm", ["*.bak"]) == [tmp_path / path] * is_copy
    assert find_answer_copies(tmp_path, "instructor_assignment", []) == []
