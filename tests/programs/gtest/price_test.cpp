#include <gtest/gtest.h>
#include <unistd.h>

int discounted(int cents, int percent) { return cents - cents / 100 * percent; }

TEST(Price, KeepsWholeEuros) { EXPECT_EQ(discounted(200, 10), 180); }
TEST(Price, NeedsRates) { GTEST_SKIP() << "no exchange rates"; }
TEST(Rounding, KeepsCents) {
    EXPECT_EQ(discounted(250, 10), 225);
    EXPECT_TRUE(discounted(50, 10) < 50);
}
TEST(Parsing, ReadsWords) { std::stoi("ten"); }
TEST(Crash, ReadsNull) { int *volatile cents = nullptr; discounted(*cents, 1); }
TEST(Hang, Waits) { sleep(30); }
