"""Tiny logs for the tests of fingerprints, groups and comparisons."""

from firstfault import analyze

PASSED = "     Testing Ledger tests passed\n"
KILLED = "job.sh: line 3: 4121 Killed                  ./simulate\n"


def python_error(error, function="load", file="app/config.py", line=12, caller="main"):
    return (
        "Traceback (most recent call last):\n"
        f'  File "/srv/run.py", line 3, in {caller}\n'
        "    work()\n"
        f'  File "/srv/{file}", line {line}, in {function}\n'
        "    step()\n"
        f"{error}\n"
    )


def julia_error(error, package="Ledger", function="settle", before=""):
    return (
        f"{before}ERROR: LoadError: {error}\nStacktrace:\n [1] {function}(x::Int64)\n"
        f"   @ {package} ~/.julia/packages/{package}/Zt8Kq/src/{package}.jl:7\n"
    )


def asan_fault(*functions, kind="SEGV on unknown address 0x000000000000"):
    frames = (f"    #{i} 0x55d0c{i}1 in {name} /src/tree.cpp:{i + 4}:3\n" for i, name in enumerate(functions))
    return f"==71==ERROR: AddressSanitizer: {kind} (pc 0x55d0c01 bp 0x7ffc1 sp 0x7ffc0 T0)\n" + "".join(
        frames
    )


def gdb_fault(*functions):
    frames = (f"#{i}  0x0000555555551{i}89 in {name} ()\n" for i, name in enumerate(functions))
    return "Program received signal SIGSEGV, Segmentation fault.\n" + "".join(frames)


def report(text, name="job.log"):
    return analyze(text.encode(), name=name)


def cause(text):
    return report(text).roots[0]


def write_run(folder, logs):
    for name, text in logs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
