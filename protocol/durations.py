"""Durations and dates as people type them."""

from .errors import BadInput

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_AGE_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))
_LONGEST_SECONDS = 365 * 86400


def parse_duration(text: str) -> int:
    """The seconds in `90s`, `30m`, `2h` or `1d`."""
    typed = text.strip().lower()
    number, unit = typed[:-1].strip(), typed[-1:]
    if unit not in _UNIT_SECONDS or not number.isdecimal() or len(number) > 10:
        raise BadInput(f"{text[:40]!r} is not a duration: write a whole number and a unit, as in 90s, 30m or 2h")
    seconds = int(number) * _UNIT_SECONDS[unit]
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise BadInput(f"the duration {text!r} must be between 1s and 365d")
    return seconds


def parse_date(text: str) -> int:
    """The Unix time of `2027-03-01` or `2027-03-01T09:00+01:00`. Without an offset it is UTC."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(text.strip())
        return max(int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), 0)
    except (ValueError, OverflowError):
        advice = "write one such as 2027-03-01 or 2027-03-01T09:00, or a duration such as 2h or 7d"
        raise BadInput(f"{text[:40]!r} is not a date: {advice}") from None


def parse_moment(text: str, now: int, *, ago: bool) -> int:
    """The Unix time of a date, or of a duration before or after `now`."""
    if text.strip()[-1:].lower() in _UNIT_SECONDS and text.strip()[:1].isdecimal():
        return now - parse_duration(text) if ago else now + parse_duration(text)
    return parse_date(text)


def spoken_duration(seconds: float) -> str:
    """Such as `1h 5s`, with fractions only below a minute."""
    if seconds < 60:
        return f"{round(seconds, 2):g}s"
    whole = round(seconds)
    parts = {"h": whole // 3600, "m": whole // 60 % 60, "s": whole % 60}
    return " ".join(f"{number}{unit}" for unit, number in parts.items() if number)


def spoken_age(seconds: int) -> str:
    """Such as `3 hours`."""
    size, unit = next((pair for pair in _AGE_UNITS if seconds >= 2 * pair[0]), (1, "second"))
    return f"{max(seconds, 0) // size} {unit}{'s' * (seconds != 1)}"
