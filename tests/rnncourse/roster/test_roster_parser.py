"""Rosters as people save them, and the ones that are refused."""

import pytest

from rnncourse.roster.roster_parser import parse_roster
from rnncourse.roster.table_reader import TableError, read_table
from support.lms_simulators import STUDENTS, write_csv
from support.table_variants import write_variants


def test_a_roster_is_parsed_the_same_however_it_was_saved(tmp_path):
    rows, expected = [["Student number", "Last name", "First name", "E-mail"]], []
    for student in STUDENTS:
        rows.append([student.number, student.last_name, student.first_name, student.email])
        ids = [("own", student.number), ("own", student.email)]
        expected.append((ids, student.first_name, student.last_name, student.email, ""))
    for path in write_variants(tmp_path, rows):
        assert [person[1:] for person in parse_roster(read_table(path)) if person.ids] == expected


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("name\nWei Li\n", None, "no id column"),
        ("id,name\n1.23E+11,Wei Li\n", 2, "as a number"),
        ('id,name\n"12,000",Wei Li\n', 2, "as a number"),
        ("name,id\nLi, Wei,17\n", 2, "has 3 cells, and the header has 2"),
        ('id,name\n1,"Wei Li\n2,Ming Wang\n', 2, "quotation mark"),
        ("id,name\n017,Wei Li\n17,Ming Wang\n", 3, "line 2 has with a different name"),
        ("\n\n", None, "is empty"),
        pytest.param("id\n" + "1\n" * 100_001, None, "100,000 rows", marks=pytest.mark.slow),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_invalid_roster_is_refused_with_its_line(tmp_path, text, line, cause):
    (path := tmp_path / "roster.csv").write_text(text)
    with pytest.raises(TableError, match=cause) as raised:
        parse_roster(read_table(path))
    assert str(raised.value).startswith(f"Line {line} of roster.csv" if line else "roster.csv")


def test_only_a_numeric_id_loses_a_zero_fraction(tmp_path):
    people = parse_roster(read_table(write_csv(tmp_path / "a.csv", [["id"], ["124.0"], ["li2.0"]])))
    assert [person.ids for person in people] == [[("own", "124")], [("own", "li2.0")]]
