"""Did the run get over this report? Hard facts settle that first, and weighed evidence the rest."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import islice

from msgspec import Struct

from firstfault.judge.event import Event
from firstfault.judge.links import Chains
from firstfault.judge.outline import Outline, Row
from firstfault.judge.run import Run
from firstfault.judge.scopes import Scope
from firstfault.judge.weights import Question, Seen, Weighed, Weight, total

_WENT_ON_LINES = 12  # of any output, which show that a survivable error was not the end
_FEW_EVENTS = 100  # for which an outline of each process is worth its time
_LONG_AFTER = 100
_WORK_LINES = 10
_SUMMARY_LINES = 40  # after a failed command, in which its tool may repeat its output


class Harm(Struct, frozen=True):
    fact: str | None  # why it is certain that the report did no harm
    evidence: list[Weighed] = []
    was_survived: bool = True


class Subject(Struct):
    """A report, with the reports that it names as its cause."""

    event: Event
    chain: list[Event]
    run: Run
    scope: Scope
    end: int  # its last line
    stop: int  # the next line that says that something failed, or the one after the run's last
    next_event: Event | None  # the next that did harm
    next_wrapper: int
    fatal_fingerprints: frozenset[str]
    is_certain: bool

    @property
    def is_caught(self) -> bool:
        return bool(self.event.finding.facts.get("caught"))

    @property
    def outline(self) -> Outline:
        """What other processes go on to print says nothing of this one."""
        tags = self.event.tags
        return self.run.outline(
            self.scope, tags[-1] if tags and len(self.run.events) <= _FEW_EVENTS else None
        )

    @property
    def is_last(self) -> bool:
        return self.stop > self.run.reading.lines

    def next_words(self) -> Row | None:
        """What was printed straight after it, past any stack."""
        rows = (row for row in islice(self.outline.after(self.end), 200) if "frame" not in row.traits)
        row = next(rows, None)
        return (
            row if row and not row.report and not self.outline.output_between(self.end, row.number) else None
        )


HARM: Question[Subject] = Question()


@HARM.evidence
def _stops_its_tool(it: Subject) -> bool:
    return it.is_certain


@HARM.evidence
def _survivable(it: Subject) -> bool:
    return not it.is_certain


@HARM.evidence
def _checker(it: Subject) -> bool:
    return any(event.is_checker_report for event in it.chain)


@HARM.evidence
def _fatal_elsewhere(it: Subject) -> bool:
    return not it.is_certain and it.event.fingerprint in it.fatal_fingerprints


@HARM.evidence
def _gives_up(it: Subject) -> Seen | None:
    row = None if it.is_certain else it.next_words()
    return Seen(row.number) if row and "verdict" in row.traits else None


@HARM.evidence
def _other_step(it: Subject) -> Seen | None:
    steps = it.run.steps
    return Seen(steps[0].first) if steps and not it.run.is_in_a_failed_step(it.event.finding.line) else None


@HARM.evidence
def _other_command(it: Subject) -> Seen | None:
    failed = it.run.failed_inside(it.scope)
    if not failed or it.event.is_wrapper or it.event.finding.line > failed.last + _SUMMARY_LINES:
        return None
    return Seen(failed.last)


@HARM.evidence
def _in_what_passed(it: Subject) -> Seen | None:
    scope = it.run.passed_scope_of(it.event)
    return Seen(scope.ending.line) if scope and scope.ending else None


@HARM.evidence
def _retried(it: Subject) -> Seen | None:
    mark = it.run.retried.get(it.event)
    return Seen(mark.line) if mark else None


@HARM.evidence
def _passed_after(it: Subject) -> Seen | None:
    verdict = it.run.verdict_after(it.event.finding.line)
    if not verdict or verdict.kind != "passed" or it.next_wrapper < verdict.line:
        return None
    finding = it.event.finding
    # Tests start programs that are meant to fail, and the runner knows best.
    is_child = finding.category == "exception" and not (
        finding.test or finding.process or it.event.is_wrapper
    )
    if is_child and verdict.format in it.run.test_runners:
        return Seen(verdict.line, 2)
    return None if it.is_certain else Seen(verdict.line)


@HARM.evidence
def _went_on(it: Subject) -> Seen | None:
    """This is the one place that asks whether work went on. What stops its tool needs much more of it."""
    stop = min(it.stop, it.scope.last + 1)
    if (lines := stop - it.end - 1) > _WENT_ON_LINES:
        lines -= it.run.reading.bursts.between(it.end, stop) + it.outline.others_between(it.end, stop)
    if not it.is_certain:
        if it.is_caught and it.is_last:
            later = it.outline.after(it.end)
            return Seen() if lines > _WENT_ON_LINES or any(map(_is_own_output, later)) else None
        return Seen() if lines > _WENT_ON_LINES else None
    # Outside a failed step, a script that ran on after a crash has failed all the same.
    is_chore = it.event.finding.category in ("dependency", "network", "other") and not any(
        event.finding.stacks for event in it.chain
    )
    if lines <= _WENT_ON_LINES or not (it.scope.ending or is_chore) or it.event.signal:
        return None
    if any(event.is_lasting or event.finding.category in ("assertion", "timeout") for event in it.chain):
        return None
    worked = it.outline.work_between(it.end, stop) >= _WORK_LINES
    return Seen(degree=2) if worked or it.outline.output_between(it.end, stop - 1) > _LONG_AFTER else None


def _is_own_output(row: Row) -> bool:
    return row.is_output and "epilogue" not in row.traits


@HARM.evidence
def _carries_on(it: Subject) -> Seen | None:
    can_be_caught = it.event.finding.stacks and not (it.event.signal or it.event.is_lasting)
    if not (row := it.next_words() if can_be_caught else None):
        return None
    if "carries-on" not in row.traits or "verdict" in row.traits:
        return None
    return None if row.number in it.run.retry_lines else Seen(row.number)  # that is weighed as a retry


@HARM.evidence
def _ends_well(it: Subject) -> Seen | None:
    """A script's closing words prove nothing after one of its own commands failed."""
    finding = it.event.finding
    if not it.is_last or finding.format == "shell" or it.event.signal or finding.test:
        return None
    last = it.outline.last_output_after(it.end)
    if not last or last.traits.isdisjoint(("finished", "success")):
        return None
    if not it.is_certain:
        return Seen(last.number)
    # A warning can come before a crash by chance, so there a logger has to speak again.
    was_logged = "after_warning" in finding.facts and "note" in last.traits
    is_of_a_build = finding.category == "compile" or (finding.category == "dependency" and not finding.stacks)
    was_probe = is_of_a_build and it.outline.work_between(it.end, last.number) >= _WORK_LINES / 2
    return Seen(last.number, 2) if was_logged or was_probe else None


