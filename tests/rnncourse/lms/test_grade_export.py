"""`export --into`: the column, the grades and the feedback files, for a synthetic class."""

import csv
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from copy import deepcopy

import nbformat
import pytest

from rnncourse.gradebook.repository import GradeRepository
from rnncourse.lms.adapter_discovery import parse_grade_sheet
from rnncourse.lms.column_selection import select_column
from rnncourse.lms.export_policy import ExportPolicy, SkipReason
from rnncourse.lms.grade_export import plan_export
from rnncourse.lms.notices import NoticeKind
from rnncourse.lms.roster_import import read_lms_table
from rnncourse.roster.table_reader import TableError, parse_number
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, A, B, CourseCli
from support.helpers import append_config, open_gradebook
from support.lms_commands import (
    export_and_upload,
    get_export_counts,
    get_skip_reasons,
    list_values,
    open_course,
    run_export,
    upload_feedback,
)
from support.lms_simulators import DUE, LATE, SIMULATORS, Blackboard, Canvas, Moodle, read_csv
from support.table_variants import write_variants

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def graded_template(short_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("graded")
    cli = CourseCli(shutil.copytree(short_course, directory / "rnn 101"))
    lms = Canvas(directory, MAX_SCORES)
    lms.submit(A, "zoe", cli.build_notebook())
    cli.import_download(lms)
    return cli, lms


@pytest.fixture
def graded(graded_template, tmp_path):
    """A course in which zoe's submission has 12 of 16 points, and the Canvas that it came from."""
    cli, lms = graded_template
    lms = deepcopy(lms)
    lms.directory = tmp_path
    return CourseCli(shutil.copytree(cli.course, tmp_path / "rnn 101")), lms


def set_extra_credit(cli, student_id, points):
    with open_gradebook(cli.course) as gradebook:
        gradebook.find_grade("test_lstm_step", A, A, student_id).extra_credit = points
        gradebook.db.commit()


def dump_gradebook(cli):
    with closing(sqlite3.connect(cli.course / "gradebook.db")) as connection:
        return list(connection.iterdump())


def test_parsing_a_sheet_and_planning_its_export_write_nothing(graded):
    cli, lms = graded
    lms.students = [*lms.students, lms.students[0]._replace(login="new", number="9", canvas_id=99)]
    before = dump_gradebook(cli)
    with open_course(cli) as (course, gradebook):
        sheet = parse_grade_sheet(read_lms_table(lms.download_sheet()), A)
        column = select_column(gradebook, sheet, None)
        rows = {person.ids[0][1]: sheet.parse_row(person, column) for person in sheet.people}
        policy = ExportPolicy(sheet.adapter, column.max_score, sheet_saved_at=0)
        decisions = plan_export(course, GradeRepository(gradebook, A), policy, rows)
        assert "new" in rows
        assert [decision.new_score for decision in decisions if not decision.skip_reason] == [12]
        gradebook.db.commit()
    assert dump_gradebook(cli) == before


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_sheet_gives_the_same_grades_however_it_was_saved(cli, tmp_path, simulator):
    lms = simulator(tmp_path, {A: 8})
    cli("due", A, DUE)
    for login in ("wli", "w_li2", "eq", "zoe", "ming"):
        lms.submit(A, login, cli.build_notebook(mistakes=[LSTM_MISTAKE] * (login == "wli")))
    cli.import_download(lms)
    lms.grades[A] = {"zoe": "5.50", "ming": "EX" if simulator is Canvas else "6.00"}
    encoding, delimiter = ("utf-16", "\t") if simulator is Blackboard else ("utf-8-sig", ",")
    text = lms.download_sheet(A).read_bytes().decode(encoding)
    for path in write_variants(tmp_path, list(csv.reader(io.StringIO(text), delimiter=delimiter))):
        notices = run_export(cli, path, output_path=tmp_path / "upload", scale=True)
        upload = read_lms_table(tmp_path / "upload")
        position = upload.find_column("Grade") or -1
        assert [parse_number(row[position]) for row in upload.rows.values()] == [5.25, 6, 6]
        zoe_id = "00125" if simulator is Moodle else "zoe"
        assert get_skip_reasons(notices)[zoe_id] is SkipReason.FOREIGN_GRADE
        assert not any(cell.startswith("=") for row in upload.rows.values() for cell in row)
    assert len(cli.export_scores()) == 5


def test_the_column_is_never_guessed_and_is_remembered(graded):
    cli, lms = graded
    lms.format_title = lambda name: "Homework D" if name == A else "LSTM quiz 4"
    with pytest.raises(TableError, match=r"'Homework D' \(id 7004\)"):
        run_export(cli, lms.download_sheet())
    cli.upload_grades(lms, A, "--column", "homework d")
    assert list(read_csv(cli.course / f"{A}-upload.csv")[0])[5:] == ["Homework D (7004)"]
    assert get_export_counts(export_and_upload(cli, lms)) == (0, 1)


def test_one_column_never_gets_two_assignments_grades(graded):
    cli, lms = graded
    export_and_upload(cli, lms)
    lms.submit(B, "ming", cli.build_notebook(B))
    cli.import_download(lms, B)
    with pytest.raises(TableError, match=f"has the grades of {A}"):
        run_export(cli, lms.download_sheet(), B, scale=True, column="7004")
    export_and_upload(cli, lms, B)
    assert (lms.get_scores(A), lms.get_scores(B)) == ({"zoe": 12}, {"ming": 13})


def test_excused_and_unassigned_students_are_neither_missing_nor_overwritten(graded):
    cli, lms = graded
    for text, reason in ("EX", SkipReason.EXCUSED), ("N/A", SkipReason.UNAVAILABLE):
        lms.grades[A] = {"zoe": text, "ming": text}  # only zoe has a submission
        for overwrite in (), ("all",):
            notices = run_export(cli, lms.download_sheet(), overwrite=overwrite)
            assert get_skip_reasons(notices) == {"zoe": reason, "ming": reason}
            assert list_values(notices, NoticeKind.NO_SUBMISSIONS, "student_count") == [3]
            assert read_csv(cli.course / f"{A}-upload.csv") == []


def test_a_late_submission_from_outside_canvas_needs_a_penalty_option(graded):
    cli, lms = graded
    (directory := cli.course / f"submitted/ming/{A}").mkdir(parents=True)
    (directory / "a.ipynb").write_bytes(cli.build_notebook())
    (directory / "timestamp.txt").write_text(f"{LATE} America/New_York")
    append_config(cli.course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    cli("due", A, DUE)
    cli("grade", A)
    assert get_skip_reasons(export_and_upload(cli, lms)) == {"ming": SkipReason.PENALTY_UNDECIDED}
    for option, expected in ("--penalty", 0), ("--no-penalty", 12):
        cli.upload_grades(lms, A, option)
        assert lms.get_scores(A) == {"zoe": 12, "ming": expected}
    notices = export_and_upload(cli, lms)  # the option is remembered
    assert get_export_counts(notices) == (0, 2)
    assert NoticeKind.PENALTY_DISABLED in {notice.kind for notice in notices}


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_score_over_the_maximum_is_skipped(cli, tmp_path, simulator):
    lms, is_moodle = simulator(tmp_path, MAX_SCORES), simulator is Moodle
    lms.submit(A, "zoe", cli.build_notebook())
    lms.submit(A, "wli", cli.build_notebook())
    cli.import_download(lms)
    zoe_id, wli_id = ("00125", "00123") if is_moodle else ("zoe", "wli")
    set_extra_credit(cli, zoe_id, 15)
    set_extra_credit(cli, wli_id, 4)
    reason = SkipReason.EXTRA_CREDIT_REJECTED if is_moodle else SkipReason.EXTRA_CREDIT_UNCONFIRMED
    assert get_skip_reasons(export_and_upload(cli, lms, overwrite=("all",))) == {zoe_id: reason}
    assert lms.get_scores(A) == {"wli": 16} and upload_feedback(cli, lms).keys() == {"wli"}
    cli.upload_grades(lms, A, "--allow-extra-credit")
    assert lms.get_scores(A) == {"wli": 16} | ({} if is_moodle else {"zoe": 27})
    assert get_skip_reasons(export_and_upload(cli, lms)) == ({zoe_id: reason} if is_moodle else {})


def test_a_sheet_without_a_maximum_or_of_no_lms_is_refused(cli, tmp_path):
    path = Moodle(tmp_path, MAX_SCORES).download_sheet(A)
    path.write_bytes(path.read_bytes().replace(b"Maximum grade", b"Scale"))
    with pytest.raises(TableError, match="no maximum in points"):
        run_export(cli, path)
    path.write_text("id,grade\nzoe,\n")
    with pytest.raises(TableError, match="not the grade sheet of a supported LMS"):
        run_export(cli, path)


def test_canvas_feedback_has_the_type_of_the_submitted_file(graded):
    cli, lms = graded
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.ipynb", cli.build_notebook())
    lms.submit(A, "wli", buffer.getvalue(), file="work.zip")
    notebook = cli.build_notebook(answer="<script>x</script>")
    lms.submit(A, "zoe", {"helper.py": b"", "b.ipynb": notebook})
    cli.import_download(lms)
    cli.grade_manually(A, "zoe", 1, "```\n<img src=x>")
    export_and_upload(cli, lms)
    with zipfile.ZipFile(cli.course / f"{A}-feedback.zip") as archive:
        files = {name.rpartition(".")[2]: archive.read(name) for name in archive.namelist()}
    assert files.keys() == {"zip", "ipynb"}
    assert zipfile.ZipFile(io.BytesIO(files["zip"])).namelist() == [f"{A}-feedback.html"]
    nbformat.validate(document := json.loads(files["ipynb"]))
    lines = [line for cell in document["cells"] for line in cell["source"].splitlines()]
    assert "    <img src=x>" in lines and all(line.startswith("    ") for line in lines)


def test_canvas_gets_each_comment_once_and_loses_none(cli, tmp_path):
    lms = Canvas(tmp_path, MAX_SCORES)
    for login in ("wli", "zoe", "ming"):
        lms.submit(A, login, cli.build_notebook(answer="Because."))
    cli.import_download(lms)
    complete_path = cli.course / f"{A}-feedback-all.zip"

    def export_feedback():
        run_export(cli, lms.download_sheet())
        return upload_feedback(cli, lms).keys()

    cli.grade_manually(A, "wli", 1, "First.")
    assert export_feedback() == {"wli"}
    cli.grade_manually(A, "zoe", 1, "First.")
    assert export_feedback() == {"wli", "zoe"}  # the first export was not uploaded
    assert not complete_path.exists()
    lms.upload_grades(cli.course / f"{A}-upload.csv")

    cli.grade_manually(A, "zoe", 1, "Second.")  # the same score, so no sheet can confirm its upload
    assert export_feedback() == {"zoe"}
    cli.grade_manually(A, "ming", 2)
    assert export_feedback() == {"zoe", "ming"}
    lms.upload_grades(cli.course / f"{A}-upload.csv")
    assert export_feedback() == set()
    pages = lms.upload_feedback(A, complete_path)  # for grades that were uploaded without feedback
    assert pages.keys() == {"wli", "zoe", "ming"} and "Second." in pages["zoe"]


def test_a_due_date_in_utc_sets_the_course_zone(cli):
    cli("due", A, "2030-03-01 12:00 UTC")
    assert "2030-03-02 12:00:00 UTC" in cli("due", A, "2030-03-02 12:00")
