"""All that follows from one event alone: its culprit, its fingerprint, and what the rules say of it."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace

from firstfault.causes.fingerprint import assign_fingerprint
from firstfault.causes.rules.schema import FollowOnRule, RuleFile, compiled
from firstfault.frames import roles as frame_roles
from firstfault.frames.culprit import choose_culprit
from firstfault.judge.event import HANG, Event, VictimRule
from firstfault.judge.weights import Weights, built_in_weights
from firstfault.model import Stack

if TYPE_CHECKING:
    from firstfault.frames.symbols import Symbolizer


class Context(Struct, kw_only=True):
    """What a report depends on besides the log."""

    rules: RuleFile
    baseline: frozenset[str] = frozenset()  # the fingerprints of a passing run
    symbolizer: "Symbolizer | None" = None
    source: str | None = None
    weights: Weights = field(default_factory=built_in_weights)


def describe(event: Event, context: Context, warnings: list[str]) -> None:
    """Settings come last: they never change a fingerprint."""
    finding = event.finding
    printed = (
        [Stack(s.label, [replace(frame) for frame in s.frames], s.omitted) for s in finding.stacks]
        if context.symbolizer
        else []
    )
    stacks = [*finding.stacks, Stack(frames=[finding.place] if finding.place else [])]
    frame_roles.assign_roles(stacks)
    event.culprit, why = choose_culprit(finding)
    assign_fingerprint(event)
    if context.symbolizer and printed:
        warnings += context.symbolizer.resolve(printed, finding.log)
        frame_roles.assign_roles(printed)
        finding.stacks = printed
    if context.rules.my_code:
        _claim_my_code(finding.stacks, context.rules.my_code)
    if context.symbolizer or context.rules.my_code:
        event.culprit, why = choose_culprit(finding)
    event.explain("culprit", why)
    _apply_rules(event, context)


def _claim_my_code(stacks: Sequence[Stack], globs: Sequence[str]) -> None:
    """A glob matches a whole path, or any run of its folders."""
    patterns = [f"*/{glob.strip('/')}/*" for glob in globs]
    for stack in stacks:
        for frame in stack.frames:
            for path in filter(None, (frame.file, frame.module)):
                if any(fnmatchcase(f"/{path.replace(chr(92), '/')}/", pattern) for pattern in patterns):
                    frame.role = "user"


def _apply_rules(event: Event, context: Context) -> None:
    rules, wording = context.rules, event.wording
    if event.finding.standing == "handled":
        event.excuse = "the log shows that it was handled or expected"
        return
    if event.finding.type == HANG:
        return  # it quotes the waiting ranks, whose words the rules know as those of victims
    if event.fingerprint in context.baseline:
        event.excuse = "the baseline run prints it too"
    if not rules.may_give_a_role(wording):
        return
    if noise := next((rule for rule in rules.noise if rule.search(wording) is not None), None):
        event.excuse = event.excuse or f"the rule {noise.id} calls it noise: {noise.why}"
    if wrapper := next((rule for rule in rules.wrapper if rule.search(wording) is not None), None):
        event.is_wrapper, event.look = True, wrapper.look
        event.explain("role", f"the rule {wrapper.id} says that it only reports another failure")
    elif not event.is_wrapper:
        event.victim_rules = [
            _victim_rule(rule) for rule in rules.follow_on if rule.search(wording) is not None
        ]


def drop_idle_rules(events: Sequence[Event]) -> None:
    """A rule that names the cause which its victims follow says nothing of a run without that cause."""
    causes: dict[str, list[Event]] = {}
    for event in events:
        for rule in event.victim_rules:
            if rule.follows and not rule.look and rule.id not in causes:
                causes[rule.id] = list(islice((e for e in events if rule.follows.search(e.wording)), 2))
        event.victim_rules = [
            rule
            for rule in event.victim_rules
            if rule.id not in causes or any(cause is not event for cause in causes[rule.id])
        ]


def _victim_rule(rule: FollowOnRule) -> VictimRule:
    follows = compiled(rule.follows) if rule.follows else None
    return VictimRule(rule.id, rule.says, follows, rule.order == "later", rule.look)
