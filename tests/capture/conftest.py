"""Real programs, built once, and a way to start processes that leaves none behind."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest
import support

SOURCES = support.PROGRAMS / "capture"
PATIENCE = 120


@pytest.fixture(autouse=True)
def on_linux(tmp_path, monkeypatch):
    if sys.platform != "linux":
        support.missing("Linux")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """`build("store.c", "-shared")` is the path of the result."""
    built = {}

    def build(source, *flags, compiler="cc"):
        support.require(compiler)
        if (key := (source, flags, compiler)) not in built:
            name = source.partition(".")[0]
            path = tmp_path_factory.mktemp("built") / (f"lib{name}.so" if "-shared" in flags else name)
            command = [compiler, "-g", "-w", "-fPIC", "-pthread", SOURCES / source, "-o", path, *flags]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode and flags:
                support.missing(f"{compiler} with {' '.join(flags)}: {done.stderr[-200:]}")
            assert done.returncode == 0, done.stderr
            built[key] = path
        return built[key]

    return build


@pytest.fixture
def marked():
    """The line of a program that ends with a comment."""

    def marked(source, comment):
        lines = (SOURCES / source).read_text().splitlines()
        endings = (f"/* {comment} */", f"# {comment}", f"// {comment}")
        (number,) = (n for n, line in enumerate(lines, 1) if line.removesuffix(" }").endswith(endings))
        return number

    return marked


@pytest.fixture
def run(tmp_path):
    """`firstfault run`, with its report and its log."""

    def run(*command, options=(), before=(), **keywords):
        report, log = tmp_path / "report.json", tmp_path / "kept.log"
        arguments = ["run", "--format", "json", "--output", report, "--log", log, *options, "--", *command]
        done = subprocess.run(
            [*before, *support.COMMAND, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
            **keywords,
        )
        assert report.exists(), done.stderr
        parsed = json.loads(report.read_text())
        roots = [failure for failure in parsed["failures"] if failure["id"] in parsed["causes"]]
        return SimpleNamespace(
            status=done.returncode, out=done.stdout, err=done.stderr, report=parsed, roots=roots, log=log
        )

    return run


@pytest.fixture
def path_with(tmp_path):
    """A PATH that holds only these programs."""

    def path_with(*programs):
        support.require(*programs)
        (folder := tmp_path / "bin").mkdir()
        for program in programs:
            (folder / program).symlink_to(shutil.which(program))
        return str(folder)

    return path_with


@pytest.fixture
def processes(monkeypatch):
    """Every process that a test starts carries a token, by which it is found wherever it has gone."""
    token = uuid.uuid4().hex
    monkeypatch.setenv("FIRSTFAULT_TEST_TOKEN", token)
    started = []

    def alive():
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("FIRSTFAULT_TEST_TOKEN") == token:
                    found.append(process)
        return found

    def start(*arguments, command=support.COMMAND, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen([*command, *map(str, arguments)], **options))
        return started[-1]

    def until(condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return result

    yield SimpleNamespace(alive=alive, start=start, until=until)
    while left := alive():
        for process in left:
            with suppress(psutil.Error):
                process.kill()
    for process in started:
        with process:
            pass
