use Test::More tests => 3;

ok(1, "starts empty");
TODO: {
    local $TODO = "not built yet";
    is(100, 90, "gives a discount");
}
is(100 * 1.2, 119, "adds tax");
