"""The cache spares work, and changes no answer whatever befalls it."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import support

from firstfault import analyze, cache, precompiled
from firstfault.formats import registry

LOG = (support.ROOT / "examples" / "training.log").read_bytes() + b"a line of no interest\n" * 9_000


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "firstfault"


def answer(log=LOG):
    """The answer, and the modules that it took."""
    command = [sys.executable, "-v", "-m", "firstfault", "--format=json", "-"]
    done = subprocess.run(command, input=log, capture_output=True, check=False)
    imports = (line.split(b"'")[1] for line in done.stderr.splitlines() if line.startswith(b"import '"))
    return (done.returncode, done.stdout), {name.decode() for name in imports}


def test_a_warm_start_loads_less_and_a_damaged_cache_is_made_again(folder):
    expected, cold = answer()
    again, warm = answer()
    assert (again, b"KeyError" in again[1]) == (expected, True)
    assert {"rtoml", "firstfault.formats.native.valgrind"} <= cold - warm
    assert "firstfault.judge.hang.compare" not in warm
    kinds = {path.name.partition("-")[0] for path in folder.iterdir()}
    assert kinds == {"data", "patterns", "readers", "triggers"}
    whole = {path: path.read_bytes() for path in folder.iterdir()}
    for damage in (lambda data: data[:-9], lambda data: data[:-90] + b"?" * 90, lambda data: b""):
        for path, data in whole.items():
            path.write_bytes(damage(data))
        assert answer()[0] == expected
        assert all(
            path.stat().st_size > len(data) - 9 and path.read_bytes() != damage(data)
            for path, data in whole.items()
        )
    shutil.rmtree(folder)
    folder.touch()
    assert answer()[0] == expected


def test_an_edited_package_does_not_get_the_old_entries(folder, tmp_path, monkeypatch):
    copy = shutil.copytree(support.ROOT / "src" / "firstfault", tmp_path / "copy" / "firstfault")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    log = b"KILN 7: cracked\n"
    assert b'"format":"kiln"' not in answer(log)[0][1]
    with open(copy / "formats" / "native" / "valgrind.py", "a") as module:
        module.write(
            'READERS.append(Reader(name="kiln", triggers=("KILN",), start=Pattern("KILN"), '
            'read=lambda cursor: [cursor.finding("Crack", "cracked", "other")]))\n'
        )
    for _ in ("cold", "warm"):
        assert b'"format":"kiln"' in answer(log)[0][1]
    table = copy / "formats" / "data" / "tools" / "pottery.toml"
    for trigger in ("GLAZE", "SLIP"):
        row = f'triggers = "{trigger}"\nstart = "{trigger} .*"\nsample = "{trigger} ran"'
        table.write_text(f'[[format]]\nname = "pottery"\n[[format.report]]\n{row}\n')
        for _ in ("cold", "warm"):
            assert b'"format":"pottery"' in answer(f"{trigger} ran\n".encode())[0][1]


def test_a_stored_pattern_is_the_one_that_python_compiles(folder, monkeypatch):
    sources = {reader.start.source for family in registry.built_in().values() for reader in family}
    monkeypatch.setattr(precompiled, "_new", {})
    for is_warm in (False, True):
        precompiled._stored.cache_clear()
        assert (sources <= {source for source, _ in precompiled._stored()}) == is_warm
        for source in sources:
            ours, theirs = precompiled.precompiled(source, re.ASCII), re.compile(source, re.ASCII)
            assert (ours, ours.groups, ours.groupindex) == (theirs, theirs.groups, theirs.groupindex)
        precompiled.keep_new()


@pytest.mark.parametrize("format", ["text", "nonsense"])
@pytest.mark.parametrize("content", [LOG, b"fine\n", b"", b"\x7fELF" + bytes(999)], ids=len)
def test_the_shortcut_answers_as_show_does(folder, tmp_path, format, content):
    (tmp_path / "a.log").write_bytes(content)
    known = f'[[known]]\nfingerprint = "{analyze(LOG).roots[0].fingerprint}"\nnote = "Seen before."'
    (tmp_path / "firstfault.toml").write_text(known)
    short, long = (support.firstfault(*lead, "a.log", "--format", format) for lead in ([], ["show"]))
    assert (short.returncode, short.stdout, short.stderr) == (long.returncode, long.stdout, long.stderr)
    assert ("Seen before." in short.stdout) == (content is LOG and format != "nonsense")


def test_the_cache_stays_small(folder):
    for number in range(60):
        cache.Entry("test", bytes([number])).write(b"value")
    assert len(os.listdir(folder)) == 24
    assert (cache.Entry("test", bytes([59])).read(), cache.Entry("test", b"other").read()) == (b"value", None)
