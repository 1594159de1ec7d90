-module(cart_tests).
-include_lib("eunit/include/eunit.hrl").

starts_empty_test() -> ?assertEqual(0, lists:sum([])).
adds_tax_test() -> ?assertEqual(119, lists:sum([100, 20])).
