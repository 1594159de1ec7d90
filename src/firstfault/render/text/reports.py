"""The answer for each log. The more there is to say, the less detail each cause gets."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from firstfault.frames.shorten import clip, clip_start, common_folder, short_types
from firstfault.model import Report
from firstfault.render import doubt, wording
from firstfault.render.text.failures import (
    BARE,
    BRIEF,
    GIST,
    MEDIUM,
    RICH,
    Detail,
    explanation,
    failure_text,
)
from firstfault.render.text.page import SCREEN, Page, blocks, first_that_fits


class _Plan(Struct, frozen=True):
    first: Detail
    rest: Detail
    detailed: int = 9  # how many causes get more than a line
    listed: int = 12


_PLANS = (
    _Plan(MEDIUM, MEDIUM),
    _Plan(MEDIUM, BRIEF),
    _Plan(MEDIUM, BRIEF, 3),
    _Plan(MEDIUM, BARE),
    _Plan(BRIEF, BARE),
    _Plan(BARE, BARE),
)
_PLANS_FOR_SEVERAL = (
    _Plan(MEDIUM, BRIEF),
    _Plan(BRIEF, BRIEF),
    _Plan(BRIEF, GIST),
    _Plan(BRIEF, BARE, listed=4),
    _Plan(GIST, BARE, listed=2),
)
_ALWAYS_EXPLAINED_LOGS = 5  # even past one screen
_EXPLAINED_LOGS = 12


def reports_text(page: Page, reports: Sequence[Report]) -> list[str]:
    if page.full or page.explain:
        return blocks(_everything(page, report) for report in reports)
    if len(reports) == 1:
        return first_that_fits(_attempts(page, reports[0]))
    return first_that_fits(_several(page, reports))


def _attempts(page: Page, report: Report) -> Iterator[list[str]]:
    for plan in (_Plan(RICH, RICH), *_PLANS) if len(report.causes) == 1 else _PLANS:
        yield blocks([_header(page, report), _causes(page, report, plan), _pointer(page, report)])


def _several(page: Page, reports: Sequence[Report]) -> Iterator[list[str]]:
    total = [page.line(wording.headline(reports), style="bold")]
    if len(reports) <= _EXPLAINED_LOGS:
        hint = page.paragraph(
            "--full shows every failure and frame; `firstfault group` sorts logs by cause.", 0, "dim"
        )
        for plan in _PLANS_FOR_SEVERAL:
            # A blank line only parts one log from the next.
            answers = ([*_header(page, r), *filter(None, _causes(page, r, plan))] for r in reports)
            yield blocks([*answers, total + hint])
    if len(reports) > _ALWAYS_EXPLAINED_LOGS:
        yield blocks([total, *_table(page, reports)])


def _header(page: Page, report: Report) -> list[str]:
    verdict, name = wording.verdict(report), wording.run_name(report)
    lines = [f"{page.paint(name, 'bold')}: {page.paint(verdict, report.outcome)}"]
    for note in report.notes[: None if page.full else 4]:
        lines += page.paragraph(note)
    return lines + page.warnings(report.warnings)


def _causes(page: Page, report: Report, plan: _Plan) -> list[str]:
    roots = report.roots
    if not roots:
        return _leads(page, report, 0)
    # Known causes get a line each, after the others.
    has_others = not all(root.known for root in roots)
    listed = sorted(enumerate(roots, 1), key=lambda entry: bool(entry[1].known))[: plan.listed]
    digits = len(str(max(number for number, _ in listed)))
    parts, tail = [], []
    for index, (number, root) in enumerate(listed):
        detail = plan.first if index == 0 else plan.rest if index < plan.detailed else BARE
        detail = BARE if root.known and has_others else detail
        lines = failure_text(page, f"{number:>{digits}}. ", root, report, detail)
        if number == 1:
            lines += _leads(page, report, digits + 2)
        if detail is BARE:
            tail += lines
        else:
            parts.append(lines)
    if len(roots) > len(listed):
        tail.append(f"… and {wording.plural(len(roots) - len(listed), 'more cause')}")
    return blocks([*parts, tail])


def _leads(page: Page, report: Report, indent: int) -> list[str]:
    leads = doubt.leads(report)
    if not leads:
        return []
    places = [lead.place if page.full else clip_start(lead.place, page.width // 3) for lead in leads]
    column = max(map(len, places))
    lines = [page.line(doubt.label(report), indent, "unknown")]
    for place, lead in zip(places, leads, strict=True):
        start = " " * (indent + 2) + page.paint(f"{place:<{column}}", "place")
        title = lead.alternative.title
        lines.append(f"{start}  {title if page.full else clip(title, page.width - indent - column - 4)}")
    return lines


def _pointer(page: Page, report: Report) -> list[str]:
    """What the screen leaves out."""
    if not report.failures:
        return [page.line("--explain says why.", 0, "dim")] if doubt.leads(report) and report.reasons else []
    recovered = sum(failure.role == "recovered" for failure in report.failures) * doubt.is_sure(report)
    text = f"{wording.plural(recovered, 'error')} did not fail the run. " if recovered else ""
    return page.paragraph(f"{text}--full shows every failure and frame; --explain says why.", 0, "dim")


def _table(page: Page, reports: Sequence[Report]) -> list[list[str]]:
    """A line per log, the failed ones first."""
    ranked = sorted(reports, key=lambda report: wording.OUTCOMES.index(report.outcome))
    warned = sum(bool(report.warnings) for report in reports)
    shown = ranked[: SCREEN - 10]
    folder = common_folder([report.log for report in reports])
    column = min(max((len(report.log) - len(folder) for report in shown), default=0), page.width // 3)
    rows = [page.line(f"In {clip_start(folder, page.width - 3)}", style="dim")] if folder else []
    for report in shown:
        name = f"{clip_start(report.log.removeprefix(folder), column):<{column}}  "
        leads = doubt.leads(report)
        if roots := report.roots:
            title = wording.flags(roots[0]) + short_types(wording.title(roots[0]), page.width // 2)
            more = f" (+{len(roots) - 1})" if len(roots) > 1 else ""
            others = "".join(f" or {lead.place.removeprefix('line ')}" for lead in leads)
            rows += page.heading(name, title, f"line {roots[0].line}{others}{more}", 1)
        elif leads:
            title = f"{report.outcome}; look at: {leads[0].alternative.title}"
            rows += page.heading(name, title, " or ".join(lead.place for lead in leads), 1)
        else:
            rows.append(name + page.line(wording.verdict(report), style=report.outcome))
    if len(ranked) > len(shown):
        rows.append(f"… and {wording.headline(ranked[len(shown) :])}")
    hint = f"{wording.plural(warned, 'log')} had warnings. " if warned else ""
    hint += "Name one log for its answer, or use --full for all; `firstfault group` sorts them by cause."
    return [rows, page.paragraph(hint, 0, "dim")]


def _everything(page: Page, report: Report) -> list[str]:
    """Every cause, then every other failure: whole with `--full`, else with only the reasons for its role."""
    roots = report.roots
    numbers = {root.id: number for number, root in enumerate(roots, 1)}
    parts = [_header(page, report)]
    if page.explain:
        parts[0] += page.reasons(doubt.reason_lines(report.reasons))
    causes = [failure_text(page, f"{numbers[root.id]}. ", root, report, RICH) for root in roots]
    parts += (*causes[:1], _leads(page, report, 0), *causes[1:])
    for failure in report.failures:
        if failure.id in numbers:
            continue
        role = wording.role_of(failure, numbers.get(failure.of or 0), report)
        lines = [page.line(f"{wording.capital(role)}:", style="dim")]
        if page.full:
            lines += failure_text(page, "   ", failure, report, RICH)
        else:
            lines += failure_text(page, "   ", failure, report, BARE) + explanation(page, failure, 3)
        parts.append(lines)
    if report.omitted:
        parts.append([f"{wording.plural(report.omitted, 'more failure')} beyond the limits."])
    return blocks(parts)
