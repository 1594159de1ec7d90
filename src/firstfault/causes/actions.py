"""What to do about a run: nothing, fix it, try again, try again on other hosts, or have a person look."""

from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from firstfault.causes.fingerprint import Parts
from firstfault.causes.rules.load import built_in_rules
from firstfault.causes.rules.schema import RuleFile
from firstfault.logs.layouts import job_of
from firstfault.model import Action, Failure, Known, Reason, Report, Status
from firstfault.patterns import Pattern

_BUGS = ("memory", "undefined-behavior", "race", "assertion", "compile")
_DEADLOCKS = ("mismatch", "lock-cycle")
_FAULTS = ("memory fault", "arithmetic fault")
# The other side answered, and will give the same answer again.
_REFUSAL = Pattern(
    r"(?i)(?:HTTP|error|status|code|response)\D{0,20}\b4(?:0[0-79]|1\d|22)\b|\bE40[0-4]\b|certificate|unauthori[sz]ed"
    r"|forbidden|permission denied|access denied|authenticat|not found"
)
_SLOW_PEER = Pattern(r"(?i)(?:read|connect(?:ion)?|socket|handshake)[ .]?time(?:d ?)?out|ETIMEDOUT")
# A person, another process or the storage did this, and the log does not say why.
_FROM_OUTSIDE = Pattern(
    r"^\S*(?:KeyboardInterrupt|CalledProcessError|BrokenPipeError):|Input/output error|Stale file handle"
)
# A runner's reasons, in Slurm's and PkgEval's words.
_BY_REASON: dict[str, tuple[Action, str]] = {
    "node_fail": ("retry-elsewhere", "the scheduler says that its node failed"),
    "boot_fail": ("retry-elsewhere", "the scheduler says that its node did not start"),
    "preempted": ("retry", "the scheduler says that it was preempted"),
    "requeued": ("retry", "the scheduler took it off its node"),
    "timeout": ("fix", "the scheduler says that it met its time limit"),
    "time_limit": ("fix", "the runner says that it met its time limit"),
    "out_of_memory": ("fix", "the scheduler says that it met its memory limit"),
}


class Decision(Struct, frozen=True):
    action: Action
    why: str
    hosts: tuple[str, ...] = ()


def decide_action(report: Report) -> None:
    """From the causes, and from the runner's status if the report has one."""
    set_action(report, _decide(report))


def as_of_today(report: Report, rules: RuleFile) -> Report:
    """A copy of a saved report, with today's known failures, and without what a store said of it then."""

    def known(failure: Failure) -> Known | None:
        if any(entry.fingerprint == failure.fingerprint for entry in rules.known):
            return rules.known_for(failure.fingerprint)
        until = failure.known and failure.known.until
        return None if until and until < date.today().isoformat() else failure.known

    causes = set(report.causes)
    failures = [replace(f, known=known(f), history=None) if f.id in causes else f for f in report.failures]
    decide_action(report := replace(report, failures=failures))
    return report


def set_action(report: Report, decision: Decision) -> None:
    report.action = decision.action
    report.exclude = list(decision.hosts) if decision.action == "retry-elsewhere" else []
    others = (reason for reason in report.reasons if reason.about != "action")
    report.reasons = [*others, Reason("action", decision.why)]


def why_of(report: Report) -> str:
    return next((reason.text for reason in report.reasons if reason.about == "action"), "")


def hosts_of(report: Report, root: Failure | None = None) -> tuple[str, ...]:
    """Where a cause happened: by its own report, else by the runner, else by the launcher's last words."""
    given = report.status.hosts if report.status else ()
    named = [root.host] if root and root.host else []
    if not named and not given:
        named = [f.host for f in report.failures if f.host and f.role in ("root", "repeat", "wrapper")]
    by_short_name = {short_name(host): host for host in given}
    named = [by_short_name.get(short_name(host), host) for host in named if host != "localhost"]
    return tuple(dict.fromkeys(named)) or given


def short_name(host: str) -> str:
    """A scheduler knows `node07.cluster` as `node07`. An address stays whole."""
    return host if host[:1].isdigit() else host.partition(".")[0]


def _decide(report: Report) -> Decision:
    if report.outcome == "passed":
        return Decision("none", "the run passed")
    if report.outcome == "unknown":
        return Decision("look", "the log does not say how the run ended")
    decisions = [_for_cause(root, report) for root in report.roots]
    if by_runner := _for_status(report.status):
        # Whatever a dying node made the job print, the runner knows best. A preempted job's bug stays a bug.
        decisions = [decision for decision in decisions if decision.action != "look"]
        decisions.insert(0 if by_runner.action == "retry-elsewhere" else len(decisions), by_runner)
    if not decisions:
        return Decision("look", "the run failed, and its log shows no cause")
    if decisions[0].action == "retry-elsewhere":
        return decisions[0]  # what follows a fault of the machine proves nothing
    # A retry is worth it only if every cause may pass.
    return min(decisions, key=lambda d: ("fix", "retry-elsewhere", "look", "retry").index(d.action))


def _for_status(status: Status | None) -> Decision | None:
    found = status and _BY_REASON.get((status.reason or "").lower())
    return Decision(*found, status.hosts) if status and found else None


def _line_of(root: Failure, report: Report) -> str:
    """Among several files, a line's number needs its log."""
    if len(report.logs) < 2:
        return f"line {root.line}"
    job = job_of(root.log)
    is_whole_job = job and sum(job_of(log) == job for log in report.logs) == 1
    return f"{job if is_whole_job else root.log}:{root.line}"


def _for_cause(root: Failure, report: Report) -> Decision:
    what = f"{root.title or root.message} ({_line_of(root, report)})"
    diagnosis = root.diagnosis
    if diagnosis and diagnosis.action and not (root.guess and _is_built_in(diagnosis.rule)):
        return Decision(diagnosis.action, f"{what}. {diagnosis.summary}", hosts_of(report, root))
    if root.guess:
        return Decision("look", f"the cause is only a guess: {what}")
    if _is_symptom(root):
        return Decision("look", f"the log shows only a symptom: {what}")
    is_network = root.category == "network" or (
        root.category == "timeout" and _SLOW_PEER.search(_words(root))
    )
    if is_network and not _REFUSAL.search(_words(root)):
        return Decision("retry", f"a network fault, which may pass: {what}")
    if root.category == "timeout" and not (root.hang and root.hang.kind in _DEADLOCKS):
        return Decision("look", f"it hung or was too slow: {what}")
    return Decision("fix", what)


def _is_built_in(rule: str) -> bool:
    """Only a user's rule is sure enough to act on a guess."""
    return any(ours.id == rule for ours in built_in_rules().diagnosis)


def _is_symptom(root: Failure) -> bool:
    """It says too little, or only that something else has failed."""
    if root.generic:
        kind = Parts.of(root.fingerprint.replace("-generic", "", 1)).kind
        return not (root.category in _BUGS or kind in _FAULTS or kind.startswith("std::"))
    words = _words(root)
    return built_in_rules().calls_a_symptom(words) or (
        root.category != "assertion" and bool(_FROM_OUTSIDE.search(words))
    )


def _words(root: Failure) -> str:
    return f"{root.type}: {root.message[:1000]}"
