source(system.file("benchmarks", "simulate-wells.R", package = "pdabc"), local = TRUE)

# `fit` with resolved arcs, written as "from>to", in place of any pairs that it has for them.
add_resolved_arcs <- function(fit, arcs, feedback = FALSE, agent = "drug") {
  added <- arc_frame(arcs)
  rows <- fit$pairs[rep(NA_integer_, nrow(added)), ]
  rows[c("from", "to", "strength", "direction", "resolved", "sign", "selected", "evidence")] <-
    list(added$from, added$to, 1, 1, TRUE, 1, TRUE, "intervention")
  rows[c("feedback", "agent")] <- list(feedback, agent)
  fit$pairs <- stack_panels(list(rows, fit$pairs[is.na(match_arcs(fit$pairs, added)), ]))
  fit
}
