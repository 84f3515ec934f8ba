job <- new_job("Testing", 1)

# A random network with feedback, in the form that the core takes, and its matrix of `slopes`.
draw_saturating_network <- function(marker_count = 6) {
  slopes <- matrix(stats::runif(marker_count^2, -0.4, 0.4), marker_count) *
    (stats::runif(marker_count^2) < 0.4) * (1 - diag(marker_count))
  arcs <- which(slopes != 0, arr.ind = TRUE)
  draw_limits <- function(minimum) {
    list(lower = minimum + stats::runif(marker_count), upper = minimum + stats::runif(marker_count))
  }
  list(
    edges = data.frame(
      from = arcs[, 1], to = arcs[, 2], slope = slopes[arcs], error = 1e-9, strength = 1,
      direction = 1
    ),
    limits = draw_limits(2), direct_limits = draw_limits(1e7), slopes = slopes
  )
}

saturate_in_r <- function(network, activity) {
  limits <- ifelse(activity < 0, network$limits$lower, network$limits$upper)
  activity / sqrt(1 + (activity / limits)^2)
}

solve_in_r <- function(network, direct, hidden) {
  levels <- direct
  for (iteration in 1:300) {
    inputs <- drop(saturate_in_r(network, levels + hidden) %*% network$slopes)
    levels <- (levels + direct + inputs) / 2
  }
  levels
}

test_that("steady states and their combinations are those that plain R finds", {
  withr::local_seed(1)
  for (trial in 1:10) {
    network <- draw_saturating_network()
    direct <- matrix(stats::rnorm(12, sd = 2), 6)
    hidden <- matrix(stats::rnorm(12), 6)
    singles <- vapply(1:2, function(i) solve_in_r(network, direct[, i], hidden[, i]), numeric(6))
    sampled <- cpp_sample_steady_states(network, direct[, 1], hidden[, 1], 2, job)
    expect_equal(sampled, singles[, c(1, 1)], tolerance = 0.01)
    expect_equal(
      cpp_combine_responses(network, singles, hidden, job),
      solve_in_r(network, rowSums(direct), rowSums(hidden)),
      tolerance = 1e-6
    )
    network$direct_limits <- network$limits
    with_inert <- cpp_combine_responses(network, cbind(singles[, 1], 0), cbind(hidden[, 1], 0), job)
    expect_equal(with_inert, singles[, 1], tolerance = 1e-6)
  }
})

test_that("updated slopes are the weighted ridge regression toward the prior", {
  withr::local_seed(1)
  network <- draw_saturating_network()
  network$edges$error <- stats::runif(nrow(network$edges), 0.1, 1)
  levels <- matrix(stats::rnorm(48), 6)
  weights <- matrix(stats::rexp(48), 6)
  slopes <- cpp_update_slopes(network, levels, 0 * levels, weights, job)
  outputs <- t(apply(levels, 2, saturate_in_r, network = network))
  for (own in split(cbind(network$edges, updated = slopes), network$edges$to)) {
    expected <- stats::lm.wfit(
      rbind(outputs[, own$from, drop = FALSE], diag(nrow(own))), c(levels[own$to[1], ], own$slope),
      c(weights[own$to[1], ], 1 / own$error^2)
    )
    expect_equal(own$updated, unname(expected$coefficients))
  }
})

test_that("graphs are sampled by their strength and direction", {
  network <- list(
    edges = data.frame(from = 1, to = 2, slope = 1, error = 1e-9, strength = 0.8, direction = 0.75),
    limits = list(lower = c(1e6, 1e6), upper = c(1e6, 1e6))
  )
  means <- rowMeans(cpp_sample_steady_states(network, c(1, 1), c(0, 0), 4000, job))
  expect_equal(means - 1, 0.8 * c(0.25, 0.75), tolerance = 0.05)
})

test_that("interpolation is the Gaussian process posterior, whatever values are missing", {
  withr::local_seed(1)
  rows <- data.frame(dose = c(1, 10, 100, 1, 10), setting = rep(c("u", "v"), 3:2), reference = "r")
  measurements <- list(
    rows = rows, shift = matrix(stats::rnorm(15), 5),
    variance = outer(stats::runif(5, 0.1, 0.3), 1:3)
  )
  measurements$shift[2, 3] <- NA
  found <- interpolate_series(
    measurements, 1:5, 30, list(key = "v", reference = "r"), list(amplitudes = 2, weights = 1)
  )
  settings <- c("v", rows$setting)
  kernel <- 2 * compute_dose_kernel(c(30, rows$dose), rows$dose) *
    ifelse(outer(settings, settings, `==`), 1, setting_correlation)
  for (marker in 1:3) {
    known <- which(!is.na(measurements$shift[, marker]))
    noise <- measurements$variance[known, marker]
    gains <- solve(kernel[known + 1, known + 1] + diag(noise), kernel[known + 1, 1])
    expect_equal(found$shift[marker], sum(gains * measurements$shift[known, marker]))
    explained <- sum(gains * kernel[known + 1, 1])
    expect_equal(found$variance[marker], kernel[1] - explained + mean(noise))
  }
})

test_that("a weight follows clear evidence, and is near zero for noise or a single target", {
  withr::local_seed(1)
  targets <- rep(1:8, each = 10)
  for (trial in 1:5) {
    predicted <- stats::rnorm(80)
    noise <- stats::rnorm(80, sd = 0.3)
    expect_equal(estimate_weight(predicted, 0.8 * predicted + noise, targets), 0.8, tolerance = 0.2)
    expect_lt(estimate_weight(predicted, noise, targets), 0.05)
    expect_lt(estimate_weight(predicted, (targets == 1) * predicted + noise, targets), 0.15)
  }
})
