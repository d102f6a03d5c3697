"""The formats that `rnncourse due` accepts, and the ambiguous ones that it refuses."""

import pytest

from rnncourse.course import date_parsing
from rnncourse.errors import RnncourseError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2030-07-01 23:59", "2030-07-01 21:59:00"),
        ("2030-01-02", "2030-01-02 22:59:59"),
        ("2030/1/2 5pm america/new_york", "2030-01-02 22:00:00"),
        ("2.1.2030 17:00", "2030-01-02 16:00:00"),
        ("25/01/2030 17:00 UTC", "2030-01-25 17:00:00"),
        ("1/25/30 17:00 +08:00", "2030-01-25 09:00:00"),
        ("2030-01-02 17:07:09 +05:30", "2030-01-02 11:37:09"),
        ("2030-01-02T17:00:00Z", "2030-01-02 17:00:00"),
        ("March 1, 2030 11:59 PM", "2030-03-01 22:59:00"),
    ],
)
def test_a_deadline_is_converted_to_utc(text, expected):
    assert str(date_parsing.parse_deadline(text, "Europe/Berlin")[0]) == expected


@pytest.mark.parametrize(
    ("text", "zone", "message"),
    [
        ("01/02/2030 12:00", "UTC", "its day or its month first"),
        ("30-03-01 12:00", "UTC", "its year first or last"),
        ("2030-13-01", "UTC", "not a day"),
        ("March 1", "UTC", "a day, a month and a year"),
        ("2030-07-01 12:00 EST", "UTC", "no time zone"),
        ("2030-07-01 12:00 Europe/Berln", None, "no time zone"),
        ("2030-07-01 12:00", None, "which time zone"),
        ("2030-03-31 02:30", "Europe/Berlin", "clocks change"),
    ],
)
def test_an_ambiguous_deadline_is_refused(text, zone, message):
    with pytest.raises(RnncourseError, match=message):
        date_parsing.parse_deadline(text, zone)
