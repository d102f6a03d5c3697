"""Parse and format dates as people and LMSs write them. The gradebook holds naive UTC."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, available_timezones

from rnncourse.errors import RnncourseError

if TYPE_CHECKING:
    from dateparser import DateDataParser

_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4})([./-])(\d{1,2})\2(\d{1,4})(?![\d:])T?")
_TIME_OF_DAY = re.compile(r"(?<![\d:+-])\d\d?:([0-5]\d)(?!\d)")
_ZONE_SUFFIX = re.compile(r"\s+([A-Za-z]+/[\w/+-]+|UTC)$", re.IGNORECASE)
_EXAMPLE = '"2030-03-01 23:59 Europe/Berlin"'


def get_utc_now() -> datetime:
    """Return the current time in naive UTC."""
    return datetime.now(UTC).replace(tzinfo=None)


def parse_time_zone(name: str) -> ZoneInfo:
    """Return the IANA time zone `name`, in any letter case.

    Abbreviations are refused: CST is three zones, and EST has no daylight saving time.
    """
    keys = {key.lower(): key for key in available_timezones() if "/" in key or key == "UTC"}
    if name.lower() not in keys:
        raise RnncourseError(f"{name!r} is no time zone. Give one like America/New_York, or UTC.")
    return ZoneInfo(keys[name.lower()])


def require_time_zone(zone_name: str | None, reason: str) -> ZoneInfo:
    """Return the course's zone, in which an LMS's times are read. `reason` is why it is needed."""
    if not zone_name:
        raise RnncourseError(
            f"{reason}, and the LMS gives times without a zone. First say which it shows you, "
            "as in: rnncourse due --zone Europe/Berlin"
        )
    return ZoneInfo(zone_name)


def convert_to_utc(local_time: datetime, zone: tzinfo) -> datetime:
    """Convert `local_time`, in `zone` if naive, to naive UTC. If ambiguous, take the earlier."""
    return local_time.replace(tzinfo=local_time.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)


def format_time(utc_time: datetime, zone_name: str | None) -> str:
    """Return `utc_time` as text in the zone `zone_name`, or in UTC if that is None."""
    local_time = utc_time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone_name or "UTC"))
    return f"{local_time:%a %Y-%m-%d %H:%M:%S} {zone_name or 'UTC'}"


def parse_datetime(text: str) -> datetime:
    """Parse a date in any language. Without a time it means the end of that day.

    Raises ValueError, whose message continues a sentence that starts with `text`.
    """
    text = _NUMERIC_DATE.sub(_convert_to_iso_date, text[:100], 1)
    # dateparser is slow, and a class's thousands of times fall within a few hundred hours.
    if match := _TIME_OF_DAY.search(text):
        full_hour = _parse_with_dateparser(f"{text[: match.start(1)]}00{text[match.end(1) :]}")
        return full_hour.replace(minute=int(match[1]))
    return _parse_with_dateparser(text)


def parse_deadline(text: str, default_zone_name: str | None) -> tuple[datetime, str | None]:
    """Return a typed deadline in naive UTC, and its IANA time zone if `text` names one."""
    date_text, named_zone = text.strip(), None
    if match := _ZONE_SUFFIX.search(date_text):
        date_text, named_zone = date_text[: match.start()], parse_time_zone(match[1]).key
    try:
        deadline = parse_datetime(date_text)
    except ValueError as error:
        raise RnncourseError(f"{text!r} {error}. Write it like {_EXAMPLE}.") from None
    if deadline.tzinfo:
        if not re.search(r"(UTC|GMT|\dZ|[+-]\d\d?(:?\d\d)?)$", date_text, re.IGNORECASE):
            parse_time_zone(date_text.split()[-1])  # refuses an abbreviation
        return convert_to_utc(deadline, UTC), None
    if not (zone_name := named_zone or default_zone_name):
        raise RnncourseError(f"Say which time zone {text!r} is in, as in {_EXAMPLE}.")
    first, second = (deadline.replace(tzinfo=ZoneInfo(zone_name), fold=fold) for fold in (0, 1))
    if first.utcoffset() != second.utcoffset():
        raise RnncourseError(f"The clocks change at {text!r} in {zone_name}. Choose another hour.")
    return convert_to_utc(first, UTC), named_zone


@lru_cache(maxsize=4096)
def _parse_with_dateparser(text: str) -> datetime:
    result = _create_parser().get_date_data(text)
    parsed: datetime | None = result.date_obj
    if parsed is None:
        raise ValueError("is not a date with a day, a month and a year")
    if result.period == "time":
        return parsed
    return datetime.combine(parsed.date(), time(23, 59, 59), parsed.tzinfo)


def _convert_to_iso_date(match: re.Match[str]) -> str:
    """Return a match of `_NUMERIC_DATE` as year-month-day. An ambiguous order is refused."""
    first, separator, second, third = int(match[1]), match[2], int(match[3]), int(match[4])
    if len(match[1]) == 4:
        year, month, day = first, second, third
    elif separator != "." and first != second and max(first, second) <= 12:
        raise ValueError("could have its day or its month first")
    elif separator != "." and first > 12 and third <= 31:
        raise ValueError("could have its year first or last")
    else:
        year = third + 2000 * (third < 100)
        day, month = (second, first) if second > 12 else (first, second)
    try:
        return f"{date(year, month, day)} "
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


@cache
def _create_parser() -> "DateDataParser":
    from dateparser import DateDataParser  # slow to import

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "RETURN_TIME_AS_PERIOD": True}
    return DateDataParser(settings=settings | {"PREFER_LOCALE_DATE_ORDER": False})
