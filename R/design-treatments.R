# Treatments, their agents and their matched controls. `absent` has, for each condition column, the
# label that stands for no agent, or NA.

# The `treatments`, their `labels`, each cell's treatment in `rows`, and `pooled_origin`: each
# cell's condition before control guides and zero doses were pooled with the control, if any were.
list_treatments <- function(cells, targets, absent) {
  labels <- lapply(cells$condition_labels, as.character)
  doses <- bin_doses(cells)
  groups <- combine_factors(Filter(length, list(cells$condition, doses$level)))
  first_rows <- match(seq_len(nlevels(groups)), as.integer(groups))
  labels <- lapply(labels, `[`, as.integer(cells$condition)[first_rows])
  dose <- doses$value[first_rows] %||% rep(NA_real_, nlevels(groups))
  bin <- as.integer(doses$level)[first_rows]

  original <- labels
  dosed_column <- rank_condition_columns(labels, targets, absent, dose)[1]
  # An agent at dose 0 is absent, unless 0 is what its column is always given.
  is_titrated <- labels[[dosed_column]] %in% labels[[dosed_column]][which(dose > 0)]
  is_vehicle <- !isTRUE(cells$has_cell_dose) & dose %in% 0 & is_titrated
  labels[[dosed_column]][is_vehicle] <- absent[[dosed_column]]
  labels <- Map(function(own, control) {
    guides <- c(attr(targets, "control_guides"), Filter(is_non_targeting, unique(own)))
    if (control %in% guides) replace(own, own %in% guides, control) else own
  }, labels, absent)
  if (!is.null(doses$level) && !cells$has_cell_dose) {
    dose[is.na(dose) & labels[[dosed_column]] %in% absent[[dosed_column]]] <- 0
    bin <- match(dose, dose)
  }
  merged <- group_codes(c(labels, list(bin)))
  kept <- !duplicated(merged)
  labels <- lapply(labels, `[`, kept)
  condition <- do.call(paste, c(unname(labels), sep = "+"))
  is_series <- condition %in% condition[duplicated(condition)]
  treatment <- make.unique(
    ifelse(is_series, paste(condition, "at", signif(dose[kept], 4)), condition)
  )
  list(
    treatments = list2DF(list(treatment = treatment, condition = condition, dose = dose[kept])),
    labels = list2DF(labels), bins = bin[kept], has_cell_dose = isTRUE(cells$has_cell_dose),
    rows = structure(merged[groups], levels = treatment, class = "factor"),
    pooled_origin = if (!all(kept)) factor(stats::ave(merged, merged, FUN = seq_along))[groups],
    pooled_labels = unique(unlist(Map(setdiff, original, labels)))
  )
}

# Each cell's dose `level` and `value`. Doses that vary from cell to cell are cut at quantiles,
# and a bin's value is its median in the condition.
bin_doses <- function(cells) {
  if (is.null(cells$dose)) {
    return(list())
  }
  if (!cells$has_cell_dose) {
    return(list(level = as_label_factor(-cells$dose), value = cells$dose))
  }
  doses <- pmax(cells$dose, 0, na.rm = TRUE)
  bins <- quantile_levels(doses, dose_bin_count)
  # A bin with few cells of a condition joins the one below it.
  for (bin in rev(seq_len(max(bins))[-1])) {
    is_sparse <- tabulate(cells$condition[bins == bin], nlevels(cells$condition)) <
      min_cells * max(1, nlevels(cells$stratum))
    bins[bins == bin & is_sparse[cells$condition]] <- bin - 1L
  }
  groups <- group_codes(list(cells$condition, bins))
  medians <- vapply(split(doses, groups), stats::median, 0)
  list(level = factor(-bins), value = unname(medians[groups]))
}

# The condition columns in the order in which their agents are taken away to find a control: the
# column that the dose follows, then that with more inhibitors, then that with more labels, then the
# later one.
rank_condition_columns <- function(labels, targets, absent, dose) {
  is_dosed <- !is.na(dose) & dose > 0
  follows_dose <- unlist(Map(function(own, control) {
    any(is_dosed) && !any(is_dosed & own %in% control)
  }, labels, absent))
  inhibitors <- targets$condition[targets$effect == "inhibit"]
  order(
    is.na(absent), !follows_dose, -vapply(labels, function(own) sum(inhibitors %in% own), 0),
    -lengths(lapply(labels, unique)), -seq_along(labels)
  )
}

