"""Decides which fingerprints are one bug. They meet only in small buckets, never pair by pair."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

from firstfault.causes.fingerprint import (
    ALONGSIDE,
    NATIVE_KINDS,
    UNEXPLAINED,
    Parts,
    checks_for_its_test,
    enclosing,
)
from firstfault.causes.masking import mask
from firstfault.causes.sites import file_of, function_of, package_of
from firstfault.model import Failure
from firstfault.patterns import Pattern

T = TypeVar("T")

QUOTED = Pattern(r"'[^']*'|\"[^\"]*\"|`[^`']*[`']")
_SCOPE = Pattern(r"::|[./]")
_NAME = Pattern(r"[A-Za-z_][\w:]{3,}")
# Where a message is about a name, the name is the bug. Elsewhere a quoted string is only the input.
_ABOUT_A_NAME = Pattern(
    r"(?i)KeyError|NameError|Undef|not (?:defined|found|declared|a function)"
    r"|no (?:attribute|field|member|such)|keyword|argument|import|missing|unknown|unresolved|undeclared"
    r"|cannot (?:find|read)|could not (?:find|load|open|resolve|locate)|ambiguous"
)
_WORD = Pattern(r"\w+")
_WORDINGS = 8  # of one error in one place, beyond which they are not compared
_LIKENESS = 0.75  # the share of their words that two wordings have in common
_NUMERIC_TYPE = Pattern(r"\b(?:U?Int|Float)\d+\b")
_SYNTAX = Pattern(r"(?i)syntax|parse|^expected ")


class Sets:
    """Disjoint sets of strings. Each is named by its least member, whatever the order of joining."""

    def __init__(self) -> None:
        self._parent: dict[str, str] = {}

    def find(self, item: str) -> str:
        root = item
        while root in self._parent:
            root = self._parent[root]
        while item != root:
            self._parent[item], item = root, self._parent[item]
        return root

    def join(self, items: Iterable[str]) -> None:
        roots = {self.find(item) for item in items}
        least = min(roots, default="")
        self._parent.update(dict.fromkeys(roots - {least}, least))


def buckets(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    found: defaultdict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return list(found.values())


class _Sighting(NamedTuple):
    """One way in which a fingerprint was seen. `None` is what that log does not say."""

    fingerprint: str
    symptom: tuple[str, ...]  # two sightings of one bug always agree on this
    detail: str | None
    name: str | None
    scope: str | None
    file: str | None
    package: str | None


def join_fingerprints(roots: Iterable[tuple[str, Failure]]) -> Sets:
    """`roots` are the logs' names with their causes, none of them generic."""
    sets = Sets()
    examples: dict[Hashable, Failure] = {}
    logs: defaultdict[str, set[str]] = defaultdict(set)
    for log, root in roots:
        culprit = root.culprit
        place = culprit and (
            culprit.function,
            culprit.file,
            culprit.language,
            culprit.inlined,
            not culprit.line,
        )
        examples.setdefault((root.fingerprint, root.format, root.category, root.test, place), root)
        logs[root.fingerprint].add(log)
    sightings = {sighting for root in examples.values() for sighting in _sightings(root)}
    for same in _same_place(sightings):
        fingerprints = {sighting.fingerprint for sighting in same}
        if same[0].symptom[0] != "assertion" or not _occur_together(fingerprints, logs):
            sets.join(fingerprints)
    for fingerprints in (*_reworded(examples.values()), *_same_need(examples.values())):
        sets.join(fingerprints)
    for fingerprints in (*_near_wordings(examples.values()), *_other_operands(examples.values())):
        if not _occur_together(fingerprints, logs):
            sets.join(fingerprints)
    _join_inlined(list(examples.values()), sets)
    _join_placeless(examples.values(), sets)
    return sets


def _occur_together(fingerprints: set[str], logs: Mapping[str, set[str]]) -> bool:
    """Two checks that fail in one run of a test are two checks, not two wordings of one."""
    each = [logs[fingerprint] for fingerprint in fingerprints]
    return len(set().union(*each)) < sum(map(len, each))


