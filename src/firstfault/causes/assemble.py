"""The steps from what the readers saw to a report, in order."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain

from msgspec.structs import replace

from firstfault.causes import fallout
from firstfault.causes.actions import decide_action
from firstfault.causes.context import add_context
from firstfault.causes.describe import Context, describe, drop_idle_rules
from firstfault.causes.diagnose import diagnose
from firstfault.causes.listing import choose_listed, to_failure
from firstfault.causes.numeric import add_numeric_notes
from firstfault.causes.rules.clues import claimed_lines
from firstfault.causes.rules.schema import RuleFile
from firstfault.causes.title import title_of
from firstfault.judge.amend import amended, counted
from firstfault.judge.decide import decide
from firstfault.judge.event import Event
from firstfault.judge.hang import with_hang
from firstfault.judge.merge import merge_findings
from firstfault.judge.onsets import with_onset
from firstfault.judge.pipeline import Case, weigh
from firstfault.judge.run import Run
from firstfault.model import Alternative, Failure, Report, TestCounts
from firstfault.reading.dispatch import Reading, is_strict
from firstfault.reading.finding import Mark

__all__ = ["Context", "NamedRun", "assemble", "assemble_each", "fingerprints_in", "runs_of"]

NamedRun = tuple[str, Sequence[Reading]]  # a report's name, and the files of its run

_NOTES = 3  # of the readers on a run whose outcome is unknown, and names in one note


def assemble(name: str, readings: Sequence[Reading], context: Context) -> Report:
    return assemble_each([(name, readings)], context)[0]


def assemble_each(jobs: Sequence[NamedRun], context: Context) -> list[Report]:
    """Each step is taken for all before the next, so that its code stays in the CPU's caches."""
    warnings: list[list[str]] = [[] for _ in jobs]
    runs = [runs_of(readings, context, own) for (_, readings), own in zip(jobs, warnings, strict=True)]
    cases = [weigh(each, context.rules, context.weights) for each in runs]
    return [_report(*job, case, own, context) for job, case, own in zip(jobs, cases, warnings, strict=True)]


def _report(
    name: str, readings: Sequence[Reading], case: Case, warnings: list[str], context: Context
) -> Report:
    report = Report(log=name, logs=[reading.name for reading in readings])
    decision = decide(case, partial(describe, context=context, warnings=warnings), context.weights)

    report.outcome, report.failed, report.reasons = case.outcome, case.outcome == "failed", decision.reasons
    report.alternatives = [Alternative(each.log, each.line, title_of(each)) for each in decision.alternatives]
    _add_remarks(report, case.runs)
    marks = [mark for run in case.runs for mark in run.marks]
    _add_tests_and_versions(report, marks)
    _list_failures(report, decision.events, decision.roots, marks, context)
    add_numeric_notes(report, marks)
    report.omitted += sum(reading.omitted for reading in readings)
    report.warnings = list(dict.fromkeys((*report.warnings, *warnings)))
    if report.causes and report.roots[0].guess and any(reading.lacks_far_lines for reading in readings):
        report.warnings.append("lines in no known format were weighed only near the end of what failed")
    decide_action(report)
    return report


def runs_of(readings: Sequence[Reading], context: Context, warnings: list[str]) -> list[Run]:
    """Each file's events, described, in their scopes."""
    readings = with_hang([replace(each, findings=amended(each.findings, each.marks)) for each in readings])
    events = [
        merge_findings([*with_onset(each.findings, each.marks), *claimed_lines(context.rules, each)])
        for each in readings
    ]
    for event in chain.from_iterable(events):
        describe(event, context, warnings)
    drop_idle_rules(list(chain.from_iterable(events)))
    return list(map(Run, readings, events))


def fingerprints_in(readings: Sequence[Reading]) -> frozenset[str]:
    """Of everything in a passing run that looks like a failure."""
    runs = runs_of(readings, Context(rules=RuleFile()), [])
    return frozenset(event.fingerprint for run in runs for event in run.events)


def _add_remarks(report: Report, runs: Sequence[Run]) -> None:
    if_unknown: list[str] = []
    for run in runs:
        where = f"{run.reading.name}: " if len(runs) > 1 else ""
        report.warnings += (where + warning for warning in run.reading.warnings)
        if_unknown += (where + note for note in run.reading.notes)
        if run.count > 1:
            report.notes.append(
                f"{where}The log holds {run.count} runs. The last, from line {run.first}, is judged."
            )
    if report.outcome == "unknown":
        report.notes += if_unknown[:_NOTES]


def _add_tests_and_versions(report: Report, marks: Sequence[Mark]) -> None:
    if counts := [mark.tests for mark in counted(marks)]:
        report.tests = TestCounts(
            *(sum(getattr(each, key) for each in counts) for key in TestCounts.__struct_fields__)
        )
    report.flaky_tests = list(dict.fromkeys(m.name for m in marks if m.kind == "test-passed" and m.name))
    if report.flaky_tests:
        more = len(report.flaky_tests) - _NOTES
        names = ", ".join(report.flaky_tests[:_NOTES]) + f" and {more:,} more" * (more > 0)
        report.notes.append(f"Passed only on a rerun: {names}.")
    report.versions = {m.name: m.value for m in marks if m.kind == "version" and m.name and m.value}


def _list_failures(
    report: Report, events: Sequence[Event], roots: Sequence[Event], marks: Sequence[Mark], context: Context
) -> None:
    dependants: defaultdict[Event | None, list[Event]] = defaultdict(list)
    for event in events:
        dependants[event.of].append(event)
    for root in roots:
        fallout.adopt_identity(root, dependants[root])
        add_context(root, dependants[root], marks)
    listed = choose_listed(events, roots)
    ids = {event: number for number, event in enumerate(listed, 1)}
    failures = {event: to_failure(event, ids) for event in listed}
    for root in roots:
        if failure := failures.get(root):
            occurrences = [root, *(event for event in dependants[root] if event.role == "repeat")]
            failure.count = len(occurrences) + sum(len(each.finding.repeats) for each in occurrences)
            failure.processes = fallout.processes_of(occurrences)
            failure.notes = failure.notes + fallout.describe_victims(root, dependants[root])
            try:
                failure.diagnosis = diagnose(root, dependants[root], events, marks, context.rules)
            except Exception as error:
                if is_strict():
                    raise
                report.warnings.append(
                    f"no diagnosis for line {failure.line}: {type(error).__name__}: {error}"
                )
            _add_users_knowledge(failure, root, context)
            report.causes.append(failure.id)
    report.failures = list(failures.values())
    report.omitted = len(events) - len(listed) + sum(len(event.finding.repeats) for event in events)
    if len(roots) > len(report.causes):
        report.warnings.append(f"only the first {len(report.causes)} of {len(roots):,} causes are listed")


def _add_users_knowledge(failure: Failure, root: Event, context: Context) -> None:
    if context.rules.known:
        from firstfault.causes.former import known_entry

        failure.known = known_entry(root, context.rules)
    if context.source and failure.culprit:
        from firstfault.frames.source import source_lines

        failure.source = source_lines(context.source, failure.culprit)
