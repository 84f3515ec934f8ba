# The arguments of predict(), checked and matched to the fit's agents, doses and contexts.

# A dose may lie this many times beyond the measured range.
max_dose_ratio <- 10
max_dose_sd <- 100

# One row for each part of each requested `condition`: an `agent` of the fit with its `dose`, or
# else a `target` and `effect`. `magnitude` is a dose in standard deviations, and `reference` the
# control of a condition that the fit has.
parse_requests <- function(predictor, targets, dose) {
  table <- read_request_table(predictor, targets)
  table <- set_request_doses(table, dose)
  parts <- unique(do.call(rbind, lapply(seq_len(nrow(table)), function(index) {
    resolve_request(predictor, lapply(table, `[[`, index))
  })))
  if (is.null(parts)) {
    abort("{.arg targets} names only the control {.val {table$condition[1]}}.")
  }
  name <- ifelse(is.na(parts$agent), parts$target, parts$agent)
  refuse_any(
    which(duplicated(group_codes(list(parts$condition, is.na(parts$agent), name)))),
    "{.arg targets} lists {.val {name[first]}} twice in {.val {parts$condition[first]}}. In each
     condition, say once whether to inhibit or activate a target, and give one dose."
  )
  parts
}

# The rows that a `name` stands for: the inhibition of a target, one of the fit's agents or
# conditions (`labels`), or agents joined by "+".
expand_request_name <- function(name, markers, target_names, labels) {
  make_rows <- function(condition, agent = NA, target = NA, effect = NA) {
    data.frame(condition, agent, target, effect)
  }
  pieces <- trimws(strsplit(name, "+", fixed = TRUE)[[1]])
  if (!name %in% c(target_names, labels) && length(pieces) > 1) {
    return(make_rows(name, agent = pieces))
  }
  check_known(name, union(target_names, labels), "targets", "marker or agent")
  if (name %in% labels && !name %in% markers) {
    make_rows(name)
  } else {
    make_rows(paste("inhibit", name), target = name, effect = "inhibit")
  }
}

# A vector of names becomes a table. Anything else, such as a path, is returned as it is.
expand_request_names <- function(predictor, targets, target_names) {
  rows <- predictor$measurements$rows
  labels <- unique(c(predictor$measurements$agents$agent, rows$condition, rows$treatment))
  is_file <- is_path(targets) && !targets %in% c(target_names, labels) && file.exists(targets)
  if (!is.character(targets) || !is.null(dim(targets)) || length(targets) == 0 || is_file) {
    return(targets)
  }
  stack_panels(
    lapply(unique(targets), expand_request_name, predictor$markers, target_names, labels)
  )
}

# `targets` as a table of text: `condition`, `agent`, `target` and `effect`, and any `dose`.
read_request_table <- function(predictor, targets) {
  agents <- predictor$measurements$agents$agent
  target_names <- setdiff(c(predictor$markers, predictor$measurements$agents$target), NA)
  targets <- expand_request_names(predictor, targets, target_names)
  text_columns <- c("condition", "agent", "target", "effect")
  is_label <- function(names) name_key(names) != "dose"
  table <- as_table(targets, "targets", character(), c(text_columns, "dose"), is_label)
  if (nrow(table) == 0 || !any(c("condition", "agent") %in% names(table))) {
    abort("{.arg targets} needs at least one row, and the column {.val condition} or {.val agent}.")
  }
  has_condition <- "condition" %in% names(table)
  table[text_columns] <- lapply(text_columns, function(column) {
    as.character(table[[column]] %||% rep(NA, nrow(table)))
  })
  table$agent[!table$agent %in% agents & is_missing_word(table$agent)] <- NA
  table$target[is_no_target(table$target, predictor$markers) | !is.na(table$agent)] <- NA
  check_known(setdiff(table$target, NA), target_names, "targets", "marker")
  table$effect <- check_effects(table)
  if (!has_condition) table$condition <- table$agent
  refuse_any(which(is.na(table$condition)), "Row {first} of {.arg targets} names no condition.")
  structure(table, has_condition = has_condition)
}

