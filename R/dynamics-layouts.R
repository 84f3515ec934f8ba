# The layouts in which time courses come, each turned into one wide table.

# Returns the `table`, the name of its `time` column, and `replicates` if the layout implies them.
course_table <- function(x, time, series, nodes, name) {
  if (!is.null(series) && (!is.character(series) || anyNA(series))) {
    abort("{.arg series} must be the names of one or more columns.")
  }
  table <- as_table(stack_series(x, time, name), name, NULL, c(time, series))
  check_column_names(names(table), name)
  if (nrow(table) == 0) {
    abort("{.arg {name}} has no rows.")
  }
  check_known(series, names(table), "series", "column")
  if (all(c("DA", "DV") %in% midas_kind(names(table))) && !"DV" %in% midas_kind(nodes)) {
    return(midas_table(table, series))
  }
  list(table = table, time = time_column(names(table), time))
}

# A cytometer's `Time` may stand beside the sheet's `time`, so the exact name comes first.
time_column <- function(columns, time) {
  found <- if (time %in% columns) time else columns[find_time_name(columns, time)]
  if (is.na(found)) check_known(time, columns, "time", "column")
  found
}

# Which of the names stands for the times, or NA. dynGENIE3 calls them `time_points`.
find_time_name <- function(names, time) {
  wanted <- c(name_key(time), if (time == "time") c("timepoints", "timepoint"))
  found <- match(wanted, name_key(names))
  found[!is.na(found)][1]
}

# Several series become one table with a column `series`. One table or file stays as it is.
stack_series <- function(x, time, name) {
  if (!is.null(simulated_maps_in(x))) {
    abort("{.arg {name}} holds maps. Call {.fn find_regions} on them first.")
  }
  parts <- if (is.matrix(x)) {
    if (is.na(find_time_name(colnames(x), time))) list(x)
  } else if (is.character(x)) {
    if (length(x) > 1) as.list(x)
  } else if (is.list(x) && !is.data.frame(x)) {
    x
  }
  if (is.null(parts)) {
    return(x)
  }
  if (length(parts) == 0) {
    abort("A list in {.arg {name}} must hold one node-by-time matrix for each series.")
  }
  tables <- lapply(parts, series_table, time, name)
  named <- !is.null(names(tables)) && !anyDuplicated(names(tables))
  names(tables) <- if (named) names(tables) else seq_along(tables)
  stack_samples(tables, list(series = names(tables)))
}

# One series, with times in a column, in a row, or as the names of the columns.
series_table <- function(part, time, name) {
  if (is.matrix(part) && is.na(find_time_name(colnames(part), time))) {
    if (is.null(rownames(part))) {
      abort(
        "A matrix in {.arg {name}} needs nodes as its row names, with a column for each time.",
        "Or give a table with a row for each time, and a column named {.val {time}}."
      )
    }
    times <- colnames(part) %||% seq_len(ncol(part))
    part <- matrix_columns(list(as.matrix(part)), 1)
    if (is.na(find_time_name(names(part), time))) {
      part <- new_table(c(stats::setNames(list(times), time), part))
    }
  }
  table <- if (length(dim(part)) == 2 || is.character(part)) as_table(part, name, NULL, time)
  found <- find_time_name(names(table), time)
  if (is.na(found)) {
    abort(
      "A list in {.arg {name}} must hold one node-by-time matrix for each series,",
      "or one table or file with a column named {.val {time}}."
    )
  }
  names(table)[found] <- time
  check_column_names(names(table), name)
  table
}

# The prefix of a MIDAS column: treatment, time of acquisition, value, or identifier. read.csv()
# turns its colon into a dot.
midas_kind <- function(columns) {
  ifelse(grepl("^(TR|DA|DV|ID)[:.]", columns), substr(columns, 1, 2), "")
}

# Each combination of treatments is a series. Each readout has a time of its own, unless `DA:ALL`
# serves all, and repeated rows are replicates.
midas_table <- function(table, series) {
  kind <- midas_kind(names(table))
  subject <- substring(names(table), 4)
  readouts <- subject[kind == "DV"]
  clocks <- which(kind == "DA")
  clock <- clocks[match(readouts, subject[clocks], match("ALL", toupper(subject[clocks])))]
  refuse_any(readouts[is.na(clock)], "The MIDAS readout {.val {first}} has no {.field DA:} column.")
  treatments <- Map(function(dose, name) {
    given <- if (all(dose %in% c(0, 1, NA))) name else paste(name, dose)
    ifelse(dose %in% c(0, NA), paste("no", name), given)
  }, table[kind == "TR"], subject[kind == "TR"])
  labels <- c(treatments, table[setdiff(series, names(treatments))])

  # A row of the result for each row of the table and each time in it.
  times <- unlist(table[clock], use.names = FALSE)
  rows <- rep(seq_len(nrow(table)), length(readouts))
  frame <- group_codes(list(rows, times))
  kept <- which(!duplicated(frame) & !is.na(times))
  values <- Map(function(value, own) {
    replace(value[rows[kept]], !(own[rows[kept]] == times[kept]) %in% TRUE, NA)
  }, table[kind == "DV"], table[clock])
  time <- names(table)[clock[1]]
  values <- stats::setNames(c(list(times[kept]), values), c(time, readouts))
  columns <- c(lapply(labels, `[`, rows[kept]), values)
  list(table = new_table(columns), time = time, replicates = TRUE)
}

