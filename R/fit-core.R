# What the core is given, and what is made of its answer.

# In the order of the core's Evidence and ExclusionReason.
evidence_names <- c("none", "intervention", "prior", "pattern")
exclusion_reasons <- c("size", "spillover", "shared cause")

# Markers go in the order of their names, so the order of the user's columns changes nothing.
core_input <- function(cells, design, score) {
  values <- cells$values
  discrete <- names(Filter(is.factor, values))
  if (score == "gaussian" && length(discrete) > 0) {
    abort("The Gaussian score needs numbers, but {.val {discrete[1]}} is discrete. Use K2.")
  }
  by_name <- function(columns) order(enc2utf8(as.character(names(columns))), method = "radix")
  sorted <- by_name(values)
  blurred <- !all(vapply(values, is_nominal, NA))
  list(
    n = cells$n, values = values[sorted], covariates = cells$covariates,
    masses = as.numeric(replace(cells$masses, is.na(cells$masses), 0)[sorted]),
    unlearned = as.list(cells$unlearned[by_name(cells$unlearned)]), time = as.list(cells$time),
    condition = cells$condition, stratum = cells$stratum, donor = cells$donor,
    context = cells[["context"]], block = cells$block, sample = cells$sample,
    replicate = cells$replicate, is_bulk = isTRUE(cells$is_bulk),
    baseline = design$baseline, response_probabilities = numeric(), nodes = names(values)[sorted],
    effects = design$effects[sorted, , drop = FALSE], blurred = blurred,
    summarizes = blurred || nlevels(cells$condition) > 1 || !is.null(cells$stratum)
  )
}

name_ends <- function(arcs, input) {
  arcs[c("from", "to")] <- lapply(arcs[c("from", "to")], function(end) input$nodes[end])
  list2DF(arcs)
}

has_category <- function(arcs, input) {
  categories <- names(Filter(is_nominal, input$values))
  arcs$from %in% categories | arcs$to %in% categories
}

# `agents` has the agent of each contrast.
shape_found <- function(found, input, agents = NULL) {
  found[c("pairs", "kept_out")] <- lapply(found[c("pairs", "kept_out")], name_ends, input)
  found$pairs$agent <- as.character(agents)[found$pairs$contrast]
  found$pairs$contrast <- NULL
  found$pairs$sign[has_category(found$pairs, input)] <- NA
  found$pairs$evidence <- evidence_names[found$pairs$evidence]
  found$pairs$agent[found$pairs$evidence != "intervention"] <- NA
  if (!is.null(found$sem)) {
    found$set_aside <- name_ends(found$sem$excluded_pairs, input)
    found$set_aside$verdict <- exclusion_reasons[found$set_aside$verdict]
  }
  steps <- lengths(found$traces)
  found$trace <- list2DF(list(
    colony = rep(seq_along(steps), steps), iteration = sequence(steps) - 1L,
    score = as.numeric(unlist(found$traces))
  ))
  found
}

# What predict() needs beside the responses: the `links`, with their slopes between activities.
shape_model <- function(found, input, pairs) {
  model <- found$summary$model
  if (is.null(model)) {
    return(NULL)
  }
  links <- name_ends(model$links, input)
  arcs <- table_rows(pairs, match_arcs(links, pairs))
  links[c("strength", "direction")] <- list(arcs$strength, pmax(arcs$direction, arcs$resolved))
  list(links = links)
}

# The row of `table` that holds each of the `arcs`.
match_arcs <- function(arcs, table) {
  nodes <- unique(c(table$from, table$to))
  keys <- function(x) arc_keys(match(x$from, nodes), match(x$to, nodes), length(nodes))
  match(keys(arcs), keys(table))
}
