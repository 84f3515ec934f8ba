#' Draw a network
#'
#' `plot()` draws a network, or a list of them from `by` side by side on one layout.
#'
#' * An arc whose direction is resolved points down, from cause to effect. Activation is blue with
#'   an arrowhead, inhibition is vermilion with a bar, and an unknown sign is grey with a hollow
#'   head.
#' * A link whose direction is unresolved is a paler line with no head. It has no say in which node
#'   lies higher, so do not read it as part of a cascade.
#' * An arc that closes a feedback loop is dashed. In a network from a time course, a weak arc
#'   of each loop is drawn so.
#' * Width is the size of the effect, or the strength if the network has no effects.
#' * The targets of interventions are shaded, unless a `response` colours the nodes. A target that
#'   was not measured is grey.
#'
#' Labels take the largest size that the layout has room for, so give a large network a large page.
#' A network of over 30 nodes is drawn without those that have no link, and the caption counts them.
#' If over 500 remain, the 60 on the strongest links are drawn. `nodes` chooses others. The limits
#' are 2,000 nodes, 20,000 arcs and 100 panels of a `response`. A link that is drawn for one group
#' and not for another is no evidence of a difference: [differential_network()] tests that.
#'
#' `plot_comparison()` draws the arcs of two networks together, as [compare_networks()] counts them:
#' each with its direction, resolved or not. A reversed arc points the way it was learned.
#'
#' @param x A network, such as [pdabc()] returns, or the list of them that `by` gives.
#' @param layout `"force"` lets linked nodes attract each other (Kamada and Kawai's springs).
#'   `"layered"` also puts the cause of each resolved arc above its effect. `"auto"` is layered for
#'   up to 80 nodes and 250 arcs. To draw several figures alike, give a network whose layout to use,
#'   or a numeric matrix of x and y with a named row for each node.
#' @param nodes Optional character vector: draw only these nodes and the arcs among them.
#' @param response Optional data frame with the columns `condition`, `marker` and `shift`, as
#'   [condition_effects()] and `predict()` give them, or some of its rows. The network is drawn once
#'   for each condition, with its nodes coloured by their shift. For a list of networks it also
#'   needs the column `group`.
#' @param ... Not used.
#' @inheritParams compare_networks
#' @return A ggplot, to print, add titles to, or save with [ggplot2::ggsave()].
#' @seealso [plot_strength()], [plot_arc()], [plot_convergence()], [plot_effects],
#'   [plot.pdabc_differences()]
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' plot(fit)
#' plot(fit, response = subset(condition_effects(fit), condition == "cd3cd28+u0126"))
#' plot_comparison(fit, sachs_network)
#' @export
plot.pdabc_network <- function(x, layout = "auto", nodes = NULL, response = NULL, ...) {
  fits <- as_fit_list(x)
  if (!is.null(response)) {
    return(draw_response(fits, layout, nodes, response))
  }
  draw_figure(part_of_figure(network_figure(fits), nodes), layout) + ggplot2::scale_fill_manual(
    "Target",
    values = perturbation_fills, breaks = names(perturbation_words), labels = perturbation_words,
    na.value = perturbation_fills[["none"]],
    guide = ggplot2::guide_legend(order = 10, direction = "vertical")
  )
}

#' @rdname plot.pdabc_network
#' @export
plot.pdabc_network_list <- plot.pdabc_network

max_complete_nodes <- 30

# The isolated `nodes` of a wide network, which its figure leaves out unless no node would remain.
list_omitted_nodes <- function(nodes, arcs) {
  is_wide <- length(nodes) > max_complete_nodes && nrow(arcs) > 0
  nodes[is_wide & !nodes %in% c(arcs$from, arcs$to)]
}

part_of_figure <- function(figure, nodes) {
  shown <- shown_nodes(figure$nodes$name, nodes)
  count <- length(unique(shown))
  omitted <- if (is.null(nodes)) list_omitted_nodes(unique(shown), figure$arcs)
  shown <- setdiff(shown, omitted)
  if (is.null(nodes) && length(shown) > 500) {
    arcs <- figure$arcs[order(-figure$arcs$strength, -figure$arcs$size), ]
    shown <- utils::head(unique(c(rbind(arcs$from, arcs$to), shown)), 60)
    figure$remark <- paste0(
      "The 60 of ", with_commas(count), " nodes on the strongest links. `nodes` chooses others."
    )
  }
  if (length(omitted) > 0) {
    figure$remark <- c(
      figure$remark, paste0("Not drawn: ", counted(length(omitted), "node"), " without a link.")
    )
  }
  figure$nodes <- figure$nodes[figure$nodes$name %in% shown, , drop = FALSE]
  figure$arcs <- figure$arcs[figure$arcs$from %in% shown & figure$arcs$to %in% shown, ]
  figure
}

