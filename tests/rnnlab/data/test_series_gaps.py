"""read_series refuses missing rows, and accepts every regular calendar."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from rnnlab.data import read_series
from rnnlab.errors import RnnlabError

START = datetime(2019, 12, 2)  # a Monday
DAYS = [START + timedelta(days=index) for index in range(200)]
WEEKDAYS = [day for day in DAYS if day.weekday() < 5]
MONTHS = [datetime(1997 + index // 12, index % 12 + 1, 1) for index in range(150)]
HOURS = [START + timedelta(hours=index) for index in range(100)]


def format_times(times, pattern="%Y-%m-%d"):
    return [time.strftime(pattern) for time in times]


def format_in_zone(times, zone):
    return [time.replace(tzinfo=ZoneInfo(zone)).isoformat() for time in times]


OPENING_HOURS = [day + timedelta(hours=hour) for day in WEEKDAYS for hour in range(9, 17)]
REGULAR_SERIES = {
    "daily": ("date", format_times(DAYS)),
    "daily, day first": ("date", format_times(DAYS, "%d.%m.%y")),
    "daily, as a number": ("date", format_times(DAYS, "%Y%m%d")),
    "daily, in three columns": ("year,month,day", format_times(DAYS, "%Y,%m,%d")),
    "daily, with a year column": ("year,date", format_times(DAYS, "%Y,%b %d")),
    "daily, with UTC offsets": ("date", format_in_zone(WEEKDAYS, "Europe/London")),
    "day of the year": ("year,day", format_times(DAYS, "%Y,%j")),
    "weekdays": ("date", format_times(WEEKDAYS)),
    "Sunday to Thursday": ("date", format_times(day - timedelta(1) for day in WEEKDAYS)),
    "three days a week": ("date", format_times(d for d in DAYS if d.weekday() in (0, 2, 4))),
    "every second day": ("date", format_times(DAYS[::2])),
    "weekly": ("date", format_times(START + timedelta(weeks=n) for n in range(120))),
    "ISO weeks": ("week", format_times((START + timedelta(weeks=n) for n in range(120)), "%G-W%V")),
    "monthly": ("date", format_times(MONTHS)),
    "month ends": ("date", format_times(month - timedelta(1) for month in MONTHS)),
    "monthly, day first": ("date", format_times(MONTHS, "%d/%m/%Y")),
    "monthly, month first": ("date", format_times(MONTHS, "%m/%d/%y")),
    "monthly, by name": ("month", format_times(MONTHS, "%b-%y")),
    "monthly, as a number": ("month", format_times(MONTHS, "%Y%m")),
    "monthly, in two columns": ("year,month", format_times(MONTHS, "%Y,%B")),
    "decimal years": ("year", [f"{1990 + index / 12:.3f}" for index in range(60)]),
    "quarterly": ("quarter", [f"{1990 + index // 4} Q{index % 4 + 1}" for index in range(60)]),
    "yearly": ("year", [str(year) for year in range(1950, 2010)]),
    "year ends": ("date", [f"{year}-12-31" for year in range(1950, 2010)]),
    "hourly": ("date,time", format_times(HOURS, "%Y-%m-%d,%H:%M")),
    "Unix time": ("timestamp", [str(1_600_000_000 + 600 * index) for index in range(60)]),
    "opening hours": ("time", format_in_zone(OPENING_HOURS, "America/New_York")),
    "steps": ("step", [str(10 * index) for index in range(60)]),
}


def write_series(directory, header, times):
    path = directory / "series.csv"
    rows = [f"{time},{index}.5" for index, time in enumerate(times)]
    path.write_text("\n".join([f"{header},sales", *rows]))
    return path


def test_a_gap_is_refused_with_its_lines_and_the_option_that_allows_it(tmp_path):
    days = DAYS[:20] + [day + timedelta(358) for day in DAYS[20:40]]
    path = write_series(tmp_path, "date", format_times(days))
    expected = r"359 days between line 21 \('2019-12-21'\) and line 22 .*gaps=\"join\""
    with pytest.raises(RnnlabError, match=expected):
        read_series(path)
    assert read_series(path, gaps="join").values.tolist() == [index + 0.5 for index in range(40)]
    with pytest.raises(RnnlabError, match=r"between line 22 \('2019-12-21'\) and line 21"):
        read_series(write_series(tmp_path, "date", format_times(days[::-1])))


@pytest.mark.parametrize("name", REGULAR_SERIES)
def test_a_regular_series_is_accepted_until_rows_are_removed(tmp_path, capsys, name):
    header, times = REGULAR_SERIES[name]
    values = read_series(write_series(tmp_path, header, times)).values
    assert values.tolist() == [index + 0.5 for index in range(len(times))]
    assert capsys.readouterr().out == ""
    has_holidays = name in ("weekdays", "Sunday to Thursday", "three days a week")
    removed_count = 5 if has_holidays or "offsets" in name else 1
    with pytest.raises(RnnlabError, match=r"gap .*between line 36 .* and line 37"):
        read_series(write_series(tmp_path, header, times[:35] + times[35 + removed_count :]))


def test_holidays_in_weekday_data_are_accepted_and_reported(tmp_path, capsys):
    trading_days = [day for day in format_times(WEEKDAYS) if day[5:] not in ("12-25", "01-01")]
    assert (
        len(read_series(write_series(tmp_path, "date", trading_days)).values) == len(WEEKDAYS) - 2
    )
    assert "holidays: 2, the first between line 18 ('2019-12-24')" in capsys.readouterr().out
