get_errors <- function(checked) with(summary(checked), stats::setNames(rmse, prediction))

test_that("left-out targets are predicted better than by any baseline", {
  cells <- simulate_loop_cells()
  checked <- validate_network(cells, "condition", inhibitors(loop_drugs), seed = 1)
  expect_identical(unique(checked$condition), names(loop_drugs))
  scores <- summary(checked)
  expect_identical(scores$prediction, c("network", "covariance", "no change", "mean", "additive"))
  expect_gt(scores$r[1], 0.8)
  expect_identical(which.min(scores$rmse), 1L)
  expect_gte(scores$coverage[1], 0.85)
  rest <- pdabc(cells[cells$condition != "ic", ], "condition", inhibitors(loop_drugs[-3]), seed = 1)
  unseen <- suppressMessages(predict(rest, "c"))
  expect_equal(checked$predicted[checked$condition == "ic"], unseen$shift[-3])
  expect_output(print(checked), "16 shifts in 4 conditions")
})

test_that("at most ten folds test every agent once, and hold no sibling of it", {
  targets <- data.frame(condition = paste0("g", 1:26), target = paste0("X", 1:13), effect = "ko")
  cells <- withr::with_seed(1, data.frame(
    condition = c("control", targets$condition), matrix(stats::rnorm(27 * 20 * 13), ncol = 13)
  ))
  measurements <- tabulate_measurements(fit_responses(cells, "condition", targets))
  folds <- list_folds(measurements, "target")
  expect_length(folds, 10)
  expect_identical(sort(unlist(lapply(folds, `[[`, "tested"))), 1:26)
  target <- targets$target[match(measurements$rows$condition, targets$condition)]
  for (fold in folds) expect_false(any(target[-fold$left_out] %in% target[fold$tested]))
})

test_that("combinations are predicted from single agents alone, beside their sum", {
  cells <- simulate_pathway_study(c(pathway_drugs, pathway_pairs))
  validate <- function(x) {
    validate_network(x, "condition", pathway_targets, holdout = "combination", seed = 1)
  }
  checked <- validate(cells)
  effects <- condition_effects(fit_responses(cells, "condition", pathway_targets))
  shifts <- split(effects$shift, effects$condition)
  expect_equal(checked$measured, c(shifts$`A+B`, shifts$`B+X`))
  expect_equal(checked$additive, c(shifts$A + shifts$B, shifts$B + shifts$X))
  expect_lt(get_errors(checked)[["network"]], get_errors(checked)[["additive"]])
  cells$y[cells$condition == "A+B"] <- cells$y[cells$condition == "A+B"] + 2
  expect_lt(max(abs(validate(cells)$predicted - checked$predicted)), 0.15)
})

test_that("a dose is predicted better than by the nearest one", {
  for (seed in 1:2) {
    checked <- fit_dose_study(simulate_dose_study(seed = seed), validate_network, holdout = "dose")
    expect_identical(unique(checked$fold), 1:5)
    expect_equal(checked$nearest_dose[checked$fold == 5], checked$measured[checked$fold == 4])
    expect_lt(get_errors(checked)[["network"]], 0.8 * get_errors(checked)[["nearest dose"]])
  }
})

test_that("a context is predicted from the others, beside their mean", {
  cells <- simulate_dose_study(c(0.01, 10), c(one = 1, two = 0.9, three = 1.1))
  checked <- fit_dose_study(cells, validate_network, holdout = "context")
  measured <- split(checked$measured, checked$line)
  expect_equal(checked$mean[checked$line == "one"], (measured$two + measured$three) / 2)
  expect_lt(get_errors(checked)[["network"]], 1.05 * get_errors(checked)[["mean"]])
  expect_gte(summary(checked)$coverage[1], 0.9)
})

test_that("a study without anything to leave out is refused", {
  cells <- simulate_pathway_study(pathway_drugs[1])
  validate <- function(...) validate_network(cells, "condition", pathway_targets[1, ], ...)
  expect_error(validate_network(chain_cells(100)), "must name a condition")
  expect_error(validate(holdout = "combination"), "\"combination\".*must have a combination")
  expect_error(validate(holdout = "dose"), "two doses")
  expect_error(validate(holdout = "context"), "two levels of `context`")
  expect_error(validate(holdout = "donor"), "`holdout` must be one of")
  expect_error(validate(by = "condition"), "`...` names \"by\"", fixed = TRUE)
})
