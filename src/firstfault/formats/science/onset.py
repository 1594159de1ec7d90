"""Where a run's numbers first went non-finite or blew up, and stayed so.

Only the lines around a NaN, before a few telling errors and at the log's end are parsed, so a healthy log
costs the same whatever its size.
"""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from math import inf, isfinite, isnan

from msgspec import Struct

from firstfault.formats.science.series import Sample, is_row, series_in
from firstfault.logs.lines import Line
from firstfault.patterns import Pattern
from firstfault.precompiled import precompiled
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Mark
from firstfault.reading.reader import Reader

_AROUND = 200  # lines on each side of a sign
_AT_END = 100
_LOOKS = 8  # in one log
_FAR_LINES = 4000  # to pass over on the way up to a table's headings or an earlier value
_BLOWN_UP = 1e4  # times the early values
_RISEN = 10
_STEADY_GROWTH = 1.5  # from one value to the next
_HISTORY = 3  # finite values that show that any other name is a quantity

_WATCHED = Pattern(
    r"(?i)loss|resid|energy|eng\b|\be_?(?:pair|pot|kin|tot)|norm\b|courant|perplexity|\bppl\b|objective|\bcost\b"
    r"|\btemp(?:erature)?\b|\bpress(?:ure)?\b|\brmse?\b|\bmse\b"
)
_TIME_STEP = Pattern(r"(?i)\b(?:dt|delta_?t|time[ _]?step size|step[ _]?size)$")
_NOT_MEASURED = Pattern(r"(?i)best|lowest|\bmin|scale|tol|limit|threshold|clip|max_|count|time\b|default")
# Quick tests on the lower-case text of many lines. What passes none of them holds no onset.
_NAMES = (
    "loss", "resid", "energy", "norm", "courant", "perplexity", "ppl", "objective", "cost", "temp", "press",
    "rms", "mse", "dt", "delta", "step size", "step_size",
)  # fmt: skip
_VALUE = precompiled(
    r"[\w/.'\" -]{0,40}?[:= \t] {0,40}+(?:tensor\()?[-+]?(\d*+\.?\d{1,40}(?:[ed][-+]?\d{1,3})?)"
)
_NOT_FINITE = precompiled(r"(?:nan|inf(?:inity)?)(?![^\s,;|)\]}])")
_ROW = precompiled(r"\n[-+. \t|,]{0,80}+\d[-+.\de]{0,40}+[ \t|,]{1,80}+[-+.]{0,2}\d[-+.\de \t|,]{0,600}+\n")


class _Onset(Struct, frozen=True):
    name: str
    first: Sample  # that was bad
    before: Sample | None  # the last good one
    last: Sample

    def sentence(self) -> str:
        first, before = self.first, self.before
        where = f" at {first.step}" * bool(first.step) + f" (line {first.line.number})"
        if not before:
            return f"{self.name} was already {_spelt(first)}{where}"
        if not isfinite(first.value):
            return f"{self.name} became {_spelt(first)}{where}; last finite {before.printed}"
        verb = "collapsed" if _TIME_STEP.search(self.name) else "blew up"
        end = f", and reached {_spelt(self.last)}" * (self.last is not first)
        return f"{self.name} {verb}{where}: from {before.printed} to {first.printed}{end}"


class _Seen(Struct):
    """What has been found in one log."""

    onsets: dict[str, _Onset] = {}
    looks: int = 0
    until: int = 0  # the last line that was looked at


def _spelt(sample: Sample) -> str:
    return "nan" if isnan(sample.value) else sample.printed


