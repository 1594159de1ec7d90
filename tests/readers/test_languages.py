"""Rust, Go, Node, Java and R, and their test runners."""

import pytest
from support import EXAMPLES

from firstfault import analyze


def example(name):
    return analyze(EXAMPLES / f"{name}.log")


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "run.log").write_text(text, encoding="utf-8")
        return analyze(tmp_path / "run.log")

    return read_text


@pytest.mark.parametrize(
    ("name", "type", "category", "function", "line"),
    [
        ("rust/backtrace", "panic", "exception", "stock::price", 2),
        ("rust/backtrace-full", "panic", "exception", "stock::price", 2),
        ("rust/poisoned-lock", "panic", "exception", None, 2),
        ("rust/old-panic-written", "panic", "assertion", "stock::tests::sums", 16),
        ("rustc/mismatched-types", "error[E0308]", "compile", None, 7),
        ("go/nil", "panic", "exception", "main.(*Queue).Len", 10),
        ("go/race", "DATA RACE", "race", "main.(*Queue).Len", 10),
        ("go-build/undefined", "error", "compile", None, 3),
        ("go-test/panic", "panic", "exception", "example.com/queue.(*Queue).Push", 12),
        ("go-test/timeout", "panic", "timeout", "example.com/queue.TestSlow", 19),
        ("node/uncaught", "TypeError", "exception", "exports.total", 1),
        ("node/cause", "SyntaxError", "exception", "exports.load", 5),
        ("node/missing-module", "Error", "dependency", "missing-module", 6),
        ("node/syntax-error", "SyntaxError", "compile", None, 1),
        ("java/caused-by", "java.lang.NumberFormatException", "exception", "shop.Stock.count", 5),
        ("java/heap", "java.lang.OutOfMemoryError", "resource", "shop.Stock.main", 17),
        ("r/calls", "Error", "exception", "scale_by", None),
        ("r/traceback", "Error", "exception", "scale_by", None),
        ("r/rlang", "Error", "exception", "check", None),
    ],
)
def test_a_failed_program_has_one_cause(name, type, category, function, line):
    (root,) = example(name).roots
    assert (root.type, root.category) == (type, category)
    assert (root.culprit.function, root.culprit.line) == (function, line)


RUST_TESTS = ["tests::bad_calm", "tests::bad_parse", "tests::bad_sum"]
JAVA_TESTS = ["shop.StockTest.readsDozen", "shop.StockTest.readsWords"]


@pytest.mark.parametrize(
    ("name", "tests"),
    [
        ("cargo-test/failures", RUST_TESTS),
        ("cargo-test/nextest", RUST_TESTS),
        ("jest/failures", ["cart › adds prices", "cart › needs no items"]),
        ("mocha/failures", ["cart adds prices", "cart needs no items"]),
        ("node-test/tap", ["adds prices", "needs no items"]),
        ("node-test/spec", ["adds prices", "needs no items"]),
        ("junit/junit4", JAVA_TESTS),
        ("junit/console", JAVA_TESTS),
        ("junit/surefire", JAVA_TESTS),
        ("junit/gradle", JAVA_TESTS),
        ("testthat/local", ["a dose grows with weight", "text is accepted"]),
    ],
)
def test_each_failed_test_is_named_and_counted_once(name, tests):
    report = example(name)
    assert [(root.test, root.count) for root in report.roots] == [(test, 1) for test in tests]
    assert report.roots[0].category == "assertion"
    assert (report.tests.passed, report.tests.failed + report.tests.errored) == (1, len(tests))


@pytest.mark.parametrize("name", ["subtest", "verbose", "json"])
def test_go_blames_the_subtest_wherever_its_message_stands(name):
    (root,) = example(f"go-test/{name}").roots
    assert (root.test, root.message, root.culprit.line) == ("TestLen/one_item", "Len() = 1, want 2", 13)


@pytest.mark.parametrize(
    "name",
    ["cargo-test/should-panic-passing", "go-test/passing", "junit/flaky-passing-written", "jest/passing"],
)
def test_a_passing_runner_passes(name):
    assert example(name).outcome == "passed"


@pytest.mark.parametrize("name", ["node/logged", "java/logged", "r/caught"])
def test_a_caught_error_is_recovered(name):
    assert [failure.role for failure in example(name).failures] == ["recovered"]


def test_a_suppressed_exception_is_a_stack_and_no_cause():
    (root,) = example("java/caused-by").roots
    assert "suppressed: java.lang.IllegalStateException" in [stack.label for stack in root.stacks]


@pytest.mark.parametrize(
    ("first", "knock_on"),
    [
        (
            "thread 'worker' panicked at src/lib.rs:2:5:\nno price\n",
            "thread 'main' panicked at src/main.rs:9:5:\n"
            "called `Result::unwrap()` on an `Err` value: PoisonError { .. }\n",
        ),
        (
            'Exception in thread "worker" java.lang.ExceptionInInitializerError\n\tat a.B.run(B.java:3)\n'
            "Caused by: java.lang.IllegalStateException: no price\n\tat a.Prices.<clinit>(Prices.java:2)\n",
            'Exception in thread "main" java.lang.NoClassDefFoundError: Could not initialize class a.Prices\n'
            "\tat a.B.main(B.java:9)\n",
        ),
    ],
)
def test_a_threads_death_is_the_cause_when_it_is_felt_much_later(read, first, knock_on):
    (root,) = read(first + "\nserving\n" * 30 + knock_on).roots
    assert root.message == "no price"


def test_node_knows_an_error_class_of_any_name(read):
    report = read("/app/a.js:1\nthrow new SoldOut();\n^\n\nSoldOut: no stock\n    at buy (/app/a.js:1:7)\n")
    assert [(root.type, root.message) for root in report.roots] == [("SoldOut", "no stock")]


def test_rustcs_label_tells_two_mismatches_apart():
    (root,) = example("rustc/mismatched-types").roots
    assert root.message == "mismatched types: expected `String`, found `u32`"


def test_rust_knows_a_standard_impl_without_its_file(read):
    report = read(
        "thread 'main' panicked at src/lib.rs:2:5:\nno price\nstack backtrace:\n"
        "   0: <alloc::vec::Vec<T,A> as core::ops::index::Index<I>>::index\n"
        "   1: <stock::Price as core::fmt::Display>::fmt\n"
    )
    assert report.roots[0].culprit.function == "<stock::Price as core::fmt::Display>::fmt"


@pytest.mark.parametrize(
    "text",
    [
        "● queue.service - Queue\n\n   Active: active (running)\n",
        '"main" #1 prio=5\n   java.lang.Thread.State: RUNNABLE\n\tat shop.Stock.main(Stock.java:3)\n',
        "(node:7) [DEP0005] DeprecationWarning: Buffer() is deprecated\n    at load (/app/cart.js:3:1)\n",
        "./queue.go:10:6: can inline (*Queue).Len\n",
        "never panic: it is only a test\n",
    ],
)
def test_look_alikes_are_no_failures(read, text):
    assert not read(text).failures
