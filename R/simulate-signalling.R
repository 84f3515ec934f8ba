#' Simulate a signalling pathway measured by cytometry
#'
#' Draws a random pathway, and cells from it under a control, inhibitors, activators and
#' stimuli. Nuisance is off by default. Under one seed, switching it on keeps the pathway and its
#' targets, so its cost can be measured.
#'
#' Each arc is a Hill curve with its own sign, midpoint, steepness and range. A marker's level is
#' the product or the mean of its arcs' responses, times log-normal noise. An inhibitor blocks 80%
#' to 95% of what its target passes on, and leaves the target's measured level as it is or up to
#' twice as high. An activator raises its target three- to eightfold. A stimulus acts through
#' something that is not measured, on about a third of the markers at once.
#'
#' At a dose, a drug has the fraction `dose / (dose + ec50)` of its full effect on the log of its
#' target's activity. Its `ec50` is drawn from the middle half of the range of the log doses.
#' Markers downstream follow through their Hill curves, so their own EC50s differ from it.
#'
#' @param markers The number of markers, a whole number from 2 to 10,000.
#' @param cells The number of cells in each sample: one well of one condition at one dose.
#' @param parents The mean number of parents of a marker.
#' @param inhibitors,activators The numbers of such conditions, each with a target of its own.
#' @param stimuli The number of conditions with no measured target, beside the control.
#' @param noise The standard deviation of the log level, given the parents. Markers vary about it.
#' @param measurement_noise The standard deviation of the log of the instrument's error.
#' @param zeros The mean share of a marker's values, from 0 to 0.5, that fall below its detection
#'   limit and read as zero.
#' @param size The standard deviation of the log of a cell-size factor on all markers. Above 0, the
#'   data get a column `size` that measures it with the instrument's error.
#' @param batch The standard deviation of the log of each sample's own shift of each marker, as
#'   staining and off-target effects cause.
#' @param donors The number of donors, each with its own shift of every marker. Above 1, the data
#'   get a column `donor`.
#' @param cell_types The number of cell types, each with its own levels, strength of every arc and
#'   responses to stimuli. Above 1, the data get a column `cell_type`.
#' @param seed A whole number, or `NULL` to draw one from R's generator.
#' @param feedback The number of arcs that lead back from a marker to one at least two steps
#'   upstream, with the sign that damps the loop. Cells are then at steady state. A pathway with
#'   few long paths may get fewer, and one of over 2,000 markers can have none.
#' @param hidden The number of kinases that are not measured, each with three substrates.
#' @param counts A marker's typical ion count, with Poisson noise; antibodies differ twentyfold in
#'   brightness. `Inf` gives no counting noise.
#' @param bad_events The share of events, from 0 to 0.5, that are doublets (three in four of them)
#'   or empty.
#' @param doses `NULL`, or a numeric vector of distinct positive doses at which every drug is given.
#'   The data get a column `dose`, which is 0 without a drug.
#' @param crossed `TRUE` to give every drug, and the control, under every stimulus and under none.
#'   The data get a column `stimulus`: use `condition = c("stimulus", "condition")` in [pdabc()].
#' @param combinations The number of pairs of drugs that are also given together, a whole number.
#' @param wells The number of replicate wells of each treatment, a whole number. Above 1, the data
#'   get a column `well`.
#' @param unmeasured The number of further kinases, `K1`, `K2` and so on, that are not measured but
#'   have an inhibitor and three substrates. `targets` gets the column `measured`.
#' @return A list of `data` (a data frame of `condition`, any labels, and the markers), `network` (a
#'   data frame of `from`, `to`, `sign` and, if there is any, `feedback`) and `targets` (as
#'   [pdabc()] takes them). With `doses`, also `ec50` (a data frame of `agent`, `target`, `ec50`).
#' @examples
#' sim <- simulate_signalling(markers = 12, cell_types = 3, seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets, strata = "cell_type", seed = 1)
#' compare_networks(fit, sim$network)
#' @export
simulate_signalling <- function(markers = 15, cells = 1000, parents = 1.3,
                                inhibitors = round(markers / 3), activators = round(markers / 8),
                                stimuli = 0, noise = 0.4, measurement_noise = 0.1, zeros = 0,
                                size = 0, batch = 0, donors = 1, cell_types = 1, seed = NULL,
                                feedback = 0, hidden = 0, counts = Inf, bad_events = 0,
                                doses = NULL, crossed = FALSE, combinations = 0, wells = 1,
                                unmeasured = 0) {
  markers <- check_count(markers, "markers", min = 2, max = max_markers)
  cells <- check_count(cells, "cells")
  parents <- check_number(parents, "parents", 0, markers)
  inhibitors <- check_count(inhibitors, "inhibitors", min = 0, max = markers)
  activators <- check_count(activators, "activators", min = 0, max = markers - inhibitors)
  stimuli <- check_count(stimuli, "stimuli", min = 0, max = 1000)
  noise <- check_number(noise, "noise", 0, 5)
  instrument <- list(
    error = check_number(measurement_noise, "measurement_noise", 0, 5),
    zeros = check_number(zeros, "zeros", 0, 0.5), size = check_number(size, "size", 0, 5),
    batch = check_number(batch, "batch", 0, 5),
    counts = if (identical(counts, Inf)) Inf else check_number(counts, "counts", 0.1, 1e6),
    bad_events = check_number(bad_events, "bad_events", 0, 0.5)
  )
  feedback <- check_count(feedback, "feedback", min = 0, max = markers)
  if (feedback > 0 && markers > 2000) {
    abort("{.arg feedback} can be drawn for up to 2000 {.arg markers}.")
  }
  hidden <- check_count(hidden, "hidden", min = 0, max = markers)
  donors <- check_count(donors, "donors", max = 1000)
  cell_types <- check_count(cell_types, "cell_types", max = 1000)
  unmeasured <- check_count(unmeasured, "unmeasured", min = 0, max = markers)
  plan <- check_plate_plan(
    inhibitors + activators + unmeasured, stimuli, doses, crossed, combinations, wells
  )
  if (as.numeric(cells) * plan$sample_count * markers > max_sem_values) {
    abort("That is over a billion values. Lower {.arg cells} or {.arg markers}.")
  }

  with_seed(seed, {
    pathway <- draw_pathway(markers, parents, noise)
    drugs <- draw_drugs(pathway$nodes, inhibitors, activators)
    pathway <- add_hidden_kinases(add_feedback(pathway, feedback), hidden + unmeasured)
    pathway$unmeasured <- sprintf("K%d", seq_len(unmeasured))
    drugs <- rbind(drugs, draw_drugs(pathway$unmeasured, unmeasured, 0))
    plate <- draw_plate(drugs, plan)
    samples <- rep(seq_len(plan$sample_count), each = cells)
    labels <- lapply(plate$labels, `[`, samples)
    labels$donor <- draw_labels("donor", donors, length(samples))
    labels$cell_type <- draw_labels("type", cell_types, length(samples))
    levels <- run_pathway(pathway, drugs, labels, plate, samples)
    measured <- measure_levels(levels, factor(samples), instrument)
  })
  targets <- drugs[c("condition", "target", "effect")]
  targets$measured <- if (unmeasured > 0) targets$target %in% pathway$nodes
  simulation <- list(
    data = list2DF(c(
      labels[1], Filter(function(label) nlevels(label) != 1, labels[-1]),
      measured[c(if (size > 0) "size", sprintf("M%d", seq_len(markers)))]
    )),
    network = pathway_network(pathway), targets = targets
  )
  simulation$ec50 <- if (!is.null(doses)) {
    data.frame(agent = drugs$condition, target = drugs$target, ec50 = plate$ec50)
  }
  simulation
}

