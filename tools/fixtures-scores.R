# Records bnlearn's K2 and BDeu term of each marker. Run it from the top folder, in an R with
# bnlearn.
source("tests/testthat/helper-learning.R")

problems <- data.frame(
  cells = c(40, 500, 3000, 30000), markers = c(5, 12, 9, 6), levels = c(3, 4, 7, 3)
)
scores <- data.frame(score = c("k2", "bdeu", "bdeu"), iss = c(1, 1, 12.5))
cases <- merge(merge(problems, scores), data.frame(targeted = c(FALSE, TRUE)))

# A target is scored on the cells in which it was left alone.
node_terms <- function(cells, markers, levels, score, iss, targeted) {
  problem <- scoring_problem(cells, markers, levels) # nolint: object_usage_linter.
  network <- bnlearn::empty.graph(names(problem$cells))
  bnlearn::amat(network) <- problem$dag
  type <- if (score == "k2") list(type = "k2") else list(type = "bde", iss = iss)
  terms <- vapply(names(problem$cells), function(node) {
    omitted <- if (targeted) problem$targets$condition[problem$targets$target == node]
    rows <- problem$cells[!problem$condition %in% omitted, ]
    do.call(bnlearn::score, c(list(network, rows, by.node = TRUE), type))[[node]]
  }, 0)
  paste(sprintf("%.15g", terms), collapse = " ")
}

cases$terms <- do.call(mapply, c(node_terms, cases))
cases$bnlearn <- format(packageVersion("bnlearn"))
write.csv(cases, "tests/testthat/fixtures/scores-bnlearn.csv", row.names = FALSE)
