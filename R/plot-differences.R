#' Draw the links that differ between groups
#'
#' * `"network"` colours the links that differ by the way in which they do, and their width is the
#'   size of the difference. Thin grey lines give the context: the other links whose partial
#'   correlation reaches 0.1 in either group. If no link differs, the five largest differences are
#'   dashed, as leads and not as findings.
#' * `"intervals"` draws each link's difference with its 95% interval.
#'
#' Each comparison of two groups has a panel. For a continuous outcome, the two are its values one
#' standard deviation below and above the mean. No link has a direction.
#'
#' @param x The result of [differential_network()], or some of its rows.
#' @param type `"network"` or `"intervals"`.
#' @param top For `"intervals"`: the number of links to draw, the clearest first.
#' @inheritParams plot.pdabc_network
#' @return A ggplot.
#' @examples
#' donor <- rep(1:10, each = 200)
#' mek <- rnorm(2000)
#' erk <- rnorm(2000) + mek * (donor <= 5)
#' status <- ifelse(donor <= 5, "control", "patient")
#' cells <- data.frame(donor, status, mek, erk, rsk = erk + rnorm(2000))
#' found <- differential_network(cells, group = "status", donor = "donor")
#' plot(found)
#' plot(found, "intervals")
#' @export
plot.pdabc_differences <- function(x, type = c("network", "intervals"), layout = "auto", top = 20,
                                   ...) {
  type <- check_choice(type, "type")
  check_columns(x, c("from", "to", "first", "second", "difference", "differs"), "x")
  groups <- attr(x, "groups") %||% c("first", "second")
  links <- as.data.frame(x)
  panel <- paste(
    links[["second_group"]] %||% groups[2], "against", links[["first_group"]] %||% groups[1]
  )
  links$panel <- factor(panel, sorted_labels(panel))
  if (type == "network") {
    draw_difference_network(links, layout)
  } else {
    draw_difference_intervals(links, check_count(top, "top"))
  }
}

draw_difference_network <- function(links, layout) {
  ways <- c("stronger", "weaker", "sign reversed")
  styles <- data.frame(
    kind = c(ways, paste0(ways, ", not shown to differ"), "no difference shown"),
    colour = c(rep(c("#009E73", "#B0448C", "#E69F00"), 2), "#BBBBBB"),
    linetype = rep(c("solid", "22", "solid"), c(3, 3, 1)), head = "none"
  )
  sizes <- abs(links[c("first", "second")])
  reversed <- links$first * links$second < 0 & pmin(sizes$first, sizes$second) >= 0.1
  way <- ifelse(reversed, 3, 1 + (sizes$second < sizes$first))
  is_lead <- !any(links$differs) & rank(-abs(links$difference), ties.method = "first") <= 5
  coloured <- links$differs | is_lead
  links$kind <- styles$kind[ifelse(coloured, way + 3 * is_lead, 7)]
  links$size <- abs(links$difference) * coloured
  links$resolved <- FALSE
  nodes <- repeat_panels(data.frame(name = union(links$from, links$to)), levels(links$panel))
  links <- links[coloured | pmax(sizes$first, sizes$second) >= 0.1, ]
  draw_network(nodes, links[order(links$size), ], styles, layout, "Difference in\ncorrelation") +
    ggplot2::labs(caption = if (any(is_lead)) {
      "No link was shown to differ. Dashes mark the largest differences in these samples."
    })
}

draw_difference_intervals <- function(links, top) {
  links$row <- link_names(links)
  shown <- utils::head(unique(links$row), top)
  caption <- c(
    if (!all(is.na(links[["lower"]]))) "Lines are 95% intervals over donors, for each link alone.",
    if (length(shown) < length(unique(links$row))) {
      sprintf("The clearest %d of %d links.", length(shown), length(unique(links$row)))
    }
  )
  links <- links[links$row %in% shown, ]
  links$estimate <- links$difference
  links$mark <- links$differs
  draw_forest(links, c("differs", "not shown to differ")) +
    ggplot2::labs(x = "Difference in partial correlation", caption = paste(caption, collapse = " "))
}
