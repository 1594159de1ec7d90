"""Measures firstfault beside its yardsticks, checks each answer, and prints a Markdown table.

    python benchmarks/run.py [--rival PYTHON] [PART...]

It needs ripgrep and 11 GB of free disk. PYTHON is an interpreter that has ci-log-intelligence 0.2.1.
"""

import argparse
import compileall
import gzip
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import logs

from firstfault.formats import registry

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
import floods  # noqa: E402
import hard_inputs  # noqa: E402

CORPUS = ROOT.parent / "shared" / "corpus"
FIRSTFAULT = [str(Path(sys.executable).with_name("firstfault")), "--format", "json"]
WORDS = "Traceback|Error|error:|Segmentation fault|FAILED"
PLAIN_LOOP = """
import re, sys
pattern = re.compile(r"error|exception|fail|fatal|traceback", re.IGNORECASE)
for path in sys.argv[1:]:
    with open(path, errors="replace") as file:
        print(sum(1 for line in file if pattern.search(line)))
"""
RIVAL = """
import sys
from ci_log_intelligence import analyze_log
for path in sys.argv[1:]:
    analyze_log(open(path, errors="replace").read())
"""
# A child's peak memory counts its parent's at the fork, so a small process has to start it.
PEAK = """
import os, sys
_, _, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, file=sys.stderr)
"""


def side_by_side(*commands, rounds=5, **options):
    """The median seconds of each command, run in turns, and the first one's reports."""
    times, output = [[] for _ in commands], b""
    for _ in range(rounds):
        for index, command in enumerate(commands):
            started = time.perf_counter()
            done = subprocess.run(command, capture_output=True, check=False, **options)
            times[index].append(time.perf_counter() - started)
            assert done.returncode in (0, 1), command
            output = output if index else done.stdout
    return [statistics.median(seconds) for seconds in times], [
        json.loads(line) for line in output.splitlines()
    ]


def first_cause(report):
    return next((failure for failure in report["failures"] if [failure["id"]] == report["causes"][:1]), {})


def row(work, ours, against, ratio):
    print(f"| {work} | {ours} | {against} | {ratio} |", flush=True)


def against_ripgrep(work, path, line, *flags):
    (ours, theirs), (report,) = side_by_side([*FIRSTFAULT, path], ["rg", "-c", *flags, WORDS, path])
    assert first_cause(report).get("line") == line and not report["warnings"], work
    row(
        work,
        f"{ours:.2f} s",
        f"`rg -c{''.join(f' {f}' for f in flags)}` {theirs:.2f} s",
        f"{ours / theirs:.1f}× the time",
    )


