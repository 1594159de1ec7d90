"""Users store fingerprints. A value here may change only together with the version."""

import pytest
from made_logs import KILLED, asan_fault, cause, gdb_fault, julia_error, python_error
from support import EXAMPLES

from firstfault import analyze
from firstfault.causes import masking
from firstfault.causes.masking import mask


@pytest.mark.parametrize(
    ("log", "fingerprint"),
    [
        (python_error("KeyError: 'port'"), "v1|KeyError|'port'|load@config.py"),
        (python_error("ValueError: a|b", "<module>"), "v1|ValueError|a¦b|config.py"),
        (
            julia_error("UndefVarError: rate not defined"),
            "v1|UndefVarError|`rate` not defined|settle@Ledger.jl",
        ),
        (julia_error("no books", function="#settle#41"), "v1||no books|settle@Ledger.jl"),
        (julia_error("no books", function="#12"), "v1||no books|Ledger/Ledger.jl"),
        (
            asan_fault("Tree::get(int)", "lookup", "serve", "loop"),
            "v1|memory fault||Tree::get < lookup < serve",
        ),
        (asan_fault("lookup", "main", kind="FPE on unknown address 0x1"), "v1|arithmetic fault||lookup"),
        (gdb_fault("??"), "v1-generic|memory fault||"),
    ],
)
def test_fingerprints_are_pinned(log, fingerprint):
    assert cause(log).fingerprint == fingerprint


def test_a_failed_check_is_named_by_its_expression_and_its_test():
    root = analyze(EXAMPLES / "julia-test" / "mixed-1.12.log").roots[0]
    assert root.fingerprint == "v1|Test Failed|midpoint([N]) == N|mixed.jl in odd length"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("bad block at 0x7ffd5e3c, 4096 bytes", "bad block at N, <size>"),
        ("cannot open '/home/ann/data/part-0007.bin'", "cannot open 'part-N.bin'"),
        (r"cannot open C:\Users\bo\data\rates.csv.", "cannot open rates.csv"),
        ("no such file /tmp/tmpk3x_9q2z.json", "no such file <tmp>.json"),
        ("cannot open shard_3.bin", "cannot open shard_N.bin"),
        ("at src/tree.cpp:41:7", "at tree.cpp"),
        (
            "2031-02-03T04:05:06Z rank3 (pid=77) gave up after 30.5s",
            "<time> rankN (pid=N) gave up after <time>",
        ),
        ("job 0b7e2c1a-93d4-4f6e-8a15-c2d9e0f1a3b4 at commit 9fceb02d", "job <id> at commit <id>"),
        ("GET https://bo:pw@mirror.example/a/7?x=1 from 10.0.0.7:8080", "GET mirror.example from N"),
        ("shape [8, 3, -1] is not 32x144 or 1.5e-08", "shape [N] is not N or N"),
        ("name 'rte' is not defined. Did you mean: 'rate'?", "name 'rte' is not defined"),
        ("[Errno 28] and HTTP 503", "[Errno 28] and HTTP 503"),
        ("float64 and/or E0425 in '@scope/name'", "float64 and/or E0425 in '@scope/name'"),
        ("no member ‘size’\x1b\x07", "no member 'size'"),
    ],
)
def test_what_varies_is_masked_and_names_are_kept(text, masked):
    assert mask(text) == masked
    assert mask(f"{text}{' ' * 500}") == masked  # long text runs on the other engine


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("The requested URL returned error: {}", (403, 404, 500)),
        ("the solver failed with exit code {}", (1, 2, 137, -11, 3221225477)),
        ("cusolver gave error code {}.", ("7", "8", "0x80070005", "0x80070002")),
        ("failed process: Process(`make`, ProcessSignaled({}))", (9, 11)),
        ("CUDA error {}", (2, 700)),
        ("404 Client Error: Not Found for url: https://hub.example/a/{}?rev=2", ("base.bin", "vocab.txt")),
        ("repository 'https://git.example/lab/{}.git/' not found", ("mesh", "solver")),
        ("1 validation error for Settings\n{}\n  Field required", ("port", "host")),
    ],
)
def test_failures_with_different_codes_or_names_have_different_fingerprints(text, names):
    logs = [python_error("RuntimeError: " + text.format(name)) for name in names]
    assert len({cause(log).fingerprint for log in logs}) == len(names)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("the solver failed with exit code 1", "the solver failed with exit code N"),
        ("The requested URL returned error: 404 Not Found", "The requested URL returned error: N Not Found"),
        ("error code 28 (No space left)", "error code N (No space left)"),
        ("the solver returned error 0.25", "the solver returned error N"),
        ("503 Server Error for url: https://hub.example/a/base.bin", "N Server Error for url: hub.example"),
    ],
)
def test_a_number_or_a_name_that_adds_nothing_is_masked(text, masked):
    assert mask(text) == masked


