# The report's links, and the evidence for each.

# The arcs of the network at `index` of `figure` with their style, and then the candidates: pairs
# that were left out. `positions` has a row for each graph node of `fit`.
list_report_links <- function(fit, index, figure, positions, checks) {
  rows <- which(rep_len(as.integer(figure$arcs[["panel"]] %||% 1) == index, nrow(figure$arcs)))
  arcs <- figure$arcs[rows, ]
  arcs[c("colour", "width", "head", "line")] <- figure$style[
    rows, c("colour", "width", "head", "line")
  ]
  arcs$bend <- figure$layout$bend[rows]
  candidates <- list_candidate_pairs(fit, checks)
  nodes <- list_graph_nodes(fit)
  candidates$bend <- arc_bends(
    positions, box_half_widths(nodes), match(candidates$from, nodes), match(candidates$to, nodes)
  )
  style <- list(resolved = FALSE, colour = "#888888", width = 1, head = "none", line = "dotted")
  candidates[names(style)] <- lapply(style, rep, nrow(candidates))
  links <- stack_panels(list(arcs, candidates))
  optional <- c("evidence", "agent", "effect", "lower", "upper", "lag", "q")
  links[setdiff(optional, names(links))] <- list(rep(NA, nrow(links)))
  links$selected <- seq_len(nrow(links)) <= length(rows)
  links$strength <- round(links$strength, 2)
  links
}

# The strongest pairs that are no link of the network, and those that were set aside.
list_candidate_pairs <- function(fit, checks) {
  columns <- c("from", "to", "strength")
  pairs <- fit$pairs[fit$pairs$selected | fit$pairs$strength >= 0.1, ]
  pairs <- rbind(pairs[c(columns, "selected")], checks[c(columns, "selected")])
  pairs <- pairs[order(!pairs$selected), ]
  keys <- link_keys(pairs, list_graph_nodes(fit))
  is_new <- !duplicated(keys) & !is.na(keys) & !pairs$selected
  utils::head(pairs[is_new, columns], 300)
}

format_link_titles <- function(links) {
  signs <- arc_effects(links$sign)
  verbs <- c("activates", "inhibits", "acts on")[signs]
  relations <- c("rise together", "move in opposite ways", "are linked")[signs]
  relations[!links$selected] <- "are not linked in the network"
  as.character(ifelse(
    links$resolved, paste(links$from, verbs, links$to),
    paste(links$from, "and", links$to, relations)
  ))
}

direction_explanations <- c(
  intervention = "It rests on how the markers responded to an intervention.",
  prior = "It rests on prior knowledge that was supplied, not on these data.",
  pattern = "It rests on the pattern of dependence among markers. No intervention confirms it."
)

verdict_explanations <- c(
  supported = "The two vary together even under the same treatment.",
  `shifts only` = paste(
    "The link shows only between treatments. That is evidence if the agents are specific and the",
    "samples were handled alike."
  ),
  weak = "It shows clearly neither within treatments nor between them.",
  size = "Large cells are brighter in both.",
  spillover = "One channel seems to spill into the other.",
  `shared cause` = "Both seem to follow something that was not measured."
)

# A link that rests on a response need not show in the slope within samples.
has_clear_slope <- function(links) (links$lower * links$upper > 0) %in% TRUE

format_link_slopes <- function(links) {
  slopes <- format_interval(links$effect, links$lower, links$upper)
  is_opposite <- which(links$effect * links$sign < 0)
  slopes[is_opposite] <- paste0(slopes[is_opposite], ", against the link's sign")
  replace(slopes, !is.na(links$lower) & !has_clear_slope(links), "none detected")
}

