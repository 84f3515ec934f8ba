# Stops with a cli-formatted message. Users' text goes in through {.val {x}}, never pasted in.
abort <- function(..., frame = parent.frame()) {
  stop(errorCondition(format_lines(c(...), frame), class = "pdabc_error"))
}

# Stops if there are any `faults`, such as names or rows. The message may speak of the `first`.
refuse_any <- function(faults, ..., frame = parent.frame()) {
  if (length(faults) > 0) {
    abort(..., frame = list2env(list(first = faults[[1]]), parent = frame))
  }
}

inform <- function(..., frame = parent.frame()) {
  message(format_lines(c(...), frame))
}

# One line for each template, however that is wrapped in the source.
format_lines <- function(templates, frame) {
  lines <- vapply(gsub("\n *", " ", templates), cli::format_inline, "", .envir = frame)
  paste(lines, collapse = "\n")
}

is_number <- function(x) is.numeric(x) && length(x) == 1 && !is.na(x)

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

is_named <- function(x) all(nzchar(names(x) %||% ""))

check_number <- function(x, name, min = -Inf, max = Inf) {
  if (!is_number(x) || x < min || x > max) {
    abort("{.arg {name}} must be one number from {min} to {max}.")
  }
  as.numeric(x)
}

check_count <- function(x, name, min = 1, max = .Machine$integer.max) {
  if (!is_number(x) || x < min || x > max || x != round(x)) {
    abort("{.arg {name}} must be one whole number from {min} to {max}.")
  }
  as.integer(x)
}

check_flag <- function(x, name) {
  if (!isTRUE(x) && !isFALSE(x)) {
    abort("{.arg {name}} must be TRUE or FALSE.")
  }
  x
}

check_column_name <- function(x, name) {
  if (!is_string(x)) {
    abort("{.arg {name}} must be the name of one column.")
  }
  unname(x)
}

check_made_by <- function(x, name, class, maker) {
  if (!inherits(x, class)) {
    abort("{.arg {name}} must come from {.fn {maker}}.")
  }
  invisible(x)
}

# Like match.arg(), with an error that names the argument. The `choices` are by default those in the
# caller's signature.
check_choice <- function(x, name, choices = NULL) {
  choices <- choices %||% eval(formals(sys.function(sys.parent()))[[name]])
  if (identical(x, choices)) {
    return(choices[1])
  }
  if (!is_string(x) || !x %in% choices) {
    abort("{.arg {name}} must be one of {.val {choices}}.")
  }
  x
}

# Every name in `wanted` must be in `known`; `what` is "column", "marker" and so on.
check_known <- function(wanted, known, name, what) {
  refuse_any(
    setdiff(wanted, known),
    "{.arg {name}} names {.val {first}}, but there is no such {what}.",
    if (length(known) > 0) "Did you mean {.val {nearest_name(first, known)}}?"
  )
  invisible(wanted)
}

nearest_name <- function(name, known) {
  edits <- function(partial) {
    utils::adist(trimws(name), known, ignore.case = TRUE, partial = partial)
  }
  # A name that holds the wanted one, as pAkt473 holds akt, comes before one that looks like it.
  known[order(edits(TRUE) > 0, edits(FALSE))[1]]
}

check_installed <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort("Install the package {.pkg {package}} to {purpose}.")
  }
}
