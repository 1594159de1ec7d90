"""One thing that went wrong, while its role is being decided."""

from msgspec import Struct

from firstfault.model import Frame, Reason, Role
from firstfault.readers.shared.finding import Finding


class Event(Struct, eq=False, kw_only=True):
    finding: Finding  # the first report of it, which has taken over the stacks of the others
    merged: list[Finding] = []  # the other reports of it
    role: Role = "root"
    of: "Event | None" = None
    culprit: Frame | None = None
    fingerprint: str = ""
    generic: bool = False
    says: str | None = None  # what happened to a follow-on, as in "3 more ranks lost their peer"
    reasons: list[Reason] = []

    @property
    def statement(self) -> str:
        """What the event itself says, as `type: message`."""
        finding = self.finding
        return f"{finding.type}: {finding.message}" if finding.type else finding.message

    def explain(self, about: str, text: str) -> None:
        self.reasons.append(Reason(about, text))
