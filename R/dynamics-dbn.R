# A dynamic Bayesian network is an ordinary one on two slices of the nodes, with arcs only from the
# earlier slice to the later. increment_learner() describes the parts of a learner.
dbn_learner <- function(known, nodes, score, control, seed) {
  factors <- known$factors
  count <- nrow(factors)
  before <- paste0("before ", nodes)
  after <- paste0("after ", nodes)
  arcs_where <- function(mask, from = before, to = after) {
    data.frame(from = from[row(mask)[mask]], to = to[col(mask)[mask]])
  }
  own <- diag(count) == 1
  linear <- score == "gaussian"
  weighted <- known$log_odds != 0
  prior <- network_prior(
    required = arcs_where(own & linear | known$required),
    forbidden = rbind(
      arcs_where(!own, to = before), arcs_where(!own, from = after),
      arcs_where(is.infinite(factors) & !own)
    ),
    tiers = list(before, after),
    weights = cbind(
      arcs_where(weighted),
      weight = stats::plogis(known$log_odds[weighted] + stats::qlogis(0.1))
    )
  )

  evidence <- function(steps, choice, job) {
    slices <- cbind(steps$causes, steps$response)
    slices <- sqrt(steps$gain) * (slices - down_rows(colMeans(slices, na.rm = TRUE), slices))
    if (!linear) slices <- without_own_past(slices, count)
    colnames(slices) <- c(before, after)
    pairs <- vote_on_slices(slices, score, prior, control, seed, job)
    pairs <- pairs[pairs$from %in% before & pairs$to %in% after, , drop = FALSE]
    spread_out <- function(values, empty) {
      table <- matrix(empty, count, count)
      table[cbind(match(pairs$from, before), match(pairs$to, after))] <- values
      replace(table, own, empty)
    }
    selected <- spread_out(pairs$selected, FALSE)
    strength <- spread_out(pairs$strength, 0)
    chosen <- ifelse(selected, 0, Inf)
    # Shuffled data can give an arc every vote too, and no true arc could then do better.
    size <- fit_increments(steps, chosen, 0, NULL, job, ridge = 0)$mean_size[seq_len(count), ]
    list(
      score = strength + size * selected, strength = strength, sign = spread_out(pairs$sign, 0),
      selected = selected, lag = array(1L, dim(factors)), converged = TRUE,
      model = increment_models(steps, chosen, 0, job, ridge = 0)[[1]]
    )
  }
  list(
    grid = new_table(list(), 1L), fallback = 1, evidence = evidence,
    models = function(steps, grid, job) list(evidence(steps, grid, job)$model)
  )
}

# The colonies' plain vote. The default of pdabc() would take what the slices share for cell size.
vote_on_slices <- function(slices, score, prior, control, seed, job) {
  study <- new_study(slices, score = score, prior = prior, control = control)
  cells <- checked_cells(study$roles, study$table)
  input <- core_input(cells, build_design(cells, NULL, NULL, TRUE), score)
  input$summarizes <- FALSE
  controls <- lapply(c(tables = FALSE, lines = TRUE), function(is_linear) {
    complete_control(control, "vote", is_linear, 1L)
  })
  rules <- arc_rules(prior, names(input$values), control$max_parents)
  found <- cpp_learn("vote", input, scoring(score, control), rules, controls, seed, job)
  pairs <- shape_found(found, input)$pairs
  pairs[names(pairs) != "agent"]
}

# A few levels cannot hold both a node's own past and the small changes that its causes make. So
# tables see what a line on its past leaves of each node.
without_own_past <- function(slices, count) {
  ends <- slices[, count + seq_len(count)]
  starts <- slices[, seq_len(count)] * !is.na(ends)
  slopes <- colSums(starts * ends, na.rm = TRUE) / pmax(colSums(starts^2), .Machine$double.xmin)
  slices[, count + seq_len(count)] <- ends - starts * down_rows(slopes, starts)
  slices
}
