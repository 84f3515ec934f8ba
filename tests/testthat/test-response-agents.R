test_that("each agent is reported as active, inactive or off-target", {
  withr::local_seed(1)
  clean <- c(0, -2, -2, -1.5, 0, 0)
  shifts <- rbind(DMSO = 0, clean = clean, dirty = clean + c(0, 0, 0, 0, 2, 0), inert = 0)
  colnames(shifts) <- letters[1:6]
  targets <- data.frame(condition = rownames(shifts)[-1], target = c("a", "a", "f"))
  cells <- simulate_wells(shifts, well_sd = 0.05)
  agents <- check_agents(fit_responses(cells, targets = cbind(targets, effect = "inhibit")))
  expect_identical(agents$agent, c("clean", "dirty", "inert"))
  expect_identical(agents$target, targets$target)
  expect_identical(agents$off_target, c("", "e", ""))
  expect_true(all(agents$response_count >= c(3, 4, 0) & agents$response_count <= c(4, 5, 1)))
  expect_identical(agents$is_active, agents$response_count > 0)
})

test_that("an agent's EC50 is that of a marker that responds", {
  withr::local_seed(1)
  agents <- check_agents(fit_responses(simulate_titration(2, well_sd = 0.05)))
  expect_identical(agents$ec50_marker, "m01")
  expect_lt(abs(log2(agents$ec50 / 2)), 1)
  expect_lte(agents$min_active_dose, 1)
})

test_that("a guide that disagrees with its siblings is named", {
  withr::local_seed(1)
  shifts <- rbind(NT = 0, a = c(a = -2, b = -2, c = 0), b = c(0, -2, 0))
  cells <- simulate_wells(shifts, 4, well_sd = 0.05)
  cells$guide <- sub("well_", "g", cells$well)
  cells[cells$guide == "g6", c("a", "b")] <- cells[cells$guide == "g6", c("a", "b")] * exp(2)
  fit <- fit_responses(cells[names(cells) != "well"])
  expect_identical(check_agents(fit)$discordant, c("g6", ""))
})