set_request_doses <- function(table, dose) {
  is_series <- !attr(table, "has_condition") && anyDuplicated(table$agent) > 0
  if (nrow(table) == 1 && length(dose) > 1) {
    table <- table_rows(table, rep(1L, length(dose)))
    is_series <- TRUE
  }
  dose <- dose %||% table[["dose"]] %||% NA
  if (!(is.numeric(dose) || all(is.na(dose))) || !length(dose) %in% c(1, nrow(table))) {
    abort(
      "{.arg dose} must be one number, or one for each of the {nrow(table)} row{?s} of
       {.arg targets}. It is {.code {describe_value(dose)}}."
    )
  }
  table$dose <- rep_len(as.double(dose), nrow(table))
  table$label <- if (is_series) label_doses(table$condition, table$dose) else table$condition
  table
}

describe_value <- function(x) toString(deparse(x, nlines = 1), width = 60)

label_doses <- function(labels, doses) {
  ifelse(is.na(doses), labels, paste(labels, "at", signif(doses, 4)))
}

# The parts that one row of the table stands for. A control has none.
resolve_request <- function(predictor, request) {
  rows <- predictor$measurements$rows
  matches <- which(
    !rows$is_chained & (rows$treatment == request$condition | rows$condition == request$condition)
  )
  matched <- matches[order(-rows$dose[matches])][1]
  if (is.na(matched) && is.na(request$target) && request$condition %in% rows$reference) {
    return(NULL)
  }
  own_doses <- rows$doses[[matched]]
  agents <- select_request_agents(predictor, request, names(own_doses))
  is_own <- all(agents %in% names(own_doses))
  doses <- vapply(agents, function(agent) {
    default <- if (is_own) own_doses[[agent]] else rev(list_doses(predictor, agent))[1]
    if (is.na(request$dose)) default else check_dose(predictor, agent, request)
  }, 0)
  data.frame(
    condition = request$label, agent = agents, dose = unname(doses),
    target = ifelse(is.na(agents), request$target, NA_character_),
    effect = ifelse(is.na(agents), request$effect, NA_character_),
    magnitude = if (predictor$has_doses) NA_real_ else request$dose,
    reference = if (is_own) rows$reference[matched] else NA_character_
  )
}

# The agents that a row names, or NA for a target that no agent of the fit has on its own.
# `own_agents` are those of the fit's condition with the row's label.
select_request_agents <- function(predictor, request, own_agents) {
  declared <- predictor$measurements$agents
  if (!is.na(request$agent)) {
    return(check_known(request$agent, declared$agent, "targets", "agent"))
  }
  own_agents <- own_agents %||% intersect(request$condition, declared$agent)
  if (is.na(request$target)) {
    if (length(own_agents) == 0) {
      abort(
        "{.arg targets} gives {.val {request$condition}} no agent and no measured target, and the
         fit has no such condition."
      )
    }
    return(own_agents)
  }
  has_target <- function(agents) {
    agents$agent[agents$target %in% request$target & agents$effect %in% request$effect]
  }
  own_agents <- intersect(own_agents, has_target(declared))
  if (length(own_agents) > 0) {
    return(own_agents)
  }
  rows <- predictor$measurements$rows
  singles <- which(rows$agent_count == 1 & rows$agent %in% has_target(predictor$specific_agents))
  if (length(singles) > 0) {
    return(rows$agent[singles[which.max(predictor$response_sizes[singles])]])
  }
  if (!request$target %in% predictor$markers || request$effect == "perturb") {
    abort(
      "No agent of the fit has the target {.val {request$target}} with the effect
       {.val {request$effect}}. A new agent must inhibit or activate a measured marker."
    )
  }
  NA_character_
}

# The measured doses of `agent`, ascending.
list_doses <- function(predictor, agent) {
  doses <- predictor$agent_doses
  sort(unique(unname(doses[names(doses) %in% agent])))
}

# The row's dose in the study's units, or NA if the fit has none.
check_dose <- function(predictor, agent, request) {
  if (request$dose <= 0) {
    abort("{.arg dose} must be positive, but is {.val {request$dose}}.")
  }
  if (!predictor$has_doses) {
    if (request$dose > max_dose_sd) {
      abort(
        "{.arg dose} must be at most {max_dose_sd}, but is {.val {request$dose}}. The fit was
         given no doses, so it is in standard deviations of the cells."
      )
    }
    return(NA_real_)
  }
  doses <- list_doses(predictor, agent)
  if (length(doses) == 0) {
    abort(
      "{.arg dose} is {.val {request$dose}} in the study's units, but the fit has no dose for
       {.val {if (is.na(agent)) request$target else agent}}. Leave its dose NA."
    )
  }
  if (request$dose < min(doses) / max_dose_ratio || request$dose > max(doses) * max_dose_ratio) {
    abort(
      "{.arg dose} is {.val {request$dose}} for {.val {agent}}, more than {max_dose_ratio} times
       outside its measured range of {.val {min(doses)}} to {.val {max(doses)}}. Check the units."
    )
  }
  request$dose
}

