"""A term with each LMS, from the student bundle to the uploaded grades."""

import zipfile

import pytest

from rnncourse.gradebook.status import GradeState
from rnncourse.lms.export_policy import SkipReason
from rnncourse.lms.notices import NoticeKind
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, A, B
from support.helpers import append_config
from support.lms_commands import (
    export_and_upload,
    get_export_counts,
    get_import_counts,
    get_skip_reasons,
    list_values,
    run_import,
    upload_feedback,
)
from support.lms_simulators import (
    DUE,
    LATE,
    SIMULATORS,
    STUDENTS,
    Blackboard,
    Canvas,
    Moodle,
    write_csv,
)

pytestmark = pytest.mark.slow
for_each_lms = pytest.mark.parametrize("simulator", SIMULATORS)


def configure_two_point_penalty(cli):
    (cli.course / "two.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class Two(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds):\n"
        "        return 2\n"
    )
    append_config(cli.course, "c.AssignLatePenalties.plugin_class = 'two.Two'")


@for_each_lms
def test_a_whole_term(cli, tmp_path, simulator):
    """Through the CLI, so this test also holds the wording of the most common messages."""
    lms = simulator(tmp_path, MAX_SCORES)
    configure_two_point_penalty(cli)
    penalty = 0 if simulator is Canvas else 2  # Canvas applies its own late policy
    rows = [["Username", "Email"], *([student.login, student.email] for student in STUDENTS)]
    cli("roster", write_csv(tmp_path / "roster.csv", rows))
    cli("due", A, DUE)
    cli("bundle", A)
    blank_notebook = zipfile.ZipFile(cli.course / f"{A}.zip").read(f"{A}/{A}.ipynb")
    correct, incorrect = cli.build_notebook(), cli.build_notebook(mistakes=[LSTM_MISTAKE])

    lms.submit(A, "wli", cli.build_notebook(answer="Because."))
    lms.submit(A, "w_li2", incorrect, file="mine (1).ipynb")
    lms.submit(A, "zoe", blank_notebook)
    lms.submit(A, "ming", b"%PDF-1.7", file="work.pdf")
    assert f"4 attempts from {simulator.__name__}, 4 of them new" in cli.import_download(lms)
    output = cli.upload_grades(lms)
    assert lms.get_scores(A) == {"w_li2": 10.5, "zoe": 0}
    assert "'wli' is skipped: to be marked" in output and "'ming' is skipped: not graded" in output
    assert "1 submitted nothing, and get no grade: eq" in output

    cli.grade_manually(A, "wli", 1.5, "Good, but <why>?")
    lms.submit(A, "w_li2", correct, LATE)
    lms.grades[A]["zoe"] = "5"  # a colleague's grade
    assert "1 of them new" in cli.import_download(lms)
    output = cli.upload_grades(lms)
    assert "the sheet has '5', which was not exported from here" in output
    assert f"becomes {12 - penalty}" in output and ("late, so 2" in output) == bool(penalty)
    assert lms.get_scores(A) == {"wli": 15, "w_li2": 12 - penalty, "zoe": 5}
    pages = upload_feedback(cli, lms)
    assert pages.keys() == {"wli", "w_li2"}
    assert "15 of 16" in pages["wli"] and "Good, but" in pages["wli"]
    assert f"{12 - penalty} of 16" in pages["w_li2"] and "Good, but" not in pages["w_li2"]
    stored = {path.read_bytes() for path in cli.course.glob(f"attempts/{A}/*/*/*.ipynb")}
    assert {incorrect, correct} <= stored

    lms.submit(B, "w_li2", cli.build_notebook(B))
    lms.submit(B, "wli", (cli.course / f"release/{B}/{B}.ipynb").read_bytes())
    cli.import_download(lms, B)
    cli.upload_grades(lms, B)
    assert lms.get_scores(B) == {"wli": 0, "w_li2": 13}

    cli("points", A, "memory_path=6")
    assert f"and {A} is out of 20" in cli("export", A, "--into", lms.download_sheet(A), status=1)
    lms.max_scores = MAX_SCORES | {A: 20}
    assert get_export_counts(export_and_upload(cli, lms)) == (0, 0)  # until the regrade
    cli("grade", A)
    cli.upload_grades(lms)
    assert lms.get_scores(A) == {"wli": 19, "w_li2": 16 - penalty, "zoe": 5}
    assert lms.get_scores(B) == {"wli": 0, "w_li2": 13}
    cli("due", A, "2020-03-03", "--student", "W_LI2@example.org")
    cli.upload_grades(lms, A, "--overwrite", "zoe")
    assert lms.get_scores(A) == {"wli": 19, "w_li2": 16, "zoe": 0}
    assert cli.export_scores().keys() == {"wli", "w_li2", "zoe", "ming", "eq"}


