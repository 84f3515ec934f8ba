test_that("normal scores equal those of rank() and qnorm(), with ties, gaps and blocks", {
  withr::local_seed(1)
  plain <- function(x) {
    ranks <- rank(x, na.last = "keep", ties.method = "first")
    stats::ave(stats::qnorm((ranks - 0.5) / sum(!is.na(x))), x)
  }
  for (n in c(1, 2, 3, 10, 101, 20000)) {
    x <- replace(round(rnorm(n), sample(c(0, 9), 1)), runif(n) < 0.1, NA)
    block <- sample(c(1, 3), n, replace = TRUE)
    expect_equal(normal_scores(x), plain(x), tolerance = 1e-12)
    expect_equal(normal_scores(x, block), stats::ave(x, block, FUN = plain), tolerance = 1e-12)
  }
})

test_that("quantile levels are even, and keep ties together", {
  expect_equal(quantile_levels(c(6, 1, 5, 2, 4, 3), 3), c(3, 1, 3, 1, 2, 2))
  expect_equal(quantile_levels(c(-Inf, -Inf, -Inf, -Inf, 1, 2), 2), c(1, 1, 1, 1, 2, 2))
  expect_equal(quantile_levels(1:3, 1), c(1, 1, 1))
})
