#' Draw a subnetwork
#'
#' * `"network"` draws the set's genes and their interactions. A gene's shade is the share of
#'   patients in whom it holds the word.
#' * `"course"` draws the word, and then each gene's mean over patients with a 95% confidence band.
#'   The window in which the word is commonest is shaded. If groups were compared, each has its
#'   line.
#' * `"specificity"` draws the set's mean in each patient and cell type, which the specificity test
#'   compares.
#'
#' @param x The result of [shisma()].
#' @param id One number from the column `id` of `as.data.frame(x, all = TRUE)`. The default is the
#'   best subnetwork.
#' @param type `"network"`, `"course"` or `"specificity"`.
#' @param ... Not used.
#' @return A ggplot.
#' @examples
#' study <- simulate_subnetworks(seed = 1)
#' fit <- shisma(study$data, study$network, permutations = 199, seed = 1)
#' plot(fit)
#' plot(fit, type = "course")
#' plot(fit, type = "specificity")
#' @export
plot.pdabc_subnetworks <- function(x, id = NULL, type = c("network", "course", "specificity"),
                                   ...) {
  type <- check_choice(type, "type")
  table <- chosen_subnetworks(x, if (!is.null(id)) check_count(id, "id"))
  if (nrow(table) == 0) {
    abort(
      "There is no subnetwork to draw.",
      if (nrow(x$subnetworks) > 0) "Choose one that is not specific with {.arg id}."
    )
  }
  set <- table[1, ]
  drawing <- switch(type,
    network = draw_subnetwork(x, set),
    course = draw_subnetwork_course(x, set),
    specificity = draw_subnetwork_activity(x, set)
  )
  drawing + ggplot2::ggtitle(paste0(
    set$pattern, " in ", set$cell_type, if (!is.null(set[["group"]])) paste0(", ", set$group),
    ": ", set$size, " genes, adjusted p = ", format(set$p_adjusted, digits = 2)
  ))
}

# For each gene of a set (rows) and each window (columns), the share of patients who hold its word.
# If groups were compared, they are the patients of the set's group.
word_shares <- function(x, set, vocabulary, windows) {
  series <- subnetwork_series(x$series, set$genes[[1]], set$cell_type, set[["group"]])
  job <- new_job("Counting words", 1)
  vapply(windows, function(chosen) {
    vocabulary$windows <- chosen
    counts <- cpp_count_words(series, vocabulary, job)
    counts$holders[, match(set$pattern, vocabulary$patterns)] / pmax(counts$varying, 1)
  }, numeric(set$size))
}

draw_subnetwork <- function(x, set) {
  vocabulary <- word_vocabulary(x$series$times, x$settings)
  shares <- word_shares(x, set, vocabulary, list(vocabulary$windows))
  links <- subnetwork_links(x, set)$pairs[c("from", "to", "resolved")]
  links$kind <- "interaction"
  style <- data.frame(kind = "interaction", colour = "#B3B3B3", linetype = "solid", head = "none")
  draw_network(data.frame(name = set$genes[[1]], fill = c(shares)), links, style, "force") +
    ggplot2::scale_fill_gradient(
      "Share of\npatients with\nthe word",
      low = "white", high = "#56B4E9", limits = c(0, 1)
    ) +
    ggplot2::guides(colour = "none", linetype = "none", head = "none") +
    ggplot2::theme(plot.title = ggplot2::element_text(margin = ggplot2::margin(b = 10)))
}

# The word's letters as points, in the window where it is commonest, at typical standard scores.
placed_word <- function(x, set) {
  vocabulary <- word_vocabulary(x$series$times, x$settings)
  shares <- word_shares(x, set, vocabulary, lapply(vocabulary$windows, list))
  window <- vocabulary$windows[[which.max(colSums(shares))]]
  moments <- stats::approx(x$series$times, xout = window$points + 1)$y
  spelling <- strsplit(set$pattern, "")[[1]][seq_len(window$n_letters)]
  level <- match(spelling, word_letters(x$settings$alphabet))
  data.frame(
    time = colMeans(matrix(moments, ncol = window$n_letters)), letter = spelling,
    mean = stats::qnorm((level - 0.5) / x$settings$alphabet),
    first = min(moments), last = max(moments)
  )
}

