"""What a line of an unknown tool says about a failure, judged by its shape alone."""

from typing import NamedTuple

from firstfault.model import Category, Frame
from firstfault.patterns import Pattern
from firstfault.readers.shared.stacks import number

_JUDGED_CHARACTERS = 300


class Shape(NamedTuple):
    """`weight` is how well such a line states a failure, when it is the last thing a step printed."""

    name: str
    weight: float = 0
    lasting: bool = False  # a tool goes on after printing it, and fails only at its end
    is_aside: bool = False  # it does not show that work went on


TEST = Shape("a failed test", 4, lasting=True)
DIAGNOSTIC = Shape("an error at a place in a file", 4, lasting=True)
ERROR = Shape("an error statement", 3.5)
REMARK = Shape("a remark on a place in a file", 2.75, lasting=True)
LOGGED = Shape("a log record at error level", 2.5)
COMPLAINT = Shape("a complaint", 2.25)
WARNING = Shape("a warning about a place in a file", 1.5, lasting=True)
TALLY = Shape("a count of failures", 1.25)
PLAIN = Shape("the last thing printed")
PROGRESS = Shape("work that went well")
NOTICE = Shape("a warning, or an error that did no harm")
FRAME = Shape("a stack frame", is_aside=True)
ASIDE = Shape("framing, quoted source, advice or an exit status", is_aside=True)

_FILE = r"(?:[A-Za-z]:)?[\w./\\@~+-]*[\w+-]\.[A-Za-z]\w{0,9}"
_PLACE = rf"(?P<file>{_FILE})(?::|: | line |\(| \()(?P<line>\d+)(?:[:,.]\d*)*\)?"
_TAG = r"(?:(?:\[[^\]]{1,40}\]:?|==\d{1,9}==) *){0,3}"  # `[info] `, `[12:00:01] [main] `
_TOOL = r"(?:[\w./\\()-]{1,80}: ){0,3}"  # `sh: 1: `, `tar (child): `
_CROSS = "✗✘✖✕×❌⨯"

