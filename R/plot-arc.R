#' Draw the cells behind an arc
#'
#' One panel for each condition shows two markers against each other, over all conditions in grey.
#' Dependence within a condition shows as a slope, and the effect of an intervention as a shift from
#' the grey. A panel's title says if its condition targets either marker. Of a screen with over 50
#' conditions, only those and the control are drawn. Each dose has a panel of its own, and a line
#' shows the trend of `to` over `from` in each panel.
#'
#' A fit holds no cells, so each condition is drawn as ellipses around half and nine tenths of them,
#' in standard deviations from the reference. They show its mean and correlation, not its spread.
#' Give `cells`, or fit with `keep_cells = TRUE`, to see up to 20,000 of the cells themselves.
#'
#' @param x A fit from [pdabc()], or a list of them from `by`.
#' @param from,to The names of two markers, linked or not. By default, the strongest arc between
#'   two markers.
#' @param scale `"linear"`, or `"arcsinh"`, which is logarithmic but for values near zero. `"auto"`
#'   takes arcsinh for a marker with a long upper tail. Axes are labelled in the data's own units.
#' @param cells `NULL`, or the cells that the fit was learned from, as [pdabc()] takes them.
#'   For a list of fits, a list with each group's cells under its name, as from [split()].
#' @param condition For `cells` without the fit's column of conditions, such as a matrix: the name
#'   of another column, or a vector with one label per cell.
#' @return A ggplot. Cells are coloured by stratum if the fit has from two to eight strata.
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' plot_arc(fit, "raf", "mek")
#' plot_arc(fit, "raf", "mek", cells = sachs)
#' @export
plot_arc <- function(x, from = NULL, to = NULL, scale = c("auto", "linear", "arcsinh"),
                     cells = NULL, condition = NULL) {
  fits <- if (is_network_list(x)) x else list(check_network_object(x, "x"))
  scale <- check_choice(scale, "scale")
  if (is.null(fits[[1]][["cells"]]) && !inherits(fits[[1]], "pdabc_fit")) {
    abort("This network, made by method {.val {fits[[1]]$method}}, holds no cells to draw.")
  }
  ends <- chosen_arc(fits, from, to)
  tables <- if (is_network_list(x)) match_group_cells(cells, names(x)) else list(cells)
  kept <- Map(function(fit, table) {
    if (is.null(table)) kept_markers(fit, ends) else given_cells(fit, table, condition, ends)
  }, fits, tables)
  figure <- if (any(vapply(kept, is.null, NA))) {
    draw_arc_ellipses(stack_arc_panels(lapply(fits, outline_ellipses, ends), fits), ends)
  } else {
    points <- stack_arc_panels(Map(tabulate_arc_cells, kept, fits, list(ends)), fits)
    draw_arc_cells(points, ends, scale)
  }
  figure +
    ggplot2::facet_wrap("condition", labeller = ggplot2::as_labeller(wrap_arc_titles)) +
    ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(), panel.spacing.x = grid::unit(12, "pt"),
      strip.background = ggplot2::element_rect(fill = "grey95"),
      plot.margin = ggplot2::margin(6, 14, 6, 6)
    )
}

match_group_cells <- function(cells, groups) {
  if (is.null(cells)) {
    return(list(NULL))
  }
  if (is.data.frame(cells) || !is.list(cells) || !all(groups %in% names(cells))) {
    abort("For a list of fits, {.arg cells} must be a list with the names {.val {groups}}.")
  }
  cells[groups]
}

# One table from those of the `fits`, with the group in each panel's title. Of a screen's many
# conditions, only the control and those that target either marker are `is_shown`.
stack_arc_panels <- function(tables, fits) {
  stack_panels(unname(Map(function(points, fit, prefix) {
    titles <- levels(points$condition)
    relevant <- c(grep("\n(", titles, fixed = TRUE, value = TRUE), fit$settings$reference)
    is_screen <- length(titles) > 50 && NROW(fit$targets) > 0
    points$is_shown <- !is_screen | points$condition %in% relevant
    levels(points$condition) <- paste0(prefix, titles)
    points
  }, tables, fits, if (is.null(names(fits))) "" else paste0(names(fits), ": "))))
}

