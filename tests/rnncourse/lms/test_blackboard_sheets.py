"""Blackboard's gradebook: its statuses, number formats and preview user. The class is synthetic."""

import pytest

from rnncourse.lms.adapter_discovery import parse_grade_sheet
from rnncourse.lms.export_policy import SkipReason
from rnncourse.lms.roster_import import read_lms_table
from support.cli_runner import MAX_SCORES, A
from support.lms_commands import (
    export_and_upload,
    get_export_counts,
    get_skip_reasons,
    read_people,
    run_export,
)
from support.lms_simulators import Blackboard, read_csv, write_csv


@pytest.mark.slow
def test_only_a_real_score_beside_a_status_is_a_colleagues_grade(cli, tmp_path):
    lms = Blackboard(tmp_path, MAX_SCORES)
    for login in ("wli", "w_li2", "zoe", "eq"):
        lms.submit(A, login, cli.build_notebook())
    cli.import_download(lms)
    foreign = {"w_li2": "Needs Marking(7.00)", "zoe": "Ready to Post(0.00)"}
    unchanged = foreign | {"eq": "Ready to Post(12.00)", "ming": "Needs Grading(0.00)"}
    lms.grades[A] = unchanged | {"wli": "Needs Grading(0.00)"}
    notices = export_and_upload(cli, lms)
    assert lms.grades[A] == unchanged | {"wli": "12.00"}
    assert get_export_counts(notices) == (1, 1)
    expected = dict.fromkeys(foreign, SkipReason.FOREIGN_GRADE) | {"ming": SkipReason.NOT_IMPORTED}
    assert get_skip_reasons(notices) == expected


@pytest.mark.slow
def test_an_ultra_csv_with_feedback_and_decimal_commas_round_trips(cli, tmp_path):
    lms = Blackboard(tmp_path, MAX_SCORES)
    lms.submit(A, "zoe", cli.build_notebook())
    cli.import_download(lms)
    identity = ["Last Name", "First Name", "Username"]
    heading = "Exercise 4: LSTM [Total Pts: 16 Score] |7004"
    rows = [
        [*identity, "Student ID", "Availability", heading, "Feedback to Learner"],
        ["Synthetic", "Zoe", "zoe", "00125", "Yes", "Needs Grading(0,00)", "<p>A comment</p>"],
    ]
    run_export(cli, write_csv(tmp_path / "gradebook.csv", rows))
    assert read_csv(cli.course / f"{A}-upload.csv", "utf-8-sig") == [
        dict(zip([*identity, heading], ["Synthetic", "Zoe", "zoe", "12,00"]))
    ]


def test_the_preview_user_is_not_enrolled(tmp_path):
    rows = [["Last Name", "Username"], ["Synthetic", "zoe"], ["S_PreviewUser", "s_previewuser"]]
    people = read_people(write_csv(tmp_path / "gradebook.csv", rows))
    assert [person.ids for person in people] == [[("own", "zoe")]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,000", 1000), ("1.500", 1500), ("1 000", 1000), ("12,5", 12.5), ("2.125", 2.125)],
)
def test_the_maximum_may_have_grouped_digits(tmp_path, text, expected):
    path = write_csv(tmp_path / "a.csv", [["Username", f"Project [Total Pts: {text} Score] |7"]])
    sheet = parse_grade_sheet(read_lms_table(path), A)
    assert [column.max_score for column in sheet.list_columns()] == [expected]
