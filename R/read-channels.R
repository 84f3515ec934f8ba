# One classifier of channels, for FCS files, tables and containers. read-channel-rules.R has the
# names that it knows.

matches_name <- function(names, ...) grepl(paste0(...), names, ignore.case = TRUE, perl = TRUE)

plain_form <- function(text) {
  gsub("^ | $", "", gsub("[^a-z0-9[:^ascii:]]+", " ", tolower(text), perl = TRUE), perl = TRUE)
}

# What is known of a sample's channels: the instrument's name of each, its `label` or NA, its
# declared `type` or NA, whether it was `unmixed` here, and any `name` that its column must keep.
# The channels have `has_detector_names` if an instrument's own software wrote them.
new_channels <- function(channel, label = NA, type = NA, unmixed = FALSE, name = NA,
                         from_cytometer = TRUE, has_detector_names = FALSE) {
  text <- function(x) rep_len(as.character(x), length(channel))
  label <- trim_text(without_visne_mark(text(label)))
  list(
    channel = channel, label = replace(label, which(label == channel), NA), type = text(type),
    unmixed = rep_len(unmixed, length(channel)), name = text(name), from_cytometer = from_cytometer,
    has_detector_names = has_detector_names
  )
}

# Cytobank marks the channels of each viSNE run.
without_visne_mark <- function(labels) sub("([ _]?[(]v[0-9]*[)])+$", "", labels, perl = TRUE)

# The channels behind a table's column names. FlowJo writes "detector :: stain" or "<detector>
# stain", OMIQ "detector___stain", and this package "stain (detector)". To `rename` is to call the
# columns of the first two after their stains.
header_channels <- function(names, rename = FALSE) {
  forms <- "^(?|(.+?)(?: ?:: ?|___|[.]{4})(.*)()|(<.+>):? (.+)()|()(.+) (?|(<.+>)|[(](.+)[)]))$"
  plain <- without_visne_mark(names)
  found <- regexpr(forms, plain, perl = TRUE)
  channel <- paste0(captured(plain, found, 1), captured(plain, found, 3))
  split <- found > 0
  if (any(split)) {
    split[split] <- grepl(" ::", names[split], fixed = TRUE) | has_reading(channel[split]) |
      grepl("[0-9)]D[di]$", channel[split]) | is_compensated_name(channel[split])
  }
  renamed <- rename & (split & !endsWith(plain, ")") | plain != names | is_compensated_name(plain))
  new_channels(
    ifelse(split, channel, plain), ifelse(split, captured(plain, found, 2), NA),
    name = replace(names, renamed, NA), from_cytometer = FALSE
  )
}

captured <- function(text, found, group) {
  start <- attr(found, "capture.start")[, group]
  substring(text, start, start + attr(found, "capture.length")[, group] - 1)
}

is_compensated_name <- function(channels) grepl(compensated_pattern, channels, perl = TRUE)

without_compensation <- function(channels) gsub(compensated_pattern, "", channels, perl = TRUE)

has_reading <- function(channels) grepl(reading_pattern, channels, perl = TRUE)

without_reading <- function(channels) sub(reading_pattern, "", channels, perl = TRUE)

# The `element` and `mass` that each text names, or NA, and the `rest` of it.
find_isotopes <- function(text) {
  found <- regexpr(isotope_pattern, text, perl = TRUE)
  element <- match(captured(text, found, 2), rownames(isotope_ranges))
  mass <- round(as.numeric(paste0(captured(text, found, 1), captured(text, found, 3))))
  is_real <- (mass >= isotope_ranges[element, 1] & mass <= isotope_ranges[element, 2]) %in% TRUE
  rest <- paste(substr(text, 1, found - 1), substring(text, found + attr(found, "match.length")))
  list(
    element = replace(rownames(isotope_ranges)[element], !is_real, NA),
    mass = replace(mass, !is_real, NA), rest = replace(text, is_real, rest[is_real])
  )
}

