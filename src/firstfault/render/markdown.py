"""GitHub-flavoured Markdown, for a comment or a step summary.

Escaping cannot stop GitHub from acting on `@name` or `#123`, but a code span can. So log text is in code
spans and blocks, and of a sentence only plain words are left outside them.
"""

from collections.abc import Iterator, Sequence

from firstfault.frames.shorten import clip, short_types
from firstfault.model import Comparison, Failure, JobChange, Report
from firstfault.patterns import Pattern
from firstfault.render import Options, Result, doubt, history_words, wording
from firstfault.render.hang import hang_lines
from firstfault.render.links import WEB_ADDRESS, Links
from firstfault.render.outline import (
    Cause,
    Topic,
    causeless,
    causes_of,
    fold_alike,
    jobs_that,
    topics_of,
    unexplained,
    version_changes,
    warnings_of,
)
from firstfault.render.plain import stack_lines
from firstfault.render.safety import defuse_commands

COMMENT_BYTES = 60_000  # GitHub takes 65,536 characters in a comment ...
SUMMARY_BYTES = 1_000_000  # ... and 1 MiB in a step summary, which `--full` may fill

_CUT = "*The rest is left out to stay within GitHub's size limit. `--format html` shows it all.*"
_DETAILED_CAUSES = 10
_LISTED_CAUSES = 30
_LINE_CHARACTERS = 300
_BACKTICKS = Pattern(r"`+")
_WORD = Pattern(r"(?:`[^`]+`|\S)+")
_PUNCTUATED = Pattern(r"""(?P<open>[("]*)(?P<core>.*?)(?P<close>(?:'s)?[)".,;:?!]*)""")
_PLAIN = Pattern(r"'?[A-Za-z]+(?:['’-][A-Za-z]+)*'?|[A-Za-z]*\d{1,6}(?:[.,–]\d+)*[A-Za-z%]*|→|")
_HEXADECIMAL = Pattern(r"[0-9a-f]{7,}")  # GitHub would link it to a commit
_SPAN = Pattern(r"`[^`]+`")