def _growth_start(name: str, samples: Sequence[Sample]) -> int | None:
    """Where finite values left their early range for good. A solver's restart only returns to it."""
    is_time_step = _TIME_STEP.search(name)
    if len(samples) < 2 or not (is_time_step or _WATCHED.search(name)):
        return None
    sizes = [abs(sample.value) for sample in samples]
    if is_time_step:
        sizes = [1 / size if size else inf for size in sizes]
    early = max(sizes[: max(1, len(sizes) // 4)])
    if not early or sizes[-1] < _BLOWN_UP * (early if is_time_step else max(early, 1e-2)):
        return None
    start = next(index for index in reversed(range(len(sizes))) if sizes[index] <= _RISEN * early) + 1
    is_rising = sizes[-1] > sizes[start] or sizes[-1] > _BLOWN_UP**2 * max(early, 1)
    while start > 1 and sizes[start - 1] > _STEADY_GROWTH * sizes[start - 2]:
        start -= 1
    return start if is_rising else None


def _onset(name: str, samples: Sequence[Sample]) -> _Onset | None:
    """`None` if the quantity ends well: mixed precision overflows now and then, and goes on."""
    finite = len(samples)
    while finite and not isfinite(samples[finite - 1].value):
        finite -= 1
    is_watched = _WATCHED.search(name) or _TIME_STEP.search(name)
    if finite == len(samples):
        start = _growth_start(name, [sample for sample in samples if isfinite(sample.value)])
        samples = [sample for sample in samples if isfinite(sample.value)]
    elif finite:
        start = finite if is_watched or (finite >= _HISTORY and samples[finite].step) else None
    else:  # an infinity is also a usual first value of a minimum
        start = 0 if is_watched and samples[0].step and isnan(samples[-1].value) else None
    if start is None:
        return None
    return _Onset(name, samples[start], samples[start - 1] if start else None, samples[-1])


def _examine(cursor: Cursor, lines: Sequence[Line]) -> None:
    """Later lines overrule earlier ones, unless they only show that a quantity is still bad."""
    onsets = cursor.state(_Seen).onsets
    for name, samples in series_in(lines).items():
        if _NOT_MEASURED.search(name):
            continue
        known, onset = onsets.get(name), _onset(name, samples)
        if onset and (not known or (onset.before and onset.before.line.number > known.last.line.number)):
            onsets[name] = onset
        elif known and not onset and _has_recovered(known, samples[-1]):
            del onsets[name]


def _has_recovered(onset: _Onset, latest: Sample) -> bool:
    if not isfinite(latest.value) or latest.line.number <= onset.last.line.number:
        return False
    if not (isfinite(onset.last.value) and onset.before and onset.before.value):
        return True
    return 1 / _BLOWN_UP < abs(latest.value / onset.before.value) < _RISEN


def _lines_up_to(cursor: Cursor, count: int) -> list[Line]:
    """With the headings of a table that starts further up."""
    behind = cursor.behind()
    lines = [cursor.line, *islice(behind, count)]
    if is_row(lines[-1].text):
        lines += islice(dropwhile(lambda line: is_row(line.text), islice(behind, _FAR_LINES)), 1)
    return lines[::-1]


def _earlier_values(cursor: Cursor) -> list[Line]:
    """A run may print much between two values, so a few lines like this one are fetched from further up."""
    if not (word := _WATCHED.search(cursor.line.prefix + cursor.line.text[-200:])):
        return []
    further = islice(cursor.behind(), _AROUND, _FAR_LINES)
    return list(islice((line for line in further if word[0] in line.prefix + line.text), _HISTORY))[::-1]


def _read_sign(cursor: Cursor) -> Iterator[Mark]:
    """A log may print NaN on every line, so only a few stretches of it are looked into."""
    seen = cursor.state(_Seen)
    if seen.looks < _LOOKS and cursor.line.number > seen.until:
        following = list(islice(cursor.ahead(), _AROUND))
        seen.looks += 1
        seen.until = (following or [cursor.line])[-1].number
        _examine(cursor, [*_earlier_values(cursor), *_lines_up_to(cursor, _AROUND), *following])
    yield from ()


def _may_hold_an_onset(lines: Sequence[Line]) -> bool:
    text = "\n".join([(line.prefix + line.text)[-600:] for line in lines]).lower()
    for name in filter(text.__contains__, _NAMES):
        values = filter(None, map(_VALUE.match, text.split(name)[1:]))
        sizes = [float(value[1].replace("d", "e")) for value in values]
        if len(sizes) > 1 and max(sizes) >= _BLOWN_UP * min(sizes):
            return True
    return bool(_ROW.search(text) or _NOT_FINITE.search(text))


def _read_end(cursor: Cursor) -> Iterator[Mark]:
    # Lines with no tag can lie far apart, so the quick test does not seek them out.
    ending = [cursor.line, *islice(cursor.behind(own=bool(cursor.line.tags)), _AT_END)]
    if cursor.state(_Seen).onsets or _may_hold_an_onset(ending):
        _examine(cursor, _lines_up_to(cursor, _AT_END))
    if onsets := cursor.state(_Seen).onsets.values():
        # One that was never finite may only be unset.
        onset = min(onsets, key=lambda onset: (not onset.before, onset.first.line.number))
        line = onset.first.line
        yield cursor.mark(
            "onset",
            line=line.number,
            text=line.prefix + line.text,
            process=line.process,
            name=onset.name,
            value=onset.sentence(),
        )


_BEFORE_A_VALUE = (": ", "=", "= ", "  ", "\t", " -", "=-", "| ", "oss ", "orm ", "oss:", "tensor(")
_SIGNS = (
    *(before + word for before in _BEFORE_A_VALUE for word in ("nan", "NaN")),
    *("oss: inf", "oss=inf", "oss inf", "= inf", "  inf ", "  Infinity"),
    # These can be followed by more than the end's worth of stacks.
    *("Foam::sigFpe", "Floating point exception", "Floating-point exception", "DIVERGED_DTOL"),
)

READERS = [
    Reader(
        name="numeric",
        about="Losses, residuals, energies and time steps: where they first went non-finite or blew up",
        triggers=_SIGNS,
        start=Pattern(r"^"),
        read=_read_sign,
        passive=True,
        most_calls=_LOOKS * _AROUND,
    ),
    Reader(name="numeric", triggers=(), start=Pattern(r"^"), read=_read_end, priority=2000),
]
