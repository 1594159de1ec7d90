"""Puts events in the order in which they happened, which need not be the order of printing."""

from collections.abc import Sequence

from firstfault.judge.event import Event
from firstfault.patterns import Pattern

_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_TIME = Pattern(
    r"(?:\d{4}[-/]?(?P<month>\d\d)[-/]?(?P<day>\d\d)[T _]|(?P<name>[A-Z][a-z]{2}) +(?P<date>\d\d?) )?"
    r"(?P<clock>\d\d:\d\d:\d\d)(?:[.,](?P<fraction>\d+))?(?P<zone>Z| ?[+-]\d\d:?\d\d)?"
)

Moment = tuple[int, int, str, str]


def _moment(time: str | None) -> tuple[Moment, object] | None:
    """A key that sorts, and what two times must share to be compared."""
    if not time or not (found := _TIME.search(time)):
        return None
    month = int(found["month"] or 0) or (_MONTHS.find(found["name"]) // 3 + 1 if found["name"] else 0)
    day = int(found["day"] or found["date"] or 0)
    fraction = found["fraction"] or ""
    return (month, day, found["clock"], fraction.ljust(9, "0")), (bool(day), bool(fraction), found["zone"])


def in_order(events: Sequence[Event]) -> list[Event]:
    """By their clocks if they come from several processes or files with like clocks, else as printed."""
    if len(events) < 2:
        return list(events)
    events = sorted(events, key=lambda event: event.finding.printed_early)
    if len({(event.finding.log, event.finding.process) for event in events}) < 2:
        return list(events)
    moments = [moment for event in events if (moment := _moment(event.finding.time))]
    if len(moments) < len(events) or len({form for _, form in moments}) > 1:
        return list(events)
    keys = [key for key, _ in moments]
    if max(keys)[0] - min(keys)[0] > 6:  # across a new year
        keys = [(key[0] + 12 * (key[0] < 7), *key[1:]) for key in keys]
    return [event for _, _, event in sorted(zip(keys, range(len(events)), events, strict=True))]
