test_that("a dose grows with weight", {
  expect_equal(dose(1), 2)
  expect_equal(dose(2), 5)
})

test_that("text is accepted", {
  expect_equal(dose("1"), 2)
})
