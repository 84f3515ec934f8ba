# How a network looks, in plots, files and the report alike. The colours are Okabe and Ito's, which
# colour-blind readers can tell apart. The rows are in the order that figure_arcs() counts on.
arc_styles <- data.frame(
  kind = c(
    "activates", "inhibits", "acts on, sign unknown",
    "activates, closing a loop", "inhibits, closing a loop", "acts on, closing a loop",
    "positive, direction unknown", "negative, direction unknown", "linked, direction unknown"
  ),
  colour = c(rep(c("#0072B2", "#D55E00", "#555555"), 2), "#7DB9E0", "#F0AE73", "#A6A6A6"),
  linetype = rep(c("solid", "31", "solid"), each = 3),
  head = c(rep(c("arrow", "bar", "open"), 2), rep("none", 3))
)

series_colours <- unname(grDevices::palette.colors()[c(6, 7, 4, 2, 8, 3, 1, 9)])

perturbation_fills <- c(
  none = "#FFFFFF", inhibited = "#F6C9A8", activated = "#BFE0F5", perturbed = "#F7F1A0",
  unmeasured = "#CCCCCC"
)

perturbation_words <- c(
  inhibited = "inhibited", activated = "activated", perturbed = "both ways, or way unknown",
  unmeasured = "not measured"
)

# For a fall, no change and a rise. They are light enough for black labels, and unlike any arc's.
shift_fills <- c("#B58AD0", "#FFFFFF", "#5FBF73")

# The links of a network with their `feedback`, `kind` and `size`. That is the absolute effect if
# `by_effect`, and else the strength.
figure_arcs <- function(x, by_effect = has_effects(x)) {
  arcs <- network_links(x)
  resolved <- which(arcs$resolved)
  # As in a fit, an inhibition is the likeliest feedback.
  weight <- arcs$strength + c(2, 0, 1)[arc_effects(arcs$sign)]
  feedback <- arcs[["feedback"]][resolved] %||% closes_loop(
    match(arcs$from[resolved], x$nodes), match(arcs$to[resolved], x$nodes), weight[resolved]
  )
  arcs$feedback <- seq_len(nrow(arcs)) %in% resolved[feedback]
  style <- as.integer(arc_effects(arcs$sign)) + 3 * ifelse(arcs$resolved, arcs$feedback, 2)
  arcs$kind <- arc_styles$kind[style]
  arcs$size <- if (by_effect) pmax(abs(arcs[["effect"]]), 0, na.rm = TRUE) else arcs$strength
  arcs
}

# A network without arcs counts, so that it does not decide the widths of those beside it.
has_effects <- function(x) {
  effects <- as.data.frame(x)[["effect"]]
  !is.null(effects) && (length(effects) == 0 || !all(is.na(effects)))
}

# The `nodes` and `arcs` of a list of networks, and what the arcs' size is. If the list has names,
# they are the column `panel`.
network_figure <- function(fits) {
  by_effect <- all(vapply(fits, has_effects, NA))
  arcs <- lapply(fits, figure_arcs, by_effect)
  nodes <- lapply(fits, function(fit) tabulate_nodes(list(fit))[c("name", "fill")])
  list(
    nodes = stack_panels(nodes), arcs = stack_panels(arcs),
    size_title = if (by_effect) "Size of effect" else "Strength"
  )
}

# One table from a list of them. A column that some lack is NA there.
stack_panels <- function(tables) {
  columns <- unique(unlist(lapply(tables, names)))
  table <- do.call(rbind, lapply(unname(tables), function(table) {
    table[setdiff(columns, names(table))] <- list(rep(NA, nrow(table)))
    table[columns]
  }))
  if (!is.null(names(tables))) {
    table$panel <- factor(rep(names(tables), vapply(tables, nrow, 0L)), names(tables))
  }
  rownames(table) <- NULL
  table
}

# Figures and files take a list of networks, with distinct names unless it stands for a single one.
as_fit_list <- function(x) {
  if (inherits(x, "pdabc_network")) {
    return(list(x))
  }
  if (length(x) == 0) {
    abort("{.arg x} is an empty list. It must hold networks, such as {.fn pdabc} returns.")
  }
  lapply(x, check_network_object, "x")
  labels <- names(x) %||% character(length(x))
  unnamed <- is.na(labels) | labels == ""
  stats::setNames(unclass(x), make.unique(enc2utf8(replace(labels, unnamed, which(unnamed))), " "))
}

# The same table for each of some panels.
repeat_panels <- function(table, panels) {
  stack_panels(stats::setNames(rep(list(table), length(panels)), panels))
}
