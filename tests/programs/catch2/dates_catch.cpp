#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>

static int days_in(int month) { return month == 2 ? 30 : 31; }

TEST_CASE("January is long") { CHECK(days_in(1) == 31); }
TEST_CASE("February is short") {
    SECTION("in a common year") {
        CHECK(days_in(2) == 28);
        REQUIRE(days_in(2) < 30);
    }
}
TEST_CASE("parses a month") { std::stoi("May"); }
TEST_CASE("leap seconds", "[!mayfail]") { CHECK(days_in(6) == 30); }
TEST_CASE("null calendar", "[.crash]") { *(volatile int *)nullptr = 1; }
