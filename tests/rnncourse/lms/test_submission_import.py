"""`grade --from`: detect a download's format, match its students, and store its attempts."""

import shutil
import zipfile
from datetime import datetime

import pytest

from rnncourse.demo.synthetic_submissions import build_answered_notebook
from rnncourse.gradebook.status import GradeState
from rnncourse.lms.adapters import blackboard, canvas, moodle
from rnncourse.lms.download_archive import DownloadError
from rnncourse.lms.export_policy import SkipReason
from rnncourse.lms.notices import NoticeKind
from rnncourse.roster.table_reader import TableError
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, A, B
from support.helpers import open_gradebook, submit_notebook
from support.lms_commands import (
    export_and_upload,
    get_import_counts,
    get_skip_reasons,
    list_values,
    run_export,
    run_import,
    run_roster,
)
from support.lms_simulators import (
    DUE,
    LATE,
    SIMULATORS,
    Blackboard,
    Canvas,
    Moodle,
    write_csv,
    write_zip,
)


@pytest.mark.parametrize(
    ("module", "path", "submitter_id", "name"),
    [
        (canvas, "doejane_4711_880_04_lstm.ipynb", "4711", "04_lstm.ipynb"),
        (canvas, "doe_jrjane_LATE_4711_880_04_lstm-2.ipynb", "4711", "04_lstm-2.ipynb"),
        (canvas, "王明_4711_881_helper-1.py", "4711", "helper.py"),
        (canvas, "2_4711_880_a.zip", "4711", "a.zip"),
        (canvas, "doejane_4711_text.html", "4711", "text.html"),
        (canvas, "LATE_anon_48213_880_04_lstm.ipynb", "48213", "04_lstm.ipynb"),
        (moodle, "Jane Doe_88_assignsubmission_file/04_lstm.ipynb", "88", "04_lstm.ipynb"),
        (moodle, "Jane Doe_88_assignsubmission_file_/a/04_lstm.ipynb", "88", "a/04_lstm.ipynb"),
        (moodle, "Jane Doe_88_assignsubmission_file_04_lstm.ipynb", "88", "04_lstm.ipynb"),
        (
            blackboard,
            "HW 4_jdoe_attempt_2030-03-01-23-58-01_04_lstm.ipynb",
            "jdoe",
            "04_lstm.ipynb",
        ),
    ],
)
def test_each_lms_has_its_own_path_format(module, path, submitter_id, name):
    file = module.ADAPTER.parse_download({path: None}, A, lambda *key: False)[path]
    assert (file.submitter_id, file.name, file.is_late) == (submitter_id, name, "LATE" in path)


@pytest.mark.slow
@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_download_may_be_unpacked_or_zipped_again(cli, tmp_path, simulator):
    lms = simulator(tmp_path, MAX_SCORES)
    lms.students = [  # ming has only one name
        student._replace(first_name=".") if student.login == "ming" else student
        for student in lms.students
    ]
    lms.submit(A, "ming", cli.build_notebook())
    lms.submit(A, "w_li2", {"a.ipynb": cli.build_notebook(), "timestamp.txt": b"not a time"})
    shutil.unpack_archive(lms.download_submissions(A), directory := tmp_path / "outer/submissions")
    (directory / "notes.txt").write_text("mine")
    (directory / ".DS_Store").write_text("")
    notices = run_import(cli, directory)
    assert get_import_counts(notices) == (simulator.__name__, 2, 2)
    assert list_values(notices, NoticeKind.UNMATCHED_FILE, "path") == ["notes.txt"]
    assert next(cli.course.glob(f"attempts/{A}/unmatched/*/notes.txt")).read_text() == "mine"
    assert bool(list_values(notices, NoticeKind.UNLINKED_IDS, "lms")) == (
        simulator is not Blackboard
    )
    cli("grade", A)
    assert list(cli.export_scores().values()) == [12, 12]
    zipped_again = shutil.make_archive(tmp_path / "again", "zip", tmp_path / "outer")
    assert "0 of them new" in cli("grade", A, "--from", zipped_again)


