"""Gathers the samples of a run: those that readers give, and those that ranks' own errors imply."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence

from msgspec.structs import replace

from firstfault.frames.names import base_name
from firstfault.judge.hang import timed_out
from firstfault.judge.hang.places import Peer, locate, world_of
from firstfault.logs import layouts
from firstfault.patterns import Pattern
from firstfault.reading.finding import Finding
from firstfault.reading.samples import Sample, Thread

_LARGEST_JOB = 1_000_000
_RANK = Pattern(r"(?:rank |default|trainer|worker|rank_?)(?P<rank>\d{1,7})$")
_RANK_IN_NAME = Pattern(r"(?i)rank[-_.]?(?P<rank>\d{1,7})\b")
_WORK = Pattern(r"Watchdog caught .*SeqNum=(?P<number>\d+), OpType=(?P<name>\w+)")
_LOST_PEER = Pattern(r"gloo.*(?:closed|reset) by peer|Application timeout caused pair closure")


def rank_of(finding: Finding) -> int | None:
    found = _RANK.match(finding.process or "")
    return int(found["rank"]) if found else None


def has_waited(finding: Finding) -> bool:
    """Whether a rank gave up on the others, or lost one that had given up."""
    return timed_out(finding) or bool(_LOST_PEER.search(finding.message[:1000]))


def dumped_peers(findings: Sequence[Finding]) -> list[Peer]:
    """Of stacks that were taken from live processes."""
    dumps = [(finding, _named_rank(finding)) for finding in findings if finding.samples]
    processes: defaultdict[int | None, set[Hashable]] = defaultdict(set)
    for finding, rank in dumps:
        processes[rank].update(tuple(sample.pids) for sample in finding.samples)
    peers: list[Peer] = []
    for finding, rank in dumps:
        samples = finding.samples
        # A number that several processes share is their node's.
        if rank is not None and len(samples) == len(processes[rank]) == samples[0].count == 1:
            if not samples[0].ranks and not samples[0].host:
                samples = [replace(samples[0], ranks=[rank])]
        peers += (locate(sample, finding) for sample in samples)
    return _of_the_job(_latest(peers))


def _named_rank(finding: Finding) -> int | None:
    """By its lines' tag, or else by its file's name."""
    named = None if finding.process else _RANK_IN_NAME.search(base_name(finding.log))
    return int(named["rank"]) if named else rank_of(finding)


def waiting_peers(findings: Sequence[Finding]) -> list[Peer]:
    """Of the last round of errors in which ranks gave up on each other. A restart brings another round."""
    peers: dict[int, Peer] = {}
    ended: set[str] = set()
    for finding in reversed(findings):
        if not finding.stacks or finding.wraps or finding.test or finding.log in ended:
            continue
        if finding.standing == "handled" or (rank := rank_of(finding)) is None or not has_waited(finding):
            continue
        peer = locate(Sample(threads=[Thread(finding.stacks[0])], ranks=[rank], host=finding.host), finding)
        if rank in peers:
            ended.add(finding.log)
        elif peer.place and peer.place.own and peer.place.own[0].language == "python":
            if not peer.call:  # it says that it waited, though its frames do not show in what
                peer.sample.call = "a collective"
            peers[rank] = peer
    return list(peers.values()) if any(timed_out(peer.finding) for peer in peers.values()) else []


def watched_peers(findings: Sequence[Finding]) -> list[Peer]:
    """Of ranks whose watchdogs gave up on a collective of the same number."""
    peers: dict[int, Peer] = {}
    numbers = set()
    for finding in findings:
        work = _WORK.search(finding.message[:500]) if finding.format == "nccl" else None
        if work and (rank := rank_of(finding)) is not None:
            numbers.add(work["number"])
            call = f"{work['name']} #{work['number']}"
            peers.setdefault(rank, Peer(Sample(ranks=[rank], call=call, host=finding.host), finding, None))
    return list(peers.values()) if len(numbers) == 1 else []


def _latest(peers: Iterable[Peer]) -> list[Peer]:
    """A process that was dumped twice counts once, and has moved if it was somewhere else before."""
    latest: dict[Hashable, Peer] = {}
    for peer in peers:
        sample = peer.sample
        process = (
            (sample.host or (peer.finding.log, peer.finding.process), *sample.pids)
            if sample.pids
            else id(peer)
        )
        key = tuple(sample.ranks) or process
        if (before := latest.get(key)) and before.sample.pids == sample.pids and sample.motion is None:
            is_elsewhere = (before.call, before.path[1:]) != (peer.call, peer.path[1:])
            motion = "moved" if is_elsewhere else "changed" if before.path != peer.path else None
            peer.sample = replace(sample, motion=motion or before.sample.motion or "still")
        latest[key] = peer
    return list(latest.values())


def has_strangers(findings: Sequence[Finding]) -> bool:
    """Whether one rank is two different processes."""
    pids: dict[int, list[int]] = {}
    samples = (sample for finding in findings for sample in finding.samples if sample.ranks and sample.pids)
    return any(pids.setdefault(sample.ranks[0], sample.pids) != sample.pids for sample in samples)


def _of_the_job(peers: list[Peer]) -> list[Peer]:
    """Without launchers, shells and data loaders."""
    if any(peer.call and not peer.sample.ranks and not peer.sample.host for peer in peers):
        for peer in peers:  # only some dumps were labelled, and the others are ranks too
            peer.sample = peer.sample if peer.sample.record else replace(peer.sample, ranks=[])
    if ranked := [peer for peer in peers if peer.sample.ranks]:
        return ranked
    placed = [peer for peer in peers if peer.path]
    if entries := {_entry(peer) for peer in placed if peer.call}:
        return [peer for peer in placed if _entry(peer) in entries]
    working = [peer for peer in placed if peer.place and peer.place.is_users and peer.place.wait != "thread"]
    return working or placed or [peer for peer in peers if peer.place]


def _entry(peer: Peer) -> Hashable:
    """The program's outermost function."""
    assert peer.place
    frame = peer.place.own[-1]
    return frame.function, base_name(frame.file or frame.module or "")


