"""The form of a rule file. `docs/rules.md` describes it for users."""

from datetime import date
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import Struct

from firstfault.logs.scan import Scanner
from firstfault.model import Confidence, Known
from firstfault.patterns import Literals, Match, Pattern
from firstfault.reading.table.schema import Format

GENERIC_FINGERPRINT = "v1-generic"
_NAME_CHARACTERS = 32


@lru_cache(maxsize=4096)
def compiled(source: str) -> Pattern:
    return Pattern(source, untrusted=True)


def _search(pattern: str, text: str) -> Match | None:
    return compiled(pattern).search(text)


_search_in_name = lru_cache(maxsize=4096)(_search)  # such as a category, which every log asks about


def groups_in(pattern: str, text: str) -> dict[str, str] | None:
    """The named groups that matched, or `None` if the pattern is not found."""
    found = (_search_in_name if len(text) <= _NAME_CHARACTERS else _search)(pattern, text)
    return {name: value for name, value in found.groupdict().items() if value} if found else None


class Rule(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True, frozen=True):
    """Applies to text that holds one of the literal `signs`, matches `match` and does not match `unless`."""

    id: str
    signs: tuple[str, ...] = ()
    match: str | None = None
    unless: str | None = None
    example: str
    counterexample: str

    def search(self, text: str) -> dict[str, str] | None:
        """The named groups of `match` if the rule applies, else `None`."""
        for sign in self.signs:
            if sign in text:
                break
        else:
            if self.signs:
                return None
        groups = groups_in(self.match, text) if self.match else {}
        if groups is None or (self.unless and compiled(self.unless).search(text)):
            return None
        return groups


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


class Clue(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True, frozen=True):
    """Lines elsewhere in the log that back a diagnosis."""

    signs: tuple[str, ...]
    match: str | None = None  # `{name}` stands for the text that the rule's own group caught
    required: bool = False


class DiagnosisRule(Rule, frozen=True, kw_only=True):
    """What a failure means. Rules may share an id: they are its variants, and the first that fits wins."""

    summary: str
    advice: str
    confidence: Confidence = "inferred"
    frames: str | None = None  # searched in the frames from the culprit outwards, one on each line
    clue: Clue | None = None
    link: str | None = None  # where the meaning and the advice can be checked
    action: Literal["fix", "retry", "retry-elsewhere", "look"] | None = None


class BuiltInDiagnosis(DiagnosisRule, frozen=True, kw_only=True):
    """Our own rules may also rest on what readers and checks work out, which is free to change."""

    facts: dict[str, str] = {}  # a pattern for each fact; "format", "type" and "category" count as facts
    check: str | None = None  # a function in `checks.py` that adds facts
    details: tuple[str, ...] = ()  # patterns for the whole report, whose groups fill the sentences
    last_resort: bool = False  # tried only after every other rule, on every text
    established_if: str | None = None  # a pattern for the whole report and the clues


class KnownFailure(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True, frozen=True):
    fingerprint: str
    note: str | None = None
    link: str | None = None
    until: date | None = None  # the last day on which it counts

    @property
    def is_expired(self) -> bool:
        return self.until is not None and self.until < date.today()


class RuleFile(Struct, forbid_unknown_fields=True, dict=True):
    my_code: list[str] = []
    diagnosis: list[DiagnosisRule] = []
    noise: list[NoiseRule] = []
    wrapper: list[WrapperRule] = []
    follow_on: list[FollowOnRule] = []
    known: list[KnownFailure] = []
    format: list[Format] = []

    @cached_property
    def _signs(self) -> tuple[Scanner, list[int]]:
        pairs = [(sign, index) for index, rule in enumerate(self.diagnosis) for sign in rule.signs]
        return Scanner([sign for sign, _ in pairs]), [index for _, index in pairs]

    def diagnoses_with_a_sign_in(self, text: str) -> set[int]:
        """Their positions."""
        scanner, positions = self._signs
        return {positions[sign] for _, sign in scanner.scan(text.encode(errors="replace"))}

    @cached_property
    def diagnoses_without_signs(self) -> dict[str, list[int]]:
        """The positions of ours, by their first fact, which a failure must have for them to be tried."""
        by_fact: dict[str, list[int]] = {}
        for index, rule in enumerate(self.diagnosis):
            if not rule.signs and isinstance(rule, BuiltInDiagnosis):
                by_fact.setdefault(next(iter(rule.facts)), []).append(index)
        return by_fact

    @cached_property
    def users_diagnoses(self) -> list[DiagnosisRule]:
        return [rule for rule in self.diagnosis if not isinstance(rule, BuiltInDiagnosis)]

    @cached_property
    def _role_signs(self) -> Literals:
        rules = (*self.noise, *self.wrapper, *self.follow_on)
        return Literals(sign for rule in rules for sign in rule.signs or ("",))

    def may_give_a_role(self, text: str) -> bool:
        """A quick test for all the rules of noise, wrappers and follow-ons."""
        return self._role_signs.occur_in(text)

    def dismisses(self, text: str) -> bool:
        """Whether a rule says that a line is no cause."""
        rules = (*self.noise, *self.wrapper) if self.may_give_a_role(text) else ()
        return any(rule.search(text) is not None for rule in rules)

    def calls_a_symptom(self, text: str) -> bool:
        rules = self.follow_on if self.may_give_a_role(text) else ()
        return any(rule.look and rule.search(text) is not None for rule in rules)

    def known_for(self, fingerprint: str) -> Known | None:
        for entry in self.known:
            if entry.fingerprint == fingerprint and not entry.is_expired:
                return Known(entry.note, entry.link, entry.until.isoformat() if entry.until else None)
        return None


class BuiltInFile(Struct, forbid_unknown_fields=True):
    diagnosis: list[BuiltInDiagnosis] = []
    noise: list[NoiseRule] = []
    wrapper: list[WrapperRule] = []
    follow_on: list[FollowOnRule] = []


RULE_KINDS: dict[str, type[Rule]] = {
    "diagnosis": DiagnosisRule,
    "noise": NoiseRule,
    "wrapper": WrapperRule,
    "follow_on": FollowOnRule,
}
