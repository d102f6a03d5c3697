"""Reading a submission's directory, zips and timestamp."""

from datetime import datetime

import pytest

from rnncourse.submissions import submitted_files
from rnncourse.submissions.read_errors import ReadFailure, UnreadableSubmissionError
from rnncourse.submissions.submitted_files import expand_zips, parse_timestamp, read_directory
from support.submission_variants import write_submission
from support.submission_variants.file_variants import create_zip


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(submitted_files, "MAX_FILE_COUNT", 4)
    monkeypatch.setattr(submitted_files, "MAX_TOTAL_BYTES", 100)


@pytest.mark.parametrize("prefix", ["", "a.zip/"])
def test_data_files_beyond_the_total_limits_are_omitted(small_limits, tmp_path, prefix):
    files = {"a.bin": bytes(90), "b.csv": b"1", "c.csv": b"12", "d.csv": b"123"}
    files |= {"y.py": bytes(20), "z.ipynb": bytes(20)}
    omitted_paths = []
    if prefix:
        actual = expand_zips({"a.zip": create_zip(files)}, omitted_paths)
    else:
        actual = read_directory(write_submission(tmp_path, "ada", files), omitted_paths)
    assert list(actual) == [prefix + path for path in ("b.csv", "c.csv", "y.py", "z.ipynb")]
    assert omitted_paths == [f"{prefix}d.csv", f"{prefix}a.bin"]


def test_a_notebook_beyond_the_total_limit_is_an_error(small_limits, tmp_path):
    directory = write_submission(tmp_path, "ada", {"a.ipynb": bytes(60), "b.ipynb": bytes(61)})
    with pytest.raises(UnreadableSubmissionError) as raised:
        read_directory(directory)
    (problem,) = raised.value.problems
    assert (problem.reason, problem.path) == (ReadFailure.SUBMISSION_TOO_LARGE, "b.ipynb")


def test_a_symlink_to_a_directory_is_an_error(tmp_path):
    (tmp_path / "link").symlink_to(write_submission(tmp_path, "ada", {"a.ipynb": b"{}"}))
    with pytest.raises(UnreadableSubmissionError) as raised:
        read_directory(tmp_path / "link")
    assert raised.value.problems[0].reason is ReadFailure.SYMLINK


def test_ignored_members_and_nested_zips_are_not_expanded():
    inner_zip = create_zip({"b.ipynb": b"{}"})
    members = {"x/": b"", "x/.hidden": b"1", "rnnlab/a.py": b"1", "x/inner.zip": inner_zip}
    assert expand_zips({"a.zip": create_zip(members)}) == {"a.zip/x/inner.zip": inner_zip}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b" \n", None),
        (b"\xef\xbb\xbf2030-01-31 23:59:00 UTC\n", datetime(2030, 1, 31, 23, 59)),
        (b"2030-01-31 23:59:00 +0100", datetime(2030, 1, 31, 22, 59)),
    ],
)
def test_a_timestamp_is_converted_to_utc(text, expected):
    assert parse_timestamp({"timestamp.txt": text}) == expected
