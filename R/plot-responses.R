#' Draw responses and dose-response curves
#'
#' * The result of [condition_effects()] is drawn as a `"heatmap"` of treatments by markers, with a
#'   panel for each context and group. A dot marks a significant response, and a ring one of the
#'   agent's declared target. Of a large table, the 80 treatments and 60 markers that respond most
#'   are drawn. A label of over 30 characters loses its middle.
#' * With `type = "curves"`, its shifts are drawn over the doses, with their 95% intervals.
#' * The result of [fit_dose_response()] is drawn as those shifts, with the fitted curve and the
#'   EC50 of each marker that responds.
#'
#' Curves have a panel for each agent and marker, up to the 24 that respond most. Take rows of the
#' table to choose others.
#'
#' @param x A data frame from one of those two functions, or some of its rows.
#' @param type One string: `"heatmap"` or `"curves"`.
#' @param ... Not used.
#' @return A ggplot.
#' @examples
#' sim <- simulate_signalling(markers = 6, cells = 200, doses = 10^(-2:2), seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets, dose = "dose", seed = 1)
#' plot(condition_effects(fit))
#' plot(condition_effects(fit), type = "curves")
#' plot(subset(fit_dose_response(fit), is_responsive))
#' @name plot_responses
NULL

#' @rdname plot_responses
#' @export
plot.pdabc_condition_effects <- function(x, type = c("heatmap", "curves"), ...) {
  if (check_choice(type, "type") == "heatmap") {
    return(draw_response_heatmap(x))
  }
  points <- select_dose_points(x)
  draw_dose_points(points) +
    ggplot2::geom_line(data = points[points$key %in% points$key[duplicated(points$key)], ])
}

#' @rdname plot_responses
#' @export
plot.pdabc_dose_response <- function(x, ...) {
  effects <- attr(x, "effects")
  if (is.null(effects)) {
    abort("{.arg x} has lost its shifts. Take rows of it with {.fn subset} or {.code [}.")
  }
  contexts <- find_context_columns(effects)
  keys <- c(intersect("group", names(effects)), "agent", "reference", contexts, "marker")
  check_columns(x, c(keys, "max_shift", "hill", "ec50"), "x")
  make_keys <- function(table) do.call(paste, c(unname(as.list(table)[keys]), sep = "\r"))
  points <- select_dose_points(effects[make_keys(effects) %in% make_keys(x), ])
  series <- points[!duplicated(points$key), ]
  parameters <- c("max_shift", "hill", "ec50")
  series[parameters] <- as.list(x[match(make_keys(series), make_keys(x)), ])[parameters]
  series$min_dose <- tapply(points$dose, points$key, min)[as.character(series$key)]
  series$max_dose <- tapply(points$dose, points$key, max)[as.character(series$key)]
  series <- series[!is.na(series$ec50), ]

  fractions <- seq(0, 1, length.out = 50)
  curves <- series[rep(seq_len(nrow(series)), each = length(fractions)), ]
  curves$dose <- c(curves$min_dose * (curves$max_dose / curves$min_dose)^fractions)
  curves$shift <- curves$max_shift * stats::plogis(curves$hill * log(curves$dose / curves$ec50))
  midpoints <- series[series$ec50 >= series$min_dose & series$ec50 <= series$max_dose, ]
  draw_dose_points(points, "A dotted line marks an EC50 that lies within the doses.") +
    ggplot2::geom_line(data = curves) +
    ggplot2::geom_vline(
      column_aes(xintercept = "ec50", colour = "series"), midpoints,
      linetype = "dotted", show.legend = FALSE
    )
}

effect_column_names <- c(
  "group", "condition", "marker", "shift", "p_adjusted", "kind", "reference", "lower", "upper",
  "agent", "dose"
)

