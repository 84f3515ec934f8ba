# The data sets of an FCS file. A plate reader such as the Guava writes one for each well.

# FCS 3.1's keywords, then those of BD FACSDiva, Guava and BD FACSCalibur.
well_keywords <- c("$WELLID", "WELL ID", "WELL_ID", "GTI$WELL", "BDPM$WELL")
plate_keywords <- c("$PLATEID", "$PLATENAME", "PLATE ID", "PLATE NAME", "PLTNO")

# A list of each data set's `start` byte, its `well` or NA, and its `plate` keywords as one text.
# A damaged data set ends the list: fcs_layout() reports the cause, if that one is read.
list_fcs_data_sets <- function(path) {
  file <- reading(path, file(path, "rb", raw = TRUE))
  on.exit(close(file))
  version <- read_fcs_version(file, 0, path)
  data_sets <- list()
  start <- 0
  repeat {
    keywords <- tryCatch(
      fcs_keywords(file, fcs_header(file, start, path), path),
      pdabc_error = function(error) character()
    )
    data_sets[[length(data_sets) + 1]] <- list(
      start = start, well = get_keyword_well(keywords),
      plate = paste(stats::na.omit(keywords[plate_keywords]), collapse = " ")
    )
    step <- as_number(keywords["$NEXTDATA"])
    if (!isTRUE(step >= 1)) break
    if (length(data_sets) == fcs_limits$data_sets) {
      refuse_fcs(path, "it has more than %d data sets", fcs_limits$data_sets)
    }
    # An LMD file repeats its events in another version of the format. A file that was exported
    # from a plate may keep a $NEXTDATA that points nowhere.
    if (start == 0 && !identical(read_fcs_version(file, step, path), version)) break
    start <- start + step
  }
  bind_columns(data_sets)
}

# Such as "FCS3.1", or NA if no data set begins at the byte `start`.
read_fcs_version <- function(file, start, path) {
  if (start >= file.size(path)) {
    return(NA)
  }
  seek(file, start)
  version <- bytes_as_text(readBin(file, "raw", 6))
  if (grepl("^FCS[0-9][.]", version)) version else NA
}

get_keyword_well <- function(keywords) {
  # CytExpert keeps the well in the specimen's keyword.
  keys <- c(well_keywords, if (!is.na(keywords["PLTNO"])) "$SMNO")
  c(stats::na.omit(parse_wells(keywords[keys])), NA_character_)[[1]]
}
