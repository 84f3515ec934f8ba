#' Draw what a time-course model found
#'
#' `plot(fit)` draws the network itself, and [plot_ranking()] its ROC and precision-recall curves.
#' These are the other views.
#'
#' * `"adjacency"`: the coefficients of each lag, for nodes scaled to unit variance. A node's
#'   dependence on its own past is no arc, and is greyed out.
#' * `"kinetics"`: the courses of cause and effect, a panel per arc, with the critical time dashed
#'   and its interval shaded. Each node is centred and scaled.
#' * `"timeline"`: an arrow for each arc at its critical time. It is black if both nodes rise, red
#'   if both fall, green if only the cause rises, and blue if only the effect does.
#' * `"predictions"`: one-step forecasts against observations, for the model and for persistence.
#'   Without `newdata` these are the fitted courses, which flatter the model.
#' * `"courses"`: the same forecasts as lines over time, with the observations as points, in a panel
#'   for each protein.
#' * `"methods"`: the arcs of two fits in one network, coloured by which of them has each.
#'
#' @param x The result of [learn_dynamics()].
#' @param type One of the views above.
#' @param top For `"kinetics"`, `"timeline"` and `"methods"`: draw this many of the strongest arcs,
#'   called or not. `NULL` draws the called arcs: at most 6, 30 and all of them.
#' @param series For `"kinetics"` and `"courses"`: the name of the series to draw, or `NULL` for the
#'   first. For `"predictions"`: passed to [predict.pdabc_dynamics()].
#' @param other For `"methods"`: a second fit.
#' @param ... For `"predictions"` and `"courses"`: `newdata` and other arguments of
#'   [predict.pdabc_dynamics()].
#' @return A ggplot.
#' @examples
#' courses <- simulate_maps(proteins = 4, seed = 1)$courses
#' fit <- learn_dynamics(courses, seed = 1)
#' plot_dynamics(fit, "adjacency")
#' plot_dynamics(fit, "timeline")
#' plot_dynamics(fit, "courses", series = "S02")
#' cenr <- learn_dynamics(courses, method = "cenr", seed = 1)
#' plot_dynamics(fit, "methods", other = cenr, top = 8)
#' @export
plot_dynamics <- function(x,
                          type = c(
                            "adjacency", "kinetics", "timeline", "predictions", "methods", "courses"
                          ),
                          top = NULL, series = NULL, other = NULL, ...) {
  check_dynamics(x, "x")
  switch(check_choice(type, "type"),
    adjacency = plot_coefficients(x),
    kinetics = plot_kinetics(x$courses, arcs_to_draw(x, top, 6), series),
    timeline = plot_timeline(x, arcs_to_draw(x, top, 30)),
    predictions = plot_forecasts(stats::predict(x, series = series, ...)),
    methods = plot_two_methods(x, other, top),
    courses = plot_forecast_courses(x, stats::predict(x, ...), series)
  )
}

arcs_to_draw <- function(fit, top, most) {
  if (is.null(top)) {
    return(utils::head(fit$pairs[fit$pairs$selected, ], most))
  }
  utils::head(fit$pairs[fit$pairs$strength > 0, ], check_count(top, "top"))
}

refuse_no_arcs <- function(arcs) {
  if (nrow(arcs) == 0) {
    abort("No arc was called, so there is none to draw. Set {.arg top} to see the strongest.")
  }
}

time_title <- function(courses) {
  if (is.na(courses$unit)) "Time" else paste0("Time (", courses$unit, ")")
}

plot_coefficients <- function(fit) {
  spread <- column_moments(fit$courses$values)$sd
  scaled <- fit$coefficients * c(outer(spread, spread, `/`))
  cells <- as.data.frame.table(scaled, responseName = "value")
  cells$value[cells$from == cells$to] <- NA
  levels(cells$lag) <- paste("Lag", levels(cells$lag))
  ggplot2::ggplot(cells, column_aes(x = "to", y = "from", fill = "value")) +
    ggplot2::geom_raster() +
    ggplot2::facet_wrap("lag") +
    ggplot2::scale_y_discrete(limits = rev(fit$nodes)) +
    ggplot2::scale_fill_gradient2(
      "Coefficient",
      low = "#D55E00", high = "#0072B2", na.value = "grey85",
      limits = c(-1, 1) * max(abs(cells$value), 1e-9, na.rm = TRUE)
    ) +
    ggplot2::labs(x = "Effect", y = "Cause") +
    tile_theme(prod(dim(scaled)[-1]))
}

# For a square table of colours, with `count` labels across.
tile_theme <- function(count) {
  list(ggplot2::coord_fixed(expand = FALSE), ggplot2::theme_bw(), ggplot2::theme(
    axis.ticks = ggplot2::element_blank(),
    axis.text = ggplot2::element_text(size = min(9, 300 / count)),
    axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
  ))
}

series_to_draw <- function(series, names) {
  check_known(as.character(c(series, names)[1]), unique(names), "series", "series")
}