# A table of each channel's `name` as a column, `kind`, `mass` and `detector`.
classify_channels <- function(channels) {
  detector <- without_compensation(channels$channel)
  stem <- without_reading(detector)
  is_labelled <- !is.na(channels$label)
  label <- replace(stem, is_labelled, without_reading(channels$label[is_labelled]))
  texts <- unique(c(label, stem))
  of_label <- match(label, texts)
  of_stem <- match(stem, texts)
  isotopes <- find_isotopes(texts)
  words <- plain_form(isotopes$rest)
  # A label may correct the element, since an instrument knows only the mass.
  metal <- ifelse(is.na(isotopes$mass[of_label]), of_stem, of_label)
  is_read <- stem != detector
  mass <- isotopes$mass[metal]
  rules <- match_rules(words, channels$from_cytometer || sum(is_read | !is.na(mass)) > 1)
  by_channel <- channel_rules[rules$rule[of_stem], "reads"] %in% "both"
  kind <- channel_rules[rules$rule[ifelse(by_channel, of_stem, of_label)], "kind"]
  declared <- if (all(is.na(channels$type))) channels$type else plain_form(channels$type)
  kind <- ifelse(declared %in% names(declared_kinds), declared_kinds[declared], kind)
  kind[is.na(kind)] <- "stain"
  if (rules$cytometer) {
    kind <- kinds_of_metals(kind, words[of_label], isotopes$element[metal])
    kind[is_bare_mass(words[of_label], kind == "stain")] <- "unused"
    if (channels$has_detector_names) {
      is_detector <- is_read | is_labelled | !is.na(mass) | grepl("[0-9]{3}", stem)
      kind[is_derived_channel(kind, is_read, is_detector)] <- "instrument"
    }
    raw <- is_raw_detector(stem, is_read, is_labelled, kind == "stain", declared)
    kind[raw & kind == "stain"] <- "raw detector"
    # Where a main reading has lost its detector, it still has its marker's plain name.
    second <- is_second_reading(channels, kind == "stain")
    second <- second | is_read & channels$label %in% detector[!is_read]
    kind[second & kind %in% c("stain", "DNA")] <- "second reading"
  }
  if (!channels$from_cytometer && !any(is_read & kind == "scatter")) {
    kind <- classify_image_columns(ifelse(is_labelled, channels$label, channels$channel), kind)
  }
  name <- channels$name
  if (anyNA(name)) {
    by_label <- is_labelled & !(by_channel & kind %in% c("time", "scatter"))
    name[is.na(name)] <- ifelse(by_label, channels$label, channels$channel)[is.na(name)]
    name <- make.unique(distinct_names(name, channels$channel, kind == "stain"))
  }
  detector[!(channels$from_cytometer | is_read | is_labelled)] <- NA
  new_table(list(name = name, kind = as.character(kind), mass = mass, detector = detector))
}

# The first `rule` that each of `all_words` matches, or NA, and whether they show a `cytometer`.
match_rules <- function(all_words, cytometer, is_image = FALSE) {
  words <- unique(all_words)
  rule <- first_rule(words, "any")
  seen <- channel_rules[rule, "kind"]
  # Tables of genes have doses, embeddings and clusters too.
  cytometer <- cytometer || all(c("fs", "ss") %in% words) ||
    !all(seen %in% c(NA, "design", "embedding", "cluster"))
  among <- c(
    cytometer = cytometer, components = all(c("pc1", "pc2") %in% words),
    image = is_image || "image feature" %in% seen || "object" %in% words,
    cycles = is_image && sum(grepl("^(dna|hoechst|dapi) ?[0-9]+$", words)) > 2
  )
  for (context in names(which(among))) {
    rule <- pmin(rule, first_rule(words, context), na.rm = TRUE)
  }
  list(rule = rule[match(all_words, words)], cytometer = cytometer)
}

first_rule <- function(words, among) {
  rule <- rep(NA_integer_, length(words))
  found <- regexpr(joined_rules[[among]], words, perl = TRUE)
  groups <- which(attr(found, "capture.start") > 0, arr.ind = TRUE)
  replace(rule, groups[, 1], which(channel_rules[, "among"] == among)[groups[, 2]])
}

# `words` are the labels without their metal.
kinds_of_metals <- function(kind, words, element) {
  open <- kind == "stain" & !is.na(element)
  if (!any(open)) {
    return(kind)
  }
  bare <- open & !nzchar(words)
  # Live cells are barcoded with one antibody on several metals. One copy on another is a stain.
  first <- match(words, words)
  copies <- function(among) tabulate(first[among], length(words))[first]
  is_other <- open & !element %in% barcoding_elements
  kind[open & !bare & copies(open) >= 3 & !(is_other & copies(is_other) == 1)] <- "barcode"
  # A file that labels no channel leaves the metals' names as all there is.
  if (any(open & !bare)) {
    kind[bare] <- "unused"
  }
  known <- ifelse(bare, c(element_kinds, bare_element_kinds)[element], element_kinds[element])
  ifelse(open & !is.na(known), known, kind)
}

