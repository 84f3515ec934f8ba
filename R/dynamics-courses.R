# Any accepted `x` as time courses: one row of `values` per series and time, sorted by both.
#   values    numeric matrix with a column per node; NA where there is no reading
#   series    each row's series, as a position in `names`
#   time      each row's time, in `unit`
#   labels    data frame: for each series, the labels that define it
#   protein   for each node, the protein that it belongs to
#   columns   the names of the table's `time` and `series` columns
#   layout    for images, the regions and groups that the nodes stand for
#   source    each row's first row in the table
#   notes     sentences for the printed fit
as_courses <- function(x, time = "time", series = NULL, nodes = NULL, replicates = NULL, unit = NA,
                       name = "x", dose = NULL) {
  if (inherits(x, "pdabc_regions")) {
    check_regions(x, name)
    courses <- as_courses(x$courses, "time", "series", nodes, name = name)
    courses$protein <- x$nodes$protein[match(colnames(courses$values), x$nodes$node)]
    courses$layout <- region_layout(x)
    courses$unit <- if (is.na(unit)) x$unit else unit
    if (!is.na(x$unit)) courses$time <- convert_times(courses$time, x$unit, courses$unit)
    return(courses)
  }
  check_column_name(time, "time")
  laid <- course_table(x, time, series, nodes, name)
  table <- laid$table
  time <- laid$time
  times <- parse_times(table[[time]], time, unit)
  roles <- course_roles(
    table, time, times$values, series, nodes, replicates %||% laid$replicates, name, dose
  )
  values <- course_values(table[roles$nodes], name)
  rows <- assign_series(table[roles$series], times$values)
  check_unused_labels(table[rows$source, roles$unused, drop = FALSE], rows$series)
  merged <- merge_replicates(
    values[rows$source, , drop = FALSE], rows, times$values[rows$source], roles, table
  )
  c(merged[c("values", "series", "time", "source")], list(
    names = rows$names, labels = rows$labels, unit = times$unit, protein = roles$nodes,
    columns = list(time = time, series = roles$series),
    notes = c(roles$notes, rows$notes, merged$notes)
  ))
}

# Which columns are nodes, which tell series apart, and which one numbers the replicates.
course_roles <- function(table, time, times, series, nodes, replicates, name, dose) {
  check_known(dose, names(table), "dose", "column")
  free <- setdiff(names(table), c(time, series, nodes))
  replicates <- check_replicates(replicates, free)
  free <- setdiff(free, replicates)
  measured <- vapply(table[free], function(x) is.numeric(x) || all(is.na(x)), NA)
  labels <- free[!measured | is_label_name(free) | name_key(free) == "series"]
  if (is.null(nodes)) check_no_stray_text(table[labels], name)
  numbers <- setdiff(free, labels)
  # A saved column of row numbers would be the cause of every trend.
  counters <- numbers[tolower(numbers) %in% row_number_names]
  numbers <- setdiff(numbers, counters[vapply(table[counters], is_row_number, NA)])
  known <- c(series, labels, if (is.character(replicates)) replicates)
  tracks <- find_track_columns(table[numbers], times, table[known])
  known <- c(known, tracks$ids)
  numbers <- setdiff(numbers, unlist(tracks))
  design <- find_design_columns(table[numbers], times, table[known]) | numbers %in% dose
  design <- numbers[design | is_dose_name(numbers) & vapply(table[numbers], anyDuplicated, 0L) > 0]
  aside <- design[vapply(table[design], function(x) {
    adds_no_groups(x, times) || length(known) > 0 && adds_no_groups(x, group_codes(table[known]))
  }, NA)]
  # If no time is repeated in a series, a dose that changes over time is an input node.
  if (!anyDuplicated(group_codes(c(list(times), table[known])))) design <- aside
  labels <- c(labels, setdiff(design, aside), if (!isTRUE(replicates)) tracks$ids)
  aside <- if (is.null(nodes)) c(aside, setdiff(unlist(tracks), labels))
  nodes <- nodes %||% setdiff(numbers, design)
  check_known(nodes, setdiff(names(table), c(time, series)), "nodes", "column")
  varying <- labels[vapply(table[labels], function(x) length(unique(x)) > 1, NA)]
  guessed <- is.null(series) && length(varying) > 0
  list(
    nodes = unique(nodes), replicates = replicates, series = if (guessed) varying else series,
    unused = if (!guessed) varying,
    notes = c(
      if (guessed && !identical(varying, "series")) series_note(varying),
      listed_note("Part of the design, so not learned unless named in `nodes`", aside, Inf)
    )
  )
}

series_note <- function(labels) listed_note("Series were told apart by", labels, Inf)

check_replicates <- function(replicates, columns) {
  if (is.null(replicates)) {
    found <- columns[matches_name(columns, "^replicate([ ._]?(id|no|number))?$")]
    return(if (length(found) > 0) found[1])
  }
  if (is.character(replicates) && length(replicates) == 1) {
    check_known(replicates, columns, "replicates", "column")
  } else if (!isTRUE(replicates) && !isFALSE(replicates)) {
    abort("{.arg replicates} must be TRUE, FALSE or the name of one column.")
  }
  replicates
}

