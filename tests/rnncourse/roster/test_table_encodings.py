"""Tables in a legacy encoding, on each command that reads one. The students are synthetic."""

import re

import pytest

from rnncourse.roster.table_reader import read_table
from support.cli_runner import A
from support.lms_simulators import write_csv

HEADER = ["Student", "ID", "SIS Login ID", "Section", "Group", "Exercise 4: LSTM (7004)"]
SHEET = [HEADER, ["Points Possible", "", "", "", "", "16"], ["Synthetic, Hélène", 1, "hs", "A"]]
NOTICE = re.compile(r"class\.csv was decoded as (\S+), which is a guess: (.*) pass --encoding")


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["roster", f"grade {A} --sheet", f"grade {A} --groups", f"export {A} --into"]
)
def test_a_guess_is_reported_and_the_option_corrects_the_names(cli, tmp_path, command):
    path = write_csv(tmp_path / "class.csv", SHEET, "cp1252")
    assert (notice := NOTICE.search(cli(command, path)))
    assert "Hélène".encode("cp1252").decode(notice[1]) in notice[2]
    for encoding, expected in [("cp1250", "Hélčne"), ("cp1252", "Hélène")]:
        assert "guess" not in cli(command, path, "--encoding", encoding)
        assert expected in cli("roster")


@pytest.mark.slow
def test_a_gbk_roster_shows_its_decoded_heading(cli, tmp_path):
    rows = [["学号", "姓名"], *([index, "测试" + "王李张刘陈"[index % 5]] for index in range(300))]
    path = write_csv(tmp_path / "class.csv", rows, "gbk")
    assert (notice := NOTICE.search(cli("roster", path))) and "学号,姓名" in notice[2]
    output = cli("roster", path, "--encoding", "cp1252", status=1)
    assert "no id column" in output


@pytest.mark.slow
def test_the_notice_precedes_an_error_that_the_guess_may_explain(cli, tmp_path):
    path = write_csv(tmp_path / "class.csv", [["Prénom"], ["Hélène"]], "cp1252")
    output = cli("roster", path, status=1)
    assert NOTICE.search(output) and "no id column" in output


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_unicode_table_has_no_notice_and_ignores_the_option(cli, tmp_path, encoding):
    path = write_csv(tmp_path / "class.csv", SHEET, encoding)
    assert "guess" not in cli("roster", path) + cli("roster", path, "--encoding", "gbk")
    assert "Hélène" in cli("roster")


@pytest.mark.slow
def test_a_wrong_encoding_is_refused(cli, tmp_path):
    path = write_csv(tmp_path / "class.csv", SHEET, "cp1252")
    assert "no encoding 'western'" in cli("roster", path, "--encoding", "western", status=1)
    assert "Line 3 of class.csv" in cli("roster", path, "--encoding", "utf-8", status=1)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["股刺挡哺", "Zoë Núñez"]),
        ("utf-8", [*["Ann Smith"] * 20_000, "Zoë"]),  # beyond the part that a detector samples
        ("cp1252", ["François Lefèvre", "Hélène Côté"]),
        ("cp1252", ["José García", "María Peña"]),
        ("cp1252", ["Jürgen Müller"]),
        ("cp1250", ["Jiří Dvořák", "Tomáš Černý"]),
        ("gbk", ["王明", "李伟", "张芳"]),
    ],
)
def test_the_encoding_is_detected(tmp_path, encoding, names):
    path = write_csv(tmp_path / "a.csv", [["id", "name"], *enumerate(names)], encoding)
    assert [row[1] for row in read_table(path).rows.values()] == names
