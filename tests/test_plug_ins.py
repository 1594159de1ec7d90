"""A package outside ours adds a reader through an entry point."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from support import PROGRAMS, firstfault

LOG = """\
[rank1]: KILN HALT: the mesh has a hole
[rank0]: step 9
[rank1]:   called from check_mesh (mesh.kl:12)
[rank1]:   called from main (run.kl:3)
./post: error while loading shared libraries: libvtk.so.9: cannot open shared object file
"""


@pytest.fixture
def site(tmp_path):
    """The package, built by its own backend and unpacked as an installer would."""
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=PROGRAMS / "plug-in", check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    return tmp_path / "site"


def report_with(site):
    environment = os.environ | {"PYTHONPATH": str(site), "FIRSTFAULT_STRICT": ""}
    return json.loads(firstfault("--format", "json", "-", input=LOG, env=environment).stdout)


def test_a_plug_in_reads_unwrapped_lines(site):
    report = report_with(site)
    kiln = report["failures"][0]
    assert (kiln["format"], kiln["process"], kiln["culprit"]["function"]) == ("kiln", "rank 1", "check_mesh")
    assert (len(kiln["stacks"][0]["frames"]), report["warnings"]) == (2, [])


@pytest.mark.parametrize(
    ("right", "wrong", "warning"),
    [
        ("frames = []", "frames = 1 / 0", "the reader kiln failed at line 1 (ZeroDivisionError"),
        ('"exception"', '"weird"', "the reader kiln failed at line 1"),
        ('int(found["line"])', 'found["line"]', "the reader kiln failed at line 1"),
        ("KILN HALT: (?P", "KILN HALT: ((?P", "the reader kiln failed at line 1"),
        ("from firstfault", "from nowhere", "the plug-in kiln could not be loaded: ModuleNotFoundError"),
        ('("KILN HALT",)', '"KILN HALT"', "the plug-in kiln could not be loaded: ValueError"),
    ],
)
def test_a_faulty_plug_in_is_a_warning_and_the_others_still_answer(site, right, wrong, warning):
    module = site / "firstfault_kiln.py"
    module.write_text(module.read_text().replace(right, wrong))
    report = report_with(site)
    assert [failure["format"] for failure in report["failures"]] == ["loader"]
    assert report["warnings"][0].startswith(warning)
