import hashlib

import pytest

from rnnlab.data import downloads
from rnnlab.errors import RnnlabError


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file that stands for the package index's copy."""
    path = tmp_path / "served"
    monkeypatch.setenv("RNNLAB_DATA", str(tmp_path / "cache"))
    monkeypatch.setattr(downloads.DataPackage, "url", path.as_uri())
    return path


SOURCE = downloads.DataPackage("", "data.tar.gz", hashlib.sha256(b"whole").hexdigest())


def test_it_downloads_once_and_again_only_if_the_copy_is_damaged(served):
    served.write_bytes(b"whole")
    assert downloads.fetch_package(SOURCE) == b"whole"
    (downloads.get_cache_directory() / SOURCE.file).write_bytes(b"who")
    assert downloads.fetch_package(SOURCE) == b"whole"
    served.unlink()
    assert downloads.fetch_package(SOURCE) == b"whole"


def test_a_missing_or_corrupt_download_is_reported_and_not_cached(served):
    with pytest.raises(RnnlabError, match=r"Could not download data\.tar\.gz .* or save"):
        downloads.fetch_package(SOURCE)
    served.write_bytes(b"a login page")
    with pytest.raises(RnnlabError, match="wrong checksum"):
        downloads.fetch_package(SOURCE)
    assert not downloads.get_cache_directory().exists()
