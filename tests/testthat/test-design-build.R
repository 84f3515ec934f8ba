# 30 cells for each combination of labels. EGF raises `a`, and MEKi lowers `b` under EGF.
make_plate <- function(...) {
  withr::local_seed(1)
  cells <- expand.grid(..., cell = 1:30, stringsAsFactors = FALSE)
  is_stimulated <- (cells[["stimulus"]] %||% "EGF") == "EGF"
  dose <- cells[["dose"]] %||% 100
  inhibition <- 3 * (cells$drug == "MEKi") * is_stimulated * dose / (dose + 10)
  cells$cell <- NULL
  cells$a <- rnorm(nrow(cells)) + 3 * is_stimulated
  cells$b <- rnorm(nrow(cells)) - inhibition
  cells$c <- rnorm(nrow(cells))
  cells
}

drugs <- c("DMSO", "MEKi")
mek_target <- data.frame(condition = "MEKi", target = "MEK", effect = "inhibit", measured = FALSE)

list_strong_responses <- function(fit, columns = c("condition", "reference", "marker")) {
  effects <- condition_effects(fit)
  effects <- effects[effects$kind != "none" & abs(effects$shift) > 1, ]
  sort(unique(do.call(paste, as.list(effects)[columns])), method = "radix")
}

test_that("each agent of a factorial design is compared with its matched control", {
  cells <- make_plate(
    stimulus = c("unstim", "EGF"), drug = drugs, dose = c(10, 100), minutes = c(5, 30),
    donor = 1:3, plate = c("P1", "P2")
  )
  cells$dose[cells$drug == "DMSO"] <- 0
  fit <- fit_responses(cells, c("stimulus", "drug"), mek_target,
    dose = "dose", context = "minutes", donor = "donor", strata = "plate"
  )
  expect_identical(
    list_strong_responses(fit), c("EGF+DMSO unstim+DMSO a", "EGF+MEKi EGF+DMSO b")
  )
  effects <- subset(condition_effects(fit), stimulus == "EGF" & drug == "MEKi" & marker == "b")
  expect_identical(paste(effects$dose, effects$minutes), c("100 5", "100 30", "10 5", "10 30"))
  expect_equal(effects$shift, -3 * effects$dose / (effects$dose + 10), tolerance = 0.15)
  expect_match(notes_of(fit), "up to 2 doses (dose), 2 contexts (minutes)", fixed = TRUE)
})

test_that("a dose is neither a node nor a stratum, however it is written", {
  cells <- make_plate(drug = "MEKi", dose = c(0, 10, 1000))
  expected <- condition_effects(fit_responses(cells, "drug"))
  expect_identical(unique(expected$marker), c("a", "b", "c"))
  expect_identical(unique(paste(expected$dose, expected$reference)), paste(c(1000, 10), "vehicle"))
  expect_error(pdabc(cells, "drug", strata = "dose"), "Give it as `dose`")
  cells$dose <- c("vehicle", "10 nM", "1 \u00b5M")
  expect_equal(condition_effects(fit_responses(cells, "drug")), expected)
  cells$dose <- c("0", "10 ng/ml", "1 uM")
  expect_error(pdabc(cells, "drug"), "mixes units")
  cells$dose <- c("none", "low", "high")
  expect_error(pdabc(cells, "drug"), "\"low\", which is not a number")
  cells$dose <- -(7:9)
  expect_error(pdabc(cells, "drug"), "not their logs")
})

test_that("a dose per cell is binned, and matched in the control", {
  withr::local_seed(1)
  construct <- rep(c("control", "kinase"), each = 1000)
  gfp <- rlnorm(2000)
  cells <- data.frame(
    construct, gfp,
    a = rnorm(2000) + log(gfp), b = rnorm(2000) + 3 * (construct == "kinase") * gfp / (1 + gfp)
  )
  effects <- condition_effects(fit_responses(cells, "construct", dose = "gfp"))
  expect_lt(max(abs(effects$shift[effects$marker == "a"])), 0.4)
  expect_gt(with(effects[effects$marker == "b", ], cor(shift, log(dose))), 0.9)
})

test_that("a drug that coincides with a plate or a context is refused by name", {
  cells <- make_plate(drug = drugs)
  cells$plate <- c("P1", "P2")
  expect_error(pdabc(cells, "drug", mek_target, strata = "plate"), "`strata`.*\"plate\".*\"drug\"")
  expect_error(pdabc(cells, "drug", mek_target, context = "plate"), "`context`.*\"plate\"")
  expect_error(condition_effects(fit_responses(cells, "drug", context = "plate")), "`context`")
})

