"""One process, a pool and a Dask cluster give the same answers, even when a worker dies."""

import os
import shutil
import subprocess
import sys

import pytest
from support import EXAMPLE_LOGS, firstfault, require_module

# A plug-in that ends any worker which reads the word below, but not the process that the user started.
FATAL_PLUG_IN = """
import multiprocessing, os, sys
from firstfault import Pattern, Reader

def read(cursor):
    if multiprocessing.parent_process() or "--no-nanny" in sys.argv:
        if not os.path.exists(died := os.environ["DIED"]):
            open(died, "w").close()
            os._exit(1)
    return ()

READERS = [Reader(name="fatal", triggers=("poison pill",), start=Pattern("poison"), read=read)]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    for index, log in enumerate(EXAMPLE_LOGS[::3]):
        shutil.copy(log, tmp_path / "logs" / f"{index:03}.log")
    (tmp_path / "logs" / "picture").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    return tmp_path


@pytest.fixture
def deadly(folder):
    """The environment in which a worker dies on one of the logs."""
    (folder / "site" / "fatal-1.dist-info").mkdir(parents=True)
    (folder / "site" / "fatal.py").write_text(FATAL_PLUG_IN)
    (folder / "site" / "fatal-1.dist-info" / "METADATA").write_text("Name: fatal\nVersion: 1\n")
    (folder / "site" / "fatal-1.dist-info" / "entry_points.txt").write_text(
        "[firstfault.readers]\nf=fatal:READERS"
    )
    (folder / "logs" / "005x.log").write_text("poison pill\n")
    return os.environ | {"PYTHONPATH": str(folder / "site"), "DIED": str(folder / "died")}


@pytest.fixture
def cluster(deadly, tmp_path_factory):
    """A real scheduler and two workers, which run in another folder than the client."""
    distributed = require_module("distributed")
    home = tmp_path_factory.mktemp("cluster")
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as client:
        start = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--no-nanny"]
        start += [
            "--host",
            "127.0.0.1",
            "--nthreads",
            "2",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        workers = [subprocess.Popen(start, cwd=home, env=deadly, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def outcome(folder, *arguments, env=None):
    done = firstfault(*arguments, "--format", "json", "logs", "missing.log", cwd=folder, env=env)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("command", ["show", "group"])
def test_a_pool_gives_the_same_answers(folder, command):
    expected = outcome(folder, command, "--jobs", "1")
    assert expected[0] == 2 and "fingerprint" in expected[1]
    assert outcome(folder, command, "--jobs", "3") == expected


def test_a_pool_worker_that_dies_loses_no_log(folder, deadly):
    assert outcome(folder, "show", "--jobs", "2", env=deadly) == outcome(folder, "show", "--jobs", "1")
    assert (folder / "died").exists()


def test_a_cluster_gives_the_same_answers_though_a_worker_dies(folder, cluster):
    address, client = cluster
    for command in ("show", "group"):
        assert outcome(folder, command, "--scheduler", address) == outcome(folder, command, "--jobs", "1")
    assert (folder / "died").exists()
    assert len(client.nthreads()) == 1


def test_without_dask_the_message_says_what_to_install(folder):
    (folder / "distributed.py").write_text("raise ImportError")
    done = firstfault(
        "--scheduler", "tcp://127.0.0.1:1", "logs", cwd=folder, env=os.environ | {"PYTHONPATH": "."}
    )
    assert done.returncode == 2
    assert "pip install 'dask[distributed]'" in done.stderr
