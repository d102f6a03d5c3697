"""Canvas's file names and gradebook, with a synthetic class. docs/lms.md cites the formats."""

import zipfile

import pytest

from rnncourse.lms.adapter_discovery import parse_grade_sheet
from rnncourse.lms.adapters.canvas import ADAPTER
from rnncourse.lms.download_archive import DownloadError
from rnncourse.lms.roster_import import read_lms_table
from support.cli_runner import LSTM_MISTAKE, A
from support.lms_commands import read_people, run_export, run_import
from support.lms_simulators import read_csv, write_csv, write_zip

HEADER = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Exercise 4: LSTM (7004)"]
POINTS_ROW = ["    Points Possible", "", "", "", "", "16.00"]
HASHED_LOGIN = "3f" * 20


def build_row(user_id, login, grade=""):
    return [f"Synthetic, {login}", user_id, f"S{user_id}", login, "A", grade]


def write_sheet(directory, *rows, points_row=POINTS_ROW, header=HEADER):
    return write_csv(directory / "gradebook.csv", [header, points_row, *rows])


def read_sheet(path):
    return parse_grade_sheet(read_lms_table(path), A)


def parse_paths(*paths):
    return list(ADAPTER.parse_download(dict.fromkeys(paths), A, lambda *key: False).values())


def parse_ids(*paths):
    return [(file.submitter_id, file.attachment_id) for file in parse_paths(*paths)]


def infer_feedback_ids(file_name):
    """Return the user id and attachment id that "Re-Upload Submissions" reads in `file_name`."""
    segments = file_name.split("_")
    numbers = [segment for segment in segments if segment.isdigit()]
    return None if segments[-1].startswith("link") else (numbers[0], int(numbers[1]))


@pytest.mark.parametrize(
    "templates",
    [
        ["lab_1_{}_04_lstm.ipynb"],
        ["lab_1_{}_04_lstm.ipynb", "team_1_{}_04_lstm.ipynb"],
        ["lab_1_{}_4_lstm.ipynb", "lab_2_LATE_{}_4_lstm.ipynb"],
        ["lab_99_{}_a.ipynb", "lab_100_{}_a.ipynb"],
        ["team_2030_{}_a.ipynb", "other_{}_a.ipynb"],
        ["1_team_{}_a.ipynb", "2_{}_a.ipynb"],
        ["doe_{}_4_lstm.ipynb", "roe_{}_4_lstm.ipynb"],
        ["doe_{}_2030_lstm.ipynb", "roe_{}_2030_lstm.ipynb"],
        ["doe_{}_20301234_lstm.ipynb", "roe_{}_lstm.ipynb"],
        ["doe_{}_lstm_linked.ipynb"],
    ],
    ids=" ".join,
)
def test_numbers_in_group_and_file_names_are_not_ids(templates):
    expected = [(str(4711 + index), 98765 + index) for index in range(len(templates))]
    paths = [name.format(f"{ids[0]}_{ids[1]}") for name, ids in zip(templates, expected)]
    assert parse_ids(*paths) == expected
    files = parse_paths(*paths)
    assert [infer_feedback_ids(file.feedback_name) for file in files] == expected
    assert [file.is_late for file in files] == ["LATE" in path for path in paths]


def test_a_groups_text_entry_has_no_attachment_id():
    assert parse_ids("lab_1_4711_text.html") == [("4711", None)]


def test_two_names_for_one_user_id_are_refused():
    with pytest.raises(DownloadError, match="different names for Canvas user 4"):
        parse_ids("doe_4_2030_lstm.ipynb", "roe_4_2030_lstm.ipynb")


