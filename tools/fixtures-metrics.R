# Writes bnlearn's metrics for every pair of three-node DAGs and for random larger pairs. Run it
# from the package's root, with bnlearn installed. A graph is the digits of its adjacency matrix.

as_bn <- function(adjacency) {
  nodes <- letters[seq_len(nrow(adjacency))]
  dimnames(adjacency) <- list(nodes, nodes)
  bnlearn::`amat<-`(bnlearn::empty.graph(nodes), check.cycles = FALSE, value = adjacency)
}

metrics_row <- function(learned, truth) {
  a <- as_bn(learned)
  b <- as_bn(truth)
  data.frame(
    learned = paste(learned, collapse = ""), truth = paste(truth, collapse = ""),
    bnlearn::compare(b, a), shd = bnlearn::shd(a, b, cpdag = FALSE),
    shd_cpdag = bnlearn::shd(a, b), hamming = bnlearn::hamming(a, b)
  )
}

three_nodes <- lapply(0:63, function(code) {
  replace(matrix(0L, 3, 3), diag(3) == 0, as.integer(intToBits(code)[1:6]))
})
dags <- Filter(function(a) all(a %*% a %*% a == 0), three_nodes)
stopifnot(length(dags) == 25)
small <- Map(metrics_row, rep(dags, 25), rep(dags, each = 25))

# The second graph keeps most links of the first, under an order with two nodes exchanged.
random_pair <- function(count) {
  links <- matrix(runif(count^2) < runif(1, 0.15, 0.6), count)
  changed <- xor(links, runif(count^2) < 0.08)
  orient <- function(links, rank) {
    links <- links & upper.tri(links)
    1L * ((links | t(links)) & outer(rank, rank, "<"))
  }
  rank <- sample(count)
  exchanged <- sample(count, 2)
  metrics_row(orient(links, rank), orient(changed, replace(rank, exchanged, rank[rev(exchanged)])))
}
set.seed(1)
large <- lapply(rep(4:12, 12), random_pair)

utils::write.csv(
  do.call(rbind, c(small, large)), "tests/testthat/fixtures/metrics-bnlearn.csv",
  row.names = FALSE, quote = FALSE
)
