seconds_per_unit <- c(ms = 0.001, s = 1, min = 60, h = 3600, d = 86400, wk = 604800)

time_unit_spellings <- c(
  ms = "ms|msecs?|milliseconds?", s = "s|secs?|seconds?", min = "m|mn|mins?|minutes?|'",
  h = "h|hrs?|hours?", d = "d|days?", wk = "w|wks?|weeks?"
)

# A column of times as a list of numeric `values` and their `unit`, which is NA for bare numbers.
# Times that state a unit are converted to `unit`, or else to the smallest among them.
parse_times <- function(times, column, unit = NA) {
  refuse_any(which(is.na(times)), "Row {first} has no time in column {.val {column}}.")
  read <- if (inherits(times, c("difftime", "Date", "POSIXt"))) {
    clock_times(times)
  } else if (is.numeric(times)) {
    list(values = as.numeric(times), unit = NA)
  } else if (all(grepl("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", times))) {
    clock_times(as.Date(times, "%Y-%m-%d"))
  } else {
    written_times(as.character(times), column)
  }
  if (!all(is.finite(read$values))) {
    abort("Column {.val {column}} holds an infinite time or an impossible date.")
  }
  if (!is.na(unit) && !is.na(read$unit)) {
    read <- list(values = convert_times(read$values, read$unit, unit), unit = unit)
  }
  read
}

convert_times <- function(values, from, to) {
  unname(values * (seconds_per_unit[from] / seconds_per_unit[to]))
}

clock_times <- function(times) {
  if (!inherits(times, "difftime")) {
    times <- difftime(times, min(times), units = if (inherits(times, "Date")) "days" else "mins")
  }
  list(values = as.numeric(times), unit = time_unit(units(times)))
}

time_unit <- function(words) {
  unit <- rep(NA_character_, length(words))
  for (name in names(time_unit_spellings)) {
    unit[grepl(paste0("^(", time_unit_spellings[[name]], ")$"), words)] <- name
  }
  unit
}

# Labels in the form "-1h30min": lower case, without spaces, and with each unit after its number.
tidy_time_labels <- function(labels, column) {
  tidy <- tolower(trimws(labels))
  # A hyphen or dot that joins every label's word to its number is no sign and no decimal point.
  # read.csv() writes "X.2" for -2, so that one is left to be refused.
  joint <- "^(?!x[.])([a-z]+)(?:[-.]|\\h+-\\h+)(?=[0-9])"
  if (all(grepl(joint, tidy, perl = TRUE))) {
    if (all(grepl("^[a-z]+-", tidy)) && !any(grepl("-0+$", tidy))) {
      inform(
        "The dash in {.val {labels[1]}} (column {.val {column}}) is read as a hyphen.",
        "For a negative time, put a space before it."
      )
    }
    tidy <- sub(joint, "\\1", tidy, perl = TRUE)
  }
  tidy <- gsub("[\\h_]|[.]$", "", chartr(",\u2212", ".-", tidy), perl = TRUE)
  tidy <- sub("^(x|t|tp|time)=?(?=[-0-9])", "", tidy, perl = TRUE)
  # Labels that differ in their number alone, as "visit9" and "visit10" do, need no known unit.
  frame <- unique(sub("-?[0-9]+([.][0-9]+)?", "#", tidy))
  if (length(frame) == 1 && grepl("^[a-z]+#[a-z]*$", frame)) {
    words <- strsplit(frame, "#", fixed = TRUE)[[1]]
    unit <- c(rev(words[!is.na(time_unit(words))]), "")[1]
    return(paste0(gsub("[a-z]", "", tidy), unit))
  }
  tidy <- sub("^([a-z]+)(-?[0-9][0-9.]*)$", "\\2\\1", tidy)
  sub("^([0-9]+):([0-9]{2}):([0-9.]+)$", "\\1h\\2min\\3s", tidy)
}

written_times <- function(text, column) {
  distinct <- unique(text)
  tidy <- tidy_time_labels(distinct, column)
  term <- "[0-9]*[.]?[0-9]+(?:e[-+]?[0-9]+)?"
  terms <- regmatches(tidy, gregexpr(paste0(term, "[a-z']*"), tidy, perl = TRUE))
  owner <- rep(seq_along(terms), lengths(terms))
  words <- sub(term, "", unlist(terms), perl = TRUE)
  amounts <- as.numeric(substr(unlist(terms), 1, nchar(unlist(terms)) - nchar(words)))
  units <- time_unit(words)

  readable <- sub("^[-+]", "", tidy) == vapply(terms, paste, "", collapse = "") &
    lengths(terms) > 0 & !grepl("[1-9],[0-9]{3}([^0-9]|$)", distinct)
  readable[owner[is.na(units) & (nzchar(words) | lengths(terms)[owner] > 1)]] <- FALSE
  refuse_any(
    distinct[!readable],
    "Cannot read {.val {first}} in column {.val {column}} as one time.",
    "Write times as numbers, or like {.val {c('30s', '5min', '1.5hr', '1h30min', 'day 2')}}."
  )
  unit <- intersect(names(seconds_per_unit), units)[1]
  if (!is.na(unit)) {
    refuse_any(
      distinct[owner[is.na(units) & amounts != 0]],
      "The time {.val {first}} in column {.val {column}} has no unit.",
      "Other times have one, so it is ambiguous."
    )
    amounts <- ifelse(is.na(units), 0, convert_times(amounts, units, unit))
  }
  values <- as.vector(rowsum(amounts, owner)) * ifelse(startsWith(tidy, "-"), -1, 1)
  list(values = signif(values, 14)[match(text, distinct)], unit = unit)
}

# Numbers for distinct times of which only the order may be known, as for "before" and "after".
order_times <- function(labels) {
  if (!any(is.character(labels), is.factor(labels))) {
    return(as.numeric(labels))
  }
  read <- tryCatch(parse_times(labels, "time")$values, pdabc_error = identity)
  if (is.numeric(read)) {
    overruled <- is.ordered(labels) && is.unsorted(read[order(labels)], strictly = TRUE)
    return(if (overruled) rank(labels) else read)
  }
  # factor() sorts its levels, which says nothing about time.
  if (is.ordered(labels) || is.factor(labels) && is.unsorted(levels(labels))) {
    return(rank(labels))
  }
  abort(
    "Cannot tell the order of the times {.val {as.character(labels)}}.",
    "{conditionMessage(read)}", "Or give an ordered factor."
  )
}

check_ascending_times <- function(times, count, name) {
  if (!is.numeric(times) || length(times) != count || !all(is.finite(times), diff(times) > 0)) {
    abort("{.arg times} must be ascending numbers, one for each value of {.arg {name}}.")
  }
}
