"""A C++ failure printed without a stack: when its words are enough to name a bug."""

import pytest

from firstfault import analyze, group

VECTOR_CHECK = (
    "/usr/include/c++/12/bits/stl_vector.h:1123: reference std::vector<int>::operator[](size_type):"
    " Assertion '__n < this->size()' failed.\n"
)


def thrown(kind, words, function=None):
    log = f"terminate called after throwing an instance of '{kind}'\n  what():  {words}\n"
    if function:
        log += (
            f"Program received signal SIGABRT, Aborted.\n#0  0x0000555555555301 in {function} () at a.cpp:9\n"
        )
    return log


@pytest.mark.parametrize(
    ("log", "generic"),
    [
        (thrown("std::invalid_argument", "stoi"), True),
        (thrown("std::out_of_range", "map::at"), True),
        (thrown("std::bad_alloc", "std::bad_alloc"), True),
        (VECTOR_CHECK, True),
        (thrown("std::invalid_argument", "the port must be a number"), False),
        (thrown("std::invalid_argument", "stoi", "parse_port"), False),
    ],
)
def test_the_standard_librarys_own_words_are_generic(log, generic):
    assert analyze(log.encode()).roots[0].generic == generic


@pytest.mark.parametrize(("functions", "sizes"), [(["close"], [2]), (["close", "flush"], [1, 1, 1])])
def test_it_joins_a_bug_with_its_words_if_only_one_fits(functions, sizes):
    logs = [thrown("std::runtime_error", "the ledger is closed", function) for function in (None, *functions)]
    reports = [analyze(log.encode(), name=str(index)) for index, log in enumerate(logs)]
    assert [len(found.members) for found in group(reports).groups] == sizes
