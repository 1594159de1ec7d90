library(testthat)
library(doses)
test_check("doses")
