"""Find missing rows in a time series, allowing for weekends, holidays and opening hours."""

import numpy as np

from rnnlab.data.csv_series.date_parsing import DateFields
from rnnlab.types import Array

HOUR, DAY = 3_600, 86_400  # in seconds
YEAR = 365.25 * DAY
GAP_FACTOR = 1.5  # an interval over this multiple of the median is a gap; months differ by less
_MIN_DAYS_FOR_WEEKLY_PATTERN = 10
_WEEKDAYS = np.arange(7) < 5  # a NumPy weekmask, Monday first


def compute_timestamps(fields: DateFields) -> Array:
    """Return each row's time in seconds since 1970. `fields` maps a field's name to its values."""
    timestamps = (
        fields.get("second", 0) + 60 * fields.get("minute", 0) + HOUR * fields.get("hour", 0)
    )
    if "period" in fields and "month" not in fields:  # a quarter, month, week or day of the year
        period = fields["period"]
        period_count = next((n for n in (4, 12, 52.18) if period.max() <= np.ceil(n)), 365.25)
        return timestamps + (fields.get("year", 0) + period / period_count) * YEAR
    if "year" not in fields and "month" not in fields:
        return timestamps + DAY * fields.get("day", 0)
    month, day = fields.get("month", 1), fields.get("day", 1)
    year = fields.get("year", 2000 if np.any((month == 2) & (day == 29)) else 2001)
    months = np.asarray((year - 1970) * 12 + month - 1).astype(int).astype("datetime64[M]")
    return timestamps + DAY * (months.astype("datetime64[D]").astype(int) + day - 1)


def find_numeric_gaps(positions: Array) -> Array:
    """Return a mask over the intervals between sorted `positions` that is True at each gap."""
    intervals = np.diff(positions)
    if not intervals.any():
        return intervals > 0
    return intervals > GAP_FACTOR * np.quantile(intervals[intervals > 0], 0.5, method="lower")


def find_calendar_gaps(timestamps: Array) -> tuple[Array, Array]:
    """Return two masks over the intervals between sorted `timestamps`: gaps, and holidays.

    Days of the week and times of day at which the series never has a row are not missing. If it
    skips a day of each week, a break of less than one working week is a holiday.
    """
    intervals = np.diff(timestamps)
    is_gap = find_numeric_gaps(timestamps)
    if not is_gap.any() or (interval := np.median(intervals[intervals > 0])) >= 5 * DAY:
        return is_gap, np.zeros_like(is_gap)
    if interval >= 0.75 * DAY:  # rounded, so that a change of UTC offset moves no row's day
        days = timestamps[0] // DAY + np.round((timestamps - timestamps[0]) / DAY)
        is_day_boundary = np.ones_like(is_gap)
    else:
        days, time_of_day = np.divmod(timestamps, DAY)
        missing_seconds = np.ptp(time_of_day) + np.diff(time_of_day)  # at both ends of a night
        # In UTC, daylight saving time moves the opening hours by one hour.
        tolerance = interval / 2 + (HOUR if np.ptp(time_of_day) + interval < 20 * HOUR else 0)
        is_day_boundary = missing_seconds <= tolerance
    weekmask = np.isin(np.arange(7), (days + 3) % 7)  # day 0 is a Thursday
    has_weekly_pattern = len(np.unique(days)) >= _MIN_DAYS_FOR_WEEKLY_PATTERN
    if not has_weekly_pattern:
        weekmask |= _WEEKDAYS
    dates = days.astype(int).astype("datetime64[D]")
    working_days = np.busday_count(dates[:-1], dates[1:], weekmask=weekmask)
    is_gap &= ~(is_day_boundary & (working_days == 1))
    is_holiday = is_gap & is_day_boundary & (working_days > 1) & (working_days <= weekmask.sum())
    is_holiday &= has_weekly_pattern and not weekmask.all()
    return is_gap & ~is_holiday, is_holiday


def format_duration(seconds: float) -> str:
    """Return `seconds` in the largest unit that fits, such as "2.5 days"."""
    units = {"day": DAY, "hour": HOUR, "minute": 60}
    unit = next((name for name, length in units.items() if seconds >= length), "second")
    count = f"{seconds / units.get(unit, 1):,.1f}".removesuffix(".0")
    return f"{count} {unit}{'' if count == '1' else 's'}"
