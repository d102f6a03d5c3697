"""The zip reader that LMS downloads and zipped submissions share."""

import hashlib
import io
import stat
import zipfile

import pytest

from rnncourse.storage.zip_reader import UnreadableZipError, ZipFailure, open_zip

CONTENT = b"synthetic content"


def build_zip(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def set_encrypted_flag(data):
    flags_index = data.index(b"PK\x01\x02") + 8  # in the central directory
    return data[:flags_index] + b"\x01" + data[flags_index + 1 :]


def test_members_have_their_type_size_and_content():
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with open_zip(io.BytesIO(build_zip({"a/": "", "a/b": CONTENT, link: "a/b"}))) as members:
        assert [(member.path, member.file_type) for member in members] == [
            ("a/", stat.S_IFDIR),
            ("a/b", stat.S_IFREG),
            ("link", stat.S_IFLNK),
        ]
        directory, file, _ = members
        assert directory.is_directory and not file.is_directory
        assert (file.size, file.read_bytes(), file.read_bytes(3)) == (17, CONTENT, CONTENT[:3])
        assert file.compute_digest() == hashlib.sha256(CONTENT).digest()


@pytest.mark.parametrize(
    ("modify", "expected"),
    [
        (lambda data: data[:-30], ZipFailure.DAMAGED),
        (lambda data: data.replace(CONTENT, CONTENT.upper()), ZipFailure.DAMAGED),
        (set_encrypted_flag, ZipFailure.ENCRYPTED),
        (lambda data: data.replace(b"name", b"nam\xe9"), ZipFailure.NAME_ENCODING),
    ],
    ids=["truncated", "checksum", "encrypted", "latin-1 name"],
)
def test_an_unreadable_zip_raises_its_reason(modify, expected):
    source = io.BytesIO(modify(build_zip({"name": CONTENT})))
    with (
        pytest.raises(UnreadableZipError) as raised,
        open_zip(source, name_encoding="utf-8") as members,
    ):
        members[0].read_bytes()
    assert raised.value.reason is expected
