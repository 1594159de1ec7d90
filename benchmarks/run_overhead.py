"""What `firstfault run` costs: prints the table in docs/run.md.

Each figure is the least CPU time of several runs, of all processes together, with output to /dev/null.
"""

import argparse
import resource
import shlex
import subprocess
import sys

COMMANDS = (
    "true",
    "sh -c 'for i in $(seq 1000); do /bin/true; done'",
    "python -c 'sum(range(60_000_000))'",
    "head -c 300000000 /dev/zero",
)
RUN = [sys.executable, "-m", "firstfault", "run", "--"]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(arguments):
    before = children_seconds()
    subprocess.run(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
    return children_seconds() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    print("| Command | Alone | Under `run` |\n| --- | --- | --- |")
    for command in COMMANDS:
        arguments = [sys.executable if word == "python" else word for word in shlex.split(command)]
        alone, under = (min(cpu_seconds(lead + arguments) for _ in range(runs)) for lead in ([], RUN))
        print(f"| `{command}` | {alone:.2f} s | {under:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
