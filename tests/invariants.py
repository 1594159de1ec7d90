"""What the tests and the fuzzer hold for every answer."""

from firstfault import analyze
from firstfault.render import Options, render


def check(data):
    """What must hold for any input. A reader that raises fails the test, because tests are strict."""
    report = analyze(data)
    count = float("inf") if data.startswith(b"\x1f\x8b") else data.count(b"\n") + 1
    by_id = {failure.id: failure for failure in report.failures}
    assert report.failed == (report.outcome == "failed") == bool(report.causes)
    assert sorted(report.causes) == [failure.id for failure in report.failures if failure.role == "root"]
    for failure in report.failures:
        assert 1 <= failure.span[0] <= failure.line <= failure.span[1] <= count
        assert failure.fingerprint
        if failure.role in ("repeat", "follow-on", "wrapper"):
            assert by_id[failure.of].role == "root"
        for evidence in failure.diagnosis.evidence if failure.diagnosis else ():
            assert 1 <= evidence.line <= count
    assert render([report], Options(format="text", full=True, explain=True))
    assert render([report], Options(format="json")).count("\n") == 1
    return report
