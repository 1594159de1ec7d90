"""A JUnit report holds a failure's text without the heading that its runner prints above it in a log.

Each style puts that back, so that the same reader gives the same fingerprint.
"""

from collections.abc import Callable
from itertools import takewhile

from msgspec.structs import replace

from firstfault.logs.documents.document import Row, rows_of
from firstfault.logs.documents.junit_cases import Case, Problem
from firstfault.patterns import Pattern

Style = Callable[[Case, Problem, list[Row]], list[Row] | None]

TEARDOWN = ("failed on teardown", "test teardown failure")
_PYTEST_MARK = Pattern(r"E {3,}\S")
_GO_NAME = Pattern(r"(?:Test|Benchmark|Example|Fuzz)[^ ]*$")
_GO_MARK = Pattern(r"\s*(?:\S+\.go:\d+|--- FAIL: |=== RUN )")
_JAVA_FRAME = Pattern(
    r"\s*at [\w$/.@<>-]+\((?:\w+\.(?:java|kt|scala|groovy):\d+|Unknown Source|Native Method)\)"
)
_THROWABLE = Pattern(r"(?:[a-z]\w*\.)+[A-Z][\w$]*(?::|$)")
_PLACE = Pattern(r"(?:unknown file|\S.*:\d+)$")
_JS_FRAME = Pattern(r"\s*at .*(?:\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d+")
_VITEST_FRAME = Pattern(r"\s*❯ .*:\d+:\d+$")
_JS_ERROR = Pattern(r"\s*(?:cause: )?(?P<error>\w*Error(?: \[\w+\])?:.*)")
_CATCH_PLACE = Pattern(r"\s*at (?P<place>\S.*:\d+)$")
_CTEST_ENDINGS = {"": "Failed", "Failed": "Failed", "Timeout": "Timeout", "SEGFAULT": "Exception: SegFault"}


def as_printed(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    """`None` if the runner is not known."""
    return next(filter(None, (style(case, problem, rows) for style in _STYLES)), None)


def is_pytest(case: Case) -> bool:
    return case.suite.attributes.get("name") == "pytest"


def is_go(case: Case, problem: Problem) -> bool:
    said = problem.attributes.get("message") == "Failed" and "status" not in case.attributes
    return bool(_GO_NAME.match(case.name)) and (said or _any(_GO_MARK, problem.rows))


def _any(pattern: Pattern, rows: list[Row]) -> bool:
    return any(pattern.match(row.text) for row in rows)


def _ours(problem: Problem, *texts: str) -> list[Row]:
    return [Row(problem.number, text.replace("\n", " "), is_ours=True) for text in texts]


def _pytest(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if not (is_pytest(case) or _any(_PYTEST_MARK, rows)):
        return None
    message = problem.attributes.get("message", "")
    classes = list(takewhile(lambda name: name[:1].isupper(), reversed(case.classname.split(".")[1:])))
    title = ".".join([*reversed(classes), case.name])
    if message == "collection failure":
        title = f"ERROR collecting {case.name.replace('.', '/')}.py"
    elif problem.tag == "error":
        title = f"ERROR at {'teardown' if message.startswith(TEARDOWN) else 'setup'} of {title}"
    if not rows:
        rows = [replace(row, text=f"E   {row.text}") for row in rows_of(message, problem.number)]
    return [*_ours(problem, "=== FAILURES ===", f"___ {title} ___"), *rows]


def _unittest(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if not rows or not rows[0].text.startswith("Traceback (most recent call last):"):
        return None
    name = case.name.partition(" ")[0]
    return [*_ours(problem, "=" * 70, f"FAIL: {name} ({case.classname or name})", "-" * 70), *rows]


def _go(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if not is_go(case, problem):
        return None
    if any(row.text.lstrip().startswith("--- FAIL: ") for row in rows):
        return rows
    result = _ours(problem, f"--- FAIL: {case.name} (0.00s)", "FAIL")
    return [*_ours(problem, f"=== RUN   {case.name}"), *rows, *result]


def _java(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    type = problem.attributes.get("type", "")
    is_headed = bool(rows and _THROWABLE.match(rows[0].text.strip()))
    if not (is_headed or _any(_JAVA_FRAME, rows)) or _any(_JS_FRAME, rows):
        return None
    if not is_headed:
        if not _THROWABLE.match(type):
            return None
        frames = next(index for index, row in enumerate(rows) if _JAVA_FRAME.match(row.text))
        message = "\n".join(row.text for row in rows[:frames]) or problem.attributes.get("message", "")
        rows = [*rows_of(f"{type}: {message}", problem.number), *rows[frames:]]
    test = ".".join(filter(None, (case.classname, case.name))) or "test"
    return [*_ours(problem, f"{test} -- Time elapsed: 0 s <<< FAILURE!"), *rows]


def _googletest(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if not (rows and case.attributes.get("status") == "run" and _PLACE.match(rows[0].text)):
        return None
    heading = _ours(problem, f"[ RUN      ] {case.classname}.{case.name}")
    return [*heading, replace(rows[0], text=f"{rows[0].text}: Failure"), *rows[1:]]


def _catch2(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if not (rows and rows[0].text == "FAILED:" and (end := _CATCH_PLACE.match(rows[-1].text))):
        return None
    heading = _ours(
        problem, "-" * 79, *case.name.replace("/", "/  ").split("/"), "-" * 79, end["place"], "." * 79, ""
    )
    verdict, details = replace(rows[0], text=f"{end['place']}: FAILED:"), rows[1:-1]
    if problem.tag == "error" and details:
        details[-1:-1] = _ours(problem, "due to unexpected exception with message:")
        details[-1] = replace(details[-1], text=f"  {details[-1].text}")
    return [*heading, verdict, *details]


def _ctest(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if rows or case.attributes.get("status") != "fail":
        return None
    said = problem.attributes.get("message", "")
    ending = _CTEST_ENDINGS.get(said, f"Exception: {said}")
    return _ours(problem, f"1/1 Test #1: {case.name} ......***{ending}    0.00 sec")


def _julia(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if not (rows and rows[0].text.startswith(("Test Failed at ", "Error During Test at "))):
        return None
    return [replace(rows[0], text=f"{case.name}: {rows[0].text}"), *rows[1:]]


def _vitest(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    if not _any(_VITEST_FRAME, rows):
        return None
    return [*_ours(problem, f" FAIL  {case.classname} > {case.name}"), *rows, *_ours(problem, "⎯⎯⎯")]


def _javascript(case: Case, problem: Problem, rows: list[Row]) -> list[Row] | None:
    """Jest, Mocha and `node --test`. The last two say the message once before the error itself."""
    if not _any(_JS_FRAME, rows):
        return None
    is_node = rows[0].text.startswith(("Error [ERR_TEST_FAILURE]", "[Error [ERR_TEST_FAILURE]"))
    for index, row in enumerate(rows[is_node:], is_node):
        if error := _JS_ERROR.match(row.text):
            text = error["error"]
            text = (
                text.removeprefix("Error: ")
                if text.startswith(("Error: expect(", "Error: thrown: "))
                else text
            )
            rows = [replace(row, text=text), *rows[index + 1 :]]
            break
    is_qualified = is_node or case.name.startswith(case.classname)
    test = case.name if is_qualified else f"{case.classname} {case.name}"
    return [*_ours(problem, f"  ● {test}", ""), *rows]


_STYLES: tuple[Style, ...] = (
    _pytest,
    _unittest,
    _go,
    _java,
    _googletest,
    _catch2,
    _ctest,
    _julia,
    _vitest,
    _javascript,
)
