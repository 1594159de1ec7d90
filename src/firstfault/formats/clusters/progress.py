"""What a run was doing when it was stopped or its log ended: the last step, its time and the gap."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, takewhile

from msgspec import Struct

from firstfault.logs.lines import Line
from firstfault.patterns import Pattern
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.reader import Reader
from firstfault.redact import cut

_LINES_SEARCHED = 1_000
_STEPS_COMPARED = 30
_BAR_CHARACTERS = 400  # at the end of a line
_NEAR_THE_END = 300  # lines
_STOP_WORDS = (
    "Killed", "job killed", "Terminated", "terminated after", "SIGKILL", "SIGTERM", "SIGXCPU",
    "time limit", "TIME LIMIT", "inactivity limit", "timed out", "TIMED OUT", "exceeded the maximum",
    "No output has been received", "took longer than", " death signal", "exited with 124",
)  # fmt: skip
_STOPS_DESCRIBED = 4
_DAY, _HALF_HOUR = 86_400, 1_800

_BAR = Pattern(
    r"(?P<value>\d{1,12})(?:/(?P<total>\d{1,12}) |it )\[(?P<elapsed>[\d:]{4,12})"
    r"(?:<(?:(?P<left>[\d:]{4,12})|\?))?, "
)
COUNTER = Pattern(
    r"(?i)(?:\b|_)(?P<unit>(?:time ?)?step|epoch|iter(?:ation)?|round|batch|episode|frame|cycle|generation"
    r"|trial|update|sweep|chunk|hour)['\"]?[ :=#\[]{1,8}(?P<value>\d{1,12})(?:\.0+)?"
    r"(?: ?(?:/|of) ?(?P<total>\d{1,12}))?(?:[^\w.]|\.(?:\s|$)|$)"
)
_NOTICE = Pattern(
    r"\s*(?:\d+: +)?(?:srun|slurm[\w.\[\]-]*|=>> PBS): |.*(?:closing signal SIG|Killing subprocess)|[-=]{20}"
    r"|\s*(?:(?:time|host|rank) +: |\[\d+\]:$)"
)
_CLOCK = Pattern(
    r"(?:(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T _])?"
    r"(?P<clock>(?P<hour>[0-2]\d):(?P<minute>[0-5]\d):(?P<second>[0-6]\d(?:[.,]\d{1,9})?))"
)


class _Time(Struct, frozen=True):
    seconds: float  # since midnight
    day: int | None
    clock: str


class _Step(Struct, frozen=True):
    line: Line
    value: int
    total: str | None


class _LastStop:
    line: int | None = None


def add_progress(finding: Finding, cursor: Cursor, ended: str | None = None) -> Finding:
    """Give the stop on the cursor's line its notes, and the fact "progress": advancing, silent or unknown.

    `ended` is the time that the line states. Each node announces a stop, so only the first is described.
    """
    stop = cursor.state(_LastStop)
    last, stop.line = stop.line, finding.line
    finding.facts["progress"] = "unknown"
    if last is None or finding.line - last > _NEAR_THE_END:
        notes, finding.facts["progress"] = _describe(_before(cursor), cursor.line, ended)
        finding.notes += notes
    return finding


def _before(cursor: Cursor) -> list[Line]:
    """Nearest first. A notice is often glued to the progress bar that was being drawn."""
    lines = list(islice(cursor.behind(own=False), _LINES_SEARCHED))
    own = cursor.as_printed(_BAR_CHARACTERS)
    return [Line(cursor.line.number, own), *lines] if _BAR.search(own) else lines


def _describe(before: list[Line], end: Line | None, ended: str | None) -> tuple[list[str], str]:
    before = [line for line in before if line.text and not _NOTICE.match(line.text)]
    if not before:
        return [], "unknown"
    steps, unit = _last_steps(before)
    for line in before[:20]:
        if steps and line.number < steps[0].line.number:
            break
        if note := _describe_bar(line):
            return [note], "unknown"
    stop = _time(ended or (end.time if end else None))
    if not steps:
        return _describe_last_line(before[0], stop if ended is None else None), "unknown"
    last = steps[0]
    when = _time_of(last.line)
    note = f"The last progress was {unit} {last.value:,}" + (f" of {int(last.total):,}" if last.total else "")
    note += f", on line {last.line.number}" + (f" at {when.clock}." if when else ".")
    intervals = sorted(_intervals(steps))
    if not (when and stop and intervals):
        return [note], "unknown"
    latest = next(filter(None, map(_time_of, before)))
    verdict, state = _judge(_between(when, stop), intervals, _between(latest, stop), one_clock=ended is None)
    return [note, verdict] if verdict else [note], state


def _judge(gap: float, intervals: list[float], quiet: float, one_clock: bool) -> tuple[str | None, str]:
    usual = intervals[len(intervals) // 2]
    allowed = max(5 * usual, 2 * intervals[-1], 60)
    pace = (
        f"progress was usually printed every {_span(usual)}" if usual >= 0.5 else "progress came every second"
    )
    if -1 <= gap <= allowed:
        return f"It was still advancing: it was stopped {_span(max(gap, 0))} later, and {pace}.", "advancing"
    if gap < 0:
        return None, "unknown"
    # A scheduler's clock and a program's can be in different time zones.
    if not one_clock and gap < 15 * 3600 and (gap + 1) % _HALF_HOUR <= min(allowed, 300):
        return f"The stop is stamped {_span(gap)} later, which may be only a time zone; {pace}.", "unknown"
    if quiet <= allowed:
        return f"It printed other lines but no progress for the last {_span(gap)}; {pace}.", "unknown"
    return f"It had gone silent: no progress for the last {_span(gap)}, though {pace}.", "silent"


def _describe_bar(line: Line) -> str | None:
    bars = list(_BAR.finditer(line.text[-_BAR_CHARACTERS:]))
    if not bars or (bar := bars[-1])["value"] == bar["total"]:
        return None
    total = f" of {int(bar['total']):,}" if bar["total"] else ""
    left = f", with about {bar['left']} to go" if bar["left"] else ""
    return (
        f"The progress bar on line {line.number} stood at {int(bar['value']):,}{total}"
        f" after {bar['elapsed']}{left}."
    )


def _describe_last_line(line: Line, stop: _Time | None) -> list[str]:
    when = _time(line.time)
    gap = f", {_span(_between(when, stop))} earlier" if when and stop and _between(when, stop) >= 1 else ""
    text = line.text.strip()
    return [f"The last output was line {line.number}{gap}: {cut(text, 100)}{'…' if len(text) > 100 else ''}"]


def _last_steps(before: Iterable[Line]) -> tuple[list[_Step], str]:
    """The latest counter that rose at least twice, last value first."""
    by_unit: dict[str, list[_Step]] = {}
    for line in before:
        for found in islice(COUNTER.finditer(line.text[:300]), 3):
            steps = by_unit.setdefault(found["unit"].lower(), [])
            if not steps or steps[-1].value != int(found["value"]):
                steps.append(_Step(line, int(found["value"]), found["total"]))
        if any(len(steps) >= _STEPS_COMPARED for steps in by_unit.values()):
            break
    rising = [
        (steps, unit)
        for unit, steps in by_unit.items()
        if len(steps) >= 3
        and 4 * sum(later.value > earlier.value for later, earlier in pairwise(steps)) >= 3 * (len(steps) - 1)
    ]
    return max(rising, key=lambda entry: (entry[0][0].line.number, len(entry[0])), default=([], ""))


def _intervals(steps: list[_Step]) -> Iterator[float]:
    for later, earlier in pairwise(_time_of(step.line) for step in steps):
        if later and earlier and (seconds := _between(earlier, later)) >= 0:
            yield seconds


def _time_of(line: Line) -> _Time | None:
    return _time(line.time or line.text[:32])


def _time(text: str | None) -> _Time | None:
    if not text or not (found := _CLOCK.search(text)):
        return None
    day = None
    if found["year"]:
        from datetime import date

        try:
            day = date(int(found["year"]), int(found["month"]), int(found["day"])).toordinal()
        except ValueError:
            return None
    seconds = int(found["hour"]) * 3600 + int(found["minute"]) * 60 + float(found["second"].replace(",", "."))
    return _Time(seconds, day, found["clock"][:8])


def _between(earlier: _Time, later: _Time) -> float:
    seconds = later.seconds - earlier.seconds
    if earlier.day and later.day:
        return seconds + (later.day - earlier.day) * _DAY
    return seconds + _DAY if seconds < -_DAY / 2 else seconds


def _span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return " ".join([f"{minutes} min"] * bool(minutes) + [f"{rest} s"] * bool(rest or not minutes))


def _read_end(cursor: Cursor) -> Iterator[Mark]:
    """Describe the work before each late line that may tell of a stop, and a log that just breaks off."""
    span = (cursor.line.number - _NEAR_THE_END, cursor.line.number)
    late = takewhile(lambda line: line.number >= span[0], cursor.behind_holding(*_STOP_WORDS))
    stops = [*reversed(list(late))][:_STOPS_DESCRIBED]
    stops += [cursor.line] * any(map(cursor.line.text.__contains__, _STOP_WORDS))
    lines = [cursor.line, *islice(cursor.behind(own=False), _LINES_SEARCHED)] if stops else []
    for stop in stops:
        before = [line for line in lines if line.number < stop.number]
        if _BAR.search(stop.text[-_BAR_CHARACTERS:]):
            before.insert(0, stop)
        notes, state = _describe(before, stop, None)
        yield cursor.mark("progress", line=stop.number, span=span, text="\n".join(notes), value=state)
    for note in _describe_break(cursor):
        cursor.note(note)


def _describe_break(cursor: Cursor) -> list[str]:
    last = [line for line in (cursor.line, *islice(cursor.behind(own=False), 4)) if line.text][:2]
    if last and (bar := _describe_bar(last[0])):
        return [f"The log ends in mid-progress. {bar}"]
    if not any(COUNTER.search(line.text[:300]) for line in last):
        return []
    before = [cursor.line, *islice(cursor.behind(own=False), _LINES_SEARCHED)]
    steps, _ = _last_steps(before)
    if not steps or steps[0].line.number < last[-1].number:
        return []
    if steps[0].total and steps[0].value + 1 >= int(steps[0].total):  # counters may start at 0
        return []
    note = _describe(before, None, None)[0][0]
    if intervals := sorted(_intervals(steps)):
        note += f" Progress was usually printed every {_span(max(intervals[len(intervals) // 2], 1))}."
    return [f"The log ends {'in mid-progress' if steps[0].total else 'with no closing message'}. {note}"]


READERS = [
    Reader(
        name="progress",
        about="Step counters and progress bars, to say what a stopped run was doing",
        link="https://github.com/tqdm/tqdm",
        triggers=(),
        start=Pattern(""),
        read=_read_end,
        priority=900,
    )
]
