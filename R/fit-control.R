#' Settings of the bee colonies
#'
#' The defaults serve most data. Where one depends on the method, `NULL` stands for:
#'
#' | | `"consensus"` | `"published"` | `"pooled"` |
#' |---|---|---|---|
#' | `colonies` | 12 (discrete tables: 100) | one per condition | 6 (Gaussian score: 4) |
#' | `bees` | 1 | 20 | 1 |
#' | `iterations` | 1 (Gaussian score: 0) | 10 | up to 6, until half the colonies agree |
#'
#' A consensus or pooled bee makes many moves in each iteration, and climbs to a local optimum after
#' each. More iterations help on large or dense networks.
#'
#' Under `"consensus"` these settings shape the initial graphs; the searches that follow go on
#' until they gain nothing. [pdabc()] refuses a setting that cannot act: `alpha` and `rho`,
#' except under `"published"`, the one method with pheromone; `discretization` under `"consensus"`,
#' and there `limit` with fewer than two `iterations`; and `levels`, `iss` or `penalty` with a score
#' that lacks them.
#'
#' `"published"` and `"pooled"` keep tables over all pairs of markers, and refuse a panel whose
#' tables would pass 4 GB. `"pooled"` takes 5,500 markers, or with 100 targets 2,000 unless `score`
#' is `"k2"` or `"bdeu"`. `"published"` takes 2,200 markers in ten conditions, or 700 in a hundred.
#'
#' `alpha`, `beta`, `rho`, and the published method's bees and iterations, are the paper's. It
#' prints 1.5 for `q0` but defines it as below 1, so that value cannot be used. The defaults of `q0`
#' and `limit`, and the formulas for gain and pheromone in [pdabc_methods], are a reconstruction
#' after the ant and bee colony learners on which the paper builds.
#'
#' @param colonies The number of colonies, a whole number. `"published"` takes no other than one per
#'   condition.
#' @param bees The number of graphs that a colony works on, a whole number.
#' @param iterations Rounds of employed bees, onlookers and scouts, a whole number from 0.
#' @param limit The number of iterations after which a graph that has not improved is abandoned.
#' @param alpha,beta Numbers from 0 to 10: the powers of pheromone and of score gain when a bee
#'   draws an arc.
#' @param rho The share of pheromone that evaporates in an iteration, from 0 to 1.
#' @param q0 The probability that a bee takes the most promising arc instead of drawing one.
#' @param max_parents The most parents that a marker may have: a whole number, or `Inf`.
#' @param time_limit Seconds after which the search returns the best that it has, or `Inf`. A search
#'   that is cut short gives a warning, and does not repeat exactly. The default method then gives
#'   a strength of at most 0.5 to the links that it has not yet challenged. The limit
#'   bounds the search only: checking and preprocessing `x`, and summarising the result, always run
#'   to completion. With `by`, and in [validate_network()], each fit has the whole limit.
#' @param discretization How `"published"` and `"pooled"` cut measurements into levels: one of the
#'   methods of [discretize_cells()]. Under `"consensus"` each colony cuts at its own quantiles.
#' @param levels The number of levels that measurements are cut into, a whole number from 2.
#' @param iss The imaginary sample size of the BDeu score, a positive number.
#' @param penalty The Gaussian score's price of an arc, as a multiple of BIC's.
#' @return A list of class `pdabc_control`.
#' @examples
#' pdabc(sachs, "condition", sachs_targets, control = colony_control(colonies = 200), seed = 1)
#' @export
colony_control <- function(colonies = NULL, bees = NULL, iterations = NULL, limit = 3,
                           alpha = 1.8, beta = 1.8, rho = 0.15, q0 = 0.8,
                           max_parents = Inf, time_limit = Inf,
                           discretization = c("quantile", "hartemink", "kmeans", "interval"),
                           levels = 3, iss = 1, penalty = 2) {
  if (!identical(max_parents, Inf)) {
    max_parents <- check_count(max_parents, "max_parents")
  }
  cutting <- check_discretization(discretization, levels, "discretization")
  structure(
    list(
      colonies = if (!is.null(colonies)) check_count(colonies, "colonies", max = 1e4),
      bees = if (!is.null(bees)) check_count(bees, "bees", max = 1e5),
      iterations = if (!is.null(iterations)) check_count(iterations, "iterations", min = 0),
      limit = check_count(limit, "limit"),
      alpha = check_number(alpha, "alpha", 0, 10),
      beta = check_number(beta, "beta", 0, 10),
      rho = check_number(rho, "rho", 0, 1),
      q0 = check_number(q0, "q0", 0, 1),
      max_parents = max_parents,
      time_limit = check_number(time_limit, "time_limit", min = 0),
      discretization = cutting$method,
      levels = cutting$levels,
      iss = check_number(iss, "iss", 1e-6, 1e6),
      penalty = check_number(penalty, "penalty", 0, 1e6)
    ),
    class = "pdabc_control"
  )
}

