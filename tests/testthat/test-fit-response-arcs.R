# Three wells of each condition. `shifts` has one row per condition, and one column per marker.
simulate_wells <- function(shifts, slopes = matrix(0, ncol(shifts), ncol(shifts))) {
  condition <- rep(rownames(shifts), each = 600)
  inputs <- shifts[condition, ] + rnorm(length(condition) * ncol(shifts))
  values <- inputs %*% solve(diag(ncol(shifts)) - slopes)
  dimnames(values) <- list(NULL, colnames(shifts))
  data.frame(condition, well = paste(condition, 1:3), values)
}

learn_wells <- function(cells, condition, target) {
  targets <- data.frame(condition, target, effect = "inhibit")
  pdabc(cells, "condition", targets, sample = "well", seed = 1)
}

test_that("a dual inhibitor's response is resolved only if another agent excludes one target", {
  shifts <- rbind(control = c(a = 0, b = 0, c = 0, d = 0), dual = c(-2, -2, 0, -2))
  for (seed in 1:4) {
    set.seed(seed)
    fit <- learn_wells(simulate_wells(shifts), "dual", c("a", "b"))
    expect_true(all(c("a>d", "b>d") %in% arcs_in(fit)))
    expect_false(any(c("a>d", "b>d") %in% resolved_in(fit)))
  }
  is_attributed <- vapply(1:5, function(seed) {
    set.seed(seed)
    cells <- simulate_wells(rbind(shifts, selective = c(-2, 0, 0, 0)))
    fit <- learn_wells(cells, c("dual", "dual", "selective"), c("a", "b", "a"))
    identical(intersect(resolved_in(fit), c("a>d", "b>d")), "b>d")
  }, NA)
  expect_gte(sum(is_attributed), 4)
})

test_that("an inactive agent of a mediator does not create an arc past it", {
  shifts <- rbind(control = c(a = 0, b = 0, c = 0), active = c(-3, 0, 0), inactive = 0)
  slopes <- rbind(c(0, 0.8, 0), c(0, 0, 0.8), 0)
  has_bypass <- vapply(1:6, function(seed) {
    set.seed(seed)
    fit <- learn_wells(simulate_wells(shifts, slopes), c("active", "inactive"), c("a", "b"))
    expect_true(all(c("a-b", "b-c") %in% links_in(fit)))
    "a-c" %in% links_in(fit)
  }, NA)
  expect_lte(sum(has_bypass), 1)
})
