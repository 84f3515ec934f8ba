# The one table of responses, which the network, the notes and condition_effects() all read.
#   contrasts   one row each: indices of the `treatment`, its `control` and the `context`, and the
#               `control_fraction` of its variance
#   shift, standard_error, degrees_of_freedom, p_adjusted, is_significant, is_off_target
#               contrasts by markers
#   has_replicates, sample_sd   how the variance between samples was estimated, and its root
#   discordant  replicates that disagree with their siblings: `treatment`, `marker` and `label`
#   other_genes  such a table, with the same contrasts, for a screen's genes that are no markers

response_matrices <- c(
  "shift", "standard_error", "degrees_of_freedom", "p_adjusted", "is_significant", "is_off_target"
)

estimate_responses <- function(input, design, cells, job) {
  treatments <- design$treatments
  if (nrow(treatments) < 2) {
    return(NULL)
  }
  # Without a known control, every treatment is compared with one of them, to store its mean.
  controls <- match(treatments$control, treatments$treatment)
  found <- cpp_estimate_responses(input, list(
    control = controls, agent = match(treatments$agent, treatments$agent),
    target_set = index_target_sets(design)
  ), job)
  responses <- shape_responses(found, names(input$values))
  outliers <- found$discordant
  # Only guides are named: the labels of donors and wells stay out of a fit.
  labels <- if (any(is_guide_name(cells$unit_column))) {
    levels(cells$replicate)[outliers$replicate]
  } else {
    paste("one replicate of", treatments$treatment[outliers$treatment], recycle0 = TRUE)
  }
  responses$discordant <- unique(list2DF(list(
    treatment = outliers$treatment, marker = names(input$values)[outliers$marker], label = labels
  )))
  responses
}

# Numbers the single agents' sets of targets and effects from 1. Other treatments get 0.
index_target_sets <- function(design) {
  agents <- design$agents
  treatments <- factor(agents$treatment, design$treatments$treatment)
  keys <- vapply(split(paste(agents$target, agents$effect), treatments), function(parts) {
    toString(sort(parts, method = "radix"))
  }, "")
  has_set <- count_agents(design) == 1 & !levels(treatments) %in% treatments[is.na(agents$target)]
  match(keys, keys) * has_set
}

shape_responses <- function(found, markers) {
  found$contrasts <- list2DF(found$contrasts)
  if (length(found$is_off_target) == 0) {
    found$is_off_target <- found$is_significant & FALSE
  }
  found[response_matrices] <- lapply(found[response_matrices], function(values) {
    if (anyNA(values)) values[is.na(values)] <- NA
    `dimnames<-`(values, list(NULL, markers))
  })
  found$discordant <- NULL
  found
}

# Each treatment's mean in each context, from the first control on its chain of contrasts: the
# `treatment`, `context` and that `root`, and matrices of the `mean`, the `variance` of the
# treatment's own samples, and the `degrees_of_freedom`.
compute_treatment_means <- function(responses) {
  contrasts <- responses$contrasts
  make_keys <- function(treatment) paste(treatment, contrasts$context)
  own_keys <- make_keys(contrasts$treatment)
  control_keys <- make_keys(contrasts$control)
  roots <- which(!control_keys %in% own_keys & !duplicated(control_keys))
  rows <- c(seq_along(own_keys), roots)
  is_root <- seq_along(rows) > length(own_keys)
  treatment <- c(contrasts$treatment, contrasts$control[roots])
  parents <- match(control_keys[rows], paste(treatment, contrasts$context[rows]))
  shift <- responses$shift[rows, , drop = FALSE]
  shift[is_root, ] <- 0
  mean <- shift
  ancestors <- parents
  for (step in seq_along(rows)) {
    if (all(is_root[ancestors])) break
    mean <- mean + shift[ancestors, , drop = FALSE]
    ancestors <- parents[ancestors]
  }
  fractions <- contrasts$control_fraction[rows]
  fractions <- ifelse(is_root, fractions, 1 - fractions)
  list(
    treatment = treatment, context = contrasts$context[rows], root = ancestors, mean = mean,
    variance = responses$standard_error[rows, , drop = FALSE]^2 * fractions,
    degrees_of_freedom = responses$degrees_of_freedom[rows, , drop = FALSE]
  )
}

# Treatments by markers: the mean against the reference, averaged over contexts.
average_levels <- function(responses, design, input) {
  levels <- matrix(NA_real_, nrow(design$treatments), length(input$values),
    dimnames = list(design$treatments$treatment, names(input$values))
  )
  if (NROW(responses$contrasts) > 0) {
    means <- compute_treatment_means(responses)
    levels[sort(unique(means$treatment)), ] <- group_means(means$mean, means$treatment)
  }
  levels[design$reference, ] <- 0
  # The mean of fewer than three cells would show them almost as they are.
  levels[tabulate(input$condition) < 3 & !input$is_bulk, ] <- NA
  replace(levels, is.na(levels), NA)
}

