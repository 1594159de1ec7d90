"""One failure as text, in more or less detail."""

from msgspec import Struct

from firstfault.frames.folding import Run, fold, index_of
from firstfault.frames.shorten import clip, clip_start, short_types
from firstfault.model import Failure, Frame, Report, Stack
from firstfault.render import doubt, history_words, wording
from firstfault.render.hang import hang_lines
from firstfault.render.text.page import Page

_SHORT_SOURCE = 2  # lines on each side of the culprit's
_OTHER_THREAD = ("thread", "goroutine")


class Detail(Struct, frozen=True):
    """How much of a failure to show."""

    message_lines: int
    frames: int
    stacks: int
    remarks: int
    remark_lines: int


RICH = Detail(message_lines=6, frames=6, stacks=3, remarks=8, remark_lines=5)
MEDIUM = Detail(message_lines=3, frames=3, stacks=1, remarks=6, remark_lines=4)
BRIEF = Detail(message_lines=1, frames=0, stacks=0, remarks=4, remark_lines=4)
GIST = Detail(message_lines=0, frames=0, stacks=0, remarks=0, remark_lines=3)
BARE = Detail(message_lines=0, frames=0, stacks=0, remarks=0, remark_lines=0)


def failure_text(page: Page, label: str, failure: Failure, report: Report, detail: Detail) -> list[str]:
    where = wording.position(failure, report)
    title = wording.whole_title(failure)
    if detail is BARE:
        return page.heading(label, wording.flags(failure) + short_types(title, page.width // 2), where, 1)
    if detail is GIST:
        heading = page.heading(label, short_types(title, page.width // 2), where, 1)
        return heading + gist(page, failure, len(label), limit=detail.remark_lines)
    shown = title if page.full else short_types(title, page.width - len(label))
    return [*page.heading(label, shown, where, 3), *body(page, failure, title, len(label), detail)]


def gist(page: Page, failure: Failure | None, indent: int, lead: str = "", limit: int = 2) -> list[str]:
    """The culprit and the advice."""
    if failure is None:
        return []
    lines = culprit_line(page, failure, indent, lead)
    if failure.fixture:
        lines.append(page.line(f"from fixture {wording.fixture(failure)}", indent))
    ours = (wording.known(failure), doubt.guess(failure), wording.advice(failure))
    for remark in (*history_words.remarks(failure), *ours):
        lines += page.paragraph(remark, indent, limit=limit)
    return lines


def body(page: Page, failure: Failure, title: str, indent: int, detail: Detail) -> list[str]:
    """All that goes under the title."""
    folds = _folds(page, failure, detail)
    lines = [page.line(row, indent) for row in hang_lines(failure, full=page.full)]
    lines += _message(page, failure, title, indent, detail) + culprit_line(page, failure, indent)
    lines += _origin(page, failure, indent)
    for remark in wording.remarks(failure)[: None if page.full else detail.remarks]:
        lines += page.paragraph(remark, indent, limit=detail.remark_lines)
    lines += _source(page, failure, indent, detail) + _stacks(page, failure, folds, indent)
    shown = [stack.frames[run.start] for stack, runs in folds for run in runs if run.kind == "shown"]
    if any(frame and frame.guess and frame.function for frame in (failure.culprit, *shown)):
        lines.append(page.line(wording.NEAREST_SYMBOL, indent, "dim"))
    return lines + explanation(page, failure, indent)


def explanation(page: Page, failure: Failure, indent: int) -> list[str]:
    return page.reasons(wording.explanation(failure), indent) if page.explain else []


def _message(page: Page, failure: Failure, title: str, indent: int, detail: Detail) -> list[str]:
    words = wording.own_words(failure, title)
    if page.full:
        return [page.line(f"| {line}", indent) for line in words]
    width, limit = page.width - indent - 2, detail.message_lines
    if failure.diagnosis and not wording.has_first_line(title, failure):
        return []  # the title is made from it, and the diagnosis puts it better
    rows: list[str] = []
    for line in words[:limit]:
        rows += page.wrap(short_types(line, width), width, 1 if rows else min(limit, 3))
    if rows and (len(words) > limit or len(rows) > limit):
        rows = [*rows[: limit - 1], clip(rows[:limit][-1].removesuffix("…") + " …", width)]
    return [" " * indent + page.paint("| ", "dim") + row for row in rows]


def culprit_line(page: Page, failure: Failure, indent: int, lead: str = "") -> list[str]:
    if failure.culprit is None:
        return []
    name = wording.function_of(failure.culprit, full=page.full)
    where = wording.place_of(failure.culprit, full=page.full)
    if not page.full:
        name = clip(name, max(page.width - indent - len(lead) - 6 - min(len(where), 24), 12))
    lead += f"in {name}   " if name else "at "
    if not page.full:
        where = clip_start(where, max(page.width - indent - len(lead), 24))
    return [(" " * indent + lead + page.paint(where, "place")).rstrip()] if name or where else []


def _origin(page: Page, failure: Failure, indent: int) -> list[str]:
    """The test and the process."""
    origin = []
    if failure.fixture:
        origin.append(f"from fixture {wording.fixture(failure)}")
    elif failure.test:
        test = failure.test if page.full else clip_start(failure.test, page.width - indent - 12)
        origin.append(f'from test "{test}"')
        if frame := wording.test_frame(failure):
            origin.append(wording.place_of(frame, full=page.full))
    whereabouts = wording.whereabouts(failure)
    if not page.full and whereabouts.removeprefix("pid ").isdigit():
        whereabouts = ""  # one process's id tells a reader nothing
    if whereabouts:
        origin.append(whereabouts if origin else f"from {whereabouts}")
    if failure.time and (page.full or whereabouts):
        origin.append(f"at {failure.time}")
    return page.paragraph("   ".join(origin), indent, limit=2)


def _size(stack: Stack) -> int:
    return len(stack.frames) + stack.omitted


def _source(page: Page, failure: Failure, indent: int, detail: Detail) -> list[str]:
    at = failure.culprit.line if failure.culprit else None
    reach = _SHORT_SOURCE if detail.frames else 0
    quotes = [q for q in failure.source if page.full or at is None or abs(q.line - at) <= reach]
    digits = len(str(max((quote.line for quote in quotes), default=0)))
    return [
        page.line(
            f"{'>' if quote.line == at else ' '} {quote.line:>{digits}} | {quote.text}".rstrip(),
            indent,
            None if quote.line == at else "dim",
        )
        for quote in quotes
    ]


def _folds(page: Page, failure: Failure, detail: Detail) -> list[tuple[Stack, list[Run]]]:
    stacks = [stack for stack in failure.stacks if stack.frames]
    if page.full:
        return [(stack, [Run("shown", i, i + 1) for i in range(len(stack.frames))]) for stack in stacks]
    if len(stacks) == 1 and _size(stacks[0]) == 1 and failure.culprit:
        return []  # the culprit's line has said it all
    others = [] if failure.hang else stacks[1:]  # the table of classes has said where those are
    telling = stacks[:1] + [stack for stack in others if _adds_to(stacks[0], stack, failure)]
    return [
        (stack, fold(stack.frames, index_of(failure.culprit, stack.frames), 2 if number else detail.frames))
        for number, stack in enumerate(telling[: detail.stacks])
    ]


def _adds_to(first: Stack, stack: Stack, failure: Failure) -> bool:
    """Not if a second tool printed the same calls, nor if it is a thread that only stood by."""
    if (
        index_of(failure.culprit, first.frames) is None
        and index_of(failure.culprit, stack.frames) is not None
    ):
        return True
    calls = _own_calls(stack)
    if (stack.label or "").lower().startswith(_OTHER_THREAD):
        return failure.category == "timeout" and bool(calls)  # it may hold what the first waits for
    return not calls <= _own_calls(first) if calls else bool(stack.label)


def _own_calls(stack: Stack) -> set[tuple[str | None, int]]:
    return {(frame.function, frame.line) for frame in stack.frames if frame.role == "user" and frame.line}


def _stacks(page: Page, failure: Failure, folds: list[tuple[Stack, list[Run]]], indent: int) -> list[str]:
    lines = []
    for stack, runs in folds:
        hidden = sum(run.size for run in runs if run.kind != "shown")
        counts = wording.plural(_size(stack), "frame") + (f", {hidden:,} folded" if hidden else "")
        counts += f", {stack.omitted:,} beyond the limit" if stack.omitted else ""
        label = (stack.label or "stack").rstrip(":")
        label = label if page.full else clip(label, max(page.width - indent - len(counts) - 2, 10))
        lines.append(page.line(f"{label}: {counts}", indent, "dim"))
        culprit = index_of(failure.culprit, stack.frames)
        unfolded = [run.start for run in runs if run.kind in ("shown", "recursion")]
        if page.full or len(folds) > 1 or unfolded != [culprit]:  # else the culprit's line has said it
            lines += _frames(page, stack.frames, runs, culprit, indent)
    more = sum(bool(stack.frames) for stack in failure.stacks) - len(folds)
    if folds and more:
        lines.append(page.line(wording.plural(more, "more stack"), indent, "dim"))
    return lines


def _frames(page: Page, frames: list[Frame], runs: list[Run], culprit: int | None, indent: int) -> list[str]:
    """Gaps in the numbers show what is folded, so only a recursion needs a line of its own."""
    names = {
        run.start: wording.function_of(frames[run.start], full=page.full)
        for run in runs
        if run.kind == "shown"
    }
    column = max((len(name) for name in names.values() if len(name) <= page.width // 2), default=0)
    digits = len(str(max(names, default=0)))
    lines = []
    for run in runs:
        if run.kind == "recursion":
            lines.append(page.line(f"… {wording.folded(run, frames)}", indent + digits + 4, "dim"))
        elif run.kind == "shown":
            frame = frames[run.start]
            lead = f"{'>' if run.start == culprit else ' '} {run.start:>{digits}}  "
            lead += f"{names[run.start] or '?':<{column}}  " if any(names.values()) else ""
            where = wording.place_of(frame, full=page.full) + wording.frame_marks(frame, full=page.full)
            if page.full:
                where += f"  [{frame.role}]" if frame.role not in ("user", None) else ""
            else:
                where = clip_start(where, max(page.width - indent - len(lead), 20))
            style = None if frame.role in ("user", "library", None) else "dim"
            lines.append(
                " " * indent + page.paint((lead + where).rstrip(), "bold" if run.start == culprit else style)
            )
    return lines
