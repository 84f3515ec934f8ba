# What was done to the cells. A treatment is a condition at one dose.
#   treatments  one row each: its label `treatment`, its `condition`, `dose`, `control` (a label),
#               and the `agent` by which it differs from that
#   labels      the treatments' labels in each condition column
#   contexts    one row of labels for each context
#   agents      a row for each `treatment`, `agent` by which it differs from its control, and
#               target: `dose`, `target` (NA if unknown), `effect`, and whether it is `measured`
#   reference   the treatment with no agent, and its `choice`: see choose_reference()
#   targets     the user's table, with a row for each treatment in `condition`
#   effects     markers by treatments: 0, or the index in target_effects
#   baseline    per treatment. Shifts between treatments of one baseline are evidence for a vote.
#               Without `adjust`, all have one baseline
#   rows        each cell's treatment, as a factor
build_design <- function(cells, targets, reference, adjust) {
  absent <- choose_absent_labels(cells[["subsample"]] %||% cells, targets, reference)
  design <- list_treatments(cells, targets, absent$labels)
  treatments <- design$treatments$treatment
  parts <- list_agent_parts(design, targets, absent$labels)
  controls <- match_controls(design, parts, targets, absent$labels)
  design$treatments$control <- treatments[controls$indices]
  design$reference <- treatments[controls$reference]
  design$choice <- absent$choice
  design$agents <- subtract_control_parts(parts, design$treatments)
  design$treatments$agent <- join_agents(design$agents, treatments)
  design$contexts <- cells$context_labels
  design$targets <- expand_targets(parts, targets, design$treatments)
  design$effects <- tabulate_effects(cells, design$targets, treatments)

  # With an unmeasured target beside it, a measured one cannot claim the treatment's shifts.
  is_measured <- design$agents$measured
  declared <- design$agents$treatment[!is.na(design$agents$effect)]
  is_explained <- treatments %in% setdiff(
    design$agents$treatment[is_measured], design$agents$treatment[!is_measured]
  )
  design$baseline <- rep(controls$reference, length(treatments))
  if (adjust) {
    uses_reference <- treatments %in% declared & controls$is_default
    if (any(uses_reference) && absent$has_untreated) require_reference(absent$choice)
    design$baseline <- ifelse(is_explained, controls$indices, seq_along(treatments))
    # In a vote, a control is compared with nothing else.
    used <- design$baseline[design$baseline != seq_along(treatments)]
    design$baseline[used] <- used
  }
  design$is_doubtful <- identical(absent$choice$basis, "unsure") && any(controls$is_default)
  is_explicit <- length(cells$columns$condition) > 1 || length(cells$columns$dose) > 0
  check_confounding(cells, design, treatments %in% declared, is_explicit)
  design
}

stored_design_parts <- c(
  "treatments", "labels", "contexts", "agents", "has_cell_dose", "is_doubtful"
)

# `cells` with the design's treatments as conditions. Pooled controls stay apart as samples.
label_treatments <- function(cells, design) {
  if (!is.null(design$pooled_origin)) {
    split_further <- function(labels) {
      combine_factors(Filter(length, list(labels, design$pooled_origin)))
    }
    cells$sample <- split_further(cells$sample)
    if (is.null(cells$donor)) cells$replicate <- split_further(cells$replicate)
  }
  cells$condition <- design$rows
  cells
}

tabulate_effects <- function(cells, targets, treatments) {
  measured <- targets[!is.na(targets$target), , drop = FALSE]
  effects <- matrix(0L, length(cells$values), length(treatments),
    dimnames = list(names(cells$values), treatments)
  )
  effects[cbind(measured$target, measured$condition)] <- match(measured$effect, target_effects)
  # Unordered levels have no lowest or highest: as text, "high" comes before "low".
  nominal <- vapply(cells$values, is_nominal, NA)
  effects[nominal, ] <- (effects[nominal, ] > 0) * match("perturb", target_effects)
  effects
}

# Refuses a treatment if no chain of shared blocks joins it to its control. That applies to those
# that are `is_declared` in the targets. In a design that `is_explicit`, it applies to all that
# share a context with their control: a stimulus may have a control at time 0 alone.
check_confounding <- function(cells, design, is_declared, is_explicit) {
  treatments <- design$treatments
  controls <- match(treatments$control, treatments$treatment)
  if (is.null(cells$block) || !any(is_declared, is_explicit)) {
    return(invisible())
  }
  contexts <- if (is.null(cells[["context"]])) 1L else as.integer(cells$context)
  nodes <- as.integer(design$rows) + nrow(treatments) * (contexts - 1L)
  node_count <- nrow(treatments) * max(contexts)
  pairs <- which(!duplicated(group_codes(list(nodes, cells$block))))
  graph <- index_graph(
    node_count + nlevels(cells$block), nodes[pairs], node_count + as.integer(cells$block)[pairs]
  )
  components <- matrix(igraph::components(graph)$membership[seq_len(node_count)], nrow(treatments))
  is_present <- matrix(tabulate(nodes, node_count) > 0, nrow(treatments))
  shares_context <- rowSums(is_present & is_present[controls, , drop = FALSE]) > 0
  is_required <- is_declared | is_explicit & shares_context
  refuse_any(
    which(is_required & rowSums(components == components[controls, , drop = FALSE]) == 0),
    "The labels in {.arg {if (shares_context[first]) 'strata' else 'context'}} coincide with the
     condition {.val {treatments$treatment[first]}}: it shares no
     level of {.val {cells$columns$blocks}} with its control {.val {treatments$control[first]}}, so
     the effect of {.val {c(cells$columns$condition, cells$columns$dose)}} cannot be separated.",
    "Add a control to each level. If each level is an independent replicate of one treatment, such
     as a mouse, give the column as {.arg sample} instead."
  )
}
