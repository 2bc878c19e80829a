"""Dates as staff and downloads write them. One that can be read two ways is refused."""

import re
import zoneinfo
from datetime import datetime, timedelta, timezone, tzinfo

from dateutil import parser

EXAMPLE = "such as '2025-03-14 23:59' or '2025-03-14 23:59 America/New_York'"
ZONE = re.compile(
    r"(?P<date>.*?)(?: (?P<city>[A-Za-z]+/[\w/+-]+)"
    r"|(?<=[\dMm]) ?(?:Z|UTC|GMT)"
    r"|(?<=[\dMm]) ?(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)"
)
HAS_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]m", re.I)
# What a text leaves out shows as a difference between its readings with these two.
DEFAULTS = (datetime(2004, 1, 1, 0), datetime(2008, 3, 3, 1))


def parse_date(text: str) -> datetime:
    """A day without a time means its last second. Raises ValueError, with words for the user."""
    try:
        date, zone = _split_zone(" ".join(text.split()))
        one, other = (parser.parse(date, default=day, tzinfos=_refuse_zone) for day in DEFAULTS)
        swapped = parser.parse(date, default=DEFAULTS[0], dayfirst=True)
    except (ValueError, OverflowError, KeyError, OSError):
        raise ValueError(f"'{text[:80]}' is not a date {EXAMPLE}") from None
    if one.date() != other.date() or not 1990 < one.year < 2200 or str(one.year) not in date:
        raise ValueError(f"'{text}' lacks its year, month or day. Write a date {EXAMPLE}")
    if swapped != one and not date.startswith(str(one.year)):
        raise ValueError(f"'{text}' can be read day first or month first. Write a date {EXAMPLE}")
    if one.hour != other.hour:
        one = one.replace(hour=23, minute=59, second=59)
    return one.replace(tzinfo=zone)


def date_or_none(text: str) -> datetime | None:
    try:
        return parse_date(text)
    except ValueError:
        return None


def _split_zone(text: str) -> tuple[str, tzinfo | None]:
    """Not left to dateutil, which knows no cities and reads UTC+2 as two hours behind."""
    match = ZONE.fullmatch(text)
    if not match or (match["sign"] and not HAS_CLOCK.search(match["date"])):
        return text, None
    if match["city"]:
        return match["date"], zoneinfo.ZoneInfo(match["city"])
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    return match["date"], timezone(-offset if match["sign"] == "-" else offset)


def _refuse_zone(name: str | None, offset: int | None) -> None:
    if name or offset is not None:
        raise ValueError("an abbreviation such as CST stands for several time zones")
