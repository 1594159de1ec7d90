"""What an exception's type and message say about it: its category, who is to blame, and its standing."""

from collections.abc import Sequence

from msgspec import Struct

from firstfault.model import Category, Frame
from firstfault.patterns import Pattern
from firstfault.reading.finding import Blame, Standing

FROM_OUTSIDE = frozenset(("KeyboardInterrupt", "SignalException"))
NOTEBOOK_WRAPPERS = frozenset(("CellExecutionError", "PapermillExecutionError"))
SYNTAX_ERRORS = frozenset(("SyntaxError", "IndentationError", "TabError"))


class _Kind(Struct, frozen=True):
    """An exception is of this kind if its class has one of the `names`, or its message the `words`."""

    category: Category
    names: str = ""
    words: Pattern | None = None


# The first row that fits wins. The rows without words come first where a message may quote anything.
_KINDS = (
    _Kind("compile", " ".join(SYNTAX_ERRORS)),
    _Kind("other", " ".join(FROM_OUTSIDE) + " SystemExit ChildFailedError"),
    _Kind("dependency", words=Pattern(r"^Torch not compiled with|^Found no NVIDIA driver|^0 active drivers")),
    _Kind("assertion", "AssertionError DocTestFailure FailTest"),
    _Kind("exception", "KeyError NameError UnboundLocalError RecursionError"),
    _Kind(
        "resource",
        "MemoryError _ArrayMemoryError OutOfMemoryError ResourceExhaustedError OutOfDiskError"
        " ObjectStoreFullError ArrowMemoryError",
        Pattern(
            r"(?i)out of memory|(?:can't|cannot|unable to|failed to|could not) allocate|not enough memory"
            r"|RESOURCE_EXHAUSTED|bad_alloc|_STATUS_ALLOC_FAILED|No space left on device|quota exceeded"
            r"|Too many open files|can't start new thread|paging file is too small|insufficient shared memory"
            r"|(?:larger than|stored in) (?:the available )?KV cache|No available memory"
            r"|^Free memory on device"
            r"|killed by signal: (?:Killed|Bus error)|(?:signal |Signals\.)SIGKILL|SIGKILL\(-9\)"
        ),
    ),
    _Kind(
        "dependency",
        "ImportError ModuleNotFoundError DistributionNotFound PackageNotFoundError VersionConflict"
        " ContextualVersionConflict NoSuchModuleError TesseractNotFoundError ExecutableNotFound",
        Pattern(
            r"No module named|cannot import name|cannot open shared object file|undefined symbol"
            r"|DLL load failed|\[WinError 12[67]\]|Could not find module|Library not loaded|Symbol not found"
            r"|version `\w+_[\d.]+' not found|binary incompatibility|_ARRAY_API not found"
            r"|compiled against (?:API|ABI) version|driver version is insufficient|NVIDIA driver .* too old"
            r"|no kernel image is available|CUDA_HOME environment variable|Ninja is required"
            r"|^Unknown backend|^Unable to initialize backend|Java gateway process exited|libdevice not found"
            r"|^operator \S+ does not exist|`?pip install "
        ),
    ),
    _Kind("assertion", words=Pattern(r"device-side assert|INTERNAL ASSERT FAILED|^DID NOT (?:RAISE|WARN)")),
    _Kind(
        "crash",
        words=Pattern(
            r"killed by signal: |(?:signal |Signals\.)SIG(?:SEGV|ABRT|BUS|ILL|FPE)|an illegal memory access"
            r"|an illegal instruction|misaligned address|unspecified launch failure|access violation"
        ),
    ),
    _Kind(
        "network",
        "ConnectionError ConnectionRefusedError ConnectionResetError ConnectionAbortedError gaierror herror"
        " URLError HTTPError HTTPStatusError HfHubHTTPError ClientResponseError MaxRetryError"
        " NewConnectionError NameResolutionError ConnectError ConnectTimeout ConnectTimeoutError ProxyError"
        " SSLError SSLCertVerificationError SSLEOFError RemoteDisconnected IncompleteRead ProtocolError"
        " ChunkedEncodingError ClientConnectorError ServerDisconnectedError EndpointConnectionError"
        " DistNetworkError RendezvousConnectionError APIConnectionError",
        Pattern(
            r"(?i)Connection (?:refused|reset|closed|aborted|timed out)|Address already in use|EADDRINUSE"
            r"|Name or service not known|name resolution|(?:Network|Host) is unreachable|No route to host"
            r"|could(?: not|n't) (?:connect to|resolve host)|certificate verify failed|Max retries exceeded"
            r"|nccl(?:System|Remote)Error|NCCL error.*(?:unhandled system|remote process)"
        ),
    ),
    _Kind("exception", words=Pattern(r"(?i)^timeout\w* (?:must|should|value|cannot)")),
    _Kind(
        "timeout",
        "TimeoutError timeout Timeout TimeoutExpired TimeoutException ReadTimeout ReadTimeoutError"
        " GetTimeoutError CellTimeoutError DeadlineExceeded DeadlineExceededError RendezvousTimeoutError",
        Pattern(r"(?i)\btimed out\b|^Timeout\b|(?:operation|socket|wait) timeout|deadline.exceeded"),
    ),
    _Kind(
        "compile",
        "CompileError LinkError CompilationError CppCompileError",
        Pattern(r"^Error (?:building extension|compiling objects)"),
    ),
    _Kind("assertion", "Failed"),
)

