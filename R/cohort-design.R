# The linear model of differential_network() over donors. A design has
#   rows          the samples used. If `is_paired`, those of the first group and then those of the
#                 second, in one order of donors
#   predictor     per donor: 0 or 1 for the group, the scaled outcome, or 1 if paired
#   covariates    a matrix of donors by the other terms of the model
#   variance_set  per donor: the set of donors that share a variance
#   position      per sample: 0 at the first of the two `groups`, and 1 at the second

build_group_design <- function(pair, samples) {
  donor <- samples$donor
  rows <- split(seq_along(donor), factor(samples$group, pair))
  both <- intersect(donor[rows[[1]]], donor[rows[[2]]])
  is_paired <- length(both) > 0
  unpaired_count <- if (is_paired) sum(lengths(rows)) - 2 * length(both) else 0
  if (unpaired_count > length(both)) {
    abort(
      "Most donors are in one group only, but {.val {both}} {?is/are} in both.",
      "Keep either the donors with both samples, or one sample of each donor."
    )
  }
  if (is_paired) {
    rows <- lapply(rows, function(rows) rows[match(both, donor[rows])])
  }
  sizes <- lengths(rows)
  refuse_any(pair[sizes == 0], "The group {.val {first}} has no donor with enough cells.")
  position <- rep(0:1, sizes)
  predictor <- if (is_paired) rep(1, length(both)) else position
  add_donor_covariates(samples, list(
    rows = unlist(rows, use.names = FALSE), is_paired = is_paired, position = position,
    predictor = predictor, variance_set = predictor, groups = as.character(pair),
    notes = c(
      sprintf(
        "First: %s (%s). Second: %s (%s, %s).", pair[1], counted(sizes[1], "donor"), pair[2],
        counted(sizes[2], "donor"), if (is_paired) "paired" else "unpaired"
      ),
      if (unpaired_count > 0) sprintf("Donors left out for lack of a pair: %d.", unpaired_count)
    )
  ))
}

# The outcome is scaled so that 0 and 1 lie one standard deviation below and above its mean.
build_outcome_design <- function(samples, name) {
  if (anyDuplicated(samples$donor)) {
    abort(
      "The continuous outcome {.val {name}} must have one value for each {.arg donor}.",
      "Keep one sample of each donor, or give {.code continuous = FALSE} to compare its values."
    )
  }
  outcome <- check_magnitude(as.double(samples$group), name)
  if (length(unique(outcome)) < 2) {
    abort("The continuous outcome {.val {name}} has only the value {outcome[1]}.")
  }
  position <- (c(scale(outcome)) + 1) / 2
  groups <- paste(name, "=", signif(mean(outcome) + c(-1, 1) * stats::sd(outcome), 3))
  add_donor_covariates(samples, list(
    rows = seq_along(outcome), is_paired = FALSE, position = position, predictor = position,
    variance_set = rep(1, length(outcome)), groups = groups,
    notes = sprintf(
      "Linear trend over %s. First: %s (mean - SD). Second: %s (mean + SD).",
      counted(length(outcome), "donor"), groups[1], groups[2]
    )
  ))
}

# Adds the `covariates`, the `contrast` that estimates the predictor's coefficient from the donors'
# values, and the `residual_projection` of those values.
add_donor_covariates <- function(samples, design) {
  terms <- matrix(1, length(design$predictor), !design$is_paired)
  for (name in names(samples$covariates)) {
    values <- samples$covariates[[name]][design$rows]
    columns <- if (is.numeric(values)) {
      values <- check_magnitude(as.double(values), name)
      cbind(values - mean(values))
    } else {
      outer(values, unique(values)[-1], `==`) + 0
    }
    terms <- cbind(terms, reduce_to_donors(columns, design))
    if (max(abs(qr.resid(qr(terms), design$predictor))) < 1e-7) {
      abort(
        "The covariate {.val {name}} determines {.arg group}, so the two cannot be separated.",
        "Leave it out of {.arg covariates}."
      )
    }
  }
  design$covariates <- qr(terms)
  residuals <- qr.resid(design$covariates, design$predictor)
  design$contrast <- residuals / sum(residuals^2)
  design$residual_projection <- qr.resid(qr(cbind(terms, design$predictor)), diag(nrow(terms)))
  note <- listed_note("Adjusted over donors for", names(samples$covariates))
  design$notes <- c(design$notes, note)
  design
}

# A matrix with a row for each of the design's samples, as one with a row for each donor. If paired,
# that is the second sample's row minus the first's.
reduce_to_donors <- function(values, design) {
  if (!design$is_paired) {
    return(values)
  }
  values[design$position == 1, , drop = FALSE] - values[design$position == 0, , drop = FALSE]
}