@pytest.mark.slow
def test_a_plain_directory_is_matched_by_id_and_an_unenrolled_student_is_listed(cli, tmp_path):
    rows = [["id", "name", "email"], ["0042", "Wei Li", "a@example.org"], ["7", "Wei Li"], ["x"]]
    run_roster(cli, write_csv(tmp_path / "roster.csv", rows))
    files = {
        "42/any.ipynb": cli.build_notebook(),
        "42/timestamp.txt": "2020-01-01 10:00:00 UTC",
        f"7/{A}/{A}.ipynb": cli.build_notebook(mistakes=[LSTM_MISTAKE]),
        f"7/{B}/{B}.ipynb": b"{",
        f"Wei Li_{A}.ipynb": cli.build_notebook(),
    }
    source = write_zip(tmp_path / "all.zip", {f"week 4/{path}": files[path] for path in files})
    assert list_values(run_import(cli, source), NoticeKind.NOT_ON_ROSTER, "student_id") == [
        "Wei Li"
    ]
    cli("grade", A)
    assert cli.export_scores() == {"0042": 12, "7": 10.5, "Wei Li": 12, "x": GradeState.MISSING}
    assert cli.export_rows()["0042"]["timestamp"] == "2020-01-01 10:00:00"
    cli("roster --same 'Wei Li' x")
    assert get_import_counts(run_import(cli, source)) == ("a plain folder", 3, 0)
    assert cli.export_scores() == {"0042": 12, "7": 10.5, "x": 12}


@pytest.mark.slow
def test_merging_two_students_loses_no_submission_and_no_extra_credit(cli, tmp_path):
    lms = Canvas(tmp_path, MAX_SCORES)
    for student_id in ("zoe", "zoe2"):
        notebook = build_answered_notebook(cli.course, A, [LSTM_MISTAKE])
        submit_notebook(cli.course, student_id, A, notebook)
    lms.submit(A, "zoe", cli.build_notebook())
    cli("grade", A, "--from", lms.download_submissions(A))
    assert "in submitted/" in cli("roster --same zoe2 zoe", status=1)

    def set_extra_credit(points):
        with open_gradebook(cli.course) as gradebook:
            gradebook.find_grade("test_lstm_step", A, A, "canvas-503").extra_credit = points
            gradebook.db.commit()

    set_extra_credit(1)
    assert "has manual grades" in cli("roster --same canvas-503 zoe", status=1)
    set_extra_credit(None)
    cli("due", A, DUE)
    cli("due", A, "2020-04-01", "--student", "zoe")
    cli("due", A, "2020-05-01", "--student", "503")  # the Canvas user id
    cli("roster --same canvas-503 zoe")
    cli("grade", A)
    assert cli.export_scores() == {"zoe": 12, "zoe2": GradeState.NEEDS_MANUAL_GRADE}
    assert cli.export_rows()["zoe"]["duedate"] == "2020-05-02 03:59:59"


@pytest.mark.slow
def test_a_manual_repair_lasts_until_a_new_attempt_and_is_then_archived(cli, tmp_path):
    lms = Canvas(tmp_path, MAX_SCORES)
    lms.submit(A, "zoe", b"{")
    cli.import_download(lms)
    assert cli.export_scores()["zoe"] == GradeState.NOT_GRADED
    repaired = cli.build_notebook(mistakes=[LSTM_MISTAKE])
    (cli.course / f"submitted/zoe/{A}/{A}.ipynb").write_bytes(repaired)
    cli.import_download(lms)
    assert cli.export_scores()["zoe"] == 10.5
    lms.submit(A, "zoe", cli.build_notebook())
    cli.import_download(lms)
    assert cli.export_scores()["zoe"] == 12
    archived = cli.course.glob("originals/zoe/*/replaced-*/*")
    assert [path.read_bytes() for path in archived] == [repaired]


@pytest.mark.slow
def test_canvas_ids_never_match_student_numbers(cli, tmp_path):
    rows = [["ID", "login"], ["501", "zoe"], ["9", "wli"]]
    run_roster(cli, write_csv(tmp_path / "roster.csv", rows))
    lms = Canvas(tmp_path, MAX_SCORES)
    lms.submit(A, "wli", cli.build_notebook())
    cli("grade", A, "--from", lms.download_submissions(A))
    assert cli.export_scores() == {"501": "missing", "9": "missing", "canvas-501": 12}
    export_and_upload(cli, lms)
    assert (lms.get_scores(A), cli.export_scores()["9"]) == ({"wli": 12}, 12)


@pytest.mark.slow
def test_nbgraders_lms_user_id_is_a_canvas_id(cli, tmp_path):
    with open_gradebook(cli.course) as gradebook:
        gradebook.add_student("wei", lms_user_id="501")
    lms = Canvas(tmp_path, MAX_SCORES)
    lms.submit(A, "wli", cli.build_notebook())
    run_import(cli, lms.download_submissions(A))
    cli("roster --same 501 wei")
    assert cli("roster").split() == ["wei"]


