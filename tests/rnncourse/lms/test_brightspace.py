"""Brightspace's downloads and class lists, and an unsupported download, with a synthetic class."""

from datetime import datetime

import pytest

from rnncourse.lms.adapters.brightspace import ADAPTER
from rnncourse.lms.download_archive import DownloadError
from rnncourse.roster.table_reader import TableError
from support.cli_runner import LSTM_MISTAKE, A
from support.lms_commands import read_people, run_export, run_import
from support.lms_simulators import write_csv, write_zip

CLASS_LIST = [
    ["OrgDefinedId", "Username", "Last Name", "First Name", "End-of-Line Indicator"],
    ["#00123", "#wli", "Synthetic", "Wei", "#"],
]


@pytest.mark.slow
@pytest.mark.parametrize("separator", ["/", " - "], ids=["directories", "flat"])
def test_attempts_belong_to_their_user_id_and_the_latest_counts(cli, tmp_path, separator):
    correct, incorrect = cli.build_notebook(), cli.build_notebook(mistakes=[LSTM_MISTAKE])
    attempts = {
        "123456-78901 - Synthetic Li - Jan 5, 2026 1159 PM": correct,
        "123456-78901 - Synthetic Li - Jan 5, 2026 905 PM": incorrect,
        "123457-78901 - Synthetic Li - Jan 6, 2026 1205 AM": incorrect,
    }
    files = {f"{name}{separator}{A} - Copy.ipynb": data for name, data in attempts.items()}
    path = write_zip(tmp_path / "download.zip", files | {"index.html": "<table></table>"})
    cli("due", A, "2026-01-05 23:59 UTC")
    cli("due --zone UTC")
    output = cli("grade", A, "--from", path)
    assert "3 attempts from Brightspace" in output and "index.html" not in output
    assert {
        key: (float(row["score"]), row["timestamp"]) for key, row in cli.export_rows().items()
    } == {
        "brightspace-123456": (12, "2026-01-05 23:59:00"),
        "brightspace-123457": (10.5, "2026-01-06 00:05:00"),
    }


@pytest.mark.slow  # dateparser loads its locales
@pytest.mark.parametrize(
    "time",
    [
        "Jan 5, 2026 905 PM",
        "Jan 5, 2026 0905 PM",
        "Jan 5, 2026 9_05 PM",
        "05 January, 2026 2105",
        "5 januari 2026 21:05",
        "5 janv. 2026 21 h 05",
        "2026-01-05 2105",
    ],
)
def test_the_time_is_parsed_in_each_locales_format(time):
    files = {f"12-34 - Synthetic - Li - {time}/a.ipynb": None}
    (file,) = ADAPTER.parse_download(files, A, None).values()
    assert (file.submitter_id, file.submitter_name) == ("12", "Synthetic - Li")
    assert file.local_time == datetime(2026, 1, 5, 21, 5)


@pytest.mark.slow
def test_an_ambiguous_download_and_an_export_are_refused(cli, tmp_path):
    before = cli.take_snapshot()
    names_by_cause = {
        "'01-05-2026 2105'": ["12-34 - Synthetic - 01-05-2026 2105"],
        "34, 35": [f"12-{number} - Synthetic - Jan 5, 2026 905 PM" for number in (34, 35)],
    }
    for cause, names in names_by_cause.items():
        files = {f"{name}/a.ipynb": cli.build_notebook() for name in names}
        with pytest.raises(DownloadError, match=f"Brightspace.*{cause}"):
            run_import(cli, write_zip(tmp_path / "download.zip", files))
    with pytest.raises(TableError, match="Brightspace's gradebook"):
        run_export(cli, write_csv(tmp_path / "grades-export.csv", CLASS_LIST))
    assert cli.take_snapshot() == before


@pytest.mark.slow
def test_attempts_in_an_unsupported_format_do_not_become_students(cli, tmp_path):
    before = cli.take_snapshot()
    files = {
        f"HW4_zoe_attempt_2030-03-0{day}-23-58-01/a.ipynb": cli.build_notebook() for day in (1, 2)
    }
    with pytest.raises(DownloadError, match="contains a timestamp"):
        run_import(cli, write_zip(tmp_path / "download.zip", files))
    assert cli.take_snapshot() == before


def test_the_hash_prefix_is_not_part_of_an_id(tmp_path):
    (person,) = read_people(write_csv(tmp_path / "class.csv", CLASS_LIST))
    assert person.ids == [("own", "wli"), ("own", "00123")]
