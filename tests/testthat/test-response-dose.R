fit_titration <- function(seed, ec50s = c(0.3, 3), ...) {
  cells <- withr::with_seed(seed, {
    simulate_titration(ec50s, replicates = 2, well_sd = 0.05, cell_counts = 150, ...)
  })
  fit_responses(cells, sample = "well")
}

test_that("five doses give the EC50 within twofold, and its interval covers it", {
  curves <- do.call(rbind, lapply(1:10, function(seed) {
    fit_dose_response(fit_titration(seed))[1:2, ]
  }))
  expected <- c(0.3, 3)
  expect_gte(mean(abs(log2(curves$ec50 / expected)) < 1), 0.9)
  expect_gte(mean(curves$ec50_lower < expected & expected < curves$ec50_upper), 0.8)
  expect_equal(mean(curves$max_shift), -2, tolerance = 0.1)
})

test_that("a series that reaches no plateau has no upper bound, and a flat one no EC50", {
  curves <- fit_dose_response(fit_titration(1, 3000, max_shift = -40))
  expect_identical(curves$ec50_upper[1], Inf)
  expect_identical(is.na(curves$ec50), !curves$is_responsive)
  expect_false(all(curves$is_responsive))
  expect_error(fit_dose_response(fit_titration(1, doses = 1:2)), "no agent with 3 positive doses")
})
