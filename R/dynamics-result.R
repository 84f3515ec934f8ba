# What run_learner() found, as a network. Every ordered pair is listed, since each direction has a
# strength of its own.
dynamics_network <- function(found, courses, known, seed, job) {
  nodes <- colnames(courses$values)
  settings <- found$settings
  score <- found$score * known$candidates
  arcs <- which(row(score) != col(score))
  from <- row(score)[arcs]
  to <- col(score)[arcs]
  score <- score[arcs]
  sign <- (found$sign * known$candidates)[arcs]
  supported <- score > 0 | found$selected[arcs]
  pairs <- c(
    list(
      from = nodes[from], to = nodes[to],
      strength = found$strength[arcs] %||% (score / (score + 0.1)),
      direction = found$direction[arcs] %||% as.numeric(supported),
      resolved = found$resolved[arcs] %||% supported, sign = sign,
      selected = found$selected[arcs], score = score,
      lag = replace(found$lag[arcs], !supported, NA), q = found$q[arcs]
    ),
    critical_times(courses, from, to, sign, max(2L, settings$lags), job)
  )
  pairs$agent <- found$agent[arcs]
  pairs$measurement_stability <- found$stability[arcs]
  pairs <- new_table(pairs)

  model <- found$model
  granger <- model$granger
  if (!is.null(granger)) granger[c("from", "to")] <- list(nodes[granger$from], nodes[granger$to])
  by_lag <- array(model$coefficients, c(length(nodes), settings$lags, length(nodes)))
  new_network(
    nodes, pairs, settings$method, settings[!names(settings) %in% c("models_pace", "least_steps")],
    seed,
    notes = found$notes, validation = found$validation,
    coefficients = structure(
      aperm(by_lag, c(1, 3, 2)),
      dimnames = list(from = nodes, to = nodes, lag = seq_len(settings$lags))
    ),
    intercept = stats::setNames(as.vector(model$intercept), nodes),
    converged = found$converged && model$converged, granger = granger,
    polynomial = model$polynomial,
    protein_pairs = if (anyDuplicated(courses$protein)) {
      protein_pairs(pairs, courses$protein[from], courses$protein[to])
    },
    courses = courses[!names(courses) %in% c("cells", "source")], frame = found$frame,
    acting = found$acting, responses = found$responses, class = "pdabc_dynamics"
  )
}

critical_times <- function(courses, from, to, sign, reach, job) {
  counts <- rle(courses$series)$lengths
  position <- sequence(counts)
  centres <- which(position > reach & position <= rep(counts, counts) - reach)
  centres <- centres[order(courses$time[centres])]
  runs <- rle(courses$time[centres])
  signed <- which(sign != 0)
  found <- matrix(NA_real_, length(from), 5)
  found[signed, ] <- cpp_critical_times(
    courses$values, courses$time, centres - 1L, cumsum(runs$lengths), reach,
    from[signed] - 1L, to[signed] - 1L, sign[signed], job
  )
  found[is.na(found)] <- NA
  list(
    critical_time = runs$values[found[, 1]], critical_lower = runs$values[found[, 4]],
    critical_upper = runs$values[found[, 5]], cause_trend = found[, 2], effect_trend = found[, 3]
  )
}

protein_pairs <- function(pairs, from, to) {
  link <- group_codes(list(from, to))
  first_by <- function(key) {
    sorted <- order(link, key)
    sorted[!duplicated(link[sorted]) & from[sorted] != to[sorted]]
  }
  best <- first_by(-pairs$score)
  table <- list(
    from = from[best], to = to[best], score = pairs$score[best], q = pairs$q[first_by(pairs$q)],
    selected = link[best] %in% link[pairs$selected]
  )
  table_rows(table, order(-table$score))
}

dynamics_notes <- function(courses, steps, found, validation, shuffle, settings) {
  c(
    paste0(
      "Fitted to ", length(steps$series), " steps in ", length(unique(steps$series)), " series",
      if (has_uneven_steps(steps)) {
        paste("; their uneven lengths were", if (settings$models_pace) "modelled" else "ignored")
      }, "."
    ),
    courses$notes,
    if (anyNA(courses$values) && !settings$snapshots) {
      paste(sum(is.na(courses$values)), "readings are missing; as a cause, the last one stood in.")
    },
    calling_notes(shuffle, settings, courses),
    if (!any(found$selected)) empty_note(found, colnames(courses$values), settings),
    validation_note(settings$validation, validation),
    if (identical(nrow(found$model$granger), 0L)) {
      "The Granger tests were skipped: too few steps leave them no degree of freedom."
    },
    if (!found$converged || !found$model$converged) "The fit stopped before it converged."
  )
}

# Why a test called nothing, and what came nearest.
empty_note <- function(found, nodes, settings) {
  if (all(is.na(found$q))) {
    return(NULL)
  }
  best <- order(found$q, -found$score)[1]
  ends <- nodes[arrayInd(best, dim(found$q))]
  rivalled <- sum(found$q_chance <= settings$fdr, na.rm = TRUE)
  paste0(
    "No arc was called: the nearest is ", ends[1], " to ", ends[2], ", with q = ",
    format(found$q[best], digits = 2), ". ",
    if (settings$snapshots) {
      "Within a time, no two nodes vary together by more than chance or other nodes explain."
    } else if (rivalled > 0) {
      cli::pluralize(
        "{rivalled} arc{?s} beat the shuffles, but other nodes explain {?its/their} effect as ",
        "well. Series that move those nodes apart, as inhibitors do, would decide."
      )
    } else {
      paste(
        "Courses that were paired at random fit about as well. A response that all series share is",
        "no evidence, so more series help only if they differ: other stimuli, doses or inhibitors."
      )
    },
    " as.data.frame(fit, all = TRUE) ranks all pairs."
  )
}

calling_notes <- function(shuffle, settings, courses) {
  if (settings$snapshots) {
    paste0(
      "Links come from the variation between ", length(courses$cells$frame), " cells, and are ",
      "called at a false discovery rate of ", settings$fdr, ". Directions come from the courses ",
      "of the means, and are not covered by that rate."
    )
  } else if (settings$permutations > 0) {
    c(paste0(
      "Arcs are called at a false discovery rate of ", settings$fdr, ", against ",
      settings$permutations, " fits to ", shuffle$by, ", and against rival causes."
    ), shuffle$note)
  } else if (!is.null(shuffle$draw)) {
    "No arc was tested for significance; set `permutations` for that."
  } else if (settings$preset == "paper") {
    "Every non-zero coefficient is listed. With so few series, they are little better than chance."
  } else {
    shuffle$note
  }
}

check_dynamics <- function(x, name) {
  check_network_object(x, name)
  check_made_by(x, name, "pdabc_dynamics", "learn_dynamics")
}
