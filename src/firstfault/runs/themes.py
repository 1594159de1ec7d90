"""Finds groups with one likely origin, such as several packages that trip over one change in a compiler."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from firstfault.causes.fingerprint import NATIVE_KINDS, Parts
from firstfault.causes.sites import file_of, function_of, package_of
from firstfault.model import Failure, Frame, Group, Theme
from firstfault.patterns import Match, Pattern
from firstfault.runs.joining import QUOTED, Sets, buckets

_TELLING_WORDS = 6  # a message with its names taken out must still have this many
_LISTED = 4
_OTHER_NAMES = 2  # the rank of a link by a message without its names
_WORD = Pattern(r"[A-Za-z]\w+")
_LONG_NAME = Pattern(r"[A-Za-z_]{12,}\(")
_ARGUMENTS = Pattern(r"\((?:::|;).*\)")
_RAISER = Pattern(r"error$|_?throw|kwerr$|macro expansion$")
# Any program can make these mistakes by itself, so meeting one twice suggests nothing.
_EVERYDAY = Pattern(
    r"(?i)::Nothing\b|NoneType|`None`|\bnull|\bnil\b|of undefined|by zero|out of (?:range|bounds)|BoundsError"
    r"|IndexError|Recursion|StackOverflow|UndefRefError|InexactError|DomainError|DimensionMismatch"
    r"|shapes? |size mismatch|must match the size|invalid literal for|could not convert string"
)


class _Link(NamedTuple):
    """Something that groups can have in common. The lowest `rank` is the most telling."""

    rank: int
    key: tuple[str, ...]
    evidence: str
    least: int = 2  # it takes this many groups to mean something


def find_themes(groups: Sequence[Group]) -> list[Theme]:
    """The largest first. A group is in one theme at most."""
    linked: defaultdict[_Link, list[Group]] = defaultdict(list)
    for group in groups:
        if group.example and not group.example.generic:
            for link in _links(group.example):
                linked[link].append(group)
    # One log that makes a mistake in several places is no pattern.
    shared = {
        link: found
        for link, found in linked.items()
        if len(found) >= link.least and _size(found) > max(map(_logs, found))
    }
    sets = Sets()
    for found in shared.values():
        sets.join(group.fingerprint for group in found)
    order = {group.fingerprint: index for index, group in enumerate(groups)}
    themes = []
    for links in buckets(shared, lambda link: sets.find(shared[link][0].fingerprint)):
        links.sort(key=lambda link: (-len(shared[link]), link))
        members = [
            groups[index] for index in sorted({order[g.fingerprint] for x in links for g in shared[x]})
        ]
        evidence = _evidence(links, shared, len(members))
        theme = Theme(
            title=_title(members), groups=[group.fingerprint for group in members], evidence=evidence
        )
        themes.append((-_size(members), theme.groups, theme))
    return [theme for _, _, theme in sorted(themes, key=lambda entry: entry[:2])]


def _logs(group: Group) -> int:
    return _size([group])


def _size(groups: Sequence[Group]) -> int:
    return len({member.log for group in groups for member in group.members})


def _links(root: Failure) -> Iterator[_Link]:
    kind, words, _ = Parts.of(root.fingerprint)
    raiser = _raiser(root)
    if kind in NATIVE_KINDS:
        # Everybody's bad pointer ends in `memcpy`, but few end in one function of a runtime or a library.
        if raiser and raiser.role in ("runtime", "library"):
            yield _Link(1, (kind, _name(raiser)), f"have the same kind of fault in {_name(raiser)}")
        return
    library = root.culprit if root.culprit and root.culprit.role == "library" else None
    if root.category == "assertion" and not library:
        if _LONG_NAME.search(words):  # a check that many projects copy
            yield _Link(0, (kind, words), "fail the same check, in different places")
        return
    if library and function_of(library):
        yield _Link(3, (kind, _name(library), package_of(library) or ""), f"arise in {_name(library)}")
    if root.diagnosis and root.category in ("resource", "network"):
        yield _Link(4, (root.diagnosis.rule,), f"have the diagnosis {root.diagnosis.rule}")
    if not words or _EVERYDAY.search(f"{kind} {words}"):
        return
    yield _Link(0, (kind, words), "have the same message, in different places", 2 if " " in words else 3)
    template = QUOTED.sub("*", words)
    if template != words and sum(1 for _ in _WORD.finditer(template)) >= _TELLING_WORDS:
        yield _Link(_OTHER_NAMES, (kind, template), "have the same message, about different names")
    if _ARGUMENTS.search(words):
        call = _ARGUMENTS.sub("(*)", words)
        if raiser:
            yield _Link(3, (kind, call, _name(raiser)), f"fail on the same call in {_name(raiser)}")
        if "ambiguous" in words:
            first_argument = words.partition(",")[0]
            yield _Link(3, (kind, call, first_argument), "meet an ambiguity in the same function")


def _raiser(root: Failure) -> Frame | None:
    """The innermost frame that does more than throw, unless it is the user's."""
    for frame in root.stacks[0].frames[:10] if root.stacks else ():
        if frame.role == "user":
            return None
        if frame.role in ("library", "stdlib", "runtime") and not _RAISER.match(frame.function or "error"):
            return frame if function_of(frame) else None
    return None


def _name(frame: Frame) -> str:
    file = file_of(frame)
    return f"{function_of(frame)} ({file})" if file else str(function_of(frame))


def _title(groups: Sequence[Group]) -> str:
    """The largest group's title, with a blank for the names and arguments that the groups do not share."""
    titles = [group.example.title for group in groups if group.example]

    def blank(part: Match) -> str:
        return part[0] if all(part[0] in title for title in titles) else f"{part[0][0]}…{part[0][-1]}"

    title = _ARGUMENTS.sub(blank, QUOTED.sub(blank, titles[0]))
    # Where every group is stopped by the same code, that is the code to look at.
    raisers = {raiser and _name(raiser) for raiser in (_raiser(g.example) for g in groups if g.example)}
    return f"{title.rstrip('.')}, in {raisers.pop()}" if len(raisers) == 1 and all(raisers) else title


def _evidence(links: Sequence[_Link], shared: dict[_Link, list[Group]], total: int) -> str:
    """The links that it takes to reach every group, and where those groups are."""
    sentences = []
    reached: dict[str, Group] = {}
    for link in links:
        found = shared[link]
        if any(group.fingerprint not in reached for group in found):
            sentences.append(f"{'All ' * (len(found) == total > 2)}{len(found)} causes {link.evidence}")
            if link.rank == _OTHER_NAMES:
                names = (QUOTED.search(Parts.of(group.fingerprint).words) for group in found)
                sentences[-1] += f" ({_listed(name[0] for name in names if name)})"
            reached |= {group.fingerprint: group for group in found}
    culprits = (group.example.culprit for group in reached.values() if group.example)
    places = _listed(package_of(culprit) or file_of(culprit) for culprit in culprits if culprit)
    return "; ".join(sentences[:2]) + (f": {places}." if places else ".")


def _listed(names: Iterable[str | None]) -> str:
    distinct = list(dict.fromkeys(filter(None, names)))
    more = f" and {len(distinct) - _LISTED} more" if len(distinct) > _LISTED else ""
    return ", ".join(distinct[:_LISTED]) + more
