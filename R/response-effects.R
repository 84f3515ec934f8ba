#' What each agent does to each marker
#'
#' Compares every condition with its matched control, at each dose and in each context, and reads
#' each response against the network.
#'
#' Shifts are in standard deviations of the cells within a sample, and compare like strata. They are
#' made from ranks, so no monotone transform changes them. Ranks cannot tell how far apart two
#' samples lie that do not overlap, so shifts beyond about 5 are understated. For bulk data, shifts
#' are differences of the values or their logs, in standard deviations of replicate samples.
#'
#' Samples are the unit of replication, not cells, and `kind != "none"` is the call at a false
#' discovery rate of 0.05. The network and the printed fit use the same calls. [pdabc_designs] gives
#' the test.
#'
#' @section Screens:
#' If the cells have 200 genes or more and `markers` of [pdabc()] chose some, the table also has all
#' the others. Their shifts come from each sample's mean of `log(1 + count)`, or of the values if
#' those are no counts, adjusted for depth and the other covariates. The test is the same, with a
#' false discovery rate of its own, so these genes change no call for a marker. A gene that is
#' constant or has a missing value gets `NA`. Bulk data have only their markers tested.
#'
#' @param fit A result of [pdabc()], or a list of them from `by`.
#' @param reference `NULL` for each condition's matched control, or the name of one condition to
#'   compare all others with. If the fit could not tell its control, you are asked for it.
#' @param markers A character vector of the markers or genes to list, or `NULL` for all.
#' @return A data frame with one row for each `condition` but the control, `dose` (highest first),
#'   context and `marker`. It has the `shift` with its 95% interval `lower` and `upper`,
#'   `p_adjusted`, the `kind` of effect, the `reference` that it is compared with, the `agent` by
#'   which the two differ, and the columns of `condition` and `context`. For a list of fits it
#'   begins with the column `group`. [plot_responses] draws it.
#'
#' | `kind` | Meaning |
#' |---|---|
#' | `"target"` | It responds, and the agent was declared to act on it. |
#' | `"upstream"` | It responds although it lies upstream of a target: possible feedback. |
#' | `"passed on"` | It is a target's child, or its parents' shifts explain most of its own. |
#' | `"direct"` | The network does not explain its shift: a stimulus or an off-target effect. |
#' | `"outside"` | It responds, and is a gene of a screen that is not in the network. |
#' | `"none"` | No response is shown. |
#' @seealso [check_agents()], [fit_dose_response()]
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' subset(condition_effects(fit), condition == "cd3cd28+u0126")
#' @export
condition_effects <- function(fit, reference = NULL, markers = NULL) {
  if (is_network_list(fit)) {
    return(stack_groups(lapply(fit, condition_effects, reference, markers)))
  }
  experiment <- if (is.null(reference)) {
    get_controlled_experiment(fit)
  } else {
    rebase_experiment(fit, reference)
  }
  responses <- experiment$responses
  genes <- responses$other_genes
  tested <- c(colnames(responses$shift), colnames(genes$shift))
  check_column_argument(markers, "markers")
  markers <- check_known(markers, tested, "markers", "marker") %||% union(fit$nodes, tested)
  responses$kind <- classify_responses(fit, experiment)
  genes$kind <- classify_gene_responses(genes, experiment$design)
  flatten <- function(name) {
    c(t(cbind(responses[[name]], genes[[name]])[, match(markers, tested), drop = FALSE]))
  }
  shift <- flatten("shift")
  margin <- flatten("standard_error") * compute_t_quantiles(flatten("degrees_of_freedom"))
  estimates <- list(
    marker = rep(markers, nrow(responses$contrasts)), shift = shift,
    p_adjusted = flatten("p_adjusted"), kind = flatten("kind"),
    lower = shift - margin, upper = shift + margin
  )
  labels <- label_contrasts(experiment$design, responses$contrasts, c(names(estimates), "group"))
  rows <- lapply(labels, rep, each = length(markers))
  effects <- c(rows["condition"], estimates[1:4], rows["reference"], estimates[5:6], rows[-(1:2)])
  structure(list2DF(effects), class = c("pdabc_condition_effects", "data.frame"))
}

