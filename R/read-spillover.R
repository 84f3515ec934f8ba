# The spillover matrix of an FCS file, which must be undone exactly once.

# Smaller entries count as zero. Cytek's identity matrix has one entry of 1e-6.
spillover_tolerance <- 1e-5

# The channels to be `compensated`, counted from 0, their `unmixing` matrix, and `notes`.
# `compensate` is the user's word, or NULL.
fcs_compensation <- function(keywords, channels, compensate, is_version_2, path) {
  none <- list(compensated = integer(), unmixing = numeric())
  spillover <- if (!isFALSE(compensate)) read_spillover(keywords, path)
  if (length(spillover) == 0) {
    return(none)
  }
  found <- spillover_channels(colnames(spillover), channels)
  is_done <- is_compensated_channel(channels)
  if (any(is_done) && all(is.na(found) | is_done[found])) {
    return(c(none, notes = "Channels that were exported as compensated were left as they are."))
  }
  refuse <- function(problem) refuse_spillover(path, problem)
  check_spillover_channels(colnames(spillover), found, is_done, refuse)
  if (is.null(compensate)) {
    check_not_processed(keywords, is_version_2, path)
  }
  list(
    compensated = found - 1L,
    unmixing = tryCatch(c(solve(spillover)), error = function(e) refuse("has no inverse")),
    notes = "Compensated with the spillover matrix stored in the FCS file."
  )
}

refuse_spillover <- function(path, problem) {
  refuse_fcs(path, "its spillover matrix %s. `compensate = FALSE` reads it without", problem)
}

is_compensated_channel <- function(channels) {
  is_compensated_name(channels$name) | matches_name(channels$type, "^compensated")
}

# The stored matrix among the channels that it mixes, or NULL if there is none.
read_spillover <- function(keywords, path) {
  stored <- stats::na.omit(keywords[c("$SPILLOVER", "SPILL", "SPILLOVER", "$SPILL")])
  if (length(stored) == 0) {
    return(NULL)
  }
  spillover <- parse_spillover(stored[[1]], function(problem) refuse_spillover(path, problem))
  mixed <- abs(spillover - diag(nrow(spillover))) > spillover_tolerance
  mixed <- rowSums(mixed) + colSums(mixed) > 0
  spillover[mixed, mixed, drop = FALSE]
}

check_spillover_channels <- function(names, found, is_done, refuse) {
  if (anyNA(found)) {
    refuse(paste("names the absent channel", names[is.na(found)][1]))
  }
  if (any(is_done[found]) || anyDuplicated(found)) {
    refuse("names a channel twice, or names compensated channels beside others")
  }
}

# flowCore keeps the matrix whether or not it has applied it. FCS 2.0 had no such keyword, and
# programs export compensated values in that version.
list_processing_signs <- function(keywords, is_version_2) {
  causes <- c(
    "was saved from R" = any(grepl("^(TRANSFORMATION$|FLOWCORE_)", names(keywords))),
    "says that its values were changed" = tolower(keywords["$ORIGINALITY"]) %in% "datamodified",
    "was exported as FCS 2.0" = is_version_2
  )
  names(which(causes))
}

check_not_processed <- function(keywords, is_version_2, path) {
  refuse_any(
    list_processing_signs(keywords, is_version_2),
    "{.file {path}} {first}, so it may be compensated already, although it
     still holds its spillover matrix.",
    "Give {.code compensate = FALSE} if it is, and {.code compensate = TRUE} if it is not."
  )
}

# The keyword holds a count, that many channel names, and then the matrix row by row.
parse_spillover <- function(text, refuse) {
  fields <- trimws(strsplit(text, ",", fixed = TRUE)[[1]])
  n <- as_number(fields[1])
  if (!n %in% 0:fcs_limits$compensated || !(length(fields) - 1 - n) %in% (0:2 * n^2)) {
    refuse("has the wrong number of entries")
  }
  names <- fields[1 + seq_len(n)]
  entries <- fields[-seq_len(n + 1)]
  # Accuri writes decimal commas where the computer does.
  if (length(entries) > n^2) {
    entries <- paste(entries[c(TRUE, FALSE)], entries[c(FALSE, TRUE)], sep = ".")
  }
  values <- as_number(entries)
  if (!all(is.finite(values))) {
    refuse("has an entry that is no number")
  }
  # MACSQuant lists the channels even when it has no matrix.
  matrix(if (any(values != 0)) values else diag(n), n, n, TRUE, list(names, names))
}

# A matrix names its channels by $PnN, by number (Navios), by $PnS, or with other punctuation, as
# FlowJo turns / into _.
spillover_channels <- function(names, channels) {
  ways <- list(
    match(names, channels$name), match(names, seq_along(channels$name)),
    match_unique(plain_form(names), plain_form(channels$name)), match_unique(names, channels$label)
  )
  Find(Negate(anyNA), ways) %||% ways[[1]]
}

match_unique <- function(x, table) match(x, replace(table, table %in% table[duplicated(table)], NA))
