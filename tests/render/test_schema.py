import json
import re

import jsonschema
import pytest
from support import EXAMPLES, ROOT, firstfault

COMMANDS = {
    "report": ["show", EXAMPLES / "python", EXAMPLES / "asan"],
    "group": ["group", EXAMPLES / "python", EXAMPLES / "asan"],
    "diff": ["diff", EXAMPLES / "python", EXAMPLES / "asan"],
}


@pytest.mark.parametrize("kind", COMMANDS)
def test_real_output_fits_its_schema_which_allows_added_keys(kind):
    schema = json.loads(firstfault("schema", kind).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    lines = firstfault(*COMMANDS[kind], "--format", "json").stdout.splitlines()
    assert lines
    for line in lines:
        validator.validate(json.loads(line))
    assert not any(shape.get("additionalProperties") is False for shape in schema["$defs"].values())
    assert validator.is_valid(json.loads(lines[0]) | {"added": 1})
    assert not validator.is_valid(json.loads(lines[0]) | {"schema": 2})
    assert not validator.is_valid(json.loads(lines[0]) | {"warnings": [1]})
    assert not validator.is_valid({})


def test_the_default_is_the_report_and_output_writes_a_file(tmp_path):
    done = firstfault("schema", "--output", tmp_path / "schema.json")
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "schema.json").read_text())["title"] == "Report"


def test_an_unknown_kind_names_the_choices():
    done = firstfault("schema", "sweep")
    assert done.returncode == 2
    assert "'report', 'group', 'diff'" in done.stderr


@pytest.mark.parametrize("kind", COMMANDS)
def test_every_key_is_documented(kind):
    schema = json.loads(firstfault("schema", kind).stdout)
    keys = {key for shape in (schema, *schema["$defs"].values()) for key in shape["properties"]}
    quoted = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs" / "outputs.md").read_text(encoding="utf-8")))
    assert keys - set(re.findall(r"\w+", quoted)) == set()
