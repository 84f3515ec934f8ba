# A linear network with feedback, and an inhibitor of each marker but e that spares its level.
loop_slopes <- c("a>b" = 0.8, "b>c" = 0.8, "c>d" = 0.8, "d>b" = -0.6, "c>e" = 0.7)
loop_drugs <- c(ia = "a", ib = "b", ic = "c", id = "d")

simulate_loop_cells <- function(seed = 1) {
  withr::with_seed(seed, planted_cells(loop_slopes, 600, loop_drugs, hides = TRUE))
}

# Cells of two pathways, a > b > c and x > y, whose arcs saturate as tanh does. `changes` is a named
# vector that is added to those markers.
simulate_pathway_cells <- function(changes = c(), cell_count = 300) {
  draw <- function(name, parent = 0) {
    2 * tanh(parent / 2) + stats::rnorm(cell_count, sd = 0.8) + sum(changes[names(changes) == name])
  }
  a <- draw("a")
  b <- draw("b", a)
  x <- draw("x")
  data.frame(a, b, c = draw("c", b), x, y = draw("y", x))
}

# A study of `treatments`, a named list of such changes, beside a control.
simulate_pathway_study <- function(treatments, seed = 1) {
  treatments <- c(list(control = c()), treatments)
  withr::with_seed(seed, do.call(rbind, unname(Map(function(condition, changes) {
    cbind(condition, simulate_pathway_cells(changes))
  }, names(treatments), treatments))))
}

pathway_drugs <- list(A = c(a = -3), B = c(b = -3), X = c(x = -3))
pathway_pairs <- list(`A+B` = c(a = -3, b = -3), `B+X` = c(b = -3, x = -3))
pathway_targets <- inhibitors(c(A = "a", B = "b", X = "x"))

# The drug A at `doses`, with an EC50 of 1, in cell lines that scale its effect by `gains`.
simulate_dose_study <- function(doses = 10^(-2:2), gains = c(one = 1), seed = 1) {
  grid <- expand.grid(dose = c(0, doses), line = names(gains), stringsAsFactors = FALSE)
  withr::with_seed(seed, do.call(rbind, Map(function(dose, line) {
    cells <- simulate_pathway_cells(c(a = -2 * gains[[line]] * dose / (dose + 1)))
    cbind(condition = if (dose > 0) "A" else "control", dose, line, cells)
  }, grid$dose, grid$line)))
}

fit_dose_study <- function(cells, fun = pdabc, ...) {
  fun(cells, "condition", pathway_targets[1, ], dose = "dose", context = "line", seed = 1, ...)
}

compute_rmse <- function(predicted, measured) sqrt(mean((predicted - measured)^2))
