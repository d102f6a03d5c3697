"""A guessed encoding is reported with a sample and its override. UTF-8 is never guessed."""

import chardet
import pytest

from rnnlab.data import read_series, read_text
from rnnlab.errors import RnnlabError

VALUES = [index + 0.5 for index in range(300)]


def write_csv(directory, heading, encoding):
    path = directory / "data.csv"
    rows = [f"{1700 + index},{value}" for index, value in enumerate(VALUES)]
    path.write_bytes("\r\n".join([heading, *rows]).encode(encoding))
    return path


@pytest.mark.parametrize(
    ("heading", "encoding"),
    [
        ("日期,销售额", "gbk"),
        ("日付,売上", "cp932"),
        ("Datum,Umsätze", "cp1252"),
        ("Дата,Продажи", "cp1251"),
    ],
)
def test_a_legacy_csv_is_decoded_and_the_guess_is_reported(tmp_path, capsys, heading, encoding):
    path, column = write_csv(tmp_path, heading, encoding), heading.split(",")[1]
    assert read_series(path, column).values.tolist() == VALUES
    output = capsys.readouterr().out
    assert "which is a guess" in output and heading in output and "encoding=" in output
    assert read_series(path, column, encoding=encoding).values.tolist() == VALUES
    assert capsys.readouterr().out == ""


def test_a_wrong_guess_is_named_in_the_error(tmp_path, monkeypatch):
    monkeypatch.setattr(chardet, "detect", lambda data, **_: {"encoding": "Windows-1250"})
    path = write_csv(tmp_path, "year,Hélène", "cp1252")
    with pytest.raises(RnnlabError, match=r"no column 'Hélène'.*Windows-1250.*Hélčne.*encoding="):
        read_series(path, "Hélène")


@pytest.mark.parametrize(
    ("encoding", "chardet_5_result"),
    [("utf-8", "MacRoman"), ("utf-16", "UTF-16"), ("cp1252", "ISO-8859-1")],
)
def test_chardet_5_is_supported(tmp_path, monkeypatch, capsys, encoding, chardet_5_result):
    monkeypatch.setattr(chardet, "detect", lambda byte_str: {"encoding": chardet_5_result})
    path = write_csv(tmp_path, "Jahr,Umsätze €", encoding)
    assert read_series(path, "Umsätze €").values.tolist() == VALUES
    assert ("guess" in capsys.readouterr().out) == (encoding == "cp1252")


@pytest.mark.parametrize("prefix", ["", "a"])  # one of them splits a character at the sample's end
@pytest.mark.parametrize("encoding", ["gbk", "iso-2022-jp"])
def test_read_text_reports_a_guess_and_takes_an_encoding(tmp_path, capsys, prefix, encoding):
    sentence = "今天早上下了一场大雨我们只好在家里看书" if encoding == "gbk" else "今日は雨です"
    expected = prefix + sentence * 6000
    (path := tmp_path / "novel.txt").write_bytes(expected.encode(encoding))
    assert set(read_text(path).alphabet) == set(expected)
    output = capsys.readouterr().out
    assert "which is a guess" in output and sentence in output and "encoding=" in output
    assert set(read_text(path, encoding=encoding).alphabet) == set(expected)
    assert capsys.readouterr().out == ""


def test_a_wrong_explicit_encoding_is_refused_with_the_line(tmp_path):
    with pytest.raises(RnnlabError, match=r"Line 2 of data\.csv is not valid utf-8"):
        read_series(write_csv(tmp_path, "Report\nJahr,Umsätze", "cp1252"), encoding="utf-8")


def test_decomposed_accents_are_read_like_composed_ones(tmp_path):
    path = write_csv(tmp_path, "year,cafe\u0301", "utf-8")
    assert read_series(path, "caf\xe9").values.tolist() == VALUES
    path.write_text("cafe\u0301 " * 1200, encoding="utf-8")
    assert read_text(path).alphabet == " acf\xe9"
