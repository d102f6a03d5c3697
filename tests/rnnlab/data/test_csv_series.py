"""read_series gives the values of the clean file, or says what is wrong."""

from datetime import date, timedelta

import numpy as np
import pytest

from rnnlab.data import read_series
from rnnlab.errors import RnnlabError

VALUES = [(-1) ** i * (900.25 + 37.5 * i) for i in range(40)]
DAYS = [date(1999, 12, 10) + timedelta(i) for i in range(40)]
SHUFFLED = [i * 7 % 40 for i in range(40)]
NEWEST_FIRST = range(39, -1, -1)
GERMAN = str.maketrans(".,", ",.")


def table(row="{d},{v}", head="date,sales\n", foot="", order=range(40)):
    lines = [
        row.format(
            d=DAYS[i],
            v=VALUES[i],
            de=f"{VALUES[i]:,}".translate(GERMAN),
            comma=str(VALUES[i]).translate(GERMAN),
            i=i,
            year=1970 + i,
            month=date(2001 + i // 12, i % 12 + 1, 1),
        )
        for i in order
    ]
    return head + "\n".join(lines) + "\n" + foot


def with_cell(cell, i=9):
    return table().replace(f",{VALUES[i]}\n", f",{cell}\n")


@pytest.fixture
def read(tmp_path):
    def read(content, *args, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_series(path, *args, **options)

    return read


SAME = {
    "semicolons": table("{d};{de}", "date;sales\n"),
    "tabs": table("{d}\t{v:,}", "date\tsales\n"),
    "sep line": table("{d}|{v}", "\ufeffsep=|\ndate|sales\n"),
    "dollars": table('"{d}","${v:,}"'),
    "euros": table("{d};{de}\u00a0€", "date;sales\n").replace(".", "\u202f"),
    "percent": table("{d},{v}%"),
    "unicode minus": table().replace(",-", ",−"),
    "full-width signs": table().replace(",-", ",－").replace(".", "．"),
    "titles": table(head="Shop report,\nExported,2024-01-01\nShop,12\n,\ndate,sales\n"),
    "units": table(head="date,sales\n,EUR\n"),
    "empty rows and columns": table("{d},{v},,\n,,,", "date,sales,,\n"),
    "empty first column": table(",{d},{v}", "Report\n,date,sales\n", ",Total,3\nSource: us"),
    "quoted notes": table('{d},{v},"a, b;\nc"', "date,sales,note\n"),
    "no header": table(head=""),
    "title and no header": table(head="Report\n"),
    "years and no header": table("{year},{v}", "", order=NEWEST_FIRST),
    "one column": table("{v}", ""),
    "one column of decimal commas": table("{comma}", "sales\n"),
    "total": table(foot="Total,-750\n\nSource: the shop\n"),
    "year and month": table("{month:%Y,%m},{v}", "Year,Month,sales\n", order=SHUFFLED),
    "month names": table("{month:%Y,%B},{v}", "Year,Month,sales\n", order=SHUFFLED),
    "date and time": table("2024-01-01,10:{i:02},{v}", "date,time,sales\n", order=SHUFFLED),
    "utf-16": table("{d}\t{v}", "date\tsales\n").encode("utf-16"),
    "windows": table("{d};{de}", "Datum;Umsätze\n").replace("\n", "\r\n").encode("cp1252"),
    "spaces": table("{d}, Zürich, {v}", "date, shop, sales\n"),
    "units with a dash": table(head="date,sales\n-,(kg)\n"),
    "old mac": table().replace("\n", "\r"),
}


@pytest.mark.parametrize("name", SAME)
def test_the_values_are_those_of_the_clean_file(read, name):
    assert read(SAME[name]).values.tolist() == VALUES


@pytest.mark.parametrize("order", [NEWEST_FIRST, SHUFFLED])
@pytest.mark.parametrize(
    "when",
    [
        *("{d}", "{d:%d.%m.%Y}", "{d:%m/%d/%y}", "{d:%d-%b-%y}", '"{d:%B %d, %Y}"', "{d:%Y%m%d}"),
        *("{d:%m/%d/%Y} 1:00 PM", "{d}T10:00:00+01:00", "{year}", "{year} Q1"),
        *("{month:%Y-%m}", "{month:%b %Y}", "{month:%d/%m/%Y}"),
    ],
)
def test_rows_are_put_oldest_first(read, when, order):
    assert read(table(when + ",{v}", order=order)).values.tolist() == VALUES


def test_the_split_is_70_15_15(read):
    series = read(table())
    assert series.ends == {"train": 28, "validation": 34, "test": 40}
    assert series.times.tolist() == list(range(40))


@pytest.mark.parametrize("column", ["Net sales", " NET  SALES ", 3, "3"])
def test_a_column_is_selected_by_name_or_number(read, column):
    assert read(table("{d},7,{v}", "date,cost, Net sales \n"), column).values.tolist() == VALUES


def test_columns_may_be_named_by_years(read):
    assert read(table("{d},7,{v}", "date,2023,2024\n"), 2024).values.tolist() == VALUES


def test_the_decimal_mark_is_inferred_from_the_file_or_given(read):
    text, thousands = table("{d};1.{i:03}", "date;sales\n"), np.arange(1000, 1040)
    with pytest.raises(RnnlabError, match=r"Line 2 has '1.000'.*decimal="):
        read(text)
    assert (read(text, decimal=",").values == thousands).all()
    assert np.allclose(read(text, decimal=".").values, thousands / 1000)
    assert (read(table("{d};1.{i:03};0,5", "date;a;b\n"), "a").values == thousands).all()


DAY_OR_MONTH = "date,x\n" + "".join(f"{i % 8 + 1}/{i * 3 % 5 + 1}/2024,{i}\n" for i in range(40))
UNLABELLED = table("{i}", "sales\n", "780")


@pytest.mark.parametrize(
    ("text", "message", "options", "start"),
    [
        (table("{i},5", ""), "Line 1 has '0,5'.*separator=", {"separator": ";"}, [0.5, 1.5]),
        (
            DAY_OR_MONTH,
            'Line 3 has .2/4/2024.*dates="dmy"',
            {"dates": "dmy", "gaps": "join"},
            [0, 25],
        ),
        (UNLABELLED, "Line 42 has '780'.*last_line=41", {"last_line": 41}, [0, 1]),
        (table("2024-01-01,{i}"), "Lines 2 and 3.*order=", {"order": "file"}, [0, 1]),
        (table("Mär {year},{i}"), "Line 2 has 'Mär 1970'.*order=", {"order": "file"}, [0, 1]),
        (table("{d:%b %d},{i}"), "Line 24 has 'Jan 01'.*order=", {"order": "file"}, [0, 1]),
        (table("{v},{i}", "time,x\n"), "out of order", {"order": "file"}, [0, 1]),
        (table("{d},{v},{i}", "date,a,b\n"), "column=.*2 'a', 3 'b'", {"column": "b"}, [0, 1]),
    ],
    ids=[
        "separator",
        "dates",
        "total",
        "same time",
        "unread date",
        "no year",
        "a measured time",
        "column",
    ],
)
def test_an_ambiguity_names_the_option_that_resolves_it(read, text, message, options, start):
    with pytest.raises(RnnlabError, match=message):
        read(text)
    assert read(text, **options).values[:2].tolist() == start


REFUSED = [
    *((with_cell(cell), "Line 11 has a missing value") for cell in ["", "NA", "#N/A", "-"]),
    *((with_cell(cell), f"Line 11 has '{cell}', which is not") for cell in ["shut", "1e999"]),
    (with_cell("shut", 0), "Line 2 has 'shut'"),
    (with_cell("", 39), "Line 41 has a missing value"),
    (with_cell('"1,5"'), "Line 11 has '1,5'.*decimal mark"),
    (with_cell("1,234.5"), "Line 11 has more cells"),
    (with_cell('"3'), "line 11.*quote"),
    (table("{v}", "sales\n").replace(str(VALUES[9]), ""), "Line 11 is blank"),
    (table("{v}", "sales\nNA\n"), "Line 2 has a missing value"),
    (table("{v}", "NA\n"), "Line 1 has a missing value"),
    (table("{d},{v},a", "date,x,note\n", '2001-01-01,1,"b\n2001-01-02,2,c'), "line 42.*quote"),
    (table("{d},{v} apples"), "Line 2 has '900.25 apples'"),
    (table(foot=",12"), "Line 42 .*last_line="),
    (table("{d},3"), "constant at 3"),
    (table(order=range(29)), "29 values.*30"),
    ("", "empty"),
    (b"PK\x03\x04" + bytes(50), "xlsx"),
    (b"\x89PNG\r\n" + bytes(range(256)), "binary"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[m for _, m in REFUSED])
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(RnnlabError, match=message):
        read(content)


def test_the_encoding_can_be_given(read):
    content = table("{d};{de} €", "Datum;Umsätze\n").encode("cp1252")
    assert read(content, "Umsätze", encoding="cp1252").values.tolist() == VALUES


def test_a_missing_file_is_reported(tmp_path):
    with pytest.raises(RnnlabError, match=r"absent\.csv: No such file"):
        read_series(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "limit",
    ["csv_series.reader.MAX_ROWS", "csv_series.reader.MAX_BYTES", "csv_series.dialect.MAX_COLUMNS"],
)
def test_input_over_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(f"rnnlab.data.{limit}", 1)
    with pytest.raises(RnnlabError, match="over the limit"):
        read(table())
