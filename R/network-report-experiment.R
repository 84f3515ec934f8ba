# The report's account of the experiment: its design, its agents and their responses.

# condition_effects() with the index of each row's `contrast`, the label of its `context`, and
# whether it `is_called`. `treatment` tells a condition's doses apart.
annotate_effects <- function(fit) {
  effects <- condition_effects(fit, markers = fit$nodes)
  columns <- c("condition", "agent", "reference", "dose", "marker", "shift", "lower", "upper")
  contexts <- find_context_columns(effects)
  structure(
    list2DF(c(as.list(effects)[c(columns, "kind", "p_adjusted")], list(
      contrast = (seq_len(nrow(effects)) - 1L) %/% length(fit$nodes) + 1L,
      context = join_labels(effects, contexts), treatment = label_heatmap_rows(effects),
      is_called = !effects$kind %in% c("none", NA)
    ))),
    context_columns = contexts
  )
}

# Each shift of `effects` in half-widths of its interval, or 0 if it is missing.
compute_relative_shifts <- function(effects) {
  pmax(abs(effects$shift) / (effects$upper - effects$shift), 0, na.rm = TRUE)
}

# Text such as "7,466 cells in 9 conditions.", or NA if no note has it.
describe_data_size <- function(fit) {
  pattern <- "^(Learned from|Fitted to) "
  sub(pattern, "", grep(pattern, fit$notes, value = TRUE)[1])
}

list_design_facts <- function(fit) {
  experiment <- compute_if_available(get_experiment(fit))
  design <- experiment$design
  other_gene_count <- length(colnames(experiment$responses$other_genes$shift))
  new_report_facts(c(
    Data = describe_data_size(fit),
    Measured = paste0(counted(length(fit$nodes), "marker"), ": ", format_items(fit$nodes)),
    `Tested, but not shown` = if (other_gene_count > 0) counted(other_gene_count, "other gene"),
    `Targeted, but not measured` = format_items(list_unmeasured_targets(fit)),
    if (!is.null(design)) describe_treatments(design, fit$settings$reference_choice),
    Replicates = if (!is.null(design)) describe_replicates(fit, experiment$responses)
  ))
}

describe_treatments <- function(design, reference_choice) {
  treatments <- design$treatments
  controls <- treatments$control[treatments$control != treatments$treatment]
  controls <- unique(treatments$condition[match(controls, treatments$treatment)])
  combination_count <- sum(count_agents(design) > 1)
  doses <- sort(unique(c(treatments$dose, design$agents$dose)))
  doses <- signif(doses[doses > 0], 3)
  contexts <- design$contexts
  c(
    Agents = paste0(
      counted(length(unique(design$agents$agent)), "agent"),
      if (combination_count > 0) paste(", and", counted(combination_count, "combination"))
    ),
    Doses = if (length(doses) > 6) {
      paste("From", doses[1], "to", doses[length(doses)])
    } else {
      format_items(doses)
    },
    Contexts = if (NROW(contexts) > 0) format_items(levels(join_labels(contexts, names(contexts)))),
    `Compared with` = if (design$is_doubtful) {
      "The control was not named, so no response is shown."
    } else if (isTRUE(reference_choice$basis %in% c("name", "nearest"))) {
      paste(format_items(controls), "(guessed, since no control was named)")
    } else {
      format_items(controls)
    }
  )
}

describe_replicates <- function(fit, responses) {
  donor_count <- length(unique(fit[["summary"]]$by_donor$group))
  if (donor_count > 0) {
    counted(donor_count, "donor")
  } else if (isTRUE(responses$has_replicates)) {
    "Responses were tested over replicate samples."
  } else {
    "None. The variation between samples was estimated from the shifts themselves."
  }
}

effect_verbs <- c(inhibit = "inhibits", activate = "activates", perturb = "perturbs")

# What each agent was declared to do, as text named by agent.
describe_agent_actions <- function(fit, agents) {
  declared <- unique(agents[!is.na(agents$target), c("agent", "target", "effect")])
  actions <- paste0(
    effect_verbs[declared$effect], " ", declared$target,
    ifelse(declared$target %in% fit$nodes, "", " (not measured)"),
    recycle0 = TRUE
  )
  vapply(split(actions, factor(declared$agent, unique(agents$agent))), format_items, "")
}

