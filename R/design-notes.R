# The sentences in which a printed fit states the design that it understood.
describe_design <- function(cells, design, method) {
  if (nrow(design$treatments) < 2) {
    return(NULL)
  }
  c(
    summarize_design(cells, design),
    describe_controls(design),
    reference_note(design$choice),
    listed_note("Pooled with the control", design$pooled_labels),
    switch(method,
      published = "Each condition was searched on its own.",
      pooled = "The conditions were pooled, so any shift between them counts as dependence.",
      if (all(is.na(design$agents$target))) {
        "With no declared target to compare, only dependence within samples counts."
      }
    )
  )
}

summarize_design <- function(cells, design) {
  columns <- cells$columns
  agents <- unique(design$agents$agent)
  dose_counts <- table(design$treatments$condition)
  combination_count <- sum(count_agents(design) > 1)
  paste0("Design: ", toString(c(
    sprintf(
      "%s (%s)", counted(length(agents), "agent"), toString(columns$condition %||% columns$dose)
    ),
    if (combination_count > 0) counted(combination_count, "combination"),
    if (design$has_cell_dose) {
      sprintf("a dose per cell (%s) in up to %d bins", columns$dose, max(dose_counts))
    } else if (!is.null(columns$dose)) {
      sprintf("up to %s (%s)", counted(max(dose_counts), "dose"), columns$dose)
    },
    if (!is.null(columns$context)) {
      sprintf("%s (%s)", counted(nrow(design$contexts), "context"), toString(columns$context))
    },
    if (cells$is_bulk) "bulk data with one row a sample"
  )), ".")
}

# The number of agents by which each treatment differs from its control.
count_agents <- function(design) {
  distinct <- unique(design$agents[c("treatment", "agent")])
  tabulate(match(distinct$treatment, design$treatments$treatment), nrow(design$treatments))
}

describe_controls <- function(design) {
  treatments <- design$treatments
  controls <- treatments$control[treatments$control != treatments$treatment]
  controls <- unique(treatments$condition[match(controls, treatments$treatment)])
  if (design$is_doubtful) {
    "The control is unknown. To compare the conditions, name it in `reference`."
  } else if (length(controls) == 1) {
    paste0("Shifts are measured from the reference (", controls, ").")
  } else {
    listed_note("Each agent is compared with its matched control", controls)
  }
}

# What the response test found. The calls are those of condition_effects().
describe_responses <- function(responses, design, cells) {
  if (is.null(responses) || design$is_doubtful) {
    return(NULL)
  }
  agents <- design$treatments$agent[responses$contrasts$treatment]
  is_tested <- rowSums(!is.na(responses$shift)) > 0
  is_active <- rowSums(responses$is_significant) > 0
  c(
    if (responses$has_replicates) {
      column <- cells$unit_column
      paste0(
        "Responses were tested over replicates",
        if (length(column) == 1 && !is.na(column)) paste0(" (", column, ")"), "."
      )
    } else {
      paste(
        "There are no replicates, so the variation between samples",
        sprintf("(%.2f SD) was estimated from the shifts themselves.", responses$sample_sd)
      )
    },
    listed_note("No marker responded to", setdiff(agents[is_tested], c(agents[is_active], NA))),
    listed_note(
      "These share no stratum or context with their control, and were not compared",
      setdiff(design$treatments$agent, c(agents[is_tested], NA))
    ),
    listed_note(
      "Other agents of the same target contradict some responses to",
      unique(agents[rowSums(responses$is_off_target) > 0])
    ),
    listed_note("These disagree with their sibling replicates", unique(responses$discordant$label))
  )
}
