"""`rnncourse roster FILE`, with a synthetic class."""

import pytest

from rnncourse.lms.notices import NoticeKind
from rnncourse.roster.table_reader import TableError
from support.cli_runner import MAX_SCORES
from support.lms_commands import export_and_upload, list_values, run_roster
from support.lms_simulators import STUDENTS, Canvas, write_csv

pytestmark = pytest.mark.slow


def test_a_roster_is_matched_by_any_id_and_a_conflict_changes_nothing(cli, tmp_path):
    path = tmp_path / "roster.csv"
    rows = [
        ["Student number", "Last name", "First name", "E-mail"],
        *([s.number, s.last_name, s.first_name, s.email] for s in STUDENTS),
        ["", "Doe", "Jo", "n/a"],
    ]
    output = cli("roster", write_csv(path, rows))
    assert "5 students, 5 new" in output and "Line 7 of roster.csv has no id" in output
    resaved = [
        ["ID", "Name", "Mail"],
        ["123", "Li, Wei", "tutor@example.org"],
        ["124.0", "Li, Wei", "tutor@example.org"],
        ["../x", "Doe", ""],
    ]
    notices = run_roster(cli, write_csv(path, resaved))
    assert list_values(notices, NoticeKind.ROSTER_IMPORTED, "student_count", "new_count") == [
        (3, 1)
    ]
    output = cli("roster")
    assert "00126\t王\t明\tming@example.org" in output and "../" not in output
    before = cli.take_snapshot()
    conflicting = [["id", "email"], ["new", "new@example.org"], ["00123", "ZOE@example.org"]]
    with pytest.raises(TableError, match="both '00123' and '00125'"):
        run_roster(cli, write_csv(path, conflicting))
    assert cli.take_snapshot() == before


def test_a_student_has_one_user_id_in_an_lms(cli, tmp_path):
    run_roster(cli, write_csv(tmp_path / "a.csv", [["id", "canvas id"], ["zoe", "503"]]))
    with pytest.raises(TableError, match="504, but theirs is 503"):
        run_roster(cli, write_csv(tmp_path / "a.csv", [["id", "canvas id"], ["zoe", "504"]]))


def test_only_a_roster_changes_a_name(cli, tmp_path):
    lms = Canvas(tmp_path, MAX_SCORES)
    export_and_upload(cli, lms)
    lms.students = [student._replace(last_name="?") for student in STUDENTS]
    export_and_upload(cli, lms)
    assert cli.export_rows()["ming"]["last_name"] == "王"
    run_roster(cli, lms.download_sheet())
    assert cli.export_rows()["ming"]["last_name"] == "?"