# One record for each of `links`. `summaries` are the sentences on their agents.
describe_links <- function(fit, links, checks, summaries) {
  nodes <- list_graph_nodes(fit)
  is_measured <- links$from %in% fit$nodes
  rows <- match_arcs(links, checks)
  rows[is.na(rows)] <- match(link_keys(links, nodes), link_keys(checks, nodes))[is.na(rows)]
  verdicts <- unname(verdict_explanations[as.character(checks$verdict)[rows]])
  basis <- unname(direction_explanations[as.character(links$evidence)])
  records <- list2DF(list(
    from = links$from, to = links$to, strength = links$strength, isSelected = links$selected,
    isResolved = links$resolved, colour = links$colour, width = links$width, head = links$head,
    line = links$line, bend = links$bend, title = format_link_titles(links), summary = summaries
  ))
  records$facts <- list2DF(list(
    Strength = sprintf("%.2f, on a scale from 0 to 1", links$strength),
    Direction = ifelse(
      links$resolved, trimws(paste("Resolved.", ifelse(is.na(basis), "", basis))),
      "Unknown. The data do not tell which acts on which."
    ),
    `Not measured` = ifelse(is_measured, NA, paste(links$from, "is not in the panel.")),
    Feedback = ifelse(links$feedback, "This arc closes a loop.", NA),
    Support = replace(verdicts, !is_measured | !links$selected, NA),
    `Why it was set aside` = replace(verdicts, links$selected, NA),
    `Slope within samples (95% interval)` = format_link_slopes(links),
    `Donors with this sign` = count_agreeing_donors(fit, links),
    `Delay, in time steps` = format_if_known("%g", links$lag),
    `False discovery rate` = format_if_known("%.2g", links$q)
  ))
  records
}

count_agreeing_donors <- function(fit, links) {
  slopes <- compute_if_available(link_effects(fit, "donor"))
  indices <- replace(match_arcs(slopes, links), is.na(slopes$effect), NA)
  totals <- tabulate(indices, nrow(links))
  agreeing <- tabulate(indices[which(slopes$effect * links$sign[indices] > 0)], nrow(links))
  replace(sprintf("%d of %d", agreeing, totals), totals == 0, NA)
}

# The slope in each of up to 50 conditions, for the links that are active in any.
list_condition_slopes <- function(fit, links) {
  slopes <- if (NROW(fit[["summary"]]$levels) %in% 2:50) {
    compute_if_available(link_effects(fit, "condition"))
  }
  if (is.null(slopes)) {
    return(list())
  }
  indices <- match_arcs(slopes, links)
  text <- format_interval(slopes$effect, slopes$lower, slopes$upper)
  records <- list2DF(list(
    link = indices - 1L, condition = as.character(slopes$condition),
    text = paste0(text, ifelse(slopes$differs %in% TRUE, ", differs", ""))
  ))
  table_rows(records, which(!is.na(text) & indices %in% indices[which(slopes$active)]))
}

# For the arcs that an intervention resolved: each link's entry in `agents` and `summaries`, the
# `shifts` of its two markers under that agent, and the dose-response `curves` of its end.
collect_agent_evidence <- function(fit, links, effects) {
  agents <- as.character(links$agent)
  summaries <- rep(NA_character_, nrow(links))
  if (is.null(effects)) {
    return(list(agents = agents, summaries = summaries, shifts = list(), curves = list()))
  }
  declared <- get_experiment(fit)$design$agents
  # Fits in formats 1 and 2 do not record the agent, so every agent of the arc's start is tried.
  unnamed <- which(links$evidence %in% "intervention" & is.na(agents))
  targeting <- join_keys(links$from[unnamed], declared$target)
  named <- which(!is.na(agents))
  tried <- unique(list2DF(list(
    link = c(named, unnamed[targeting$left]),
    agent = c(agents[named], declared$agent[targeting$right])
  )))
  effects$key <- paste(effects$agent, effects$marker, sep = "\r")
  matches <- join_keys(paste(tried$agent, links$to[tried$link], sep = "\r"), effects$key)
  shifts <- effects[matches$right, ]
  shifts$link <- tried$link[matches$left]
  # The index in `effects` of the same contrast for the arc's start.
  shifts$start <- (shifts$contrast - 1L) * length(fit$nodes) +
    match(links$from[shifts$link], fit$nodes)
  shifts <- shifts[!is.na(shifts$shift), ]
  clearest <- shifts[order(shifts$dose %in% 0, -compute_relative_shifts(shifts)), ]
  clearest <- clearest[!duplicated(clearest$link), ]
  agents[clearest$link] <- clearest$agent
  is_direct <- paste(clearest$agent, links$from[clearest$link]) %in%
    paste(declared$agent, declared$target)
  summaries[clearest$link] <- summarize_agent_shifts(
    clearest, effects[replace(clearest$start, is_direct, NA), ],
    describe_agent_actions(fit, declared)
  )
  shifts <- shifts[shifts$agent == agents[shifts$link], ]
  shifts <- shifts[order(shifts$link, shifts$context, shifts$reference, shifts$dose), ]
  shifts$series <- label_shift_series(shifts)
  starts <- effects[shifts$start, ]
  list(
    agents = agents, summaries = summaries,
    shifts = list2DF(list(
      link = shifts$link - 1L, agent = shifts$agent, series = shifts$series, dose = shifts$dose,
      shift = shifts$shift, lower = shifts$lower, upper = shifts$upper,
      startShift = starts$shift
    )),
    curves = list_link_curves(fit, shifts, attr(effects, "context_columns"))
  )
}

