"""Finds a user's entry for a known failure, also where it was stored before a reader knew the tool."""

from collections.abc import Iterator

from firstfault.causes.fingerprint import assign_fingerprint
from firstfault.causes.rules.schema import RuleFile
from firstfault.judge.event import Event
from firstfault.judge.merge import event_of
from firstfault.judge.statements import finding_at
from firstfault.model import Known

_LINES = 12  # on each side of a cause's own


def known_entry(root: Event, rules: RuleFile) -> Known | None:
    if root.generic:
        return None
    entries = map(rules.known_for, _fingerprints(root))
    return next(filter(None, entries), None)


def _fingerprints(root: Event) -> Iterator[str]:
    """Its own, then that which each line of its report has as a line of an unknown tool."""
    yield root.fingerprint
    lines = [
        line for line in root.finding.lines if abs(line.number - root.finding.line) <= _LINES and line.text
    ]
    for index in range(len(lines)):
        for count in (1, 2, 3):
            event = event_of(finding_at(lines[index : index + count]))
            event.culprit = event.finding.place
            assign_fingerprint(event)
            if not event.generic:
                yield event.fingerprint