@pytest.mark.slow
def test_numbered_groups_get_their_own_grades_and_feedback(cli, tmp_path):
    files = {
        f"lab_1_4711_98765_{A}.ipynb": cli.build_notebook(),
        f"team_1_4712_98766_{A}.ipynb": cli.build_notebook(mistakes=[LSTM_MISTAKE]),
    }
    cli("grade", A, "--from", write_zip(tmp_path / "submissions.zip", files))
    assert cli.export_scores() == {"canvas-4711": 12, "canvas-4712": 10.5}
    run_export(cli, write_sheet(tmp_path, build_row(4711, "ann"), build_row(4712, "bo")))
    with zipfile.ZipFile(cli.course / f"{A}-feedback.zip") as archive:
        feedback = {infer_feedback_ids(name): archive.read(name) for name in archive.namelist()}
    assert feedback.keys() == {("4711", 98765), ("4712", 98766)}
    assert b"10.5 of 16" in feedback["4712", 98766]


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f"], ids=ascii)
def test_points_possible_is_found_with_any_space(tmp_path, space):
    points_row = [POINTS_ROW[0].replace(" ", space), *POINTS_ROW[1:]]
    posting_row = [""] * 5 + [f"Manual{space}Posting"]
    sheet = read_sheet(
        write_sheet(tmp_path, posting_row, build_row(1, "ann"), points_row=points_row)
    )
    assert [column.max_score for column in sheet.list_columns()] == [16]
    assert [person.first_name for person in sheet.people] == ["ann"]


@pytest.mark.parametrize("points", ["1000.00", "1,000.00", "1.000,00", "1\u00a0000,00"], ids=ascii)
def test_points_possible_may_have_grouped_digits(tmp_path, points):
    header = [*HEADER[:5], "练习 4（7004）"]
    sheet = read_sheet(write_sheet(tmp_path, points_row=[*POINTS_ROW[:5], points], header=header))
    assert [(column.id, column.max_score) for column in sheet.list_columns()] == [("7004", 1000)]


@pytest.mark.parametrize("name", ["Testteilnehmer", "prueba, Estudiante de", "测试学生"])
def test_the_translated_test_student_is_not_enrolled(tmp_path, name):
    path = write_sheet(tmp_path, build_row(1, "ann"), [name, 9, "", HASHED_LOGIN, "A", ""])
    assert [person.first_name for person in read_people(path)] == ["ann"]


def test_students_with_hashed_logins_are_enrolled(tmp_path):
    rows = [[f"Synthetic, {index}", index, "", str(index) * 40, "A", ""] for index in (1, 2)]
    assert len(read_people(write_sheet(tmp_path, *rows))) == 2


def test_a_name_that_canvas_quotes_as_a_formula_is_unquoted(tmp_path):
    (person,) = read_people(write_sheet(tmp_path, ['="=Synthetic, Ann"', *build_row(1, "ann")[1:]]))
    assert (person.last_name, person.first_name) == ("=Synthetic", "Ann")


def test_id_is_a_user_id_only_in_the_gradebook(tmp_path):
    (person,) = read_people(write_sheet(tmp_path, build_row(7, "ann")))
    assert person.ids == [("own", "ann"), ("own", "S7"), ("canvas", "7")]
    (person,) = read_people(write_csv(tmp_path / "a.csv", [["Canvas ID", "ID"], [7, 8]]))
    assert person.ids == [("own", "8"), ("canvas", "7")]


def test_the_upload_has_no_heading_that_canvas_skips_as_a_total(tmp_path):
    header = [*HEADER[:5], "Exercise 4: LSTM Final Grade (7004)"]
    sheet = read_sheet(write_sheet(tmp_path, build_row(1, "ann"), header=header))
    (path := tmp_path / "upload.csv").write_bytes(
        sheet.format_upload(*sheet.list_columns(), {3: 12})
    )
    heading = list(read_csv(path)[0])[-1]
    assert heading.endswith(" (7004)") and "Final Grade" not in heading


@pytest.mark.slow
def test_a_name_with_two_plausible_user_ids_needs_the_sheet(cli, tmp_path):
    names = ["team_2030_4711_98765_a.ipynb", "doe_4712_98766_203012_a.ipynb"]
    path = write_zip(tmp_path / "submissions.zip", dict.fromkeys(names, cli.build_notebook()))
    with pytest.raises(DownloadError, match=r"Canvas user 2030 or 4711.*--sheet"):
        run_import(cli, path)
    sheet = write_sheet(tmp_path, build_row(4711, "ann"), build_row(4712, "bo"))
    cli("grade", A, "--from", path, "--sheet", sheet)
    assert cli.export_scores() == {"ann": 12, "bo": 12}
