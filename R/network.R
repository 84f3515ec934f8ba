# The result of every network learner, as plain R data.
#
# `pairs` has one row per ordered pair with any support, and at least the columns
#   from, to   node names; `from` may also be an unmeasured target, which is not in `nodes`
#   strength   support for the link, from 0 to 1
#   direction  how far the data favour this way, from 0 to 1
#   resolved   whether the data identify the direction
#   sign       1 for activation, -1 for inhibition, 0 or NA if neither is known
#   selected   whether the arc is in the network
# A learner may add columns, which tables and exports keep, and further parts through `...`.
# `notes` are sentences that print() shows: what was chosen and what was assumed.
new_network <- function(nodes, pairs, method, settings, seed, notes = character(), ...,
                        class = character()) {
  pairs <- table_rows(pairs, order(-pairs$strength, -pairs$direction))
  parts <- list(
    nodes = nodes, pairs = pairs, method = method, settings = settings, seed = seed, notes = notes,
    ...
  )
  new_result(parts, "pdabc_network", class)
}

check_network_object <- function(x, name) {
  if (!inherits(x, "pdabc_network")) {
    abort(
      "{.arg {name}} must be one network, such as {.fn pdabc} returns.",
      if (is.list(x) && length(x) > 0 && inherits(x[[1]], "pdabc_network")) {
        "It is a list of networks: take one with {.code [[1]]}, or each with {.fn lapply}."
      }
    )
  }
  check_result_format(x, name, "pdabc_network")
}

#' A learned network
#'
#' Every learner in the package returns a `pdabc_network`: a list of plain R data that survives
#' [saveRDS()]. Among its parts are `nodes`, `method`, `settings`, `seed` and `format`, the version
#' of its layout. A network in a later format than the package knows is refused.
#'
#' @param x,object A network, such as [pdabc()] returns.
#' @param all `TRUE` for every ordered pair of nodes, `FALSE` for the network's arcs.
#' @param feedback `TRUE` to include the arcs that close a loop.
#' @param n The number of arcs to print.
#' @param row.names,optional,... Not used.
#' @return `as.data.frame()` gives one row per arc, strongest first:
#'
#' | Column | Meaning |
#' |---|---|
#' | `from`, `to` | Node names. |
#' | `strength` | Support for a link between the two, from 0 to 1: see [pdabc_methods]. |
#' | `direction` | How far the data favour `from` to `to` over the reverse, from 0 to 1. |
#' | `resolved` | Whether the direction is earned: in a fit, from a `direction` of 0.85. |
#' | `sign` | 1 for activation, -1 for inhibition, 0 or `NA` if neither is known. |
#' | `evidence` | What a resolved direction rests on: `"intervention"`, `"prior"` or `"pattern"`. |
#' | `agent` | The agent whose response resolved the arc, or `NA`. |
#' | `feedback` | Whether the arc closes a loop. One arc of each loop is marked. |
#' | `effect`, `lower`, `upper` | A standardised slope and its 95% interval: see [link_effects()]. |
#' | `selected` | With `all = TRUE`: whether the arc is in the network. |
#'
#' Under the default method of [pdabc()], `direction` is no share or probability. It is at least
#' 0.85 for a resolved arc. For an unresolved link it is at most 0.8, and only says which way the
#' data lean. Under the other methods it is the share of the link's support that points this way.
#'
#' A target with `measured = FALSE` is a node with outgoing arcs in this table, in figures and in
#' exports. It is not in `x$nodes` or `as.matrix()`, which keep to the measured markers.
#'
#' Networks from time courses have columns of their own in place of `evidence` to `upper`. For a
#' list of fits from `by`, the table begins with the column `group`.
#'
#' `as.matrix()` gives the named 0/1 adjacency matrix, rows being `from`; an unresolved arc stands
#' in it as it does in the table. Without its feedback arcs, a fit's matrix has no cycle, except
#' under `"published"`. `summary()` gives a list with
#' `arcs`, the table above, and `nodes`, which counts each node's resolved arcs in and out and its
#' unresolved links. It prints with all the arcs and the settings.
#' @seealso [plot.pdabc_network()], [compare_networks()], [write_network()], [convert_network]
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' fit
#' summary(fit)
#' head(as.data.frame(fit, all = TRUE))
#' as.matrix(fit)
#' @name pdabc_network
NULL

#' @rdname pdabc_network
#' @export
as.data.frame.pdabc_network <- function(x,
                                        row.names = NULL, # nolint: object_name_linter.
                                        optional = FALSE, ..., all = FALSE) {
  check_network_object(x, "x")
  leading <- c("from", "to", "strength", "direction", "resolved", "sign")
  table <- if (check_flag(all, "all")) {
    every_ordered_pair(x)
  } else {
    x$pairs[x$pairs$selected, names(x$pairs) != "selected", drop = FALSE]
  }
  rownames(table) <- NULL
  table[union(leading, names(table))]
}

# Strength belongs to the link, so a pair that is listed only the other way round shares it.
every_ordered_pair <- function(x) {
  nodes <- c(x$nodes, list_unmeasured_nodes(x, x$pairs))
  listed <- matrix(NA_integer_, length(nodes), length(nodes))
  listed[cbind(match(x$pairs$from, nodes), match(x$pairs$to, nodes))] <- seq_len(nrow(x$pairs))
  is_possible <- row(listed) != col(listed) & col(listed) <= length(x$nodes)
  absent <- which(is.na(listed) & is_possible, arr.ind = TRUE)
  opposite <- t(listed)[absent]
  rows <- c(seq_len(nrow(x$pairs)), rep(NA, nrow(absent)))
  table <- lapply(x$pairs, `[`, rows)
  added <- is.na(rows)
  table$from[added] <- nodes[absent[, 1]]
  table$to[added] <- nodes[absent[, 2]]
  table$strength[added] <- ifelse(is.na(opposite), 0, x$pairs$strength[opposite])
  table$direction[added] <- ifelse(is.na(opposite), 0, 1 - x$pairs$direction[opposite])
  table$resolved[added] <- FALSE
  table$selected[added] <- FALSE
  if (!is.null(table[["evidence"]])) {
    table$evidence[added] <- "none"
    table$feedback[added] <- FALSE
  }
  list2DF(lapply(table, `[`, order(-table$strength, -table$direction)))
}

#' @rdname pdabc_network
#' @export
as.matrix.pdabc_network <- function(x, feedback = FALSE, ...) {
  adjacency <- as_adjacency(x, name = "x")
  closing <- x$pairs[["feedback"]] & !check_flag(feedback, "feedback") & x$pairs$from %in% x$nodes
  adjacency[cbind(x$pairs$from, x$pairs$to)[which(closing), , drop = FALSE]] <- 0L
  adjacency
}

# The arcs to show: an unresolved link that is listed in both orders appears once.
network_links <- function(x) {
  arcs <- as.data.frame(x)
  link <- link_keys(arcs, list_graph_nodes(x))
  arcs$resolved <- arcs$resolved %in% TRUE
  link[arcs$resolved] <- NA
  arcs[!duplicated(link, incomparables = NA), , drop = FALSE]
}

arc_effects <- function(sign) {
  effects <- c("activation", "inhibition", "unsigned")
  factor(effects[match(sign(sign), c(1, -1), nomatch = 3)], effects)
}