# A setting that cannot act must not seem to.
refuse_idle_settings <- function(control, method, score) {
  check_made_by(control, "control", "pdabc_control", "colony_control")
  idle <- idle_settings(method, score, control$iterations)
  changed <- idle[!as.logical(Map(identical, control[idle], colony_control()[idle]))]
  refuse_any(
    changed,
    "{.arg {first}} has no effect with {.code method = \"{method}\"} and
     {.code score = \"{score}\"}. Leave it out of {.fn colony_control}.",
    switch(changed[1],
      alpha = ,
      rho = "Only {.code method = \"published\"} has pheromone.",
      limit = "It acts from {.code iterations = 2} on."
    )
  )
}

idle_settings <- function(method, score, iterations) {
  scores <- if (score == "auto" && method != "published") score_names else score
  c(
    if (method == "consensus" || score == "gaussian") "discretization",
    if (score == "gaussian") "levels",
    c("iss", "penalty")[!c("bdeu", "gaussian") %in% scores],
    if (method != "published") c("alpha", "rho"),
    if (method == "consensus" && !isTRUE(iterations >= 2)) "limit"
  )
}

max_table_bytes <- 4e9

# Each colony of the published method holds about ten numbers for every pair of markers. A pooled
# search holds about sixteen, and under the Gaussian score one more for each target.
refuse_wide_panel <- function(study, roles) {
  if (study$method == "consensus") {
    return(invisible())
  }
  n_tables <- if (study$method == "published") {
    10 * max(1, group_codes(.subset(roles$table, c(roles$condition, roles$dose))))
  } else {
    16 + (study$score %in% c("auto", "gaussian")) * length(unique(study$targets$target))
  }
  most <- floor(sqrt(max_table_bytes / (8 * n_tables)))
  if (length(roles$markers) > most) {
    abort(
      "{.code method = \"{study$method}\"} keeps tables over all pairs of markers, and in this
       design takes at most {most} markers. {.arg x} has {length(roles$markers)}.",
      "Use the default method, or choose fewer {.arg markers}."
    )
  }
}

# Fills in the settings that depend on the estimator.
complete_control <- function(control, estimator, linear, n_conditions) {
  defaults <- switch(estimator,
    sem = list(colonies = 12L, bees = 1L, iterations = 1L - linear),
    vote = list(colonies = if (linear) 48L else 100L, bees = 1L, iterations = 1L - linear),
    published = list(colonies = n_conditions, bees = 20L, iterations = 10L),
    pooled = list(colonies = if (linear) 4L else 6L, bees = 1L, iterations = 6L)
  )
  if (estimator == "published" && isTRUE(control$colonies != n_conditions)) {
    abort(
      "The published method has one colony for each of the {n_conditions} condition{?s}.",
      "Leave {.arg colonies} out of {.fn colony_control}."
    )
  }
  control <- unclass(control)
  control$stop_when_settled <- estimator == "pooled" && is.null(control$iterations)
  unset <- names(Filter(is.null, control))
  control[unset] <- defaults[unset]
  control
}