@pytest.mark.slow
def test_an_anonymous_submission_keeps_its_grades_when_canvas_reveals_the_names(cli, tmp_path):
    lms = Canvas(tmp_path, MAX_SCORES)
    lms.submit(A, "zoe", notebook := cli.build_notebook(answer="So."))
    anonymous = write_zip(tmp_path / "anonymous.zip", {f"anon_aB3xZ_90000_{A}.ipynb": notebook})
    cli("grade", A, "--from", anonymous)
    cli.grade_manually(A, student_id := f"anon-{A}-aB3xZ", 2)
    assert get_skip_reasons(export_and_upload(cli, lms)) == {student_id: SkipReason.NOT_IN_SHEET}
    cli.import_download(lms)
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 16} and len(cli.export_scores()) == 5


@pytest.mark.slow
def test_moodles_ids_need_their_own_worksheet(cli, tmp_path):
    lms = Moodle(tmp_path, MAX_SCORES)
    for name in (A, B):
        lms.submit(name, "zoe", cli.build_notebook(name))
    before = cli.take_snapshot()
    with pytest.raises(TableError, match=f"not the worksheet of {A}"):
        run_import(cli, lms.download_submissions(A), lms.download_sheet(B))
    assert cli.take_snapshot() == before
    cli.import_download(lms)
    with pytest.raises(TableError, match=f"not the worksheet of {B}"):
        run_export(cli, lms.download_sheet(A), B)
    lms.submit(A, "zoe", cli.build_notebook(mistakes=[LSTM_MISTAKE]), LATE)
    assert get_skip_reasons(export_and_upload(cli, lms)) == {"00125": SkipReason.RESUBMITTED}
    assert lms.get_scores(A) == {}


@pytest.mark.slow
def test_local_times_need_a_time_zone_if_there_is_a_due_date(cli, tmp_path):
    lms = Blackboard(tmp_path, MAX_SCORES)
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    cli("due", A, "2020-03-02 04:59 +00:00")
    assert "due --zone" in cli.import_download(lms, status=1)
    cli("due", A, DUE)
    assert "America/New_York" in cli.import_download(lms)
    assert cli.export_rows()["zoe"]["timestamp"] == "2020-03-02 05:30:00"


@pytest.mark.slow
def test_an_invalid_download_is_refused_before_anything_is_written(cli, tmp_path):
    before, path, notebook = cli.take_snapshot(), tmp_path / "invalid.zip", cli.build_notebook()
    valid_files = {f"doe_1_2_{A}.ipynb": notebook}

    def assert_refused(source, cause):
        with pytest.raises(DownloadError, match=cause):
            run_import(cli, source)

    for cause, files in [
        ("outside the download", valid_files | {f"{tmp_path}/out.txt": ""}),
        ("another assignment's", {f"doe_1_2_{B}.ipynb": cli.build_notebook(B)}),
        ("another assignment's", {f"doe_{i}_{i}_essay.pdf": "%PDF" for i in range(1, 6)}),
        ("Blackboard, Brightspace, Canvas, Moodle", {"notes.txt": ""}),
    ]:
        assert_refused(write_zip(path, files), cause)
    intact = write_zip(path, valid_files | {"roe_3_4_a.ipynb": notebook}).read_bytes()
    for damaged in (intact[:-30], intact[:-900] + bytes(20) + intact[-880:]):
        path.write_bytes(damaged)
        assert_refused(path, "damaged")
    for directory in (".", "..", "source"):
        assert_refused(cli.course / directory, "the course's own files")
    assert "Nothing was imported" in cli("grade", A, "--from", path, status=1)
    assert cli.take_snapshot() == before and not (tmp_path / "out.txt").exists()


@pytest.mark.slow
def test_an_extension_in_moodle_is_imported(cli, tmp_path):
    lms = Moodle(tmp_path, MAX_SCORES)
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    lms.extensions = {"zoe": datetime(2999, 1, 1, 9)}
    output = cli.import_download(lms, status=1)
    assert "has an extension" in output and "due --zone" in output
    cli("due", A, DUE)
    cli.import_download(lms)
    assert cli.export_rows()["00125"]["duedate"] == "2999-01-01 14:00:00"
    assert "extension" in cli("bundle --solutions", A, status=1)


@pytest.mark.slow
def test_damage_to_an_unmatched_file_is_detected_before_anything_is_written(cli, tmp_path):
    before, path = cli.take_snapshot(), tmp_path / "download.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"doe_1_2_{A}.ipynb", cli.build_notebook())
        archive.writestr("notes.txt", "synthetic notes")
    path.write_bytes(path.read_bytes().replace(b"synthetic notes", b"SYNTHETIC NOTES"))
    with pytest.raises(DownloadError, match="damaged"):
        run_import(cli, path)
    assert cli.take_snapshot() == before
