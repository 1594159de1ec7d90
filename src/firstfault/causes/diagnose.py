"""Matches the diagnosis rules to a root."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise, product

from msgspec import Struct

from firstfault.causes.listing import clipped
from firstfault.causes.rules.checks import CHECKS
from firstfault.causes.rules.clues import clue_readers
from firstfault.causes.rules.next_steps import rate_stack
from firstfault.causes.rules.schema import BuiltInDiagnosis, DiagnosisRule, RuleFile, groups_in
from firstfault.causes.rules.sentences import fill, fill_pattern
from firstfault.causes.rules.wording import LINE_CHARACTERS, report_text, statement_of
from firstfault.frames.names import base_name, qualified_name
from firstfault.judge.event import GENERIC, Event
from firstfault.model import Diagnosis, Evidence, Quote
from firstfault.reading.finding import Mark

__all__ = ["clue_readers", "diagnose"]

_CLUES_SHOWN = 3
_CARRIERS = 5
_FRAMES_SEARCHED = 200


class _Text(Struct, frozen=True):
    """Words that a rule's signs may be in."""

    text: str
    line: int
    own: bool = True  # the root says this itself; otherwise it only stands near the root


class _Case:
    """One root, with all that rules can ask about it. Each part is worked out when first needed."""

    def __init__(
        self, root: Event, dependants: Sequence[Event], events: Sequence[Event], marks: Sequence[Mark]
    ) -> None:
        self.root, self.dependants, self.events = root, dependants, events
        self.finding = root.finding
        self._marks = marks
        # A line of an unknown tool, or one such as "exit code 1", says little; those around it may say more.
        self.is_vague = self.finding.format == GENERIC or self.finding.guess or root.is_wrapper

    @cached_property
    def statements(self) -> list[_Text]:
        """Its own words, then those of the other reports of it and of the errors that carry it."""
        carriers = (e.finding for e in self.dependants if _tells_of_it(e))
        reports = (self.finding, *self.root.merged, *islice(carriers, _CARRIERS))
        texts = [_Text(statement_of(report), report.line) for report in reports]
        if self.is_vague:
            near = (*self.finding.lines, *self.finding.before, *self.finding.after[:2])
            texts += (
                _Text(line.text[-LINE_CHARACTERS:], line.number, own=False) for line in near if line.text
            )
        return texts

    @cached_property
    def for_users(self) -> list[_Text]:
        """Users write rules from the log, so their signs may be anywhere in the report."""
        texts = [*self.statements, _Text(self.report, self.finding.line)]
        if self.is_vague or self.root.generic:
            clues = [mark for mark in reversed(self.clues) if mark.log == self.finding.log]
            texts += (_Text(mark.text, mark.line, own=False) for mark in clues)
        return texts

    @cached_property
    def report(self) -> str:
        return report_text(self.root)

    @cached_property
    def clues(self) -> list[Mark]:
        return [mark for mark in self._marks if mark.kind == "clue"]

    @cached_property
    def facts(self) -> dict[str, str]:
        finding, culprit = self.finding, self.root.culprit
        facts = {"format": finding.format, "type": finding.type, "category": finding.category}
        facts["host"] = finding.host
        frames = finding.stacks[0].frames[:_FRAMES_SEARCHED] if finding.stacks else []
        facts["innermost_address"] = frames[0].address if frames else None
        for inner, outer in pairwise(frames):
            if outer is culprit and inner.function:
                facts["called"] = qualified_name(inner.function)
        if culprit:
            facts["function"] = culprit.function and qualified_name(culprit.function)
            if culprit.file:
                facts["place"] = base_name(culprit.file) + (f":{culprit.line}" if culprit.line else "")
        return {name: value for name, value in facts.items() if value} | finding.facts

    @cached_property
    def frames(self) -> str:
        """From the culprit outwards, then the other stacks: `function file module` on each line."""
        frames = [frame for stack in self.finding.stacks for frame in stack.frames[:_FRAMES_SEARCHED]]
        first = next((index for index, frame in enumerate(frames) if frame.role in ("user", "library")), 0)
        first = next((index for index, frame in enumerate(frames) if frame is self.root.culprit), first)
        return "\n".join(
            f"{qualified_name(frame.function or '?')} {frame.file or '?'} {frame.module or '?'}"
            for frame in frames[first:]
            if frame.role != "signal"
        )

    def quotes(self, cited: Sequence[Evidence]) -> list[Quote]:
        """What the cited lines say, where their text was kept."""
        reports = (self.finding, *self.root.merged)
        near = (line for report in reports for line in (*report.before, *report.lines, *report.after))
        texts = {Evidence(mark.log, mark.line): mark.text for mark in self.clues}
        texts |= {Evidence(self.finding.log, line.number): line.text for line in near}
        return [Quote(entry.line, clipped(texts[entry])) for entry in cited if entry in texts]

    def line_with(self, signs: Sequence[str], default: int) -> int:
        lines = (line for report in (self.finding, *self.root.merged) for line in report.lines)
        return next((line.number for line in lines if any(sign in line.text for sign in signs)), default)


def _tells_of_it(event: Event) -> bool:
    """An error that carries the root, or a fault that gave way to the tool's own words."""
    return bool(event.finding.wraps) or (event.role == "wrapper" and event.finding.standing == "fault")


