"""How the reports that did harm depend on each other: chains, echoes, victims and repeats."""

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from firstfault.frames.names import base_name
from firstfault.judge.event import Event, VictimRule, has_frames
from firstfault.judge.order import in_order
from firstfault.model import Role

_COMPARED = 50  # causes that one event is compared with
_NEAR_LINES = 400
_ADJACENT_LINES = 30
_QUOTED_CHARACTERS = 20  # of a message, for another that holds it to be the same error


class Chains:
    """The explicit causes, such as `raise from` and `Caused by`."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._inner: dict[Event, Event] = {}
        self.innermost: dict[Event, Event] = {}  # for each event that has a cause
        self.outermost = events
        if carriers := [event for event in events if event.finding.wraps]:
            self._follow_causes(events, carriers)

    def _follow_causes(self, events: Sequence[Event], carriers: Sequence[Event]) -> None:
        by_report = {id(report): event for event in events for report in event.reports}
        self._inner = {
            e: inner for e in carriers if (inner := by_report.get(id(e.finding.wraps), e)) is not e
        }
        ends: dict[Event, Event] = {}  # so that a long chain is walked once
        for event in self._inner:
            walked = [event, *self.inside(event, unless=ends)]
            end = ends.get(self._inner.get(walked[-1], event), walked[-1])
            ends |= dict.fromkeys(walked, end)
            if end is not event:
                self.innermost[event] = end
        carried = set(self._inner.values())
        reached = {inner for e in events if e not in carried for inner in self.inside(e)}
        self.outermost = [event for event in events if event not in reached]

    def inside(self, event: Event, unless: Container[Event] = ()) -> Iterator[Event]:
        """Its cause, that one's cause, and so on."""
        seen = {event}
        while (inner := self._inner.get(event)) and inner not in seen and inner not in unless:
            yield (event := inner)
            seen.add(inner)


class Link(Struct, frozen=True):
    role: Role
    of: Event
    why: str
    says: str | None = None


class Links:
    """Every event is one of the `roots`, the first to happen first, or has a link to another.

    `lead` is known to be a cause. The events in `explained` only tell of it.
    """

    def __init__(
        self, events: Sequence[Event], lead: Event | None = None, explained: Container[Event] = ()
    ) -> None:
        self.links: dict[Event, Link] = {}
        self.lacking: set[Event] = set()  # roots that follow from something that the log does not hold
        self._position = {event: index for index, event in enumerate(events)}
        self._quiet_before = {b: b.finding.span[0] - a.finding.span[1] for a, b in pairwise(events)}
        carried = Chains(events).innermost
        for event, cause in carried.items():
            if cause.finding.hang:
                self._link(event, "follow-on", cause, "it waited in the hang at line {}", "timed out waiting")
            else:
                self._link(event, "wrapper", cause, "it names the error at line {} as its cause")
        rest = [event for event in events if event not in carried]
        wrappers = [
            e for e in rest if e is not lead and (e.is_wrapper or (e in explained and not e.victim_rules))
        ]
        set_aside = set(wrappers)
        faults = [event for event in rest if event not in set_aside]
        causes = self._causes_among(faults, wrappers, lead)
        self.roots = self._fold_repeats(in_order(sorted(causes, key=self._position.__getitem__)))
        self._attach([event for event in wrappers if event not in self.lacking], causes)

    def root_of(self, event: Event) -> Event:
        while link := self.links.get(event):
            event = link.of
        return event

    def _link(self, event: Event, role: Role, cause: Event, why: str, says: str | None = None) -> None:
        self.links[event] = Link(role, cause, why.replace("{}", str(cause.finding.line)), says)

    def _causes_among(
        self, faults: Sequence[Event], wrappers: Sequence[Event], lead: Event | None
    ) -> list[Event]:
        is_suspect = {
            e: e is not lead and bool(e.victim_rules or e.finding.standing == "follow-on") for e in faults
        }
        suspects = [event for event in faults if is_suspect[event]]
        causes = self._without_echoes([event for event in faults if not is_suspect[event]], lead)
        if not causes and (leaver := _first_to_leave(wrappers, suspects)):
            self._promote(leaver, causes)
        # The least victim-like go first, so that they can explain the others.
        for event in sorted(in_order(suspects), key=lambda event: (_victimhood(event), event.generic)):
            if not self._follow(event, causes):
                self._promote(event, causes)
        if not causes and wrappers:
            self._promote(min(wrappers, key=lambda event: (not event.signal, not event.finding.test)), causes)
        return causes

    def _promote(self, event: Event, causes: list[Event]) -> None:
        causes.append(event)
        self.lacking.add(event)

    def _without_echoes(self, faults: Sequence[Event], lead: Event | None) -> list[Event]:
        """Set aside what a dying process, or whoever watched it, says after the first report."""
        causes: list[Event] = []
        by_process: dict[tuple[str, str], Event] = {}
        for event in faults:
            finding = event.finding
            same = by_process.get((finding.log, finding.process or ""))
            if event is not lead and (echoed := _echoed(event, causes)):
                self._link(event, "wrapper", echoed, "it only tells of the failure at line {}")
            elif (
                event is not lead
                and same
                and same.fingerprint != event.fingerprint
                and _is_teardown(same, event)
            ):
                self._link(event, "follow-on", same, f"{finding.process} had already failed, at line {{}}")
            else:
                causes.append(event)
                if finding.process and finding.certain:
                    by_process.setdefault((finding.log, finding.process), event)
        return causes

    def _follow(self, event: Event, causes: Sequence[Event]) -> bool:
        position = self._position
        others = [cause for cause in causes if cause.fingerprint != event.fingerprint]
        if len(others) > _COMPARED:
            others = sorted(others, key=lambda cause: abs(position[cause] - position[event]))[:_COMPARED]
        others.sort(key=position.__getitem__)
        earlier = [cause for cause in others if position[cause] < position[event]]
        for rule in event.victim_rules:
            possible = earlier[::-1] if rule.only_later else in_order(others)
            if cause := next((cause for cause in possible if self._can_follow(event, cause, rule)), None):
                self._link(
                    event, "follow-on", cause, f"by the rule {rule.id}, it follows from line {{}}", rule.says
                )
                return True
        if event.finding.standing == "follow-on" and others:
            cause = earlier[-1] if earlier else others[0]
            self._link(event, "follow-on", cause, "it is the usual result of a failure such as line {}")
            return True
        return False

    def _can_follow(self, event: Event, cause: Event, rule: VictimRule) -> bool:
        if rule.follows and not rule.follows.search(cause.wording):
            return False
        ours, theirs = event.finding, cause.finding
        if ours.log == theirs.log and not rule.look and _victimhood(event) != 3:
            # What can also happen by itself needs more than its kind: another process, or nearness.
            is_peer = ours.process != theirs.process
            if not is_peer and not rule.follows and theirs.span[0] - ours.span[1] > _ADJACENT_LINES:
                return False
            if ours.category == "timeout" and self._quiet_before.get(event, 0) > _NEAR_LINES:
                return False
        if ours.test and theirs.test and ours.test != theirs.test:
            # Tests fail each for its own reason, unless this one broke in a file that the other ran through.
            place = event.culprit and event.culprit.file and base_name(event.culprit.file)
            files = {base_name(frame.file) for stack in theirs.stacks for frame in stack.frames if frame.file}
            return bool(rule.follows) and (not place or place in files)
        return True

    def _fold_repeats(self, causes: Sequence[Event]) -> list[Event]:
        first: dict[tuple[str, str], Event] = {}
        for event in causes:
            # A generic fingerprint proves nothing, so there the words have to be the same too.
            is_vague = event.generic and not event.victim_rules and "launcher" not in event.finding.facts
            words = f"{event.statement} {event.finding.test}" if is_vague else ""
            if (root := first.setdefault((event.fingerprint, words), event)) is not event:
                self._link(event, "repeat", root, "it has the fingerprint of line {}")
        return list(first.values())

    def _attach(self, wrappers: Sequence[Event], causes: Sequence[Event]) -> None:
        """A wrapper belongs to the cause in its own process or test, else to the nearest before it."""
        if not wrappers:
            return
        known = set(causes)
        nearest = min(causes, key=self._position.__getitem__)
        by_name: dict[str | None, Event] = {}
        for event in sorted((*wrappers, *causes), key=self._position.__getitem__):
            names = [name for name in (event.finding.test, event.finding.process) if name]
            if event in known:
                nearest = event
                by_name |= dict.fromkeys(names, event)
            else:
                cause = next((by_name[name] for name in names if name in by_name), nearest)
                self._link(event, "wrapper", cause, "it only says that something failed; see line {}")