def write(result: Result, options: Options) -> str:
    causes = causes_of(result)
    writer = _Writer(options, len(result) == 1 if isinstance(result, Sequence) else False)
    room = SUMMARY_BYTES if options.full else COMMENT_BYTES
    tail = _within(room // 4, writer.closing(result))
    room -= sum(len(part.encode()) + 2 for part in tail)
    parts = _within(room, writer.opening(result, topics_of(result, causes), causes))
    return "\n\n".join(parts + tail) + "\n"


def _within(room: int, parts: Iterator[str]) -> list[str]:
    """Whole parts only, so that no code block or `<details>` is left open."""
    kept: list[str] = []
    room -= len(_CUT) + 3
    for part in map(defuse_commands, parts):
        room -= len(part.encode()) + 2
        if room < 0:
            return [*kept, _CUT]
        kept.append(part)
    return kept


def _fence(text: str, shortest: int) -> str:
    longest = max((len(run[0]) for run in _BACKTICKS.finditer(text)), default=0) if "`" in text else 0
    return "`" * max(shortest, longest + 1)


def code(text: str) -> str:
    text = clip(text.strip(), 1_000) or "?"
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def prose(text: str) -> str:
    """A sentence of ours that may quote the log."""
    words: list[str] = []
    for word in _WORD.finditer(clip(text, 2_000)):
        parts = _PUNCTUATED.fullmatch(word[0])
        assert parts is not None
        core = parts["core"]
        if _SPAN.fullmatch(core):
            core = code(core[1:-1])
        elif not _PLAIN.fullmatch(core) or _HEXADECIMAL.fullmatch(core):
            core = code(core)
        elif not words and not core[:1].isalpha() and parts["close"]:
            words.append(code(word[0]))  # `1.` would start a list
            continue
        words.append(parts["open"] + core + parts["close"])
    return " ".join(words)


def linked(markdown: str, address: str | None) -> str:
    return f"[{markdown}]({address})" if address else markdown


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _details(summary: str, content: str) -> str:
    """`summary` is HTML, so it holds no text from a log."""
    return f"<details><summary>{summary}</summary>\n\n{content}\n\n</details>"


class _Writer:
    def __init__(self, options: Options, single: bool) -> None:
        self.full, self.explain, self.single = options.full, options.explain, single
        self.links = Links()

    def limit(self, number: int) -> int:
        return number * 20 if self.full else number

    def names(self, names: Sequence[str], limit: int = 8) -> str:
        return wording.some([code(name) for name in names[: self.limit(limit)]], None, len(names))

    def opening(self, result: Result, topics: list[Topic], causes: list[Cause]) -> Iterator[str]:
        if tally := history_words.tally(cause.example for cause in causes if cause.logs):
            yield f"**{tally}**"
        if self.single and isinstance(result, Sequence):
            yield f"## {code(wording.run_name(result[0]))}: {wording.verdict(result[0])}"
            yield from map(prose, result[0].notes)
            if not causes:
                yield from self.leads(result[0])
                yield from self.why(doubt.reason_lines(result[0].reasons))
        else:
            yield f"## {wording.headline(result)}"
        if isinstance(result, Comparison):
            yield from self.jobs(result, wording.REGRESSIONS)
        yield from self.themes(topics, isinstance(result, Comparison))
        yield from self.causes(causes)

    def themes(self, topics: list[Topic], compared: bool) -> Iterator[str]:
        topics = [topic for topic in topics if topic.newly][: self.limit(8)]
        if topics:
            yield "### New themes" if compared else "### Themes"
        for topic in topics:
            count = wording.plural(len(topic.newly), "job" if compared else "log")
            where = f"In {self.names(topic.newly, 5)}."
            if example := next((cause.example for cause in topic.causes if cause.example), None):
                where += f" See {code(example.log)}, line {example.line}."
            facts = f"**{count}:** {code(topic.title)}", prose(topic.evidence), where
            yield "- " + "\n  - ".join(filter(None, facts))

    def causes(self, causes: list[Cause]) -> Iterator[str]:
        """The first few in detail. Known ones get a line each, after the others."""
        entries = causes if self.full else fold_alike(sorted(causes, key=lambda cause: cause.known))
        alike = [entry.causes if isinstance(entry, Topic) else [entry] for entry in entries]
        listed = alike if self.full else alike[:_LISTED_CAUSES]
        all_known = all(cause.known for cause in causes)
        for number, (cause, *others) in enumerate(listed, 1):
            title = code(short_types(cause.title, 160))
            title += f" and {wording.plural(len(others), 'like failure')}" if others else ""
            if self.full or (number <= _DETAILED_CAUSES and cause.newly and (all_known or not cause.known)):
                yield f"### {number}. {title}"
                yield from self.cause(cause)
            else:
                logs = "" if self.single else f" ({self.names(cause.logs or cause.before, 3)})"
                yield f"{number}. {wording.flags(cause.example)}{title}: {prose(cause.reach)}{logs}"
        if rest := sum(map(len, alike[len(listed) :])):
            yield f"And {wording.plural(rest, 'more cause')}; `--full` lists them."

    def cause(self, cause: Cause) -> Iterator[str]:
        failure, facts = cause.example, []
        if not self.single and (cause.change or cause.shared or len(cause.logs) > 1 or not failure):
            logs = self.names(cause.newly or cause.logs or cause.before)
            facts.append(f"**{prose(wording.capital(cause.reach))}:** {logs}")
        if cause.common:
            facts.append(f"**All share:** {code(cause.common)}")
        if failure:
            facts += self.facts(failure, cause.report)
        if facts:
            yield _bullets(facts)
        if failure is None:
            return
        if cause.first_of:
            yield from self.leads(cause.first_of)
        if words := hang_lines(failure) or wording.own_words(failure, cause.title):
            yield self.lines(words, 8)
        if failure.source:
            yield self.lines([f"{quote.line:>5} | {quote.text}" for quote in failure.source], 15)
        for stack in [stack for stack in failure.stacks if stack.frames][: self.limit(3)]:
            summary = f"Stack: {wording.plural(len(stack.frames) + stack.omitted, 'frame')}"
            rows = stack_lines(stack, failure.culprit, None if self.full else 12)
            yield _details(summary, self.lines([stack.label, *rows] if stack.label else rows, 30))
        if failure.excerpt:
            lines = [f"{quote.line:>6} | {quote.text}" for quote in failure.excerpt]
            yield _details("The log's lines", self.lines(lines, 25))
        yield from self.why(
            doubt.reason_lines(cause.first_of.reasons if cause.first_of else [])
            + wording.explanation(failure)
        )

    def why(self, lines: list[str]) -> Iterator[str]:
        if self.explain and lines:
            yield _details("Why", code_block(lines))

    def leads(self, report: Report, name: str = "") -> Iterator[str]:
        if leads := doubt.leads(report):
            items = [
                f"{linked(prose(lead.place), self.links.job(lead.alternative.log))}: "
                f"{code(lead.alternative.title)}"
                for lead in leads
            ]
            yield f"{name}**{doubt.label(report)}**\n\n{_bullets(items)}"

    def facts(self, failure: Failure, report: Report | None) -> Iterator[str]:
        where = prose(wording.position(failure, report))
        where = linked(where, self.links.job(failure.log))
        yield f"**Log:** {where}" if self.single else f"**Log:** {code(failure.log)}, {where}"
        if culprit := failure.culprit:
            function, place = wording.function_of(culprit), wording.place_of(culprit)
            parts = function and code(function), place and linked(code(place), self.links.culprit(failure))
            guess = f". {wording.NEAREST_SYMBOL}" if culprit.guess else ""
            yield f"**Culprit:** {' at '.join(filter(None, parts))}{guess}"
        if failure.fixture:
            yield f"**From fixture** {prose(wording.fixture(failure))}"
        if failure.test:
            yield f"**Test:** {code(failure.test)}"
        if whereabouts := wording.whereabouts(failure):
            yield f"**Process:** {code(whereabouts)}"
        yield from map(prose, history_words.remarks(failure))
        if known := failure.known:
            link = known.link and (
                f"<{known.link}>" if WEB_ADDRESS.fullmatch(known.link) else code(known.link)
            )
            yield " ".join(filter(None, ("**Known failure.**", prose(known.note or ""), link)))
        yield from map(prose, filter(None, (doubt.guess(failure), wording.advice(failure), *failure.notes)))

    def lines(self, lines: Sequence[str], limit: int) -> str:
        shown = [clip(line, self.limit(_LINE_CHARACTERS)) for line in lines[: self.limit(limit)]]
        more = len(lines) - len(shown)
        return code_block([*shown, f"… {wording.plural(more, 'more line')}"] if more else shown)

    def jobs(self, comparison: Comparison, changes: Sequence[JobChange]) -> Iterator[str]:
        for change in changes:
            if jobs := jobs_that(change, comparison):
                yield f"**{change.title()}:** {self.names(jobs, 12)}"

    def causeless(self, reports: list[Report]) -> Iterator[str]:
        for outcome in wording.OUTCOMES[:2]:
            logs = (report.log for report in reports if report.outcome == outcome)
            for words, names in history_words.by_ending(
                f"{outcome.title()}, with no cause found", logs, reports
            ):
                yield f"**{words}:** {self.names(names)}"
        for report in [report for report in reports if report.outcome != "passed"][: self.limit(8)]:
            yield from self.leads(report, f"{code(report.log)}. ")
            yield from self.why(doubt.reason_lines(report.reasons))

    def closing(self, result: Result) -> Iterator[str]:
        facts: list[str] = []
        if isinstance(result, Comparison):
            endings = history_words.by_ending("Now failing, with no cause found", unexplained(result), result)
            facts += (f"**{words}:** {self.names(jobs)}" for words, jobs in endings)
            if versions := version_changes(result):
                facts.append(f"**Versions:** {self.names(versions, 12)}")
            if result.rerun:
                facts.append(f"**Run again:** {self.names(result.rerun, 50)}")
            facts += self.jobs(result, wording.CHANGES[len(wording.REGRESSIONS) : -1])
        elif not self.single:
            facts += self.causeless(causeless(result))
        warnings = warnings_of(result)
        facts += (f"**Warning:** {prose(warning)}" for warning in warnings[: self.limit(5)])
        if len(warnings) > self.limit(5):
            facts.append(f"{wording.plural(len(warnings) - self.limit(5), 'more warning')}.")
        if facts:
            yield "---"
            yield from facts
        if self.single and self.links.this_job:
            yield f"From {linked('this job', self.links.this_job)}."
        elif self.links.run:
            yield f"From {linked('this run', self.links.run)}."
