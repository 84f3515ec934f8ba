# flowCore's containers as tables of cells.

is_flow_container <- function(x) inherits(x, c("flowSet", "flowFrame"))

# A flowSet, a flowFrame, or a named list of flowFrames. The other arguments are read_cells()'s.
flow_cells <- function(x, compensate = NULL, panel = NULL, condition = NULL) {
  check_installed("flowCore", "use a flowSet or a flowFrame")
  labels <- NULL
  frames <- if (inherits(x, "flowFrame")) list(all = x) else x
  if (inherits(x, "flowSet")) {
    frames <- lapply(stats::setNames(nm = flowCore::sampleNames(x)), function(sample) x[[sample]])
    labels <- as.list(flowCore::pData(x))
    labels$name <- NULL
  }
  tables <- Map(flow_frame_table, frames, names(frames), list(compensate))
  combine_samples(tables, names(frames), labels, panel, condition)
}

flow_frame_table <- function(frame, name, compensate) {
  parameters <- flowCore::pData(flowCore::parameters(frame))
  keywords <- get_frame_keywords(frame)
  # The parameters' rows are called $P1, $P2 ... after their numbers in the file.
  field <- function(suffix) unname(keywords[paste0(rownames(parameters), suffix)])
  stored <- list(
    name = as.character(parameters$name), label = parameters$desc, type = declared_types(field),
    number = as_number(sub("$P", "", rownames(parameters), fixed = TRUE))
  )
  values <- flowCore::exprs(frame)
  compensation <- get_frame_compensation(values, keywords, stored, compensate, name)
  mixed <- compensation$compensated + 1
  if (length(mixed) > 0) {
    gains <- parse_gains(field("G"), keywords)[mixed]
    values[, mixed] <- values[, mixed] %*% (matrix(compensation$unmixing, length(mixed)) / gains)
  }
  channels <- new_channels(stored$name, stored$label, stored$type, seq_len(ncol(values)) %in% mixed)
  structure(matrix_columns(list(values), 2), channels = channels, notes = compensation$notes)
}

# The keywords as fcs_keywords() gives them. flowCore has parsed the spillover matrix.
get_frame_keywords <- function(frame) {
  keywords <- vapply(flowCore::keyword(frame), function(value) {
    if (!is.matrix(value)) {
      return(c(as.character(value), NA_character_)[1])
    }
    paste(c(ncol(value), colnames(value), t(value)), collapse = ",")
  }, "")
  stats::setNames(keywords, toupper(names(keywords)))
}

# As fcs_compensation(). flowCore::compensate() leaves no mark in a frame, so unless `compensate`
# says, the frame's `values` are compared with those in its file.
get_frame_compensation <- function(values, keywords, channels, compensate, name) {
  if (!is.null(compensate)) {
    return(fcs_compensation(keywords, channels, compensate, FALSE, name))
  }
  mixed <- spillover_channels(colnames(read_spillover(keywords, name)), channels)
  mixed <- mixed[!is.na(mixed) & !is_compensated_channel(channels)[mixed]]
  if (length(mixed) == 0 || nrow(values) == 0) {
    return(NULL)
  }
  state <- compare_with_file(values[, mixed, drop = FALSE], channels$number[mixed], keywords)
  if (state == "changed") {
    return(list(notes = "Values that were changed in R were taken as compensated."))
  }
  if (state == "transformed") {
    abort(
      "The flowFrame {.val {name}} was transformed, but its spillover matrix was not applied.",
      "Compensate it first, or use {.code read_cells(x, compensate = FALSE)} to go without."
    )
  }
  if (state == "unknown") {
    abort(
      "The flowFrame {.val {name}} holds a spillover matrix, and its file cannot show whether that
       has been applied.",
      "Use {.code read_cells(x, compensate = FALSE)} if it has, or else {.code compensate = TRUE}."
    )
  }
  fcs_compensation(keywords, channels, TRUE, FALSE, name)
}

# Whether `values`, the channels `numbers` of a frame, are those "stored" uncompensated in its file,
# "transformed" channel by channel, otherwise "changed", or of "unknown" state.
compare_with_file <- function(values, numbers, keywords) {
  file <- tryCatch(read_source_file(unname(keywords["FILENAME"])), pdabc_error = function(e) NULL)
  if (is.null(file) || !all(numbers %in% seq_along(file$columns))) {
    # Compensation in double precision leaves values that no instrument stores.
    as_floats <- readBin(writeBin(as.double(values), raw(), 4), "double", length(values), 4)
    return(if (all(values == as_floats, na.rm = TRUE)) "unknown" else "changed")
  }
  has_gains <- has_scaled_values(keywords)
  checks <- vapply(seq_along(numbers), function(j) {
    column <- values[, j]
    stored <- file$columns[[numbers[j]]] * if (has_gains) 1 else file$gains[numbers[j]]
    # flowCore clips the extremes, and gating removes rows.
    inner <- column[column > min(column) & column < max(column)]
    c(
      is_stored = all(signif(inner, 12) %in% signif(stored, 12)),
      is_monotone = length(column) == length(stored) && isFALSE(is.unsorted(column[order(stored)]))
    )
  }, c(is_stored = NA, is_monotone = NA))
  if (!all(checks["is_stored", ]) && !all(checks["is_monotone", ])) {
    return("changed")
  }
  if (file$is_processed) "unknown" else if (all(checks["is_stored", ])) "stored" else "transformed"
}

# The uncompensated `columns` of all data sets in an FCS file, their `gains`, and whether the file
# `is_processed`.
read_source_file <- function(path) {
  check_file(path)
  starts <- list_fcs_data_sets(path)$start
  tables <- read_fcs_files(path, compensate = FALSE, offsets = "header", starts = starts)
  layout <- fcs_layout(path, compensate = FALSE, offsets = "header")
  list(
    columns = do.call(Map, c(list(c), lapply(tables, unname))), gains = layout$channels$gain,
    is_processed = layout$is_processed
  )
}
