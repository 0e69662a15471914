"""Read one time that is written in words, with its zone."""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from dateutil import parser

from recflect.core.errors import InputError

LONGEST_TIME = 100
# dateutil reads GMT+0200 as POSIX does, two hours behind. Every export means two hours ahead.
_NAME_BEFORE_OFFSET = re.compile(r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?) ?(?![AP]M)[A-Z]{2,5} ?(?=[+-]\d)")
_NAME_AFTER_OFFSET = re.compile(r"(:\d\d(?:\.\d+)?(?: ?[AP]M)? ?[+-][\d:]{1,5}) ?(?:\(.*\)|\[.*\]|[A-Z]{2,5})$")
_REGION = re.compile(r" ?\[?([A-Z][A-Za-z]+(?:/[A-Z][\w+-]+){1,2})\]?$")


def parse_zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"Unknown time zone {name!r}. Give one such as --timezone Europe/Paris") from None


class Clock:
    """Reads times. `zone` is for those that name none, or name one unclearly; such names gather in `unclear`."""

    def __init__(self, zone: str | None, year_first: bool) -> None:
        self._zone, self._year_first = parse_zone(zone) if zone else None, year_first
        self.unclear: dict[str, tzinfo] = {}

    def seconds(self, text: str) -> float | None:
        """None if the text is no time. dateutil fills in what a text lacks; two fillings show when it has done so."""
        if len(text) > LONGEST_TIME:
            return None
        text = _NAME_AFTER_OFFSET.sub(r"\1", _NAME_BEFORE_OFFSET.sub(r"\1 ", " ".join(text.split())))
        try:
            zone = self._zone or UTC
            if region := _REGION.search(text):
                text, zone = text[: region.start()], parse_zone(region[1])
            one, other = (
                parser.parse(text, default=datetime(year, 1, 1), yearfirst=self._year_first, tzinfos=self._named)
                for year in (2000, 2004)
            )
            return (one if one.tzinfo else one.replace(tzinfo=zone)).timestamp() if one == other else None
        except (ValueError, ArithmeticError, InputError):
            return None

    def _named(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None or not name:
            return None if offset is None else timezone(timedelta(seconds=offset))
        uses = _abbreviations().get(name, Counter())
        if len(uses) != 1 and self._zone:
            return self._zone
        common = [timezone(each) for each, count in uses.items() if 3 * count >= 2 * uses.total()]
        zone = common[0] if common else UTC
        if len(uses) != 1:
            self.unclear[name] = zone
        return zone


@cache
def _abbreviations() -> dict[str, Counter[timedelta]]:
    """For each abbreviation in the time zone database, how many zones mean each offset by it."""
    uses: dict[str, Counter[timedelta]] = defaultdict(Counter)
    for name in available_timezones():
        for moment in (datetime(2020, month, 15, tzinfo=ZoneInfo(name)) for month in (1, 7)):
            uses[moment.tzname() or ""][moment.utcoffset() or timedelta()] += 1
    return uses