def test_a_fingerprint_ignores_folders_lines_callers_and_prefixes():
    elsewhere = python_error("KeyError: 'port'", file="v2/lib/config.py", line=80, caller="serve")
    prefixed = "".join(f"2031-02-03T04:05:06Z [rank5]: {line}\n" for line in elsewhere.splitlines())
    assert cause(prefixed).fingerprint == cause(python_error("KeyError: 'port'")).fingerprint


def test_a_native_fault_has_one_fingerprint_whichever_tool_reports_it():
    frames = ("Tree::get", "lookup", "main")
    overflow = asan_fault(*frames, kind="heap-buffer-overflow on address 0x602")
    assert {cause(log).fingerprint for log in (asan_fault(*frames), gdb_fault(*frames), overflow)} == {
        "v1|memory fault||Tree::get < lookup"
    }


def test_an_overflow_is_named_by_its_cycle_wherever_it_ends():
    ends = [("even", "odd") * 40, ("leaf", "odd", *("even", "odd") * 40)]
    assert {cause(gdb_fault(*frames)).fingerprint for frames in ends} == {"v1|memory fault||even & odd"}


def test_a_secret_is_never_part_of_a_fingerprint_or_cut_in_a_title():
    token = "ghp_" + "Ab3dEfGh" * 4 + "Ij9k"
    root = cause(python_error(f"RuntimeError: {'denied ' * 19}for {token} {'again ' * 9}"))
    assert "Ab3d" not in root.fingerprint + root.title


@pytest.mark.parametrize("log", [KILLED, "make: *** [Makefile:4: all] Error 2\n", gdb_fault("??")])
def test_a_failure_that_says_too_little_is_generic(log):
    root = cause(log)
    assert root.generic
    assert root.fingerprint.startswith("v1-generic|")
    assert any(reason.about == "fingerprint" and "too little" in reason.text for reason in root.reasons)


@pytest.mark.parametrize(
    ("error", "title"),
    [
        ("MemoryError", "MemoryError"),
        ("RuntimeError: [../gloo/pair.cc:78] Timed out", "RuntimeError: Timed out"),
        ("ValueError: bad rows:\n  row 3 is empty\n  row 9 too", "ValueError: bad rows: row 3 is empty"),
        ("TypeError: <app.Row object at 0x7f3a2c>", "TypeError: <app.Row object>"),
        (
            "OSError: cannot read the file '/mnt/projects/climate/runs/2031/spring/input/grid.nc' today",
            "OSError: cannot read the file '…/input/grid.nc' today",
        ),
        (f"ValueError: {'a' * 50} is wrong. {'Advice ' * 30}", f"ValueError: {'a' * 50} is wrong"),
    ],
)
def test_a_title_is_one_short_line(error, title):
    assert cause(python_error(error)).title == title


def test_a_mask_is_skipped_only_where_it_would_change_nothing():
    lines = {
        line for log in EXAMPLES.glob("*/*.log") for line in log.read_text(errors="replace").splitlines()
    }
    texts = [*sorted(lines)[::5], "at (nil)", "-N and +N", "deadbeef-dead-beef-dead-beefdeadbeef", "a ‘b’"]
    for needed, pattern, replacement in masking._MASKS:
        lacking = str.maketrans("", "", needed)
        for text in (text.translate(lacking) for text in texts if needed):
            assert pattern.sub(replacement, text) == text, pattern
