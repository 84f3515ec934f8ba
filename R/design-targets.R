# In the order of the core's Effect.
target_effects <- c("inhibit", "activate", "perturb")

# The checked `targets` and `reference`, which name labels of the condition columns in `roles`.
check_interventions <- function(targets, reference, roles) {
  if (is.null(roles$condition) && is.null(roles$dose)) {
    abort("{.arg targets} and {.arg reference} name conditions, so {.arg condition} is needed too.")
  }
  columns <- get_condition_columns(roles$table, roles, nrow(roles$table))
  labels <- lapply(columns, function(x) if (is.factor(x)) levels(x) else as.character(unique(x)))
  joined <- if (length(columns) > 1) levels(combine_factors(unname(columns), "+"))
  conditions <- unique(c(unlist(labels, use.names = FALSE), joined))
  reference <- check_reference(reference, conditions, length(columns))
  genes <- roles[["assay"]]$genes
  is_screen <- roles$n_genes >= min_genes
  list(
    targets = check_targets(targets, conditions, roles$markers, is_screen, reference, genes),
    reference = reference
  )
}

# The user's table of interventions, checked: text columns `condition`, `target` (NA if unmeasured)
# and `effect`, and optionally `reference`, `agent`, `dose` and the name of an `unmeasured` target.
# Conditions that it lists as untreated are in the attribute "controls", and those with control
# guides alone also in "control_guides". A screen `of_genes` may target some that are no markers:
# see the attribute "unlearned".
check_targets <- function(targets, conditions, markers, of_genes = FALSE, reference = NULL,
                          genes = NULL) {
  targets <- if (!is.null(targets)) read_target_columns(targets, conditions, of_genes)
  if (is.null(targets)) {
    return(NULL)
  }
  without_cells <- attr(targets, "without_cells")
  # A library's table gives its control guides the effect of all the others.
  is_decoy <- !targets$target %in% markers &
    (is_non_targeting(targets$target) | of_genes & targets$target %in% reference)
  said <- intersect(c("target", "effect"), names(targets))
  targets[said] <- lapply(targets[said], replace, is_decoy, NA)
  is_control <- lists_control(targets, markers)
  targets$target[is_no_target(targets$target, markers)] <- NA
  is_unmeasured <- find_unmeasured_targets(targets, markers)
  # If no target is a marker or one of the screen's other `genes`, they are named in another way.
  unlearned <- if (of_genes && any(targets$target %in% setdiff(c(markers, genes), NA))) {
    setdiff(targets$target[!is_unmeasured], c(markers, NA))
  }
  is_unmeasured <- is_unmeasured | targets$target %in% unlearned
  targets$measured <- NULL
  targets$unmeasured <- if (any(is_unmeasured)) replace(targets$target, !is_unmeasured, NA)
  targets$target[is_unmeasured] <- NA
  check_known(targets$target[!is.na(targets$target)], markers, "targets", "marker")
  targets$effect <- check_effects(targets)
  controls <- unique(targets$condition[is_control])
  guides <- intersect(controls, targets$condition[is_decoy])
  is_kept <- !is_control & !is_decoy & !duplicated(group_codes(targets))
  targets <- table_rows(targets, which(is_kept))
  keys <- intersect(c("condition", "target", "agent"), names(targets))
  is_repeated <- duplicated(group_codes(.subset(targets, keys)))
  refuse_any(
    which(is_repeated & !is.na(targets$target)),
    "{.arg targets} lists {.val {targets$target[first]}} twice in
     {.val {targets$condition[first]}}, in ways that differ. Keep one row."
  )
  structure(targets,
    controls = if (length(controls) > 0) controls, control_guides = if (length(guides) > 0) guides,
    unlearned = if (length(unlearned) > 0) unlearned, without_cells = without_cells
  )
}

# The columns of `targets` as a list: numeric doses, and otherwise text. NULL without rows. In a
# screen `of_genes`, conditions without cells are moved to the attribute "without_cells".
read_target_columns <- function(targets, conditions, of_genes) {
  optional <- c("condition", "effect", "reference", "agent", "dose", "measured")
  targets <- as_table(targets, "targets", "target", optional, is_any_name)
  if (!any(c("condition", "agent") %in% names(targets))) {
    abort("{.arg targets} needs the column {.val condition}.", "It has {.val {names(targets)}}.")
  }
  if (nrow(targets) == 0) {
    return(NULL)
  }
  targets <- lapply(targets, as.character)
  targets$condition <- targets$condition %||% targets$agent
  targets <- targets[union("condition", names(targets))]
  targets$dose <- if (!is.null(targets$dose)) parse_doses(targets$dose, "targets$dose")
  is_empty <- of_genes & find_conditions_without_cells(targets, conditions)
  without_cells <- if (any(is_empty)) unique(targets$condition[is_empty])
  targets <- lapply(targets, `[`, !is_empty)
  for (column in intersect(c("condition", "reference"), names(targets))) {
    labels <- targets[[column]]
    labels[!labels %in% conditions & is_missing_word(labels)] <- NA
    targets[[column]] <- known_conditions(labels, conditions, "targets")
  }
  refuse_any(which(is.na(targets$condition)), "Row {first} of {.arg targets} names no condition.")
  structure(targets, without_cells = without_cells)
}

