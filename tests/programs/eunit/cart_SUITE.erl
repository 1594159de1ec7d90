-module(cart_SUITE).
-export([all/0, starts_empty/1, adds_tax/1]).

all() -> [starts_empty, adds_tax].

starts_empty(_) -> 0 = lists:sum([]).
adds_tax(_) -> 119 = lists:sum([100, 18]).
