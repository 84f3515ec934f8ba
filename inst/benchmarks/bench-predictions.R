source("inst/benchmarks/simulate-wells.R", local = TRUE)

# The pooled validation of simulated studies. `...` are arguments of simulate_signalling().
validate_simulations <- function(study_count, holdout, arguments = list(), ...) {
  do.call(rbind, in_parallel(700 + seq_len(study_count), function(seed) {
    study <- simulate_signalling(..., activators = 0, seed = seed)
    study$data$size <- NULL
    run_study(c(study, list(arguments = arguments)), validate_network, holdout = holdout)
  }))
}

describe_validation <- function(name, checked, baseline) {
  scores <- summary(checked)
  is_covered <- checked$lower <= checked$measured & checked$measured <= checked$upper
  data.frame(
    Data = name, Shifts = nrow(checked), r = scores$r[1],
    Baseline = baseline, Ratio = scores$rmse[1] / scores$rmse[scores$prediction == baseline],
    Coverage = mean(is_covered), `Above 0.5` = mean(is_covered[abs(checked$measured) > 0.5]),
    check.names = FALSE
  )
}

describe_study <- function(name, study, holdout = "target", baseline = "no change") {
  describe_validation(name, run_study(study, validate_network, holdout = holdout), baseline)
}

record_table(
  "Held-out targets, pairs, doses and contexts",
  "`validate_network()` beside a baseline that needs no network. r correlates predicted with
  measured shifts, and the ratio divides the prediction's root mean squared error by the baseline's.
  The last two columns are the coverage of the 95% intervals: of all shifts, and of those above 0.5
  standard deviations. Orton's cells are simulated. Each other simulated row pools four pathways;
  those for targets have feedback, hidden kinases, an unmeasured cell size and counts of about 15.",
  local({
    simulate <- function(holdout, ...) {
      validate_simulations(4, holdout, markers = 10, inhibitors = 6, counts = 30, ...)
    }
    targets <- validate_simulations(4, "target",
      markers = 14, inhibitors = 7, size = 0.3, feedback = 2, hidden = 2, counts = 15
    )
    pairs <- simulate("combination", cells = 300, combinations = 15)
    doses <- simulate("dose", cells = 300, doses = 10^(-2:2))
    types <- simulate("context", list(context = "cell_type"), cells = 900, cell_types = 3)
    public_rows <- in_parallel(list(
      list("Frangieh, targets", read_frangieh()),
      list("Lun, targets", read_study("lun")),
      list("Dixit, targets", read_study("dixit")),
      list("Sachs, targets", get_sachs()),
      list("cnr, pairs", read_cnr(), "combination", "additive"),
      list("cnr, doses", read_cnr(), "dose", "nearest dose"),
      list("cnr, cell lines", read_cnr(), "context", "mean"),
      list("Frangieh, contexts", read_frangieh(), "context", "mean"),
      list("Orton, targets", read_orton())
    ), function(arguments) do.call(describe_study, arguments))
    rbind(
      do.call(rbind, public_rows),
      describe_validation("Simulated targets", targets, "no change"),
      describe_validation("Simulated pairs", pairs, "additive"),
      describe_validation("Simulated doses", doses, "nearest dose"),
      describe_validation("Simulated cell types", types, "mean")
    )
  })
)

sort_agents <- function(labels) {
  vapply(strsplit(labels, "+", fixed = TRUE), function(agents) toString(sort(agents)), "")
}

# Whether the best-ranked treatment has 0.9 of the best true score, and the fraction that have.
score_ranking <- function(seed) {
  study <- simulate_signalling(10, 4000,
    inhibitors = 6, activators = 0, combinations = 15, seed = seed
  )
  effects <- condition_effects(run_study(study, function(..., seed) fit_responses(...)))
  truth <- tapply(effects$shift, list(sort_agents(effects$agent), effects$marker), mean)
  is_single <- !grepl("+", study$data$condition, fixed = TRUE)
  study$data <- droplevels(study$data[is_single & seq_along(is_single) %% 4 == 0, ])
  responsive <- colnames(truth)[apply(truth, 2, min) < -0.5]
  if (length(responsive) == 0) {
    return(c(NA, NA))
  }
  withr::local_seed(seed)
  lowered <- sample(responsive, 1)
  spared <- sample(setdiff(colnames(truth), lowered), 1)
  best <- rank_treatments(run_study(study), stats::setNames(c(-1, 0), c(lowered, spared)))$agent[1]
  scores <- -truth[, lowered] - abs(truth[, spared])
  is_near_best <- scores / max(scores) >= 0.9
  c(is_near_best[[sort_agents(best)]], mean(is_near_best))
}

