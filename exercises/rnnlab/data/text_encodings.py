"""Decode a user's text file: a student's data, or an instructor's roster."""

import codecs
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rnnlab.errors import RnnlabError

_ARCHIVE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # office documents
_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_SAMPLE_LINES, _SAMPLE_BYTES = 1_000, 50_000  # the input to chardet
# chardet 5 reports these subsets for text that Windows saved in the larger encoding.
_SUPERSETS = {"ISO-8859-1": "Windows-1252", "GB2312": "GB18030", "EUC-KR": "CP949"}


class DecodedText(NamedTuple):
    """The text of a file, and the encoding that it was read in."""

    text: str  # with "\n" line endings and no byte order mark
    encoding: str
    guess_notice: str  # names a guessed encoding; "" if the encoding is certain


def read_text_file(
    path: Path,
    max_bytes: int,
    save_as: str,
    encoding: str | None = None,
    option: str = 'encoding="{}"',
) -> DecodedText:
    """Read `path` in `encoding`, which defaults to UTF-8 if that is valid, or else to a guess.

    Messages recommend the file format `save_as`, and the override `option`, which is a format
    string such as "--encoding {}".
    """
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise RnnlabError(f"Cannot read {path.absolute()}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise RnnlabError(
            f"{path.name} is over the limit of {max_bytes // 10**6} MB. Use a part of it."
        )
    if data.startswith(_ARCHIVE_SIGNATURES):
        raise RnnlabError(
            f"{path.name} is binary (.xlsx, .docx, .zip or the like). Save it as {save_as}."
        )
    advice = f"Save it as {save_as}, or pass {option.format('NAME')} with its encoding."
    unknown_encoding = RnnlabError(
        f"{path.name} is binary, or text in an unknown encoding. {advice}"
    )
    is_guess = False
    if not encoding:
        encoding = _detect_encoding(data)
        is_guess = encoding != "utf-8" and not data.startswith(_UTF16_BOMS)
    if not encoding:
        raise unknown_encoding
    try:
        text = data.decode(encoding)
    except LookupError:
        raise RnnlabError(f'There is no encoding {encoding!r}. Try "utf-8" or "cp1252".') from None
    except UnicodeError as error:
        if is_guess or not isinstance(error, UnicodeDecodeError):
            raise unknown_encoding from None
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise RnnlabError(f"Line {line} of {path.name} is not valid {encoding}. {advice}") from None
    if "\0" in text:
        raise unknown_encoding
    text = re.sub(r"\r\n?", "\n", text.replace("\ufeff", ""))
    notice = _format_guess_notice(path.name, text, encoding, option) if is_guess else ""
    return DecodedText(text, encoding, notice)


def _format_guess_notice(file_name: str, text: str, encoding: str, option: str) -> str:
    """Name the guessed `encoding`, and quote `text` around its first non-ASCII character."""
    index = match.start() if (match := re.search(r"[^\0-\x7f]", text)) else 0
    start = max(index - 30, text.rfind("\n", 0, index) + 1)
    sample = text[start : index + 30].partition("\n")[0]
    return (
        f"{file_name} was decoded as {encoding}, which is a guess: {sample!r}. "
        f"If that text is wrong, pass {option.format('NAME')}, where NAME is the file's "
        "encoding, such as cp1252 (Western European), gbk, big5 (Chinese) or cp932 (Japanese)."
    )


def _detect_encoding(data: bytes) -> str | None:
    if b"\0" not in data and b"\x1b$" not in data:  # UTF-16 and ISO-2022 can be valid UTF-8 too
        with suppress(UnicodeDecodeError):
            data.decode("utf-8")
            return "utf-8"  # chardet 5 reports UTF-8 with few non-ASCII characters as Latin
        # ASCII lines, such as rows of numbers, would dilute chardet's statistics.
        non_ascii_lines = (line for line in data.splitlines(keepends=True) if not line.isascii())
        data = b"".join(islice(non_ascii_lines, _SAMPLE_LINES))
    try:
        import chardet
    except ImportError:
        raise RnnlabError(
            "To read a file that is not in UTF-8, first run: pip install --upgrade chardet. "
            "Then restart the kernel."
        ) from None
    encoding = chardet.detect(data[:_SAMPLE_BYTES])["encoding"]
    return encoding and _SUPERSETS.get(encoding, encoding)
