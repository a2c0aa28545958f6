library(testthat)
library(logsum)

test_check("logsum")
