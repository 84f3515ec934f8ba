# Per-cell tables of imaging programs, which hold several statistics of each stain in each
# compartment. read-channel-rules.R has the names of their shapes and positions.

# The statistics of a stain's pixels. The first that a table has is the marker.
level_statistics <- c(
  "mean", "median", "integrated", "sum", "upperquartile", "lowerquartile", "max", "maximum"
)
spread_statistics <- c(
  "min", "minimum", "std", "std dev", "stddev", "sd", "mad", "var", "variance", "range", "cv",
  "contrast"
)

# Patterns over a name with spaces for its punctuation, which read.csv() would change. Each captures
# the `stain` and the `statistic`, and the rest of the name is the compartment.
intensity_patterns <- local({
  stain <- "(?<stain>.+?)"
  statistic <- sprintf(
    "(?<statistic>%s)", paste(c(level_statistics, spread_statistics), collapse = "|")
  )
  compartment <- "(?:cell|nucleus|cytoplasm|membrane)"
  paste0("(?i)^", c(
    # CellProfiler: Nuclei_Intensity_MeanIntensity_pERK
    paste0("(?:.+ )?intensity ", statistic, "intensity ", stain),
    # Harmony: Nuclei - Intensity Nucleus pERK Mean
    paste0(".+ intensity ", stain, " ", statistic),
    # QuPath: "Cell: pERK mean" and "pERK: Cell: Mean"
    paste0(compartment, " ", stain, " ", statistic),
    paste0("(?!smoothed )", stain, " ", compartment, " ", statistic),
    # MCMICRO: pERK_cellRingMask, and any other program's pERK_mean
    paste0(stain, " [a-z]+mask(?: intensity)?(?: ", statistic, ")?"),
    paste0("(?!smoothed )", stain, "(?: intensity)? ", statistic)
  ), "$")
})

# For each of `names`: its `stain`, its `statistic`, and the `measurement` that this summarises; or
# NA. The last pattern is too general to apply unless the table `is_image`, another pattern has
# matched, or the table has Harmony's object numbers.
parse_intensity_names <- function(names, is_image) {
  text <- trimws(gsub("[^A-Za-z0-9[:^ascii:]]+", " ", names, perl = TRUE))
  stain <- statistic <- measurement <- rep(NA_character_, length(names))
  is_image <- is_image || "Object No" %in% text
  for (index in seq_along(intensity_patterns)) {
    if (index == length(intensity_patterns) && !is_image && all(is.na(stain))) break
    found <- regexpr(intensity_patterns[index], text, perl = TRUE)
    is_new <- found > 0 & is.na(stain)
    if (!any(is_new)) next
    stain[is_new] <- captured(text, found, "stain")[is_new]
    words <- captured(text, found, "statistic")
    statistic[is_new] <- tolower(replace(words, !nzchar(words), "mean"))[is_new]
    start <- attr(found, "capture.start")[, "statistic"]
    rest <- paste(substr(text, 1, start - 1), substring(text, start + nchar(words)))
    measurement[is_new] <- plain_form(sub("(?i) intensity +$", "", rest, perl = TRUE))[is_new]
  }
  list(stain = stain, statistic = statistic, measurement = measurement)
}

# The `kinds` of the columns `names`, revised if they are an imaging program's.
classify_image_columns <- function(names, kinds) {
  is_image <- "image feature" %in% kinds
  parsed <- parse_intensity_names(names, is_image)
  is_intensity <- !is.na(parsed$stain)
  if (!is_image && !any(is_intensity)) {
    return(kinds)
  }
  isotopes <- find_isotopes(ifelse(is_intensity, parsed$stain, names))
  words <- plain_form(isotopes$rest)
  rules <- match_rules(words, cytometer = TRUE, is_image = TRUE)$rule
  by_rule <- channel_rules[rules, "kind"]
  kinds[is_intensity] <- "stain"
  kinds[!is.na(rules)] <- by_rule[!is.na(rules)]
  kinds <- kinds_of_metals(kinds, ifelse(is_intensity, parsed$measurement, words), isotopes$element)
  # QuPath puts a colon in every measurement's name, and Harmony a dash.
  is_measurement <- any(is_intensity) & grepl(": | - |[.]{2}", names)
  kinds[is_measurement & !is_intensity & kinds %in% c("stain", "second reading")] <- "image feature"
  ranks <- match(parsed$statistic, level_statistics)
  best_first <- order(ranks)
  is_best <- !is.na(ranks) & !duplicated(parsed$measurement[best_first])[order(best_first)]
  replace(kinds, is_intensity & !is_best & kinds %in% c("stain", "DNA"), "second reading")
}

# Text that names a single cell or its image file, and groups no cells.
is_image_remark_name <- function(names) {
  matches_name(
    plain_form(names), "^(object id|bounding box|roi|object type|",
    "(image )?((file|path) ?name|url|md5digest|metadata filelocation)( .+)?)$"
  )
}

is_image_table <- function(table) {
  !all(is.na(parse_intensity_names(names(table), is_image = FALSE)$stain))
}

# An imaging program's `table`, without its empty columns and with a column of wells if it has them
# under other names. Its attribute "spare" names the labels that need no role.
prepare_image_table <- function(table, path) {
  columns <- as.list(table)
  is_empty <- vapply(columns, function(column) is.logical(column) && all(is.na(column)), NA)
  columns <- columns[!is_empty | nrow(table) == 0]
  wells <- if (!any(is_well_name(names(table)))) get_table_wells(table)
  has_coordinates <- if (length(wells) > 0) {
    stats::complete.cases(table[find_well_coordinates(names(table))])
  }
  if (any(has_coordinates) && !anyNA(wells[has_coordinates])) {
    refuse_any(which(!has_coordinates), "Row {first} of {.file {path}} lacks its well's position.")
    columns <- c(list(well = wells), columns)
  }
  # Within a well, an image is one field of view.
  is_field <- any(is_well_name(names(columns))) & matches_name(names(columns), "image.?number$")
  spare <- names(columns)[is_image_remark_name(names(columns)) | is_field]
  structure(new_table(columns, nrow(table)), notes = attr(table, "notes"), spare = spare)
}
