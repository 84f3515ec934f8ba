#' Draw the effects of links
#'
#' Draws the result of [link_effects()] in one of three ways.
#'
#' * `"heatmap"` shows what differs. It has a row for each link that differs in some condition or
#'   donor, up to the 25 that differ most, or for the 25 that vary most if none does. Colour is the
#'   distance from the link's median effect, and a tile that `differs` states its effect.
#' * `"forest"` has a panel for each link and a row for each donor or condition.
#' * `"network"` has the links that are active in each, side by side on one layout. The table holds
#'   no directions, so no link has a head.
#'
#' @param x A data frame from [link_effects()], or some of its rows.
#' @param type One string: `"heatmap"`, `"forest"` or `"network"`. `NULL` draws a forest for donors,
#'   or if `from` or `to` chooses links. Otherwise it draws up to four conditions as networks, and
#'   more as a heat map.
#' @param from,to Optional names of markers: draw only the links of one marker, or the link between
#'   two, whichever way it points. Without them, a forest has the first twelve links.
#' @inheritParams plot.pdabc_network
#' @return A ggplot.
#' @examples
#' sim <- simulate_signalling(markers = 8, seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets, seed = 1)
#' plot(link_effects(fit, by = "condition"), type = "forest")
#' plot(link_effects(fit, by = "condition"), type = "heatmap")
#' @name plot_effects
NULL

#' @rdname plot_effects
#' @export
plot.pdabc_link_effects <- function(x, type = NULL, from = NULL, to = NULL, layout = "auto", ...) {
  unit <- if ("donor" %in% names(x)) "donor" else "condition"
  check_columns(x, c("from", "to", unit, "effect", "lower", "upper", "active"), "x")
  is_forest <- unit == "donor" || length(c(from, to)) > 0
  has_few_units <- length(unique(x[[unit]])) <= 4
  type <- type %||% if (is_forest) "forest" else if (has_few_units) "network" else "heatmap"
  type <- check_choice(type, "type", c("forest", "network", "heatmap"))
  links <- links_of_markers(as.data.frame(x), list(from = from, to = to))
  links$unit <- as.character(links[[unit]])
  if (type == "network") {
    return(draw_active_links(links, layout))
  }
  is_two_way <- !is.na(match_arcs(list(from = links$to, to = links$from), links))
  links$panel <- ifelse(is_two_way, paste(links$from, "to", links$to), link_names(links))
  if (type == "heatmap") {
    return(draw_effect_heatmap(links, unit))
  }
  count <- length(unique(links$panel))
  most <- if (length(c(from, to)) > 0) count else 12
  links <- links[links$panel %in% utils::head(unique(links$panel), most), ]
  links[c("row", "estimate", "mark")] <- links[c("unit", "effect", "active")]
  draw_forest(links, c("active", "not shown to be active")) + ggplot2::labs(
    x = "Effect (standardised slope), with 95% interval",
    caption = if (count > most) sprintf("The first %d of %d links.", most, count)
  )
}

links_of_markers <- function(links, ends) {
  markers <- union(links$from, links$to)
  for (name in names(Filter(Negate(is.null), ends))) {
    wanted <- check_known(as.character(ends[[name]]), markers, name, "linked marker")
    links <- links[links$from %in% wanted | links$to %in% wanted, ]
  }
  if (nrow(links) == 0) {
    abort("There is no link between {.val {ends$from}} and {.val {ends$to}}.")
  }
  links
}

# `links` has each link's name in `panel`. `unit` is "condition" or "donor".
draw_effect_heatmap <- function(links, unit, max_links = 25, max_units = 40) {
  check_columns(links, "differs", "x")
  links$unit <- factor(links$unit, unique(links$unit))
  links <- links[!is.na(links$effect), ]
  if (nrow(links) == 0) {
    abort("{.arg x} has no effect to draw: all are missing.")
  }
  medians <- stats::ave(links$effect, links$panel, FUN = stats::median)
  links$deviation <- links$effect - medians
  links$row <- sprintf("%s (%.2f)", shorten_labels(links$panel), hundredths(medians))
  links$differs <- links$differs %in% TRUE
  ranked <- links[order(!links$differs, -abs(links$deviation)), ]
  differing <- unique(ranked$row[ranked$differs])
  rows <- utils::head(if (length(differing) > 0) differing else unique(ranked$row), max_links)
  units <- utils::head(unique(ranked$unit), max_units)
  tiles <- links[links$row %in% rows & links$unit %in% units, ]
  tiles$label <- ifelse(tiles$differs, sprintf("%.2f", hundredths(tiles$effect)), "")
  link_count <- length(unique(links$row))
  caption <- c(
    sprintf("Links that differ between %ss: %d of %d.", unit, length(differing), link_count),
    if (length(differing) > 0) "A number is the effect where it differs.",
    if (length(differing) > max_links) sprintf("The %d that differ most are drawn.", max_links),
    if (nlevels(links$unit) > max_units) sprintf("Only %d %ss are drawn.", max_units, unit)
  )
  ggplot2::ggplot(tiles, column_aes(x = "unit", y = "row")) +
    ggplot2::geom_tile(column_aes(fill = "deviation")) +
    ggplot2::geom_text(column_aes(label = "label"), size = min(2.8, 45 / length(units))) +
    ggplot2::scale_fill_gradientn(
      "Effect minus\nits median",
      colours = shift_fills, limits = c(-1, 1) * max(abs(tiles$deviation), 2 * least_effect)
    ) +
    ggplot2::scale_x_discrete(NULL, labels = shorten_labels, expand = c(0, 0)) +
    ggplot2::scale_y_discrete("Link (median effect)", limits = rev(rows), expand = c(0, 0)) +
    ggplot2::labs(caption = paste(strwrap(paste(caption, collapse = " "), 90), collapse = "\n")) +
    heatmap_theme(c(min(9, 300 / length(units)), 9)) +
    ggplot2::theme(legend.position = "right", plot.caption.position = "plot")
}

