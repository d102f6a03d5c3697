"""Texts as they are really saved, and the two that are downloaded."""

import gzip
import io
import re
import sys
import urllib.error
import urllib.request
import zipfile

import numpy as np
import pytest

from rnnlab import data
from rnnlab.data import corpora
from rnnlab.errors import RnnlabError

ENGLISH = (
    "The café opened at six, and nobody came.\n“We shall wait,” she said. So they waited.\n" * 90
)
SIMPLIFIED = (
    "今天早上下了一场大雨，我们只好在家里看书。\n下午天气好了，大家一起到河边去散步。\n"
    "老师说，学习语言要多听多说，不要怕出错。\n晚上回来的时候，城里的灯已经亮了。\n"
) * 90
TRADITIONAL = (
    "今天早上下了一場大雨，我們只好在家裡看書。\n下午天氣好了，大家一起到河邊去散步。\n"
    "老師說，學習語言要多聽多說，不要怕出錯。\n晚上回來的時候，城裡的燈已經亮了。\n"
) * 90
TEXTS = {"English": ENGLISH, "simplified": SIMPLIFIED, "traditional": TRADITIONAL}


def whole(text):
    return text.decode(np.concatenate([text.train, text.validation, text.test]))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "my 小说.txt"
        path.write_bytes(content)
        return path

    return save


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("language", "encoding"),
    [(name, code) for name in TEXTS for code in ("utf-8", "utf-8-sig", "utf-16")]
    + [("English", "utf-16-be"), ("simplified", "gbk"), ("traditional", "big5")],
)
def test_a_file_is_read_as_it_was_written(saved, language, encoding, ending):
    written = TEXTS[language]
    text = data.read_text(saved(written.replace("\n", ending).encode(encoding)))
    assert whole(text) == written
    assert set(text.alphabet) == set(written)
    assert len(text.train) == len(written) * 9 // 10
    assert abs(len(text.validation) - len(text.test)) <= 1


def archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as document:
        document.writestr("word/document.xml", " ".join(map(str, range(9000))))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b" \r\n" * 4000, "is empty"),
        (b"A short note.", "too short: it has 13 characters"),
        (np.random.default_rng(0).bytes(20_000), "binary"),
        (bytes(20_000), "binary"),
        (archive(), "binary"),
        (gzip.compress(ENGLISH.encode()), "binary"),
        (b"a" * (corpora.MAX_BYTES + 1), "limit of 10 MB"),
    ],
    ids=["empty", "a BOM", "blank", "short", "noise", "zeros", "docx", "gzip", "large"],
)
def test_an_invalid_file_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(RnnlabError, match=cause):
        data.read_text(saved(content))


def test_a_missing_file_a_directory_and_a_missing_package_are_named(tmp_path, saved, monkeypatch):
    with pytest.raises(RnnlabError, match=r"Cannot read .*novel\.txt: No such file"):
        data.read_text(tmp_path / "novel.txt")
    with pytest.raises(RnnlabError, match="Cannot read"):
        data.read_text(tmp_path)
    monkeypatch.setitem(sys.modules, "chardet", None)
    with pytest.raises(RnnlabError, match="pip install --upgrade chardet"):
        data.read_text(saved(ENGLISH.encode("cp1252")))


def test_the_rarest_characters_of_a_large_alphabet_become_one(saved):
    written = SIMPLIFIED * 5 + "".join(chr(0x5000 + k) for k in range(2000)) + SIMPLIFIED
    text = data.read_text(saved(written.encode()))
    assert len(text.alphabet) == 1000
    assert set(SIMPLIFIED) < set(text.alphabet)
    assert all(new in (old, "□") for old, new in zip(written, whole(text), strict=True))
    assert re.search(r"1,0\d\d rare characters \(2\.\d% of the text\) as □", text.source)
    assert len(data.read_text(saved(written.encode()), max_alphabet=20).alphabet) == 20
    with pytest.raises(RnnlabError, match="at least 2"):
        data.read_text(saved(written.encode()), max_alphabet=1)


def test_an_unknown_character_is_named_and_a_large_alphabet_is_not_printed():
    text = data.Text("".join(chr(0x4E00 + k) for k in range(5000)))
    assert text.encode(text.alphabet[::-1]).tolist() == list(range(4999, -1, -1))
    with pytest.raises(RnnlabError, match=r"^'é' is not in the alphabet of 5,000 characters\.$"):
        text.encode("一é")


def test_the_plays_are_split_between_speeches_without_overlap():
    text = data.shakespeare()
    train, *held_out = map(text.decode, (text.train, text.validation, text.test))
    assert len(train) > 1_000_000
    assert len(re.findall(r"^ACT [I1]\b", train, re.M | re.I)) >= 10
    for part in held_out:
        assert len(part) == pytest.approx(len(train) / 18, rel=0.05)
        assert part.endswith("\n\n")
        assert set(part) <= set(train)
        assert not any(part[k : k + 100] in train for k in range(0, len(part) - 100, 500))


def test_the_word_list_comes_in_both_scripts():
    simplified, traditional = data.chinese_words(), data.chinese_words(traditional=True)
    assert len(simplified) > 100_000
    assert "网络" in simplified - traditional
    assert "網絡" in traditional - simplified


@pytest.mark.parametrize("load", [data.shakespeare, data.chinese_words])
def test_a_failed_download_says_what_to_do(load, tmp_path, monkeypatch):
    def offline(*args, **kwargs):
        raise urllib.error.URLError("no network")

    monkeypatch.setenv("RNNLAB_DATA", str(tmp_path))
    monkeypatch.setattr(urllib.request, "urlopen", offline)
    with pytest.raises(RnnlabError, match=r"Could not download .* Connect and try again"):
        load()
