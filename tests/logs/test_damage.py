"""What precedes damage is still read, and the damage is named."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile

import pytest
import zstandard
from hard_inputs import FAULT, word

import firstfault
from firstfault.logs.sources import sources_in

WORK = b"".join(b"loading %s\n" % word(n * 7919) for n in range(2000))
COMMAND = f"{sys.executable} -m firstfault"


def flipped(data, index):
    data = bytearray(data)
    data[index] ^= 1
    return bytes(data)


def zipped(data, method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("job.log", data)
    return file.getvalue()


def unpacked(data):
    stream = next(sources_in(io.BytesIO(data), "job")).stream
    return b"".join(iter(lambda: stream.read(2**20), b"")), stream.warnings


def test_a_gzip_file_with_a_wrong_checksum_is_read_to_its_end():
    text, warnings = unpacked(flipped(gzip.compress(WORK + FAULT), -6))
    assert text == WORK + FAULT
    assert "damaged" in warnings[0]


@pytest.mark.parametrize(
    ("pack", "index", "lost"),
    [
        (lzma.compress, -20, 1024),
        (bz2.compress, -2, 1024),
        (zstandard.ZstdCompressor(write_checksum=True).compress, -2, 128 * 1024),
    ],
)
def test_damage_costs_little_of_what_precedes_it(pack, index, lost):
    log = b"".join(b"loading %s\n" % word(n * 7919) for n in range(40_000))
    text, warnings = unpacked(flipped(pack(log), index))
    assert log.startswith(text)
    assert len(text) >= len(log) - lost
    assert "damaged" in warnings[0]


@pytest.mark.parametrize(
    "method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
)
def test_a_zip_member_with_a_wrong_checksum_is_read_to_its_end(method):
    data = zipped(WORK + FAULT, method)
    assert unpacked(data) == (WORK + FAULT, [])
    text, warnings = unpacked(flipped(data, data.rindex(b"PK\x01\x02") + 16))
    assert text == WORK + FAULT
    assert "checksum" in warnings[0]


def test_a_bzip2_member_is_not_unpacked_all_at_once():
    data = zipped(b"\n" * 30_000_000, zipfile.ZIP_BZIP2)
    tracemalloc.start()
    try:
        next(sources_in(io.BytesIO(data), "job")).stream.read(1000)
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()


def test_bad_tar_headers_are_named():
    entry = tarfile.TarInfo("job.log")
    entry.size = 512
    member = entry.tobuf() + FAULT.ljust(512, b"\n")
    entry.type = tarfile.GNUTYPE_LONGNAME
    endless_names = (entry.tobuf(tarfile.GNU_FORMAT) + b"a" * 512) * 3000
    for rest in (flipped(member, 150), member[:100], endless_names):
        with pytest.raises(firstfault.FirstfaultError, match="the tar archive is damaged"):
            firstfault.analyze(member + rest)


def test_utf_16_appended_to_a_plain_log():
    (root,) = firstfault.analyze(WORK + FAULT.decode().encode("utf-16")).roots
    assert (root.line, root.type, root.culprit.file) == (2004, "ValueError", "train.py")


def test_a_huge_log_with_only_carriage_returns_says_that_it_was_cut():
    report = firstfault.analyze(b"loading the next of very many shards of the data set\r" * 200_000)
    assert "cut out" in report.warnings[0]


def test_json_records_with_a_numeric_rank():
    lines = FAULT.decode().splitlines()
    records = [json.dumps({"message": line, "rank": rank}) for line in lines for rank in (0, 1)]
    (root,) = firstfault.analyze("\n".join(records).encode()).roots
    assert (root.count, root.process) == (2, "rank 0")


def test_json_records_with_the_trace_in_an_error_object():
    record = {"message": "giving up", "error": {"stack_trace": FAULT.decode()}}
    (root,) = firstfault.analyze(json.dumps(record).encode()).roots
    assert (root.type, root.culprit.file) == ("ValueError", "train.py")


def test_each_file_of_a_run_is_named_in_its_note(tmp_path):
    for name in ("a.log", "b.log"):
        (tmp_path / name).write_text("".join(f"step {n} loss 0.5\n" for n in range(100)))
    notes = firstfault.analyze(tmp_path).notes
    assert [note.partition(": ")[0] for note in notes] == [str(tmp_path / "a.log"), str(tmp_path / "b.log")]


@pytest.mark.parametrize(
    ("script", "status", "answered"),
    [
        (f'log="$PWD/job.log"; mkdir gone; cd gone; rmdir ../gone; {COMMAND} "$log"', 1, True),
        (f"{COMMAND} missing.log job.log 2</dev/null", 2, True),
        (f"{COMMAND} --help 1</dev/null", 2, False),
    ],
)
def test_broken_surroundings_give_no_traceback(tmp_path, script, status, answered):
    (tmp_path / "job.log").write_bytes(FAULT)
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "the batch is empty" in done.stdout) == (status, answered)
    assert "Traceback" not in done.stderr