given_cells <- function(fit, cells, condition, ends) {
  sites <- fit$settings$sites[intersect(names(fit$settings$sites), ends)]
  markers <- c(setdiff(ends, names(sites)), unlist(sites, use.names = FALSE))
  condition <- condition %||% fit$settings$condition
  is_unlabelled <- length(dim(cells)) == 2 && !is_container(cells) && length(condition) == 1 &&
    !condition %in% colnames(cells)
  if (is_unlabelled) {
    abort(
      "{.arg cells} needs each cell's condition, in a column {.val {condition}}.",
      "Or give one label for each cell in {.arg condition}."
    )
  }
  # A container's counts are drawn only if the fit took them.
  covariates <- if (!"depth" %in% fit$settings$covariates) character()
  settings <- fit$settings
  roles <- assign_roles(
    cells, condition, markers, setdiff(settings$strata, settings$sample), covariates,
    design = list(dose = settings[["dose"]], context = settings[["context"]])
  )
  cells <- checked_cells(merge_sites(roles, if (length(sites) > 0) sites))
  labels <- fit[["design"]]$labels
  if (length(labels) == length(cells$condition_labels)) {
    absent <- vapply(labels, `[`, "", match(settings$reference, fit$design$treatments$treatment))
    cells$condition <- list_treatments(cells, NULL, absent)$rows
  }
  sample_cells(cells, kept_cells, 1)
}

# The outlines of each condition's ellipses, with the `trend`: the regression of y on x.
outline_ellipses <- function(fit, ends) {
  summary <- summary_of_fit(fit, "x")
  slopes <- summary$by_condition
  own <- slopes$from %in% ends & slopes$to %in% ends
  conditions <- rownames(summary$levels)
  if (is.null(slopes)) {
    abort("Categories can be drawn only from the cells. Give them in {.arg cells}.")
  }
  correlation <- slopes$correlation[own][match(conditions, slopes$group[own])]
  if (!any(own)) {
    correlation <- rep(summary$correlations[ends[1], ends[2]] %||% NA, length(conditions))
  }
  if (all(is.na(correlation + rowSums(summary$levels[, ends, drop = FALSE])))) {
    abort("The fit holds no summary of {.val {ends}} to draw. Give the cells in {.arg cells}.")
  }
  outline <- expand.grid(
    angle = seq(0, 2 * pi, length.out = 60), share = c(0.9, 0.5), row = seq_along(conditions)
  )
  radius <- sqrt(stats::qchisq(outline$share, 2))
  tilt <- acos(pmin(pmax(correlation, -1), 1))[outline$row]
  stats::na.omit(data.frame(
    x = unname(summary$levels[outline$row, ends[1]]) + radius * cos(outline$angle),
    y = unname(summary$levels[outline$row, ends[2]]) + radius * cos(outline$angle + tilt),
    trend = unname(summary$levels[outline$row, ends[2]]) + radius * cos(outline$angle) * cos(tilt),
    fraction = outline$share,
    condition = condition_titles(factor(conditions, conditions), fit$targets, ends)[outline$row]
  ))
}

draw_arc_ellipses <- function(rings, ends) {
  rings$ring <- paste(as.integer(rings$condition), rings$fraction)
  shown <- rings[rings$is_shown, ]
  ggplot2::ggplot(shown, column_aes(x = "x", y = "y", group = "ring")) +
    ggplot2::geom_polygon(data = rings[c("x", "y", "ring")], fill = "grey90") +
    ggplot2::geom_polygon(fill = "#0072B2", alpha = 0.35) +
    ggplot2::geom_line(column_aes(y = "trend"), shown[shown$fraction == max(shown$fraction), ]) +
    ggplot2::labs(x = paste(ends[1], "(SD)"), y = paste(ends[2], "(SD)"))
}

tabulate_arc_cells <- function(kept, fit, ends) {
  cells <- stats::setNames(list2DF(as.list(kept$values)[ends]), c("x", "y"))
  cells$condition <- condition_titles(kept$condition, fit$targets, ends)
  cells$stratum <- kept$stratum
  cells
}

# In each panel with enough cells, a local regression of y on x over the central 95% of x.
compute_trend <- function(cells) {
  do.call(rbind, lapply(split(cells, cells$condition, drop = TRUE), function(panel) {
    limits <- stats::quantile(panel$x, c(0.025, 0.975), names = FALSE)
    if (nrow(panel) >= min_cells && limits[1] < limits[2]) {
      # Robust iterations would follow the zeros of a dim marker alone.
      curve <- stats::lowess(panel$x, panel$y, iter = 0)
      x <- seq(limits[1], limits[2], length.out = 30)
      data.frame(stats::approx(curve, xout = x, ties = mean), condition = panel$condition[1])
    }
  }))
}

# Breaks long panel titles after a group's name or a plus sign, and before a dose.
wrap_arc_titles <- function(titles) {
  pattern <- "([^\n]{8,}?(?::|[+])) ?(?=[^\n]{9})|(?<=[^\n]{12}) (?=at )"
  width <- compute_title_width(titles, total_width = figure_width_chars - 12)
  wrap_labels(gsub(pattern, "\\1\n", titles, perl = TRUE), width)
}

