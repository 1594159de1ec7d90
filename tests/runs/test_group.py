import gzip
import json
import random

import msgspec
import pytest
from made_logs import KILLED, PASSED, asan_fault, gdb_fault, julia_error, python_error, report, write_run
from msgspec.structs import replace
from support import EXAMPLE_LOGS, EXAMPLES, firstfault

from firstfault import analyze
from firstfault.errors import FirstfaultError
from firstfault.runs.api import group

NO_PORT = python_error("KeyError: 'port'")


def grouped(*logs):
    return group([report(log, str(index)) for index, log in enumerate(logs)])


def members(*logs):
    return [[int(member.log) for member in found.members] for found in grouped(*logs).groups]


def test_the_largest_group_comes_first_and_says_where():
    grouping = grouped(python_error("KeyError: 'host'"), NO_PORT, PASSED, NO_PORT)
    assert [found.title for found in grouping.groups] == [
        "KeyError: 'port', in load",
        "KeyError: 'host', in load",
    ]
    assert grouping.outcomes == {"failed": 3, "passed": 1}


def test_one_message_in_two_places_is_two_bugs():
    others = python_error("KeyError: 'port'", "dial"), python_error("KeyError: 'port'", file="proxy.py")
    assert sorted(members(NO_PORT, *others)) == [[0], [1], [2]]


def test_one_bug_stays_one_group_whatever_its_input():
    assert members(*(python_error(f"ValueError: invalid colour {name!r}") for name in ("mauve", "tan"))) == [
        [0, 1]
    ]


def test_an_operation_on_other_types_is_one_bug_but_another_check_is_not():
    errors = [f"RuntimeError: both must have one dtype, but got float and {name}" for name in ("int", "half")]
    logs = [python_error(error) for error in errors]
    assert members(*logs) == [[0, 1]]
    assert len(members(*(log.replace("step()", "raise RuntimeError(text)") for log in logs))) == 2


def test_one_native_bug_stays_one_group_across_tools_callers_and_symbols():
    grouping = grouped(gdb_fault("get", "scan", "main"), asan_fault("db::Tree::get(int)", "lookup", "main"))
    [found] = grouping.groups
    assert len(found.fingerprints) == 2
    assert found.example.format == "asan"


def test_a_log_that_fits_two_bugs_joins_neither():
    logs = asan_fault("Tree::get", "a"), asan_fault("Heap::get", "a"), gdb_fault("get", "b")
    assert sorted(members(*logs)) == [[0], [1], [2]]


def test_two_kinds_of_fault_in_one_function_are_two_bugs():
    assert len(members(asan_fault("get"), asan_fault("get", kind="FPE on unknown address 0x1"))) == 2


@pytest.mark.parametrize(
    ("one", "other", "groups"),
    [
        ("ZeroDivisionError: division by zero", "ZeroDivisionError: float division by zero", 1),
        ("UnboundLocalError: 'n' referenced before assignment", "UnboundLocalError: cannot access 'n'", 1),
        ("ValueError: the port is closed", "ValueError: the host is closed", 2),
        ("NameError: name 'a' is not defined", "NameError: name 'b' is not defined", 2),
    ],
)
def test_a_message_may_be_reworded_but_not_be_about_something_else(one, other, groups):
    assert len(members(python_error(one), python_error(other))) == groups


def test_a_missing_module_is_one_bug_wherever_it_is_imported():
    error = "ModuleNotFoundError: No module named 'yaml'"
    assert members(python_error(error), python_error(error, "<module>", "cli.py")) == [[0, 1]]


def test_one_syntax_error_is_one_group_in_the_words_of_two_parsers():
    assert len(group([EXAMPLES / "julia/syntax-1.0.log", EXAMPLES / "julia/syntax-1.12.log"]).groups) == 1


def test_two_checks_that_fail_in_one_test_stay_apart():
    assert len(group(EXAMPLES / "julia-test/mixed-1.12.log").groups) == 5


def test_a_generic_fingerprint_proves_nothing():
    grouping = grouped(KILLED, KILLED, NO_PORT)
    assert [found.example.generic for found in grouping.groups] == [False, True, True]
    assert grouping.themes == []


def test_a_group_names_the_versions_that_set_it_apart():
    def status(coins):
        return f"Status `/ci/Project.toml`\n  [9b2e4d17] Coins v{coins}\n  [5a0c77e1] Clock v1.0.0\n"

    broken = julia_error("no books", before=status("2.0.0"))
    assert grouped(broken, broken, status("1.4.0") + PASSED).groups[0].shared == {"Coins": "2.0.0"}


def test_packages_that_trip_over_one_change_make_a_theme():
    error = "UndefVarError: `arrayset` not defined"
    [theme] = grouped(julia_error(error, "Ledger"), julia_error(error, "Mesh"), NO_PORT).themes
    assert (theme.title, len(theme.groups)) == (error, 2)
    assert theme.evidence == "2 causes have the same message, in different places: Ledger, Mesh."