# The context of each row, with its control if the link's agent has several.
label_shift_series <- function(shifts) {
  control_counts <- stats::ave(group_codes(list(shifts$reference)), shifts$link, FUN = function(x) {
    length(unique(x))
  })
  controls <- ifelse(control_counts > 1, paste("against", shifts$reference), "")
  trimws(paste(shifts$context, controls))
}

# `starts` has the shift of each arc's start, or NA if that needs no mention.
summarize_agent_shifts <- function(shifts, starts, actions) {
  describe_shifts <- function(rows) {
    verbs <- ifelse(rows$shift < 0, "fell", "rose")
    sprintf("%s %s by %.2f SD", rows$marker, verbs, abs(rows$shift))
  }
  actions <- actions[match(shifts$agent, names(actions))]
  paste0(
    "With ", shifts$agent, ifelse(is.na(shifts$dose), "", paste(" at", signif(shifts$dose, 3))),
    ifelse(is.na(actions), "", paste0(", which ", actions)), ", ",
    ifelse(is.na(starts$shift), "", paste(describe_shifts(starts), "and ")),
    describe_shifts(shifts),
    " compared with ", shifts$reference,
    ifelse(shifts$context == "", "", paste0(" (", shifts$context, ")")), ".",
    recycle0 = TRUE
  )
}

# The parameters of the Hill curve through each series of `shifts` that has one.
list_link_curves <- function(fit, shifts, context_columns) {
  curves <- if (any(!is.na(shifts$dose))) compute_if_available(fit_dose_response(fit))
  if (is.null(curves)) {
    return(list())
  }
  make_keys <- function(table, contexts) {
    paste(table$agent, table$reference, contexts, table$marker, sep = "\r")
  }
  series <- shifts[!duplicated(shifts[c("link", "series")]), ]
  contexts <- join_labels(curves, intersect(context_columns, names(curves)))
  rows <- match(make_keys(series, series$context), make_keys(curves, contexts))
  records <- list2DF(list(
    link = series$link - 1L, series = series$series, maxShift = curves$max_shift[rows],
    hill = curves$hill[rows], ec50 = curves$ec50[rows]
  ))
  table_rows(records, which(!is.na(records$ec50)))
}

tabulate_report_links <- function(links, agents) {
  basis <- c(intervention = "An intervention", prior = "Prior knowledge", pattern = "Pattern only")
  basis <- unname(basis[as.character(links$evidence)])
  basis[is.na(basis)] <- ifelse(is.na(links$lag), "Resolved", "Order in time")[is.na(basis)]
  basis[!is.na(agents)] <- paste("Response to", agents[!is.na(agents)])
  new_report_table(
    "links", "Links",
    "Strength is the support for a link, from 0 to 1. If its direction is unknown, the order of its
     two markers means nothing.",
    list(
      Link = format_link_titles(links), Strength = sprintf("%.2f", links$strength),
      `Direction rests on` = replace(basis, !links$resolved, "Direction unknown"),
      `Slope within samples (95% interval)` = format_link_slopes(links),
      `Delay, in time steps` = links$lag, `False discovery rate` = format_if_known("%.2g", links$q)
    ),
    link = seq_len(nrow(links)) - 1L
  )
}

tabulate_excluded_pairs <- function(checks) {
  pairs <- checks[!as.logical(checks$selected), ]
  if (NROW(pairs) > 0) {
    new_report_table(
      "excluded", "Pairs that were set aside", "Something other than signalling explains these.",
      list(Pair = paste(pairs$from, "and", pairs$to), Reason = verdict_explanations[pairs$verdict]),
      markers = cbind(pairs$from, pairs$to)
    )
  }
}
