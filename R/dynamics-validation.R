forecast_steps <- function(model, steps) {
  starts <- step_starts(steps)
  typical <- steps$causes %*% model$coefficients + down_rows(model$intercept, starts)
  starts + steps$gain * (typical - starts)
}

choose_validation <- function(validation, steps, x, preset) {
  imaged <- inherits(x, "pdabc_regions")
  several <- length(unique(steps$series)) > 1
  if (validation == "cells" && !imaged) {
    abort("{.code validation = \"cells\"} needs single cells: the result of {.fn find_regions}.")
  }
  if (validation == "series" && !several) {
    abort("{.code validation = \"series\"} needs two or more series. Use {.val forward}.")
  }
  if (validation != "auto") {
    return(validation)
  }
  if (preset == "paper" && imaged) "cells" else if (several) "series" else "forward"
}

# A list of folds, each a function that gives its `train` and `test` steps. A fold with too
# little to train on is left out.
validation_folds <- function(validation, steps, least_steps, regions, read_steps, uniform) {
  split_at <- function(train, test) {
    force(test)
    if (sum(train) >= least_steps) {
      function() list(train = subset_steps(steps, train), test = subset_steps(steps, test))
    }
  }
  folds <- switch(validation,
    none = list(),
    series = {
      series <- unique(steps$series)
      fold <- deal_folds(series, 5, uniform)[match(steps$series, series)]
      lapply(unique(fold), function(held) split_at(fold != held, fold == held))
    },
    forward = {
      times <- sort(unique(steps$elapsed))
      later <- times[-seq_len(max(1, length(times) %/% 2))]
      firsts <- later[!duplicated(ceiling(seq_along(later) * 10 / length(later)))]
      block <- findInterval(steps$elapsed, firsts)
      lapply(seq_along(firsts), function(held) split_at(block < held, block == held))
    },
    cells = {
      fold <- cell_folds(regions$frames, uniform)
      lapply(unique(fold), function(held) {
        function() list(train = read_steps(fold != held), test = read_steps(fold == held))
      })
    }
  )
  folds[lengths(folds) > 0]
}

# Each frame's cell, and each cell's stratum: its series and protein.
frame_cells <- function(frames) {
  stratum <- group_codes(frames[c("series", "protein")])
  cell <- group_codes(list(stratum, frames$cell))
  list(cell = cell, stratum = stratum[!duplicated(cell)])
}

deal_folds <- function(members, folds, uniform) (order(uniform(length(members))) - 1) %% folds + 1

cell_folds <- function(frames, uniform) {
  cells <- frame_cells(frames)
  folds <- min(5, tabulate(cells$stratum))
  if (folds < 2) {
    abort("Validation over cells needs at least two cells of each protein in each series.")
  }
  deal <- function(members) deal_folds(members, folds, uniform)
  stats::ave(cells$stratum, cells$stratum, FUN = deal)[cells$cell]
}

# The grid with each candidate's held-out error, beside that of persistence.
validate_grid <- function(learner, folds, protein, next_job) {
  errors <- 0
  squares <- 0
  for (fold in folds) {
    steps <- fold()
    test <- steps$test
    forecasts <- lapply(learner$models(steps$train, learner$grid, next_job()), function(model) {
      colSums((forecast_steps(model, test) - test$observed)^2, na.rm = TRUE)
    })
    persistence <- colSums((step_starts(test) - test$observed)^2, na.rm = TRUE)
    errors <- errors + cbind(do.call(cbind, forecasts), persistence)
    squares <- squares + colSums(test$observed^2, na.rm = TRUE)
  }
  by_protein <- function(values) rowsum(values, protein, reorder = FALSE)
  nrmse <- sqrt(by_protein(errors) / drop(by_protein(squares)))
  nrmse <- unname(colMeans(nrmse[is.finite(rowSums(nrmse)), , drop = FALSE]))
  table <- cbind(learner$grid, nrmse = nrmse[-length(nrmse)], persistence = nrmse[length(nrmse)])
  table$chosen <- seq_len(nrow(table)) == c(which.min(table$nrmse), learner$fallback)[1]
  table
}

validation_note <- function(validation, table) {
  if (is.null(table)) {
    return("The forecasts were not validated.")
  }
  best <- table[table$chosen, ]
  where <- c(series = "on held-out series", forward = "forward in time", cells = "over cells")
  paste0(
    "One-step error (NRMSE) ", where[[validation]], ": ", format(best$nrmse, digits = 3),
    ", against ", format(best$persistence, digits = 3), " for persistence.",
    if (!isTRUE(best$nrmse < best$persistence)) " The model forecasts no better than no change.",
    if (validation == "cells") " All folds share one trajectory, so this is no evidence for arcs."
  )
}
