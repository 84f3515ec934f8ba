#' Draw the strength of every pair
#'
#' A heat map of the support for a link between each two nodes, including the pairs that stayed out
#' of the network. A dot marks each arc of the network, and is hollow if its direction is
#' unresolved.
#'
#' @param x A network, such as [pdabc()] returns.
#' @param nodes Optional character vector: the nodes to show, in this order.
#' @return A ggplot.
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' plot_strength(fit)
#' @export
plot_strength <- function(x, nodes = NULL) {
  check_network_object(x, "x")
  nodes <- shown_nodes(list_graph_nodes(x), nodes)
  markers <- intersect(nodes, x$nodes)
  if (length(nodes) > 1000) {
    abort("This figure can hold up to 1000 nodes. Choose some with {.arg nodes}.")
  }
  among <- x$pairs$from %in% nodes & x$pairs$to %in% nodes
  pairs <- every_ordered_pair(list(nodes = markers, pairs = x$pairs[among, , drop = FALSE]))
  pairs$mark <- ifelse(pairs$resolved %in% TRUE, "resolved", "unresolved")
  labels <- ifelse(nodes %in% markers, nodes, paste(nodes, "(not measured)"))
  cell_size <- min(28, 330 / length(nodes))
  dots <- list(
    ggplot2::geom_point(
      column_aes(shape = "mark"), pairs[pairs$selected, ],
      size = min(2.5, cell_size / 6), stroke = min(0.7, cell_size / 16)
    ),
    ggplot2::scale_shape_manual("Arc", values = c(resolved = 19, unresolved = 1))
  )
  ggplot2::ggplot(pairs, column_aes(x = "to", y = "from")) +
    ggplot2::geom_tile(column_aes(fill = "strength")) +
    (if (any(pairs$selected)) dots) +
    ggplot2::scale_x_discrete("To", limits = markers) +
    ggplot2::scale_y_discrete("From", limits = rev(nodes), labels = rev(labels)) +
    ggplot2::scale_fill_gradient("Strength", low = "white", high = "#2E93CF", limits = c(0, 1)) +
    tile_theme(length(nodes)) +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(),
      panel.background = ggplot2::element_rect(fill = "grey85"),
      legend.title = ggplot2::element_text(margin = ggplot2::margin(b = 4)),
      axis.text = ggplot2::element_text(size = min(10, 0.9 * cell_size), colour = "black")
    )
}

#' Draw the progress of the search
#'
#' One line for each colony: its best score after each iteration. Under `method = "pooled"` all
#' colonies score the same cells, and the scores are drawn as they are; if the best lines still
#' climb at the right, ask for more iterations in [colony_control()]. Under the other methods they
#' score different cells, so each line is drawn relative to the colony's own final score. A
#' consensus rests on many short searches, so its lines need not level off.
#'
#' @param x A fit from [pdabc()].
#' @return A ggplot.
#' @examples
#' fit <- pdabc(sachs, condition = "condition", method = "pooled", seed = 1)
#' plot_convergence(fit)
#' @export
plot_convergence <- function(x) {
  trace <- check_network_object(x, "x")[["trace"]]
  if (NROW(trace) == 0) {
    abort("This network, made by method {.val {x$method}}, holds no record of a search to draw.")
  }
  comparable <- identical(x$method, "pooled")
  if (!comparable) {
    trace$score <- trace$score - stats::ave(trace$score, trace$colony, FUN = max)
  }
  opacity <- max(0.25, 1 / sqrt(length(unique(trace$colony))))
  ggplot2::ggplot(trace, column_aes(x = "iteration", y = "score", group = "colony")) +
    ggplot2::geom_point(colour = "#0072B2", alpha = opacity, size = 0.9) +
    (if (anyDuplicated(trace$colony)) ggplot2::geom_line(colour = "#0072B2", alpha = opacity)) +
    ggplot2::scale_x_continuous(breaks = function(limits) unique(round(pretty(limits)))) +
    ggplot2::labs(
      x = "Iteration", y = if (comparable) "Best score" else "Best score, less the colony's final",
      caption = "One line for each colony."
    ) +
    ggplot2::theme_bw()
}
