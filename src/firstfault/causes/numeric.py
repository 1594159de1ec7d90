"""Notes on numbers: how far off a failed comparison is, and where a run's values went wrong."""

import sys
from collections.abc import Sequence
from math import inf, isfinite, nan

from msgspec import Struct

from firstfault.model import Failure, Report
from firstfault.patterns import Pattern
from firstfault.reading.finding import Mark

_READ_CHARACTERS = 3000
_FAR_APART = 1000  # two misses of one test are different bugs from this ratio on
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eEf][-+]?\d{1,3})?|nan\b|NaN(?:32)?\b|[iI]nf(?:inity|32)?\b)"
_JULIA_RTOL = sys.float_info.epsilon**0.5


def _layout(source: str) -> Pattern:
    """`<name>` stands for a number, and `…` for any text."""
    for name in ("got", "wanted", "gap", "relative", "atol", "rtol", "places"):
        source = source.replace(f"<{name}>", rf"(?:np\.float\d\d\()?(?P<{name}>{_NUMBER})\)?")
    return Pattern("(?s)" + source.replace("…", ".*?"))


# NumPy and PyTorch give the worst gap of an array; the others give two values, or one gap.
_WORDINGS = (
    r"tolerance rtol=<rtol>, atol=<atol>…Max absolute difference[\w ]*: <gap>"
    r"…Max relative difference[\w ]*: <relative>",
    r"[aA]bsolute difference: <gap>[^\n]*\(up to <atol> allowed\)"
    r"…[rR]elative difference: <relative>[^\n]*\(up to <rtol> allowed",
    r"almost equal to <places> decimals"
    r"…(?:Max absolute difference[\w ]*: <gap>|ACTUAL: <got>\s+DESIRED: <wanted>)",
    r"Obtained: <got>[\sE]+Expected: <wanted> ± <atol>",
    r"<got> == <wanted> ± <atol>",
    r"<got> != <wanted> within (?:<places> places|<atol> delta)",
    r"The difference between … is <gap>, which exceeds ….*evaluates to <atol>",
    r"<got> is within <atol> of <wanted>",
    r"Evaluated: <got> ≈ <wanted>(?: \((?:atol=<atol>)?(?:, )?(?:rtol=<rtol>)?\))?(?P<julia>)",
    r"Evaluated: isapprox\(<got>, <wanted>(?:; (?:atol = <atol>)?(?:, )?(?:rtol = <rtol>)?)?\)(?P<julia>)",
    r"Abs err <gap> exceeds tol <atol>",
    r"(?:Rel err|[rR]elative difference exceeds tolerance \[) ?<relative> (?:exceeds tol|>) <rtol>",
    r"(?:assert|Evaluated:) <gap> (?:<=?|≤) <atol>(?P<bound>)",
)
_LAYOUTS = [_layout(wording) for wording in _WORDINGS]
# NumPy stops before it measures.
_MISPLACED = Pattern(r"(?P<value>nan|inf) location mismatch")


class Miss(Struct, frozen=True):
    """The gap and the tolerance, of whichever kind the result came nearer to meeting."""

    gap: float
    tolerance: float
    is_relative: bool = False

    @property
    def ratio(self) -> float:
        return self.gap / self.tolerance if self.tolerance else inf

    def sentence(self) -> str:
        if not isfinite(self.gap):
            return "A value is NaN or infinite, so no tolerance would admit it."
        off = f"Off by {'a relative ' * self.is_relative}{self.gap:.3g}"
        if not self.tolerance:
            return f"{off}, with no tolerance."
        ratio = f"{self.ratio:,.0f}" if 100 <= self.ratio < 1e6 else f"{self.ratio:.3g}"
        return f"{off}: {ratio} times the tolerance of {self.tolerance:.3g}."


def _value(printed: str) -> float:
    text = printed.lower()
    return float(text.removesuffix("32") if "n" in text else text.replace("f", "e"))


def _miss(groups: dict[str, str | None], text: str) -> Miss | None:
    said = {name: _value(printed) for name, printed in groups.items() if printed}
    if "got" in said:
        said["gap"] = abs(said["got"] - said["wanted"])
        if size := max(abs(said["got"]), abs(said["wanted"])):
            said["relative"] = said["gap"] / size
    if not isfinite(said.get("gap", 0)):
        return Miss(said["gap"], 0)
    if "bound" in groups and not 0 < said["atol"] < 0.1:
        return None  # a count or a time
    if 0 <= said.get("places", -1) < 300:
        said["atol"] = (1.5 if "decimals" in text else 0.5) * 10 ** -said["places"]
    if "julia" in groups and not said.get("atol"):
        said.setdefault("rtol", (2.0**-23) ** 0.5 if "f" in (groups["got"] or "") else _JULIA_RTOL)
    misses = [
        Miss(said[gap], said[tolerance], gap == "relative")
        for gap, tolerance in (("gap", "atol"), ("relative", "rtol"))
        if isfinite(said.get(gap, nan)) and tolerance in said
    ]
    # In an array the worst gap of one kind may be allowed by the other tolerance.
    return min((miss for miss in misses if miss.ratio > 1), key=lambda miss: miss.ratio, default=None)


def miss_of(failure: Failure) -> Miss | None:
    """From what a stored report keeps too, so that old runs can be compared."""
    if failure.category != "assertion":
        return None
    text = failure.message[:_READ_CHARACTERS]
    if _MISPLACED.search(text):
        return Miss(nan, 0)
    for layout in _LAYOUTS:
        if found := layout.search(text):
            return _miss(found.groupdict(), text)
    return None


def _are_far_apart(one: Miss, other: Miss) -> bool:
    if not (isfinite(one.gap) and isfinite(other.gap)):
        return isfinite(one.gap) or isfinite(other.gap)
    small, large = sorted(
        miss.ratio if one.tolerance and other.tolerance else miss.gap for miss in (one, other)
    )
    return large > _FAR_APART * small


def misses_differently(before: Report, after: Report) -> bool:
    """Whether a comparison fails in both runs, but in two ways: by rounding and then by NaN, say."""
    earlier = {root.test or root.fingerprint: miss for root in before.roots if (miss := miss_of(root))}
    later = ((earlier.get(root.test or root.fingerprint), miss_of(root)) for root in after.roots)
    return any(old and new and _are_far_apart(old, new) for old, new in later)


def add_numeric_notes(report: Report, marks: Sequence[Mark]) -> None:
    """An onset that is no cause is a note on the first cause after it, or else on the run."""
    roots = report.roots
    for root in roots:
        if miss := miss_of(root):
            root.notes = [*root.notes, miss.sentence()]
    for onset in (mark for mark in marks if mark.kind == "onset"):
        later = next((root for root in roots if root.log == onset.log and root.line >= onset.line), None)
        if not later:
            report.notes.append(f"{onset.log}: " * (len(report.logs) > 1) + f"{onset.value}.")
        elif onset.line < later.span[0]:
            later.notes = [*later.notes, f"Before this, {onset.value}."]