# `context` as a list of labels, named by the columns of `labels` or "reference".
check_context <- function(context, labels) {
  if (is.atomic(context) && is.null(names(context)) && length(labels) == 1) {
    context <- stats::setNames(list(context), names(labels))
  }
  columns <- c(names(labels), "reference")
  is_labelled <- (is.atomic(context) || is.list(context)) && is_named(context)
  if (!is_labelled || any(lengths(context) == 0)) {
    abort(
      "{.arg context} must be a list with labels under the name{?s} {.val {columns}}.",
      if (length(labels) == 0) "The fit was given no {.arg context}."
    )
  }
  context <- lapply(split(lapply(context, as.character), names(context)), unlist, use.names = FALSE)
  check_known(names(context), columns, "context", "context column")
  context
}

# The `contexts` (indices, NA for a new one) and `references` (NULL if open) that `context` selects.
parse_context <- function(measurements, context) {
  labels <- measurements[["contexts"]]
  contexts <- sort(unique(c(measurements$rows$context, if (nrow(measurements$rows) == 0) 1L)))
  if (is.null(context)) {
    return(list(contexts = contexts))
  }
  context <- check_context(context, labels)
  chosen <- intersect(names(labels), names(context))
  is_selected <- rep(TRUE, max(NROW(labels), 1))
  for (column in chosen) {
    known <- as.character(labels[[column]])
    check_known(setdiff(context[[column]], NA), unique(known), "context", "context")
    is_selected <- is_selected & known %in% context[[column]]
  }
  contexts <- c(which(is_selected), if (anyNA(unlist(context[chosen]))) NA)
  if (length(contexts) == 0) {
    abort("No context of the fit has all the labels {.val {unlist(context[chosen])}}.")
  }
  references <- if (!"reference" %in% chosen) context[["reference"]]
  check_known(references, unique(measurements$rows$reference), "context", "reference")
  list(contexts = contexts, references = references)
}

# The references under which all `agents` were measured, or else the default one.
select_references <- function(predictor, agents) {
  own <- lapply(setdiff(agents, NA), function(agent) {
    predictor$agent_references[names(predictor$agent_doses) == agent]
  })
  shared <- unique(Reduce(intersect, own))
  if (length(shared) > 0) shared else predictor$default_reference
}

# The reference with most agents that have a declared effect, and then with the largest responses.
choose_default_reference <- function(measurements) {
  rows <- measurements$rows
  if (nrow(rows) == 0) {
    return(NA_character_)
  }
  is_declared <- rows$agent %in% measurements$agents$agent[!is.na(measurements$agents$effect)]
  is_first <- !duplicated(rows[c("agent", "reference")])
  totals <- rowsum(reorder = FALSE, group = rows$reference, cbind(
    is_first & is_declared, is_first & !rows$is_chained,
    compute_response_sizes(measurements) * !rows$is_chained
  ))
  rownames(totals)[order(-totals[, 1], -totals[, 1] * totals[, 3], -totals[, 2])[1]]
}

# A list of settings, each with its `context`, `reference` and `key`.
list_settings <- function(contexts, references) {
  grid <- expand.grid(context = contexts, reference = references, stringsAsFactors = FALSE)
  unname(Map(function(context, reference) {
    list(context = context, reference = reference, key = make_setting_keys(context, reference))
  }, grid$context, grid$reference))
}

# The context columns of `settings`, and the `reference` if the fit has several. Names that are
# `reserved` get a suffix.
label_settings <- function(measurements, settings, reserved) {
  labels <- lapply(measurements[["contexts"]], `[`, vapply(settings, `[[`, 0L, "context"))
  names(labels) <- unused_name(names(labels), c(reserved, "group", "reference"))
  if (length(unique(measurements$rows$reference)) > 1) {
    labels$reference <- vapply(settings, `[[`, "", "reference")
  }
  labels
}
