"""Files that were saved at different times never undo a grade, or misdate or hide an attempt."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from rnncourse.lms.download_archive import DownloadError
from rnncourse.lms.export_policy import SkipReason
from rnncourse.lms.notices import NoticeKind
from rnncourse.lms.staleness import StaleSheetError
from rnncourse.roster.table_reader import TableError
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, A, backdate_file
from support.lms_commands import (
    export_and_upload,
    get_skip_reasons,
    list_values,
    run_export,
    run_import,
)
from support.lms_simulators import DUE, LATE, Blackboard, Canvas, Moodle

pytestmark = pytest.mark.slow
HOUR = 3600


def get_past_local_time(hours):
    return datetime.now(ZoneInfo("America/New_York")).replace(tzinfo=None) - timedelta(hours=hours)


@pytest.mark.parametrize("simulator", [Canvas, Blackboard])
def test_an_old_sheet_cannot_undo_a_colleagues_grade(cli, tmp_path, simulator):
    lms = simulator(tmp_path, MAX_SCORES)
    lms.submit(A, "zoe", cli.build_notebook())
    cli.import_download(lms)
    with pytest.raises(StaleSheetError, match="over an hour ago"):
        run_export(cli, backdate_file(lms.download_sheet(), 2 * HOUR))
    sheet = backdate_file(lms.download_sheet(), 600)
    with pytest.raises(TableError, match="the download itself"):
        run_export(cli, sheet, output_path=sheet)
    run_export(cli, sheet)
    with pytest.raises(StaleSheetError, match="before your last export"):
        run_export(cli, sheet)
    lms.upload_grades(cli.course / f"{A}-upload{lms.suffix}")
    assert lms.get_scores(A) == {"zoe": 12}
    lms.grades[A]["zoe"] = "5"
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"zoe": 5}


def test_a_later_worksheet_does_not_give_its_time_to_an_earlier_attempt(cli, tmp_path):
    lms = Moodle(tmp_path, MAX_SCORES)
    lms.submit(A, "ming", cli.build_notebook(), get_past_local_time(5))
    lms.submit(A, "zoe", cli.build_notebook(mistakes=[LSTM_MISTAKE]), get_past_local_time(5))
    old_download = backdate_file(lms.download_submissions(A), 3 * HOUR)
    cli("grade", A, "--from", old_download)
    lms.submit(A, "zoe", cli.build_notebook(), get_past_local_time(1))
    expected = dict.fromkeys(["00125", "00126"], SkipReason.POSSIBLY_RESUBMITTED)
    assert get_skip_reasons(export_and_upload(cli, lms)) == expected  # there is no time zone yet
    cli("due --zone America/New_York")
    run_import(cli, old_download, lms.download_sheet(A))
    assert get_skip_reasons(export_and_upload(cli, lms)) == {"00125": SkipReason.RESUBMITTED}
    assert lms.get_scores(A) == {"ming": 12}
    cli.import_download(lms)
    export_and_upload(cli, lms)
    assert lms.get_scores(A) == {"ming": 12, "zoe": 12}


def test_an_earlier_worksheet_does_not_give_its_time_to_a_late_attempt(cli, tmp_path):
    lms = Moodle(tmp_path, MAX_SCORES)
    cli("due", A, DUE)
    lms.submit(A, "zoe", cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    old_sheet = backdate_file(lms.download_sheet(A), HOUR)
    lms.submit(A, "zoe", cli.build_notebook(), LATE)
    with pytest.raises(StaleSheetError):
        run_import(cli, lms.download_submissions(A), old_sheet)
    cli("grade", A, "--from", lms.download_submissions(A))
    with pytest.raises(StaleSheetError):
        run_export(cli, old_sheet)
    export_and_upload(cli, lms)
    assert cli.export_rows()["00125"]["timestamp"] == "2020-03-02 05:30:00"


def test_attempts_without_times_keep_their_order(cli, tmp_path):
    lms, first_notebook = Moodle(tmp_path, MAX_SCORES), cli.build_notebook(mistakes=[LSTM_MISTAKE])
    downloads = []
    for hours, notebook in (5, first_notebook), (4, b"{"), (3, cli.build_notebook()):
        lms.submit(A, "zoe", notebook, get_past_local_time(hours))
        downloads.append(backdate_file(lms.download_submissions(A), hours * HOUR))
    run_import(cli, downloads[0])
    cli("grade", A, "--from", downloads[2])
    with pytest.raises(DownloadError, match="is older than"):
        run_import(cli, downloads[1])
    assert list(cli.export_scores().values()) == [12]
    lms.submit(A, "zoe", first_notebook, get_past_local_time(1))
    cli.import_download(lms)
    assert cli.export_scores()["00125"] == 10.5


@pytest.mark.parametrize("simulator", [Moodle, Blackboard])
def test_a_submission_after_the_download_is_not_reported_as_missing(cli, tmp_path, simulator):
    lms = simulator(tmp_path, MAX_SCORES)
    lms.submit(A, "zoe", b"")
    notices = export_and_upload(cli, lms)
    assert list(get_skip_reasons(notices).values()) == [SkipReason.NOT_IMPORTED]
    assert list_values(notices, NoticeKind.NO_SUBMISSIONS, "student_count") == [4]
