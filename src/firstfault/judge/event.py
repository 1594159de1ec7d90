"""One thing that went wrong, however many tools printed it."""

from operator import attrgetter

from msgspec import Struct

from firstfault.judge.traits import traits_of
from firstfault.model import Frame, Reason, Role
from firstfault.patterns import Pattern
from firstfault.reading.finding import Finding

GENERIC = "generic"  # the format of a line that no reader knows
CLAIMED = "rule"  # that of one which a user's diagnosis knows
HANG = "hang"  # the type of the finding that the comparison of ranks makes
_STOPPED = "were told to stop"
_frames_of = attrgetter("frames")


def has_frames(finding: Finding) -> bool:
    return any(map(_frames_of, finding.stacks))


class VictimRule(Struct, frozen=True):
    """A rule that calls an event the usual result of another failure."""

    id: str
    says: str  # completes "3 more ranks …"
    follows: Pattern | None  # what the cause must say
    only_later: bool  # the cause must have been printed earlier
    look: str | None  # where the cause may be; without it, such an event alone is a cause


class Event(Struct, eq=False, kw_only=True):
    finding: Finding  # its own copy of the first report, which has taken over the stacks of the others
    reports: list[Finding] = []  # as their readers gave them

    # What follows from the event alone, and from the rules.
    culprit: Frame | None = None
    fingerprint: str = ""
    generic: bool = False
    excuse: str | None = None  # why it is known to be harmless
    is_wrapper: bool = False  # it only says that something else failed
    look: str | None = None  # where a wrapper's cause may be, if the log lacks it
    victim_rules: list[VictimRule] = []

    # Only `decide.py` writes these.
    role: Role = "root"
    of: "Event | None" = None
    guess: bool = False
    says: str | None = None  # what happened to a follow-on, as in "3 more ranks lost their peer"

    reasons: list[Reason] = []

    @property
    def merged(self) -> list[Finding]:
        """The reports of it after the first."""
        return self.reports[1:]

    @property
    def statement(self) -> str:
        """What the event itself says, as `type: message`."""
        finding = self.finding
        return f"{finding.type}: {finding.message}" if finding.type else finding.message

    @property
    def tags(self) -> tuple[str, ...]:
        return self.finding.lines[0].tags if self.finding.lines else ()

    @property
    def own_line(self) -> str:
        line = self.finding.line
        for quoted in self.finding.lines:
            if quoted.number == line:
                return quoted.text
        return ""

    @property
    def wording(self) -> str:
        """The statement and the log's line that holds it, for the rules that decide roles."""
        return f"{self.statement[:1500]}\n{self.own_line[-500:]}"

    @property
    def signal(self) -> str | None:
        return self.finding.facts.get("signal")

    @property
    def is_checker_report(self) -> bool:
        """Such a report is of a bug even when the program goes on and exits 0."""
        return self.finding.category in ("memory", "undefined-behavior", "race")

    @property
    def is_lasting(self) -> bool:
        """Test runners, compilers and checkers go on after a failure, and fail only at their end."""
        finding = self.finding
        goes_on = finding.test or finding.category == "compile" or "lasting" in finding.facts
        return bool(goes_on) or self.is_checker_report

    @property
    def is_symptom(self) -> bool:
        """It is the usual result of another failure, and no cause even when it stands alone."""
        return self.finding.standing == "follow-on" or any(rule.look for rule in self.victim_rules)

    @property
    def was_told_to_stop(self) -> bool:
        return self.signal == "SIGTERM" or any(rule.says == _STOPPED for rule in self.victim_rules)

    @property
    def points_elsewhere(self) -> bool:
        """Its own words say that the reason stands elsewhere, as in "see the error above"."""
        is_raised = self.finding.category == "exception" or has_frames(self.finding)
        return (
            is_raised
            and not self.is_lasting
            and "pointer" in traits_of(self.finding.message.partition("\n")[0])
        )

    @property
    def is_vague(self) -> bool:
        """It says what failed and not why, so the reason may have been printed just before."""
        finding = self.finding
        if (
            self.is_lasting
            or self.signal
            or self.was_told_to_stop
            or finding.category not in ("exception", "other", "crash")
        ):
            return False
        if finding.type == "backtrace" or (self.generic and finding.category == "other"):
            return True
        if finding.category != "exception":  # a tool's own banner is the best that it has to say
            return self.points_elsewhere
        traits = traits_of((finding.message or self.statement).partition("\n")[0])
        return not traits.isdisjoint(("vague", "pointer", "exit", "verdict", "tally"))

    def explain(self, about: str, text: str) -> None:
        self.reasons.append(Reason(about, text))