def test_a_theme_names_the_code_that_stops_all_its_groups():
    in_base = "Stacktrace:\n [1] LineNumberNode\n   @ ./boot.jl:399 [inlined]\n [2]"
    logs = (
        julia_error("no file here", name).replace("Stacktrace:\n [1]", in_base) for name in ("Kiln", "Mesh")
    )
    assert grouped(*logs).themes[0].title == "no file here, in LineNumberNode (boot.jl)"


def test_a_long_message_about_different_names_makes_a_theme():
    error = "the module `{}` is closed, so nothing can be evaluated in it"
    [theme] = grouped(*(julia_error(error.format(name), name) for name in ("Ledger", "Mesh"))).themes
    assert theme.title == error.format("…")


@pytest.mark.parametrize(
    "errors",
    [
        ["MethodError: no method matching length(::Nothing)"] * 2,
        ["UndefVarError: `a` not defined", "UndefVarError: `b` not defined"],
    ],
)
def test_everyday_mistakes_make_no_theme(errors):
    assert grouped(julia_error(errors[0], "Ledger"), julia_error(errors[1], "Mesh")).themes == []


def test_the_answer_is_the_same_for_any_order():
    reports = [analyze(log) for log in EXAMPLE_LOGS[::3]]
    expected = group(reports)
    for seed in range(3):
        random.Random(seed).shuffle(reports)
        assert group(reports) == expected


def test_many_reports_are_grouped_without_comparing_pairs():
    """Every bug is in a function of one name, the worst case. Comparing pairs would not end."""
    model = report(NO_PORT)
    [root] = model.roots
    reports = []
    for index in range(30_000):
        file = "".join(chr(ord("a") + int(digit)) for digit in str(index % 15_000)) + ".py"
        bug = replace(
            root, fingerprint=f"v1|KeyError|'port'|load@{file}", culprit=replace(root.culprit, file=file)
        )
        reports.append(replace(model, log=str(index), failures=[bug]))
    assert [len(found.members) for found in group(reports).groups] == [2] * 15_000


@pytest.fixture
def logs(tmp_path):
    return write_run(tmp_path / "logs", {"a.log": NO_PORT, "b.log": NO_PORT, "c.log": PASSED})


def saved_reports(logs):
    return [msgspec.to_builtins(analyze(log)) for log in sorted(logs.iterdir())]


LAYOUTS = {
    "lines": lambda reports: "\n".join(json.dumps(r, separators=(",", ":")) for r in reports).encode(),
    "jq": lambda reports: "\n".join(json.dumps(r, indent=2, sort_keys=True) for r in reports).encode(),
    "array": lambda reports: json.dumps(reports, indent=1).encode(),
    "later keys": lambda reports: "\n".join(json.dumps({"novel": 1} | r) for r in reports).encode(),
    "gzip": lambda reports: gzip.compress(LAYOUTS["lines"](reports)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_saved_reports_are_recognised_by_their_content(logs, tmp_path, layout):
    (saved := tmp_path / "night.txt").write_bytes(LAYOUTS[layout](saved_reports(logs)))
    assert group(saved) == group(logs)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"schema":2,"log":"a"}', "schema 2.*upgrade"),
        ('{"schema":1,"log":"a","failures":[{"id"', "saved report 1 is broken"),
        ('{"schema":1,"log":"a"}\n{"schema":1,"log":"b","causes":[1]}', "saved report 2 is broken"),
        ('{"schema":1,"log":"a","outcome":3}', "broken.*outcome"),
        ('{"schema":1,"groups":[]}', "holds no reports"),
    ],
)
def test_a_saved_file_that_cannot_be_used_is_refused(tmp_path, text, complaint):
    (saved := tmp_path / "night.json").write_text(text)
    with pytest.raises(FirstfaultError, match=f"night.json: .*{complaint}"):
        group(saved)


def test_a_folder_may_hold_binary_files_and_a_sweeps_results(logs):
    (logs / "core").write_bytes(b"\x7fELF" + bytes(range(256)) * 8)
    (logs / "results.jsonl").write_text('{"schema":1,"job":"a","status":"fail"}\n')
    grouping = group(logs)
    assert grouping.outcomes == {"failed": 2, "passed": 1}
    assert len(grouping.warnings) == 1
    assert "core" in grouping.warnings[0]


def test_the_command_reads_saved_reports_from_a_pipe(logs):
    saved = firstfault("--format", "json", logs).stdout
    done = firstfault("group", "--format", "json", "-", input=saved)
    assert done.returncode == 1
    assert done.stdout == firstfault("group", "--format", "json", "--jobs", "2", logs).stdout
    assert [len(found["members"]) for found in json.loads(done.stdout)["groups"]] == [2]


def test_the_command_answers_the_rest_before_it_exits_2(logs):
    done = firstfault("group", logs, "absent.log")
    assert done.returncode == 2
    assert "absent.log: no such file" in done.stderr
    assert "KeyError: 'port'" in done.stdout
