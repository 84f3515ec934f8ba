# A panel sheet renames channels and picks the markers.

# What CATALYST, steinbock, flowCore and people call a panel's columns, the likeliest first.
panel_columns <- list(
  channel = c("channel", "fcs_colname", "channel_name", "metal_tag", "metal", "detector"),
  marker = c("marker", "antigen", "marker_name", "target", "desc", "name")
)

# A list of `channel`, `marker` and `picked`, with one entry per row of the sheet. Where a sheet
# picks `stains_only`, it was written for another program, which wants DNA or barcodes too.
read_panel <- function(panel) {
  choices <- c("use", "marker_class", "keep")
  sheet <- as_table(panel, "panel", NULL, c(unlist(panel_columns), choices))
  if (all(c("name", "desc") %in% names(sheet))) {
    names(sheet)[names(sheet) == "name"] <- "detector"
  }
  first_of <- function(names) {
    present <- intersect(names, names(sheet))
    if (length(present) > 0) as.character(sheet[[present[1]]]) else rep(NA_character_, nrow(sheet))
  }
  marker <- first_of(panel_columns$marker)
  channel <- first_of(panel_columns$channel)
  marker[is.na(marker)] <- channel[is.na(marker)]
  if (length(marker) == 0 || anyNA(marker)) {
    abort("Each row of {.arg panel} needs a {.val channel} or a {.val marker}.")
  }
  choice <- c(intersect(choices, names(sheet)), "all")[1]
  picked <- if (choice == "marker_class") {
    check_known(
      stats::na.omit(tolower(sheet$marker_class)), c("state", "type", "none"), "panel", "class"
    )
    seq_along(marker) %in% marker_class_choice(sheet$marker_class)
  } else if (choice == "all") {
    rep(TRUE, length(marker))
  } else {
    parse_yes_no(sheet[[choice]], choice)
  }
  if (!any(picked)) {
    abort("{.arg panel} picks no marker.")
  }
  list(channel = channel, marker = marker, picked = picked, stains_only = choice %in% choices[-1])
}

parse_yes_no <- function(values, column) {
  values <- tolower(values)
  yes <- c("true", "t", "yes", "y", "1", "x")
  unclear <- setdiff(values, c(yes, "false", "f", "no", "n", "0", NA))
  if (length(unclear) > 0) {
    abort("The column {.val {column}} of {.arg panel} has {.val {unclear[1]}}. Write yes or no.")
  }
  values %in% yes
}

# The table of classify_channels() under the panel's names, with the `row` that lists each channel.
apply_panel <- function(channels, panel) {
  row <- panel_rows(channels, classify_channels(channels), panel)
  listed <- !is.na(row)
  channels$label[listed] <- panel$marker[row[listed]]
  table <- classify_channels(channels)
  picked <- listed & panel$picked[row] & (!panel$stains_only | table$kind == "stain")
  twins <- picked & channels$label %in% channels$label[picked][duplicated(channels$label[picked])]
  if (any(twins) && !panel$stains_only) {
    abort(
      "{.arg panel} gives {.val {channels$channel[twins]}} the same marker,
       {.val {unique(channels$label[twins])}}. Give each a name of its own, or use only one."
    )
  }
  table$name <- distinct_names(
    ifelse(listed, channels$label, table$name), channels$channel, picked
  )
  cbind(table, row, picked)
}

# A row may name a channel by its detector, its metal, its present name or the row's own marker.
panel_rows <- function(channels, table, panel) {
  key <- function(names) name_key(without_visne_mark(names))
  written <- replace(panel$channel, is.na(panel$channel), "")
  listed <- key(header_channels(written)$channel)
  # A detector stands for its compensated channel, if there is one.
  twin <- ifelse(is_compensated_name(channels$channel), table$detector, NA)
  isotopes <- find_isotopes(written)
  bare_mass <- replace(isotopes$mass, nzchar(plain_form(isotopes$rest)), NA)
  ways <- list(
    match(key(twin), listed), match(key(channels$channel), listed),
    match(key(table$name), key(written)), match(key(table$name), key(panel$marker)),
    match(table$mass, bare_mass, incomparables = NA)
  )
  ways[[1]][!is.na(ways[[2]])] <- NA
  Reduce(function(row, way) ifelse(is.na(row) & !way %in% row, way, row), ways)
}

panel_markers <- function(panel, channels) {
  absent <- which(panel$picked & !panel$marker %in% panel$marker[channels$row])[1]
  if (!is.na(absent)) {
    entry <- stats::na.omit(c(panel$channel[absent], panel$marker[absent]))[1]
    known <- c(channels$name, stats::na.omit(channels$detector))
    check_known(entry, setdiff(known, entry), "panel", "channel")
  }
  if (!any(channels$picked)) {
    abort("{.arg panel} picks no stain.")
  }
  channels$name[channels$picked][order(channels$row[channels$picked])]
}
