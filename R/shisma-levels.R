# How a reported set's level changes over time, and differs between cell types.

# The means of some genes in a cell type, and perhaps in one group: genes by patients by times.
subnetwork_series <- function(series, genes, type, group = NULL) {
  patients <- if (is.null(group)) TRUE else series$groups == group
  values <- series$values[genes, patients, , type, drop = FALSE]
  array(values, dim(values)[1:3], dimnames(values)[1:3])
}

# The largest departure of each set's mean course from where it starts, and its time. If groups are
# compared, it is the course of the set's group.
subnetwork_changes <- function(table, series) {
  measures <- vapply(seq_len(nrow(table)), function(row) {
    values <- subnetwork_series(series, table$genes[[row]], table$cell_type[row], table$group[row])
    course <- colMeans(values - c(rowMeans(values, na.rm = TRUE, dims = 2)), na.rm = TRUE, dims = 2)
    change <- unname(course - course[!is.na(course)][1])
    c(change[which.max(abs(change))], series$times[which.max(abs(change))], NA, NA)[1:2]
  }, numeric(2))
  new_table(list(change = measures[1, ], peak_time = measures[2, ]))
}

# A set's mean in each patient (rows) and cell type (columns).
subnetwork_activity <- function(values, genes) {
  colMeans(aperm(values[genes, , , , drop = FALSE], c(1, 3, 2, 4)), dims = 2, na.rm = TRUE)
}

subnetwork_specificity <- function(table, values, settings) {
  unlog <- unlogger(values, settings$log_base)
  values <- values[unique(unlist(table$genes)), , , , drop = FALSE]
  measures <- vapply(seq_len(nrow(table)), function(row) {
    activity <- subnetwork_activity(values, table$genes[[row]])
    own <- colnames(activity)[col(activity)] == table$cell_type[row]
    target <- activity[own & !is.na(activity)]
    others <- activity[!own & !is.na(activity)]
    p <- if (min(length(target), length(others)) >= 3) {
      exact <- max(length(target), length(others)) < 50 && !anyDuplicated(c(target, others))
      stats::wilcox.test(target, others, alternative = "greater", exact = exact)$p.value
    }
    c(mean(target), if (length(others) > 0) mean(others) else NA, p %||% NA)
  }, numeric(3))
  target <- unlog(measures[1, ])
  others <- unlog(measures[2, ])
  p <- measures[3, ]
  # A ratio means nothing for negative values, but this margin does, and is the same otherwise.
  higher <- target - others >= (settings$fold_change - 1) * abs(others)
  new_table(list(
    mean_target = measures[1, ], mean_others = measures[2, ],
    fold_change = replace(target / others, which(target < 0 | others < 0), NA), p_specificity = p,
    specific = replace(higher & p <= settings$specificity_alpha + 1e-12, is.na(p), NA)
  ))
}

# A function that takes means back to the scale of counts. No expression reaches 2^50, so larger
# values are no logarithms. Logarithms whose least value is exactly 0 are those of counts plus 1.
unlogger <- function(values, base) {
  extremes <- c(min(values, Inf, na.rm = TRUE), max(values, -Inf, na.rm = TRUE))
  if (isFALSE(base) || is.null(base) && max(abs(extremes)) > 50) {
    return(identity)
  }
  function(means) (base %||% 2)^means - (extremes[1] == 0)
}