# A kernel fails long after its launch, so the stack shows only who next waited for the device.
_ASYNCHRONOUS = Pattern(
    r"device-side assert|an illegal (?:memory access|instruction)|unspecified launch failure"
    r"|CUDA error: misaligned address|uncorrectable ECC|^DataLoader worker \(pid"
)
# Mistakes that no argument can cause: the code that makes them was written for other surroundings.
_OWN_ERRORS = frozenset(("ImportError", "ModuleNotFoundError", "NameError", "UnboundLocalError"))
_MISSING_NAME = Pattern(r"(?:partially initialized )?module '[\w.]+'|type object '|'module' object|`np\.")
_BAD_CALL = Pattern(r"unexpected keyword argument|positional arguments?\b|required keyword-only argument")
_PASSES_ARGUMENTS_ON = Pattern(r"[(,] ?\*{1,2}\w|\($")

_WRAPPERS = NOTEBOOK_WRAPPERS | {"ChildFailedError", "ExceptionGroup", "BaseExceptionGroup"}
_FOLLOW_ONS = frozenset(
    ("CalledProcessError", "ProcessExitedException", "BrokenProcessPool", "BackendFailed", "SignalException")
)
_CHANNELS = Pattern(r"[/\\](?:queues?|connection)\.py$")
_IMPORT_HINTS = Pattern(
    r"partially initialized module | \((?:most likely|consider renaming|unknown location|/|[A-Z]:).*"
)
_POINTS_ELSEWHERE = Pattern(
    r"(?i)\b(?:see|check) (?:the )?(?:root cause|logs?|errors?|traceback|stack trace|output) above"
    r"|See stack trace (?:\(above\) )?for (?:the )?root cause"
    r"|^Exception in [\w ]*thread|\bgiving up\b|\bfailed after \d+ (?:attempts|retries|tries)\.?$"
    r"|\b(?:worker|process|child|subprocess)\b.{0,40}\b(?:exited with|died|exit ?code)\b"
)


def short_name(type: str | None) -> str:
    return (type or "").partition("(")[0].rpartition(".")[2]


def category_of(type: str | None, message: str, frames: Sequence[Frame] = ()) -> Category:
    if type == "FileNotFoundError" and frames and frames[-1].function == "_execute_child":
        return "dependency"  # `subprocess` found no such program
    name, opening = f" {short_name(type)} ", message[:400]
    for kind in _KINDS:
        if (type and name in f" {kind.names} ") or (kind.words and kind.words.search(opening)):
            return kind.category
    return "exception"


def blame_of(name: str, message: str, frames: list[Frame], source: str) -> tuple[Blame, Frame | None]:
    """Who is to blame, given the frames (outermost first) and the innermost one's statement."""
    if not frames:
        return "caller", None
    if _ASYNCHRONOUS.search(message[:400]):
        return "nobody", None
    if name in SYNTAX_ERRORS and not frames[-1].function and not (frames[-1].file or "").startswith("<"):
        return "place", frames[-1]
    if name == "AttributeError" and _MISSING_NAME.match(message):
        if frames[-1].function == "__getattr__" and len(frames) > 1:  # it only says that the name is gone
            return "place", frames[-2]
        return "innermost", None
    if name in _OWN_ERRORS:
        # A library that raises the error itself is turning down what the user asked for.
        asked = source.startswith("raise") and not _is_importing(frames)
        return ("caller" if asked else "innermost"), None
    if name == "TypeError" and _BAD_CALL.search(message[:400]) and not _PASSES_ARGUMENTS_ON.search(source):
        return "innermost", None
    return ("innermost" if _is_importing(frames) else "caller"), None


def _is_importing(frames: list[Frame]) -> bool:
    """Whether an installed module failed as it loaded, which is before the user gave it anything."""
    for frame in reversed(frames):
        file = frame.file or ""
        if frame.function == "<module>":
            return "-packages" in file and frame is not frames[0] and not file.endswith("__main__.py")
    return False


def standing_of(name: str, message: str, frames: Sequence[Frame]) -> Standing:
    if name in _WRAPPERS or (name == "SystemExit" and message.isdecimal()):
        return "wrapper"
    # What is left to the reader of a queue or a pipe whose writer has died.
    starved = name in ("Empty", "EOFError") and any(_CHANNELS.search(f.file or "") for f in frames[-1:])
    return (
        "follow-on" if starved or name in _FOLLOW_ONS or _POINTS_ELSEWHERE.search(message[:400]) else "fault"
    )


def signature_of(name: str, message: str, source: str) -> str | None:
    """Stable words for a message that holds a check's values, or hints that differ between versions."""
    if name == "AssertionError":
        has_no_words = source.startswith("assert ") and (not message or message.startswith("assert "))
        return source if has_no_words or source.startswith("self.assert") else None
    if name in ("ImportError", "AttributeError") and _IMPORT_HINTS.search(message[:400]):
        return _IMPORT_HINTS.sub("", message.partition("\n")[0][:400])
    return None
