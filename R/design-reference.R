# Which condition is the control.

# `reference` has at most one label for each of the `column_count` condition columns.
check_reference <- function(reference, conditions, column_count = 1) {
  if (is.null(reference)) {
    return(NULL)
  }
  if (!is.atomic(reference) || !length(reference) %in% seq_len(column_count) || anyNA(reference)) {
    abort("{.arg reference} must be NULL or the name of one condition, in each condition column.")
  }
  known_conditions(as.character(reference), conditions, "reference")
}

# For each condition column, the label that stands for no agent, or NA: the `labels`. Also the
# `choice` of choose_reference(), and whether the study `has_untreated` conditions at all.
choose_absent_labels <- function(cells, targets, reference) {
  columns <- lapply(cells$condition_labels, as_label_factor)
  conditions <- levels(cells$condition)
  if (length(columns) > 1 && isTRUE(reference %in% conditions)) {
    reference <- vapply(columns, function(x) as.character(x[conditions == reference]), "")
  }
  refuse_any(
    setdiff(reference, unlist(lapply(columns, levels))),
    "There are no cells of the {.arg reference} {.val {first}}, so nothing can be compared with it."
  )
  is_measured <- !is.na(targets$target)
  explained <- setdiff(targets$condition[is_measured], targets$condition[!is_measured])
  has_vehicle <- !isTRUE(cells$has_cell_dose) & cells$dose %in% 0
  choices <- lapply(columns, function(labels) {
    cells$condition <- labels[cells$condition]
    given <- intersect(reference, levels(labels))
    controls <- Filter(is_control_label, setdiff(levels(labels), targets$condition))
    undosed <- setdiff(levels(labels), cells$condition[!has_vehicle])
    if (length(given) > 0) {
      reference_choice(given, "given")
    } else if (length(columns) == 1 && any(has_vehicle)) {
      choose_vehicle(cells, targets, undosed, explained)
    } else if (length(columns) == 1) {
      choose_reference(cells, targets, levels(labels) %in% explained)
    } else if (length(controls) > 0) {
      choose_reference(cells, targets, levels(labels) %in% explained, controls)
    } else if (length(setdiff(levels(labels), targets$condition)) == 1 && nlevels(labels) > 1) {
      reference_choice(setdiff(levels(labels), targets$condition), "only")
    }
  })
  labels <- vapply(choices, function(choice) choice$name %||% NA_character_, "")
  if (all(is.na(labels))) {
    require_reference(reference_choice(unlist(lapply(columns, levels)), "unsure"))
  }
  bases <- vapply(choices, function(choice) choice$basis %||% "", "")
  list(
    labels = labels,
    choice = choices[[which.min(match(bases, c("unsure", "nearest", "name", "only", "given")))]],
    has_untreated = !all(conditions %in% targets$condition) || anyNA(targets$target)
  )
}

# The control of a study with cells at dose 0: a condition that has no other dose, or those cells.
choose_vehicle <- function(cells, targets, undosed, explained) {
  candidates <- setdiff(undosed, targets$condition)
  if (length(candidates) == 0) {
    return(reference_choice(unused_name("vehicle", levels(cells$condition)), "only"))
  }
  choose_reference(cells, targets, levels(cells$condition) %in% explained, candidates)
}

is_control_label <- function(labels) {
  length(named_as_control(labels)) > 0 || is_non_targeting(labels) || is_blank_word(labels)
}

# The control's `name`, and its `basis`: "given" by the user, the "only" candidate, guessed from its
# "name" or as the "nearest" to the conditions `explained` by a measured target, or else "unsure",
# with the `candidates`. `targets` come from check_targets(). The control is among the `eligible`.
choose_reference <- function(cells, targets, explained, eligible = levels(cells$condition)) {
  conditions <- levels(cells$condition)
  untreated <- setdiff(eligible, targets$condition)
  if (length(untreated) == 0) {
    return(reference_choice(union(conditions[!explained], conditions), "unsure"))
  }
  listed <- listed_controls(targets, untreated)
  candidates <- if (length(listed) > 0) listed else without_unassigned(untreated)
  guides <- c(attr(targets, "control_guides"), Filter(is_non_targeting, candidates))
  if (length(candidates) == 1 || all(candidates %in% guides)) {
    return(reference_choice(candidates, if (length(listed) > 0) "given" else "only"))
  }
  guess_reference(cells, candidates, conditions[explained])
}

# Cells whose guide is unknown are a mixture of all conditions, and so lie nearest to them.
without_unassigned <- function(labels) {
  is_mixed <- matches_name(labels, "^((un|not.?)assigned|ambiguous|doublet|multiple)")
  if (all(is_mixed)) labels else labels[!is_mixed]
}

