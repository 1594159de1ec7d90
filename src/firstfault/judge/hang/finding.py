"""The one finding for a hang."""

from collections.abc import Hashable, Sequence
from operator import attrgetter

from msgspec.structs import replace

from firstfault import limits
from firstfault.judge.event import HANG
from firstfault.judge.hang import wording
from firstfault.judge.hang.compare import Verdict
from firstfault.judge.hang.places import Party, world_of
from firstfault.model import Hang, Stack, StackClass
from firstfault.reading.finding import Finding, Standing
from firstfault.reading.samples import DUMP
from firstfault.redact import cut

_ONLY_STACKS = (DUMP, "backtrace", None)
_EXCERPT = 20


def is_dump(finding: Finding) -> bool:
    """Whether it holds stacks and says nothing else."""
    return bool(finding.samples) and finding.type in _ONLY_STACKS


def finding_of(anchor: Finding, parties: Sequence[Party], verdict: Verdict, *, broke_first: bool) -> Finding:
    """A new finding to stand in for `anchor`. The odd classes come first in `parties`.

    An odd rank that `broke_first` only got stuck on its way out.
    """
    headline = wording.headline(verdict.kind, verdict.odd, parties)
    classes = [_class_of(party, party in verdict.odd) for party in parties[: limits.STACKS]]
    peers = [peer for party in parties for peer in party.peers]
    # The limit that one process met has named its place all along, and users have stored that name.
    keeps_its_name = "limit" in anchor.facts and len(peers) == 1
    compared = replace(
        anchor,
        samples=[],
        hang=Hang(kind=verdict.kind, classes=classes, world=world_of(peers)),
        stacks=_stacks(parties, classes, anchor),
        standing="follow-on" if broke_first else _standing(anchor, verdict, keeps_its_name=keeps_its_name),
        facts=anchor.facts | {"hang": verdict.kind},
        notes=[*filter(None, [verdict.detail]), *anchor.notes],
    )
    if verdict.kind == "moving" and is_dump(anchor):
        said = [] if verdict.detail else [f"Not stuck: {headline}.", wording.whereabouts(parties)]
        return replace(compared, title=f"not stuck: {headline}", notes=[*said, *compared.notes])
    if verdict.kind == "moving":
        return replace(compared, notes=[f"It was slow, not stuck: {headline}.", *compared.notes])
    stuck = replace(compared, title=f"hung: {headline}", notes=[*compared.notes, *_how_it_ended(anchor)])
    if keeps_its_name:
        return replace(stuck, stacks=anchor.stacks)
    return _as_hang(stuck, headline, parties[0], verdict, classes)


def _standing(anchor: Finding, verdict: Verdict, *, keeps_its_name: bool) -> Standing:
    if verdict.kind == "moving":
        return "handled" if is_dump(anchor) else anchor.standing
    return anchor.standing if keeps_its_name else "fault"


def _how_it_ended(anchor: Finding) -> list[str]:
    if is_dump(anchor):
        return []
    ending = anchor.title or ": ".join(filter(None, (anchor.type, wording.without_source(anchor.message))))
    return [f"It ended with: {cut(ending, 200)}"]


def _as_hang(
    stuck: Finding, headline: str, first: Party, verdict: Verdict, classes: Sequence[StackClass]
) -> Finding:
    facts = {name: value for name, value in stuck.facts.items() if name != "signal"}
    place = first.frame if verdict.kind != "split" else None
    hang = replace(
        stuck,
        type=HANG,
        message=headline,
        category="timeout",
        facts=facts | ({"doubt": verdict.doubt} if verdict.doubt else {}),
        guess=bool(verdict.doubt),
        certain=stuck.certain or (bool(verdict.odd) and not verdict.doubt),
        place=place,
        # A frame without a line may yet get one from `--symbolize`, and is then chosen anew.
        blame="caller" if place and not place.line else "place",
        signature=verdict.kind if place else f"{verdict.kind} {_calls_and_callers(classes)}",
    )
    _name_process(hang, first, is_accused=bool(verdict.odd))
    _move_to_the_frame(hang, first)
    return hang


def _name_process(hang: Finding, party: Party, *, is_accused: bool) -> None:
    hang.process = hang.pid = hang.host = None
    if is_accused or party.size == 1:
        sample = party.first.sample
        hang.process = f"rank {party.ranks[0]}" if party.ranks else None
        hang.pid, hang.host = next(iter(sample.pids), None), sample.host


def _calls_and_callers(classes: Sequence[StackClass]) -> str:
    """Where no frame is to blame, only these tell one hang from another."""
    calls = sorted({each.call.partition(" #")[0] for each in classes if each.call})
    return " ".join([*calls, *sorted({each.frame.function or "" for each in classes if each.frame})])


def _move_to_the_frame(hang: Finding, party: Party) -> None:
    """A dump has no line that states an error, so the hang's line is its culprit's."""
    if not (place := party.first.place) or not hang.place:
        return
    index = next(at for at, frame in enumerate(place.thread.stack.frames) if frame is hang.place)
    if index < len(lines := place.thread.lines):
        hang.line, hang.before, hang.after = lines[index].number, [], []
        hang.lines = sorted(lines[max(0, index - _EXCERPT) : index + _EXCERPT], key=attrgetter("number"))
        hang.span = (min(hang.span[0], hang.lines[0].number), max(hang.span[1], hang.lines[-1].number))


def _class_of(party: Party, is_odd: bool) -> StackClass:
    samples = [peer.sample for peer in party.peers]
    return StackClass(
        name=wording.name_of([party]),
        size=party.size,
        ranks=party.ranks if is_odd or not party.is_unseen else [],  # not all those of the other nodes
        pids=[pid for sample in samples for pid in sample.pids],
        hosts=list(dict.fromkeys(sample.host for sample in samples if sample.host)),
        call=party.call.name if party.call else None,
        frame=party.frame,
        state=party.state,
        motion=party.motion,
        odd=is_odd,
    )


def _stacks(parties: Sequence[Party], classes: Sequence[StackClass], anchor: Finding) -> list[Stack]:
    """One for each class, then the other threads of the first class, and of the rest of the tree."""
    places = [party.first.place for party in parties]
    stacks = [
        replace(place.thread.stack, label=each.name) if place else Stack(each.name)
        for each, place in zip(classes, places, strict=False)
    ]
    shown = {_identity(place.thread.stack) for place in places if place}
    others = [thread.stack for thread in parties[0].first.sample.threads] + anchor.stacks
    stacks += {key: stack for stack in others if (key := _identity(stack)) not in shown}.values()
    return stacks[: limits.STACKS]


def _identity(stack: Stack) -> Hashable:
    return stack.label, *((frame.file, frame.line) for frame in stack.frames)
