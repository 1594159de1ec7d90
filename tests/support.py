"""What several test files need."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "tests" / "examples"
PROGRAMS = ROOT / "tests" / "programs"
CORPUS = ROOT.parent / "shared" / "corpus"
EXAMPLE_LOGS = sorted(EXAMPLES.glob("*/*.log"))
COMMAND = [sys.executable, "-m", "firstfault"]

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the labelled corpus is not beside the checkout"
)


def example_id(path):
    return f"{path.parent.name}/{path.stem}"


def examples_whose_cause_is_read_by(*formats):
    """The examples whose golden result has a root of one of these formats, or of any but the generic."""
    wanted = "|".join(map(re.escape, formats)) or r"(?!generic)[^,]+"
    root = re.compile(rf"^\d+\. root, line \d+, (?:{wanted}),", re.MULTILINE)
    goldens = ((log, log.with_suffix(".golden")) for log in EXAMPLE_LOGS)
    return [log for log, golden in goldens if golden.exists() and root.search(golden.read_text("utf-8"))]


def firstfault(*arguments, **options):
    """Run the real command. Its output is text unless `input` is bytes."""
    options.setdefault("text", not isinstance(options.get("input"), bytes))
    options.setdefault("timeout", 300)
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, check=False, **options)


def missing(what):
    """Skip for want of a tool, except where everything must run."""
    if os.environ.get("FIRSTFAULT_TEST_ALL"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            missing(program)


def require_module(name):
    try:
        return __import__(name)
    except ImportError:
        missing(f"the Python package {name}")
