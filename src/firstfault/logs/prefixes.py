"""The prefixes that CI systems, launchers and container tools put before each line."""

import re

from firstfault.precompiled import precompiled

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_DATE_TIME = rf"\d{{4}}[-/]\d\d[-/]\d\d[T _]{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d\b| UTC)?"
_SYSLOG_TIME = rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?{_MONTH} [ \d]?\d {_CLOCK}(?: 20\d\d\b)?"
_TIME = rf"{_DATE_TIME}|{_SYSLOG_TIME}|{_CLOCK}"
_MAY_BE_A_TIME = r"(?=\d|[A-Z][a-z][a-z] )"  # most lines are spared the long alternatives
_NAME = r"[\w.@/-]{1,120}"

# Each form takes one space after it and no more, because indentation matters to the readers.
# A group named `time…` holds a timestamp, `tag…` a process, and `rank…` a rank's number.
# Every repetition has a bound, so this runs on Python's engine whatever the length of the line.
_FORMS = (
    # journalctl and syslog
    rf"{_MAY_BE_A_TIME}(?P<time_syslog>{_SYSLOG_TIME}|{_DATE_TIME}) [\w.-]{{1,64}} "
    rf"(?P<tag_syslog>{_NAME}\[\d{{1,9}}\]|kernel):(?: |$)",
    # a bare timestamp; the container runtime of Kubernetes and GitLab's runner add a stream to theirs
    rf"{_MAY_BE_A_TIME}(?P<time>{_TIME})(?: std(?:out|err) [FP](?: |$)| [0-9a-f]{{2}}[OE][ +]|:?(?: |\t|$))",
    # Airflow logs all that a task prints at these levels. A graver level stays, as part of the text.
    rf"\[(?P<time_airflow>\d{{4}}-\d\d-\d\d(?:, |[T ]){_CLOCK}(?: [A-Z]{{2,5}}| ?[+-][\d:]{{2,5}}|Z)?)\] "
    r"(?:\{{1,2}(?:logging_mixin\.py:\d{1,5}\}{1,2} (?:INFO|WARNING) -"
    r"|[\w./-]{1,200}:\d{1,5}\}{1,2}(?: INFO -)?)"
    r"|INFO -)(?: \[base\])?(?: |$)",
    rf"\[(?P<time_bracketed>{_TIME})\]:? ?",
    r"\[ {0,6}\d{1,8}\.\d{6}\] ?",  # dmesg
    rf"[^\t]{{1,200}}+\t[^\t]{{1,200}}+\t\ufeff?(?P<time_gh>{_DATE_TIME})(?: |$)",  # gh run view --log
    r"\[rank(?P<rank>\d{1,7})\]: ?",  # PyTorch
    r"\[(?P<tag_torchrun>(?:default|trainer|worker|rank_?)\d{1,7})\]:",
    r"\[\d{1,10},(?P<rank_mpirun>\d{1,7})\]<std(?:out|err|diag)>:",
    r"\[[\w.-]{1,100}@\d{1,10},(?P<rank_prterun>\d{1,7})\]<std(?:out|err|diag)>: ?",
    # Ray and vLLM
    r"\((?P<tag_ray>[\w.:<>-]{0,100} ?(?:rank=\d{1,7} )?pid=\d{1,9})(?:, ip=[\d.]{7,15})?\) ?",
    rf"\[(?P<time_sglang>{_DATE_TIME}) (?P<tag_sglang>[A-Z_]{{2,8}}\d{{1,5}}(?: \w{{3,13}}){{0,5}})\] ",
    r"\[(?:pod|process)/(?P<tag_pod>[^\] ]{1,300})\] ?",  # kubectl logs --prefix
    r"(?=[^ ]{3,106}+ {1,60}+\|)(?P<tag_compose>[a-zA-Z][\w.-]{0,100}[-_]\d{1,4}) {1,60}\|(?: |$)",
    r"#(?P<tag_buildkit>\d{1,4}) \d{1,5}\.\d{1,3}(?: |$)",
    r" {0,8}From worker (?P<tag_julia>\d{1,6}):(?:\t| {1,4}|$)",
    r"\ufeff",
)
KNOWN = precompiled("|".join(f"(?:{form})" for form in _FORMS), re.ASCII)

# These could be a log's own text: a Rust frame is numbered, and pytest marks a line with `>`.
# So they count only where the line that starts a report has one too.
LABEL = precompiled(r" {0,6}(?P<label>\d{1,7}):(?: |$)", re.ASCII)  # srun --label, ctest -V
QUOTE = precompiled(r">(?: |$)")
LABEL_OR_QUOTE_STARTS = frozenset(" 0123456789>")

# A process's tag, where a line that lacks its line feed has another one glued to it.
GLUED = precompiled(
    r"(?:\[(?:rank|default)\d{1,7}\]: ?|\[\d{1,10},\d{1,7}\]<std(?:out|err)>:){1,3} {0,40}$", re.ASCII
)


def strip_known(text: str, tags: list[str]) -> tuple[str, str | None]:
    """The text after all known prefixes, and its time. The processes named go into `tags`."""
    return strip_from(found, tags) if (found := KNOWN.match(text)) else (text, None)


def strip_from(found: re.Match[str], tags: list[str]) -> tuple[str, str | None]:
    """The same, given the first of them."""
    text, time = found.string, None
    for _ in range(8):
        position, kind = found.end(), found.lastgroup or ""
        if kind.startswith("time"):
            time = time or found[kind]
        elif kind.startswith("rank"):
            tags.append(f"rank {int(found[kind])}")
        elif kind:
            tags.append(f"step {found[kind]}" if kind == "tag_buildkit" else found[kind].strip())
            time = time or found["time_syslog"] or found["time_sglang"]
        if not (inner := KNOWN.match(text, position)):
            break
        found = inner
    return text[position:], time