# The numeric `columns` of a table of live-cell tracks that are no measurements: the `ids` that,
# with the `labels`, tell tracks apart, and the `coordinates` of each reading.
find_track_columns <- function(columns, times, labels) {
  is_whole <- vapply(columns, function(x) is_varying_number(x) && all(x == round(x)), NA)
  level_counts <- vapply(columns[is_whole], function(x) length(unique(x)), 0L)
  candidates <- names(sort(level_counts[level_counts <= length(times) / 3], decreasing = TRUE))
  ids <- Filter(is_track_name, candidates)
  unnamed <- Filter(Negate(is_coordinate_name), setdiff(candidates, ids))
  ids <- c(ids, find_track_keys(columns[unnamed], times, c(labels, columns[ids])))
  coordinates <- Filter(is_coordinate_name, names(columns))
  has_tracks <- any(is_track_name(c(ids, names(labels))))
  list(
    ids = intersect(names(columns), ids),
    coordinates = if (has_tracks && length(columns) > length(c(ids, coordinates)) + 1) coordinates
  )
}

is_track_name <- function(names) {
  matches_name(
    names, "^(.*[ ._])?(track(objects)?|fov|field|site|position|cell|object|particle|nucleus)",
    "[ ._]?(id|no|num|number|index|label)?$"
  )
}

is_coordinate_name <- function(names) {
  point <- "(pos|position|centroid|center|centre|location)"
  matches_name(
    names, "^((.*[ ._])?(frame|", point, "[ ._]?[xyzt]|[xyz][ ._]?", point, ")|",
    "[xyz]|(spot[ ._]?)?id|(real[ ._]?)?time(stamp)?)$"
  )
}

# The names of a minimal set of `columns` that, with the `labels`, leaves no time repeated, if its
# groups are tracks: most rows are followed by one at the next time.
find_track_keys <- function(columns, times, labels) {
  time_index <- match(times, sort(unique(times)))
  get_groups <- function(keys) group_codes(c(list(0 * time_index), labels, columns[keys]))
  is_unique <- function(keys) !anyDuplicated(group_codes(list(get_groups(keys), time_index)))
  keys <- names(columns)
  if (is_unique(character()) || !is_unique(keys)) {
    return(NULL)
  }
  for (key in keys) {
    if (is_unique(setdiff(keys, key))) keys <- setdiff(keys, key)
  }
  positions <- get_groups(keys) * (max(time_index) + 1) + time_index
  if (mean((positions + 1) %in% positions) >= 2 / 3) keys
}

# Which numeric columns describe the design: those that restate the time, those that never change
# within a series, and those that sort the repeats of each time into whole series, as a dose does.
# `labels` are the other columns that may tell series apart.
find_design_columns <- function(columns, times, labels) {
  group <- if (length(labels) > 0) group_codes(labels) else rep(1L, length(times))
  moment <- match(times, unique(times))
  repeated <- anyDuplicated(group_codes(list(group, moment))) > 0
  found <- vapply(columns, function(x) {
    if (!is_varying_number(x)) {
      return(FALSE)
    }
    if (length(unique(x)) <= length(x) / 3) {
      design <- if (repeated) sorts_into_series(group_codes(list(group, x)), moment)
      if (any(design, adds_no_groups(x, group))) {
        return(TRUE)
      }
    }
    max(moment) > 3 && abs(stats::cor(x, times)) > 1 - 1e-12
  }, NA)
  found & !all(found)
}

is_varying_number <- function(x) {
  is.numeric(x) && NCOL(x) == 1 && all(abs(x) <= 1e100 & !is.na(x)) && any(x != x[1])
}

# Whether most rows are in groups that have most times, each equally often.
sorts_into_series <- function(group, moment) {
  frame <- group_codes(list(group, moment))
  sizes <- tabulate(frame)[frame]
  times <- tabulate(group[!duplicated(frame)])[group]
  mean(times >= max(3, 0.7 * max(moment)) & sizes == stats::median(sizes)) >= 0.7
}
