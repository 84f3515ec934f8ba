# The cells of simulate_signalling(), from its pathway.

# Log levels as an instrument without error would read them. `samples` has each cell's index in the
# samples of the `plate`.
run_pathway <- function(pathway, drugs, labels, plate, samples) {
  in_control <- samples <= plate$well_count
  n <- length(in_control)
  get_occupancy <- function(target) {
    rowSums(plate$occupancy[, drugs$target %in% target, drop = FALSE])[samples]
  }
  kinases <- lapply(unique(pathway$hidden$from), function(kinase) {
    name <- pathway$unmeasured[kinase]
    stats::rnorm(n, sd = 0.6) + get_occupancy(name) * sum(drugs$passed_on[drugs$target %in% name])
  })
  stimulus <- plate$stimulus[samples]
  activity <- parts <- list()
  for (node in seq_along(pathway$nodes)) {
    respond <- response_of(pathway, node, labels$cell_type)
    from_parents <- respond(activity)
    response <- from_parents + side_input(pathway$hidden, node, kinases)
    level <- response - stats::median(response[in_control]) + nuisance_shift(labels, stimulus) +
      stats::rnorm(n, sd = pathway$noise[node])
    drug <- drugs[drugs$target == pathway$nodes[node], ]
    treated <- get_occupancy(pathway$nodes[node])
    activity[[node]] <- level + treated * sum(drug$passed_on)
    # Donors and cell types also differ in how much of a protein they have, at the same activity.
    unseen <- treated * (sum(drug$passed_on) - sum(drug$measured)) -
      group_shift(labels$donor, 0.3) - group_shift(labels$cell_type, 0.7)
    parts[[node]] <- list(respond = respond, own = activity[[node]] - from_parents, unseen = unseen)
  }
  if (NROW(pathway$feedback) > 0) {
    activity <- steady_state(activity, parts, pathway$feedback)
  }
  stats::setNames(Map(function(x, part) x - part$unseen, activity, parts), pathway$nodes)
}

# Small steps let the loops settle.
steady_state <- function(activity, parts, feedback) {
  for (step in 1:60) {
    for (node in seq_along(parts)) {
      input <- parts[[node]]$respond(activity) + side_input(feedback, node, activity)
      activity[[node]] <- 0.7 * activity[[node]] + 0.3 * (input + parts[[node]]$own)
    }
  }
  activity
}

log_hill <- function(arc, input) {
  share <- stats::plogis(arc$sign * arc$steepness * (input - arc$midpoint))
  log(arc$floor + (1 - arc$floor) * share)
}

# What feedback or hidden kinases add to a node's log level: nothing where they are at rest.
side_input <- function(arcs, node, activity) {
  inputs <- lapply(which(arcs$to == node), function(i) {
    log_hill(arcs[i, ], activity[[arcs$from[i]]]) - log_hill(arcs[i, ], 0)
  })
  Reduce(`+`, inputs, 0)
}

# The node's log response, as a function of the activities upstream.
response_of <- function(pathway, node, cell_type) {
  arcs <- lapply(which(pathway$arcs$to == node), function(i) lapply(pathway$arcs, `[`, i))
  gains <- lapply(arcs, function(arc) exp(group_shift(cell_type, 0.25)))
  multiplies <- pathway$multiplies[node] || length(arcs) == 0
  function(activity) {
    responses <- Map(function(arc, gain) log_hill(arc, activity[[arc$from]]) * gain, arcs, gains)
    if (multiplies) {
      Reduce(`+`, responses, numeric(length(cell_type)))
    } else {
      log(Reduce(`+`, lapply(responses, exp)))
    }
  }
}

group_shift <- function(label, sd) {
  if (nlevels(label) == 1) 0 else stats::rnorm(nlevels(label), sd = sd)[label]
}

nuisance_shift <- function(labels, stimulus) {
  n_stimuli <- nlevels(stimulus) - 1
  stimulated <- (stats::runif(n_stimuli) < 1 / 3) * stats::rnorm(n_stimuli, 0.5, 0.5)
  c(0, stimulated)[stimulus] * exp(group_shift(labels$cell_type, 0.5)) +
    group_shift(labels$donor, 0.15) + group_shift(labels$cell_type, 0.15)
}

measure_levels <- function(levels, condition, instrument) {
  n <- length(levels[[1]])
  size <- stats::rnorm(n, sd = instrument$size)
  read <- function(level) exp(level + size + stats::rnorm(n, sd = instrument$error))
  measured <- lapply(levels, function(level) {
    brightness <- stats::runif(1, 1, 3)
    values <- read(level + group_shift(condition, instrument$batch))
    values <- if (is.finite(instrument$counts)) {
      as.numeric(stats::rpois(n, pmin(instrument$counts * 20^(brightness / 2 - 1) * values, 1e9)))
    } else {
      10^brightness * values
    }
    limit <- stats::quantile(values, stats::runif(1, 0, 2 * instrument$zeros), names = FALSE)
    replace(values, values < limit, 0)
  })
  spoil_events(c(measured, list(size = read(0))), condition, instrument$bad_events)
}

spoil_events <- function(measured, condition, share) {
  if (share == 0) {
    return(measured)
  }
  luck <- stats::runif(length(condition)) / share
  shuffle <- function(rows) rows[sample.int(length(rows))]
  partner <- stats::ave(seq_along(luck), condition, FUN = shuffle)
  lapply(measured, function(x) (x + (luck < 1) * x[partner]) * (luck >= 0.25))
}
