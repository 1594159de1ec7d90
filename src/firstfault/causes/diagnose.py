"""Matches the diagnosis rules to a root."""

from collections.abc import Sequence

from firstfault.causes.event import Event
from firstfault.causes.rules.schema import RuleFile
from firstfault.model import Diagnosis, Evidence
from firstfault.readers.shared.finding import Mark
from firstfault.readers.shared.reader import Reader


def clue_readers(rules: RuleFile) -> list[Reader]:
    """Passive readers that mark the lines which the rules want as evidence."""
    return []


def diagnose(
    root: Event, events: Sequence[Event], marks: Sequence[Mark], rules: RuleFile
) -> Diagnosis | None:
    for rule in rules.diagnosis:
        if rule.search(root.statement) is not None:
            evidence = [Evidence(root.finding.log, root.finding.line)]
            return Diagnosis(rule.id, rule.summary, rule.advice, rule.confidence, evidence)
    return None
