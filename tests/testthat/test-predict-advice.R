# A+X lowers c far beyond the sum of its parts.
pairs_fit <- pdabc(
  simulate_pathway_study(c(pathway_drugs, list(`A+X` = c(a = -3, x = -3, c = -2)))), "condition",
  pathway_targets,
  seed = 1
)

test_that("treatments are ranked by the shifts that predict() gives", {
  ranking <- rank_treatments(pairs_fit, c(c = -1, y = 0))
  expect_setequal(ranking$treatment, c("A", "B", "X", "A+B", "A+X", "B+X"))
  shifts <- with(predict(pairs_fit, ranking$treatment), split(shift, marker))
  expect_equal(ranking$score, -shifts$c - abs(shifts$y))
  expect_equal(ranking$shift_c, shifts$c)
  expect_false(is.unsorted(-ranking$score))
  expect_true(all(ranking$lower < ranking$score & ranking$score < ranking$upper))
  expect_identical(rank_treatments(pairs_fit, c(c = -1, y = -1), 1)$treatment[3], "A")
  expect_identical(rank_treatments(pairs_fit, c(b = -1, a = 0, x = 0))$treatment[1], "B")
  expect_true("A+B+X" %in% rank_treatments(pairs_fit, c(c = -1), 5)$treatment)
  expect_equal(ggplot2::layer_data(plot(ranking, top = 4), 3)$x, ranking$score[1:4])
})

test_that("a measured pair has its excess over additivity", {
  ranking <- rank_treatments(pairs_fit, c(c = -1))
  expect_identical(ranking$treatment[!is.na(ranking$excess)], "A+X")
  scores <- stats::setNames(ranking$score, ranking$treatment)
  pair <- ranking[ranking$treatment == "A+X", ]
  expect_equal(pair$excess, scores[["A+X"]] - scores[["A"]] - scores[["X"]])
  expect_gt(pair$excess_lower, 0)
})

test_that("doses are ranked within the chosen context", {
  fit <- fit_dose_study(simulate_dose_study(c(0.1, 1, 10), c(up = -1, down = 1)))
  expect_identical(rank_treatments(fit, c(b = -1), context = "down")$dose_1, c(10, 1, 0.1))
  expect_identical(rank_treatments(fit, c(b = -1), context = "up")$treatment[1], "A at 0.1")
})

test_that("the beam search finds the best sums of an exhaustive one", {
  withr::local_seed(1)
  singles <- Map(stats::setNames, stats::runif(60), sprintf("d%02d", rep(1:30, 2)))
  shifts <- matrix(stats::rnorm(120), 2)
  goal <- c(u = -1, v = 0)
  found <- list_promising_combinations(singles, shifts, goal, 2)
  score <- function(set) -sum(shifts[1, set]) - abs(sum(shifts[2, set]))
  pairs <- Filter(function(set) diff(set) != 30, asplit(utils::combn(60, 2), 2))
  expect_equal(
    vapply(found, function(doses) score(match(doses, unlist(singles))), 0),
    sort(vapply(pairs, score, 0), decreasing = TRUE)[1:1000]
  )
})

test_that("a faulty goal gets an error that names the value", {
  expect_error(rank_treatments(pairs_fit, c(pS6 = -1)), "\"pS6\", but there is no such marker")
  expect_error(rank_treatments(pairs_fit, c(a = -1, a = 1)), "\"a\" twice")
  expect_error(rank_treatments(pairs_fit, c(a = 0)), "lower or raise")
  for (goal in list(-1, "a", c(a = NA), NULL)) {
    expect_error(rank_treatments(pairs_fit, goal), "numeric vector named by marker")
  }
  expect_error(rank_treatments(pairs_fit, c(a = -1), max_agents = 0), "`max_agents`")
  expect_error(rank_treatments(pdabc(chain_cells(100), seed = 1), c(a = -1)), "one condition")
})

test_that("an unknown compound is traced to its target, to a known agent's, or to none", {
  treatments <- c(pathway_drugs[c("A", "X")], list(
    K = c(b = -2, y = 2), like_k = c(b = -1.3, y = 1.3), on_b = c(b = -2.5), inert = c(),
    scattered = c(a = 2, b = -4, c = 4, x = -2, y = 4)
  ))
  targets <- data.frame(
    condition = c("A", "X", "K"), target = c("a", "x", "kinase"), effect = "inhibit",
    measured = c(TRUE, TRUE, FALSE)
  )
  for (seed in 1:2) {
    cells <- simulate_pathway_study(treatments, seed)
    fit <- pdabc(cells, "condition", targets, reference = "control", seed = 1)
    candidates <- lapply(c("on_b", "like_k", "inert", "scattered"), identify_targets, fit = fit)
    best <- do.call(rbind, lapply(candidates, utils::head, 1))
    expect_identical(best$target, c("b", "kinase", NA, NA))
    expect_identical(best$similar_agent[2], "K")
    expect_equal(vapply(candidates, function(own) sum(own$probability), 0), rep(1, 4))
  }
  expect_equal(ggplot2::layer_data(plot(candidates[[1]]))$x, candidates[[1]]$probability)
  expect_error(identify_targets(fit, "on_c"), "\"on_c\", but there is no such agent")
  expect_error(identify_targets(fit), "`agent` must be the name of one agent")
})

test_that("the hub of unresolved links is suggested first, among the drugs at hand", {
  withr::local_seed(1)
  slopes <- c("h>a" = 0.8, "h>b" = 0.8, "h>c" = 0.8, "x>y" = 0.8)
  fit <- pdabc(planted_cells(slopes, markers = c("a", "b", "c", "h", "x", "y", "z"))[-1], seed = 1)
  suggested <- suggest_experiments(fit)
  expect_identical(c(suggested$marker[1], suggested$experiment[1]), c("h", "inhibit"))
  expect_equal(suggested$expected[1], 3 * 0.5, tolerance = 0.35)
  expect_equal(ggplot2::layer_data(plot(suggested))$x, suggested$expected)
  expect_identical(suggest_experiments(fit, 5, markers = c("z", "y"))$marker, "y")
  expect_identical(nrow(suggest_experiments(fit, markers = "z")), 0L)
  expect_error(suggest_experiments(fit, markers = "hh"), "no such marker.*\"h\"")
  expect_error(suggest_experiments(pdabc(chain_cells(100), method = "pooled")), "no model")
})

test_that("a response short of significance earns a replicate, or a higher dose if it is rising", {
  suggest <- function(fit, z_scores) {
    predictor <- new_predictor(fit, "fit", within(tabulate_measurements(fit), {
      shift[rows$agent == "A", "b"] <- z_scores * sqrt(variance[rows$agent == "A", "b"])
    }))
    suggest_follow_up(predictor, "a", data.frame(end = 2, name = "a - b", probability = 0.5))
  }
  replicate <- suggest(pairs_fit, -2.5)
  expect_identical(c(replicate$experiment, replicate$agent), c("replicate", "A"))
  expect_equal(replicate$expected, 0.5 * stats::pnorm(2.5 * sqrt(2) - 3))
  expect_identical(nrow(rbind(suggest(pairs_fit, 0), suggest(pairs_fit, -10))), 0L)
  rising <- suggest(fit_dose_study(simulate_dose_study(c(1, 0.2, 0.04))), c(-1.5, 0, 0))
  expect_identical(list(rising$experiment, rising$dose), list("raise dose", 3))
  saturated <- suggest(fit_dose_study(simulate_dose_study(c(100, 10, 1))), c(-2.5, -2.5, -1))
  expect_identical(saturated$experiment, "replicate")
})