def diagnose(
    root: Event, dependants: Sequence[Event], events: Sequence[Event], marks: Sequence[Mark], rules: RuleFile
) -> Diagnosis | None:
    """The first rule that fits. Ours are tried on the root's own words before any other text."""
    case = _Case(root, dependants, events, marks)
    for rule in rules.users_diagnoses:
        for text in case.for_users:
            if (groups := rule.search(text.text)) is not None and not (text.own and _is_excluded(rule, case)):
                if diagnosis := _apply(rule, case, text, groups):
                    return diagnosis
    if _may_only_quote(case):
        return None
    signless = [index for fact in case.facts for index in rules.diagnoses_without_signs.get(fact, ())]
    fitting = [
        _with_a_sign_in(text.text, rules, () if index else signless)
        for index, text in enumerate(case.statements)
    ]
    for last_resort, (text, ours) in product((False, True), list(zip(case.statements, fitting, strict=True))):
        for rule in ours:
            if rule.last_resort == last_resort and (groups := rule.search(text.text)) is not None:
                if diagnosis := _apply(rule, case, text, groups):
                    return _with_way_to_symbols(diagnosis, case)
    return None


def _with_way_to_symbols(diagnosis: Diagnosis, case: _Case) -> Diagnosis:
    """No advice about a place can be followed while that place is only an offset."""
    facts = rate_stack(case.root, ())
    if facts.get("stack") == "offsets" and "--symbolize" not in diagnosis.advice:
        diagnosis.advice += f" `--symbolize` turns the offsets in {facts['module']} into source lines."
    return diagnosis


def _with_a_sign_in(text: str, rules: RuleFile, others: Sequence[int]) -> list[BuiltInDiagnosis]:
    """Our rules that are worth trying, in their order: of hundreds, few have a sign in any text."""
    indices = rules.diagnoses_with_a_sign_in(text).union(others)
    found = (rules.diagnosis[index] for index in sorted(indices))
    return [rule for rule in found if isinstance(rule, BuiltInDiagnosis)]


def _may_only_quote(case: _Case) -> bool:
    """A test that compares an error's text need not have met that error."""
    finding = case.finding
    is_comparison = finding.category == "assertion" and finding.test is not None
    return (
        is_comparison
        and "signal" not in finding.facts
        and "CUDA" not in finding.message
        and finding.format != "cuda-assert"
    )


def _is_excluded(rule: DiagnosisRule, case: _Case) -> bool:
    return bool(rule.unless) and groups_in(rule.unless or "", case.statements[0].text) is not None


def _apply(rule: DiagnosisRule, case: _Case, text: _Text, groups: dict[str, str]) -> Diagnosis | None:
    facts = case.facts | groups
    if isinstance(rule, BuiltInDiagnosis) and not _meets_conditions(rule, case, facts):
        return None
    if rule.frames:
        if (found := groups_in(rule.frames, case.frames)) is None:
            return None
        facts |= found
    clues = _find_clues(rule, case, facts)
    if rule.clue and rule.clue.required and not clues:
        return None
    confidence = rule.confidence
    if isinstance(rule, BuiltInDiagnosis) and (rule.details or rule.established_if):
        everything = "\n".join((text.text, case.report, *(clue.text for clue in clues)))
        for pattern in rule.details:
            facts = (groups_in(pattern, everything) or {}) | facts
        if rule.established_if and groups_in(rule.established_if, everything) is not None:
            confidence = "established"
    summary, advice = fill(rule.summary, facts), fill(rule.advice, facts)
    if summary is None or advice is None:
        return None
    log = case.finding.log
    lines = {case.finding.line, case.line_with(rule.signs, text.line) if text.own else text.line}
    if (defined := facts.get("defined_line", "")).isdecimal():
        lines.add(int(defined))
    evidence = {Evidence(log, line) for line in lines} | {Evidence(clue.log, clue.line) for clue in clues}
    cited = sorted(evidence, key=lambda entry: (entry.log != log, entry.log, entry.line))
    return Diagnosis(
        rule.id,
        summary.strip(),
        advice.strip(),
        confidence if text.own and not case.root.guess else "inferred",
        cited,
        quotes=case.quotes(cited),
        action=rule.action,
    )


def _meets_conditions(rule: BuiltInDiagnosis, case: _Case, facts: dict[str, str]) -> bool:
    """Also adds to `facts`. An unknown fact is the empty text."""

    def holds(name: str) -> bool:
        groups = groups_in(rule.facts[name], facts.get(name, ""))
        facts.update(groups or {})
        return groups is not None

    if rule.check:
        facts |= CHECKS[rule.check](case.root, case.events)
    return all(map(holds, rule.facts))


def _find_clues(rule: DiagnosisRule, case: _Case, facts: dict[str, str]) -> list[Mark]:
    """The first few, whose groups go into `facts`. The root's own lines count only for a required clue."""
    if not rule.clue:
        return []
    pattern = rule.clue.match and fill_pattern(rule.clue.match, facts)
    own = (event.finding for event in case.events if event is case.root or event.role == "repeat")
    reports = [] if rule.clue.required else list(own)
    clues: list[Mark] = []
    for mark in case.clues:
        if not any(sign in mark.text for sign in rule.clue.signs):
            continue
        if (groups := groups_in(pattern, mark.text) if pattern else {}) is None:
            continue
        if any(
            mark.log == report.log and report.span[0] <= mark.line <= report.span[1] for report in reports
        ):
            continue
        if not clues:
            facts.update(groups | facts | {"clue_line": str(mark.line)})
        clues.append(mark)
        if len(clues) == _CLUES_SHOWN:
            break
    return clues
