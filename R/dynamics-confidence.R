# How to break the links between proteins while each keeps its own course: a list of
#   draw        function(drifts) giving, for each step, the step that replaces it; NULL if there is
#               no way. A protein that `drifts` over time must keep its times
#   drifting    for each node, whether its protein does
#   trend       NULL, or steps that stay in place while the departures from them are shuffled
#   alignments  node by node: in about how many unrelated ways the draws can pair two courses
#   by, note    words for the printed fit
choose_shuffle <- function(steps, courses, frame, uniform) {
  rows <- split(seq_along(steps$series), steps$series)
  swaps <- length(rows) >= least_series
  shifts <- all(
    length(rows) < enough_series, lengths(rows) >= least_shifted[["each"]],
    sum(lengths(rows)) >= least_shifted[["all"]]
  )
  if (!swaps && !shifts) {
    return(list(note = cli::pluralize(
      "{length(rows)} short series cannot support a network, so no arc is called significant and ",
      "the ranking is little better than chance. That takes at least {least_series} series with ",
      "distinct trajectories (other stimuli, doses or inhibitors; about 10 work well), or over ",
      "{least_shifted[['all']]} times. Replicates of one trajectory do not help, but single cells ",
      "do: see `snapshots`."
    )))
  }
  drifting <- courses$protein %in% courses$protein[if (shifts) has_trend(steps) else TRUE]
  swap <- if (swaps) series_shuffle(rows, steps$elapsed, uniform) else function() unlist(rows)
  by_swaps <- if (swaps) factorial(min(length(rows), 20) - 1) else 0
  list(
    draw = function(drifts) {
      if (drifts) swap() else swap()[unlist(Map(rotate, rows, uniform(length(rows))))]
    },
    drifting = drifting, alignments = ifelse(outer(drifting, drifting, `&`), by_swaps, Inf),
    trend = if (swaps && !on_one_grid(rows, steps)) {
      course_steps(shared_trend(courses, frame), frame)
    },
    by = paste(c("shuffled series"[swaps], "courses shifted in time"[shifts]), collapse = " and "),
    note = if (!swaps && sum(drifting) > 1) {
      paste(
        sum(drifting), "nodes drift over time. Arcs between two of them were not tested:",
        "it takes", least_series, "series to tell such an arc from a shared trend."
      )
    }
  )
}

# Series are swapped from the first number on, and below the second are also shifted in time, if
# they have enough steps.
least_series <- 3
enough_series <- 6
least_shifted <- c(each = 14, all = 30)

on_one_grid <- function(rows, steps) {
  first <- rows[[1]]
  all(lengths(rows) == length(first)) &&
    all(steps$elapsed == steps$elapsed[first] & steps$duration == steps$duration[first])
}

rotate <- function(rows, share) rows[(seq_along(rows) + share * length(rows)) %% length(rows) + 1]

# Each series takes the steps of another, those nearest in time if their times differ.
series_shuffle <- function(rows, elapsed, uniform) {
  series <- rep(seq_along(rows), lengths(rows))
  # Laid end to end on one axis, the series can be searched all at once.
  span <- 3 * max(elapsed)
  axis <- series * span + elapsed
  midpoints <- (axis[-1] + axis[-length(axis)]) / 2
  function() findInterval(order(uniform(length(rows)))[series] * span + elapsed, midpoints) + 1L
}

# The courses with every reading replaced by the mean over series at its time. Swapping steps of
# unequal times would break such a shared trend, and make it look like links.
shared_trend <- function(courses, frame) {
  elapsed <- elapsed_times(courses)
  grid <- sort(unique(elapsed))
  grid <- grid[spaced_rows(length(grid), 500)]
  values <- carry_forward(courses$values, sequence(rle(courses$series)$lengths), frame$levels$mean)
  sums <- 0
  counts <- 0
  for (rows in Filter(function(rows) length(rows) > 1, split(seq_along(elapsed), courses$series))) {
    covered <- grid >= elapsed[rows[1]] & grid <= elapsed[rows[length(rows)]]
    sums <- sums + covered * interpolate_rows(values[rows, ], elapsed[rows], grid)
    counts <- counts + covered
  }
  courses$values <- interpolate_rows((sums / counts)[counts > 0, ], grid[counts > 0], elapsed)
  courses
}

interpolate_rows <- function(values, times, at) {
  before <- findInterval(at, times, all.inside = TRUE)
  share <- (at - times[before]) / (times[before + 1] - times[before])
  (1 - share) * values[before, , drop = FALSE] + share * values[before + 1, , drop = FALSE]
}

# Whether a cubic in time adds to each node's own past, by an F test at 0.01.
has_trend <- function(steps) {
  starts <- step_starts(steps)
  ends <- ifelse(is.na(steps$observed), starts, steps$observed)
  left_by <- function(basis) {
    basis <- qr(basis)
    own_lag_squares(qr.resid(basis, starts), qr.resid(basis, ends))
  }
  levels <- 1 * outer(steps$series, unique(steps$series), `==`)
  curves <- stats::poly(steps$elapsed, 3)
  trends <- do.call(cbind, lapply(1:3, function(degree) levels * curves[, degree]))
  freedom <- nrow(starts) - ncol(levels) - ncol(trends) - 1
  ratio <- (left_by(levels) / left_by(cbind(levels, trends)) - 1) * freedom / ncol(trends)
  (ratio > stats::qf(0.99, ncol(trends), freedom)) %in% TRUE
}