# A quantile of Student's t. It is slow, so each distinct value is computed once.
compute_t_quantiles <- function(degrees_of_freedom, probability = 0.975) {
  rounded <- signif(degrees_of_freedom, 4)
  distinct <- unique(rounded)
  stats::qt(probability, distinct)[match(rounded, distinct)]
}

# The fit's experiment, with every treatment compared with the condition `reference`.
rebase_experiment <- function(fit, reference) {
  experiment <- get_experiment(fit)
  treatments <- experiment$design$treatments
  reference <- check_reference(reference, union(treatments$condition, treatments$treatment))
  if (length(reference) != 1) {
    abort("{.arg reference} must be NULL or the name of one condition.")
  }
  candidates <- which(treatments$condition == reference | treatments$treatment == reference)
  control <- candidates[order(treatments$dose[candidates])[1]]
  if (!all(experiment$responses$contrasts$control == control)) {
    experiment$responses <- change_control(experiment$responses, control)
    is_rebased <- treatments$control != treatments$treatment[control]
    experiment$design$treatments$agent[is_rebased] <- treatments$condition[is_rebased]
  }
  experiment
}

# The `kind` of each response, as a matrix of contrasts by markers.
classify_responses <- function(fit, experiment) {
  responses <- experiment$responses
  agents <- experiment$design$agents
  arcs <- as.data.frame(fit)
  arcs$slope <- arcs[["effect"]] %||% {
    overall <- summary_of_fit(fit)$overall
    overall$effect[match_arcs(arcs, overall)]
  }
  arcs <- table_rows(arcs, which(!(arcs[["feedback"]] %||% logical(nrow(arcs)))))
  markers <- colnames(responses$shift)
  nodes <- union(markers, c(arcs$from, agents$target))
  graph <- index_graph(length(nodes), match(arcs$from, nodes), match(arcs$to, nodes))
  treatments <- factor(agents$treatment, experiment$design$treatments$treatment)
  targets <- split(match(agents$target, nodes), treatments)
  mark_relatives <- function(order, mode) {
    relatives <- igraph::ego(graph, order, unique(unlist(targets)), mode)
    names(relatives) <- unique(unlist(targets))
    is_relative <- vapply(targets, function(own) {
      seq_along(markers) %in% unlist(relatives[as.character(own)])
    }, logical(length(markers)))
    t(is_relative)[responses$contrasts$treatment, , drop = FALSE]
  }
  kind <- array("direct", dim(responses$shift), dimnames(responses$shift))
  kind[which(compute_explained_fraction(responses$shift, arcs) > 0.5)] <- "passed on"
  kind[mark_relatives(1, "out")] <- "passed on"
  kind[mark_relatives(length(nodes), "in")] <- "upstream"
  kind[responses$is_off_target] <- "direct"
  kind[mark_relatives(0, "out")] <- "target"
  kind[!responses$is_significant] <- "none"
  replace(kind, is.na(responses$shift), NA)
}

# The same for the table of `genes` outside the network, or NULL without one.
classify_gene_responses <- function(genes, design) {
  if (is.null(genes)) {
    return(NULL)
  }
  kind <- array(c("none", "outside")[genes$is_significant + 1L], dim(genes$shift))
  treatments <- design$treatments$treatment[genes$contrasts$treatment]
  pairs <- join_keys(treatments, design$agents$treatment)
  targets <- cbind(pairs$left, match(design$agents$target[pairs$right], colnames(genes$shift)))
  kind[targets[which(genes$is_significant[targets]), , drop = FALSE]] <- "target"
  replace(kind, is.na(genes$shift), NA)
}

# The fraction of each shift that the shifts of the marker's parents predict through their slopes.
compute_explained_fraction <- function(shift, arcs) {
  arcs <- arcs[arcs$from %in% colnames(shift) & !is.na(arcs$slope), ]
  children <- match(arcs$to, colnames(shift))
  predicted <- replace(shift, TRUE, 0)
  inputs <- t(replace(shift, is.na(shift), 0)[, arcs$from, drop = FALSE]) * arcs$slope
  predicted[, sort(unique(children))] <- t(rowsum(inputs, children))
  predicted / shift
}
