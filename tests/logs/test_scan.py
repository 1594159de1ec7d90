"""However a log is cut into chunks and shared among threads, the same lines are found."""

import io

import pytest
from hard_inputs import word
from hypothesis import given, settings
from hypothesis import strategies as st

from firstfault import analyze, limits
from firstfault.logs import decode
from firstfault.logs.streams import ByteStream
from firstfault.logs.window import Window


@pytest.mark.parametrize("cores", [1, 2, 8])
def test_any_number_of_cores_finds_every_fault_in_a_large_log(monkeypatch, cores):
    monkeypatch.setattr(limits, "usable_cores", lambda: cores)
    quiet = b"".join(b"step %d took 0.31 s, and nothing else happened\n" % step for step in range(15_000))
    errors = [b"src/%s.c:3:5: error: 'rate' undeclared\n" % word(n) for n in range(24)]
    report = analyze(b"Building\n" + quiet.join(errors))
    assert [root.line for root in report.roots] == [2 + 15_001 * n for n in range(24)]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    lines=st.lists(st.text("abc ", max_size=8).map(str.encode), min_size=1, max_size=30),
    words=st.lists(st.text("abc", min_size=1, max_size=3).map(str.encode), max_size=4),
    chunk_bytes=st.integers(1, 60),
)
def test_walking_and_searching_backwards_give_the_lines_that_splitting_does(lines, words, chunk_bytes):
    log = b"".join(line + b"\n" for line in lines)
    starts = [sum(len(line) + 1 for line in lines[:index]) for index in range(len(lines))]
    last_first = list(zip(lines, starts, strict=True))[::-1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decode, "CHUNK_BYTES", chunk_bytes)
        window = Window(decode.Decoder("log", ByteStream(io.BytesIO(log))))
        walked, offset = [], len(log)
        while found := window.line_before(offset):
            walked.append(found[:2])
            offset = found[1]
        holding = list(window.starts_holding(words, len(log)))
    assert walked == last_first
    assert holding == [start for line, start in last_first if any(word in line for word in words)]
