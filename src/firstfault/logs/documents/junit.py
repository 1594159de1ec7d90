"""JUnit XML, as most test runners can write it: the text of each failed case, and the counts."""

from collections import Counter
from itertools import dropwhile, pairwise

from msgspec.structs import replace

from firstfault import limits
from firstfault.logs.documents import junit_styles
from firstfault.logs.documents.document import Claim, Document, Part, Row, rows_of
from firstfault.logs.documents.junit_cases import FINAL, FLAKY, RERUN, Case, Problem, Suite, parse
from firstfault.model import TestCounts
from firstfault.patterns import Pattern

_NOT_RUN = ("notrun", "disabled", "skipped", "suppressed")
_SAYS_NOTHING = Pattern(r"(?i)\W*(?:(?:test |runtime |build )?(?:fail(?:ed|ure)?|error))?\W*$")
_PLACE = Pattern(r"(?P<file>(?:\b[A-Za-z]:)?[\w./\\-]*\w\.[A-Za-z]\w{0,4}):(?:line )?(?P<line>\d{1,9})\b")
_MESSAGE_LINES = 20


def read_junit(text: str, start: int) -> Document:
    parsed = parse(text, start)
    document = Document(format="junit-xml")
    cases = _without_earlier_tries(parsed.cases, document)
    failing = Counter(case.suite for case in cases if _verdict(case) in ("failed", "errored"))
    outside = [Case(s.attributes, s, s.problems[0].number, s.problems) for s in parsed.suites if s.problems]
    parents = {(case.suite, case.name.rpartition("/")[0]) for case in cases if case.problems}
    passed = {(case.classname, case.name): case for case in cases if _verdict(case) == "passed"}
    troubled = sorted((case for case in (*cases, *outside) if case.problems), key=lambda case: case.number)
    if len(troubled) > limits.FAILED_CASES:
        document.warnings.append(f"only the first {limits.FAILED_CASES:,} failed tests were read")
        troubled = sorted(troubled, key=lambda case: _verdict(case) == "passed")[: limits.FAILED_CASES]
    for case in troubled:
        if failing[case.suite] <= 1 and not case.output:
            case.output = case.suite.output  # Bazel's one case for a whole program, say
        for problem in _telling_problems(case):
            # Go fails a test for its subtests' failures.
            if not ((case.suite, case.name) in parents and _only_go_results(case, problem)):
                _add(document, case, problem, _note(case, passed.get((case.classname, case.name))))
    counts = Counter(map(_verdict, cases))
    document.flaky_tests += (_test(c) or "" for c in troubled if _verdict(c) == "passed")
    document.tests = TestCounts(**counts) if cases else None
    if failing or outside or (not cases and any(map(_declares_failures, parsed.suites))):
        document.passed = False
    elif cases and not parsed.damage and not parsed.has_other_text:
        document.passed = True
    elif not cases:
        document.notes.append("The report lists no tests.")
    if document.passed is False and not document.parts:
        document.add(
            [Row(text.count("\n", 0, start) + 1, "The report counts failures, but lists none.", True)]
        )
    if parsed.damage:
        document.warnings.append(f"{parsed.damage}, so later tests are missing")
    if parsed.has_other_text:
        document.warnings.append("the text that follows the XML was not read")
    return document


def _verdict(case: Case) -> str:
    """The name of its count."""
    tags = [problem.tag for problem in case.problems if problem.tag not in FLAKY]
    if tags:
        return "failed" if tags[0] in ("failure", "rerunFailure") else "errored"
    said = (case.attributes.get("status"), case.attributes.get("result"))
    return "skipped" if case.is_skipped or any(word in _NOT_RUN for word in said) else "passed"


def _declares_failures(suite: Suite) -> bool:
    return any(suite.attributes.get(count, "0").strip("0 ") for count in ("failures", "errors"))


