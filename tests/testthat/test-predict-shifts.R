singles_fit <- pdabc(simulate_pathway_study(pathway_drugs), "condition", pathway_targets, seed = 1)
titration_fit <- fit_dose_study(simulate_dose_study(gains = c(one = 1, two = 0.7)))
estimate_columns <- c("shift", "lower", "upper")

expect_measured <- function(predicted, effects) {
  expect_gt(nrow(effects), 0)
  expect_equal(as.list(predicted[estimate_columns]), as.list(effects[estimate_columns]))
  expect_setequal(predicted$basis, "measured")
}

test_that("a measured treatment is predicted as measured, however it is named", {
  effects <- subset(condition_effects(singles_fit), condition == "B")
  requests <- list("b", "B", pathway_targets[2, ], data.frame(agent = "B"))
  for (request in requests) expect_measured(predict(singles_fit, request), effects)

  cells <- simulate_pathway_study(c(pathway_drugs, pathway_pairs))
  fit <- pdabc(cells, "condition", pathway_targets, seed = 1)
  both <- data.frame(condition = "new", target = c("b", "a"), effect = "inhibit")
  for (request in list("A+B", "B + A", both)) {
    expect_measured(predict(fit, request), subset(condition_effects(fit), condition == "A+B"))
  }
})

test_that("a dose in the table of targets is in the study's units", {
  targets <- cbind(pathway_targets, dose = 0.1)
  fit <- pdabc(simulate_pathway_study(pathway_drugs), "condition", targets, seed = 1)
  expect_measured(predict(fit, targets), condition_effects(fit))
  expect_error(predict(fit, "A", dose = 100), "`dose` is 100 for \"A\".*0.1 to 0.1")
  expect_error(predict(fit, "A", dose = 0.001), "`dose` is 0.001")
  expect_error(predict(fit, "y", dose = 2), "no dose for \"y\"")
})

test_that("without doses in the study, a dose scales the measured response", {
  measured <- predict(singles_fit, "A")$shift
  scaled <- predict(singles_fit, "A", dose = -measured[1] * c(0.5, 1))
  expect_equal(scaled$shift[c(1, 6:10)], c(measured[1] / 2, measured))
  expect_true(measured[2] < scaled$shift[2] && scaled$shift[2] < measured[2] / 2)
  expect_setequal(scaled$basis, "interpolated")
})

test_that("doses between and beyond the measured ones follow the true curve", {
  doses <- c(0.003, 0.3, 3, 300)
  predicted <- subset(predict(titration_fit, "A", dose = doses, context = "one"), marker == "a")
  expected <- -2 / 0.8 * doses / (doses + 1)
  expect_lt(max(abs(predicted$shift - expected)), 0.3)
  expect_true(all(predicted$lower < expected & expected < predicted$upper))
  expect_identical(predicted$dose, doses)
  expect_setequal(predicted$basis, "interpolated")
})

test_that("each context is predicted, and a new one gets their mean with a wider interval", {
  each <- predict(titration_fit, "A")
  expect_measured(each, subset(condition_effects(titration_fit), dose == 100))
  expect_identical(unique(each$line), c("one", "two"))
  expect_equal(predict(titration_fit, "A", context = list(line = "two"))$shift, each$shift[6:10])
  new <- predict(titration_fit, "A", context = NA)
  expect_equal(new$shift[1], mean(each$shift[c(1, 6)]), tolerance = 0.05)
  expect_gt(new$upper[1] - new$lower[1], abs(diff(each$shift[c(1, 6)])))
  expect_identical(nlevels(plot(each)$data$panel), 2L)
  expect_error(predict(titration_fit, "A", context = "three"), "\"three\", but there is no such")
  expect_error(predict(titration_fit, "A", context = list(time = 1)), "\"time\"")
  expect_error(predict(singles_fit, "A", context = "one"), "given no `context`")
})

test_that("drugs on one pathway saturate, and drugs on two pathways add", {
  for (seed in 1:3) {
    cells <- simulate_pathway_study(c(pathway_drugs, pathway_pairs), seed)
    effects <- condition_effects(fit_responses(cells, "condition", pathway_targets))
    shifts <- split(effects$shift, effects$condition)
    fit <- pdabc(cells[cells$condition %in% c("control", "A", "B", "X"), ], "condition",
      pathway_targets,
      seed = 1
    )
    serial <- predict(fit, "A+B")
    expect_lt(
      abs(serial$shift[3] - shifts$`A+B`[3]), abs(shifts$A[3] + shifts$B[3] - shifts$`A+B`[3]) / 2
    )
    expect_lt(compute_rmse(predict(fit, "B+X")$shift, shifts$`B+X`), 0.2)
    expect_setequal(serial$basis, "network")
  }
})