def large(folder, options):
    path = folder / "large.log"
    for place, fault_at in (("start", 0), ("middle", 0.5), ("end", 1)):
        against_ripgrep(f"1 GB, fault at the {place}", path, logs.write_log(path, 1000, fault_at=fault_at))
    triggers = {text for family in registry.built_in().values() for each in family for text in each.triggers}
    (folder / "triggers").write_text("\n".join(sorted(triggers)), "utf-8")
    (ours, theirs), _ = side_by_side([*FIRSTFAULT, path], ["rg", "-c", "-F", "-f", folder / "triggers", path])
    against = f"`rg -c -F -f` with our {len(triggers):,} triggers {theirs:.2f} s"
    row("1 GB, fault at the end", f"{ours:.2f} s", against, f"{ours / theirs:.1f}× the time")
    with open(path, "rb") as plain, gzip.open(folder / "large.gz", "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)
    against_ripgrep("1 GB, gzip", folder / "large.gz", logs.write_log(path, 1000, fault_at=1), "-z")


def noisy(folder, options):
    path = folder / "noisy.log"
    for what, make_line in (
        ("`error=0.03`", logs.metric_line),
        ("a compiler's trigger, `: error: 0.03`,", logs.trigger_line),
        ("a warning", logs.warning_line),
    ):
        against_ripgrep(f"1 GB, {what} on every line", path, logs.write_log(path, 1000, make_line))


def corpus(folder, options):
    paths = sorted(path for name in ("logchunks", "actions") for path in (CORPUS / name).rglob("*.log"))
    if not paths:
        return row("CI logs", "skipped: no corpus", "", "")
    work = f"{len(paths)} CI logs, {sum(path.stat().st_size for path in paths) / 1e6:.0f} MB"
    yardsticks = {"a Python loop": [sys.executable, "-c", PLAIN_LOOP]}
    if options.rival:
        yardsticks["ci-log-intelligence"] = [options.rival, "-c", RIVAL]
    for name, command in yardsticks.items():
        (ours, theirs), reports = side_by_side([*FIRSTFAULT, *paths], [*command, *paths], rounds=9)
        assert len(reports) == len(paths) and sum(report["failed"] for report in reports) > 0.9 * len(paths)
        row(work, f"{ours:.2f} s", f"{name} {theirs:.2f} s", f"{theirs / ours:.1f}× the speed")


def small(folder, options):
    (path := folder / "small.log").write_bytes(logs.FAULT)
    commands = [*FIRSTFAULT, path], [FIRSTFAULT[0], path], [sys.executable, "-c", "pass"]
    (_, ours, theirs), (report,) = side_by_side(*commands, rounds=31, cwd=folder)
    assert first_cause(report)["line"] == 6
    row(
        "One small log",
        f"{ours * 1000:.0f} ms",
        f"`python -c pass` {theirs * 1000:.0f} ms",
        f"{ours / theirs:.1f}× the time",
    )


def many(folder, options):
    logs.small_logs(path := folder / "many", ROOT.glob("tests/examples/*/*.log"), 20_000)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    (seconds,), (grouping,) = side_by_side([FIRSTFAULT[0], "group", *FIRSTFAULT[1:], path], rounds=1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert sum(grouping["outcomes"].values()) == 20_000
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    row("`group` of 20,000 small logs", f"{seconds:.1f} s; {cpu:.1f} s of CPU", "", "")


def memory(folder, options):
    for gigabytes in (1, 10):
        line = logs.write_log(path := folder / "memory.log", 1000 * gigabytes, fault_at=0.5)
        for how, start, name in (("file", "", path), ("pipe", f"cat '{path}' | ", "-")):
            shell = ["sh", "-c", start + '"$@"', "sh", sys.executable, "-Sc", PEAK, *FIRSTFAULT, name]
            done = subprocess.run(shell, capture_output=True, check=False)
            assert first_cause(json.loads(done.stdout))["line"] == line
            row(
                f"Peak memory, {gigabytes} GB from a {how}", f"{int(done.stderr) * 1024 / 1e6:.0f} MB", "", ""
            )


def scaling(folder, options):
    def many_logs(path, count):
        path.mkdir()
        for index in range(count):
            (path / f"{index}.log").write_bytes(logs.FAULT)

    cases = (
        ("bytes", 100, " MB", lambda path, size: logs.write_log(path, size, fault_at=1)),
        ("failures", 300, "", lambda path, count: path.write_bytes(logs.failures(count))),
        ("ranks", 200, "", lambda path, count: path.write_bytes(logs.ranks(count))),
        ("logs", 500, "", many_logs),
    )
    for what, size, unit, make in cases:
        make(few := folder / f"few-{what}", size)
        make(many := folder / f"many-{what}", 10 * size)
        (after, before), reports = side_by_side([*FIRSTFAULT, many], [*FIRSTFAULT, few], rounds=3)
        expected = "error" if what == "failures" else "FloatingPointError"
        assert all(expected in first_cause(report)["type"] for report in reports), what
        work = f"Ten times the {what} ({10 * size:,}{unit})"
        row(work, f"{after:.2f} s", f"{size:,}{unit}: {before:.2f} s", f"{after / before:.1f}× the time")


def hard(folder, options):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (hard_inputs.MEMORY_CAP,) * 2)

    for name, (make, kind, _) in hard_inputs.CASES.items():
        (path := folder / "hard").write_bytes(make())
        (seconds,), (report,) = side_by_side([*FIRSTFAULT, path], rounds=1, preexec_fn=cap_memory)
        assert kind in first_cause(report)["type"], name
        row(name[0].upper() + name[1:], f"{seconds:.1f} s", "", "")


def flooded(folder, options):
    cases = {
        "100,000 ranks, one after another": lambda: floods.ranks(100_000),
        "100,000 ranks, line by line in turns": lambda: floods.ranks(100_000, interleaved=True),
        "A fault amid 50,000 ignored exceptions": lambda: floods.ignored_exceptions(50_000),
        "20,000 failed tests": lambda: floods.failed_tests(20_000),
    }
    for name, make in cases.items():
        (path := folder / "flood").write_bytes(make())
        (seconds,), (report,) = side_by_side([*FIRSTFAULT, path], rounds=1)
        assert first_cause(report)["type"] == "KeyError", name
        row(name, f"{seconds:.1f} s", "", "")


def main():
    parts = {
        part.__name__: part for part in (large, noisy, corpus, small, many, memory, scaling, hard, flooded)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--rival", metavar="PYTHON")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an install does
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}\n")
    print("| Work | firstfault | Against | Ratio |\n| --- | --- | --- | --- |")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
