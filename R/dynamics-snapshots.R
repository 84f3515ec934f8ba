# Time courses of single cells, with other cells at each time.

least_snapshot_cells <- 10

# The courses of the cells' means, as from as_courses(), with the `cells` themselves: their
# `values`, each one's `frame` (row of the courses) and `sample`, the names of the `doses` that vary
# from cell to cell, and as `covariates` those that are no nodes.
snapshot_courses <- function(x, time, series, nodes, unit = NA, name = "x", dose = NULL) {
  check_column_name(time, "time")
  check_column_argument(series, "series")
  check_column_argument(nodes, "nodes")
  input <- as_cell_table(if (is.character(x) && is.null(dim(x))) as_table(x, name, NULL) else x)
  table <- input$table
  check_cell_count(nrow(table))
  time <- time_column(names(table), time)
  roles <- snapshot_roles(input, time, series, nodes, dose)
  values <- course_values(table[roles$nodes], name)
  if (anyNA(table[[time]])) parse_times(table[[time]], time)
  design <- table[c(roles$series, time)]
  group <- group_codes(design)
  if (stats::median(tabulate(group)) < least_snapshot_cells) {
    abort(
      "{.code snapshots = TRUE} needs {least_snapshot_cells} or more cells at each time of a series,
       but most values of {.val {names(design)}} have fewer.",
      "{.arg time} must name the time of sampling, not a cytometer's clock."
    )
  }
  means <- group_means(values, group)
  frames <- new_table(c(lapply(design, `[`, !duplicated(group)), matrix_columns(list(means), 2)))
  courses <- as_courses(frames, time, roles$series, roles$nodes, FALSE, unit, name)
  # The cells of a shared baseline stand in each of its series.
  members <- split(seq_along(group), group)[courses$source]
  rows <- unlist(members, use.names = FALSE)
  frame <- rep(seq_along(members), lengths(members))
  copies <- tabulate(rows)
  courses$cells <- list(
    values = values[rows, , drop = FALSE], frame = frame,
    sample = group_codes(c(list(frame), lapply(table[roles$samples], `[`, rows))),
    effective = sum(copies)^2 / sum(copies^2), doses = roles$doses,
    covariates = do.call(cbind, lapply(table[setdiff(roles$doses, roles$nodes)], `[`, rows))
  )
  courses$notes <- c(roles$notes, courses$notes)
  courses
}

# A label that lasts over several times, such as a stimulus, tells series apart. Any other, such as
# a file's name, marks samples, whose differences are no evidence of links.
snapshot_roles <- function(input, time, series, nodes, dose) {
  table <- input$table
  check_known(series, setdiff(names(table), time), "series", "column")
  check_known(nodes, setdiff(names(table), c(time, series)), "nodes", "column")
  check_known(dose, names(table), "dose", "column")
  doses <- find_cell_doses(table[setdiff(names(table), c(time, series))], names(table), dose)
  free <- setdiff(names(table), c(time, series, nodes, doses))
  design <- free %in% c(dose, input$channels$name[input$channels$kind == "design"]) |
    is_dose_name(free) | vapply(table[free], is_sample_setting, NA)
  numeric <- vapply(table[free], is.numeric, NA) & !design & name_key(free) != "series"
  measured <- if (is.null(input$markers)) setdiff(free, input$annotations) else input$markers
  measured <- intersect(measured, free[numeric])
  counts <- vapply(table[setdiff(free, measured)], function(x) length(unique(x)), 0L)
  labels <- names(counts)[counts > 1 & counts <= nrow(table) / least_snapshot_cells]
  labels <- setdiff(labels, free[numeric])
  if (is.null(nodes)) check_no_stray_text(table[intersect(names(counts), free[!numeric])], "x")
  lasting <- labels[!vapply(table[labels], adds_no_groups, NA, labels = table[[time]])]
  guessed <- is.null(series) && length(lasting) > 0
  list(
    nodes = unique(nodes %||% measured), series = if (guessed) lasting else series,
    samples = labels, doses = doses,
    notes = c(
      if (guessed) series_note(lasting),
      listed_note("Adjusted for as each cell's `dose`, and never an effect", doses)
    )
  )
}

# Whether `x` changes only between runs of cells as long as a sample, as no measurement does.
is_sample_setting <- function(x) {
  changes <- if (is.numeric(x)) which(diff(x) != 0)
  length(changes) > 0 && !anyNA(x) && min(diff(c(0, changes, length(x)))) >= least_snapshot_cells
}

# The `columns` that hold a dose for each cell. Unless `dose` names them, a fluorescent protein is
# the dose of a transfection if `all_names` has a column of constructs.
find_cell_doses <- function(columns, all_names, dose) {
  has_constructs <- any(matches_name(all_names, "^(construct|plasmid|vector|transfection)s?$"))
  is_tag <- matches_name(names(columns), "^(e?[bcgry]fp|m?cherry|tdtomato)([ ._-]a)?$")
  doses <- dose %||% names(columns)[is_dose_name(names(columns)) | has_constructs & is_tag]
  Filter(function(name) {
    x <- columns[[name]]
    is.numeric(x) && length(unique(x)) > max_dose_levels && !is_sample_setting(x)
  }, doses)
}

