#' Judge a ranking of arcs against known ones
#'
#' Measures how well the strengths of all pairs, called or not, separate known arcs from the rest.
#' [compare_networks()] judges the called arcs instead.
#'
#' AUROC is the chance that a known pair outranks another, with ties counting half. Average
#' precision is the mean precision at the known pairs, with tied scores taken as one step. A random
#' ranking has an AUROC of 0.5 and an average precision near the prevalence. Self-arcs never count.
#' If the nodes are regions, pairs within one protein do not count either.
#'
#' @param x A network from [learn_dynamics()] or [pdabc()], whose directed pairs are ranked by
#'   `strength * direction`. Or a named square matrix of scores, rows = from. Or a numeric vector of
#'   scores.
#' @param truth The known arcs, in any form that [compare_networks()] takes. If the nodes are
#'   regions, it may name proteins instead: a pair of proteins then has the best score between their
#'   regions, and a grouped protein has the scores of its group. For a vector `x`, a logical or 0/1
#'   vector of the same length.
#' @param directed `FALSE` scores each unordered pair by its stronger direction.
#' @param region With proteins as `truth`: the number of the one region to use, or `NULL` for all.
#' @return `evaluate_ranking()` returns a data frame of one row: `auroc`, `average_precision`,
#'   `prevalence`, and the numbers of `known` and of all `pairs`. `plot_ranking()` returns a ggplot
#'   of the ROC and precision-recall curves, with chance as a dashed line.
#' @examples
#' truth <- simulate_maps(proteins = 5, seed = 1)
#' fit <- learn_dynamics(truth$courses, seed = 1)
#' evaluate_ranking(fit, truth$network)
#' plot_ranking(fit, truth$network)
#' evaluate_ranking(c(0.9, 0.8, 0.3, 0.1), c(TRUE, FALSE, TRUE, FALSE))
#' @export
evaluate_ranking <- function(x, truth, directed = TRUE, region = NULL) {
  ranking_summary(ranking_curve(x, truth, directed, region))
}

#' @rdname evaluate_ranking
#' @export
plot_ranking <- function(x, truth, directed = TRUE, region = NULL) {
  curve <- ranking_curve(x, truth, directed, region)
  summary <- ranking_summary(curve)
  titles <- as_label(c(
    sprintf("True against false positive rate\nAUROC %.2f", summary$auroc),
    sprintf("Precision against recall\naverage precision %.2f", summary$average_precision)
  ))
  recall <- c(0, curve$hits / summary$known)
  rises <- which(diff(recall) > 0)
  lines <- rbind(
    data.frame(panel = titles[1], x = c(0, curve$misses / max(curve$misses)), y = recall),
    data.frame(
      panel = titles[2], x = c(rbind(recall[rises], recall[rises + 1])),
      y = rep((curve$hits / (curve$hits + curve$misses))[rises], each = 2)
    )
  )
  chance <- data.frame(
    panel = rep(titles, each = 2), x = c(0, 1), y = c(0, 1, rep(summary$prevalence, 2))
  )
  ggplot2::ggplot(lines, column_aes(x = "x", y = "y")) +
    ggplot2::geom_path(data = chance, linetype = "dashed", colour = "grey55") +
    ggplot2::geom_path(colour = "#0072B2", linewidth = 0.8) +
    ggplot2::facet_wrap("panel") +
    ggplot2::coord_fixed(xlim = c(0, 1), ylim = c(0, 1)) +
    ggplot2::labs(x = NULL, y = NULL) +
    ggplot2::theme_bw() +
    ggplot2::theme(panel.spacing = grid::unit(14, "pt"))
}

ranking_summary <- function(curve) {
  known <- max(curve$hits)
  others <- max(curve$misses)
  found <- diff(c(0, curve$hits))
  data.frame(
    auroc = sum(diff(c(0, curve$misses)) * (curve$hits - found / 2)) / (known * others),
    average_precision = sum(found * curve$hits / (curve$hits + curve$misses)) / known,
    prevalence = known / (known + others), known = known, pairs = known + others
  )
}

# The numbers of known and of other pairs at or above each distinct score, from the top.
ranking_curve <- function(x, truth, directed, region) {
  scored <- if (is.numeric(x) && is.null(dim(x))) {
    if (length(truth) != length(x) || !all(truth %in% 0:1)) {
      abort("{.arg truth} must hold TRUE or FALSE for each of the {length(x)} scores in {.arg x}.")
    }
    list(score = x, known = truth == 1)
  } else {
    scored_pairs(x, truth, check_flag(directed, "directed"), region)
  }
  if (anyNA(scored$score)) {
    abort("{.arg x} has missing scores.")
  }
  if (all(scored$known) || !any(scored$known)) {
    abort("{.arg truth} must hold some of the ranked pairs, but not all of them.")
  }
  sorted <- order(-scored$score)
  last <- !duplicated(scored$score[sorted], fromLast = TRUE)
  hits <- as.numeric(cumsum(scored$known[sorted])[last])
  list(hits = hits, misses = which(last) - hits)
}

scored_pairs <- function(x, truth, directed, region) {
  named <- as_arc_list(truth, "truth")$nodes
  unmeasured <- if (inherits(x, "pdabc_network")) intersect(list_unmeasured_targets(x), named)
  scores <- score_matrix(x, unmeasured)
  protein <- if (inherits(x, "pdabc_dynamics")) x$courses$protein else colnames(scores)
  layout <- if (inherits(x, "pdabc_dynamics")) x$courses$layout
  if (any(named %in% names(layout$groups))) {
    members <- layout$groups[layout$groups %in% protein]
    scores <- protein_scores(scores, protein, region)[members, members]
    dimnames(scores) <- list(names(members), names(members))
    protein <- members
  } else if (!is.null(region)) {
    abort("{.arg region} needs nodes that are regions, and a {.arg truth} that names proteins.")
  }
  known <- as_adjacency(truth, colnames(scores), "truth") == 1
  counted <- outer(protein, protein, `!=`)
  counted[, colnames(scores) %in% unmeasured] <- FALSE
  if (!directed) {
    scores <- pmax(scores, t(scores))
    known <- known | t(known)
    counted <- (counted | t(counted)) & upper.tri(counted)
  }
  list(score = scores[counted], known = known[counted])
}

score_matrix <- function(x, unmeasured = NULL) {
  if (is.matrix(x) && is.numeric(x) && nrow(x) == ncol(x) && !is.null(colnames(x))) {
    if (is.null(rownames(x))) rownames(x) <- colnames(x)
    return(x[check_known(colnames(x), rownames(x), "x", "row"), ])
  }
  check_network_object(x, "x")
  nodes <- c(x$nodes, unmeasured)
  pairs <- x$pairs[x$pairs$from %in% nodes, ]
  scores <- node_matrix(0, nodes)
  # A pair that is listed one way only leaves the rest of its support to the other.
  scores[cbind(pairs$to, pairs$from)] <- pairs$strength * (1 - pairs$direction)
  scores[cbind(pairs$from, pairs$to)] <- pairs$strength * pairs$direction
  scores
}

protein_scores <- function(scores, protein, region) {
  if (!is.null(region)) {
    inside <- colnames(scores) == region_node(protein, check_count(region, "region"))
    if (!any(inside)) {
      abort("{.arg x} has no nodes in region {region}.")
    }
    scores[!outer(inside, inside, `&`)] <- 0
  }
  tapply(scores, list(protein[row(scores)], protein[col(scores)]), max)
}
