# The HEADER and TEXT segments of an FCS file. The events are decoded in C++.

fcs_limits <- list(text_bytes = 2^24, channels = 5000, compensated = 1000, data_sets = 10000)

# What may follow $Pn.
fcs_channel_keywords <- c("N", "S", "B", "R", "E", "G", "DATATYPE", "TYPE", "FEATURE", "ANALYTE")

refuse_fcs <- function(path, problem, ...) {
  problem <- sprintf(problem, ...)
  abort("Cannot read the FCS file {.file {path}}: {problem}.")
}

# Everything that cpp_read_fcs_events() needs for the data set at the byte `start`, checked against
# the size of the file, with the channels' names and any `notes`.
fcs_layout <- function(path, raw = FALSE, compensate = NULL, offsets = NULL, start = 0) {
  file <- reading(path, file(path, "rb", raw = TRUE))
  on.exit(close(file))
  header <- fcs_header(file, start, path)
  keywords <- fcs_keywords(file, header, path)
  if (!toupper(keywords["$MODE"]) %in% c("L", NA)) {
    refuse_fcs(path, "it holds histograms, not a list of events")
  }
  channels <- fcs_channels(keywords, path)
  if (raw) {
    channels$log_slope[] <- 0
    channels$divisor[] <- 1
  }
  layout <- c(
    list(
      path = enc2native(path.expand(path)), channels = channels,
      big_endian = fcs_big_endian(keywords, path),
      is_processed = length(list_processing_signs(keywords, header$is_version_2)) > 0,
      names_instrument = !is.na(keywords["$CYT"])
    ),
    fcs_data_segment(header, keywords, sum(channels$bytes), offsets, path),
    fcs_compensation(keywords, channels, if (raw) FALSE else compensate, header$is_version_2, path)
  )
  step <- as_number(keywords["$NEXTDATA"])
  if (isTRUE(step >= 1) && is.na(read_fcs_version(file, start + step, path))) {
    layout$notes <- c(layout$notes, "An FCS file announces a further data set, but has none.")
  }
  layout
}

as_number <- function(text) suppressWarnings(as.numeric(text))

bytes_as_text <- function(bytes) {
  bytes[bytes == 0] <- charToRaw(" ")
  iconv(rawToChar(bytes), "UTF-8", "UTF-8", sub = "?")
}

# A data set's offsets count from its own `start`.
fcs_header <- function(file, start, path) {
  if (start > 0 && is.na(read_fcs_version(file, start, path))) {
    refuse_fcs(path, "it is cut short or damaged: no data set starts at byte %.0f", start)
  }
  seek(file, start)
  header <- bytes_as_text(readBin(file, "raw", 58))
  if (!grepl("^FCS(2[.]0|3[.][012])[ -~]{52}$", header, perl = TRUE)) {
    refuse_fcs(path, "it does not start with the header of an FCS 2.0 to 3.2 file")
  }
  offsets <- as_number(substring(header, c(11, 19, 27, 35), c(18, 26, 34, 42)))
  list(
    start = start, is_version_2 = startsWith(header, "FCS2"), text = offsets[1:2],
    data = offsets[3:4]
  )
}

fcs_text <- function(file, span, path) {
  if (!isTRUE(span[1] >= 58 & diff(span) > 0 & diff(span) <= fcs_limits$text_bytes)) {
    refuse_fcs(path, "its keywords are said to run from byte %.0f to %.0f", span[1], span[2])
  }
  if (span[2] > file.size(path)) {
    refuse_fcs(path, "it is cut short, and ends before its keywords do")
  }
  seek(file, span[1])
  readBin(file, "raw", diff(span) + 1)
}

