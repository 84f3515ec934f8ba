# What the estimators are given of the design and the responses.

# `input` with `response_probabilities` (markers by treatments), the `interventions`, and the names
# of all `nodes`: the markers, and then the named targets that were not measured.
add_interventions <- function(input, design, responses) {
  markers <- names(input$values)
  agents <- design$agents
  input$nodes <- c(markers, sorted_labels(agents$target[!agents$measured]))
  contrasts <- if (!design$is_doubtful) responses$contrasts
  margins <- if (NROW(contrasts) > 0) compute_response_margins(responses)
  if (!is.null(margins)) {
    probabilities <- matrix(0, length(markers), nlevels(input$condition))
    for (i in seq_len(nrow(contrasts))) {
      treatment <- contrasts$treatment[i]
      is_response <- margins[i, ] >= 0
      probabilities[, treatment] <- pmax(probabilities[, treatment], is_response, na.rm = TRUE)
    }
    input$response_probabilities <- probabilities
  }

  # An agent without a named target could cause any of its treatment's responses.
  treatments <- design$treatments$treatment[contrasts$treatment]
  rows <- which(treatments %in% setdiff(agents$treatment, agents$treatment[is.na(agents$target)]))
  context_labels <- do.call(paste, c(list(""), design$contexts))
  rows <- rows[order(
    sortable(treatments[rows]), sortable(context_labels[contrasts$context[rows]]),
    method = "radix"
  )]
  pairs <- join_keys(treatments[rows], agents$treatment)
  effects <- match(agents$effect[pairs$right], target_effects)
  is_unordered <- agents$target[pairs$right] %in% names(Filter(is_nominal, input$values))
  targets <- list2DF(list(
    intervention = pairs$left, node = match(agents$target[pairs$right], input$nodes),
    effect = replace(effects, is_unordered, match("perturb", target_effects))
  ))
  targets <- targets[order(targets$intervention, targets$node), ]
  select <- function(values) {
    if (length(rows) == 0) {
      return(matrix(0, 0, 0))
    }
    t(replace(values, responses$is_off_target, NA)[rows, , drop = FALSE])
  }
  input$interventions <- list(
    contrast = rows, targets = targets[!duplicated(targets[1:2]), ],
    shift = select(responses$shift), standard_error = select(responses$standard_error),
    margin = select(margins)
  )
  input
}

# Each |t| minus the critical value of the calls, so that it is non-negative just for a response.
compute_response_margins <- function(responses) {
  statistics <- abs(responses$shift / responses$standard_error)
  level <- response_false_discovery_rate * max(sum(responses$is_significant), 1) /
    max(sum(!is.na(statistics)), 1)
  margins <- statistics - compute_t_quantiles(c(responses$degrees_of_freedom), 1 - level / 2)
  is_inconsistent <- which((margins >= 0) != responses$is_significant)
  replace(margins, is_inconsistent, -1e-9 * !responses$is_significant[is_inconsistent])
}

# As in the core's ResponseOptions.
response_false_discovery_rate <- 0.05

# `input` with its conditions and strata numbered in the order of their labels, so that the order of
# the user's factor levels changes no subsample.
sort_input_levels <- function(input) {
  sort_levels <- function(labels) {
    sorted <- sorted_labels(levels(labels))
    structure(match(levels(labels), sorted)[labels], levels = sorted, class = "factor")
  }
  original <- levels(input$condition)
  for (name in c("condition", "stratum", "context", "block", "sample")) {
    if (!is.null(input[[name]])) input[[name]] <- sort_levels(input[[name]])
  }
  indices <- match(levels(input$condition), original)
  input$baseline <- match(input$baseline[indices], indices)
  input$effects <- input$effects[, indices, drop = FALSE]
  if (length(input$response_probabilities) > 0) {
    input$response_probabilities <- input$response_probabilities[, indices, drop = FALSE]
  }
  is_categorical <- vapply(input$values, function(x) is_nominal(x) && nlevels(x) > 2, NA)
  if (any(is_categorical) && !all(vapply(input$values, is.factor, NA))) {
    input$values[is_categorical] <- lapply(
      input$values[is_categorical], function(x) order_categories(sort_levels(x), input$values)
    )
  }
  input
}

# A linear model needs an order of the categories. It is that of their means in the measurement that
# differs most between them, if one differs beyond chance.
order_categories <- function(categories, values) {
  measured <- Filter(is.numeric, values)
  tests <- vapply(measured, function(x) stats::kruskal.test(as.double(x), categories)$statistic, 0)
  critical <- stats::qchisq(1e-3 / length(tests), nlevels(categories) - 1, lower.tail = FALSE)
  if (!isTRUE(max(tests, 0, na.rm = TRUE) > critical)) {
    return(categories)
  }
  ranks <- rank(as.double(measured[[which.max(tests)]]), na.last = "keep")
  stats::reorder(categories, ranks, mean, na.rm = TRUE)
}