# A row for each `treatment`, `agent` in it and target. `row` is the index in `targets`, or NA.
list_agent_parts <- function(design, targets, absent) {
  treatments <- design$treatments
  ranked <- rank_condition_columns(design$labels, targets, absent, treatments$dose)
  has_dose <- rep(TRUE, nrow(treatments))
  parts <- list()
  for (column in ranked) {
    labels <- design$labels[[column]]
    is_present <- !labels %in% absent[[column]] | labels %in% targets$condition
    own <- list_label_parts(unique(labels[is_present]), targets, unique(labels))
    pairs <- join_keys(replace(labels, !is_present, NA), own$label)
    dose <- ifelse(has_dose, treatments$dose, NA)[pairs$left]
    parts[[column]] <- list2DF(list(
      treatment = treatments$treatment[pairs$left], agent = own$agent[pairs$right],
      dose = dose, row = own$row[pairs$right]
    ))
    has_dose <- has_dose & !is_present
  }
  parts <- do.call(rbind, parts)
  if (length(ranked) > 1) {
    parts <- add_joint_label_parts(parts, design, targets, ranked[1])
  }
  # A label that names no dose takes its agent's from the targets.
  listed_doses <- as.numeric(targets$dose)[parts$row]
  parts$dose[is.na(parts$dose)] <- listed_doses[is.na(parts$dose)]
  unmeasured <- as.character(targets$unmeasured)[parts$row]
  parts$target <- as.character(targets$target)[parts$row]
  parts$measured <- !is.na(parts$target)
  parts$target[!parts$measured] <- unmeasured[!parts$measured]
  parts$effect <- as.character(targets$effect)[parts$row]
  parts[order(match(parts$treatment, treatments$treatment)), ]
}

# Rows of `targets` that name a whole combination of labels describe its agent in `column`.
add_joint_label_parts <- function(parts, design, targets, column) {
  pairs <- join_keys(design$treatments$condition, targets$condition)
  labels <- design$labels[[column]][pairs$left]
  joint <- list2DF(list(
    treatment = design$treatments$treatment[pairs$left],
    agent = as.character(targets$agent)[pairs$right], dose = design$treatments$dose[pairs$left],
    row = pairs$right
  ))
  joint$agent[is.na(joint$agent)] <- labels[is.na(joint$agent)]
  is_replaced <- is.na(parts$row) &
    paste(parts$treatment, parts$agent) %in% paste(joint$treatment, labels)
  rbind(parts[!is_replaced, ], joint)
}

# The agents of each of `labels`. A label such as "A+B" is a combination if each part is one of
# `all_labels`, or a control guide.
list_label_parts <- function(labels, targets, all_labels) {
  listed <- which(targets$condition %in% labels)
  unlisted <- setdiff(labels, targets$condition)
  label <- c(targets$condition[listed], unlisted)
  row <- c(listed, rep(NA_integer_, length(unlisted)))
  agent <- as.character(targets$agent)[row]
  pieces <- lapply(strsplit(label, "+", fixed = TRUE), trimws)
  parts <- lapply(seq_along(label), function(i) {
    own <- Filter(Negate(is_non_targeting), pieces[[i]])
    if (!is.na(agent[i])) {
      list(agent[i], row[i])
    } else if (length(pieces[[i]]) > 1 && length(own) == 1) {
      list(own, row[i])
    } else if (length(own) > 1 && all(own %in% all_labels)) {
      assign_combination_row(own, row[i], targets)
    } else {
      list(label[i], row[i])
    }
  })
  agents <- lapply(parts, `[[`, 1)
  list(
    label = rep(label, lengths(agents)), agent = as.character(unlist(agents)),
    row = as.integer(unlist(lapply(parts, `[[`, 2)))
  )
}

