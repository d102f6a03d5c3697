"""A synthetic class, from Moodle's downloads to what its importers do with the uploads."""

import zipfile
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from rnncourse.gradebook.deadlines import get_extensions
from rnncourse.lms.adapters.moodle.worksheet import FeedbackNoticeKind
from rnncourse.lms.export_policy import SkipReason
from rnncourse.lms.notices import NoticeKind
from rnncourse.roster.groups import GroupConflictError
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, A, backdate_file
from support.helpers import append_config, open_gradebook
from support.lms_commands import (
    export_and_upload,
    get_export_counts,
    get_skip_reasons,
    list_values,
    run_export,
    run_import,
    upload_feedback,
)
from support.lms_simulators import DUE, LATE, Moodle, read_csv
from support.moodle_formats import LANGUAGES

pytestmark = pytest.mark.slow
FUTURE = datetime(2999, 1, 1, 9)


@pytest.fixture
def lms(cli, tmp_path):
    """Moodle, for a course in which a late submission gets 0."""
    append_config(cli.course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    cli("due", A, DUE)
    return Moodle(tmp_path, MAX_SCORES)


def load_extensions(cli):
    with open_gradebook(cli.course) as gradebook:
        return get_extensions(gradebook, A)


def list_directories(zip_path):
    return sorted(name.split("/")[0] for name in zipfile.ZipFile(zip_path).namelist())


def test_each_group_receives_only_its_own_feedback(cli, lms):
    lms.groups = {"wli": "Team 1.1", "w_li2": "Team 1.1", "zoe": "Team 11", "ming": "R&D_x"}
    lms.submit(A, "wli", cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    lms.submit(A, "zoe", cli.build_notebook())
    lms.submit(A, "ming", cli.build_notebook(), LATE)
    cli.import_download(lms)
    export_and_upload(cli, lms)
    pages = upload_feedback(cli, lms)
    assert pages.keys() == lms.groups.keys()
    assert pages["wli"] == pages["w_li2"] and "For Team 1.1." in pages["wli"]
    assert "For Team 11." in pages["zoe"] and "For R&amp;D_x." in pages["ming"]
    assert lms.get_scores(A) == {"wli": 10.5, "w_li2": 10.5, "zoe": 12, "ming": 0}
    assert all(f">{score:g} of 16" in pages[login] for login, score in lms.get_scores(A).items())
    expected = list_directories(lms.download_submissions(A))
    assert list_directories(cli.course / f"{A}-feedback.zip") == expected


def test_a_submission_from_outside_moodle_is_not_shown_to_another_group(cli, lms):
    lms.groups = {"w_li2": "Team A", "wli": "Team B"}  # Team A has wli's participant id
    lms.submit(A, "w_li2", cli.build_notebook())
    (directory := cli.course / f"submitted/00123/{A}").mkdir(parents=True)
    (directory / f"{A}.ipynb").write_bytes(cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    cli.import_download(lms)
    notices = export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"w_li2": 12, "wli": 10.5}
    pages = upload_feedback(cli, lms)
    assert pages.keys() == {"w_li2"} and "12 of 16" in pages["w_li2"]
    assert list_values(notices, FeedbackNoticeKind.NOT_GROUP_SUBMISSION, "student_id") == ["00123"]


def test_groups_with_the_same_directory_name_are_refused(cli, lms):
    lms.groups = {"wli": "A_B", "zoe": "A B"}
    lms.submit(A, "wli", cli.build_notebook())
    with pytest.raises(GroupConflictError, match="'A B' or 'A_B'"):
        run_import(cli, lms.download_submissions(A), lms.download_sheet(A))


def test_the_default_group_shares_its_submission(cli, lms):
    lms.groups = {"wli": "Team A", "w_li2": "Team A", "zoe": "Team A"}
    lms.submit(A, "wli", cli.build_notebook())
    lms.submit(A, "eq", cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    cli.import_download(lms)
    output = cli.upload_grades(lms)
    assert lms.get_scores(A) == dict.fromkeys(lms.groups, 12) | {"ming": 10.5, "eq": 10.5}
    assert upload_feedback(cli, lms).keys() == lms.groups.keys()
    assert "Moodle imports no feedback for 'Default group'" in output


def test_an_override_is_an_extension(cli, lms):
    lms.overrides = {"zoe": FUTURE}
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    lms.submit(A, "wli", cli.build_notebook(), LATE)
    cli.import_download(lms)
    assert [*map(cli.export_scores().get, ["00125", "00123"])] == [12, 0]
    assert load_extensions(cli).keys() == {"00125"}
    assert "extension" in cli("bundle --solutions", A, status=1)


def test_an_extension_that_moodle_withdraws_ends_here_too(cli, lms):
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    lms.submit(A, "wli", cli.build_notebook(), LATE)
    cli.import_download(lms)
    cli("due", A, "2020-03-05", "--student", "00123")
    lms.extensions = {"zoe": FUTURE, "wli": FUTURE}
    old_sheet = backdate_file(lms.download_sheet(A), 30)
    cli.upload_grades(lms)
    assert lms.get_scores(A) == {"zoe": 12, "wli": 12}
    lms.extensions = {}
    cli.upload_grades(lms)
    assert lms.get_scores(A) == {"zoe": 0, "wli": 12}
    run_import(cli, None, old_sheet)
    assert load_extensions(cli) == {"00123": datetime(2020, 3, 6, 4, 59, 59)}


def test_a_grade_of_zero_is_uploaded_once(cli, lms):
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    cli.import_download(lms)
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 0}
    assert get_export_counts(export_and_upload(cli, lms)) == (0, 1)


@pytest.mark.parametrize(
    ("language", "server_zone", "has_course_zone"),
    [("de", "America/New_York", True), ("en", "Europe/Berlin", True), ("ur", "UTC", False)],
)
def test_a_changed_grade_is_accepted(cli, tmp_path, language, server_zone, has_course_zone):
    lms = Moodle(tmp_path, MAX_SCORES)
    lms.language, lms.server_zone = LANGUAGES[language], ZoneInfo(server_zone)
    if has_course_zone:
        cli("due --zone America/New_York")
    lms.submit(A, "zoe", cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    cli.import_download(lms)
    export_and_upload(cli, lms)
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    cli.import_download(lms)
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 12}


def test_a_grade_entered_after_the_download_is_kept(cli, lms):
    lms.submit(A, "zoe", cli.build_notebook())
    cli.import_download(lms)
    run_export(cli, lms.download_sheet(A))
    lms.grades[A]["zoe"], lms.graded_at[A]["zoe"] = "5", LATE + timedelta(days=1)
    lms.upload_grades(path := cli.course / f"{A}-upload.csv")
    assert lms.get_scores(A) == {"zoe": 5}
    assert read_csv(path)[0]["Last modified (grade)"] == "2020-03-01T23:30:00-05:00"


def test_grades_are_accepted_even_after_the_feedback(cli, lms):
    lms.submit(A, "zoe", cli.build_notebook())
    cli.import_download(lms)
    output = cli("export", A, "--into", lms.download_sheet(A))
    upload_feedback(cli, lms)
    lms.upload_grades(cli.course / f"{A}-upload.csv")
    assert lms.get_scores(A) == {"zoe": 12}
    assert "Upload the worksheet first" in output


@pytest.mark.parametrize("language", ["pt", "ko", "eu", "de"])
def test_extensions_and_locked_grades_in_other_languages(cli, lms, language):
    lms.language, lms.extensions, lms.locked = LANGUAGES[language], {"zoe": FUTURE}, {"wli"}
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    lms.submit(A, "wli", cli.build_notebook())
    cli.import_download(lms)
    assert get_skip_reasons(export_and_upload(cli, lms)) == {"00123": SkipReason.LOCKED}
    assert lms.get_scores(A) == {"zoe": 12}


def test_a_draft_is_reported(cli, lms):
    lms.drafts = {"zoe"}
    lms.submit(A, "zoe", cli.build_notebook())
    lms.submit(A, "wli", cli.build_notebook())
    import_notices = run_import(cli, lms.download_submissions(A), lms.download_sheet(A))
    cli("grade", A)
    for notices in (import_notices, export_and_upload(cli, lms)):
        assert list_values(notices, NoticeKind.DRAFT, "student_id") == ["00125"]


def test_anonymous_grading_needs_no_further_sheet(cli, lms):
    lms.is_anonymous = True
    lms.submit(A, "zoe", cli.build_notebook())
    notices = run_import(cli, lms.download_submissions(A), lms.download_sheet(A))
    kinds = {notice.kind for notice in notices}
    assert NoticeKind.ANONYMOUS_IDS in kinds and NoticeKind.UNLINKED_IDS not in kinds
    cli("grade", A)
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 12} and upload_feedback(cli, lms).keys() == {"zoe"}
    lms.is_anonymous = False
    assert get_export_counts(export_and_upload(cli, lms)) == (0, 1)
    assert cli.export_scores()["00125"] == 12


def test_a_penalty_that_moodle_contradicts_is_not_exported(cli, lms):
    lms.teacher_zone = ZoneInfo("Europe/Berlin")
    lms.submit(A, "zoe", cli.build_notebook())
    cli.import_download(lms)
    assert get_skip_reasons(export_and_upload(cli, lms)) == {"00125": SkipReason.LATENESS_DISPUTED}
    assert lms.get_scores(A) == {}
    cli("due --zone Europe/Berlin")
    cli.upload_grades(lms)
    assert lms.get_scores(A) == {"zoe": 12}

    lms.due_date = None  # only the course has one
    lms.submit(A, "wli", cli.build_notebook(), LATE)
    cli.import_download(lms)
    cli.upload_grades(lms, A, "--penalty")
    assert lms.get_scores(A) == {"zoe": 12, "wli": 0}