tabulate_report_agents <- function(fit) {
  agents <- compute_if_available(get_experiment(fit))$design$agents
  if (NROW(agents) == 0) {
    return(NULL)
  }
  actions <- describe_agent_actions(fit, agents)
  columns <- list(
    Agent = names(actions), `Declared action` = replace(actions, is.na(actions), "none declared")
  )
  checks <- compute_if_available(check_agents(fit))
  if (!is.null(checks)) {
    columns <- c(columns, describe_agent_checks(checks[match(names(actions), checks$agent), ]))
  }
  new_report_table(
    "agents", "Did each agent work?",
    "An agent worked if it moved at least one marker by more than samples vary. One that moved
     none may still act on something that was not measured.",
    columns
  )
}

describe_agent_checks <- function(checks) {
  replace_empty <- function(text) replace(text, text == "", NA)
  format_dose <- function(doses) as.character(signif(doses, 2))
  range <- ifelse(
    checks$ec50_lower > 0 & is.finite(checks$ec50_upper),
    paste(format_dose(checks$ec50_lower), "to", format_dose(checks$ec50_upper)),
    "poorly determined"
  )
  ec50 <- sprintf("%s (%s), on %s", format_dose(checks$ec50), range, checks$ec50_marker)
  list(
    Worked = ifelse(
      is.na(checks$is_active), "Not tested alone", ifelse(checks$is_active, "Yes", "No response")
    ),
    `Markers moved` = checks$response_count,
    `Lowest active dose` = signif(checks$min_active_dose, 3),
    `EC50 (95% interval)` = replace(ec50, is.na(checks$ec50), NA),
    `Off-target responses` = replace_empty(checks$off_target),
    `Replicates that disagree` = replace_empty(checks$discordant)
  )
}

build_report_heatmap <- function(effects) {
  tiles <- droplevels(effects[is_in_heatmap(effects, effects$treatment, effects$context), ])
  markers <- unique(tiles$marker)
  # A few large shifts would otherwise leave all other tiles white.
  limit <- stats::quantile(abs(tiles$shift[tiles$is_called]), 0.9, names = FALSE)
  list(
    treatments = I(levels(tiles$treatment)), markers = I(markers),
    contexts = I(levels(tiles$context)), limit = signif(max(limit, 0.5, na.rm = TRUE), 1),
    isPartial = nrow(tiles) < nrow(effects),
    tiles = list2DF(list(
      row = as.integer(tiles$treatment) - 1L, column = match(tiles$marker, markers) - 1L,
      context = as.integer(tiles$context) - 1L, shift = round(tiles$shift, 2),
      text = paste(format_interval(tiles$shift, tiles$lower, tiles$upper), "SD"),
      isCalled = tiles$is_called, isTarget = tiles$kind %in% "target"
    ))[!is.na(tiles$shift), ]
  )
}

response_explanations <- c(
  target = "The agent's own target", `passed on` = "Passed on through the network",
  upstream = "Upstream of the target: possible feedback", direct = "Not explained by the network"
)

max_report_responses <- 20000

tabulate_report_responses <- function(fit, effects) {
  if (!any(effects$is_called)) {
    return(NULL)
  }
  has_one_control <- length(unique(effects$reference)) == 1
  called <- effects[effects$is_called, ]
  is_kept <- rank(-compute_relative_shifts(called), ties.method = "first") <= max_report_responses
  called <- called[is_kept, ]
  agents <- get_experiment(fit)$design$agents
  targets <- agents$target[match(called$agent, agents$agent)]
  new_report_table(
    "responses", "Measured responses",
    paste(
      "The shifts that stand out from the variation between samples, at a false discovery rate of
       5%.",
      if (!all(is_kept)) paste("These are the clearest", with_commas(max_report_responses), "only.")
    ),
    list(
      Treatment = called$treatment, Context = replace(called$context, called$context == "", NA),
      `Compared with` = replace(called$reference, has_one_control, NA), Marker = called$marker,
      `Shift in SD (95% interval)` = format_interval(called$shift, called$lower, called$upper),
      `Adjusted p-value` = sprintf("%.2g", called$p_adjusted),
      Explanation = response_explanations[called$kind]
    ),
    markers = cbind(called$marker, ifelse(is.na(targets), called$marker, targets))
  )
}
