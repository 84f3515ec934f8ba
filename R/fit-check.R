#' Check what each link rests on
#'
#' Gives a verdict on each link of a network, and on each pair that was set aside because something
#' other than signalling explains it.
#'
#' | `verdict` | Meaning |
#' |---|---|
#' | `"supported"` | The two markers go together from cell to cell, within samples. |
#' | `"shifts only"` | They only shift together between conditions, or `from` is not measured. |
#' | `"weak"` | Neither shows clearly alone, as for an arc that only a prior requires. |
#' | `"size"` | Set aside: large cells are brighter in both. |
#' | `"spillover"` | Set aside: `to`, a neighbouring mass, gets at most 5% of `from`'s counts. |
#' | `"shared cause"` | Set aside: both follow something that was not measured. |
#'
#' A link that rests on shifts is evidence if the drugs are specific and the samples were handled
#' alike, and an artefact otherwise. Spillover is seen only where the channels' masses are known,
#' as they are after [read_cells()] and in column names such as `pS6(Yb172)Di`.
#'
#' @param fit A result of [pdabc()].
#' @return A data frame with one row for each link, and then each pair that was set aside:
#'
#' | Column | Meaning |
#' |---|---|
#' | `from`, `to`, `strength` | As in the fit. |
#' | `within` | Support, from 0 to 1, from dependence within samples alone. |
#' | `shuffled` | Support from shifts alone, which shuffling cells within samples would leave. |
#' | `strata_agreeing` | How many strata show a slope of the link's sign. |
#' | `strata` | How many strata had the two dozen cells needed. Both are `NA` without strata. |
#' | `shifts_only` | `TRUE` if `within` is below a half, and `shuffled` above. |
#' | `verdict` | See above. |
#' | `selected` | `FALSE` for a pair that was set aside. |
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' check_network(fit)
#' @export
check_network <- function(fit) {
  known <- summary_of_fit(fit)$links
  links <- network_links(fit)[c("from", "to", "strength")]
  measures <- c("within", "shuffled", "strata_agreeing", "strata")
  rows <- match_arcs(links, known)
  rows[is.na(rows)] <- match_arcs(list(from = links$to, to = links$from), known)[is.na(rows)]
  links[measures] <- known[rows, measures]
  is_unmeasured <- !links$from %in% fit$nodes
  links$within[is_unmeasured] <- 0
  links$shuffled[is_unmeasured] <- 1
  links$shifts_only <- rests_on_shifts(links)
  links$verdict <- c("supported", "weak", "shifts only")[
    1 + (links$within < 0.5) + links$shifts_only
  ]
  links$selected <- rep(TRUE, nrow(links))

  aside <- links[rep(NA_integer_, NROW(fit[["set_aside"]])), ]
  if (nrow(aside) > 0) {
    aside[names(fit$set_aside)] <- fit$set_aside
    strength <- fit$pairs$strength[match_arcs(aside, fit$pairs)]
    aside$strength <- replace(strength, is.na(strength), 0)
    aside$shifts_only <- aside$selected <- FALSE
  }
  links <- rbind(links, aside)
  rownames(links) <- NULL
  links
}
