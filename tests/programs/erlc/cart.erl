-module(cart).
-export([total/1]).

total(Prices) -> lists:sum(Price).