draw_figure <- function(figure, layout, remark = NULL) {
  arcs <- figure$arcs
  caption <- if (nrow(arcs) == 0) {
    "There are no arcs."
  } else if (!any(arcs$resolved)) {
    "No direction is resolved, so a node's position says nothing of cause and effect."
  } else if (!all(arcs$resolved)) {
    "Only heads show cause and effect. A line with no head may run either way."
  }
  caption <- c(figure$remark, caption, remark)
  draw_network(figure$nodes, arcs, arc_styles, layout, figure$size_title) +
    ggplot2::labs(caption = if (length(caption) > 0) paste(caption, collapse = "\n"))
}

draw_response <- function(fits, layout, nodes, response) {
  is_list <- !is.null(names(fits))
  check_columns(response, c(if (is_list) "group", "condition", "marker", "shift"), "response")
  markers <- written_nodes(fits)
  check_known(as.character(response$marker), markers, "response", "marker")
  panels <- response_panels(response)
  if (length(unique(panels)) > 100) {
    abort("A figure can hold up to 100 conditions. Give fewer of the rows of {.arg response}.")
  }
  key <- function(panel, marker) paste(panel, match(marker, markers))
  keys <- key(panels, response$marker)
  if (anyDuplicated(keys) || !is.numeric(response$shift)) {
    abort("{.arg response} must have one numeric {.field shift} for each condition and marker.")
  }
  first <- which(!duplicated(panels))
  owners <- if (is_list) {
    check_known(as.character(response$group[first]), names(fits), "response", "group")
  } else {
    rep(1, length(first))
  }
  figure <- part_of_figure(network_figure(stats::setNames(fits[owners], panels[first])), nodes)
  row <- match(key(figure$nodes$panel, figure$nodes$name), keys)
  figure$nodes$fill <- response$shift[row]
  is_target <- row %in% which(response[["kind"]] == "target")
  is_unsure <- row %in% which(response[["lower"]] < 0 & response[["upper"]] > 0)
  figure$nodes$border <- ifelse(is_target, "heavy", ifelse(is_unsure, "dashed", "plain"))
  remark <- c(
    if (any(is_target)) "A heavy border marks a target.",
    if (any(is_unsure)) "A dashed border marks a shift whose interval includes zero.",
    if (anyNA(figure$nodes$fill)) "A grey node has no value."
  )
  title <- if (inherits(response, "pdabc_prediction")) "Predicted shift (SD)" else "Shift (SD)"
  draw_figure(figure, layout, remark) + ggplot2::scale_fill_gradientn(
    title,
    colours = shift_fills, na.value = "grey80",
    limits = c(-1, 1) * max(abs(figure$nodes$fill), 0.5, na.rm = TRUE),
    guide = ggplot2::guide_colourbar(
      order = 10, direction = "vertical", barwidth = 0.8, barheight = 3.5
    )
  )
}

# The group, the condition, and the other labels that vary within a condition, such as its dose.
response_panels <- function(response) {
  panels <- paste0(
    if (!is.null(response[["group"]])) paste0(response$group, ": "), response$condition
  )
  columns <- if (inherits(response, "pdabc_condition_effects")) {
    c("dose", find_context_columns(response))
  } else if (inherits(response, "pdabc_prediction")) {
    find_context_columns(response[!names(response) %in% c("basis", "agent")])
  }
  for (column in intersect(columns, names(response))) {
    labels <- response[[column]]
    if (!adds_no_groups(labels, panels)) {
      suffixes <- paste0(", ", format_labels(labels, column))
      panels <- paste0(panels, ifelse(is.na(labels), "", suffixes))
    }
  }
  panels
}

# A result that was subset may have lost what its figure needs.
check_columns <- function(table, columns, name) {
  if (!is.data.frame(table) || !all(columns %in% names(table)) || nrow(table) == 0) {
    abort("{.arg {name}} must be a data frame with rows, and the columns {.field {columns}}.")
  }
}

shown_nodes <- function(all, nodes) {
  if (is.null(nodes)) all else check_known(check_node_selection(nodes), all, "nodes", "node")
}

#' @rdname plot.pdabc_network
#' @export
plot_comparison <- function(learned, truth, layout = "auto", nodes = NULL) {
  both <- align_networks(learned, truth, nodes)
  missing <- both$truth$status == "missing"
  arcs <- data.frame(
    from = both$nodes[c(both$learned$from, both$truth$from[missing])],
    to = both$nodes[c(both$learned$to, both$truth$to[missing])],
    kind = c(both$learned$status, both$truth$status[missing])
  )
  arcs$resolved <- rep(TRUE, nrow(arcs))
  styles <- data.frame(
    kind = c("correct", "reversed", "extra", "missing"),
    colour = c("#0072B2", "#E69F00", "#D55E00", "#8C8C8C"),
    linetype = c("solid", "61", "11", "33"), head = c("arrow", "arrow", "arrow", "open")
  )
  counted <- sprintf("%s (%d)", styles$kind, table(factor(arcs$kind, styles$kind)))
  arcs$kind <- counted[match(arcs$kind, styles$kind)]
  styles$kind <- counted
  draw_network(data.frame(name = both$nodes), arcs, styles, layout)
}
