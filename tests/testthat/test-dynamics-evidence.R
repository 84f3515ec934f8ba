courses <- linear_courses(feedback_arcs())

test_that("data without links seldom give an arc, even with a shared trend or unequal times", {
  calls <- vapply(1:60, function(seed) {
    x <- linear_courses(0 * feedback_arcs(), series = 5, times = 0:7 / 2, seed = seed)
    x[-(1:2)] <- x[-(1:2)] + 3 * sin(x$time)
    if (seed %% 2 == 0) x <- x[-c(3, 12, 16, 25), ]
    any(learn_dynamics(x, validation = "none", seed = seed)$pairs$selected)
  }, NA)
  expect_lte(mean(calls), 0.1)
})

test_that("one short series gives no arc, and says what is needed", {
  for (method in c("increment", "cenr", "dbn")) {
    expect_warning(fit <- learn_dynamics(courses[1:12, ], method = method), "at least 3 series")
    expect_identical(nrow(as.data.frame(fit)), 0L)
    expect_match(fit$notes, "distinct trajectories", all = FALSE)
  }
})

test_that("one long series is enough, but not between nodes that drift", {
  long <- linear_courses(feedback_arcs(), series = 1, times = 10 + 0:299 / 2)
  expect_true(all(c("ab", "ba", "bc") %in% arc_names(learn_dynamics(long, seed = 1))))
  fit <- learn_dynamics(transform(long, d = d + time / 50, e = e + time / 50), seed = 1)
  expect_identical(with(fit$pairs, sort(paste0(from, to)[is.na(q)])), c("de", "ed"))
})

test_that("series with other times swap their nearest steps", {
  draw <- series_shuffle(list(1:3, 4:5), c(1, 2, 5, 1.2, 4), uniform_source(1))
  withr::local_seed(1)
  expect_setequal(replicate(20, toString(draw())), c("1, 2, 3, 4, 5", "4, 4, 5, 1, 3"))
})

test_that("validation errors are those of refits by hand", {
  nrmse <- function(forecasts, column) {
    with(forecasts, mean(sqrt(
      tapply((forecasts[[column]] - observed)^2, node, sum) / tapply(observed^2, node, sum)
    )))
  }
  penalties <- list(lambda = 0.1)
  refit <- function(rows) suppressWarnings(quick_dynamics(rows, penalties = penalties))
  check <- function(x, forecasts) {
    fit <- suppressWarnings(learn_dynamics(x, penalties = penalties, permutations = 0))
    forecasts <- do.call(rbind, forecasts)
    expect_equal(fit$validation$nrmse, nrmse(forecasts, "predicted"))
    expect_equal(fit$validation$persistence, nrmse(forecasts, "persistence"))
  }
  four <- courses[courses$series <= 4, ]
  check(four, lapply(1:4, function(held) {
    predict(refit(four[four$series != held, ]), four[four$series == held, ])
  }))
  one <- courses[1:12, ]
  check(one, lapply(7:12, function(row) predict(refit(one[seq_len(row - 1), ]), one[row - 1:0, ])))
})

test_that("forecasts follow the coefficients, whatever the unit of the new times", {
  fit <- quick_dynamics(courses, method = "cenr")
  steps <- lagged_by_hand(courses, 2)
  expected <- steps$before[[1]] %*% fit$coefficients[, , 1] +
    steps$before[[2]] %*% fit$coefficients[, , 2] + rep(fit$intercept, each = nrow(steps$now))
  expect_equal(predict(fit)$predicted, c(expected))

  fit <- quick_dynamics(transform(courses, time = paste(time, "h")))
  in_minutes <- transform(courses, time = paste(60 * time, "min"))
  expect_equal(predict(fit, rev(in_minutes)), predict(fit))
  renamed <- stats::setNames(courses, c("dose", "hour", letters[1:5]))
  expect_equal(predict(quick_dynamics(renamed, "hour", "dose"), renamed), predict(fit))
  expect_error(predict(fit, courses[-3]), "names \"a\", but there is no such column")
  expect_error(predict(fit, courses[1, ]), "Too few times")
})

test_that("the perturbation test matches exact enumeration, and skill exposes a wrong model", {
  fit <- quick_dynamics(courses)
  new <- linear_courses(feedback_arcs(), series = 1, times = 0:3 / 2, seed = 2)
  result <- test_perturbation(fit, new, seed = 1)
  forecasts <- predict(fit, new)
  exact <- vapply(letters[1:5], function(node) {
    own <- forecasts[forecasts$node == node, ]
    guesses <- t(expand.grid(new[[node]], new[[node]], new[[node]]))
    mean(colSums((guesses - own$observed)^2) <= sum((own$predicted - own$observed)^2))
  }, 0)
  expect_lt(max(abs(result$p - exact)), 0.01)
  expect_identical(test_perturbation(fit, new, threads = 1, seed = 1), result)

  skill <- function(arcs) test_perturbation(fit, linear_courses(arcs, seed = 3), rounds = 9)$skill
  expect_gt(min(skill(feedback_arcs())[1:3]), 0.3)
  expect_lt(mean(skill(-feedback_arcs())[1:3]), 0.1)
})

test_that("AUROC and average precision match their definitions, ties included", {
  withr::local_seed(1)
  for (round in 1:20) {
    scores <- sample(6, 30, TRUE)
    known <- sample(c(TRUE, FALSE, runif(28) < 0.3))
    result <- evaluate_ranking(scores, known)
    expect_equal(result$auroc, mean(sign(outer(scores[known], scores[!known], "-")) + 1) / 2)
    precision <- vapply(scores[known], function(score) mean(known[scores >= score]), 0)
    expect_equal(result$average_precision, mean(precision))
    expect_equal(result$prevalence, mean(known))
  }
  scores <- matrix(c(9, 3, 2, 0, 9, 1, 0, 0, 9), 3, dimnames = list(letters[1:3], letters[1:3]))
  truth <- data.frame(from = "a", to = "b")
  expect_equal(evaluate_ranking(scores, truth)$auroc, 0.2)
  expect_equal(evaluate_ranking(scores, truth, directed = FALSE)$auroc, 1)
  expect_error(evaluate_ranking(1:3, c(0, 0, 0)), "some of the ranked pairs")
  expect_error(evaluate_ranking(scores, data.frame(from = "a", to = "z")), "no such node")
})

test_that("each view draws the fit's own numbers", {
  fit <- learn_dynamics(courses, seed = 1)
  drawn <- function(plot, layer) ggplot2::layer_data(plot, layer)
  expect_identical(nrow(drawn(plot_dynamics(fit, "adjacency"), 1)), 25L)
  kinetics <- plot_dynamics(fit, "kinetics", top = 2, series = 3)
  expect_equal(drawn(kinetics, 1)$xintercept, fit$pairs$critical_time[1:2])
  rises <- with(fit$pairs[1:9, ], sum(cause_trend > 0 & effect_trend > 0))
  expect_identical(sum(drawn(plot_dynamics(fit, "timeline", top = 9), 1)$colour == "black"), rises)
  points <- drawn(plot_dynamics(fit, "predictions"), 2)
  expect_equal(points$y[points$PANEL == 1], predict(fit)$predicted)
  both <- drawn(plot_dynamics(fit, "methods", other = fit), 1)
  expect_identical(both$colour, rep("black", nrow(as.data.frame(fit))))
  roc <- drawn(plot_ranking(fit, feedback_arcs()), 2)
  expect_true(any(roc$PANEL == 1 & roc$x == 0 & roc$y == 1))
  expect_error(plot_dynamics(quick_dynamics(courses), "timeline"), "Set `top`")
})
