"""The recipe for shell completion in docs/ci.md, in a real bash."""

import os
import subprocess
import sys

import pytest
from support import require

# `compopt -o default` is how a completion asks bash for file names.
SCRIPT = """
eval "$(_FIRSTFAULT_COMPLETE=bash_source firstfault)"
compopt() { echo "$2"; }
COMP_WORDS=(firstfault "$@") COMP_CWORD=$#
_firstfault_completion firstfault
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["gr"], ["group"]),
        (["build.log", "--format", "j"], ["json", "junit"]),
        (["diff", "--sta"], ["--status"]),
        (["group", "bu"], ["default"]),
        (["bu"], ["default"]),
    ],
)
def test_bash_completes_commands_options_and_files(words, offered):
    require("bash")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", SCRIPT, "bash", *words],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == offered
