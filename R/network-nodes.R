# A fit's `nodes` are its measured markers. An unmeasured target occurs only in `pairs$from`.

# The unmeasured targets that have a pair in `pairs`, by default in the network's arcs.
list_unmeasured_nodes <- function(x, pairs = x$pairs[x$pairs$selected, ]) {
  setdiff(pairs$from, x$nodes)
}

# The names of all unmeasured targets, with or without an arc.
list_unmeasured_targets <- function(x) {
  agents <- x[["design"]]$agents
  setdiff(c(x$pairs$from, agents$target[agents$measured %in% FALSE]), c(x$nodes, NA))
}

# The nodes of figures and exports: the markers, then the unmeasured targets that have an arc.
list_graph_nodes <- function(x) c(x$nodes, list_unmeasured_nodes(x))

# One row for each graph node of a list of `fits`: its `name`, whether any fit `measured` it, its
# `perturbation` ("perturbed" stands for both directions, or an unknown one), and the category
# that sets its `fill`.
tabulate_nodes <- function(fits) {
  name <- unique(unlist(lapply(fits, list_graph_nodes), use.names = FALSE))
  is_targeted <- function(effects) {
    name %in% unlist(lapply(fits, function(fit) {
      targets <- fit[["targets"]]
      rows <- targets$effect %in% effects
      c(as.character(targets$target[rows]), targets[["unmeasured"]][rows])
    }))
  }
  codes <- is_targeted(c("inhibit", "perturb")) + 2 * is_targeted(c("activate", "perturb"))
  categories <- names(perturbation_fills)
  measured <- name %in% unlist(lapply(fits, `[[`, "nodes"))
  list2DF(list(
    name = as.character(name), measured = measured, perturbation = categories[1 + codes],
    fill = factor(replace(categories[1 + codes], !measured, "unmeasured"), categories)
  ))
}