_ASIDE = Pattern(
    # what CI systems, shells and script runners echo
    r"travis_(?:time|fold)|section_(?:start|end):|##\[(?:group|endgroup|section|command|debug)|\[command\]"
    r"|\[Pipeline\] |[$>] |\++ ?[\w./\[(:'\"~]|shell: |The command \""
    # quoted source
    r"|\d* *\|[ |]+[\^~_-]|\d+ +\||--> |= (?:note|help):|Tasks: TOP"
    # advice
    r"|(?i:(?:\[\w+\] )?\(?(?:hint|help|note|tip|info)\b:? |\(?(?:see|please|try|visit|re-?run) "
    r"|for (?:more|further) (?:info|detail|help)|run .* (?:for|to) (?:more|see|get|fix))"
    r"|npm (?:ERR!|error|WARN|warn|notice)"
)
_FRAME = Pattern(
    _TAG
    + r"(?:(?:at|At|from|by) \S.*(?:[:(]\d+|\))|File \"|#\d+ +(?:0x|/|\{)|\S+:\d+:in [`']|\.\.\. \d+ more"
    r"|\S+:\d+: in (?:function|main chunk|upvalue|local|field|method)|\[C\]: in |\d+: +(?:0x\w+ - )?\S+::\S+$"
    r"|(?i:(?:stack ?)?(?:back ?trace|trace ?back|stack trace|call stack)):?$)"
)
# It only says that something else failed.
_EXIT = Pattern(
    r"(?i)\bexit(?:ed|ing)?(?: with)?(?: non-zero| an? error)?(?: exit| error| return)?[ _-]?(?:code|status|value)"
    r"|\b(?:exited|failed) with (?:status |code |exit |error code )?[(']?-?\d|non-?zero (?:exit|code|status|return)"
    r"|\breturned (?:exit |error )?(?:code|status)|ExitFailure|make(?:\[\d+\])?: (?:\*\*\* .*Error \d|Leaving)"
    r"|recipe for target|\baborted!$|^aborted due to|^execution halted|^[\W\d]*(?:exiting|aborting|stopping|giving up)\W*$|ELIFECYCLE|^failed!?\.?$|^fail$"
    r"|^\W*(?:error\W+)?(?:the )?(?:build|tests?|job|task|command|compilation|script|step)s? (?:has )?fail(?:ed|ure)\W*$"
    r"|\*\* [a-z ]+ failed \*\*|total time: |(?:see|check) (?:the )?(?:logs? |output |errors? )?above"
)
_PROGRESS = Pattern(
    _TAG + r"(?:[✓✔√✅]|ok\b|OK\b|PASS|\W*(?:Passed|SKIP|XFAIL)|(?:=== RUN|--- PASS|--- SKIP)"
    r"|(?:Compiling|Building|Downloading|Downloaded|Installing|Installed|Fetching|Linking|Linting|Checking|checking"
    r"|Running|Starting|Finished|Generating|Processing|Copying|Unpacking|Resolving|Collecting|Loading|Using"
    r"|Setting up|Preparing|Selecting|Removing|Cleaning|Uploading|Testing|Done|Success\w*)\b|(?:Get|Hit|Ign):\d|-- )"
    r"|.*(?:\.\.\.? ?|\s)(?:ok|OK|PASSED|Passed|SKIPPED|Skipped)\W*(?:\d+%\])?$"
)
_TALLY = Pattern(
    r"(?i)(?:^|[\s('\"])[1-9]\d*'? (?:\w+ ){0,2}(?:fail(?:ed|ures?|ing)|errors?|problems?|offenses?|violations?|vulnerabilit)"
)
_LABELLED_TALLY = Pattern(
    r"(?i)\b(?:fail(?:ed|ures?)?|errors?) ?[:=] *[1-9]\d*(?:[,;.]|$| +\w+:)|^# fail +[1-9]"
)
_NO_FAILURE = Pattern(
    r"(?i)\b(?:0|no|without) (?:\w+ )?(?:fail|error|problem|warning)|\b(?:fail\w*|errors?) ?[:=] *0\b"
    r"|\b(?:ignor(?:ed|ing)|retrying|will retry|falling back|skipping|non-?fatal|deprecat\w+|as expected)\b"
)
_TEST = Pattern(
    _TAG
    + rf"(?:\W{{0,6}}(?:FAIL(?:ED|URE)?|Fail(?:ure|ed)(?: test)?)(?:[:\]!)]| +[^a-z ]| +in \(| +\S+$| +\S*[_./:]\S)"
    rf"|not ok\b|[{_CROSS}] *\S|\d+\) (?:Failure|Error)\b|#\s+Failed test)"
    r"|.*\S(?:[ .:]+\W{0,4}FAIL(?:ED|URE)?\W{0,4}(?: *[(\[][^)\]]*[)\]])?|\.\.\. ?(?:ERROR|Failed)|\.\.\.\*failed\*)$"
)
_FAILURE_LIST = Pattern(
    r"(?i)\W*(?:(?:test )?failures|(?:\d+ )?failing(?: tests)?|failed (?:tests|examples))\W*$"
)
_LOCATED = Pattern(rf"{_TAG}(?:\S{{1,8}}:? +)?{_PLACE}(?::+ *| +)(?:- )?(?P<rest>[^\s\d:].*)")
_ROW = Pattern(r"(?:\d+:\d+|[Ll]ine \d+(?:, col(?:umn)? \d+)?)[:,]?\s+(?P<rest>\S.*)")  # under a file's name
_SENTENCE = Pattern(r"[A-Za-z]{2}\S* +\S*[A-Za-z]{2}")
_SEVERE = Pattern(rf"(?i)(?:\[error\]|error\b|\W*(?:\w+ )?(?:error|fatal|failure)\b|[{_CROSS}]|E:)")
_MILD = Pattern(r"(?i)\W*(?:warn(?:ing)?|note|info|hint|remark|debug)\b|⚠")
_ERROR = Pattern(
    rf"{_TAG}{_TOOL}\W{{0,4}}(?:(?i:(?:fatal |internal |\w+ )?error|fatal|panic|abort(?:ed|ing)?|critical)"
    r"(?: ?\[[\w-]+\]| \(\w+\)| [A-Z]*\d+)? ?(?::|!)|E: |error +\S|FATAL\b"
    r"|(?:Uncaught |Unhandled )?[\w.:$\\]*[a-z](?:Error|Exception)(?::|$| \(| \[))"
    r"|! (?:[A-Z][\w ]*Error|Undefined|Emergency|Missing)"
    r"|(?i:.*(?:command not found|: not found$|no such file or directory|permission denied|syntax error"
    r"|is not recognized as|segmentation fault|access violation|no space left|out of memory|assertion.* failed))"
)
_LOGGED = Pattern(
    r"(?:\S+ +){0,4}?\W?(?:ERROR|ERRO?|SEVERE|CRITICAL|FATAL|level=(?:error|fatal))\b|\[error\]|Error\b"
)
_COMPLAINT = Pattern(
    r"(?i)(?:^|[\s(:'\"])(?:could ?n[o']t|can ?not|can't|unable to|fail(?:ed|ure|s)|errors?|not (?:\w+ )?"
    r"(?:found|installed|available|supported|allowed|permitted|defined|set|exist|match|valid|formatted|equal|met)"
    r"|does ?n[o']t|did ?n[o']t|no (?:\w+ ){1,3}(?:found|available)|no such|missing|invalid|illegal|unknown"
    r"|un(?:expected|defined|resolved|supported|recognized|met)|expected|mismatch|conflicts?|denied|refused|rejected"
    r"|timed out|exceeded|too (?:long|many|large)|must|broken|incorrect|out of date|crashed|exception|forbidden)"
    r"(?:$|[\s:,;!)]|\.(?:\s|$))"
)
_INDENT = Pattern(r"\s*(?:\[\w{1,8}\]\s*|# +)?")
_WORD = Pattern("[A-Za-z]{3}|[А-я぀-힣]")


