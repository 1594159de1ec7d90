"""A command that meets a limit leaves its stacks first."""

import sys

import pytest
import support

SOURCES = support.PROGRAMS / "capture"
# Both mean that the program has got where it is going: it used no CPU, or has had time for a few lines of C.
IDLE = ["--inactivity", "2s"]
TIMEOUT = ["--timeout", "2s"]


@pytest.fixture(autouse=True)
def tools():
    support.require("gdb")


def test_a_python_deadlock_blames_the_line_that_waits(run, marked, processes):
    support.require_module("pystack")
    done = run("sh", "-c", '"$@"; echo never', "-", sys.executable, SOURCES / "deadlock.py", options=IDLE)
    (root,) = done.roots
    assert (done.status, done.out, root["category"]) == (124, "started\n", "timeout")
    assert (root["culprit"]["function"], root["culprit"]["line"]) == (
        "transfer",
        marked("deadlock.py", "deadlock"),
    )
    assert "blocked" in root["message"]
    assert any("(sh)" in stack["label"] for stack in root["stacks"])
    assert not processes.alive()


def test_a_native_deadlock_is_blocked(run, build, marked):
    (root,) = run(build("faults.c"), "deadlock", options=TIMEOUT).roots
    assert root["culprit"]["line"] == marked("faults.c", "deadlock")
    assert root["message"].endswith("blocked")


@pytest.mark.parametrize("options", [[], ["--no-trace"]])
def test_a_loop_is_busy_and_not_inactive(run, build, marked, options):
    script = f"sleep 600 & {build('faults.c')} spin"
    (root,) = run("sh", "-c", script, options=[*options, "--timeout", "3s", *IDLE]).roots
    assert (root["type"], root["culprit"]["line"]) == ("time limit", marked("faults.c", "spin"))
    assert root["message"].endswith("busy")


def test_output_counts_as_activity(run):
    done = run("sh", "-c", "for i in 1 2 3 4 5 6 7 8 9 10; do echo $i; sleep 0.3; done", options=IDLE)
    assert done.status == 0


def test_nothing_survives_a_limit(run, processes):
    support.require("setsid")
    done = run("sh", "-c", "trap '' TERM; (setsid sleep 600 &); sleep 600", options=IDLE)
    assert done.status == 124
    assert not processes.alive()


def test_a_bad_time_is_refused_before_anything_runs(tmp_path):
    done = support.firstfault("run", "--timeout", "soon", "--", "touch", "ran")
    assert done.returncode == 2
    assert "'soon' is not a time" in done.stderr
    assert not (tmp_path / "ran").exists()
