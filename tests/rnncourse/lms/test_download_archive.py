"""The paths, sizes and file types that a download may have."""

import stat
import zipfile

import pytest

from rnncourse.lms import download_archive
from rnncourse.lms.download_archive import DownloadError, open_download
from support.lms_simulators import write_zip

LINK = zipfile.ZipInfo("link.ipynb")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


def list_paths(source, markers=()):
    with open_download(source, markers) as files:
        return list(files)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../out.txt": ""}, "outside the download"),
        ({"a\\..\\..\\out.txt": ""}, "outside the download"),
        ({"/out.txt": ""}, "outside the download"),
        ({"C:/out.txt": ""}, "outside the download"),
        ({LINK: "../secret_seed.txt"}, "a link"),
        ({f"{index}.py": "" for index in range(51)}, "more than 50 files"),
        ({"a.py": bytes((1 << 20) + 1)}, "more than 50 files or"),
        ({"a/" * 31 + "b": ""}, "30 directories deep"),
        ({"a/b": "", "a/./b": ""}, "two files named 'a/b'"),
        ({".DS_Store": ""}, "no files"),
        ({}, "no files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsafe_or_empty_zip_is_refused(tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr(download_archive, "MAX_FILE_COUNT", 50)
    monkeypatch.setattr(download_archive, "MAX_TOTAL_BYTES", 1 << 20)
    with pytest.raises(DownloadError, match=cause):
        list_paths(write_zip(tmp_path / "download.zip", files))


def test_a_link_in_a_directory_is_refused(tmp_path):
    (tmp_path / "a.ipynb").symlink_to(tmp_path / "target")
    with pytest.raises(DownloadError, match="a link"):
        list_paths(tmp_path)


def test_a_sheet_is_not_a_download(tmp_path):
    (path := tmp_path / "grades.csv").write_text("id\n")
    with pytest.raises(DownloadError, match="--sheet"):
        list_paths(path)


def test_system_files_are_omitted_but_not_a_name_with_a_marker(tmp_path):
    expected = ["a/b.py", ". Li_marker_/c.py"]
    omitted = [".git/a", "a/.b", "__MACOSX/a", "a/__pycache__/b", "a/Thumbs.db", "._Li_marker_"]
    path = write_zip(tmp_path / "download.zip", dict.fromkeys(expected + omitted, ""))
    assert list_paths(path, ["_marker_"]) == expected