def _gist(parts: Parts) -> str:
    """The kind and the words, less what depends on the input."""
    kind = parts.kind.rpartition(".")[2]
    words = _NUMERIC_TYPE.sub("Number", parts.words)
    template = QUOTED.sub("*", words)
    return f"{kind}|{words if _ABOUT_A_NAME.search(f'{kind} {template}') else template}"


def _sightings(root: Failure) -> Iterator[_Sighting]:
    parts, culprit = Parts.of(root.fingerprint), root.culprit
    if parts.kind in ("race", "deadlock"):
        for side in parts.place.split(ALONGSIDE):
            *scope, name = _SCOPE.split(side)
            yield _Sighting(
                root.fingerprint, (parts.kind,), None, name, "".join(scope[-1:]) or None, None, None
            )
        return
    if not culprit:
        return
    culprit = enclosing(root.stacks, culprit)
    function = function_of(culprit)
    symptom: tuple[str, ...]
    if root.category == "assertion" and root.test:
        # Each runner words a failed comparison in its own way, and the values differ from run to run.
        test = mask(root.test)
        if culprit.language == "python":
            test = test.partition("[")[0].rpartition(".")[2]
            if not culprit.function and (culprit.file or "").rpartition("/")[2].startswith("test"):
                function = test  # `--tb=line` names no function
        is_named = function and not checks_for_its_test(root.stacks, culprit)
        symptom, detail = ("assertion", "" if is_named else test), None
    elif root.category == "timeout":  # where it hung, whoever ended it
        symptom, detail = ("timeout",), None
    elif parts.kind in NATIVE_KINDS or (culprit.language == "native" and root.category != "compile"):
        symptom, detail = ("native",), None if parts.kind == UNEXPLAINED else _gist(parts)
    else:
        symptom, detail = ("error", _gist(parts)), None
    *scope, name = _SCOPE.split(function) if function else ["<nameless>" if culprit.function else ""]
    yield _Sighting(
        root.fingerprint,
        symptom,
        detail,
        name or None,
        "".join(scope[-1:]) or None,
        file_of(culprit),
        package_of(culprit),
    )


def _same_place(sightings: set[_Sighting]) -> Iterator[list[_Sighting]]:
    """Some logs lack the file, the namespace or the function. They join a bug if only one fits."""
    named = (s for s in sightings if s.name and s.name not in ("main", "<nameless>"))
    for bucket in buckets(named, lambda s: (s.symptom, s.name)):
        yield from _agreeing(bucket, ("scope", "file", "package", "detail"))
        yield from _agreeing(bucket, ("file", "package", "scope", "detail"))
    for bucket in buckets((s for s in sightings if s.file), lambda s: (s.symptom, s.file, s.detail)):
        yield from _agreeing(bucket, ("package", "name", "scope"))


def _agreeing(sightings: list[_Sighting], fields: Sequence[str]) -> Iterator[list[_Sighting]]:
    """Split by each field on which two sightings contradict each other."""
    if len(sightings) < 2:
        return
    if not fields:
        yield sightings
    elif len({getattr(sighting, fields[0]) for sighting in sightings} - {None}) <= 1:
        yield from _agreeing(sightings, fields[1:])
    else:
        for part in buckets(sightings, lambda sighting: getattr(sighting, fields[0])):
            yield from _agreeing(part, fields[1:])


def _reworded(roots: Iterable[Failure]) -> Iterator[set[str]]:
    """Two compilers word one error differently, but put it in the same file and quote the same names."""
    wordings: defaultdict[Hashable, defaultdict[Hashable, set[str]]] = defaultdict(lambda: defaultdict(set))
    for root in roots:
        if root.category == "compile":
            parts, culprit = Parts.of(root.fingerprint), root.culprit
            place = culprit and (file_of(culprit), package_of(culprit))
            quoted = " ".join(found[0] for found in QUOTED.finditer(parts.words))
            names = {found[0].rpartition(":")[2] for found in _NAME.finditer(quoted)} - {"const", ""}
            if place and (_SYNTAX.search(parts.kind) or _SYNTAX.search(parts.words)):
                names.add("<syntax>")
            # Python before 3.10 is a tool of its own, with one wording for every mistake.
            tool = (root.format, parts.kind, parts.words == "invalid syntax")
            for name in names:
                wordings[place, name][tool].add(root.fingerprint)
    for by_tool in wordings.values():
        if all(len(fingerprints) == 1 for fingerprints in by_tool.values()):
            yield set().union(*by_tool.values())


