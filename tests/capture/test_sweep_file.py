"""Sweep files, good and bad."""

import os
from pathlib import Path

import pytest
import support

from firstfault.capture.sweep.plan import load_plan
from firstfault.capture.units import Limits, parse_bytes, parse_seconds
from firstfault.errors import FirstfaultError

JOB = '[[job]]\nname = "a"\ncommand = "touch ran"\n'


def plan(text):
    Path("jobs.toml").write_text(text)
    return load_plan("jobs.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no [[job]]"),
        ("[[job]\n", "not valid TOML"),
        ('[job]\nname = "a"', "write [[job]]"),
        (JOB + "[limit]", "unknown key `limit`; did you mean `limits`?"),
        (JOB + "comand = 1", "[[job]] 1 ('a'): unknown key `comand`; did you mean `command`?"),
        (JOB + "limits.cpu = 1", "[[job]] 1 ('a'): limits: unknown key `cpu`"),
        (JOB + '[limits]\nlog = "1 potato"', "[limits]: log: '1 potato' is not a size"),
        (JOB + '[limits]\nmemory = "1,5GB"', "memory: '1,5GB' is not a size"),
        (JOB + '[limits]\ntime = "5MiB"', "time: '5MiB' is not a time"),
        (JOB + "[limits]\ntime = -1", "time: -1 is not a time"),
        (JOB + "[limits]\ntime = true", "time: True is not a time"),
        (JOB + "[limits]\ntime = 0", "time: 0 is out of range"),
        (JOB + "retries = -1", "retries"),
        (JOB + 'cwd = "nowhere"', "cwd: there is no folder"),
        (JOB + "env.PYTHON = 3.10", "put the value of PYTHON in quotes"),
        (JOB + JOB, "[[job]] 2 ('a'): the name 'a' is repeated; [[job]] 1 ('a') has it too"),
        (JOB + 'names = ["x", "y"]', "the name 'a' is repeated"),
        (JOB + JOB.replace('"a"', '"a.log/b"'), "is the log of [[job]] 1"),
        (JOB.replace('"a"', '"../a"'), "would leave the output folder"),
        (JOB.replace('"a"', '"/a"'), "would leave the output folder"),
        (JOB.replace('"a"', '""'), "cannot be a file's name"),
        (JOB.replace('"a"', '"a\\nb"'), "cannot be a file's name"),
        (JOB.replace('"a"', f'"{"a" * 300}"'), "at most 200 bytes"),
        (JOB.replace('name = "a"', 'names = ["ok", "x/../../y"]'), "would leave the output folder"),
        (JOB.replace('name = "a"', 'names = "absent.txt"'), "absent.txt: No such file"),
        (JOB.replace('name = "a"', ""), "give it a `name`"),
        (JOB.replace('"touch ran"', "[]"), "command: it is empty"),
        ('[[job]]\nname = "a"', "missing required field `command`"),
        (JOB + '[[variant]]\nname = ".."', "[[variant]] 1 ('..'): the name '..' would leave"),
        (JOB + '[[variant]]\nname = "results.jsonl"', "a variant's name cannot"),
        (JOB + '[[variant]]\nname = "v"\n[[variant]]\nname = "v"', "is repeated"),
        (JOB + "[sandbox]\nnetwrk = false", "[sandbox]: unknown key `netwrk`"),
        (JOB + 'cwd = "/"\n[sandbox]', "would undo the sandbox"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_reason(text, message):
    with pytest.raises(FirstfaultError) as raised:
        plan(text)
    assert str(raised.value).startswith("jobs.toml: ")
    assert message in str(raised.value)


def test_nothing_runs_or_is_made_for_a_bad_file():
    Path("jobs.toml").write_text(JOB + JOB)
    assert support.firstfault("sweep", "jobs.toml", "--out", "out").returncode == 2
    assert os.listdir() == ["jobs.toml"]


def test_a_template_under_variants():
    jobs = plan("""
        limits = { time = "45m", log = "1MiB" }
        variant = [{ name = "old" }, { name = "new" }]
        job = [{ names = ["x", "y"], name = "t-{name}", command = "t {name} ${name} {}", limits.time = 5 }]
    """)
    assert [(job.variant, job.name) for job in jobs] == [
        ("old", "t-x"),
        ("new", "t-x"),
        ("old", "t-y"),
        ("new", "t-y"),
    ]
    assert jobs[0].command == ["/bin/sh", "-c", "t x ${name} {}"]
    assert jobs[0].limits == Limits(time=5, log=2**20)


def test_a_definition_keeps_its_digest():
    """Stored results depend on it: if this changes, every user's finished jobs run again."""
    assert plan(JOB + 'limits.time = "1m"\nenv.A = "b"')[0].definition == "293513ae182cbc1f"


def test_times_and_sizes():
    assert [*map(parse_seconds, (90, 0.5, "45m", "1h30m", "2 min", "250ms"))] == [
        90,
        0.5,
        2700,
        5400,
        120,
        0.25,
    ]
    assert [*map(parse_bytes, (512, "1MiB", "1.5 GB", "2g", "10kb"))] == [
        512,
        2**20,
        15 * 10**8,
        2**31,
        10_000,
    ]
