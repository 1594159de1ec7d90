dose <- function(weight) weight * 2