# A channel that is named by a mass alone has no antibody, if others have names. `words` are the
# labels without their metal. Numbers outside the range of masses show that they are no masses.
is_bare_mass <- function(words, is_stain) {
  numbers <- as_number(ifelse(is_stain & grepl("^x?[0-9]+$", words), sub("x", "", words), NA))
  is_number <- !is.na(numbers)
  are_masses <- all(numbers[is_number] %in% min(isotope_ranges):max(isotope_ranges))
  is_number & are_masses & any(is_stain & !is_number & nzchar(words))
}

# If an instrument names the pulse reading of its scatter and its fluorescence, a channel that shows
# no sign of a detector is something that the software computed or recorded.
is_derived_channel <- function(kind, is_read, is_detector) {
  is_stain <- kind == "stain"
  is_stain & !is_detector & any(is_read & kind == "scatter") & sum(is_read & is_stain) > 1
}

# A spectral cytometer's detectors each see many dyes. They are no stains beside unmixed channels,
# nor when they are more than a conventional instrument has.
is_raw_detector <- function(stem, is_read, is_labelled, is_stain, declared) {
  if ("unmixed fluorescence" %in% declared) {
    return(declared %in% "raw fluorescence")
  }
  found <- regexpr(spectral_pattern, stem, perl = TRUE)
  spectral <- is_read & found > 0
  raw <- spectral & !is_labelled
  is_counted <- raw & !duplicated(paste(stem, raw))
  lasers <- captured(stem, found, 1)[is_counted]
  has_wavelength <- nchar(captured(stem, found, 2)[is_counted]) == 3
  count_max_detectors <- function(lasers) max(table(lasers), 0)
  counts <- c(
    count_max_detectors(lasers[!has_wavelength]), count_max_detectors(lasers[has_wavelength]),
    length(lasers)
  )
  beside_unmixed <- length(lasers) >= 10 && any(is_stain & is_read & !spectral)
  raw & (beside_unmixed || any(counts >= spectral_detector_counts) && all(raw[spectral]))
}

# A cytometer may store one pulse as area, height and width, on two scales, or with and without
# compensation. As nodes, these would only be linked to each other.
is_second_reading <- function(channels, is_stain) {
  channel <- channels$channel
  plain <- without_compensation(channel)
  detector <- without_reading(plain)
  reading <- tolower(substring(plain, nchar(detector) + 1))
  is_width <- grepl("^[-.]w$|width|(log|lin)w|tof", reading)
  if (!anyDuplicated(detector)) {
    return(is_width)
  }
  # Analogue instruments measure heights, and add one area to find doublets.
  lone <- !detector %in% detector[duplicated(detector)] & is_stain
  best_first <- order(
    is_width, plain == channel, is.na(channels$label), !channels$unmixed,
    !reading %in% reading[lone & nzchar(reading)], grepl("h|peak|^.[tw]$", reading),
    grepl("lin", reading)
  )
  best <- best_first[match(detector, detector[best_first])]
  is_width | channel != channel[best]
}

# A list of samples' channels, in which a blank label is filled in if the other samples agree on
# one, or the channel's uncompensated twin has one.
share_labels <- function(samples) {
  channel <- lapply(samples, `[[`, "channel")
  label <- unlist(lapply(samples, `[[`, "label"))
  if (all(is.na(label))) {
    return(samples)
  }
  detector <- without_compensation(unlist(channel))
  if (!anyDuplicated(detector)) {
    return(samples)
  }
  known <- !is.na(label) & !duplicated(paste(detector, name_key(label), sep = "\n"))
  known <- known & !detector %in% detector[known][duplicated(detector[known])]
  label <- ifelse(is.na(label), label[known][match(detector, detector[known])], label)
  Map(`[[<-`, samples, "label", split(label, rep(seq_along(samples), lengths(channel))))
}

# Repeated markers get their channel in brackets, but for the `main` one if it is the only one.
distinct_names <- function(marker, channel, main) {
  repeated <- marker %in% marker[duplicated(marker)] & marker != channel
  repeated <- repeated & (!main | marker %in% marker[main][duplicated(marker[main])])
  marker[repeated] <- paste0(marker, " (", channel, ")")[repeated]
  marker
}
