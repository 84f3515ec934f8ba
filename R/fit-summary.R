# What a fit keeps in place of its cells:
#   levels          conditions by markers: the mean against the reference's. The fit adds it
#   correlations    of the markers within samples, unless the panel is very wide
#   links           for each arc, the columns of check_network()
#   by_condition, by_donor   each arc's slope in each: see link_effects()
shape_summary <- function(summary, input, keeps_labels, condition_order = levels(input$condition)) {
  if (is.null(summary)) {
    return(NULL)
  }
  markers <- names(input$values)
  conditions <- levels(input$condition)
  links <- name_ends(summary$links, input)
  donors <- levels(input$donor)
  if (!keeps_labels) {
    donors <- sprintf("donor %d", seq_along(donors))
  }
  is_unsloped <- has_category(links, input)
  slopes <- function(estimates, groups) {
    link <- rep(seq_len(nrow(links)), each = length(groups))
    ends <- list(from = links$from[link], to = links$to[link], group = rep(groups, nrow(links)))
    list2DF(c(ends, lapply(estimates, function(x) replace(x, is_unsloped[link] | is.nan(x), NA))))
  }
  overall <- slopes(summary$overall, "all")
  n_strata <- length(summary$by_stratum$effect) / max(nrow(links), 1)
  links[c("strata_agreeing", "strata")] <- count_agreeing(
    slopes(summary$by_stratum, seq_len(n_strata)), overall, !is.null(input$stratum)
  )
  by_condition <- slopes(summary$by_condition, conditions)
  link_indices <- rep(seq_len(nrow(links)), each = length(conditions))
  condition_ranks <- match(by_condition$group, condition_order)
  by_condition <- table_rows(by_condition, order(link_indices, condition_ranks))
  list(
    correlations = if (length(markers) <= 200) {
      structure(summary$correlations, dimnames = list(markers, markers))
    },
    links = links, overall = overall, by_condition = by_condition,
    by_donor = if (length(donors) > 0) slopes(summary$by_donor, donors)
  )
}

# Categories in one sample have neither slopes nor shifts.
one_table_summary <- function(pairs) {
  links <- pairs[pairs$selected, c("from", "to", "strength")]
  names(links)[3] <- "within"
  links[c("shuffled", "strata_agreeing", "strata")] <- lapply(c(0L, NA, NA), rep, nrow(links))
  list(links = links)
}

rests_on_shifts <- function(links) links$within < 0.5 & links$shuffled > 0.5

count_agreeing <- function(strata, overall, has_strata) {
  least_freedom <- 20
  link <- match_arcs(strata, overall)
  count <- function(counts) {
    replace(tabulate(link[which(counts)], nrow(overall)), rep(!has_strata, nrow(overall)), NA)
  }
  is_tried <- strata$freedom >= least_freedom
  list(count(is_tried & strata$effect * overall$effect[link] > 0), count(is_tried))
}

# The ends of each slope's 95% interval.
slope_bounds <- function(slopes) {
  reach <- stats::qt(0.975, as.double(slopes$freedom)) * slopes$error
  list(effect = slopes$effect, lower = slopes$effect - reach, upper = slopes$effect + reach)
}

with_effects <- function(pairs, summary) {
  link <- match_arcs(pairs, summary$overall)
  pairs <- list2DF(c(pairs, lapply(slope_bounds(summary$overall), function(x) as.double(x)[link])))
  if (NROW(summary$by_donor) > 0) {
    pairs$strength <- pmin(pairs$strength, donor_support(pairs, summary), na.rm = TRUE)
  }
  pairs
}

# With donors, a repeat of the study has new ones. It selects a link only if the link's slope over
# them is significant again, in all conditions or in its best one, or if a response needs it.
donor_support <- function(pairs, summary) {
  compute_probability <- function(slopes, level) {
    critical <- stats::qt(1 - level / 2, as.double(slopes$freedom))
    stats::pnorm(abs(slopes$effect / slopes$error) - critical)
  }
  links <- summary$links
  condition_count <- nrow(summary$by_condition) / nrow(links)
  by_condition <- compute_probability(summary$by_condition, 0.005 / condition_count)
  best <- apply(rbind(matrix(by_condition, condition_count), 0), 2, max, na.rm = TRUE)
  support <- pmax(compute_probability(summary$overall, 0.05), best)
  is_response <- pairs$evidence[match_arcs(links, pairs)] == "intervention"
  support[is_response | rests_on_shifts(links)] <- NA
  reversed <- list(from = pairs$to, to = pairs$from)
  pmin(support[match_arcs(pairs, links)], support[match_arcs(reversed, links)], na.rm = TRUE)
}

# A fit in format 1 has its cells instead.
summary_of_fit <- function(fit, name = "fit") {
  check_network_object(fit, name)
  if (!is.null(fit[["summary"]])) {
    return(fit$summary)
  }
  if (is.null(fit[["cells"]])) {
    abort(
      "{.arg {name}} holds no summary of cells.",
      "It must come from {.fn pdabc}, and not be cut short by a time limit."
    )
  }
  restored <- restore_experiment(fit)
  input <- add_interventions(restored$input, restored$design, restored$responses)
  found <- cpp_summarize(as_adjacency(fit, names(input$values)), input, new_job("Summarising", 1))
  summary <- shape_summary(found, input, keeps_labels = TRUE)
  c(summary, list(levels = average_levels(restored$responses, restored$design, input)))
}

# The `design`, core `input` and `responses` of a fit in format 1.
restore_experiment <- function(fit) {
  cells <- kept_markers(fit, fit$nodes)
  cells$block <- cells$stratum
  cells$replicate <- cells$stratum
  cells$condition_labels <- list2DF(list(condition = levels(cells$condition)))
  design <- build_design(cells, fit$targets, fit$settings$reference, adjust = TRUE)
  cells <- label_treatments(cells, design)
  input <- core_input(cells, design, "k2")
  responses <- estimate_responses(input, design, cells, new_job("Testing responses", 1))
  list(design = design, input = input, responses = responses)
}
