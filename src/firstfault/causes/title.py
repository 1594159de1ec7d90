"""A failure in one short line."""

from firstfault.readers.shared.finding import Finding


def title_of(finding: Finding) -> str:
    first = finding.message.partition("\n")[0]
    return (finding.title or ": ".join(part for part in (finding.type, first) if part))[:200]