# The increment net forecasts the means, and the cells give the evidence.
snapshot_learner <- function(learner, courses, known, fdr) {
  learner$evidence <- function(steps, choice, job) {
    cells <- courses$cells
    links <- compute_snapshot_links(courses, job)
    background <- common_part(links$partial)
    partial <- links$partial - pmin(pmax(links$partial, 0), background$centre)
    freedom <- max(1, cells$effective - max(cells$sample) - ncol(partial))
    q <- link_q_values(partial, background$spread, freedom, known$candidates | t(known$candidates))

    lagged <- regress_lagged_means(links, courses$series, steps$gain)
    lead <- links$lead * choose_lead_signs(sign(partial), lagged$t, links$means, courses$series)
    precedence <- stats::plogis(lead * pmax(0, 1 - (links$lead_error / lead)^2, na.rm = TRUE))
    one_way <- xor(known$candidates, t(known$candidates)) | xor(known$required, t(known$required))
    allowed <- known$required | known$candidates & !t(known$required)
    precedence[one_way] <- allowed[one_way]

    # The sum of two z scores, on the scale of the partial correlation.
    size <- abs(partial + lagged$z / sqrt(freedom)) / ifelse(known$factors > 0, known$factors, 1)
    score <- discount_competing_causes(size * precedence^2 * known$candidates)
    total <- score + t(score)
    direction <- ifelse(total > 0, score / total, precedence)
    by_name <- order(label_order(colnames(cells$values)))
    leads <- direction > 0.5 | direction == 0.5 & outer(by_name, by_name, `<`)
    is_clear <- abs(lead) > 2 * links$lead_error & (precedence - 0.5) * sign(direction - 0.5) > 0.15
    list(
      score = score, strength = total / (total + 0.1), direction = direction,
      resolved = one_way | is_clear, sign = sign(partial), lag = array(NA_integer_, dim(partial)),
      q = q, selected = leads & (q <= fdr) %in% TRUE, converged = TRUE
    )
  }
  learner
}

# The core's statistics of the nodes, with partial correlations given the covariates too.
compute_snapshot_links <- function(courses, job) {
  cells <- courses$cells
  links <- cpp_link_snapshots(
    cbind(cells$values, cells$covariates), cells$frame - 1L, cells$sample - 1L, courses$series, job
  )
  nodes <- seq_len(ncol(cells$values))
  by_pair <- c("partial", "lead", "lead_error")
  links[by_pair] <- lapply(links[by_pair], function(values) values[nodes, , drop = FALSE])
  lapply(links, function(values) values[, nodes, drop = FALSE])
}

# Cause by effect: the `t` statistic of the cause's mean in a regression of the effect's next mean
# on both, with steps weighted by their `gain`. `z` is the score statistic, which a few steps cannot
# make large. The residual variance is at least that of sampling.
regress_lagged_means <- function(links, series, gain) {
  rows <- which(diff(series) == 0)
  freedom <- length(rows) - 3
  if (freedom < 1) {
    return(list(t = 0 * links$partial, z = 0 * links$partial))
  }
  starts <- links$means[rows, ]
  weights <- array(gain, dim(starts))
  changes <- weighted_residuals((links$means[rows + 1, ] - starts) / gain, weights)
  starts <- weighted_residuals(starts, weights)
  starts <- starts / down_rows(sqrt(pmax(colSums(starts^2), 1e-100)), starts)
  changes <- changes - starts * down_rows(colSums(starts * changes), starts)
  slopes <- crossprod(starts, changes) / sqrt(pmax(1 - crossprod(starts)^2, 1e-9))
  variances <- pmax(
    (down_rows(colSums(changes^2), slopes) - slopes^2) / freedom,
    down_rows(colMeans(links$variances), slopes), 1e-12
  )
  t <- slopes / sqrt(variances)
  list(t = t, z = t / sqrt(1 + t^2 / freedom))
}

# The sense in which one mean course follows the other. It is the link's sign if the `lagged_t`
# statistics show an effect of that sign. Otherwise it is the sign of the courses' correlation: an
# inhibitor can rise together with its target, which then rises later, and less than it would.
choose_lead_signs <- function(link_signs, lagged_t, means, series) {
  is_shown <- lagged_t * link_signs > 3
  centred <- means - group_means(means, series)[as.character(series), ]
  ifelse(is_shown | t(is_shown), link_signs, sign(crossprod(centred)))
}

# A node has few causes. So a score is replaced by the geometric mean of itself and its fraction of
# the norm of all scores into the same effect, with the scale kept by a typical norm of 0.1.
discount_competing_causes <- function(score) {
  score * down_rows(sqrt(0.1 / pmax(sqrt(colSums(score^2)), 1e-12)), score)
}

# Large or brightly stained cells read higher in everything, which lifts all partial correlations,
# some more than others. Among enough pairs most are unlinked, and so show how much.
common_part <- function(partial) {
  pairs <- if (ncol(partial) >= 6) partial[upper.tri(partial)] else 0
  list(centre = max(0, stats::median(pairs)), spread = stats::mad(pairs))
}

# A noisy reading of a third node leaves part of the path through it, which is of the order of the
# product of that path's links. With many cells any such remainder is significant, so a link is
# tested against it and the `spread` of the background, not against zero.
link_q_values <- function(partial, spread, freedom, tested) {
  size <- abs(partial)
  leak <- vapply(seq_len(ncol(size)), function(node) {
    through <- size * down_rows(size[, node], size)
    through[cbind(seq_len(nrow(size)), max.col(through, "first"))]
  }, numeric(nrow(size)))
  negligible <- 2 * leak + sqrt(max(0.02^2, spread^2 - 1 / freedom))
  p <- 2 * stats::pnorm(-pmax(0, size - negligible) * sqrt(freedom))
  q <- array(NA_real_, dim(size))
  pairs <- tested & upper.tri(size)
  q[pairs] <- stats::p.adjust(p[pairs], "BY")
  pmin(q, t(q), na.rm = TRUE)
}
