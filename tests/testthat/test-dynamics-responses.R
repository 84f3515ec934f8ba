# A stimulus lifts a and e, and a drives b, b drives c and c drives d. The drug blocks the activity
# of b and leaves its reading unchanged.
simulate_inhibition <- function(seed = 1, stimulus_count = 5, activity = 0, noise = 0.05) {
  withr::local_seed(seed)
  design <- expand.grid(
    stimulus = paste0("ligand", seq_len(stimulus_count)), drug = c("DMSO", "inhibitor"),
    stringsAsFactors = FALSE
  )
  inputs <- matrix(runif(2 * stimulus_count, 1, 2), ncol = 2)[factor(design$stimulus), ]
  activities <- ifelse(design$drug == "DMSO", 1, activity)
  state <- matrix(0, nrow(design), 5, dimnames = list(NULL, letters[1:5]))
  frames <- list()
  for (time in 0:9) {
    frames[[time + 1]] <- data.frame(design, time, state + rnorm(length(state), sd = noise))
    for (step in 1:10) {
      goal <- cbind(inputs[, 1], state[, 1], activities * state[, 2], state[, 3], inputs[, 2])
      state <- state + 0.07 * (goal - state)
    }
  }
  do.call(rbind, frames)
}
targets <- data.frame(condition = "inhibitor", target = "b", effect = "inhibit")
fit_inhibition <- function(x, ..., declared = targets) {
  learn_dynamics(x, targets = declared, validation = "none", permutations = 20, seed = 1, ...)
}
get_agent_arcs <- function(fit) with(as.data.frame(fit), paste0(from, to)[!is.na(agent)])
treated <- simulate_inhibition()
fit <- fit_inhibition(treated)

test_that("responses equal those of pdabc() on the series' means", {
  means <- aggregate(treated[letters[1:5]], treated[c("stimulus", "drug")], mean)
  expected <- as.data.frame(condition_effects(pdabc(means, "drug", targets, strata = "stimulus")))
  expect_equal(fit$responses$shift, expected$shift[match(fit$responses$node, expected$marker)])
  expect_identical(with(fit$responses, node[p_adjusted <= 0.05]), c("c", "d"))
  expect_match(fit$notes, "2 to inhibitor against DMSO", all = FALSE)
})

test_that("the target's child gets a direct arc and its grandchild none, in few or many series", {
  for (seed in 1:6) {
    found <- fit_inhibition(simulate_inhibition(seed, c(4, 30)[1 + seed %% 2], noise = 0.1))
    expect_identical(get_agent_arcs(found), "bc")
  }
  arc <- subset(as.data.frame(fit), !is.na(agent))
  expect_identical(as.list(arc[c("agent", "sign")]), list(agent = "inhibitor", sign = 1))
})

test_that("an inactive drug seldom gives an arc", {
  has_arc <- vapply(1:20, function(seed) {
    length(get_agent_arcs(fit_inhibition(simulate_inhibition(seed, activity = 1)))) > 0
  }, NA)
  expect_lte(sum(has_arc), 2)
})

test_that("arcs from a moved node gain if their effect responded, and lose otherwise", {
  statistics <- rbind(c(0, 0, 20, 20, 0))
  scores <- score_transmission(statistics, rbind(1:5 == 2))
  expect_true(all(scores[2:3, 4] > 0.4, scores[2:4, c(1, 5)] < -0.4))
  expect_true(all(scores[c(1, 5), ] == 0, scores[, 2] == 0))
})

test_that("the test of mediation is an F test of the agent beside the mediator", {
  withr::local_seed(1)
  parts <- c("starts", "ends", "middles", "squares", "control")
  paired <- sapply(parts, function(part) matrix(rnorm(90), 30), simplify = FALSE)
  paired$ends[, 2] <- paired$ends[, 2] + 0.8
  reduced <- with(paired, lm(ends[, 2] ~ 0 + starts[, 2] + middles[, 3] + squares[, 3]))
  full <- with(paired, lm(ends[, 2] ~ starts[, 2] + middles[, 3] + squares[, 3] + control[, 1]))
  expect_equal(test_mediation(paired, 1, 2, 3), anova(reduced, full)$`Pr(>F)`[2])
})

test_that("the order of rows, gaps and a prior are respected", {
  shuffled <- fit_inhibition(treated[rev(seq_len(nrow(treated))), rev(names(treated))],
    series = c("stimulus", "drug")
  )
  expect_equal(score_matrix(shuffled)[fit$nodes, fit$nodes], score_matrix(fit))
  incomplete <- treated[-c(16, 27, 93), ]
  incomplete$c[c(5, 48)] <- NA
  expect_identical(get_agent_arcs(fit_inhibition(incomplete)), "bc")
  prior <- network_prior(forbidden = data.frame(from = "b", to = "c"))
  expect_false("bc" %in% arc_names(fit_inhibition(treated, prior = prior)))
})

test_that("an unclear control is reported, and `reference` names it", {
  other <- transform(simulate_inhibition(2), drug = "other", e = e + 3)[treated$drug == "DMSO", ]
  x <- rbind(transform(treated, drug = sub("DMSO", "plain", drug)), other)
  named <- fit_inhibition(x, reference = "plain")
  expect_identical(unique(named$responses$reference), "plain")
  expect_identical(get_agent_arcs(named), "bc")
  unclear <- fit_inhibition(treated[treated$drug == "inhibitor", ], series = c("stimulus", "drug"))
  expect_null(unclear$responses)
  expect_match(unclear$notes, "`reference`", all = FALSE)
  expect_error(fit_inhibition(x, reference = "water"), "water")
  expect_error(learn_dynamics(x, reference = "plain"), "needs `targets`")
  expect_error(fit_inhibition(x, reference = "plain", method = "cenr"), "increment")
  expect_error(fit_inhibition(treated, reference = "inhibitor"), "as its control")
})
