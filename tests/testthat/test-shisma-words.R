test_that("a known series gives its known words", {
  expect_equal(
    shape_words(c(1, 3, 2, 5, 4, 0))$pattern,
    c("LH", "HL", "LH", "HL", "HL", "LHM", "MLH", "LHM", "HHL", "LMLH", "LLHH", "MHHL")
  )
})

test_that("words equal those of plain R, at any scale and with ties and gaps", {
  withr::local_seed(1)
  for (case in 1:30) {
    x <- if (case %% 2 == 0) rnorm(8) else rpois(8, 1)
    x[sample(8, case %% 3)] <- NA
    expect_equal(shape_words(x)$pattern, slow_words(x))
    expect_equal(shape_words(1e200 * (x + 100))$pattern, slow_words(x))
  }
})

test_that("rounding makes no shape, and a value on a cut goes up", {
  expect_true(all(is.na(shape_words(c(0.3, 0.1 + 0.2, 0.3, 0.1 * 3, 0.3))$pattern)))
  two <- shisma_control(window = 3, alphabet = 2)
  expect_equal(shape_words(c(0.1, 0.2, 0.3, 0.4), control = two)$pattern, c("LHH", "LHH"))
})

test_that("segments, dilation, stride and the alphabet follow their settings", {
  x <- withr::with_seed(1, rnorm(14))
  control <- shisma_control(window = 6, word_length = 3, alphabet = 5, dilation = 2, stride = 3)
  words <- shape_words(x, control = control)
  expect_equal(words$first, c(1, 4))
  spelled <- vapply(c(1, 4), function(first) slow_word(x[first + 2 * 0:5], 3, letters[1:5]), "")
  expect_equal(words$pattern, paste(spelled, "window 6 dilation 2"))
})

test_that("spacing by time reads a steady rise as one, however it was sampled", {
  days <- c(0, 1, 2, 20, 21, 60)
  spell <- function(spacing) shape_words(days, days, shisma_control(3, spacing = spacing))$pattern
  expect_equal(spell("time"), rep("LMH", 4))
  expect_equal(spell("order"), c("LMH", "LLH", "LHH", "LLH"))
})

test_that("impossible settings are named", {
  expect_error(shisma_control(window = 5, word_length = 2), "divides")
  expect_error(shisma_control(window = integer()), "window")
  expect_error(shape_words(1:20, control = shisma_control(12)), "531441 words")
  expect_error(shape_words(1:4, times = c(1, 2, 2, 3)), "ascending")
})

test_that("SHAP scores have their known values", {
  expect_equal(
    cpp_shap_scores(c(4, 0, 2, 1), rep(4, 4)), c(0.1393229, 0.0651042, 0.0230035, 0),
    tolerance = 1e-6
  )
})

test_that("SHAP scores equal Shapley values by brute force", {
  withr::local_seed(1)
  for (case in 1:12) {
    series <- sample(1:6, 2 + case %% 4, replace = TRUE)
    holders <- rbinom(length(series), series, runif(length(series)))
    expect_equal(cpp_shap_scores(holders, series), slow_shap(holders, series), tolerance = 1e-10)
  }
})

test_that("the tree stops after twenty genes", {
  holders <- c(rep(8, 25), rep(0:1, 200))
  expect_equal(which(cpp_shap_scores(holders, rep(8, 425)) > 0), 1:20)
})