course_values <- function(table, name) {
  if (length(table) < 2) {
    abort("{.arg {name}} needs at least two numeric columns to use as nodes.")
  }
  for (node in names(table)) {
    column <- .subset2(table, node)
    if (all(is.na(column))) {
      abort("The node {.val {node}} has no readings. Leave it out with {.arg nodes}.")
    }
    if (!is.numeric(column) || NCOL(column) != 1 || any(abs(column) > 1e100, na.rm = TRUE)) {
      abort("The node {.val {node}} must hold one finite number, or NA, in each row.")
    }
  }
  values <- as.numeric(unlist(table, use.names = FALSE))
  matrix(values, nrow(table), dimnames = list(NULL, names(table)))
}

# Which row of the table (`source`) goes to which series. A row with a blank label, such as a sample
# taken before any stimulus, is a baseline for every series that its other labels match.
assign_series <- function(labels, times) {
  if (length(labels) == 0) {
    return(list(
      source = seq_along(times), series = rep(1L, length(times)), names = "1",
      labels = data.frame(series = "1"), baseline = logical(length(times))
    ))
  }
  labels <- lapply(labels, as.character)
  Map(check_label_spelling, lapply(labels, unique), names(labels))
  codes <- lapply(labels, function(x) match(x, unique(x[!is.na(x)])))
  key <- group_codes(codes)
  blank <- Reduce(`|`, lapply(codes, is.na))
  firsts <- which(!duplicated(key) & !blank)
  # Folds and shuffles follow this order, so it must not be that of the rows.
  firsts <- firsts[do.call(label_order, unname(lapply(labels, `[`, firsts)))]
  source <- which(!blank)
  series <- match(key[source], key[firsts])
  starts <- vapply(split(times[source], series), min, 0)
  for (rows in split(which(blank), key[blank])) {
    matching <- which(Reduce(`&`, lapply(codes, function(x) {
      is.na(x[rows[1]]) | x[firsts] == x[rows[1]]
    })))
    latest <- rows[which.max(times[rows])]
    if (length(matching) == 0 || times[latest] > min(starts[matching])) {
      abort(
        "Row {latest} has no {.val {names(labels)[is.na(vapply(codes, `[`, 0L, latest))]}}.",
        "A label may be blank only at the start, for a baseline that several series share."
      )
    }
    source <- c(source, rep(rows, length(matching)))
    series <- c(series, rep(matching, each = length(rows)))
  }
  labels <- new_table(lapply(labels, `[`, firsts))
  list(
    source = source, series = series, labels = labels, baseline = blank[source],
    names = make.unique(do.call(paste, c(unname(labels), sep = "/"))),
    notes = if (any(blank)) {
      cli::pluralize("{sum(blank)} row{?s} with a blank label served as the shared baseline.")
    }
  )
}

# An order that no locale changes, with "S2" before "S10".
label_order <- function(...) {
  keys <- lapply(list(...), function(labels) list(nchar(labels, "bytes"), enc2utf8(labels)))
  do.call(order, c(unlist(keys, recursive = FALSE), method = "radix"))
}

check_unused_labels <- function(labels, series) {
  refuse_any(
    names(Filter(function(x) !adds_no_groups(x, series), as.list(labels))),
    "The label {.val {first}} varies within a series.",
    "Add it to {.arg series}, name it in {.arg replicates}, or drop the column."
  )
}

# Averages the rows of each series and time, and drops frames in which nothing was measured.
merge_replicates <- function(values, rows, times, roles, table) {
  sorted <- order(rows$series, times)
  starts <- c(TRUE, diff(rows$series[sorted]) != 0 | diff(times[sorted]) != 0)
  frame <- cumsum(starts)[order(sorted)]
  firsts <- sorted[starts]
  if (all(starts)) {
    values <- values[sorted, , drop = FALSE]
  } else {
    refuse_any(
      repeated_times(values, frame, times, rows, roles, table),
      "Duplicate time: {times[first]} occurs twice in series",
      "{.val {rows$names[rows$series[first]]}}, again in row {rows$source[first]}.",
      "If they are separate series, name the columns that tell them apart in {.arg series}.",
      "If they are replicates to average, set {.code replicates = TRUE}."
    )
    values <- group_means(values, frame)
    rownames(values) <- NULL
  }
  seen <- rowSums(!is.na(values)) > 0
  list(
    values = values[seen, , drop = FALSE], series = rows$series[firsts][seen],
    time = times[firsts][seen], source = rows$source[firsts][seen],
    notes = if (!all(starts)) "Replicates of one series and time were averaged."
  )
}

# The rows that repeat a time by mistake. Unless the user says, repeats are replicates
# when they look planned: the series are labelled, most times have some, and no row is a copy.
repeated_times <- function(values, frame, times, rows, roles, table) {
  if (isTRUE(roles$replicates)) {
    return(NULL)
  }
  if (is.character(roles$replicates)) {
    replicate <- table[[roles$replicates]][rows$source]
    return(which(duplicated(group_codes(list(frame, replicate))) & !rows$baseline))
  }
  repeated <- duplicated(frame)
  if (isFALSE(roles$replicates)) {
    return(which(repeated))
  }
  repeated <- repeated & !rows$baseline
  planned <- length(roles$series) > 0 && mean(unique(times) %in% times[repeated]) > 0.5
  if (planned) which(repeated & duplicated(cbind(frame, values))) else which(repeated)
}