# The further columns that tell the rows of `effects` apart. Subsetting drops attributes, so they
# are found from the values.
find_context_columns <- function(effects) {
  keys <- intersect(c("group", "condition", "dose"), names(effects))
  contexts <- character()
  for (column in setdiff(names(effects), effect_column_names)) {
    codes <- group_codes(.subset(effects, c(keys, contexts)))
    if (!anyDuplicated(group_codes(list(codes, effects$marker)))) break
    if (!adds_no_groups(effects[[column]], codes)) contexts <- c(contexts, column)
  }
  contexts
}

# A number means nothing without the name of its `column`.
format_labels <- function(labels, column) {
  if (is.numeric(labels)) paste(column, signif(labels, 3)) else as.character(labels)
}

# The label `columns` of `table` as one factor, in the order of their values.
join_labels <- function(table, columns) {
  factors <- lapply(columns, function(column) {
    labels <- table[[column]]
    distinct <- if (is.character(labels)) unique(labels) else sort(unique(labels), na.last = TRUE)
    factor(match(labels, distinct), labels = make.unique(paste(format_labels(distinct, column))))
  })
  if (length(factors) > 0) combine_factors(factors, ", ") else gl(1, nrow(table), labels = "")
}

# Whether each row of `effects` is in one of the `count` `groups` that respond most.
is_among_strongest <- function(effects, groups, count) {
  sizes <- pmax(abs(effects$shift), 0, na.rm = TRUE)
  is_called <- !effects$kind %in% c("none", NA)
  ranked <- unique(groups[order(!is_called, -sizes)])
  groups %in% utils::head(ranked, count)
}

is_in_heatmap <- function(effects, treatments, panels) {
  is_among_strongest(effects, treatments, 80) & is_among_strongest(effects, effects$marker, 60) &
    is_among_strongest(effects, panels, 36)
}

draw_response_heatmap <- function(effects) {
  check_columns(effects, c("condition", "marker", "shift", "kind"), "x")
  panel_columns <- c(intersect("group", names(effects)), find_context_columns(effects))
  tiles <- data.frame(
    marker = factor(effects$marker, unique(effects$marker)), shift = effects$shift,
    kind = effects$kind, panel = join_labels(effects, panel_columns),
    treatment = label_heatmap_rows(effects)
  )
  if (anyDuplicated(group_codes(tiles[c("panel", "treatment", "marker")]))) {
    abort("{.arg x} has several shifts for one tile. Keep its columns of doses and contexts.")
  }
  is_shown <- is_in_heatmap(tiles, tiles$treatment, tiles$panel)
  tiles <- droplevels(tiles[is_shown, ])
  calls <- tiles[!tiles$kind %in% c("none", NA), ]
  calls$mark <- ifelse(calls$kind == "target", "declared target", "responds (FDR 0.05)")
  column_count <- min(nlevels(tiles$panel), max(1, 80 %/% nlevels(tiles$marker)))
  tile_counts <- c(
    nlevels(tiles$marker) * column_count,
    (nlevels(tiles$treatment) + 2) * ceiling(nlevels(tiles$panel) / column_count)
  )
  font_sizes <- pmin(9, 420 / tile_counts)
  row_label_width <- min(max(nchar(levels(tiles$treatment), "width")), max_label_chars)
  ggplot2::ggplot(tiles, column_aes(x = "marker", y = "treatment")) +
    ggplot2::geom_tile(column_aes(fill = "shift")) +
    (if (nrow(calls) > 0) {
      list(
        ggplot2::geom_point(column_aes(shape = "mark"), calls, size = min(font_sizes) / 5),
        ggplot2::scale_shape_manual(
          NULL,
          values = c(`declared target` = 1, `responds (FDR 0.05)` = 20)
        )
      )
    }) +
    (if (length(panel_columns) > 0) {
      labeller <- make_panel_labeller(column_count, figure_width_chars - row_label_width)
      ggplot2::facet_wrap("panel", ncol = column_count, labeller = labeller)
    }) +
    ggplot2::scale_fill_gradientn(
      "Shift (SD)",
      colours = shift_fills, na.value = "grey80", guide = ggplot2::guide_colourbar(barwidth = 8),
      limits = c(-1, 1) * max(abs(tiles$shift), 0.5, na.rm = TRUE)
    ) +
    ggplot2::scale_x_discrete(NULL, labels = shorten_labels, expand = c(0, 0)) +
    ggplot2::scale_y_discrete(
      NULL,
      limits = rev(levels(tiles$treatment)), labels = shorten_labels, expand = c(0, 0)
    ) +
    ggplot2::labs(caption = if (!all(is_shown)) "Only the rows and columns that respond most.") +
    heatmap_theme(font_sizes) +
    # Long row labels leave the panels too narrow for a legend that is centred on them.
    ggplot2::theme(legend.justification = "right")
}

