# The folds of validate_network(). Each has the indices of the measurements that are `left_out`, and
# of those among them that are `tested`.

max_fold_count <- 10

assign_folds <- function(count) rep_len(seq_len(max_fold_count), count)

list_folds <- function(measurements, holdout) {
  rows <- measurements$rows
  folds <- switch(holdout,
    target = list_target_folds(measurements),
    combination = list_combination_folds(rows),
    dose = list_dose_folds(rows),
    context = list_context_folds(rows)
  )
  folds <- Filter(function(fold) length(fold$tested) > 0, unname(folds))
  if (length(folds) == 0) {
    abort("With {.code holdout = {.val {holdout}}}, {holdout_requirements[[holdout]]}.")
  }
  folds
}

holdout_requirements <- c(
  target = "`targets` must name a condition that inhibits or activates a measured marker",
  combination = "the study must have a combination whose agents were also given alone",
  dose = "an agent must have been given alone at two doses or more",
  context = "a treatment must have been given in two levels of `context` or more"
)

# A treatment with several targets is left out with each, and tested with the first.
list_target_folds <- function(measurements) {
  rows <- measurements$rows
  agents <- measurements$agents
  vague_agents <- agents$agent[!agents$measured | !agents$effect %in% names(effect_signs)]
  owners <- rep(seq_len(nrow(rows)), rows$agent_count)
  names <- as.character(unlist(lapply(rows$doses, names)))
  targets <- list_agent_targets(measurements, names)
  targets$row <- owners[targets$index]
  # A treatment that is another's control must stay.
  is_removable <- !rows$is_chained & !rows$condition %in% rows$reference
  targets <- targets[is_removable[targets$row], ]
  is_testable <- !targets$row %in% owners[names %in% vague_agents] &
    is_top_dose(rows)[targets$row] & !duplicated(targets$row)
  markers <- unique(targets$marker[is_testable])
  lapply(split(markers, assign_folds(length(markers))), function(fold) {
    is_own <- targets$marker %in% fold
    list(left_out = unique(targets$row[is_own]), tested = targets$row[is_own & is_testable])
  })
}

list_combination_folds <- function(rows) {
  combinations <- which(rows$agent_count > 1)
  is_left_out <- rows$treatment %in% rows$treatment[combinations]
  singles <- rows$agent[!is_left_out]
  is_testable <- vapply(rows$doses[combinations], function(own) all(names(own) %in% singles), NA)
  list(list(left_out = which(is_left_out), tested = combinations[is_testable]))
}

# Fold k holds each agent's k-th dose, in every setting.
list_dose_folds <- function(rows) {
  dosed <- which(rows$agent_count == 1 & !is.na(rows$dose))
  ranks <- stats::ave(rows$dose[dosed], rows$series[dosed], FUN = function(doses) {
    match(doses, sort(unique(doses)))
  })
  keys <- paste(rows$series, rows$setting)
  lapply(split(dosed, assign_folds(max(ranks, 0))[ranks]), function(fold) {
    list(left_out = fold, tested = fold[keys[fold] %in% keys[setdiff(dosed, fold)]])
  })
}

list_context_folds <- function(rows) {
  contexts <- unique(rows$context)
  keys <- paste(rows$series, rows$dose, rows$reference)
  lapply(split(contexts, assign_folds(length(contexts))), function(fold) {
    is_left_out <- rows$context %in% fold
    is_tested <- is_left_out & !rows$is_chained & keys %in% keys[!is_left_out]
    list(left_out = which(is_left_out), tested = which(is_tested))
  })
}
