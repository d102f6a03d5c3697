"""A file has its old content or its new one, and no temporary file remains."""

import pytest

from rnnlab.atomic_write import replace_atomically, write_atomically


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_a_file_is_created_and_replaced(tmp_path):
    for data in (b"old", b"new"):
        write_atomically(tmp_path / "file", data)
        assert read_directory(tmp_path) == {"file": data}


@pytest.mark.parametrize("error_type", [OSError, KeyboardInterrupt])
def test_an_exception_keeps_the_old_content(tmp_path, error_type):
    def write_and_raise():
        with replace_atomically(tmp_path / "file") as temporary_path:
            temporary_path.write_bytes(b"partial")
            raise error_type

    write_atomically(tmp_path / "file", b"old")
    with pytest.raises(error_type):
        write_and_raise()
    assert read_directory(tmp_path) == {"file": b"old"}


def test_a_symbolic_link_at_the_temporary_path_is_not_followed(tmp_path):
    (tmp_path / "other").write_bytes(b"other")
    (tmp_path / "draft").symlink_to(tmp_path / "other")
    with replace_atomically(tmp_path / "file", tmp_path / "draft") as temporary_path:
        temporary_path.write_bytes(b"new")
    assert read_directory(tmp_path) == {"file": b"new", "other": b"other"}