def _near_wordings(roots: Iterable[Failure]) -> Iterator[set[str]]:
    """A new version of a language adds words to a message, or puts the same names in another sentence."""
    placed = {Parts.of(root.fingerprint): root.fingerprint for root in roots if root.category == "exception"}
    for bucket in buckets(
        (parts for parts in placed if parts.place), lambda parts: (parts.kind, parts.place)
    ):
        if not 1 < len(bucket) <= _WORDINGS:
            continue
        words = {parts: _words_of(parts) for parts in bucket}
        for parts in bucket:
            longer = [other for other in bucket if words[parts] < words[other]]
            if len(longer) == 1 and not {"no", "not"} & (words[longer[0]] - words[parts]):
                yield {placed[parts], placed[longer[0]]}
        for same in buckets(bucket, _quoted_names):
            if _quoted_names(same[0]):
                yield {placed[parts] for parts in same}


def _other_operands(roots: Iterable[Failure]) -> Iterator[set[str]]:
    """An operation names the types that it was given. A `raise` with other words is another check."""
    operations = {
        Parts.of(root.fingerprint): root.fingerprint
        for root in roots
        if root.category == "exception" and root.culprit and root.culprit.language == "python"
        if root.excerpt and not any("raise " in quote.text for quote in root.excerpt)
    }
    comparable = (parts for parts in operations if not _ABOUT_A_NAME.search(f"{parts.kind} {parts.words}"))
    for bucket in buckets((parts for parts in comparable if "@" in parts.place), lambda p: (p.kind, p.place)):
        for pair in combinations(bucket, 2) if len(bucket) <= _WORDINGS else ():
            first, second = map(_words_of, pair)
            if len(first & second) >= _LIKENESS * len(first | second):
                yield {operations[parts] for parts in pair}


def _words_of(parts: Parts) -> set[str]:
    return {word[0] for word in _WORD.finditer(parts.words)}


def _quoted_names(parts: Parts) -> frozenset[str]:
    return frozenset(quoted[0][1:-1] for quoted in QUOTED.finditer(parts.words))


def _same_need(roots: Iterable[Failure]) -> Iterator[set[str]]:
    """A missing module is one bug wherever it is imported, but each Julia package declares its own."""

    def need(root: Failure) -> Hashable:
        package = package_of(root.culprit) if root.culprit and root.culprit.language == "julia" else None
        return Parts.of(root.fingerprint)[:2], package

    missing = (root for root in roots if root.category == "dependency" and Parts.of(root.fingerprint).words)
    for bucket in buckets(missing, need):
        yield {root.fingerprint for root in bucket}


def _join_inlined(roots: Sequence[Failure], sets: Sets) -> None:
    """Without line tables, a fault in inlined code is put in the function that the code was inlined into."""
    hosts: defaultdict[Hashable, set[str]] = defaultdict(set)
    for root in roots:
        if root.culprit and root.culprit.inlined and root.stacks:
            frames = root.stacks[0].frames
            host = next((f for f in frames if not f.inlined and f.role in ("user", "library")), None)
            if host and (name := function_of(host)):
                hosts[Parts.of(root.fingerprint)[:2], name].add(sets.find(root.fingerprint))
    for root in roots if hosts else ():
        if root.culprit and not root.culprit.line:
            inlined = hosts.get((Parts.of(root.fingerprint)[:2], function_of(root.culprit)), ())
            if len(inlined) == 1:
                sets.join((root.fingerprint, *inlined))


def _join_placeless(roots: Iterable[Failure], sets: Sets) -> None:
    """An exception printed without a stack is the one bug that has its words, if only one has."""
    exceptions = {
        Parts.of(root.fingerprint): root.fingerprint for root in roots if root.category == "exception"
    }
    for bucket in buckets(
        (parts for parts in exceptions if parts.kind and parts.words), lambda parts: parts[:2]
    ):
        bugs = {sets.find(exceptions[parts]) for parts in bucket if parts.place}
        if len(bugs) == 1:
            sets.join(exceptions[parts] for parts in bucket)
