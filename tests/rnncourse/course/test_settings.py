"""The keys of rnncourse.json are a stored format, whatever the attributes are called."""

import json

import pytest

from rnncourse.course.settings import CourseSettings, SettingsFileError

STORED = {
    "format": 1,
    "site": "https://example.org/rnn",
    "zone": "Europe/Berlin",
    "shipped": {"04_lstm": "abc"},
    "penalty": {"04_lstm": False},
}


def test_format_1_round_trips_with_its_own_keys(tmp_path):
    (path := tmp_path / "rnncourse.json").write_text(json.dumps(STORED))
    settings = CourseSettings.read_file(tmp_path)
    assert (settings.site_url, settings.time_zone) == (STORED["site"], STORED["zone"])
    assert (settings.notebook_digests, settings.penalty_exports) == (
        STORED["shipped"],
        STORED["penalty"],
    )
    path.unlink()
    settings.write_file(tmp_path)
    assert json.loads(path.read_text()) == STORED


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": 2}', '{"format": 1, "zoen": "UTC"}'])
def test_a_damaged_or_newer_file_is_refused(tmp_path, text):
    (tmp_path / "rnncourse.json").write_text(text)
    with pytest.raises(SettingsFileError):
        CourseSettings.read_file(tmp_path)
