library(testthat)
library(pdabc)

test_check("pdabc")
