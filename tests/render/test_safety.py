"""What must hold in every format."""

import json
import re
import unicodedata

import pytest
from render.samples import COMMANDS, CONTROLS, everywhere, failure, random_looking, report, results, show
from support import EXAMPLE_LOGS, firstfault

from firstfault import analyze
from firstfault.model import Quote
from firstfault.render import FORMATS

every_format = pytest.mark.parametrize("format", FORMATS)


def outputs(text, format, **options):
    for result in everywhere(text).values():
        yield show(result, format, **options)
        yield show(result, format, full=True, explain=True, **options)


@every_format
def test_every_kind_of_result_is_written_the_same_way_twice(format):
    for name, result in results().items():
        for options in ({}, {"full": True, "explain": True}):
            text = show(result, format, **options)
            assert text == show(results()[name], format, **options)
            assert text.endswith("\n") or (name, format) == ("no reports", "json")
        assert result == results()[name], "the result was changed"


@pytest.fixture(scope="module")
def example_reports():
    return [analyze(log) for log in EXAMPLE_LOGS]


@every_format
def test_the_examples_are_written(format, example_reports):
    first = next(run for run in example_reports if run.causes and run.roots[0].type == "KeyError")
    assert "KeyError" in show([first], format)
    assert len(show(example_reports, format, full=True, explain=True)) > len(show([first], format))


def test_each_example_fits_a_screen(example_reports):
    assert [run.log for run in example_reports if show([run], width=80).count("\n") > 40] == []


@every_format
def test_no_control_or_reordering_character_gets_through(format):
    for text in outputs(" ".join(CONTROLS), format, redact=False):
        assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Cn", "Zl", "Zp")} == {"\n"}


@every_format
@pytest.mark.parametrize("command", COMMANDS)
def test_no_line_commands_a_ci_runner(format, command):
    for text in outputs(command, format):
        assert not re.search(r"##\w*\[", text)
        commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
        if format == "github":
            commands = [
                line for line in commands if not re.match(r"::(error|warning|notice) (file|title)=", line)
            ]
        assert commands == []


@every_format
def test_secrets_are_masked_in_every_field_unless_asked(format):
    secret = random_looking(20)
    text = f"ghp_{secret}"
    assert not any(secret[:6] in output or secret[-6:] in output for output in outputs(text, format))
    assert all(
        secret[:6] in output or secret[-6:] in output for output in outputs(text, format, redact=False)
    )


@pytest.mark.parametrize("format", ["json", "markdown", "html"])
def test_a_private_key_is_masked_across_the_lines_of_an_excerpt(format):
    lines = ["-----BEGIN " + "PRIVATE KEY-----", random_looking(64), "-----END " + "PRIVATE KEY-----"]
    text = show([report(failure(excerpt=[Quote(*pair) for pair in enumerate(lines, 1)]))], format)
    assert lines[0] in text
    assert lines[1] not in text


@pytest.mark.parametrize("text", [*CONTROLS[:2], *COMMANDS])
def test_json_loses_nothing_to_its_escapes(text):
    lines = show(everywhere(text)["reports"], "json").splitlines()
    assert [json.loads(line)["log"] for line in lines] == [text] * 21


@every_format
def test_from_a_real_log_to_each_output(format, tmp_path):
    secret = random_looking(12)
    log = tmp_path / "job.log"
    log.write_text(
        "Traceback (most recent call last):\n"
        '  File "sync.py", line 3, in <module>\n'
        f"    fetch('https://ci:{secret}@example.com')\n"
        f"ValueError: cannot fetch https://ci:{secret}@example.com ##[error] \u202e\n",
        encoding="utf-8",
    )
    done = firstfault(log, "--format", format, "--explain")
    assert (done.returncode, done.stderr) == (1, "")
    assert "cannot fetch" in done.stdout
    assert [bad for bad in (secret, "##[", "\u202e") if bad in done.stdout] == []
    assert secret in firstfault(log, "--format", format, "--no-redact").stdout