def _without_earlier_tries(cases: list[Case], document: Document) -> list[Case]:
    """pytest lists a try that was repeated as a case with no result."""
    earlier = {
        case: following
        for case, following in pairwise(cases)
        if junit_styles.is_pytest(case)
        and (case.suite, case.classname, case.name) == (following.suite, following.classname, following.name)
        and _verdict(case) == "passed"
    }
    flaky = [last.name for last in earlier.values() if last not in earlier and _verdict(last) == "passed"]
    document.flaky_tests += flaky
    return [case for case in cases if case not in earlier]


def _telling_problems(case: Case) -> list[Problem]:
    """A test's further tries only repeat its first."""
    return [problem for problem in case.problems if problem.tag in FINAL] or case.problems[:1]


def _only_go_results(case: Case, problem: Problem) -> bool:
    said = (row.text.strip() for row in problem.rows)
    is_bare = all(not text or text.startswith(("=== ", "--- ")) for text in said)
    return is_bare and junit_styles.is_go(case, problem)


def _note(case: Case, namesake: Case | None) -> str | None:
    if _verdict(case) == "passed":
        return "The test passed on a rerun."
    if reruns := sum(problem.tag in RERUN for problem in case.problems):
        return f"The test failed on {reruns} {'rerun' if reruns == 1 else 'reruns'} too."
    return f"A test of this name passed, at line {namesake.number}, so it may be flaky." if namesake else None


def _trimmed(rows: list[Row]) -> list[Row]:
    """Less the layout of the XML around them."""
    for _ in range(2):
        rows = list(dropwhile(lambda row: not row.text.strip(), reversed(rows)))
    return [replace(rows[0], text=rows[0].text.lstrip()), *rows[1:]] if rows else rows


def _add(document: Document, case: Case, problem: Problem, note: str | None) -> None:
    rows, first = _trimmed(problem.rows), len(document.rows) + 1
    message = problem.attributes.get("message", "").strip()
    printed = junit_styles.as_printed(case, problem, rows)
    own = printed or rows or rows_of(message, problem.number)
    failing_until = document.add(own)
    # What a test printed is only looked at if its failure says nothing that a reader knows.
    output = _trimmed(case.output) if not (printed and (rows or junit_styles.is_pytest(case))) else []
    document.add(output)
    last = document.add([Row(problem.number, "", is_ours=True)] * 2)
    follows = (
        message.startswith(junit_styles.TEARDOWN)
        and document.parts
        and document.parts[-1].test == _test(case)
    )
    document.parts.append(
        Part(
            first=first,
            last=last,
            failing_until=failing_until,
            claim=_claim(case, problem, rows, output, first),
            standing="handled" if problem.tag in FLAKY else "follow-on" if follows else "fault",
            test=_test(case),
            note=note,
        )
    )


def _test(case: Case) -> str | None:
    is_qualified = case.name.startswith(case.classname)
    return (case.name if is_qualified else ".".join(filter(None, (case.classname, case.name)))) or None


def _claim(case: Case, problem: Problem, rows: list[Row], output: list[Row], first: int) -> Claim:
    said = problem.attributes.get("message", "").strip()
    lines = [row.text.strip() for row in rows[:_MESSAGE_LINES] if row.text.strip()]
    text = "\n".join(lines[1:] if lines[1:] and _SAYS_NOTHING.match(lines[0]) else lines)
    if _SAYS_NOTHING.match(said):
        own = text
    else:
        own = said if text in said else text if said in text else f"{said}\n{text}"
    message = own or (output[-1].text.strip() if output else said)
    type = problem.attributes.get("type", "").strip()
    place = next(filter(None, (_PLACE.search(row.text[:1000]) for row in rows[: 5 * _MESSAGE_LINES])), None)
    file, line = place.group("file", "line") if place else map(case.attributes.get, ("file", "line"))
    return Claim(
        type=None if _SAYS_NOTHING.match(type) or type in ("test", message) else type,
        message=message or f"{_test(case) or 'a test'} failed",
        row=first,
        is_assertion=problem.tag.lower().endswith("failure") and bool(own),
        file=file,
        line=int(line) if line and line.isascii() and line.isdecimal() and len(line) < 10 else None,
    )
