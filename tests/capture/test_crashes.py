"""A fatal signal gets a stack, with no change to the program or the system."""

import ctypes.util
import json
import os
import resource
import shutil
import subprocess
import sys

import pytest
import support

SOURCES = support.PROGRAMS / "capture"
CALL_STORE = [sys.executable, SOURCES / "call_store.py"]


@pytest.fixture(autouse=True)
def tools():
    support.require("gdb")


def place(frame):
    return frame["function"], os.path.basename(frame["file"] or ""), frame["line"]


def assert_c_line_under_python_caller(root, marked):
    frames = [place(frame) for frame in root["stacks"][0]["frames"]]
    assert root["type"] == "SIGSEGV"
    assert place(root["culprit"]) == frames[0] == ("store", "store.c", marked("store.c", "culprit"))
    caller = frames.index(("save", "call_store.py", marked("call_store.py", "caller")))
    assert frames[caller + 1][:2] == ("<module>", "call_store.py")
    assert any(function == "ffi_call" for function, _, _ in frames[:caller])


def test_null_pointer_in_a_c_library_called_from_python(run, build, marked):
    support.require_module("pystack")
    done = run(*CALL_STORE, build("store.c", "-shared"))
    assert (done.status, done.out) == (139, "saving\n")
    (root,) = done.roots
    assert_c_line_under_python_caller(root, marked)
    assert json.loads(support.firstfault("--format", "json", done.log).stdout) == done.report


def test_the_report_goes_to_standard_error(build, marked):
    done = support.firstfault("run", "--", build("faults.c"), "null")
    assert (done.returncode, done.stdout) == (139, "")
    assert f"faults.c:{marked('faults.c', 'null')}" in done.stderr


def test_under_the_handler_of_ucx(run, build, marked):
    support.require_module("pystack")
    if not (library := ctypes.util.find_library("ucs")):
        support.missing("libucx-dev")
    done = run("env", f"LD_PRELOAD={library}", *CALL_STORE, build("store.c", "-shared"))
    assert "Caught signal 11" in done.err
    (root,) = done.roots
    assert_c_line_under_python_caller(root, marked)


def test_ubsan_in_a_library_loaded_into_python(run, build, marked):
    support.require("clang++-16")
    runtime = subprocess.check_output(["clang++-16", "-print-runtime-dir"], text=True).strip()
    flags = ("-fsanitize=function", "-fno-sanitize-recover=all", "-shared-libsan", f"-Wl,-rpath,{runtime}")
    library = build("callback.cpp", "-shared", *flags, compiler="clang++-16")
    done = run(sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(library)!r}).release()")
    (root,) = done.roots
    assert (done.status, root["category"]) == (1, "undefined-behavior")
    assert place(root["culprit"])[1:] == ("callback.cpp", marked("callback.cpp", "culprit"))
    assert len(root["stacks"][0]["frames"]) > 5  # UBSan prints no stack unless it is asked to


@pytest.mark.parametrize(
    ("how", "status", "comment"),
    [
        ("thread", 139, "null"),
        ("overflow", 139, "overflow"),
        ("assert", 134, "assert"),
        ("handler", 134, "null"),
    ],
)
def test_each_kind_of_death_in_a_grandchild(run, build, marked, how, status, comment):
    done = run("sh", "-c", f"timeout 300 {build('faults.c')} {how}; exit $?")
    (root,) = done.roots
    assert done.status == status
    assert place(root["culprit"])[1:] == ("faults.c", marked("faults.c", comment))
    assert "(timeout)" not in done.log.read_text()  # which only passes the signal on


def test_an_abort_after_a_childs_is_not_taken_for_its_echo(run, build):
    script = f"import os, subprocess; subprocess.run([{str(build('faults.c'))!r}, 'assert']); os.abort()"
    assert run(sys.executable, "-c", script).log.read_text().count("stacks for process") == 2


@pytest.mark.parametrize("flag", ["-static", "-no-pie", "-O2"])
def test_however_the_program_was_built(run, build, marked, flag):
    (root,) = run(build("faults.c", flag), "null").roots
    assert place(root["culprit"]) == ("write_null", "faults.c", marked("faults.c", "null"))
    assert root["culprit"]["inlined"] == (flag == "-O2")


def test_a_child_crash_is_the_cause_of_its_parents_error(run, build):
    script = f"import subprocess; subprocess.run([{str(build('faults.c'))!r}, 'null'], check=True)"
    done = run(sys.executable, "-c", script)
    assert done.status == 1
    assert [root["culprit"]["function"] for root in done.roots] == ["write_null"]


def test_binaries_that_are_deleted_right_after_the_crash(run, build, marked):
    shutil.copy(build("faults.c"), "program")
    shutil.copy(build("store.c", "-shared"), "libstore.so")
    done = run(
        "sh", "-c", './program null; "$@" ./libstore.so; rm program libstore.so; exit 1', "-", *CALL_STORE
    )
    assert [root["culprit"]["line"] for root in done.roots] == [
        marked("faults.c", "null"),
        marked("store.c", "culprit"),
    ]


def test_a_crash_that_the_command_survives_adds_nothing(run, build):
    done = run("sh", "-c", f"exec 2>/dev/null; {build('faults.c')} null; echo fine")
    assert (done.status, done.out, done.err, done.report["outcome"]) == (0, "fine\n", "", "passed")


