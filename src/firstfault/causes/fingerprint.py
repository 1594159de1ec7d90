"""A readable, versioned name for a failure that stays the same from run to run."""

from firstfault.causes.event import Event
from firstfault.frames.names import qualified_name
from firstfault.patterns import Pattern

_NUMBER = Pattern(r"0x[0-9a-fA-F]+|\d+")


def assign_fingerprint(event: Event) -> None:
    finding, culprit = event.finding, event.culprit
    words = _NUMBER.sub("N", (finding.signature or finding.message).partition("\n")[0][:200])
    place = qualified_name(culprit.function) if culprit and culprit.function else ""
    event.fingerprint = f"v1|{finding.type or ''}|{words}|{place}"
    event.generic = finding.standing != "fault"