@HARM.evidence
def _another_ended_it(it: Subject) -> Seen | None:
    """The next report is a fault of its own, rather than the fatal form of what was only logged here."""
    later = it.next_event
    if it.is_certain or not later or later.is_wrapper or later.victim_rules or later.is_vague:
        return None
    fatal, logged = later.finding, it.event.finding
    if fatal.standing != "fault" or not fatal.certain or fatal.wraps:
        return None
    if fatal.message[:60] in logged.message or logged.message[:60] in fatal.message:
        return None
    is_unrelated = logged.format == "shell" and fatal.category not in (logged.category, "other")
    return Seen(fatal.line) if is_unrelated or it.is_caught else None


def weigh_harm(run: Run, weights: Mapping[str, Weight]) -> dict[Event, Harm]:
    """For every event of the file. The last is weighed first: what follows an error tells what it did."""
    harms = {event: Harm(fact) for event, fact in _facts(run)}
    chains = Chains(run.events)
    for event in list(harms):
        why = f"the error at line {event.finding.line}, which carries it, did no harm"
        harms |= {inner: Harm(why) for inner in chains.inside(event, unless=harms)}
    events = [event for event in run.events if event not in harms]
    chains = Chains(events)
    fatal = frozenset(event.fingerprint for event in events if event.finding.certain and not event.generic)
    past_the_end = run.reading.lines + 1
    next_event, next_start, next_wrapper = None, past_the_end, past_the_end
    for event in reversed(chains.outermost):
        chain = [event, *chains.inside(event)]
        end = max(member.finding.span[1] for member in chain)
        index = bisect_left(run.failed_lines, end)
        stop = min(next_start, *run.failed_lines[index : index + 1], past_the_end)
        scope, is_certain = run.scope_of(event), any(member.finding.certain for member in chain)
        subject = Subject(event, chain, run, scope, end, stop, next_event, next_wrapper, fatal, is_certain)
        evidence = HARM.weigh(subject, weights)
        harm = Harm(None, evidence, total(evidence) <= 0)
        harms |= {member: harm for member in chain if member not in harms or not harm.was_survived}
        if not harm.was_survived:
            next_event, next_start = chain[-1], min(member.finding.span[0] for member in chain)
            next_wrapper = event.finding.line if event.is_wrapper else next_wrapper
    return harms


def _facts(run: Run) -> Iterator[tuple[Event, str]]:
    reruns = {mark.name: mark for mark in run.marks if mark.kind == "test-passed"}
    passed = run.status if run.status and run.status.kind == "passed" else None
    for event in run.events:
        finding = event.finding
        if event.excuse:
            yield event, event.excuse
        elif finding.line < run.first:
            yield event, f"it belongs to an earlier run; the last starts at line {run.first}"
        elif finding.test and (mark := reruns.get(finding.test)):
            yield event, f"the test passed on another try, at line {mark.line}"
        elif passed and passed.line >= finding.line and not event.is_checker_report:
            yield event, f"the job passed, at line {passed.line}"