# Nodes stand in causal order, which their names do not give away.
draw_pathway <- function(n_nodes, parents, noise) {
  # Every node but the first expects the same number of parents.
  from <- lapply(seq_len(n_nodes - 1), function(upstream) {
    which(stats::runif(upstream) < parents * n_nodes / (n_nodes - 1) / upstream)
  })
  list(
    nodes = sprintf("M%d", sample.int(n_nodes)),
    noise = noise * stats::runif(n_nodes, 0.6, 1.4),
    multiplies = stats::runif(n_nodes) < 0.7,
    arcs = hill_arcs(unlist(from), rep(seq_along(from) + 1L, lengths(from)))
  )
}

hill_arcs <- function(from, to, sign = ifelse(stats::runif(length(to)) < 0.75, 1, -1)) {
  data.frame(
    from, to, sign,
    midpoint = stats::rnorm(length(to), sd = 0.4), steepness = stats::runif(length(to), 1.5, 4),
    floor = stats::runif(length(to), 0.05, 0.3)
  )
}

add_feedback <- function(pathway, count) {
  if (count == 0) {
    return(pathway)
  }
  size <- length(pathway$nodes)
  signs <- matrix(0, size, size)
  signs[cbind(pathway$arcs$from, pathway$arcs$to)] <- pathway$arcs$sign
  passed_on <- backsolve(diag(size) - signs / 2, diag(size))
  far <- which(passed_on != 0 & signs == 0 & upper.tri(signs), arr.ind = TRUE)
  far <- far[sample.int(nrow(far), min(count, nrow(far))), , drop = FALSE]
  pathway$feedback <- hill_arcs(far[, 2], far[, 1], -sign(passed_on[far]))
  pathway
}

add_hidden_kinases <- function(pathway, count) {
  size <- length(pathway$nodes)
  substrates <- unlist(lapply(seq_len(count), function(kinase) sample.int(size, min(3, size))))
  pathway$hidden <- hill_arcs(rep(seq_len(count), each = min(3, size)), as.integer(substrates))
  pathway
}

pathway_network <- function(pathway) {
  arcs <- rbind(pathway$arcs, pathway$feedback)
  network <- data.frame(
    from = pathway$nodes[arcs$from], to = pathway$nodes[arcs$to], sign = arcs$sign
  )
  if (!is.null(pathway$feedback)) {
    network$feedback <- arcs$from > arcs$to
  }
  # The first of the hidden kinases are the unmeasured targets.
  named <- pathway$hidden[pathway$hidden$from <= length(pathway$unmeasured), ]
  outgoing <- data.frame(
    from = pathway$unmeasured[named$from], to = pathway$nodes[named$to], sign = named$sign,
    feedback = logical(nrow(named))
  )
  if (nrow(named) == 0) network else rbind(network, outgoing[names(network)])
}

draw_drugs <- function(nodes, inhibitors, activators) {
  target <- sample(nodes, inhibitors + activators)
  effect <- rep(c("inhibit", "activate"), c(inhibitors, activators))
  raised <- log(stats::runif(activators, 3, 8))
  data.frame(
    condition = paste(effect, target, sep = "_", recycle0 = TRUE), target = target, effect = effect,
    passed_on = c(log(stats::runif(inhibitors, 0.05, 0.2)), raised),
    measured = c(log(stats::runif(inhibitors, 1, 2)), raised)
  )
}

# Groups of unequal size, as real samples have.
draw_labels <- function(prefix, count, n) {
  codes <- sample.int(count, n, replace = TRUE, prob = stats::runif(count, 1, 3))
  structure(codes, levels = paste0(prefix, seq_len(count)), class = "factor")
}