plot_kinetics <- function(courses, arcs, series) {
  refuse_no_arcs(arcs)
  series <- series_to_draw(series, courses$names)
  rows <- which(courses$names[courses$series] == series)
  arcs$arc <- as_label(paste(arcs$from, ifelse(arcs$sign %in% -1, "--|", "-->"), arcs$to))
  lines <- data.frame(
    time = courses$time[rows], level = c(scale(courses$values)[rows, c(arcs$from, arcs$to)]),
    arc = rep(arcs$arc, each = length(rows)),
    role = rep(c("cause", "effect"), each = length(rows) * nrow(arcs))
  )
  lines <- lines[!is.na(lines$level), ]
  ggplot2::ggplot(lines, column_aes(x = "time", y = "level", colour = "role")) +
    ggplot2::geom_vline(
      column_aes(xintercept = "critical_time"), arcs[!is.na(arcs$critical_time), ],
      linetype = "dashed", colour = "grey55"
    ) +
    ggplot2::geom_line() +
    ggplot2::geom_point(size = 1) +
    (if (!all(is.na(arcs$critical_lower))) {
      ggplot2::geom_rect(
        column_aes(xmin = "critical_lower", xmax = "critical_upper"),
        arcs[!is.na(arcs$critical_lower), ],
        ymin = -Inf, ymax = Inf, alpha = 0.12, inherit.aes = FALSE
      )
    }) +
    ggplot2::facet_wrap("arc", scales = "free_y") +
    ggplot2::scale_colour_manual(NULL, values = c(cause = "#0072B2", effect = "#E69F00")) +
    ggplot2::labs(
      x = time_title(courses), y = "Standardised level", caption = paste("Series", series)
    ) +
    ggplot2::theme_bw()
}

plot_timeline <- function(fit, arcs) {
  refuse_no_arcs(arcs)
  arcs <- arcs[!is.na(arcs$critical_time), ]
  if (nrow(arcs) == 0) {
    abort("No arc has a critical time: that takes a series of five or more times.")
  }
  colours <- c(
    "both fall" = "#D7191C", "only the cause rises" = "#009E73",
    "only the effect rises" = "#0072B2", "both rise" = "black"
  )
  arcs$trend <- names(colours)[1 + (arcs$cause_trend > 0) + 2 * (arcs$effect_trend > 0)]
  # Arrows of one time stand side by side in its panel.
  arcs$place <- stats::ave(arcs$score, arcs$critical_time, FUN = seq_along)
  ggplot2::ggplot(arcs, column_aes(x = "place", y = "from", colour = "trend")) +
    ggplot2::geom_segment(
      column_aes(xend = "place", yend = "to"),
      arrow = grid::arrow(20, grid::unit(7, "pt"), type = "closed")
    ) +
    ggplot2::geom_point(size = 1.3) +
    ggplot2::facet_grid(". ~ critical_time", scales = "free_x", space = "free_x", switch = "x") +
    ggplot2::scale_x_continuous(breaks = NULL, expand = ggplot2::expansion(add = 0.9)) +
    ggplot2::scale_y_discrete(NULL, limits = rev(intersect(fit$nodes, c(arcs$from, arcs$to)))) +
    ggplot2::scale_colour_manual(NULL, values = colours) +
    ggplot2::labs(x = sub("Time", "Critical time", time_title(fit$courses))) +
    ggplot2::theme_bw() +
    ggplot2::theme(legend.position = "bottom", panel.spacing = grid::unit(2, "pt"))
}

plot_forecasts <- function(forecasts) {
  points <- data.frame(
    observed = forecasts$observed, forecast = c(forecasts$predicted, forecasts$persistence),
    by = rep(c("Model", "Persistence"), each = nrow(forecasts))
  )
  opacity <- min(1, 15 / sqrt(nrow(forecasts)))
  limits <- range(points$observed, points$forecast)
  ggplot2::ggplot(points, column_aes(x = "observed", y = "forecast")) +
    ggplot2::geom_abline(linetype = "dashed", colour = "grey55") +
    ggplot2::geom_point(colour = "#0072B2", size = 0.9, alpha = opacity) +
    ggplot2::facet_wrap("by") +
    ggplot2::coord_fixed(xlim = limits, ylim = limits) +
    ggplot2::labs(x = "Observed", y = "Predicted") +
    ggplot2::theme_bw()
}

plot_forecast_courses <- function(fit, forecasts, series) {
  series <- series_to_draw(series, forecasts$series)
  forecasts <- forecasts[forecasts$series == series, ]
  imaged <- !is.null(fit$courses$layout)
  forecasts$region <- if (imaged) as_label(sub(".*_r", "", forecasts$node)) else "all"
  forecasts$protein <- as_label(forecasts$protein)
  ggplot2::ggplot(forecasts, column_aes(x = "time", colour = "region")) +
    ggplot2::geom_line(column_aes(y = "predicted")) +
    ggplot2::geom_point(column_aes(y = "observed"), size = 1.2) +
    ggplot2::facet_wrap("protein", scales = "free_y") +
    ggplot2::scale_colour_manual(
      "Region",
      values = region_colours(length(unique(forecasts$region))),
      guide = if (imaged) "legend" else "none"
    ) +
    ggplot2::labs(
      x = time_title(fit$courses), y = "Level",
      caption = paste0("Series ", series, ". Points: observed. Lines: predicted one step ahead.")
    ) +
    ggplot2::theme_bw()
}

plot_two_methods <- function(first, second, top) {
  check_dynamics(second, "other")
  arcs <- lapply(list(first, second), function(fit) arcs_to_draw(fit, top, Inf)[c("from", "to")])
  source <- rep(1:2, vapply(arcs, nrow, 0L))
  arcs <- do.call(rbind, arcs)
  refuse_no_arcs(arcs)
  methods <- c(first$method, second$method)
  if (methods[1] == methods[2]) methods <- c("first", "second")
  styles <- data.frame(
    kind = c(paste(methods, "only"), "both"), colour = c("#0072B2", "#E69F00", "black"),
    linetype = c("42", "12", "solid"), head = "arrow"
  )
  arc <- group_codes(arcs)
  arcs$kind <- styles$kind[rowsum(source, arc)[arc]]
  arcs$resolved <- TRUE
  nodes <- intersect(union(first$nodes, second$nodes), c(arcs$from, arcs$to))
  draw_network(data.frame(name = nodes), arcs[!duplicated(arc), ], styles)
}