draw_arc_cells <- function(cells, ends, scale) {
  has_trend <- is.numeric(cells$x) && is.numeric(cells$y)
  axes <- with_seed(1, lapply(cells[c("x", "y")], marker_axis, scale))
  cells[c("x", "y")] <- lapply(axes, `[[`, "position")
  coloured <- nlevels(cells[["stratum"]]) %in% 2:8
  cells$stratum <- if (coloured) cells$stratum
  cells <- cells[!is.na(cells$x) & !is.na(cells$y), , drop = FALSE]
  if (nrow(cells) == 0) {
    abort("No cell in the fit's sample has values for both {.val {ends}}.")
  }
  backdrop <- cells[spaced_rows(nrow(cells), 2000), c("x", "y")]
  dot_size <- if (nrow(cells) < 2000) 1.5 else 0.7
  cells <- cells[cells$is_shown, ]
  trend <- if (has_trend) compute_trend(cells)
  dots <- function(...) ggplot2::geom_point(..., size = dot_size, shape = 16)
  ggplot2::ggplot(cells, column_aes(x = "x", y = "y")) +
    dots(data = backdrop, colour = "grey85") +
    (if (coloured) {
      list(
        dots(column_aes(colour = "stratum"), alpha = 0.6),
        ggplot2::scale_colour_manual(
          "Stratum",
          values = unname(grDevices::palette.colors()[c(6, 7, 4, 2, 8, 3, 1, 5)]),
          labels = function(labels) wrap_labels(labels, 16),
          guide = ggplot2::guide_legend(override.aes = list(size = 2.5, alpha = 1))
        )
      )
    } else {
      dots(colour = "#0072B2", alpha = 0.45)
    }) +
    (if (!is.null(trend)) ggplot2::geom_line(data = trend, linewidth = 0.7)) +
    ggplot2::scale_x_continuous(ends[1], breaks = axes[[1]]$breaks, labels = axes[[1]]$labels) +
    ggplot2::scale_y_continuous(ends[2], breaks = axes[[2]]$breaks, labels = axes[[2]]$labels)
}

chosen_arc <- function(fits, from, to) {
  markers <- Reduce(intersect, lapply(fits, `[[`, "nodes"))
  if (is.null(from) && is.null(to)) {
    arcs <- stack_panels(lapply(fits, as.data.frame))
    arcs <- arcs[arcs$from %in% markers & arcs$to %in% markers, ]
    if (nrow(arcs) == 0) {
      abort("The network has no arc, so name two markers in {.arg from} and {.arg to}.")
    }
    return(unlist(arcs[which.max(arcs$strength), c("from", "to")], use.names = FALSE))
  }
  one_marker <- function(value, name) {
    if (length(value) != 1 || is.na(value)) {
      abort("{.arg {name}} must be the name of one marker.")
    }
    refuse_any(
      intersect(value, unlist(lapply(fits, list_unmeasured_targets))),
      "{.val {first}} was not measured. {.fn condition_effects} gives the responses to its agents."
    )
    check_known(as.character(value), markers, name, "marker")
  }
  c(one_marker(from, "from"), one_marker(to, "to"))
}

# Where each cell lies along one axis, with that axis's breaks and labels.
marker_axis <- function(values, scale) {
  if (is.factor(values)) {
    jitter <- stats::runif(length(values), -0.3, 0.3)
    return(list(
      position = as.integer(values) + jitter, breaks = seq_len(nlevels(values)),
      labels = levels(values)
    ))
  }
  quantiles <- stats::quantile(values, c(0.005, 0.5, 0.995), na.rm = TRUE, names = FALSE)
  long_tailed <- isTRUE(diff(quantiles)[2] > 5 * diff(quantiles)[1] && quantiles[3] > 20)
  magnitudes <- abs(values[which(values != 0)])
  if (scale == "linear" || scale == "auto" && !long_tailed || length(magnitudes) == 0) {
    return(list(position = values, breaks = ggplot2::waiver(), labels = ggplot2::waiver()))
  }
  # Values around zero are noise, which a wider linear stretch keeps in one cloud.
  cofactor <- stats::quantile(magnitudes, if (quantiles[1] > 0) 0.01 else 0.2, names = FALSE)
  powers <- 10^seq(ceiling(log10(cofactor)), floor(log10(max(magnitudes))))
  ticks <- c(-rev(powers), 0, powers)
  list(
    position = asinh(values / cofactor), breaks = asinh(ticks / cofactor),
    labels = vapply(ticks, format, "")
  )
}

condition_titles <- function(condition, targets, markers) {
  verbs <- c(inhibit = "inhibited", activate = "activated", perturb = "perturbed")
  levels(condition) <- vapply(levels(condition), function(level) {
    rows <- which(targets$condition == level & targets$target %in% markers)
    done <- paste(targets$target[rows], verbs[as.character(targets$effect[rows])], collapse = ", ")
    if (length(rows) > 0) paste0(level, "\n(", done, ")") else level
  }, "", USE.NAMES = FALSE)
  condition
}
