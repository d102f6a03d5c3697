"""Synthetic Moodle worksheets, in every supported language and with every optional column."""

from datetime import datetime, timedelta

import pytest

from rnncourse.lms.adapter_discovery import parse_grade_sheet
from rnncourse.lms.roster_import import read_lms_table
from support.cli_runner import MAX_SCORES, A
from support.lms_simulators import LATE, ON_TIME, STUDENTS, Moodle, read_csv, write_csv
from support.moodle_formats import LANGUAGES

EXTENSION, OVERRIDE = datetime(2020, 3, 7, 12, 5), datetime(2020, 11, 14, 0, 15)
for_each_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)


def read_worksheet(path, time_zone=None):
    worksheet = parse_grade_sheet(read_lms_table(path), A, time_zone)
    assert worksheet.adapter.name == "Moodle"
    return worksheet


def download_worksheet(lms):
    """Return the parsed worksheet, and its people by login."""
    worksheet = read_worksheet(lms.download_sheet(A))
    return worksheet, dict(zip((student.login for student in lms.students), worksheet.people))


@pytest.fixture
def lms(tmp_path, language):
    lms = Moodle(tmp_path, MAX_SCORES)
    lms.language = language
    return lms


@pytest.mark.slow
@for_each_language
def test_every_day_of_a_year_is_parsed(lms):
    times = [datetime(2027, 1, 1) + timedelta(hours=25 * i, minutes=i % 60) for i in range(351)]
    lms.students = [STUDENTS[0]._replace(login=f"s{i}", number=f"{i + 1}") for i in range(351)]
    for student, time in zip(lms.students, times):
        lms.submit(A, student.login, b"", time)
    worksheet, people = download_worksheet(lms)
    assert [worksheet.get_submission_time([person], None) for person in people.values()] == times


@for_each_language
@pytest.mark.parametrize("is_anonymous", [False, True])
def test_every_language_gives_the_same_values(lms, is_anonymous):
    lms.is_anonymous = is_anonymous
    lms.extensions, lms.overrides = {"zoe": EXTENSION}, {"eq": OVERRIDE}
    lms.locked, lms.drafts, lms.grades[A]["wli"] = {"ming"}, {"w_li2"}, "10.50"
    for login in ("wli", "w_li2", "zoe"):
        lms.submit(A, login, b"", ON_TIME if login == "w_li2" else LATE)
    worksheet, people = download_worksheet(lms)
    (column,) = worksheet.list_columns()
    rows = {login: worksheet.parse_row(person, column) for login, person in people.items()}

    def collect_values(get_value):
        return {login: value for login, person in people.items() if (value := get_value(person))}

    institution_ids = [] if is_anonymous else [("own", "00125"), ("own", "zoe@example.org")]
    participant_id = str(lms.get_participant_ids(A)["zoe"])
    assert people["zoe"].ids == [*institution_ids, (f"participant:{A}", participant_id)]
    assert column.max_score == 16 and not worksheet.has_groups
    assert worksheet.is_anonymous == is_anonymous
    assert collect_values(worksheet.get_extension) == {"zoe": EXTENSION}
    expected_due_dates = dict.fromkeys(people, lms.due_date) | lms.overrides
    assert collect_values(worksheet.get_due_date) == expected_due_dates
    assert collect_values(worksheet.is_draft).keys() == {"w_li2"}
    assert [login for login, row in rows.items() if row.is_locked] == ["ming"]
    assert [login for login, row in rows.items() if not row.may_be_on_time] == ["wli"]
    assert rows["wli"].cell.score == 10.5


@for_each_language
def test_only_the_group_column_defines_groups(lms):
    lms.markers = {student.login: "Synthetic Marker" for student in STUDENTS}
    assert not any(person.group for person in download_worksheet(lms)[1].values())
    lms.groups = {"wli": "Team A", "zoe": "Team A"}
    for lms.requires_group in (False, True):
        people = download_worksheet(lms)[1]
        assert {login: row.group for login, row in people.items() if row.group} == lms.groups
    lms.requires_group = False
    lms.submit(A, "ming", b"")
    worksheet, people = download_worksheet(lms)
    expected = [people[login] for login in ("w_li2", "ming", "eq")]
    assert worksheet.find_submitters("Default group", "Default group") == expected


@pytest.mark.parametrize("language", [LANGUAGES["en"]], ids=["en"])
def test_reordered_columns_and_typographic_dashes_change_nothing(lms, tmp_path):
    lms.submit(A, "wli", b"")
    rows = read_csv(lms.download_sheet(A), "utf-8-sig")
    cells = [[cell.replace(" - ", " \N{EN DASH} ") for cell in row.values()] for row in rows]
    path = write_csv(tmp_path / "edited.csv", [row[::-1] for row in [list(rows[0]), *cells]])
    worksheet, expected = read_worksheet(path), download_worksheet(lms)[0]
    assert [person[1:] for person in worksheet.people] == [person[1:] for person in expected.people]
    assert worksheet.parse_row(worksheet.people[0], *worksheet.list_columns()).may_be_on_time


def test_a_worksheet_in_another_language_is_read_by_position(tmp_path):
    (path := tmp_path / "Bewertungen.csv").write_text(
        "ID,Vollständiger Name,Postfach,Status,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet\n"
        'Teilnehmer/in71,Wei Li,w@example.org,Abgegeben,,"16,00",Ja,'
        '"Montag, 2. März 2020, 14:05",-\n'
        'Teilnehmer/in72,Wei Li,v@example.org,Keine,,"16,00",Ja,-,-\n',
        "utf-8-sig",
    )
    worksheet = read_worksheet(path, "Europe/Berlin")
    (person,), (column,) = worksheet.find_submitters("71", "Wei Li"), worksheet.list_columns()
    assert (person.email, column.max_score) == ("w@example.org", 16)
    assert worksheet.parse_row(person, column).submitted_at == datetime(2020, 3, 2, 14, 5)
    assert worksheet.find_submitters("71", "Ming Wang") == []
    assert worksheet.format_upload(column, {2: 10.5}).decode().splitlines() == [
        "ID,Vollständiger Name,Bewertung,Bestwertung,Bewertet",
        'Teilnehmer/in71,Wei Li,10.5,"16,00",2020-03-02T14:05:00+01:00',
    ]