# The shuffled `steps`, and which pairs of nodes they leave `apart`: a pair whose courses still meet
# in a third of the steps keeps its link, and says nothing about chance.
shuffle_steps <- function(steps, shuffle, protein) {
  proteins <- match(protein, unique(protein[label_order(protein)]))
  count <- length(steps$series)
  drifts <- shuffle$drifting[match(seq_len(max(proteins)), proteins)]
  rows <- vapply(drifts, shuffle$draw, integer(count))[, proteins]
  places <- c(rows) + down_rows((seq_along(proteins) - 1) * count, rows)
  for (part in c("causes", "ends", "response")) {
    trend <- if (is.null(shuffle$trend)) 0 else shuffle$trend[[part]]
    values <- steps[[part]] - trend
    lags <- rep(seq(0, length(values) - 1, length(places)), each = length(places))
    steps[[part]][] <- trend + values[places + lags]
  }
  probed <- rows[spaced_rows(count, 500), , drop = FALSE]
  list(steps = steps, apart = cpp_count_meetings(probed) < nrow(probed) / 3)
}

# The q-values of arcs. `scores` has a row for each and a column for each kind of score, and
# null_scores() gives the same for the arcs of one shuffle. Kinds are summed in units of their
# spread by chance. Few `alignments` limit how rare a score can be shown to be, however often they
# are drawn.
shuffle_q_values <- function(scores, null_scores, permutations, alignments) {
  pilots <- min(permutations, ceiling(2000 / nrow(scores)))
  pilot <- do.call(rbind, replicate(pilots, null_scores(), simplify = FALSE))
  spreads <- sqrt(colSums(pilot^2))
  weights <- ifelse(spreads > 0, 1 / spreads, 1)
  observed <- drop(scores %*% weights)
  ascending <- sort(observed)
  tally <- function(null) tabulate(findInterval(null %*% weights, ascending) + 1, nrow(scores) + 1)
  counts <- as.numeric(tally(pilot))
  for (round in seq_len(permutations - pilots)) counts <- counts + tally(null_scores())
  reached <- rev(cumsum(rev(counts)))[match(observed, ascending) + 1]
  adjusted <- function(margin) {
    p <- margin * reached / max(1, sum(counts)) + 1 / pmin(sum(counts), alignments * nrow(scores))
    stats::p.adjust(pmin(1, p), "BH")
  }
  # Pooling treats arcs as independent, and they are not. So the first call needs a margin.
  pmax(adjusted(1), min(adjusted(2)))
}

# For the arcs at some `indices` of `factors`: the largest of three adjusted p-values of the cause
# against its rivals.
rival_p_values <- function(steps, factors, indices, protein, job) {
  ends <- arrayInd(indices, dim(factors)) - 1
  found <- cpp_weigh_rivals(steps, factors, ends[, 1], ends[, 2], match(protein, protein), job)
  tests <- found$tests
  # Bonferroni's adjustment over all arcs, since the selection saw them all.
  selection <- sum(is.finite(factors)) *
    stats::pchisq(abs(found$evidence[indices]), 1, lower.tail = FALSE)
  # Two tails of each of two terms, at half the rate.
  conditional <- 8 * stats::pt(-pmax(abs(tests[, 1]), abs(tests[, 2])), pmax(1, tests[, 3]))
  # The better of two readings of the cause.
  precedence <- 2 * stats::pchisq(tests[, 4], 2, lower.tail = FALSE)
  pmin(1, pmax(selection, conditional, precedence))
}

# Each arc's q-value, or NA. Shuffles tell an arc from chance, but not from a by-product of other
# arcs. So an arc that nears significance must also hold against its rivals.
test_arcs <- function(found, null_scores, steps, shuffle, protein, known, permutations, next_job) {
  q <- array(NA_real_, dim(found$score))
  tested <- known$candidates & !known$required & shuffle$alignments > 0
  if (permutations == 0 || !any(tested)) {
    return(list(q = q))
  }
  columns <- function(scores, arcs) do.call(cbind, lapply(scores, `[`, arcs))
  q[tested] <- shuffle_q_values(
    columns(found$tested %||% list(found$score), tested),
    function() {
      shuffled <- shuffle_steps(steps, shuffle, protein)
      columns(null_scores(shuffled$steps), tested & shuffled$apart)
    },
    permutations, shuffle$alignments[tested]
  )
  near <- which(q <= 0.5)
  p <- rival_p_values(steps, known$factors, near, protein, next_job())
  list(q = replace(q, near, pmax(q[near], p)), q_chance = q)
}

# In what share of resamples of the cells each arc is among the `top` strongest.
measurement_stability <- function(frames, resamples, top, score_with, uniform) {
  cells <- frame_cells(frames)
  strata <- split(seq_along(cells$stratum), cells$stratum)
  kept <- 0
  for (round in seq_len(resamples)) {
    drawn <- lapply(strata, function(members) {
      members[1 + length(members) * uniform(length(members))]
    })
    score <- score_with(tabulate(unlist(drawn), length(cells$stratum))[cells$cell])
    kept <- kept + (score > 0 & rank(-score, ties.method = "max") <= top)
  }
  kept / resamples
}
