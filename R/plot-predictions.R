#' Draw predictions, their validation and the advice that follows
#'
#' | Result of | Drawn as |
#' |---|---|
#' | [predict.pdabc_fit()] | Each marker's shift with its interval, under the basis. |
#' | [validate_network()] | Predicted against measured shifts, beside each baseline. |
#' | [rank_treatments()] | The best treatments' scores with their intervals. |
#' | [identify_targets()] | The probabilities of the best candidates. |
#' | [suggest_experiments()] | The directions that each experiment should settle. |
#'
#' To see a prediction on the network, give it to [plot.pdabc_network()] as `response`. In a
#' validation, good predictions lie on the diagonal, and the titles give the correlation and the
#' root mean square error.
#'
#' @param x A data frame from one of those functions, or some of its rows.
#' @param top The number of rows to draw for each group, a whole number.
#' @param ... Not used.
#' @return A ggplot.
#' @examples
#' sim <- simulate_signalling(markers = 6, cells = 200, inhibitors = 3, seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets, seed = 1)
#' plot(predict(fit, fit$nodes[1:2]))
#' plot(rank_treatments(fit, goal = c(M1 = -1, M2 = 0)))
#' plot(validate_network(sim$data, "condition", sim$targets, seed = 1))
#' @name plot_predictions
NULL

#' @rdname plot_predictions
#' @export
plot.pdabc_prediction <- function(x, ...) {
  check_columns(x, c("condition", "marker", "shift", "lower", "upper"), "x")
  panels <- response_panels(x)
  if (!is.null(x[["basis"]])) {
    bases <- stats::ave(match(x$basis, basis_names), panels, FUN = max)
    panels <- paste0(panels, "\n(", basis_names[bases], ")")
  }
  shifts <- data.frame(
    panel = panels, row = x$marker, estimate = x$shift, lower = x$lower, upper = x$upper,
    mark = x$lower > 0 | x$upper < 0
  )
  markers <- unique(shifts$row[order(-abs(shifts$estimate))])
  is_wide <- length(markers) > 200
  if (is_wide) {
    shifts <- shifts[shifts$row %in% markers[1:50], ]
  }
  draw_forest(shifts, c("should shift", "may not shift")) + ggplot2::labs(
    x = "Predicted shift (SD within samples), with 95% interval",
    caption = if (is_wide) sprintf("The 50 of %d markers that shift most.", length(markers))
  )
}

#' @rdname plot_predictions
#' @export
plot.pdabc_validation <- function(x, ...) {
  check_columns(x, validation_columns, "x")
  x <- x[!is.na(x$measured + x$predicted), ]
  if (nrow(x) == 0) {
    abort("{.arg x} has no shift that was both measured and predicted.")
  }
  scores <- summary(x)
  is_null <- scores$prediction == "no change"
  is_drawn <- !is.na(scores$rmse) & !is_null
  names <- sub("^covariance$", "plain covariance", scores$prediction)
  titles <- sprintf(
    "%s%s: r = %.2f, error %.2f", toupper(substr(names, 1, 1)), substring(names, 2), scores$r,
    scores$rmse
  )[is_drawn]
  points <- data.frame(
    condition = x$condition, measured = x$measured, lower = x$lower, upper = x$upper,
    predicted = unlist(list_validation_predictions(x)[is_drawn], use.names = FALSE),
    title = factor(rep(titles, each = nrow(x)), titles)
  )
  limits <- range(points$measured, points$predicted, na.rm = TRUE)
  coloured <- length(unique(x$condition)) %in% 2:8
  ggplot2::ggplot(points, column_aes(x = "measured", y = "predicted")) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey75") +
    ggplot2::geom_abline(linetype = "dashed", colour = "grey55") +
    ggplot2::geom_linerange(
      column_aes(ymin = "lower", ymax = "upper"), points[seq_len(nrow(x)), ],
      colour = "grey60", alpha = 0.5, linewidth = 0.3, na.rm = TRUE
    ) +
    ggplot2::geom_point(column_aes(colour = if (coloured) "condition"), alpha = 0.8, na.rm = TRUE) +
    ggplot2::scale_colour_manual(
      "Left out",
      values = series_colours, labels = wrap_labels, guide = make_wrapped_legend(x$condition)
    ) +
    ggplot2::facet_wrap("title", labeller = ggplot2::as_labeller(function(x) sub(": ", ":\n", x))) +
    ggplot2::coord_fixed(xlim = limits, ylim = limits) +
    ggplot2::labs(
      x = "Measured shift (SD within samples)", y = "Predicted shift",
      caption = sprintf(
        "Predicting no change has an error of %.2f. Grey lines are 95%% intervals.",
        scores$rmse[is_null]
      )
    ) +
    panel_theme()
}

#' @rdname plot_predictions
#' @export
plot.pdabc_ranking <- function(x, top = 20, ...) {
  check_columns(x, c("treatment", "score", "lower", "upper", "basis"), "x")
  table <- select_top_rows(x, top, "Treatments, best first")
  table[c("row", "estimate")] <- table[c("treatment", "score")]
  table$mark <- table$basis == "measured"
  draw_forest(table, c("measured", "inferred")) +
    ggplot2::labs(x = "Score for the goal (SD), with 95% interval")
}

#' @rdname plot_predictions
#' @export
plot.pdabc_target_candidates <- function(x, top = 10, ...) {
  check_columns(x, c("target", "probability"), "x")
  table <- select_top_rows(x, top, "Candidate targets")
  labels <- ifelse(is.na(table$target), "none of these", table$target)
  draw_bars(table$panel, labels, table$probability) +
    ggplot2::expand_limits(x = 1) + ggplot2::labs(x = "Probability")
}

#' @rdname plot_predictions
#' @export
plot.pdabc_suggestions <- function(x, top = 20, ...) {
  check_columns(x, c("marker", "expected", "experiment", "agent", "dose"), "x")
  table <- select_top_rows(x, top, "Experiments, best first")
  draw_bars(table$panel, label_experiments(table), table$expected) +
    ggplot2::labs(x = "Expected number of directions settled")
}

label_experiments <- function(experiments) {
  subject <- ifelse(is.na(experiments$agent), experiments$marker, experiments$agent)
  labels <- paste(sub("raise dose", "give", experiments$experiment), subject)
  label_doses(labels, experiments$dose)
}

# The first `top` rows of each group of `x`, with the group or else `title` as the `panel`.
select_top_rows <- function(x, top, title) {
  top <- check_count(top, "top")
  table <- as.data.frame(x)
  table$panel <- table[["group"]] %||% title
  table[stats::ave(seq_len(nrow(table)), table$panel, FUN = seq_along) <= top, ]
}

draw_bars <- function(panels, labels, values) {
  bars <- data.frame(
    panel = factor(panels, unique(panels)), label = factor(labels, rev(unique(labels))),
    value = values
  )
  ggplot2::ggplot(bars, column_aes(x = "value", y = "label")) +
    ggplot2::geom_col(fill = "#0072B2", width = 0.7, orientation = "y") +
    ggplot2::facet_wrap("panel") +
    ggplot2::labs(y = NULL) +
    panel_theme()
}
