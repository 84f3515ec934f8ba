# The samples of simulate_signalling(): which drugs, dose and stimulus each well gets.

# The checked arguments, with the `sample_count`.
check_plate_plan <- function(drug_count, stimuli, doses, crossed, combinations, wells) {
  is_series <- is.numeric(doses) && length(doses) > 0 && all(is.finite(doses) & doses > 0)
  if (!is.null(doses) && (!is_series || anyDuplicated(doses))) {
    abort(
      "{.arg doses} must be NULL or distinct positive numbers.", "The control has the dose 0."
    )
  }
  plan <- list(
    stimuli = stimuli, doses = doses, crossed = check_flag(crossed, "crossed"),
    combinations = check_count(
      combinations, "combinations",
      min = 0, max = min(choose(drug_count, 2), max_conditions)
    ),
    wells = check_count(wells, "wells", max = 1000)
  )
  if (crossed && stimuli == 0) {
    abort("{.code crossed = TRUE} needs {.arg stimuli} of at least 1.")
  }
  treatment_count <- 1 + (drug_count + plan$combinations) * max(1, length(doses))
  plan$sample_count <- plan$wells *
    if (crossed) treatment_count * (1 + stimuli) else treatment_count + stimuli
  plan
}

# Per sample, the `labels`, the `stimulus`, and a row of `occupancy`: the fraction of each drug's
# full effect. The first `well_count` samples are the control. `ec50` is per drug.
draw_plate <- function(drugs, plan) {
  mixtures <- c(as.list(seq_len(nrow(drugs))), draw_drug_pairs(nrow(drugs), plan$combinations))
  conditions <- vapply(mixtures, function(own) paste(drugs$condition[own], collapse = "+"), "")
  stimuli <- sprintf("stimulus%d", seq_len(plan$stimuli))
  dosed <- expand.grid(dose = plan$doses %||% Inf, mixture = seq_along(mixtures))
  treatments <- cbind(rbind(data.frame(dose = 0, mixture = 0), dosed), stimulus = 0)
  stimulated <- lapply(seq_along(stimuli), function(index) {
    replace(treatments[if (plan$crossed) TRUE else 1, ], "stimulus", index)
  })
  treatments <- do.call(rbind, c(list(treatments), stimulated))
  samples <- treatments[rep(seq_len(nrow(treatments)), each = plan$wells), ]

  ec50 <- rep(1, nrow(drugs))
  if (!is.null(plan$doses)) {
    ec50 <- min(plan$doses) *
      (max(plan$doses) / min(plan$doses))^stats::runif(nrow(drugs), 0.25, 0.75)
  }
  members <- c(list(integer()), mixtures)[1 + samples$mixture]
  indices <- cbind(rep(seq_along(members), lengths(members)), as.integer(unlist(members)))
  occupancy <- matrix(0, nrow(samples), nrow(drugs))
  occupancy[indices] <- 1 / (1 + ec50[indices[, 2]] / samples$dose[indices[, 1]])

  stimulus <- factor(samples$stimulus, 0:plan$stimuli, c("none", stimuli))
  conditions <- c("control", conditions, if (!plan$crossed) stimuli)
  is_stimulus <- samples$stimulus > 0 & !plan$crossed
  codes <- 1 + ifelse(is_stimulus, length(mixtures) + samples$stimulus, samples$mixture)
  labels <- list(condition = factor(conditions[codes], conditions))
  labels$stimulus <- if (plan$crossed) stimulus
  labels$dose <- if (!is.null(plan$doses)) samples$dose
  labels$well <- if (plan$wells > 1) gl(nrow(samples), 1, labels = paste0("well", seq_along(codes)))
  list(
    labels = labels, stimulus = stimulus, occupancy = occupancy, ec50 = ec50,
    well_count = plan$wells
  )
}

# A list of `count` distinct pairs of indices.
draw_drug_pairs <- function(drug_count, count) {
  if (count == 0) {
    return(list())
  }
  # Pairs are numbered by their larger index, and then by their smaller.
  numbers <- sort(sample.int(choose(drug_count, 2), count))
  larger <- findInterval(numbers - 1, choose(seq_len(drug_count), 2)) + 1
  Map(c, numbers - choose(larger - 1, 2), larger)
}
