learning_methods <- c("consensus", "published", "pooled")

# Calls `check(method, score)` for every method with every score.
for_each_learner <- function(check, methods = learning_methods) {
  for (method in methods) {
    for (score in c("k2", "bdeu", "gaussian")) check(method, score)
  }
}

arc_frame <- function(...) {
  ends <- matrix(unlist(strsplit(c(...), ">", fixed = TRUE)), 2)
  data.frame(from = ends[1, ], to = ends[2, ])
}

arcs_in <- function(fit) {
  arcs <- as.data.frame(fit)
  sort(paste0(arcs$from, ">", arcs$to, recycle0 = TRUE), method = "radix")
}

resolved_in <- function(fit) {
  arcs <- as.data.frame(fit)
  paste0(arcs$from, ">", arcs$to)[arcs$resolved]
}

links_in <- function(fit) {
  arcs <- as.data.frame(fit)
  links <- paste0(pmin(arcs$from, arcs$to), "-", pmax(arcs$from, arcs$to), recycle0 = TRUE)
  sort(unique(links), method = "radix")
}

notes_of <- function(fit) paste(fit$notes, collapse = " ")

# A DAG over m01, m02, ... whose causal order is not that of the names.
random_dag <- function(n_nodes, parents = 1.5) {
  dag <- upper.tri(diag(n_nodes)) * (stats::runif(n_nodes^2) < 2 * parents / (n_nodes - 1))
  shuffled <- sample.int(n_nodes)
  nodes <- sprintf("m%02d", seq_len(n_nodes))
  matrix(dag[shuffled, shuffled], n_nodes, dimnames = list(nodes, nodes))
}

linear_cells <- function(dag, n) {
  slopes <- dag * stats::runif(length(dag), 0.5, 1.2) * sample(c(-1, 1), length(dag), TRUE)
  as.data.frame(matrix(stats::rnorm(n * nrow(dag)), n) %*% solve(diag(nrow(dag)) - slopes))
}

# `levels` is recycled over the markers.
level_cells <- function(dag, n, levels = 3) {
  cut_ranks <- function(x, k) factor(ceiling(rank(x) * k / n), seq_len(k))
  list2DF(Map(cut_ranks, linear_cells(dag, n), rep_len(levels, nrow(dag))))
}

# The chain a, b, c, and d on its own.
chain_cells <- function(n = 1000, seed = 1) {
  set.seed(seed)
  a <- stats::rnorm(n)
  b <- a + stats::rnorm(n)
  data.frame(a, b, c = b + stats::rnorm(n), d = stats::rnorm(n))
}

# tools/fixtures-scores.R gives the same problem to bnlearn. The first marker is perturbed in the
# condition "one", and the first two in "two".
scoring_problem <- function(n_cells, n_markers, most_levels) {
  set.seed(n_cells + n_markers)
  dag <- random_dag(n_markers, parents = 2)
  list(
    dag = dag, cells = level_cells(dag, n_cells, 2:most_levels),
    condition = sample(c("none", "one", "two"), n_cells, replace = TRUE),
    targets = data.frame(
      condition = c("one", "two", "two"), target = c("m01", "m01", "m02"), effect = "perturb"
    )
  )
}

# One factor's K2 term, or with `iss` its BDeu term, given a list of factors.
slow_table_term <- function(child, parents, iss = NULL) {
  n_states <- prod(vapply(parents, function(x) nlevels(x) + anyNA(x), 0))
  r <- nlevels(child)
  a <- if (is.null(iss)) 1 else iss / (r * n_states)
  state <- do.call(paste, c(list(character(length(child))), unname(parents)))
  counts <- table(state, child)
  sum(lgamma(r * a) - lgamma(rowSums(counts) + r * a)) + sum(lgamma(counts + a) - lgamma(a))
}

slow_table_terms <- function(dag, cells, iss = NULL, given = list()) {
  vapply(colnames(dag), function(node) {
    slow_table_term(cells[[node]], c(cells[rownames(dag)[dag[, node] == 1]], given), iss)
  }, 0)
}

lm_term <- function(cells, node, parents, penalty = 2) {
  model <- stats::lm(stats::reformulate(c("1", parents), node), cells, tol = 1e-12)
  as.numeric(stats::logLik(model)) - penalty * length(parents) * log(nrow(cells)) / 2
}

lm_terms <- function(dag, cells, ...) {
  term <- function(node) lm_term(cells, node, rownames(dag)[dag[, node] == 1], ...)
  vapply(colnames(dag), term, 0)
}

is_dag <- function(adjacency) {
  paths <- adjacency
  for (step in seq_len(nrow(adjacency))) paths <- paths %*% adjacency
  all(paths == 0)
}

# Cells of a linear network with unit noise. `slopes` is named like c("a>b" = 0.8), and may have
# loops. `pushes` names, for each condition beside "rest", the marker that it inhibits: a drug
# lowers that marker's activity by 3, and its measured level too unless it `hides`.
planted_cells <- function(slopes, n = 1000, pushes = character(), hides = FALSE,
                          markers = sort(unique(unlist(arc_frame(names(slopes)))))) {
  weights <- matrix(0, length(markers), length(markers), dimnames = list(markers, markers))
  weights[as.matrix(arc_frame(names(slopes)))] <- slopes
  effects <- solve(diag(length(markers)) - weights)
  pushes <- c(rest = "", pushes)
  do.call(rbind, unname(Map(function(condition, target) {
    push <- rep(-3 * (markers == target), each = n)
    activity <- (matrix(stats::rnorm(n * length(markers)), n) + push) %*% effects
    data.frame(condition, activity - hides * push)
  }, names(pushes), pushes)))
}

inhibitors <- function(pushes) {
  data.frame(condition = names(pushes), target = unname(pushes), effect = "inhibit")
}

with_markers <- function(cells, change) {
  cells[-1] <- lapply(cells[-1], change)
  cells
}