test_that("agents under several stimuli are predicted against each matched control", {
  sim <- simulate_signalling(4, 100,
    inhibitors = 1, activators = 0, stimuli = 1, crossed = TRUE, seed = 1
  )
  fit <- pdabc(sim$data, c("stimulus", "condition"), sim$targets, seed = 1)
  effects <- subset(condition_effects(fit), agent == sim$targets$condition)
  predicted <- predict(fit, sim$targets)
  expect_measured(predicted, effects)
  expect_identical(predicted$reference, effects$reference)
  stimulated <- subset(effects, reference == "stimulus1+control")
  expect_measured(
    predict(fit, sim$targets, context = list(reference = "stimulus1+control")), stimulated
  )
  both <- predict(fit, data.frame(condition = "new", agent = c("stimulus1", effects$agent[1])))
  stimulus <- subset(condition_effects(fit), agent == "stimulus1")
  expect_equal(both$shift, stimulus$shift + stimulated$shift)
})

test_that("a linear chain's shifts are the products of its standardised slopes", {
  cells <- chain_cells(2000)
  fit <- pdabc(cells, prior = network_prior(required = arc_frame("a>b", "b>c")), seed = 1)
  expected <- c(-2 * cumprod(c(1, cor(cells)[cbind(1:2, 2:3)])), 0)
  expect_equal(predict(fit, "a", dose = 2)$shift, expected, tolerance = 0.1)
})

test_that("an unresolved link widens the interval, upstream too", {
  cells <- chain_cells(2000)
  compute_widths <- function(...) {
    with(predict(pdabc(cells, ..., seed = 1), "b", dose = 3), upper - lower)
  }
  ratio <- compute_widths() / compute_widths(prior = network_prior(tiers = list("a", "b", "c")))
  expect_true(all(ratio[c(1, 3)] > 1.2))
  expect_equal(ratio[4], 1)
})

test_that("a network that does not predict the fit's own drugs gets no weight", {
  # Each pair shares a hidden cause, so no drug moves its target's partner.
  drugs <- c(i1 = "a1", i2 = "a2", i3 = "a3", i4 = "a4")
  slopes <- stats::setNames(rep(1.5, 10), paste0("h", 1:5, ">", rep(c("a", "b"), each = 5), 1:5))
  cells <- withr::with_seed(1, planted_cells(slopes, 400, drugs))
  fit <- pdabc(cells[!startsWith(names(cells), "h")], "condition", inhibitors(drugs),
    prior = network_prior(required = data.frame(from = paste0("a", 1:5), to = paste0("b", 1:5))),
    seed = 1
  )
  expect_message(predicted <- predict(fit, "a5"), "little better than \"no change\".*4 targets")
  expect_lt(attr(predicted, "network_weight"), 0.1)
  expect_lt(abs(predicted$shift[predicted$marker == "b5"]), 0.15)

  fit <- pdabc(simulate_loop_cells(), "condition", inhibitors(loop_drugs), seed = 1)
  expect_gt(attr(expect_silent(predict(fit, "e")), "network_weight"), 0.5)
})

test_that("lists of fits give one table, with the group in front", {
  fits <- pdabc(cbind(chain_cells(600), type = c("B", "T")), by = "type", seed = 1)
  expect_identical(unique(as.data.frame(fits)$group), c("B", "T"))
  predicted <- predict(fits, "a")
  expect_identical(predicted$shift[predicted$group == "T"], predict(fits$T, "a")$shift)
})

test_that("a fit stored by release 0.2.0 predicts", {
  fit <- readRDS(test_path("fixtures", "results-0.2.0.rds"))$results$consensus
  predicted <- suppressMessages(predict(fit, fit$nodes))
  expect_true(all(predicted$lower < predicted$shift & predicted$shift < predicted$upper))
  expect_setequal(predicted$basis, c("measured", "network"))
  expect_s3_class(suggest_experiments(fit), "pdabc_suggestions")
})

test_that("faulty requests get an error that names the value", {
  expect_error(predict(singles_fit, "bb"), "\"bb\", but there is no such marker or agent.*\"b\"")
  expect_error(predict(singles_fit, data.frame(agent = "Q")), "\"Q\", but there is no such agent")
  expect_error(predict(singles_fit, "A+Q"), "\"Q\", but there is no such agent")
  expect_error(predict(singles_fit, data.frame(condition = "Q")), "\"Q\" no agent")
  expect_error(predict(singles_fit, "control"), "\"control\"")
  expect_error(predict(singles_fit), "Say what to predict")
  for (targets in list(character(), NA_character_, "", 3, NULL, pathway_targets[0, ])) {
    expect_error(predict(singles_fit, targets), "`targets`", class = "pdabc_error")
  }
  expect_error(predict(singles_fit, "a", dose = -1), "`dose` must be positive, but is -1")
  expect_error(predict(singles_fit, "a", dose = Inf), "at most 100, but is Inf")
  expect_error(predict(singles_fit, "a", dose = "high"), "\"high\"")
  expect_error(predict(singles_fit, c("a", "b"), dose = 1:3), "each of the 2 rows")
  twice <- data.frame(condition = "new", target = "y", effect = c("inhibit", "activate"))
  expect_error(predict(singles_fit, twice), "\"y\" twice")
  vague <- data.frame(condition = "new", target = "a", effect = "perturb")
  expect_error(predict(singles_fit, vague), "inhibit or activate")
  pooled <- pdabc(chain_cells(100), method = "pooled", seed = 1)
  expect_error(predict(pooled, "a"), "no model.*default method")
})
