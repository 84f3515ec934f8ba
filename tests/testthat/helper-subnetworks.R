quiet_shisma <- function(..., permutations = 39, seed = 1) {
  suppressMessages(shisma(..., permutations = permutations, seed = seed))
}

small_study <- function(..., genes = 120, cell_types = 2, effect = 3, seed = 1) {
  simulate_subnetworks(genes, ..., cell_types = cell_types, effect = effect, seed = seed)
}

# What follows is the method again, slowly and in plain R.

slow_word <- function(window, n_letters = length(window), alphabet = c("L", "M", "H")) {
  spread <- sqrt(mean((window - mean(window))^2))
  if (is.na(spread) || spread < 1e-12) {
    return(NA_character_)
  }
  levels <- colMeans(matrix((window - mean(window)) / spread, ncol = n_letters))
  cuts <- qnorm(seq_along(alphabet[-1]) / length(alphabet))
  paste(alphabet[1 + findInterval(levels + 1e-10, cuts)], collapse = "")
}

slow_words <- function(series) {
  unlist(lapply(2:4, function(width) {
    vapply(0:(length(series) - width), function(skip) slow_word(series[skip + 1:width]), "")
  }))
}

slow_walk <- function(edges, genes) {
  adjacent <- matrix(0, length(genes), length(genes), dimnames = list(genes, genes))
  adjacent[rbind(as.matrix(edges), as.matrix(edges[2:1]))] <- 1
  shared <- adjacent %*% adjacent
  weights <- adjacent * (shared / (outer(diag(shared), diag(shared), "+") - shared) + 0.01)
  steps <- t(t(weights) / colSums(weights))
  list(
    adjacent = adjacent, strength = colSums(weights),
    p = 0.1 * solve(diag(length(genes)) - 0.9 * steps)
  )
}

slow_neighbourhood <- function(walk, seed, size) {
  set <- seed
  worth <- walk$p[, seed] / walk$strength
  while (length(set) < size) {
    frontier <- setdiff(which(colSums(walk$adjacent[set, , drop = FALSE]) > 0), set)
    set <- c(set, frontier[worth[frontier] >= max(worth[frontier]) * (1 - 1e-5)][1])
  }
  set
}

slow_score <- function(observed, expected, trials) {
  term <- function(count, mean) ifelse(count == 0, 0, count * log(count / mean))
  ifelse(
    observed > expected, term(observed, expected) + term(trials - observed, trials - expected), 0
  )
}

# The scores of one set under each word, when all genes form one stratum.
slow_set_scores <- function(counts, set) {
  trials <- sum(counts$varying[set])
  slow_score(
    colSums(counts$holders[set, , drop = FALSE]),
    trials * colSums(counts$holders) / sum(counts$varying), trials
  )
}

# Shapley values by enumerating coalitions, in a tree that is grown by trying every split's Gini.
slow_shap <- function(holders, series) {
  impurity <- function(genes) sum(holders[genes]) * (1 - sum(holders[genes]) / sum(series[genes]))
  left <- seq_along(series)
  chain <- integer()
  while (length(left) > 1 && impurity(left) > 0) {
    after <- vapply(left, function(gene) impurity(gene) + impurity(setdiff(left, gene)), 0)
    chain <- c(chain, left[after < min(after) + 1e-9][1])
    left <- setdiff(left, chain)
  }
  predict <- function(gene, known, splits = chain, here = seq_along(series)) {
    if (length(splits) == 0) {
      return(sum(holders[here]) / sum(series[here]))
    }
    split <- splits[1]
    off <- if (split %in% known) gene == split else series[split] / sum(series[here])
    off * holders[split] / series[split] +
      (1 - off) * predict(gene, known, splits[-1], setdiff(here, split))
  }
  vapply(seq_along(series), function(feature) {
    others <- seq_along(series)[-feature]
    values <- vapply(seq_along(series), function(gene) {
      sum(vapply(seq_len(2^length(others)) - 1, function(bits) {
        known <- others[bitwAnd(bits, 2^(seq_along(others) - 1)) > 0]
        (predict(gene, c(known, feature)) - predict(gene, known)) /
          (length(series) * choose(length(others), length(known)))
      }, 0))
    }, 0)
    weighted.mean(pmax(values, 0), series)
  }, 0)
}
