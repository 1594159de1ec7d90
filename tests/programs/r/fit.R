scale_by <- function(x, factor) x * factor
prepare <- function(x) scale_by(x, "two")
check <- function(x) rlang::abort("`x` must be positive.")
validate <- function(x) check(x)

switch(commandArgs(TRUE),
  calls = prepare(1),
  "missing-package" = library(tidyframes),
  traceback = { options(error = function() { traceback(2); quit(status = 1) }); prepare(1) },
  rlang = validate(-1),
  segfault = (function() { tools::pskill(Sys.getpid(), 11); Sys.sleep(5) })(),
  caught = { try(prepare(1)); cat("done\n") }
)