guess_reference <- function(cells, candidates, targeted) {
  near <- nearest_conditions(cells, candidates, targeted)
  if (length(near$names) == 1) {
    return(reference_choice(near$names, "nearest"))
  }
  named <- named_as_control(near$names, targeted)
  # Control guides are pooled, so any of them stands for all.
  guides <- Filter(is_non_targeting, near$names)
  if (length(named) == 1 || length(guides) > 0 && all(named %in% guides)) {
    return(reference_choice(c(named, guides), "name"))
  }
  reference_choice(union(named, near$names), if (near$are_alike) "nearest" else "unsure")
}

reference_choice <- function(candidates, basis) {
  list(name = candidates[1], basis = basis, candidates = if (basis == "unsure") candidates)
}

# A row with no target may also be a drug whose target is unknown, so it yields to a condition that
# is plainly called a control.
listed_controls <- function(targets, untreated) {
  listed <- intersect(untreated, attr(targets, "controls"))
  if (length(listed) == 0) {
    listed <- intersect(untreated, targets$reference)
    is_shared <- length(listed) == 1 && all(targets$reference %in% listed)
    return(if (is_shared) listed)
  }
  named <- named_as_control(untreated)
  if (any(listed %in% named)) listed else union(listed, named)
}

# The `labels` that say they are the control: "pma" beside "pma+U0126", or else "unstim" or "DMSO".
named_as_control <- function(labels, targeted = character()) {
  words <- plain_form(labels)
  count_within <- function(words, texts) {
    padded <- paste0(" ", texts, " ")
    vapply(words, function(word) sum(grepl(paste0(" ", word, " "), padded, fixed = TRUE)), 0)
  }
  within <- count_within(words, plain_form(targeted)) * nzchar(words)
  if (any(within > 0)) {
    shared <- within == max(within)
    # Of "cd3" and "cd3+cd28", the fuller one.
    return(labels[shared][which.min(count_within(words[shared], words[shared]))])
  }
  usual <- paste0(
    "(control|ctrl|ctl|cntr?l|ref(erence)?|(un|no|non) ?(stim(ulated)?|treated)|basal|baseline|",
    "rest(ing)?|veh(icle)?|dmso|pbs|mock|wt|wild ?type|scrambled?|non ?targeting)"
  )
  whole <- matches_name(words, "^(", usual, "|none|medi(um|a)|[un][st]|ntc|0+ ?([a-z]{1,3})?)$") |
    labels == "-"
  partly <- matches_name(words, "(^| )", usual, "[0-9]*( |$)") & !matches_name(words, "\\bpos")
  labels[if (any(whole)) whole else partly]
}

# An intervention moves few markers, so its control lies near it. Gives the `names` of the
# `candidates` of which none is clearly nearer to the `targeted`, and whether they `are_alike`, so
# that the choice does not matter. Only ranks count, so no transform changes it.
nearest_conditions <- function(cells, candidates, targeted) {
  if (length(targeted) == 0) {
    return(list(names = candidates, are_alike = FALSE))
  }
  by_name <- order(sortable(names(cells$values)), method = "radix")
  cells$values <- cells$values[by_name[spaced_rows(length(by_name), 100)]]
  sample <- sample_cells(cells, 300 * nlevels(cells$condition), seed = 1)
  ranks <- vapply(dense_columns(sample$values), relative_ranks, numeric(sample$n))
  means <- group_means(ranks, as.integer(sample$condition))
  rows <- function(names) match(names, levels(cells$condition))
  gaps <- function(from, to) abs(t(means[rows(to), , drop = FALSE]) - means[rows(from), ])
  distance <- vapply(candidates, function(x) sum(gaps(x, targeted), na.rm = TRUE), 0)
  near <- candidates[distance <= 1.25 * min(distance)]
  # A tenth of the ranks is a third of a standard deviation. The rest allows for sampling.
  tolerance <- 0.1 + 1.2 / sqrt(min(tabulate(sample$condition)[rows(near)]))
  list(names = near, are_alike = all(gaps(near[1], near) < tolerance, na.rm = TRUE))
}

# rank() over the number of known values, in a fraction of its time.
relative_ranks <- function(x) {
  x <- as.double(unclass(x))
  places <- order(x, na.last = NA, method = "radix")
  sorted <- x[places]
  ranks <- (findInterval(sorted, sorted) + findInterval(sorted, sorted, left.open = TRUE) + 1) / 2
  replace(x, places, ranks / length(places))
}

# Stops a result that would rest on a doubtful guess. `choice` is from choose_reference().
require_reference <- function(choice) {
  if (identical(choice$basis, "unsure")) {
    abort(
      "Cannot tell which condition is the control. Name it in {.arg reference}.",
      "It may be {.val {utils::head(choice$candidates, 8)}}."
    )
  }
}

reference_note <- function(choice) {
  reasons <- c(name = "by its name", nearest = "as the nearest to the targeted conditions")
  if (isTRUE(choice$basis %in% names(reasons))) {
    paste0(
      "The control was guessed ", reasons[[choice$basis]], ": ", choice$name,
      ". If it is another, name it in `reference`."
    )
  }
}
