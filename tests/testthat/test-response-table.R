# One row for each of `study_count` seeded studies.
repeat_studies <- function(study_count, measure) {
  do.call(rbind, lapply(seq_len(study_count), function(seed) withr::with_seed(seed, measure())))
}

simulate_effects <- function(shifts, ...) estimate_well_effects(simulate_wells(shifts, ...), shifts)

test_that("shifts of bulk rows are those of lm(), and their adjustment that of p.adjust()", {
  withr::local_seed(1)
  shifts <- draw_shifts(fraction = 1 / 3)
  wells <- simulate_wells(shifts, 4, donor_sd = 1, cell_counts = 1)[-c(2, 7), ]
  fit <- fit_responses(wells, donor = "donor")
  responses <- fit$responses
  for (marker in colnames(shifts)) {
    model <- summary(lm(log(wells[[marker]]) ~ condition + donor, wells))$coefficients[2:4, ]
    scale <- responses$shift[[1, marker]] / model[[1, "Estimate"]]
    expect_equal(responses$shift[, marker], scale * unname(model[, "Estimate"]))
    ratios <- responses$standard_error[, marker] / model[, "Std. Error"]
    expect_equal(min(ratios), max(ratios))
  }
  p_values <- 2 * pt(-abs(responses$shift / responses$standard_error), responses$degrees_of_freedom)
  expect_equal(c(responses$p_adjusted), p.adjust(p_values, "BH"), tolerance = 1e-6)
  expect_match(notes_of(fit), "bulk data with one row a sample")
})

test_that("noise between wells makes few false calls, and intervals cover", {
  designs <- list(
    list(), list(shared_sd = 0.15), list(donor_sd = 0.5), list(cell_counts = c(15, 200)),
    list(mean_count = 0.1), list(cell_counts = 1)
  )
  results <- do.call(rbind, lapply(designs, function(design) {
    arguments <- utils::modifyList(list(replicates = 2, cell_counts = 40), design)
    repeat_studies(12, function() {
      effects <- do.call(simulate_effects, c(list(draw_shifts()), arguments))
      c(any(effects$kind != "none"), mean(effects$lower * effects$upper < 0))
    })
  }))
  expect_lt(mean(results[, 1]), 0.14)
  expect_gt(mean(results[, 2]), 0.925)
  expect_lt(mean(results[, 2]), 0.98)
})

test_that("planted shifts are recovered, with or without replicates", {
  for (replicates in c(1, 3)) {
    effects <- repeat_studies(12, function() {
      simulate_effects(draw_shifts(fraction = 1 / 3, sizes = c(1, 2)), replicates, well_sd = 0.1)
    })
    is_called <- effects$kind != "none"
    expect_gt(mean(is_called[effects$truth != 0]), 0.9)
    expect_lt(mean(effects$truth[is_called] == 0), 0.1)
    expect_equal(coef(lm(shift ~ truth, effects))[["truth"]], 1, tolerance = 0.1)
  }
})

test_that("balanced designs get the calls of limma", {
  skip_if_not_installed("limma")
  calls <- repeat_studies(12, function() {
    shifts <- draw_shifts(fraction = 1 / 3)
    cells <- simulate_wells(shifts, donor_sd = 0.5)
    effects <- estimate_well_effects(cells, shifts)
    cbind(effects$kind != "none", compute_limma_p_values(cells, effects) <= 0.05)
  })
  expect_gt(mean(calls[, 1] == calls[, 2]), 0.96)
  expect_gt(mean(calls[, 1]), 0.3)
})

test_that("row order, level order and monotone transforms change no response", {
  withr::local_seed(1)
  shifts <- draw_shifts(fraction = 1 / 3)
  cells <- simulate_wells(shifts, cell_counts = c(20, 80), donor_sd = 0.5)
  tabulate_calls <- function(cells) {
    effects <- as.data.frame(estimate_well_effects(cells, shifts))
    as.list(effects[order(effects$condition, effects$marker), c("shift", "p_adjusted", "kind")])
  }
  expected <- tabulate_calls(cells)
  expect_equal(tabulate_calls(cells[sample(nrow(cells)), ]), expected)
  reversed <- transform(cells, condition = factor(condition, rev(rownames(shifts))))
  expect_equal(tabulate_calls(reversed), expected)
  cells[colnames(shifts)] <- lapply(cells[colnames(shifts)], function(x) asinh(x / 5))
  expect_equal(tabulate_calls(cells), expected)
})

test_that("the notes name the agents that have no call", {
  withr::local_seed(1)
  shifts <- draw_shifts(2, fraction = 1 / 3, sizes = c(2, 3)) * c(0, 1, 0)
  shifts["drug1", ] <- c(3, numeric(11))
  fit <- fit_responses(simulate_wells(shifts, 1, well_sd = 0.02))
  effects <- condition_effects(fit)
  expect_identical(unique(effects$agent[effects$kind != "none"]), "drug1")
  expect_match(notes_of(fit), "There are no replicates.*No marker responded to: drug2[.]")
})

test_that("constant, missing and copied measurements give no false call", {
  withr::local_seed(1)
  shifts <- draw_shifts(2, 5)
  cells <- transform(simulate_wells(shifts), m01 = 1, m02 = ifelse(condition == "drug1", NA, m02))
  effects <- estimate_well_effects(cells, shifts)
  is_unknown <- with(effects, marker == "m01" | marker == "m02" & condition == "drug1")
  expect_identical(is.na(effects$shift), is_unknown)
  single <- simulate_wells(shifts, 1, well_sd = 0.05)
  copied <- rbind(single, transform(single, well = paste0(well, "b")))
  expect_match(notes_of(fit_responses(copied)), "There are no replicates")
})

test_that("a saved fit holds no cell, and no label of a well, donor or plate", {
  withr::local_seed(1)
  shifts <- draw_shifts(3, 4, 1 / 2)
  rownames(shifts)[1:2] <- c("NT1", "NT2")
  shifts["NT2", ] <- 0
  for (cell_count in c(1, 60)) {
    cells <- simulate_wells(shifts, 5, donor_sd = 0.3, cell_counts = cell_count)
    cells$m01[cells$well == "well_20"] <- 1e4 * cells$m01[cells$well == "well_20"]
    cells$plate <- paste0("plate_", cells$donor > "person_2")
    rownames(cells) <- paste0("barcode_", seq_len(nrow(cells)))
    fit <- pdabc(cells, "condition", sample = "well", donor = "donor", strata = "plate", seed = 1)
    expect_match(notes_of(fit), "Pooled with the control: NT2.*one replicate of drug3")
    text <- rawToChar(serialize(fit, NULL, ascii = TRUE))
    expect_no_match(text, "well_|person_|plate_|barcode_")
    numbers <- rapply(unclass(fit), c, c("numeric", "matrix"), how = "unlist")
    expect_false(any(c(cells$m02, log(cells$m02)) %in% numbers))
    if (cell_count > 1) {
      expect_lt(max(rapply(unclass(fit), length, how = "unlist")), nrow(cells))
    }
  }
})
