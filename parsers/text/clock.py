"""Times and dates as tools print them in any locale."""

import re
import unicodedata
from datetime import UTC, datetime

DAY = 86400.0

_AFTERNOON = r"[Pp]\.? ?[Mm]\.?|下午|午後|오후"
HALF_OF_DAY = rf"[Aa]\.? ?[Mm]\.?|上午|午前|오전|{_AFTERNOON}"
_TIME = re.compile(
    rf"\s*(?:(?P<before>{HALF_OF_DAY})\s*)?(?P<h>\d{{1,2}})\s?[:.时時시]\s?(?P<m>\d\d)"
    r"(?:\s?[:.分분]\s?(?P<s>\d\d(?:[.,]\d+)?)[秒초]?)?"
    rf"(?:\s*(?P<after>{HALF_OF_DAY})(?![A-Za-z]))?"
)
# English, then German, French, Spanish, Italian, Portuguese, Dutch and Russian where they differ.
_MONTHS = (
    "jan ene gen янв",
    "feb fev фев",
    "mar mrz mrt мар",
    "apr avr abr апр",
    "may mai mag mei мая маи",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug aou ago авг",
    "sep set сен",
    "oct okt ott out окт",
    "nov ноя",
    "dec dez dic дек",
)
# Only names that mean one offset. CST, IST and BST each mean several.
_ZONE_HOURS = {
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
    "MESZ": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "HKT": 8,
    "SGT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}
_STAMP_TIME = re.compile(
    rf"(?:(?:{HALF_OF_DAY})\s*)?(?<![\d:])\d{{1,2}}\s?[:时時시]\s?\d\d\s?[:分분]\s?\d\d(?:[.,]\d+)?[秒초]?"
    rf"(?:\s*(?:{HALF_OF_DAY})(?![A-Za-z]))?"
)
_OFFSET = re.compile(r"\s*(?:UTC|GMT)?([-+])(\d\d):?(\d\d)?(?!\d)")
_EPOCH = re.compile(r"1\d{9}(?:\.\d+)?")
_LONGEST_STAMP = 64
_TOO_MANY_FIGURES = re.compile(r"(?:\D*+\d++){10}")  # a date has three, a time four, a zone two


def split_time(line: str) -> tuple[float, str] | None:
    """The time that starts a line, in seconds from midnight, and the rest of the line."""
    match = _TIME.match(line)
    # Without seconds only a colon will do: 12.50 is a number.
    if not match or (match["s"] is None and ":" not in match[0]):
        return None
    hour, minute = int(match["h"]), int(match["m"])
    second = float((match["s"] or "0").replace(",", "."))
    if (half := match["before"] or match["after"]) and hour <= 12:
        hour = hour % 12 + (12 if re.fullmatch(_AFTERNOON, half) else 0)
    if hour > 24 or minute > 59 or second >= 61:
        return None
    return hour * 3600 + minute * 60 + second, line[match.end() :]


def time_of_day(text: str) -> float | None:
    """Seconds from midnight for 22:00:02, 10:00:02 PM, 22.00.02 or 22时00分02秒."""
    found = split_time(text)
    return found[0] if found and not found[1].strip() else None


def _midnight(year: int, month: int, day: int) -> float | None:
    if year < 100:
        year += 2000 if year < 70 else 1900
    try:
        return datetime(year, month, day, tzinfo=UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _month(word: str) -> int | None:
    letters = unicodedata.normalize("NFD", word.lower())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    for number, names in enumerate(_MONTHS, start=1):
        if plain.startswith(tuple(names.split())):
            return number
    return None


def possible_days(text: str) -> list[float]:
    """The Unix time of each midnight that a date could mean: 03/04/2026 gives two, US first."""
    digits = re.findall(r"\d+", text)
    if any(len(part) > 4 for part in digits):
        return []
    parts = [int(part) for part in digits]
    # The last month-like word wins: "mar" is also Tuesday in French, Spanish and Italian.
    months = [month for word in re.findall(r"[^\W\d_]{3,}", text) if (month := _month(word))]
    if months and len(parts) == 2:
        day, year = reversed(parts) if len(digits[0]) == 4 else parts
        orders = [(year, months[-1], day)]
    elif len(parts) != 3:
        return []
    elif len(digits[0]) == 4:
        orders = [(parts[0], parts[1], parts[2])]
    elif re.search(r"\d\.\d", text):
        orders = [(parts[2], parts[1], parts[0])]
    else:
        orders = [(parts[2], parts[0], parts[1]), (parts[2], parts[1], parts[0])]
    days = (_midnight(*order) for order in orders)
    return list(dict.fromkeys(day for day in days if day is not None))


def day_start(text: str) -> float | None:
    """The Unix time of a date's midnight. None if it is no date, or could be either of two."""
    days = possible_days(text)
    return days[0] if len(days) == 1 else None


def timestamp(text: str) -> float | None:
    """Unix time from a line that holds only a date and time, as `date` prints in any form.

    A stamp with no zone is read as UTC. None if the line is anything else, or ambiguous.
    """
    text = text.strip()
    if _EPOCH.fullmatch(text):
        return float(text)
    is_row = len(text) > _LONGEST_STAMP or _TOO_MANY_FIGURES.match(text)
    match = None if is_row else _STAMP_TIME.search(text)
    if not match or (seconds := time_of_day(match[0])) is None:
        return None
    before, after = text[: match.start()], text[match.end() :]
    if offset := _OFFSET.match(after):
        sign = -1 if offset[1] == "-" else 1
        seconds -= sign * (int(offset[2]) * 3600 + int(offset[3] or 0) * 60)
        after = after[offset.end() :]
    else:
        seconds -= 3600 * next((_ZONE_HOURS[w] for w in after.split() if w in _ZONE_HOURS), 0)
    rest = f"{before} {after}"
    # A weekday, a month, a zone and a filler word or two; more than that is a sentence.
    if len(re.findall(r"[A-Za-z]{2,}", rest)) > 5 or re.search(r"[=:|\"]", rest):
        return None
    day = day_start(rest)
    return None if day is None else day + seconds