def test_the_last_of_many_crashes_still_has_its_stack(run, build, marked):
    program = build("faults.c")
    done = run("sh", "-c", f"for i in 1 2 3 4 5 6 7 8; do {program} null; done; exec {program} overflow")
    assert done.roots[-1]["culprit"]["line"] == marked("faults.c", "overflow")


def test_no_core_is_left_even_where_the_limit_allows_one(run, build, tmp_path):
    def allow_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

    (scratch := tmp_path / "scratch").mkdir()
    run(build("faults.c"), "null", preexec_fn=allow_cores, env=os.environ | {"TMPDIR": str(scratch)})
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["kept.log", "report.json", "scratch"]


def test_a_core_that_was_asked_for_is_whole(run, build, tmp_path):
    support.require_module("pystack")
    run(*CALL_STORE, build("store.c", "-shared"), options=["--cores", "."])
    (core,) = tmp_path.glob("core.*")
    gdb = ["gdb", "-nx", "-batch", "-ex", "frame function store", "-ex", "print value", sys.executable, core]
    assert "$1 = 7" in subprocess.run(gdb, capture_output=True, text=True, check=False).stdout
    pystack = [sys.executable, "-m", "pystack", "core", core, sys.executable]
    assert "in save" in subprocess.run(pystack, capture_output=True, text=True, check=False).stdout


def test_without_gdb_pystack_gives_both_kinds_of_frame(run, build, marked, path_with):
    support.require_module("pystack")
    library = build("store.c", "-shared")
    (root,) = run(*CALL_STORE, library, env=os.environ | {"PATH": path_with()}).roots
    assert_c_line_under_python_caller(root, marked)


def test_without_gdb_a_native_crash_says_what_to_install(run, build, path_with):
    done = run(build("faults.c"), "null", env=os.environ | {"PATH": path_with()})
    (root,) = done.roots
    assert (done.status, root["type"], root["culprit"]) == (139, "SIGSEGV", None)
    assert "Install gdb to get native frames." in root["notes"]


def test_without_pystack_the_native_stack_remains(run, build, marked, tmp_path):
    (tmp_path / "pystack.py").write_text("raise ImportError")
    done = run(*CALL_STORE, build("store.c", "-shared"), env=os.environ | {"PYTHONPATH": str(tmp_path)})
    (root,) = done.roots
    assert root["culprit"]["line"] == marked("store.c", "culprit")
    assert any("pip install pystack" in note for note in root["notes"])


def test_where_tracing_is_not_allowed(run, build):
    done = run(*CALL_STORE, build("store.c", "-shared"), before=[build("forbid_ptrace.c")])
    (root,) = done.roots
    assert (done.status, root["culprit"]["function"]) == (139, "save")  # from faulthandler
    assert any("tracing is not allowed" in note for note in root["notes"])


def test_a_stripped_program_can_be_symbolized_later(run, build, marked):
    support.require("strip", "addr2line")
    program = build("faults.c", "-Wl,--build-id")
    subprocess.run(["strip", program, "-o", "faults"], check=True)
    done = run("./faults", "null")
    assert done.roots[0]["culprit"]["line"] is None
    later = json.loads(support.firstfault("--format", "json", "--binaries", program.parent, done.log).stdout)
    assert later["failures"][0]["culprit"]["line"] == marked("faults.c", "null")


def test_python_that_overflows_the_native_stack(run):
    """PyStack recurses once for each frame, and must not take the supervisor down with it."""
    support.require_module("pystack")
    if sys.version_info >= (3, 12):
        pytest.skip("Python now guards its native stack")
    script = "import sys\nsys.setrecursionlimit(10**7)\ndef again(x): return list(map(again, [x]))\nagain(1)"
    (root,) = run(sys.executable, "-c", script).roots
    assert root["stacks"][0]["label"].startswith("thread ")
    assert "again" in [frame["function"] for frame in root["stacks"][0]["frames"]]


def test_python_frames_where_only_the_tracer_may_read(run, build, marked, tmp_path):
    """As under Yama, which this machine may not have."""
    support.require_module("pystack")
    denied = "from firstfault.capture.stacks import python\npython._in_fork = lambda pid: None"
    (tmp_path / "sitecustomize.py").write_text(denied)
    done = run(
        "env",
        "-u",
        "PYTHONPATH",
        *CALL_STORE,
        build("store.c", "-shared"),
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    assert_c_line_under_python_caller(done.roots[0], marked)


def test_a_fault_that_the_jvm_reports_and_then_aborts_on_is_one_cause(run, tmp_path):
    support.require("java")
    (tmp_path / "Poke.java").write_text("""
        class Poke {
            public static void main(String[] arguments) throws Exception {
                var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                ((sun.misc.Unsafe) field.get(null)).putAddress(0, 0);
            }
        }
    """)
    done = run("java", "Poke.java")
    assert (done.status, [root["type"] for root in done.roots]) == (134, ["SIGSEGV"])


@pytest.mark.parametrize(("check", "first"), [("status == 0", "SIGSEGV"), ("'a' == 'b'", "AssertionError")])
def test_a_childs_crash_is_a_cause_unless_a_test_expected_it(run, build, tmp_path, check, first):
    (tmp_path / "test_child.py").write_text(f"""
import subprocess
def test_child():
    status = subprocess.call([{str(build("faults.c"))!r}, "null"])
    print("more\\n" * 30)
    assert {check}
""")
    done = run(sys.executable, "-m", "pytest", "-s", "-p", "no:cacheprovider", "test_child.py")
    assert done.roots[0]["type"] == first
