"""The judge's steps, in order. Each takes what the earlier ones gave, and only the last writes a role."""

from collections.abc import Sequence

from msgspec import Struct

from firstfault.judge.candidates import LineRules, gather
from firstfault.judge.cause import Ranked, rank
from firstfault.judge.event import Event
from firstfault.judge.harm import Harm, weigh_harm
from firstfault.judge.links import Chains, Links
from firstfault.judge.outcome import Ending, Judged, weigh_outcome
from firstfault.judge.run import Run
from firstfault.judge.weights import Weights
from firstfault.model import Outcome

_REPORTS = 40  # of the first roots, and of the last errors in each file that seem survived


class Case(Struct, frozen=True):
    """All that was weighed about the files of one run."""

    runs: Sequence[Run]
    harms: dict[Event, Harm]
    endings: dict[Run, Judged]
    outcome: Outcome
    links: Links
    ranked: list[Ranked]

    @property
    def events(self) -> list[Event]:
        return [event for run in self.runs for event in run.events]

    @property
    def harmful(self) -> set[Event]:
        return {event for event, harm in self.harms.items() if not harm.was_survived}


def weigh(runs: Sequence[Run], rules: LineRules, weights: Weights) -> Case:
    harms = {event: harm for run in runs for event, harm in weigh_harm(run, weights.harm).items()}
    harmful = {run: [event for event in run.events if not harms[event].was_survived] for run in runs}
    endings = {run: weigh_outcome(Ending(run, harms, rules.dismisses), weights) for run in runs}
    outcomes = {judged.outcome for judged in endings.values()}
    outcome: Outcome = "failed" if "failed" in outcomes else "passed" if "passed" in outcomes else "unknown"
    links = Links([event for run in runs for event in harmful[run]])
    roots = set(links.roots[:_REPORTS])
    candidates = []
    for run in runs:
        reports = [event for event in run.events if event in roots] + _doubted(run, harms)[-_REPORTS:]
        if outcome != "passed" and (reports or endings[run].outcome == outcome):
            reports.sort(key=lambda event: event.finding.line)
            candidates += gather(run, reports, harmful[run], rules)
    ranked = rank(candidates, harms, links, lambda c: endings[c.stretch.run].outcome == outcome, weights)
    return Case(runs, harms, endings, outcome, links, ranked)


def _doubted(run: Run, harms: dict[Event, Harm]) -> list[Event]:
    """The faults that only seem to have been survived, each once."""
    events = [event for event in run.events if harms[event].was_survived and not harms[event].fact]
    carried = Chains(events).innermost
    faults = (event for event in events if event not in carried and not event.is_wrapper)
    return list({(event.fingerprint, run.scope_of(event)): event for event in faults}.values())
