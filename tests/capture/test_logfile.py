"""A log within its limit."""

import tempfile

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from firstfault.capture.logfile import LogFile


@settings(deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(400, 3000), st.integers(0, 2000), st.integers(1, 5000))
def test_a_log_keeps_its_head_and_its_tail_in_whole_lines(limit, count, chunk):
    lines = [f"{number}\n" for number in range(count)]
    data = "".join(lines).encode()
    with tempfile.TemporaryFile("w+") as file:
        log = LogFile(file.fileno(), limit)
        for start in range(0, len(data), chunk):
            log.write(data[start : start + chunk])
        log.finish("end\n")
        file.seek(0)
        *kept, last = file.readlines()
    assert last == "end\n"
    assert len("".join(kept)) + len(last) <= limit
    if len(data) + len(last) <= limit:
        assert kept == lines
    else:
        (cut,) = (index for index, line in enumerate(kept) if "left out" in line)
        head, tail = kept[:cut], kept[cut + 1 :]
        assert head == lines[: len(head)] and tail == lines[-len(tail) :]
        assert min(len(head), len(tail)) > 10
