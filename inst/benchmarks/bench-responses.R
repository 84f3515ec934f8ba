source("inst/benchmarks/simulate-wells.R", local = TRUE)

# The power, and the false fraction of the calls.
score_calls <- function(is_called, truth) {
  false_count <- sum(is_called & truth == 0)
  c(sum(is_called & truth != 0) / sum(truth != 0), false_count / max(sum(is_called), 1))
}

# `...` are arguments of simulate_wells().
describe_wells <- function(name, replicates, ..., cell_counts = 50) {
  means <- rowMeans(in_parallel(1:50, function(seed) {
    withr::local_seed(seed)
    shifts <- draw_shifts(fraction = 1 / 3)
    cells <- simulate_wells(shifts, replicates, ..., cell_counts = cell_counts)
    effects <- estimate_well_effects(cells, shifts)
    peer <- if (replicates > 1) suppressWarnings(compute_limma_p_values(cells, effects)) else NA
    unchanged <- effects[effects$truth == 0, ]
    c(
      rbind(
        score_calls(effects$kind != "none", effects$truth), score_calls(peer <= 0.05, effects$truth)
      ),
      mean(unchanged$lower * unchanged$upper < 0)
    )
  }, numeric(5)))
  names(means) <- c("Power", "Power, limma", "False calls", "False calls, limma", "Coverage")
  data.frame(Wells = name, Replicates = replicates, t(means), check.names = FALSE)
}

record_table(
  "Power and false calls beside limma",
  "Means of 50 simulated studies, in which each of three drugs moves 4 of 12 markers by 0.5 to 2
  standard deviations. Wells have 50 cells and differ by 0.2 standard deviations unless stated.
  False calls are a fraction of the calls, at a stated rate of 0.05. Coverage is that of the 95%
  intervals of unchanged markers. limma tests the wells' mean logs, and needs replicates.",
  local({
    need_package("limma")
    uneven_sd <- c(0.03, 0.1, 0.2, 0.5)
    rbind(
      describe_wells("Independent noise", 1),
      describe_wells("Independent noise", 2),
      describe_wells("Independent noise", 3),
      describe_wells("Noise of 0.03 to 0.5 by marker", 1, well_sd = uneven_sd),
      describe_wells("Noise of 0.03 to 0.5 by marker", 3, well_sd = uneven_sd),
      describe_wells("Half of the noise shared", 3, well_sd = 0.15, shared_sd = 0.15),
      describe_wells("Paired donors", 3, donor_sd = 0.5),
      describe_wells("Bulk rows", 3, cell_counts = 1),
      describe_wells("Counts, 86% zeros", 3, mean_count = 0.1)
    )
  })
)

# The peer: a Hill curve through the wells' mean logs. NA if it does not converge.
fit_ec50_by_nls <- function(values, cells) {
  wells <- data.frame(
    response = tapply(log(values), cells$well, mean), dose = tapply(cells$dose, cells$well, mean)
  )
  tryCatch(
    exp(stats::coef(stats::nls(
      response ~ baseline + shift / (1 + (exp(log_ec50) / dose)^hill), wells,
      start = c(log_ec50 = 0, baseline = 0, shift = -2, hill = 1), algorithm = "port"
    ))[["log_ec50"]]),
    error = function(error) NA
  )
}

describe_titrations <- function(replicates) {
  means <- rowMeans(in_parallel(1:50, function(seed) {
    withr::local_seed(seed)
    ec50s <- 10^stats::runif(4, -1, 1)
    cells <- simulate_titration(
      ec50s,
      hill = exp(stats::runif(1, log(0.7), log(2))), replicates = replicates, cell_counts = 300,
      well_sd = 0.1
    )
    curves <- fit_dose_response(fit_responses(cells, sample = "well"))[1:4, ]
    peer <- vapply(cells[2:5], fit_ec50_by_nls, 0, cells)
    is_covered <- curves$ec50_lower < ec50s & ec50s < curves$ec50_upper
    colSums(cbind(abs(log2(cbind(curves$ec50, peer) / ec50s)) < 1, is_covered), na.rm = TRUE) / 4
  }, numeric(3)))
  data.frame(Replicates = replicates, pdabc = means[1], nls = means[2], Coverage = means[3])
}

record_table(
  "EC50 from five doses",
  "The fraction of EC50s that `fit_dose_response()` and `stats::nls()` find within twofold, and the
  coverage of pdabc's 95% intervals. Each of 50 titrations in tenfold steps has four markers that
  fall by 2 standard deviations, with Hill coefficients of 0.7 to 2. A failed fit is a miss.",
  rbind(describe_titrations(1), describe_titrations(3))
)