# The condition, with its dose if it has several. Groups may differ in their per-cell doses.
label_heatmap_rows <- function(effects) {
  conditions <- as.character(effects$condition)
  doses <- effects[["dose"]] %||% rep(NA_real_, nrow(effects))
  is_series <- conditions %in% conditions[duplicated(conditions) & !duplicated(
    group_codes(list(conditions, doses))
  )]
  labels <- ifelse(is_series, paste(conditions, "at", signif(doses, 4)), conditions)
  factor(labels, unique(labels[order(match(conditions, conditions), doses)]))
}

# The rows of `effects` in a series of positive doses, with its `key`, its `panel`, and the `series`
# that sets its colour.
select_dose_points <- function(effects) {
  columns <- c("condition", "marker", "shift", "lower", "upper", "kind", "agent", "reference")
  check_columns(effects, c(columns, "dose"), "x")
  contexts <- c(intersect("group", names(effects)), find_context_columns(effects))
  points <- as.data.frame(effects)[which(effects$dose > 0 & !is.na(effects$shift)), ]
  if (nrow(points) == 0) {
    abort("{.arg x} has no shift at a positive dose.", "Name {.arg dose} in {.fn pdabc}.")
  }
  has_one_control <- nrow(points) == 1 || adds_no_groups(points$reference, points$agent)
  series <- join_labels(points, c(contexts, if (!has_one_control) "reference"))
  panel <- join_labels(points, c("agent", "marker"))
  points[c("key", "series", "panel")] <- list(group_codes(list(panel, series)), series, panel)
  structure(points[is_among_strongest(points, panel, 24), ], panel_count = nlevels(panel))
}

draw_dose_points <- function(points, remark = NULL) {
  series_count <- length(unique(points$series))
  shown_count <- length(unique(points$panel))
  caption <- c(
    if (attr(points, "panel_count") > shown_count) {
      sprintf("The %d of %d panels that respond most.", shown_count, attr(points, "panel_count"))
    },
    remark
  )
  colours <- if (series_count <= 8) {
    series_colours
  } else {
    grDevices::hcl.colors(series_count, "Dark 3")
  }
  ggplot2::ggplot(points, column_aes(x = "dose", y = "shift", colour = "series", group = "key")) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey70") +
    ggplot2::geom_linerange(column_aes(ymin = "lower", ymax = "upper"), alpha = 0.6) +
    ggplot2::geom_point(size = 1.2) +
    ggplot2::facet_wrap("panel", scales = "free_x", labeller = make_panel_labeller(max_lines = 2)) +
    ggplot2::scale_x_log10("Dose", n.breaks = 4, labels = function(doses) paste(signif(doses, 2))) +
    ggplot2::scale_colour_manual(
      NULL,
      values = colours, labels = wrap_labels,
      guide = if (series_count > 1) make_wrapped_legend(points$series) else "none"
    ) +
    ggplot2::labs(
      y = "Shift (SD), with 95% interval",
      caption = if (length(caption) > 0) paste(caption, collapse = " ")
    ) +
    panel_theme()
}
