sem_presets <- data.frame(
  nodes = rep(c(5, 10, 20, 30, 50), each = 2),
  conditions = c(10, 50),
  row.names = paste0("Sim", 1:10)
)

# Each draws n values of mean 0 and variance 1.
sem_noises <- list(
  gaussian = function(n) stats::rnorm(n),
  uniform = function(n) stats::runif(n, -sqrt(3), sqrt(3)),
  exponential = function(n) stats::rexp(n) - 1,
  laplace = function(n) (stats::rexp(n) - stats::rexp(n)) / sqrt(2),
  gumbel = function(n) (digamma(1) - log(stats::rexp(n))) * sqrt(6) / pi
)

max_sem_values <- 1e9

# In standard deviations of the unperturbed node.
sem_target_shifts <- c(inhibit = -2, activate = 2, perturb = 0)

#' Simulate cells from a linear network
#'
#' Draws a random acyclic network, and cells in which each node is a weighted sum of its parents
#' plus noise. The presets are the ten simulations of Ferraro, Ricci, Moretti and Greco.
#'
#' The nodes are put in a random order, which neither their names nor the columns reveal. Each pair
#' gets a forward arc with probability `density`. Weights have a random sign, and a size that is
#' uniform between 0.5 and 1.5. All conditions share the network, so without `targets` they are
#' replicates.
#'
#' Variances grow along the order, which some learners exploit. `standardize` removes that hint, and
#' a range for `noise_sd` removes the hint of equal noise variances.
#'
#' A targeted node ignores its parents, and keeps the standard deviation that it has when nothing is
#' targeted. Its mean falls by two of those if it is inhibited, rises by two if activated, and stays
#' if perturbed.
#'
#' @section Presets:
#' All have a density of 0.5, and 200 cells a condition.
#'
#' | Nodes | 10 conditions | 50 conditions |
#' |---|---|---|
#' | 5 | `"Sim1"` | `"Sim2"` |
#' | 10 | `"Sim3"` | `"Sim4"` |
#' | 20 | `"Sim5"` | `"Sim6"` |
#' | 30 | `"Sim7"` | `"Sim8"` |
#' | 50 | `"Sim9"` | `"Sim10"` |
#'
#' @param preset `NULL`, or one of `"Sim1"` to `"Sim10"`. It supplies `nodes` and `conditions`,
#'   where you do not give them.
#' @param nodes The number of nodes, a whole number from 2 to 5,000. They are named `X1`, `X2` and
#'   so on.
#' @param density The probability that a pair of nodes has an arc, from 0 to 1.
#' @param conditions The number of conditions, a whole number. They are named `C1`, `C2` and so on.
#' @param cells The number of cells in each condition, a whole number. The table may hold up to a
#'   billion values.
#' @param noise The noise family: `"gaussian"`, `"uniform"`, `"exponential"`, `"laplace"` or
#'   `"gumbel"`. Each is centred on zero.
#' @param noise_sd The standard deviation of the noise: one positive number, or two, between which
#'   each node draws its own uniformly.
#' @param standardize `TRUE` scales each column to mean 0 and variance 1 over all cells. The weights
#'   returned stay on the original scale.
#' @param targets `NULL` for no interventions. Or a whole number: that many of the last conditions
#'   each inhibit or activate a different random node. Or a data frame with the columns `condition`,
#'   `target` and `effect` (`"inhibit"`, `"activate"` or `"perturb"`).
#' @param seed A whole number, or `NULL` to draw one from R's generator. The network depends only on
#'   the seed, `nodes` and `density`.
#' @return A list of three:
#'   * `data`: a data frame with the factor `condition` and one numeric column per node.
#'   * `network`: a data frame with one row per arc: `from`, `to` and `weight`.
#'   * `targets`: a data frame with `condition`, `target` and `effect`, or `NULL` if there are none.
#' @examples
#' sim <- simulate_sem("Sim1", seed = 1)
#' head(sim$data)
#' sim$network
#'
#' simulate_sem(nodes = 20, density = 0.1, noise = "laplace", targets = 4, seed = 1)$targets
#' @export
simulate_sem <- function(preset = NULL, nodes = 10, density = 0.5, conditions = 10, cells = 200,
                         noise = c("gaussian", "uniform", "exponential", "laplace", "gumbel"),
                         noise_sd = 1, standardize = FALSE, targets = NULL, seed = NULL) {
  if (!is.null(preset)) {
    preset <- sem_presets[check_choice(preset, "preset", rownames(sem_presets)), ]
    if (missing(nodes)) nodes <- preset$nodes
    if (missing(conditions)) conditions <- preset$conditions
  }
  nodes <- check_count(nodes, "nodes", min = 2, max = 5000)
  density <- check_number(density, "density", 0, 1)
  conditions <- check_count(conditions, "conditions", max = 1e5)
  cells <- check_count(cells, "cells")
  draw_noise <- sem_noises[[check_choice(noise, "noise", names(sem_noises))]]
  check_noise_sd(noise_sd)
  check_flag(standardize, "standardize")
  if (as.numeric(cells) * conditions * nodes > max_sem_values) {
    abort("That is over a billion values. Lower {.arg cells}, {.arg conditions} or {.arg nodes}.")
  }
  labels <- paste0("C", seq_len(conditions))
  condition <- gl(conditions, cells, labels = labels)

  with_seed(seed, {
    model <- draw_sem(nodes, density, noise_sd)
    targets <- sem_targets(targets, labels, model$nodes)
    columns <- sample_sem(model, condition, targets, draw_noise)
  })
  columns <- columns[paste0("X", seq_len(nodes))]
  if (standardize) {
    columns <- lapply(columns, standardize_sem_node)
  }
  list(
    data = list2DF(c(list(condition = condition), columns)),
    network = weighted_arcs(model$weights, model$nodes),
    targets = targets
  )
}

