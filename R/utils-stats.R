# One marker's normal scores within blocks of cells. Equal values share the mean of their scores.
normal_scores <- function(values, block = NULL) {
  cpp_normal_scores(unclass(values), as.integer(block))
}

# Each value's level, from 1, among at most `count` levels that are as even as ties allow.
quantile_levels <- function(x, count) {
  cuts <- cpp_find_cuts(list(as.numeric(x)), length(x), 0L, count, 0L, new_job("Cutting", 1))
  findInterval(x, cuts[[1]], left.open = TRUE) + 1L
}

# How many of the ascending `maxima` reach each score.
count_reaching <- function(scores, maxima) {
  length(maxima) - findInterval(scores, maxima, left.open = TRUE)
}

# The means of each column's known values, with a row for each group.
group_means <- function(x, group) rowsum(x, group, na.rm = TRUE) / rowsum(1 - is.na(x), group)
