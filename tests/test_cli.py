"""Exit statuses, streams and `--output`, through the real command."""

import json
import os
import pty
import resource
import signal
import subprocess

import pytest
from support import COMMAND, firstfault

FAILED = "./solver: error while loading shared libraries: libhdf5.so.310: cannot open shared object file\n"


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "bad.log").write_text(FAILED)
    (tmp_path / "fine.log").write_text("all done\n")
    (tmp_path / "empty.log").touch()
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["fine.log", "empty.log"], 0),
        (["fine.log", "bad.log"], 1),
        (["show", "bad.log"], 1),
        (["bad.log", "missing.log"], 2),
        (["--format", "yaml", "bad.log"], 2),
        (["--baseline", "missing.log", "bad.log"], 2),
        (["--rules", "missing.toml", "bad.log"], 2),
        ([], 2),
        (["--help"], 0),
        (["--version"], 0),
    ],
)
def test_exit_status(logs, arguments, status):
    done = firstfault(*arguments, cwd=logs)
    assert done.returncode == status
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("command", ["show", "group", "diff", "run", "sweep", "rules", "schema"])
def test_every_command_has_help(command):
    done = firstfault(command, "--help")
    assert (done.returncode, done.stdout.split()[:3]) == (0, ["Usage:", "firstfault", command])


def test_standard_input():
    report = json.loads(firstfault("--format", "json", "-", input=FAILED).stdout)
    assert (report["log"], report["outcome"], report["schema"]) == ("-", "failed", 1)


def test_a_closed_pipe_prints_no_traceback(logs):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "bad.log"], cwd=logs, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_ctrl_c_prints_no_traceback():
    def default_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-"], preexec_fn=default_interrupt, **pipes) as process:
        process.stdin.write(b"step\n" * 1_000_000)  # more than a pipe holds, so the read has begun
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, errors.strip()) == (130, b"")


@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal_only(logs, environment, coloured):
    ours, theirs = pty.openpty()
    plain = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    subprocess.run([*COMMAND, "bad.log"], cwd=logs, stdout=theirs, env=plain | environment, check=False)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"libhdf5" in shown
    assert (b"\x1b[" in shown) == coloured
    assert "\x1b" not in firstfault("bad.log", cwd=logs, env=plain).stdout


def test_output_replaces_its_file(logs):
    (logs / "out.json").write_text("old")
    done = firstfault("--format", "json", "--output", "out.json", "bad.log", cwd=logs)
    assert (done.returncode, done.stdout) == (1, "")
    assert json.loads((logs / "out.json").read_text())["failed"]


@pytest.mark.parametrize(
    "arguments", [["bad.log"], ["link.log"], ["."], ["--baseline", "bad.log", "fine.log"]]
)
def test_output_never_overwrites_an_input(logs, arguments):
    (logs / "link.log").symlink_to("bad.log")
    done = firstfault("--output", "bad.log", *arguments, cwd=logs)
    assert done.returncode == 2 and "is an input" in done.stderr
    assert (logs / "bad.log").read_text() == FAILED


def test_a_write_that_fails_half_way_leaves_the_old_file(logs):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    (logs / "out.json").write_text("old")
    before = sorted(os.listdir(logs))
    done = firstfault(
        "--format", "json", "--output", "out.json", "bad.log", cwd=logs, preexec_fn=small_files_only
    )
    assert (done.returncode, done.stderr) == (2, "firstfault: cannot write out.json: file too large\n")
    assert ((logs / "out.json").read_text(), sorted(os.listdir(logs))) == ("old", before)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk(logs):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*COMMAND, "bad.log"], cwd=logs, stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert (done.returncode, done.stderr) == (
        2,
        b"firstfault: cannot write the answer: no space left on device\n",
    )
