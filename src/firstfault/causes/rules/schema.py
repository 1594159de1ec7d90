"""The form of a rule file."""

from functools import cache
from typing import Literal

from msgspec import Struct

from firstfault.model import Confidence
from firstfault.patterns import Pattern


@cache
def compiled(source: str) -> Pattern:
    return Pattern(source, untrusted=True)


class Rule(Struct, forbid_unknown_fields=True, kw_only=True, frozen=True):
    """Applies to text that holds one of the literal `signs`, matches `match` and does not match `unless`."""

    id: str
    signs: tuple[str, ...] = ()
    match: str | None = None
    unless: str | None = None
    example: str
    counterexample: str

    def search(self, text: str) -> dict[str, str] | None:
        """The named groups of `match` if the rule applies, else `None`."""
        if self.signs and not any(sign in text for sign in self.signs):
            return None
        found = compiled(self.match).search(text) if self.match else None
        if (self.match and not found) or (self.unless and compiled(self.unless).search(text)):
            return None
        return {name: value for name, value in found.groupdict().items() if value} if found else {}


class NoiseRule(Rule, frozen=True, kw_only=True):
    """Looks like a failure and is not."""

    why: str = "passing runs print this too"


class WrapperRule(Rule, frozen=True, kw_only=True):
    """Only says that something else failed."""

    look: str | None = None  # where the cause may be, when it is not in the log


class FollowOnRule(Rule, frozen=True, kw_only=True):
    """The usual result of another failure."""

    says: str = "followed"  # completes "3 more ranks …"
    follows: str | None = None  # a pattern that the cause must match
    order: Literal["any", "later"] = "any"  # "later": only a failure printed earlier can be its cause
    look: str | None = None  # where the cause may be; without it, such a failure alone is a cause


class DiagnosisRule(Rule, frozen=True, kw_only=True):
    summary: str
    advice: str
    confidence: Confidence = "inferred"


class RuleFile(Struct, forbid_unknown_fields=True):
    my_code: list[str] = []
    diagnosis: list[DiagnosisRule] = []
    noise: list[NoiseRule] = []
    wrapper: list[WrapperRule] = []
    follow_on: list[FollowOnRule] = []