# A screen's library lists guides that no cell received. A row that resembles a condition, or whose
# target is one, is more likely misspelled.
find_conditions_without_cells <- function(targets, conditions) {
  unlisted <- setdiff(conditions, targets$condition)
  any(targets$condition %in% conditions) & !is.na(targets$condition) &
    !name_key(targets$condition) %in% name_key(conditions) & !targets$target %in% unlisted
}

# The rows that name a target and have `measured = FALSE`.
find_unmeasured_targets <- function(targets, markers) {
  words <- targets$measured %||% rep(NA, length(targets$target))
  is_false <- matches_name(words, "^(false|f|no|n|0)$")
  refuse_any(
    words[!is_false & !is.na(words) & !matches_name(words, "^(true|t|yes|y|1)$")],
    "The column {.field measured} of {.arg targets} holds {.val {first}}. It must be TRUE or FALSE."
  )
  refuse_any(
    intersect(targets$target[is_false], markers),
    "{.arg targets} has {.code measured = FALSE} for {.val {first}}, which is a marker.",
    "Set it to TRUE, or give the unmeasured target another name."
  )
  is_false & !is.na(targets$target)
}

# A dose written 0.50 is the condition 0.5, if no other has that value.
known_conditions <- function(labels, conditions, name) {
  unknown <- !labels %in% c(conditions, NA)
  if (!any(unknown)) {
    return(labels)
  }
  by_value <- conditions[match_unique(as_number(labels), as_number(conditions))]
  is_number <- unknown & !is.na(as_number(labels)) & !is.na(by_value)
  labels[is_number] <- by_value[is_number]
  check_known(labels[!is.na(labels)], conditions, name, "condition")
  labels
}

is_blank_word <- function(text) {
  is_missing_word(text) | matches_name(text, "^(no|nothing|control|vehicle|untreated|\\p{Pd})$")
}

is_non_targeting <- function(text) {
  # NT3 and NT4 are neurotrophins.
  !matches_name(text, "^nt-?[345]$") & matches_name(
    text, "^(s[ghi].?)?(ntc?|non?.?target(ing)?|scrambled?|safe.?(harbou?r|target(ing)?)|",
    "(neg(ative)?.?)?(ctrl|control)|no.?site|intergenic|aavs1|rosa26)",
    "[ ._-]?(control|guide|s?g)?[ ._-]?[0-9]*$"
  )
}

is_no_target <- function(target, markers) {
  !target %in% markers &
    (is_blank_word(target) | matches_name(target, "^(unknown|(un|not )measured)$"))
}

# A condition's only rows name no target, no effect and no other control.
lists_control <- function(targets, markers) {
  column <- function(name) targets[[name]] %||% rep(NA, length(targets$target))
  blank <- is_blank_word(targets$target) & !targets$target %in% markers &
    is_blank_word(column("effect")) & !(column("reference") != targets$condition) %in% TRUE
  blank & !targets$condition %in% targets$condition[!blank]
}

check_effects <- function(targets) {
  effect <- tolower(targets$effect %||% rep(NA, length(targets$target)))
  effect[matches_name(effect, "^(knock.?(out|down)|k[od]|crispr.?(i|ko))$")] <- "inhibit"
  effect[matches_name(effect, "^(over.?express.*|crispr.?a)$")] <- "activate"
  # Also "inhibitor", "activation" and the like.
  effect <- target_effects[match(substr(effect, 1, 7), substr(target_effects, 1, 7))]
  effect[is.na(targets$target) & is.na(effect)] <- "perturb"
  refuse_any(
    which(is.na(effect)),
    "Row {first} of {.arg targets} needs an {.field effect}: one of {.val {target_effects}}.",
    if (!is.null(targets$effect)) "It has {.val {targets$effect[first]}}."
  )
  effect
}
