#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <string>

static int days_in(int month) { return month == 2 ? 30 : 31; }

TEST_CASE("January is long") { CHECK(days_in(1) == 31); }
TEST_CASE("February is short") {
    CHECK(days_in(2) == 28);
    REQUIRE(days_in(2) < 30);
}
TEST_CASE("parses a month") { std::stoi("May"); }
TEST_CASE("leap seconds" * doctest::may_fail()) { CHECK(days_in(6) == 30); }
TEST_CASE("null calendar") { *(volatile int *)nullptr = 1; }
