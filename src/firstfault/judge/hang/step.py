"""Replaces what several ranks say of one hang by a single finding, which the waiting ranks' errors follow."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from firstfault.judge.event import HANG
from firstfault.judge.hang import records, sources
from firstfault.judge.hang.compare import Verdict, compare
from firstfault.judge.hang.finding import finding_of, is_dump
from firstfault.judge.hang.places import Party, Peer, parties_of, unseen
from firstfault.reading.dispatch import Reading
from firstfault.reading.finding import Finding
from firstfault.reading.samples import DUMP

Judged = tuple[list[Party], Verdict]

_QUIET_SECONDS = 60


def with_ranks_compared(readings: Sequence[Reading]) -> Sequence[Reading]:
    findings = [finding for reading in readings for finding in reading.findings]
    if not (judged := _of_dumps(findings) or _of_timeouts(findings, readings) or _of_watchdogs(findings)):
        return [_without_asides(reading) for reading in readings]
    parties, verdict = judged
    verdict = verdict._replace(doubt=_doubt_of_the_input(readings, findings, judged) or verdict.doubt)
    parties = [*verdict.odd, *(party for party in reversed(parties) if party not in verdict.odd)]
    anchor = _anchor(parties, findings)
    broke_first = sources.failed_by_itself({rank for party in verdict.odd for rank in party.ranks}, findings)
    hang = finding_of(anchor, parties, verdict, broke_first=broke_first)
    new = _stand_ins(findings, {peer.finding for party in parties for peer in party.peers}, anchor, hang)
    notes = [" ".join(hang.notes)] if hang.standing == "handled" else []
    return [
        replace(
            reading,
            findings=[kept for finding in reading.findings if (kept := new.get(finding, finding))],
            notes=[*notes, *reading.notes] if anchor in reading.findings else reading.notes,
        )
        for reading in readings
    ]


def _of_dumps(findings: Sequence[Finding]) -> Judged | None:
    """`None` where the stacks say no more than the findings that they came in."""
    peers = sources.dumped_peers(findings)
    if recorded := [peer for peer in peers if peer.sample.record]:
        parties, verdict = records.follow(recorded, sources.silent_ranks(recorded, findings))
        if verdict.odd or len(recorded) == len(peers):
            return parties, verdict
    if not (judged := _compared(peers, findings)):
        return None
    kind, first = judged[1].kind, peers[0].finding
    if kind in ("lock-cycle", "missing") or "attached" in first.facts:
        return judged
    if sum(peer.sample.count for peer in peers) < 2:
        return None
    # Any processes can share a tree. Only those that someone dumped one by one are meant to be compared.
    is_one_job = any(peer.sample.ranks or peer.call for peer in peers)
    return judged if is_one_job or (first.type == DUMP and all(p.sample.pids for p in peers)) else None


def _of_timeouts(findings: Sequence[Finding], readings: Sequence[Reading]) -> Judged | None:
    """Ranks that all timed out alike say nothing new, unless a launcher shows that there are no others."""
    if not (peers := sources.waiting_peers(findings)):
        return None
    judged = _compared(peers, findings, sources.ranks_with_a_file(reading.name for reading in readings))
    if judged and judged[1].kind == "alike":
        (party, *silent), has_launcher = judged[0], any(each.format == "torchrun" for each in findings)
        return judged if has_launcher and not silent and party.size > 1 else None
    return judged


def _of_watchdogs(findings: Sequence[Finding]) -> Judged | None:
    """NCCL's watchdog prints no frame of the program, but it names the collective."""
    judged = _compared(sources.watched_peers(findings), findings)
    return judged if judged and judged[1].kind in ("mismatch", "split") else None


def _compared(peers: Sequence[Peer], findings: Sequence[Finding], filed: Iterable[int] = ()) -> Judged | None:
    if not any(peer.place or peer.call for peer in peers):
        return None
    parties = parties_of([*peers, *unseen(sources.silent_ranks(peers, findings, filed), peers[0].finding)])
    if all(party.is_unseen for party in parties):
        return None
    if sources.failed_by_itself({r for party in parties if party.is_unseen for r in party.ranks}, findings):
        return None  # that is the cause, and the others only waited for it
    return parties, compare(parties)


def _doubt_of_the_input(
    readings: Sequence[Reading], findings: Sequence[Finding], judged: Judged
) -> str | None:
    parties, verdict = judged
    if any(reading.omitted for reading in readings):
        return "the log holds more reports than are read"
    if sources.has_strangers(findings):
        return "the stacks seem to be of more than one job"
    # A healthy job that is seen only once can have any rank in any place.
    quiet = parties[0].first.finding.facts.get("quiet")
    if quiet and int(quiet) < _QUIET_SECONDS and not any(party.motion for party in parties):
        if verdict.kind in ("outside", "alike"):
            return "it was stopped soon after its last output, and may have been well"
    return None


def _without_asides(reading: Reading) -> Reading:
    """A dump that a program printed on request is no failure by itself."""
    kept = [found for found in reading.findings if not (found.samples and found.standing == "handled")]
    return reading if len(kept) == len(reading.findings) else replace(reading, findings=kept)


def _anchor(parties: Sequence[Party], findings: Sequence[Finding]) -> Finding:
    """The finding that the hang takes the place of: the odd rank's, or else the first."""
    party = next(party for party in parties if not party.is_unseen)
    if party.first.finding.samples:
        return party.first.finding
    own = {peer.finding for peer in party.peers}
    return next(finding for finding in findings if finding in own)


def _stand_ins(
    findings: Sequence[Finding], sampled: set[Finding], anchor: Finding, hang: Finding
) -> dict[Finding, Finding | None]:
    """What becomes of each finding that the hang accounts for."""
    new: dict[Finding, Finding | None] = {anchor: hang}
    for finding in findings:
        if finding is anchor:
            continue
        if is_dump(finding):
            new[finding] = None
            if finding in sampled and finding.log == hang.log:
                hang.span = (min(hang.span[0], finding.span[0]), max(hang.span[1], finding.span[1]))
        elif finding in sampled or (sources.has_waited(finding) and not finding.wraps and not finding.test):
            if hang.type == HANG and finding.standing != "handled":
                new[finding] = replace(finding, wraps=hang)
    for finding in findings:  # an error that carries one of these carries its stand-in
        if finding not in new and finding.wraps and finding.wraps in new:
            new[finding] = replace(finding, wraps=new[finding.wraps])
    return new