# Values by upper-case keyword, from the primary TEXT segment and any supplemental one.
fcs_keywords <- function(file, header, path) {
  text <- fcs_text(file, header$start + header$text, path)
  keywords <- split_keywords(text)
  if (any(grepl("^[$](P[0-9]+[BEGNRS]|TOT|PAR|SPILLOVER)$", keywords, perl = TRUE))) {
    refuse_fcs(path, "a value holds the delimiter without doubling it, so keywords are out of step")
  }
  more <- as_number(keywords[c("$BEGINSTEXT", "$ENDSTEXT")])
  if (isTRUE(more[1] > 0 && more[2] > more[1])) {
    # Only the primary segment must start with the delimiter.
    supplement <- c(text[1], fcs_text(file, header$start + more, path))
    keywords <- c(keywords, split_keywords(supplement))
  }
  keywords
}

split_keywords <- function(bytes) {
  parts <- cpp_split_keywords(bytes)
  invalid <- !validUTF8(parts)
  parts[invalid] <- iconv(parts[invalid], "UTF-8", "UTF-8", sub = "?")
  parts <- matrix(parts, nrow = 2)
  stats::setNames(parts[2, ], parts[1, ])
}

fcs_big_endian <- function(keywords, path) {
  order <- as_number(strsplit(keywords["$BYTEORD"], ",", fixed = TRUE)[[1]])
  if (anyNA(order) || is.unsorted(order) && is.unsorted(rev(order))) {
    refuse_fcs(path, "its byte order, $BYTEORD, is %s", keywords["$BYTEORD"])
  }
  is.unsorted(order)
}

fcs_channels <- function(keywords, path) {
  n <- as_number(keywords["$PAR"])
  if (!n %in% seq_len(fcs_limits$channels)) {
    refuse_fcs(
      path, "its number of channels, $PAR, is %s, not 1 to %d", keywords["$PAR"],
      fcs_limits$channels
    )
  }
  number <- paste0("P", seq_len(n))
  fields <- keywords[paste0("$", number, rep(fcs_channel_keywords, each = n))]
  fields <- matrix(fields, n, dimnames = list(NULL, fcs_channel_keywords))
  field <- function(letter, default = NA_character_) {
    values <- c(fields[, letter], use.names = FALSE)
    replace(values, is.na(values), rep_len(default, n)[is.na(values)])
  }
  require_all <- function(valid, letter, what) {
    j <- which(!valid %in% TRUE)[1]
    if (!is.na(j)) {
      refuse_fcs(path, "the %s of channel %d is %s", what, j, field(letter)[j])
    }
  }
  type <- toupper(field("DATATYPE", keywords["$DATATYPE"]))
  if (!all(type %in% c("I", "F", "D"))) {
    refuse_fcs(path, "its $DATATYPE is %s, not I, F or D", setdiff(type, c("I", "F", "D"))[1])
  }
  is_float <- type != "I"
  width <- as_number(field("B"))
  require_all(
    ifelse(is_float, width == ifelse(type == "F", 32, 64), width %in% (8 * 1:8)),
    "B", "width in bits"
  )
  range <- as_number(field("R"))
  require_all(is_float | is.finite(range) & range >= 1, "R", "range")

  # Only integers may be logarithmic, and gain applies only to linear channels. A clock has no gain.
  name <- field("N", number)
  amplifier <- replace(field("E", "0,0"), is_float, "0,0")
  decades <- as_number(sub("(?s),.*", "", amplifier, perl = TRUE))
  lowest <- as_number(sub("(?s).*,", "", amplifier, perl = TRUE))
  require_all(is.finite(decades + lowest) & decades >= 0 & lowest >= 0, "E", "amplification")
  gain <- parse_gains(field("G"), keywords)
  gain[decades > 0 | tolower(name) == "time"] <- 1
  require_all(is.finite(gain) & gain > 0, "G", "gain")
  list(
    name = name, label = field("S", field("ANALYTE")), type = declared_types(field),
    is_float = is_float, bytes = width / 8,
    bits = ifelse(is_float, width, pmin(width, ceiling(log2(pmax(range, 2))))),
    log_slope = ifelse(decades > 0, decades / range, 0), gain = gain,
    divisor = ifelse(decades > 0 & lowest > 0, 1 / lowest, gain)
  )
}