# Whether the first of the `candidates` is `expected`, and the chance of that for a random one.
score_candidates <- function(candidates, expected) {
  c(candidates$target[1] %in% expected, mean(candidates$target %in% expected))
}

score_simulated_target <- function(seed) {
  study <- simulate_signalling(10, inhibitors = 6, activators = 0, seed = seed)
  hidden <- study$targets[1, ]
  study$targets <- study$targets[-1, ]
  fit <- run_study(study, reference = "control")
  score_candidates(identify_targets(fit, hidden$condition), hidden$target)
}

score_cnr_target <- function(agent, study) {
  is_agent <- study$targets$agent == agent
  drug <- study$targets[is_agent, ][1, ]
  study$targets[is_agent, c("target", "measured")] <- NA
  expected <- if (drug$measured) drug$target else NA
  score_candidates(identify_targets(run_study(study), agent), expected)
}

# By marker: the measured score of the best-ranked pair and of the mean pair, over the best pair's.
score_cnr_pairs <- function(study) {
  whole <- run_study(study)
  study$data <- study$data[!grepl("+", study$data$condition, fixed = TRUE), ]
  study$targets <- study$targets[study$targets$condition %in% study$data$condition, ]
  singles <- run_study(study)
  vapply(whole$nodes, function(marker) {
    goal <- stats::setNames(-1, marker)
    pairs <- rank_treatments(whole, goal)
    pairs <- pairs[!is.na(pairs$excess), ]
    chosen <- intersect(rank_treatments(singles, goal)$treatment, pairs$treatment)[1]
    c(pairs$score[pairs$treatment == chosen], mean(pairs$score)) / pairs$score[1]
  }, numeric(2))
}

# The further true arcs that three suggested inhibitors resolve, and that three random ones do.
score_suggestions <- function(seed) {
  study <- simulate_signalling(14, 600, 1.3, 14, 0, size = 0.3, seed = seed, counts = 15)
  truth <- paste(study$network$from, study$network$to)
  learn_network <- function(markers) {
    targets <- study$targets[study$targets$target %in% markers, ]
    rows <- study$data$condition %in% c("control", targets$condition)
    pdabc(droplevels(study$data[rows, -2]), "condition", targets, seed = 1)
  }
  count_resolved <- function(fit) {
    arcs <- as.data.frame(fit)
    sum(arcs$resolved & paste(arcs$from, arcs$to) %in% truth)
  }
  done <- study$targets$target[1:2]
  first <- learn_network(done)
  rest <- setdiff(first$nodes, done)
  sets <- list(suggest_experiments(first, 3, rest)$marker, withr::with_seed(seed, sample(rest, 3)))
  vapply(sets, function(set) count_resolved(learn_network(c(done, set))), 0) - count_resolved(first)
}

# `scores` has a column for each case: pdabc's score, and that of a random choice.
describe_decision <- function(data, measure, scores) {
  means <- rowMeans(scores, na.rm = TRUE)
  data.frame(
    Data = data, Measure = measure, Cases = sum(!is.na(scores[1, ])), pdabc = means[1],
    `Random choice` = means[2], check.names = FALSE
  )
}

record_table(
  "Choosing a treatment, a target or an experiment",
  "`rank_treatments()` sees the single drugs, and is to lower one marker; in the simulations of six
  inhibitors it must also spare another. `identify_targets()` is given the other drugs' targets. In
  cnr those are model-labelled, and the expected answer for one outside the panel is \"none\".
  `suggest_experiments()` adds three inhibitors to two, in pathways of 14 markers.",
  local({
    cnr <- read_cnr()
    rbind(
      describe_decision("cnr", "First pair's effect over the best pair's", score_cnr_pairs(cnr)),
      describe_decision("cnr", "The withheld target ranks first", in_parallel(
        unique(cnr$targets$agent), function(agent) score_cnr_target(agent, cnr), numeric(2)
      )),
      describe_decision(
        "Simulated", "The first treatment is within a tenth of the best",
        in_parallel(701:720, score_ranking, numeric(2))
      ),
      describe_decision(
        "Simulated", "The withheld target ranks first",
        in_parallel(701:720, score_simulated_target, numeric(2))
      ),
      describe_decision(
        "Simulated", "Further true arcs resolved by the new inhibitors",
        in_parallel(1:12, score_suggestions, numeric(2))
      )
    )
  })
)