def ranks_with_a_file(names: Iterable[str]) -> set[int]:
    """As in torchrun's log folder, where a rank that printed nothing still has its files."""
    return {int(found["rank"]) for name in names if (found := _RANK.match(layouts.rank_of(name) or ""))}


def silent_ranks(peers: Sequence[Peer], findings: Sequence[Finding], filed: Iterable[int] = ()) -> list[int]:
    """Ranks that the run must have, and that no sample shows."""
    seen = {rank for peer in peers for rank in peer.sample.ranks}
    if not seen:
        return []
    listed = (finding for finding in findings if finding.format == "torchrun" and not _is_launchers(finding))
    known = seen | {rank for finding in listed if (rank := rank_of(finding)) is not None}
    if seen <= (local := set(filed)):  # the files go by a node's own numbers, which may be others
        known |= local
    first = 0 if min(known) == 1 else min(known)  # the log of one node need not start at rank 0
    ranks = range(world) if (world := world_of(peers)) else range(first, max(known) + 1)
    return [rank for rank in ranks[:_LARGEST_JOB] if rank not in seen]


def failed_by_itself(ranks: Container[int | None], findings: Sequence[Finding]) -> bool:
    """Whether the log has a failure of one of these ranks, other than its waiting or being told to stop."""
    own = [
        finding
        for finding in findings
        if rank_of(finding) in ranks and not (finding.samples or _is_launchers(finding))
    ]
    waited = {finding.process for finding in own if has_waited(finding)}  # what they said next follows
    return any(
        finding.certain
        and finding.standing != "handled"
        and finding.process not in waited
        and finding.facts.get("signal") != "SIGTERM"
        and not (finding.standing == "follow-on" and finding.facts.get("signal"))
        for finding in own
    )


def _is_launchers(finding: Finding) -> bool:
    """torchrun's words about itself. Under `srun --label` they carry a node's number, which is no rank's."""
    if finding.format == "torchrun":
        return not finding.pid
    return (finding.type or "").startswith("torch.distributed.elastic.")
