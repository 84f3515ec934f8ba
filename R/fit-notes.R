# The sentences under a printed fit: what was used, chosen and assumed.
fit_notes <- function(cells, design, study, settings, found, pairs, summary, responses) {
  method <- study$method
  nuisance <- nuisance_names(cells, found$sem)
  c(
    cells_note(cells, found),
    score_note(cells, settings, found),
    describe_design(cells, design, method),
    describe_responses(responses, design, cells),
    listed_note(
      "These targets are not among the markers, so they count as unmeasured",
      attr(study$targets, "unlearned")
    ),
    listed_note("No cell has these conditions", attr(study$targets, "without_cells")),
    describe_prior(study$prior, names(cells$values), pairs),
    adjustment_note(c(setdiff(settings$strata, settings$sample), settings$covariates, nuisance)),
    describe_intervention_tests(found),
    set_aside_note(found$set_aside),
    listed_note("These links rest on shifts between conditions alone", shifts_only(summary)),
    sprintf(
      "With these cells, a link shows from a partial correlation of about %.2f.",
      found$sem$min_detectable_correlation
    ),
    sprintf("These cells support at most %d parents for a marker.", found$parent_limit),
    strength_notes[[if (is.null(cells$donor)) method else "donors"]],
    if (method == "consensus") donor_note(cells$donor, settings$strata),
    listed_note("Left out, since they would close a cycle", arc_labels(found$kept_out)),
    if (method == "published" && has_cycle(pairs, names(cells$values))) {
      "The arcs form a cycle, or point both ways. That is a split vote, and no sign of feedback."
    },
    if (found$timed_out) time_limit_note(),
    cells$notes, study$roles$notes
  )
}

has_cycle <- function(pairs, nodes) {
  ends <- function(names) match(names[pairs$selected], nodes)
  !cpp_is_acyclic(ends(pairs$from), ends(pairs$to), length(nodes))
}

listed_note <- function(text, items, most = 12) {
  more <- if (length(items) > most) paste(" and", length(items) - most, "more")
  if (length(items) > 0) paste0(one_line(text), ": ", toString(utils::head(items, most)), more, ".")
}

one_line <- function(text) gsub("\\s+", " ", text)

cells_note <- function(cells, found) {
  left_out <- c(
    if (isTRUE(found$sem$duplicate_count > 0)) {
      paste(counted(found$sem$duplicate_count, "cell"), "that repeat others")
    },
    if (isTRUE(found$sem$outlier_count > 0)) {
      paste(counted(found$sem$outlier_count, "event"), "far brighter or dimmer than the rest")
    }
  )
  paste0(
    "Learned from ", counted(found$cells_used, if (cells$is_bulk) "sample" else "cell"),
    if (found$cells_used < cells$n) paste(" of", with_commas(cells$n)),
    " in ", counted(nlevels(cells$condition), "condition"),
    if (length(left_out) > 0) paste(", without", paste(left_out, collapse = " and ")), "."
  )
}

score_note <- function(cells, settings, found) {
  reading <- if (settings$score == "gaussian") {
    "on the measurements"
  } else if (all(vapply(cells$values, is.factor, NA))) {
    "on the columns' own levels"
  } else {
    paste("on measurements cut into", settings$levels, "levels")
  }
  name <- c(k2 = "K2", bdeu = "BDeu", gaussian = "Gaussian")[[settings$score]]
  if (settings$estimator != "sem") {
    return(paste0("Score: ", name, " ", reading, "."))
  }
  paste0(
    "Estimator: a structural equation model of the responses and the covariance, in which the ",
    if (cells$is_bulk) "samples" else "cells", " count as ",
    with_commas(signif(found$sem$effective_sample_size, 2)), "."
  )
}

nuisance_names <- function(cells, sem) {
  if (!is.null(sem)) {
    c(
      if (length(cells$time) > 0) paste("drift over", names(cells$time)),
      if (sem$has_size_channels || sem$factor_count > 0) {
        if (cells$is_bulk) "the samples' overall level" else "the cells' size"
      },
      if (sem$factor_count > 1) counted(sem$factor_count - 1, "shared state")
    )
  }
}

describe_intervention_tests <- function(found) {
  sem <- found$sem
  c(
    if (isTRUE(sem$tested_count > 0)) {
      paste0(
        "Interventions on both ends tested ", counted(sem$tested_count, "link"),
        " seen from cell to cell, and ", sem$confirmed_count, " held up.",
        if (sem$confirmed_count < sem$tested_count) {
          " The strength of untested links is lowered accordingly."
        }
      )
    },
    listed_note(
      "The target, and all that follow it, moved against the declared effect in",
      unique(found$intervened[sem$has_opposite_sign])
    )
  )
}

set_aside_note <- function(pairs) {
  counts <- tabulate(match(pairs$verdict, exclusion_reasons), length(exclusion_reasons))
  if (NROW(pairs) > 0) {
    paste0(
      "Set aside ", counted(nrow(pairs), "pair"), " (",
      toString(paste(exclusion_reasons, counts)[counts > 0]), "); check_network() lists them."
    )
  }
}

shifts_only <- function(summary) link_names(summary$links)[rests_on_shifts(summary$links)]

time_limit_note <- function() {
  paste(
    "The time limit cut the search short.",
    "This is the best found by then."
  )
}

adjustment_note <- function(columns) {
  if (length(columns) > 0) paste0("Adjusted for ", toString(columns), ".")
}

donor_note <- function(donors, strata) {
  if (is.null(donors) && length(strata) > 0) {
    "If a stratum is a donor or another replicate, give it as `donor` to get strength over those."
  }
}

strength_notes <- c(
  donors = "Strength and intervals hold over donors.",
  consensus = "Strength holds for repeats with the same material, not for other donors.",
  published = "Strength is the share of conditions whose colony holds the link.",
  pooled = "This is the one best graph, so strength is 1 throughout and says nothing of confidence."
)

with_commas <- function(n) {
  digits <- sprintf("%.0f", n)
  if (all(nchar(digits) < 4)) digits else gsub("\\B(?=(\\d{3})+$)", ",", digits, perl = TRUE)
}

counted <- function(n, thing) paste0(with_commas(n), " ", thing, if (n != 1) "s")