test_that("a stimulus whose control exists only at time 0 leaves the drugs comparable", {
  cells <- make_plate(stimulus = c("none", "EGF"), drug = drugs, well = 1:2)
  cells$minutes <- 15 * (cells$stimulus == "EGF")
  fit <- fit_responses(cells, c("stimulus", "drug"), context = "minutes", sample = "well")
  expect_identical(list_strong_responses(fit), "EGF+MEKi EGF+DMSO b")
  expect_match(notes_of(fit), "were not compared: EGF")
})

test_that("donors that have one condition each are unpaired replicates", {
  cells <- make_plate(drug = drugs, mouse = 1:4)
  cells$mouse <- paste(cells$drug, cells$mouse)
  expected <- condition_effects(fit_responses(cells, "drug", mek_target, sample = "mouse"))
  fit <- pdabc(cells, "drug", mek_target, donor = "mouse", seed = 1)
  expect_equal(condition_effects(fit)[c("shift", "lower")], expected[c("shift", "lower")])
})

test_that("control guides are recognised, pooled and dropped from combinations", {
  cells <- make_plate(drug = c("DMSO", "MEKi", "other"))
  fit_guides <- function(labels, targets) {
    fit_responses(transform(cells, drug = labels), "drug", cbind(targets, effect = "KO"))
  }
  for (control in c("NegCtrl", "AAVS1", "NO_SITE")) {
    labels <- c(control, "b", "c")
    fit <- fit_guides(labels, data.frame(condition = labels, target = labels))
    expect_identical(list_strong_responses(fit), paste("b", control, "b"))
  }
  labels <- c("ctrl", "b+ctrl", "ctrl+c")
  targets <- data.frame(condition = labels[c(1, 2, 2, 3, 3)], target = "ctrl")
  targets$target[c(2, 5)] <- c("b", "c")
  expect_identical(check_agents(fit_guides(labels, targets))$target, c("b", "c"))
  pooled <- fit_guides(c("NT1", "b", "NT2"), data.frame(condition = "b", target = "b"))
  expect_identical(unique(condition_effects(pooled)$condition), "b")
})

test_that("a group without the named control is not given another", {
  cells <- make_plate(drug = c(drugs, "PMA"), type = c("B", "T"))
  cells <- cells[cells$type == "T" | cells$drug != "DMSO", ]
  expect_warning(
    fits <- pdabc(cells, "drug", reference = "DMSO", by = "type", seed = 1), "B: .*\"DMSO\""
  )
  expect_identical(unique(check_agents(fits)$group), "T")
})

test_that("named labels are matched to the cells' names", {
  cells <- make_plate(drug = drugs)
  rownames(cells) <- paste0("cell", seq_len(nrow(cells)))
  labels <- rev(stats::setNames(cells$drug, rownames(cells)))
  expect_identical(list_strong_responses(fit_responses(cells[-1], labels)), "MEKi DMSO b")
  names(labels)[1] <- "unknown"
  expect_error(pdabc(cells[-1], labels), "\"cell60\" has no label")
})

test_that("a container gives the responses of its table", {
  skip_if_not_installed("SummarizedExperiment")
  cells <- make_plate(stimulus = c("none", "EGF"), drug = drugs, dose = 1:2, minutes = 1:2)
  container <- SummarizedExperiment::SummarizedExperiment(
    list(exprs = t(as.matrix(cells[5:7]))),
    colData = cells[1:4]
  )
  estimate <- function(x) {
    condition_effects(fit_responses(x, c("stimulus", "drug"), dose = "dose", context = "minutes"))
  }
  expect_equal(estimate(container), estimate(cells))
})

test_that("validation leaves out a drug at all its doses", {
  sim <- simulate_signalling(4, 150, inhibitors = 2, doses = c(1, 10), seed = 1)
  checked <- validate_network(sim$data, "condition", sim$targets, seed = 1)
  expect_identical(unique(checked$condition), paste(sim$targets$condition, "at 10"))
  rest <- sim$data[sim$data$condition != sim$targets$condition[1], ]
  unseen <- predict(pdabc(rest, "condition", sim$targets[-1, ], seed = 1), sim$targets[1, ])
  expect_equal(checked$predicted[1:3], unseen$shift[unseen$marker != sim$targets$target[1]])
})