# The gains that remain to be divided out, from the values of $PnG.
parse_gains <- function(text, keywords) {
  gains <- as_number(text)
  replace(gains, is.na(text) | gains %in% 0 | has_scaled_values(keywords), 1)
}

# flowCore keeps $PnG after it has divided by the gain, or has applied a user's transform.
has_scaled_values <- function(keywords) {
  !is.na(keywords["FLOWCORE_FCSPNGTRANSFORM"]) || keywords["TRANSFORMATION"] %in% "custom"
}

# FCS 3.2 names the features of a pulse. Any other feature is one of an image.
declared_types <- function(field) {
  is_pulse <- tolower(field("FEATURE")) %in% c("area", "height", "width", NA)
  replace(field("TYPE"), !is_pulse, "Image Feature")
}

# The header and the keywords each say where the events are, and either may be zero or wrong. The
# one that fits the number of events decides, unless the user has chosen the `offsets`.
fcs_data_segment <- function(header, keywords, event_bytes, offsets, path) {
  spans <- rbind(header = header$data, keywords = as_number(keywords[c("$BEGINDATA", "$ENDDATA")]))
  spans <- spans[is.finite(rowSums(spans)) & spans[, 1] >= header$text[2], , drop = FALSE]
  sizes <- spans[, 2] - spans[, 1] + 1
  n_events <- if (is.na(keywords["$TOT"])) sizes[1] %/% event_bytes else as_number(keywords["$TOT"])
  if (!isTRUE(n_events >= 0 & n_events <= .Machine$integer.max & n_events == round(n_events))) {
    refuse_fcs(path, "its number of events, $TOT, is %s", keywords["$TOT"])
  }
  if (n_events == 0 && all(sizes < event_bytes)) {
    return(list(offset = 0, n_events = 0))
  }
  # Writers misplace the last byte by one, and old ones fill up the last block of the disk.
  spare <- sizes - n_events * event_bytes
  fits <- spare >= -1 & spare < if (header$is_version_2) 512 else 2
  if (sum(fits) > 1 && !is.null(offsets)) {
    fits <- rownames(spans) == offsets
  }
  offset <- unique(spans[fits, 1])
  if (length(offset) == 0) {
    refuse_fcs(
      path, "its data offsets do not fit %.0f events of %.0f bytes", n_events, event_bytes
    )
  }
  if (length(offset) > 1) {
    refuse_fcs(
      path, "its header puts the events at byte %.0f, its keywords at %.0f. %s", offset[1],
      offset[2], "Choose with `offsets = \"header\"`, which is right for a CyAn, or `\"keywords\"`"
    )
  }
  offset <- header$start + offset
  if (offset + n_events * event_bytes > file.size(path)) {
    refuse_fcs(
      path, "it is cut short: %.0f events need %.0f bytes, and it has %.0f",
      n_events, offset + n_events * event_bytes, file.size(path)
    )
  }
  list(offset = offset, n_events = n_events)
}

# The events of the data sets at the bytes `starts` of `paths`, each as a table whose attribute
# "channels" says what its columns are.
read_fcs_files <- function(paths, raw = FALSE, compensate = NULL, offsets = NULL,
                           threads = getOption("pdabc.threads", 2L), starts = 0) {
  # Every data set is checked before any is decoded.
  layouts <- Map(fcs_layout, paths, raw, list(compensate), list(offsets), starts, USE.NAMES = FALSE)
  lapply(layouts, function(layout) {
    job <- new_job(basename(layout$path), threads)
    columns <- reading(layout$path, cpp_read_fcs_events(layout, job))
    stored <- layout$channels
    channels <- new_channels(
      stored$name, stored$label, stored$type,
      unmixed = seq_along(columns) %in% (layout$compensated + 1),
      name = if (raw) make.unique(stored$name) else NA,
      has_detector_names = layout$names_instrument && !layout$is_processed
    )
    structure(
      new_table(stats::setNames(columns, stored$name)),
      channels = channels, notes = layout$notes
    )
  })
}