# The `agents` of a combination with their rows of `targets`: `row` if the combination is listed,
# for the agent that has this target alone, and otherwise each agent's own rows.
assign_combination_row <- function(agents, row, targets) {
  if (is.na(row)) {
    rows <- lapply(agents, function(agent) {
      if (agent %in% targets$condition) which(targets$condition == agent) else NA_integer_
    })
    return(list(rep(agents, lengths(rows)), unlist(rows)))
  }
  names <- paste(targets$target, targets$unmeasured)
  owners <- intersect(agents, targets$condition[names == names[row]])
  list(if (length(owners) > 0) owners[1] else targets$condition[row], row)
}

# The indices of all pairs of equal, non-missing keys.
join_keys <- function(left, right) {
  distinct <- unique(right)
  matches <- split(seq_along(right), match(right, distinct))[match(left, distinct)]
  list(left = rep(seq_along(left), lengths(matches)), right = as.integer(unlist(matches)))
}

# Each treatment's control: the `indices`, whether each `is_default` because the targets name none,
# and the `reference`, which has no agent.
match_controls <- function(design, parts, targets, absent) {
  treatments <- design$treatments
  labels <- lapply(design$labels, as.character)
  # A control that has several doses is matched by dose, and otherwise taken at its lowest.
  find_treatment <- function(conditions) {
    by_dose <- order(treatments$dose, decreasing = design$has_cell_dose)
    matched <- match(paste(conditions, design$bins), paste(treatments$condition, design$bins))
    is_open <- is.na(matched) | is.na(conditions)
    ifelse(is_open, by_dose[match(conditions, treatments$condition[by_dose])], matched)
  }
  remove_agents <- function(columns) {
    labels[columns] <- lapply(absent[columns], rep, nrow(treatments))
    do.call(paste, c(unname(labels), sep = "+"))
  }
  columns <- rank_condition_columns(labels, targets, absent, treatments$dose)
  columns <- columns[!is.na(absent[columns])]
  named <- as.character(targets$reference)[parts$row]
  named <- named[!is.na(named)][match(treatments$treatment, parts$treatment[!is.na(named)])]
  candidates <- c(list(named), lapply(columns, remove_agents), list(remove_agents(columns)))
  indices <- rep(NA_integer_, nrow(treatments))
  for (i in seq_along(candidates)) {
    is_open <- is.na(indices) & (i == 1 | candidates[[i]] != treatments$condition)
    indices[is_open] <- find_treatment(candidates[[i]])[is_open]
  }
  untreated <- which(treatments$condition == remove_agents(columns))
  list(
    indices = ifelse(is.na(indices), seq_along(indices), indices),
    is_default = !named %in% treatments$condition & !is.na(indices),
    reference = c(untreated[order(treatments$dose[untreated])], 1L)[1]
  )
}

# The rows of `parts` that a treatment does not share with its control.
subtract_control_parts <- function(parts, treatments) {
  controls <- treatments$control[match(parts$treatment, treatments$treatment)]
  make_keys <- function(treatment) {
    is_own_dose <- treatments$condition[match(controls, treatments$treatment)] ==
      treatments$condition[match(parts$treatment, treatments$treatment)]
    paste(treatment, parts$agent, parts$target, is_own_dose & treatment != parts$treatment)
  }
  is_shared <- controls == parts$treatment |
    make_keys(controls) %in% paste(parts$treatment, parts$agent, parts$target, FALSE)
  table_rows(parts[names(parts) != "row"], which(!is_shared))
}

join_agents <- function(agents, treatments) {
  joined <- lapply(split(agents$agent, factor(agents$treatment, treatments)), unique)
  replace(vapply(unname(joined), paste, "", collapse = "+"), lengths(joined) == 0, NA)
}

# The user's targets, with a row for each treatment.
expand_targets <- function(parts, targets, treatments) {
  listed <- which(!is.na(parts$row))
  if (length(listed) == 0) {
    return(if (NROW(targets) > 0) table_rows(targets, integer()))
  }
  listed <- listed[order(parts$row[listed])]
  expanded <- table_rows(targets, parts$row[listed])
  expanded$condition <- parts$treatment[listed]
  expanded
}