draw_active_links <- function(links, layout) {
  links$panel <- factor(links$unit, unique(links$unit))
  nodes <- repeat_panels(data.frame(name = union(links$from, links$to)), levels(links$panel))
  links <- links[links$active %in% TRUE, ]
  styles <- arc_styles[1:2, ]
  styles$kind <- c("positive", "negative")
  links$kind <- styles$kind[1 + (links$effect < 0)]
  links$resolved <- logical(nrow(links))
  links$size <- abs(links$effect)
  draw_network(nodes, links, styles, layout, "Size of effect") +
    ggplot2::labs(caption = "Each panel has the links that are active in it, without directions.")
}

# `table` has a `panel`, `row`, `estimate` and `mark` (TRUE: a solid dot), and may have `lower` and
# `upper`. `marks` says what solid and hollow dots mean.
draw_forest <- function(table, marks) {
  table$panel <- factor(table$panel, levels(table$panel) %||% unique(table$panel))
  table$row <- factor(table$row, rev(unique(table$row)))
  table$mark <- factor(table$mark %in% TRUE, c(TRUE, FALSE), marks)
  table <- table[!is.na(table$estimate), ]
  if (nrow(table) == 0) {
    abort("{.arg x} has no effect to draw: all are missing.")
  }
  bounded <- table[!is.na(table[["lower"]] + table[["upper"]]), ]
  rows <- nlevels(table$row)
  columns <- if (rows > 12) 6
  ticks <- if (nlevels(table$panel) > 2) 3 else 5
  by_mark <- function(aesthetic, values) {
    ggplot2::scale_discrete_manual(aesthetic, name = NULL, values = stats::setNames(values, marks))
  }
  ggplot2::ggplot(table, column_aes(x = "estimate", y = "row", colour = "mark")) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey55", linetype = "dashed") +
    (if (nrow(bounded) > 0) {
      ggplot2::geom_linerange(column_aes(xmin = "lower", xmax = "upper"), bounded)
    }) +
    ggplot2::geom_point(column_aes(fill = "mark"), shape = 21, size = min(2, 50 / rows)) +
    ggplot2::facet_wrap("panel", ncol = columns, labeller = make_panel_labeller(columns)) +
    ggplot2::scale_x_continuous(breaks = function(limits) pretty(limits, ticks)) +
    ggplot2::scale_y_discrete(
      drop = FALSE, labels = function(labels) wrap_labels(labels, 50),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    by_mark("colour", c("#0072B2", "grey45")) +
    by_mark("fill", c("#0072B2", "white")) +
    ggplot2::labs(y = NULL) +
    panel_theme() +
    ggplot2::theme(axis.text.y = ggplot2::element_text(size = max(6, min(9, 280 / rows))))
}

panel_theme <- function() {
  ggplot2::theme_bw() + ggplot2::theme(
    panel.grid.minor = ggplot2::element_blank(), legend.position = "bottom",
    panel.grid.major = ggplot2::element_line(colour = "grey95"),
    panel.spacing.x = grid::unit(10, "pt"),
    strip.background = ggplot2::element_rect(fill = "grey95"),
    plot.caption = ggplot2::element_text(hjust = 0, colour = "grey30")
  )
}

# `font_sizes` are those of the labels of the columns and of the rows.
heatmap_theme <- function(font_sizes) {
  panel_theme() + ggplot2::theme(
    panel.grid.major = ggplot2::element_blank(), axis.ticks = ggplot2::element_blank(),
    panel.background = ggplot2::element_rect(fill = "grey80"),
    axis.text.x = ggplot2::element_text(size = font_sizes[1], angle = 90, hjust = 1, vjust = 0.5),
    axis.text.y = ggplot2::element_text(size = font_sizes[2])
  )
}
