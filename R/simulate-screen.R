#' Simulate a knock-out screen read by single-cell sequencing
#'
#' Draws a random gene regulatory network, and sparse counts from control cells and from cells in
#' which one gene is knocked out, as in Perturb-seq.
#'
#' A fifth of the genes are regulators, and a few of them are hubs with many targets. A gene's log
#' expression is a weighted sum of saturating responses to its regulators, plus noise of its own.
#' Seven arcs in ten activate. The genes' mean counts spread over two orders of magnitude, and each
#' count is Poisson around the gene's expression times the cell's log-normal depth. Regulators are
#' among the brighter and more variable genes, as those that are chosen for a screen are, and have a
#' third as many regulators of their own.
#'
#' Regulators with more targets are likelier to be knocked out. A knock-out leaves 5% to 30% of its
#' gene's expression, and fails in a tenth of its cells.
#'
#' @param genes The number of genes, a whole number from 2 to 10,000. They are named `G1`, `G2` and
#'   so on, in an order that does not give the network away.
#' @param cells The number of cells in all. Those that no knock-out takes are controls.
#' @param knockouts The number of genes that are knocked out, each in a condition named after it.
#' @param cells_per_knockout Two whole numbers, between which each knock-out draws its number of
#'   cells.
#' @param parents The mean number of regulators of a gene that regulates none.
#' @param counts The middle of the range of the genes' mean counts, which runs from a tenth of it to
#'   ten times it. The default leaves about 70% zeros.
#' @param depth The standard deviation of the log of the cells' depth.
#' @param seed A whole number, or `NULL` to draw one from R's generator.
#' @return A list of `data` (a sparse matrix of counts, with cells in rows), `condition` (a factor
#'   with one label per cell, of which `"non-targeting"` is the control), `network` (a data frame of
#'   `from`, `to` and `sign`) and `targets` (as [pdabc()] takes them).
#' @examplesIf requireNamespace("Matrix", quietly = TRUE)
#' screen <- simulate_screen(genes = 200, cells = 4000, knockouts = 10, counts = 1, seed = 1)
#' chosen <- union(screen$targets$target, paste0("G", 1:20))
#' pdabc(screen$data, screen$condition, screen$targets, markers = chosen, seed = 1)
#' @export
simulate_screen <- function(genes = 200, cells = 10000, knockouts = round(genes / 10),
                            cells_per_knockout = c(50, 200), parents = 1.5, counts = 0.2,
                            depth = 0.4, seed = NULL) {
  check_installed("Matrix", "simulate a screen")
  genes <- check_count(genes, "genes", min = 2, max = max_markers)
  cells <- check_count(cells, "cells", max = max_cells)
  knockouts <- check_count(knockouts, "knockouts", min = 0, max = min(genes, max_conditions - 1))
  if (length(cells_per_knockout) != 2) {
    abort("{.arg cells_per_knockout} must be two whole numbers, the fewest and the most.")
  }
  sizes <- sort(vapply(cells_per_knockout, check_count, 0L, name = "cells_per_knockout"))
  parents <- check_number(parents, "parents", 0, 20)
  counts <- check_number(counts, "counts", 0.001, 1e4)
  depth <- check_number(depth, "depth", 0, 2)
  if (as.numeric(cells) * genes > max_sem_values) {
    abort("That is over a billion values. Lower {.arg cells} or {.arg genes}.")
  }

  with_seed(seed, {
    circuit <- draw_circuit(genes, parents, counts)
    targeted <- sample.int(genes, knockouts, prob = tabulate(circuit$arcs$from, genes) + 0.01)
    guides <- draw_guides(knockouts, sizes, cells)
    columns <- sample_screen(circuit, targeted, guides, stats::rnorm(cells, -depth^2 / 2, depth))
  })
  names <- circuit$names
  arcs <- circuit$arcs
  list(
    data = bind_sparse_columns(columns[sprintf("G%d", seq_len(genes))], cells),
    condition = factor(guides, 0:knockouts, c("non-targeting", names[targeted])),
    network = data.frame(from = names[arcs$from], to = names[arcs$to], sign = sign(arcs$weight)),
    targets = data.frame(
      condition = names[targeted], target = names[targeted], effect = rep("inhibit", knockouts)
    )
  )
}

# Genes stand in causal order, with the regulators first. A regulator's share of the arcs is
# log-normal, which makes the hubs.
draw_circuit <- function(n_genes, parents, counts) {
  n_regulators <- ceiling(n_genes / 5)
  is_regulator <- seq_len(n_genes) <= n_regulators
  reach <- stats::rlnorm(n_regulators)
  regulators <- lapply(seq_len(n_genes), function(gene) {
    upstream <- min(gene - 1, n_regulators)
    count <- min(stats::rpois(1, parents / (1 + 2 * is_regulator[gene])), upstream)
    if (count > 0) sample.int(upstream, count, prob = reach[seq_len(upstream)])
  })
  to <- rep(seq_len(n_genes), lengths(regulators))
  signs <- ifelse(stats::runif(length(to)) < 0.7, 1, -1)
  list(
    names = sprintf("G%d", sample.int(n_genes)),
    mean = counts * 10^stats::runif(n_genes, ifelse(is_regulator, 0.5, -1), 1),
    noise = stats::runif(n_genes, 0.4, 0.7) + 0.3 * is_regulator,
    arcs = list(
      from = as.integer(unlist(regulators)), to = to,
      weight = signs * stats::runif(length(to), 0.5, 1)
    )
  )
}

# Each cell's knock-out by number, or 0 for a control.
draw_guides <- function(knockouts, sizes, cells) {
  sizes <- sizes[1] - 1 + sample.int(diff(sizes) + 1, knockouts, replace = TRUE)
  if (sum(sizes) >= cells) {
    abort(
      "The knock-outs take {sum(sizes)} of the {cells} cells, and leave no controls.",
      "Raise {.arg cells}, or lower {.arg knockouts} or {.arg cells_per_knockout}."
    )
  }
  rep(0:knockouts, c(cells - sum(sizes), sizes))[sample.int(cells)]
}

# One gene at a time, so that only the regulators whose targets are still to come are held dense.
sample_screen <- function(circuit, targeted, guides, log_depth) {
  n <- length(guides)
  arcs <- circuit$arcs
  genes <- seq_along(circuit$names)
  inputs <- split(seq_along(arcs$to), factor(arcs$to, genes))
  last_target <- replace(integer(length(genes)), arcs$from, arcs$to)
  controls <- utils::head(which(guides == 0), 5000)
  responses <- columns <- vector("list", length(genes))
  advance <- new_step_counter("Simulating genes", length(genes))
  for (gene in genes) {
    advance()
    level <- stats::rnorm(n, sd = circuit$noise[gene])
    for (arc in inputs[[gene]]) {
      level <- level + arcs$weight[arc] * responses[[arcs$from[arc]]]
    }
    scale <- circuit$mean[gene] / mean(exp(level[controls]))
    if (gene %in% targeted) {
      hit <- which(guides == match(gene, targeted))
      hit <- hit[stats::runif(length(hit)) > 0.1]
      level[hit] <- level[hit] + log(stats::runif(1, 0.05, 0.3))
    }
    responses[intersect(arcs$from[inputs[[gene]]], which(last_target == gene))] <- list(NULL)
    if (last_target[gene] > 0) {
      responses[[gene]] <- 2 * tanh(level / 2)
    }
    counts <- stats::rpois(n, scale * exp(level + log_depth))
    rows <- which(counts > 0)
    columns[[gene]] <- list(rows = rows - 1L, values = counts[rows])
  }
  stats::setNames(columns, circuit$names)
}