mean_courses <- function(series, times) {
  by_patient <- aperm(series, c(2, 1, 3))
  count <- colSums(!is.na(by_patient))
  mean <- colMeans(by_patient, na.rm = TRUE)
  error <- apply(by_patient, 2:3, stats::sd, na.rm = TRUE) / sqrt(count)
  reach <- ifelse(count > 1, stats::qt(0.975, pmax(count - 1, 1)) * error, 0)
  data.frame(
    panel = c(row(mean)), time = times[col(mean)], mean = c(mean), low = c(mean - reach),
    high = c(mean + reach)
  )[count > 0, ]
}

draw_subnetwork_course <- function(x, set) {
  series <- subnetwork_series(x$series, set$genes[[1]], set$cell_type)
  groups <- x$series$groups %||% factor(rep("all", ncol(series)))
  courses <- do.call(rbind, lapply(levels(groups), function(group) {
    own <- mean_courses(series[, groups == group, , drop = FALSE], x$series$times)
    cbind(own, group = factor(rep(group, nrow(own)), levels(groups)))
  }))
  word <- cbind(placed_word(x, set), panel = 0)
  titles <- stats::setNames(c("The word", rownames(series)), 0:nrow(series))
  ggplot2::ggplot(courses, column_aes(x = "time", y = "mean")) +
    ggplot2::annotate(
      "rect",
      xmin = word$first[1], xmax = word$last[1], ymin = -Inf, ymax = Inf, fill = "grey93"
    ) +
    ggplot2::geom_ribbon(column_aes(ymin = "low", ymax = "high", fill = "group"), alpha = 0.25) +
    ggplot2::geom_line(column_aes(colour = "group")) +
    ggplot2::geom_line(data = word) +
    ggplot2::geom_label(column_aes(label = "letter"), word, size = 2.8) +
    ggplot2::geom_blank(data = data.frame(panel = 0, time = word$first[1], mean = c(-1.8, 1.8))) +
    ggplot2::facet_wrap("panel", scales = "free_y", labeller = ggplot2::as_labeller(titles)) +
    ggplot2::scale_x_continuous(
      "Time",
      breaks = x$series$times, labels = dimnames(series)$time,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::scale_y_continuous("Mean over patients, with 95% band", n.breaks = 4) +
    ggplot2::scale_colour_manual(
      "Group",
      values = c("#0072B2", "#D55E00"), aesthetics = c("colour", "fill"),
      guide = if (nlevels(groups) > 1) "legend" else "none"
    ) +
    ggplot2::theme_bw() +
    ggplot2::theme(panel.grid = ggplot2::element_blank())
}

draw_subnetwork_activity <- function(x, set) {
  activity <- subnetwork_activity(x$series$values, set$genes[[1]])
  points <- data.frame(type = colnames(activity)[col(activity)], activity = c(activity))
  points <- points[!is.na(points$activity), ]
  points$type <- stats::reorder(points$type, points$activity, stats::median)
  points$own <- points$type == set$cell_type
  verdict <- if (is.na(set$specific)) {
    "Too few other values to test specificity"
  } else {
    paste0(
      if (set$specific) "Specific: " else "Not specific: ",
      if (!is.na(set$fold_change)) sprintf("fold change %.2f, ", set$fold_change),
      "Mann-Whitney p = ", format(set$p_specificity, digits = 2)
    )
  }
  ggplot2::ggplot(points, column_aes(x = "activity", y = "type", colour = "own")) +
    ggplot2::geom_boxplot(outlier.shape = NA, width = 0.5) +
    ggplot2::geom_point(
      position = ggplot2::position_jitter(width = 0, height = 0.12, seed = 1), alpha = 0.7
    ) +
    ggplot2::scale_colour_manual(
      values = c(`TRUE` = "#0072B2", `FALSE` = "#666666"), guide = "none"
    ) +
    ggplot2::labs(x = "Mean over genes and times, per patient", y = NULL, subtitle = verdict) +
    ggplot2::theme_bw()
}
