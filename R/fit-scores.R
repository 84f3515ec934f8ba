#' The score of a given network
#'
#' Scores a network on all the cells, exactly as `pdabc(method = "pooled")` does. Scores are natural
#' logarithms summed over the markers, and higher is better. [pdabc_methods] defines them. The score
#' of a fit whose prior has weights also holds its arcs' log odds, which this one does not.
#'
#' @param network An acyclic network in any form that [compare_networks()] takes. Markers that it
#'   does not name have no parents. A fit is scored without its feedback arcs.
#' @param score `"k2"`, `"bdeu"` or `"gaussian"`.
#' @param by_node `TRUE` for each marker's term, `FALSE` for their sum.
#' @param ... `discretization`, `levels`, `iss` (1 by default) or `penalty`, as in
#'   [colony_control()].
#' @inheritParams pdabc
#' @return One number, or a named vector with one for each marker.
#' @examples
#' score_network(sachs_network, sachs, "k2", condition = "condition", targets = sachs_targets)
#' score_network(sachs_consensus, sachs, "bdeu", condition = "condition", iss = 10)
#' @export
score_network <- function(network, x, score = c("k2", "bdeu", "gaussian"), condition = NULL,
                          targets = NULL, ..., markers = NULL, strata = NULL, covariates = NULL,
                          by_node = FALSE, assay.type = NULL, # nolint: object_name_linter.
                          threads = getOption("pdabc.threads", 2L)) {
  score <- check_choice(score, "score", score_names)
  check_flag(by_node, "by_node")
  options <- c("discretization", "levels", "iss", "penalty")
  check_known(c(...names(), rep("", ...length() - length(...names()))), options, "...", "option")
  control <- colony_control(...)
  roles <- assign_roles(x, condition, markers, strata, covariates, assay_type = assay.type)
  cells <- checked_cells(roles)
  if (!is.null(targets)) {
    targets <- check_interventions(targets, NULL, roles)$targets
  }
  design <- build_design(cells, targets, NULL, adjust = FALSE)
  input <- core_input(label_treatments(cells, design), design, score)

  if (inherits(network, "pdabc_network")) {
    network <- as.matrix(network)
  }
  adjacency <- as_adjacency(network, names(input$values))
  arcs <- which(adjacency == 1, arr.ind = TRUE)
  if (!cpp_is_acyclic(arcs[, 1], arcs[, 2], nrow(adjacency))) {
    abort("{.arg network} has a cycle or a two-way link, and so no score. Give each link one way.")
  }
  terms <- cpp_score_graph(adjacency, input, scoring(score, control), new_job("Scoring", threads))
  if (by_node) stats::setNames(terms, names(input$values))[roles$markers] else sum(terms)
}

is_nominal <- function(x) is.factor(x) && !is.ordered(x)

# In the order of the core's ScoreKind.
score_names <- c("k2", "bdeu", "gaussian")

scoring <- function(score, control, prefers_lines = FALSE) {
  list(
    score = score, kind = match(score, score_names) - 1L, prefers_lines = prefers_lines,
    iss = control$iss, penalty = control$penalty, levels = control$levels,
    supported_parents = max_markers,
    discretization = match(control$discretization, discretization_methods) - 1L
  )
}

# Under "auto" this is the table score, which the core gives up for lines if the cells are linear.
choose_scoring <- function(cells, study) {
  if (study$score != "auto" || study$method == "published") {
    return(scoring(if (study$score == "auto") "k2" else study$score, study$control))
  }
  # K2's flat prior is so costly on many or uneven levels that it misses colliders.
  score <- if (any(vapply(cells$values, is_nominal, NA))) "bdeu" else "k2"
  is_measured <- !any(vapply(cells$values, is.factor, NA))
  scoring(score, study$control, prefers_lines = is_measured && !study$roles$overall)
}

# Whether the limit of supported_parents() may have kept a parent out.
is_crowded <- function(found, scoring) {
  score_names[found$kind] != "gaussian" &&
    any(table(found$pairs$to[found$pairs$selected]) >= scoring$supported_parents)
}

# A table whose entries expect fewer than five cells each fits noise (Cochran's rule), and the best
# graph then gains false parents. Two are always allowed, or no collider could show, and so are as
# many as the prior requires of any marker.
supported_parents <- function(cells, study, required) {
  if (study$method != "pooled" || study$score != "auto" || study$control$max_parents < Inf) {
    return(max_markers)
  }
  levels <- vapply(cells$values, nlevels, 0L)
  levels[levels == 0] <- study$control$levels
  max(2, tabulate(required$to), floor(log(cells$n / 5, max(2, min(levels))) + 1e-9) - 1)
}