def _echoed(event: Event, causes: Sequence[Event]) -> Event | None:
    """The earlier cause that the event only tells of: by a signal, by pointing at it, or by quoting it."""
    finding = event.finding
    recent = (c for c in reversed(causes[-_COMPARED:]) if c.fingerprint != event.fingerprint)
    if event.signal and not has_frames(finding) and finding.category != "assertion" and event.generic:
        return next((cause for cause in recent if event.signal in (cause.signal, "SIGABRT")), None)
    if not causes or event.is_lasting:
        return None
    near = [
        c for c in recent if c.finding.log == finding.log and finding.line - c.finding.line <= _NEAR_LINES
    ]
    if near and event.points_elsewhere:
        return near[0]
    if near and event.is_vague and 0 < finding.span[0] - near[0].finding.span[1] <= _ADJACENT_LINES:
        return near[0]
    for cause in near:
        words, process = cause.finding.message.partition("\n")[0], cause.finding.process
        if len(words) >= _QUOTED_CHARACTERS and words in finding.message and not cause.is_lasting:
            if not (process and finding.process) or process == finding.process:
                return cause
    return None


def _is_teardown(first: Event, later: Event) -> bool:
    """A process that is no test runner, compiler or checker is ending after its first failure."""
    is_process = (first.finding.process or "").startswith(("rank ", "pid "))
    is_near = later.finding.line - first.finding.line <= _NEAR_LINES
    return is_process and is_near and not (first.is_lasting or later.is_lasting)


def _first_to_leave(wrappers: Sequence[Event], suspects: Sequence[Event]) -> Event | None:
    """Where every error is a victim's, a launcher may still name a rank that is none of them."""
    if not suspects or any(_victimhood(event) in (0, 2) for event in suspects):
        return None
    victims = {name for event in suspects for name in (event.finding.process, event.finding.pid) if name}
    unnamed = any(not (event.finding.process or "").startswith("rank ") for event in suspects)
    for event in wrappers:
        finding = event.finding
        if (finding.process or "").startswith("rank ") and not {finding.process, finding.pid} & victims:
            # A victim without a rank could be this very one, unless the launcher saw who left first.
            if not unnamed or finding.format in ("openmpi", "mpich"):
                return event
    return None


def _victimhood(event: Event) -> int:
    """0 can be a cause of its own and 1 cannot; 2 is a limit that ended a hang, and 3 was told to stop."""
    rules = event.victim_rules
    was_swept_up = event.signal == "SIGKILL" and event.finding.standing == "follow-on"
    if was_swept_up or event.was_told_to_stop:
        return 3
    if not rules or any(rule.look for rule in rules):
        return 1
    return 2 if event.finding.category == "timeout" else 0