# The table of `responses` with every treatment compared with the one at index `control`.
change_control <- function(responses, control) {
  means <- compute_treatment_means(responses)
  controls <- match(paste(control, means$root), paste(means$treatment, means$root))
  rows <- which(controls != seq_along(controls))
  rows <- rows[order(means$treatment[rows], means$context[rows])]
  select <- function(name, indices) means[[name]][indices, , drop = FALSE]
  found <- cpp_call_responses(list(
    shift = select("mean", rows) - select("mean", controls[rows]),
    standard_error = sqrt(select("variance", rows) + select("variance", controls[rows])),
    degrees_of_freedom = select("degrees_of_freedom", rows)
  ), new_job("Testing responses", 1))
  found$contrasts <- list(
    treatment = means$treatment[rows], control = rep(control, length(rows)),
    context = means$context[rows]
  )
  if (!is.null(responses$other_genes)) {
    found$other_genes <- change_control(responses$other_genes, control)
  }
  shape_responses(found, colnames(responses$shift))
}

# The `design` and `responses` of a fit. Formats 1 and 2 hold neither, but cells or their means.
get_experiment <- function(fit, name = "fit") {
  check_network_object(fit, name)
  if (!inherits(fit, "pdabc_fit")) {
    abort("{.arg {name}} must come from {.fn pdabc}, not from method {.val {fit$method}}.")
  }
  experiment <- if (!is.null(fit[["design"]])) {
    list(design = fit$design, responses = fit[["responses"]])
  } else if (is.null(fit[["summary"]]) && !is.null(fit[["cells"]])) {
    restore_experiment(fit)[c("design", "responses")]
  } else {
    migrate_summary(fit, summary_of_fit(fit, name))
  }
  if (is.null(experiment$responses)) {
    abort("{.arg {name}} has one condition, so there is nothing to compare it with.")
  }
  experiment
}

migrate_summary <- function(fit, summary) {
  conditions <- rownames(summary$levels)
  if (length(conditions) < 2) {
    return(NULL)
  }
  cells <- list(
    values = lapply(stats::setNames(nm = fit$nodes), function(marker) 0),
    condition = factor(conditions, conditions),
    condition_labels = list2DF(list(condition = conditions))
  )
  design <- build_design(cells, fit$targets, fit$settings$reference, adjust = FALSE)
  matched <- fit$targets$condition[!is.na(fit$targets$reference)]
  design$is_doubtful <- identical(fit$settings$reference_choice$basis, "unsure") &&
    !all(setdiff(conditions, fit$settings$reference) %in% matched)
  is_missing <- is.na(summary$levels)
  found <- cpp_compare_means(
    replace(summary$levels, is_missing, 0), replace(summary$counts, is_missing, 0),
    match(design$treatments$control, conditions), new_job("Testing responses", 1)
  )
  list(design = design, responses = shape_responses(found, colnames(summary$levels)))
}

# The same, if the control is known.
get_controlled_experiment <- function(fit) {
  experiment <- get_experiment(fit)
  if (experiment$design$is_doubtful) {
    require_reference(fit$settings$reference_choice)
  }
  treatments <- experiment$design$treatments
  if (nrow(experiment$responses$contrasts) == 0) {
    if (any(treatments$control != treatments$treatment)) {
      abort("No level of {.arg context} holds both a condition and its control.")
    }
    abort("Each condition is its own reference in the targets. Name a control in {.arg reference}.")
  }
  experiment
}

# One row of labels for each contrast: the `condition`, the `agent` and `dose` by which it differs
# from its `reference`, and the columns of conditions and contexts, renamed if `reserved`.
label_contrasts <- function(design, contrasts, reserved = character()) {
  treatments <- design$treatments
  agent_counts <- count_agents(design)[match(design$agents$treatment, treatments$treatment)]
  single <- design$agents[agent_counts == 1, ]
  doses <- single$dose[match(treatments$treatment, single$treatment)]
  doses <- ifelse(is.na(treatments$dose), doses, treatments$dose)
  labels <- list(
    condition = treatments$condition[contrasts$treatment],
    reference = treatments$condition[contrasts$control],
    agent = treatments$agent[contrasts$treatment], dose = doses[contrasts$treatment]
  )
  columns <- c(
    if (length(design$labels) > 1) lapply(design$labels, `[`, contrasts$treatment),
    lapply(design$contexts, `[`, contrasts$context)
  )
  names(columns) <- unused_name(names(columns), c(names(labels), reserved))
  structure(list2DF(c(labels, columns)),
    context_columns = utils::tail(names(columns), length(design$contexts))
  )
}
