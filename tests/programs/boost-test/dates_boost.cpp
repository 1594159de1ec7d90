#define BOOST_TEST_MODULE Dates
#define BOOST_TEST_DYN_LINK
#include <boost/test/unit_test.hpp>

static int days_in(int month) { return month == 2 ? 30 : 31; }

BOOST_AUTO_TEST_CASE(january) { BOOST_CHECK_EQUAL(days_in(1), 31); }
BOOST_AUTO_TEST_CASE(february) {
    BOOST_CHECK_EQUAL(days_in(2), 28);
    BOOST_REQUIRE(days_in(2) < 30);
}
BOOST_AUTO_TEST_CASE(parses_a_month) { std::stoi("May"); }
BOOST_AUTO_TEST_CASE(null_calendar) { *(volatile int *)nullptr = 1; }