@for_each_lms
def test_grade_and_export_need_no_roster_and_keep_manual_grades(cli, tmp_path, simulator):
    lms = simulator(tmp_path, MAX_SCORES)
    for name in (A, B):
        lms.submit(name, "wli", cli.build_notebook(name, answer="So."))
        lms.submit(name, "w_li2", cli.build_notebook(name))
        cli("grade", name, "--from", lms.download_submissions(name))
        student_by_score = {score: student for student, score in cli.export_scores(name).items()}
        cli.grade_manually(name, student_by_score[GradeState.NEEDS_MANUAL_GRADE], 1)
    for name, code_score in (A, 12), (B, 13):
        export_and_upload(cli, lms, name)
        assert lms.get_scores(name) == {"wli": code_score + 2, "w_li2": code_score}
    assert len(cli.export_scores()) == 5
    assert "2 unchanged" in cli("grade", A, "--from", lms.download_submissions(A))


@for_each_lms
def test_the_last_on_time_attempt_can_count_and_an_old_download_changes_nothing(
    cli, tmp_path, simulator
):
    lms = simulator(tmp_path, MAX_SCORES)
    cli("due", A, DUE)
    lms.submit(A, "zoe", cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    old_download = lms.download_submissions(A)
    cli.import_download(lms)
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    lms.submit(A, "ming", cli.build_notebook(), LATE)
    cli.import_download(lms)
    assert get_import_counts(run_import(cli, old_download)) == (simulator.__name__, 1, 0)
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 12, "ming": 12}

    cli("grade", A, "--count", "on-time")
    notices = export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 10.5, "ming": 12}
    expected = ["zoe"] if simulator is Canvas else []
    assert list_values(notices, NoticeKind.LATER_ATTEMPT_IS_LATE, "student_id") == expected
    cli("due", A, "2020-03-02 12:00", "--student", "00125")
    assert list(get_skip_reasons(export_and_upload(cli, lms)).values()) == [SkipReason.NOT_FINAL]
    cli("grade", A)
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 12, "ming": 12}


@for_each_lms
def test_a_group_is_graded_once_for_all_its_members(cli, tmp_path, simulator):
    lms = simulator(tmp_path, MAX_SCORES)
    lms.groups = {"wli": "Team 2", "zoe": "Team 2", "ming": "Team 2"}
    group_table = write_csv(tmp_path / "groups.csv", [["username", "group"], *lms.groups.items()])
    lms.submit(A, "zoe", cli.build_notebook(mistakes=[LSTM_MISTAKE], answer="We think so."))
    cli.import_download(lms, A, *([] if simulator is Moodle else ["--groups", group_table]))
    (directory,) = cli.course.glob(f"submitted/*/{A}")
    cli.grade_manually(A, directory.parent.name, 2)

    del lms.attempts[A]["zoe"]
    lms.submit(A, "wli", cli.build_notebook(answer="We think so."), LATE)
    cli.import_download(lms)
    assert [*cli.course.glob(f"submitted/*/{A}")] == [directory]
    assert len([*cli.course.glob(f"autograded/*/{A}")]) == 1
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"wli": 16, "zoe": 16, "ming": 16}
    expected = {"wli"} if simulator is Canvas else {"wli", "zoe", "ming"}
    assert upload_feedback(cli, lms).keys() == expected


def test_a_student_who_leaves_a_group_does_not_keep_its_grade(cli, tmp_path):
    lms, logins = Blackboard(tmp_path, MAX_SCORES), ("wli", "zoe")

    def write_groups(group):
        rows = [["id", "team"], *([login, group] for login in logins)]
        return write_csv(tmp_path / "groups.csv", rows)

    lms.submit(A, "wli", cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    cli.import_download(lms, A, "--groups", write_groups("x"))
    assert [*map(cli.export_scores().get, logins)] == [12, 12]
    cli("grade", A, "--groups", write_groups(""))
    assert [*map(cli.export_scores().get, logins)] == [10.5, 12]