def bare(text: str) -> str:
    """A line without its indentation, and without the mark that a CI system put on it."""
    text = text.strip()
    return text.partition("]")[2].lstrip() if text.startswith(("##[error]", "##[warning]")) else text


def shape_of(text: str) -> Shape:
    is_flagged = text.lstrip().startswith("##[error]")
    text = bare(text)[:_JUDGED_CHARACTERS]
    if not _WORD.search(text) or _ASIDE.match(text):
        return ASIDE
    if _FRAME.match(text):
        return FRAME
    shape = _shape_of(text)
    return ERROR if is_flagged and not shape.is_aside and shape.weight < ERROR.weight else shape


def _shape_of(text: str) -> Shape:
    if _EXIT.search(text):
        return ASIDE
    if located := _LOCATED.match(text) or _ROW.match(text):
        if _MILD.match(located["rest"]) or _MILD.match(text):
            return WARNING
        if _SEVERE.match(located["rest"]) or _SEVERE.match(text):
            return DIAGNOSTIC
        return REMARK if _SENTENCE.search(located["rest"]) else FRAME
    if _FAILURE_LIST.match(text):
        return TEST
    if _TALLY.search(text) or (_LABELLED_TALLY.search(text) and not _ERROR.match(text)):
        return TALLY
    if _TEST.match(text):
        return TEST
    if _PROGRESS.match(text):
        return PROGRESS
    if _MILD.match(text) or _NO_FAILURE.search(text):
        return NOTICE
    if _ERROR.match(text):
        return ERROR
    if _LOGGED.match(text):
        return LOGGED
    return COMPLAINT if _COMPLAINT.search(text) else PLAIN


def depth(text: str) -> int:
    """The column where a line's own words start, after a tag such as `[info]`."""
    found = _INDENT.match(text[:_JUDGED_CHARACTERS])
    return found.end() if found else 0


def is_heading(text: str) -> bool:
    """Whether the line only announces a list of failures."""
    return bool(_FAILURE_LIST.match(bare(text)))


def place_in(text: str) -> Frame | None:
    found = _LOCATED.match(bare(text)[:_JUDGED_CHARACTERS])
    return Frame(file=found["file"], line=number(found["line"])) if found else None


_CATEGORIES: tuple[tuple[Category, Pattern], ...] = (
    (
        "resource",
        Pattern(r"(?i)out of memory|no space left|quota exceeded|too many open files|cannot allocate"),
    ),
    (
        "network",
        Pattern(
            r"(?i)(?:resolve|connect to) (?:host|server|proxy)|connection (?:refused|reset|timed out|closed)"
            r"|name resolution|unreachable|\b(?:ssl|tls)[ _](?:error|handshake|connect)|certificate|bad gateway|service unavailable|rate limit"
            r"|\bE(?:CONN[A-Z]+|NOTFOUND|AI_AGAIN)\b|(?:not|to) (?:connect|download|transfer|fetch)"
        ),
    ),
    ("timeout", Pattern(r"(?i)timed? ?out\b|deadline exceeded")),
    ("crash", Pattern(r"(?i)segmentation fault|access violation|core dumped|bus error")),
    (
        "dependency",
        Pattern(
            r"(?i)command not found|: not found$|not installed|is not recognized as|unresolved dependenc"
            r"|(?:find|locate|load|resolve|missing|no) (?:\w+ )?(?:module|package|artifact|librar|gem|dependenc)"
            r"|(?:module|package|library)\b.* not (?:be )?(?:found|available)"
        ),
    ),
    ("compile", Pattern(r"(?i)syntax ?error|parse error|compil(?:e|ation) (?:error|failed)")),
    ("assertion", Pattern(r"(?i)assert|\bexpected\b.*\b(?:got|but|to|actual)\b")),
    ("exception", Pattern(r"[a-z](?:Error|Exception)\b")),
)


def category_of(text: str, shape: Shape = PLAIN) -> Category:
    """The category that a message's words suggest, else the one usual for its shape."""
    if shape is DIAGNOSTIC:
        return "compile"
    for category, words in _CATEGORIES:
        if words.search(text[:_JUDGED_CHARACTERS]):
            return category
    return "assertion" if shape is TEST else "other"