check_noise_sd <- function(noise_sd) {
  if (!is.numeric(noise_sd) || !length(noise_sd) %in% 1:2 ||
    !all(is.finite(noise_sd) & noise_sd > 0)) {
    abort("{.arg noise_sd} must be one positive number, or two that give a range.")
  }
}

# Nodes stand in causal order, so `weights` (from in rows) is upper triangular.
draw_sem <- function(n_nodes, density, noise_sd) {
  nodes <- paste0("X", sample.int(n_nodes))
  weights <- matrix(0, n_nodes, n_nodes)
  pairs <- which(upper.tri(weights))
  arcs <- pairs[stats::runif(length(pairs)) < density]
  weights[arcs] <- stats::runif(length(arcs), 0.5, 1.5) * sample(c(-1, 1), length(arcs), TRUE)
  noise_sd <- min(noise_sd) + stats::runif(n_nodes) * diff(range(noise_sd))
  list(nodes = nodes, weights = weights, noise_sd = noise_sd)
}

weighted_arcs <- function(weights, nodes) {
  arcs <- which(weights != 0, arr.ind = TRUE)
  data.frame(from = nodes[arcs[, 1]], to = nodes[arcs[, 2]], weight = weights[arcs])
}

sem_targets <- function(targets, conditions, nodes) {
  if (is.data.frame(targets)) {
    targets <- check_targets(targets, conditions, nodes)
  } else if (!is.null(targets)) {
    count <- check_count(targets, "targets", min = 0, max = min(length(conditions), length(nodes)))
    targets <- data.frame(
      condition = utils::tail(conditions, count),
      target = sample(nodes, count),
      effect = sample(c("inhibit", "activate"), count, replace = TRUE)
    )
  }
  if (NROW(targets) > 0) targets
}

sample_sem <- function(model, condition, targets, draw_noise) {
  columns <- list()
  for (node in seq_along(model$nodes)) {
    noise <- draw_noise(length(condition))
    values <- model$noise_sd[node] * noise
    for (parent in which(model$weights[, node] != 0)) {
      values <- values + model$weights[parent, node] * columns[[parent]]
    }
    for (row in which(targets$target == model$nodes[node])) {
      treated <- condition == targets$condition[row]
      shift <- sem_target_shifts[[targets$effect[row]]]
      values[treated] <- unperturbed_sd(model, node) * (shift + noise[treated])
    }
    if (!is.finite(sum(values^2))) {
      abort("Values overflow in so dense a network. Lower {.arg density} or {.arg nodes}.")
    }
    columns[[model$nodes[node]]] <- values
  }
  columns
}

unperturbed_sd <- function(model, node) {
  identity <- diag(length(model$nodes))
  total_effects <- backsolve(identity - model$weights, identity[, node])
  sqrt(sum((total_effects * model$noise_sd)^2))
}

standardize_sem_node <- function(values) {
  if (length(values) < 2) {
    abort("{.arg standardize} needs at least two cells.")
  }
  (values - mean(values)) / stats::sd(values)
}
