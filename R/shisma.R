#' Find subnetworks that share a course over time in one cell type
#'
#' Searches a protein interaction network for small connected sets of genes whose expression shares
#' a course over time, in each cell type of a single-cell study of several patients. The method
#' builds on SHISMA (Collesei, Palmerini, Vigolo and Spinnato), with a test that accounts for the
#' search.
#'
#' @section Method:
#' 1. Cells are averaged per gene, patient, cell type and time; see [pseudobulk_series()].
#' 2. Each gene's series are centred and scaled, and lose the course that its degree and level
#'    predict, as fitted on the genes that it does not interact with.
#' 3. Each window of each series also becomes a word such as `LHL`; see [shisma_control()]. For each
#'    gene and word, the patients who hold the word anywhere in their series are counted. A gene is
#'    expected to hold a word about as often as its stratum of like level and degree does.
#' 4. Candidate sets come from a random walk with restart probability 0.1, on edges weighted by the
#'    Jaccard index of their ends' neighbours. With `search = "neighbourhood"`, each gene grows a
#'    set by adding the adjacent gene that its walk visits most for its weight, and the set is
#'    tested at the two size bounds and at those of 3, 4, 6, 8, 11, 15, 21, 30, 42, 60, 85, 120 and
#'    170 between them. `"sweep"` is the published search: per word it diffuses the genes' scores,
#'    and takes the components above six percentiles of the edges' scores. It is slower and finds
#'    less.
#' 5. A set's `score` depends on `statistic`.
#'    * `"course"` sums the series over the set's genes and the patients, and takes the sum of
#'      squares over time, per gene. It is high if the genes change at the same times in the same
#'      sense, and more so if the changes are large; each gene's weight is bounded, so that one
#'      alone cannot carry a set. The set is named after the word that it holds most in excess.
#'    * `"words"` is the binomial log likelihood ratio of a word's observed to its expected count.
#'      It ignores the size and time of a change, which costs much power but suits patients who
#'      respond at different times. One module can surface under several words; such rows share a
#'      `module`.
#' 6. Each set is tested, as described below. Of overlapping sets, the best stays.
#' 7. A significant set is refined to the connected genes that follow its mean course at least half
#'    as strongly as its typical member does, or two thirds as strongly if most of their links lead
#'    elsewhere. A gene joins only if the set holds a quarter of its neighbours that follow the
#'    course, which helps to keep apart two modules with one course.
#' 8. A set is specific if its genes are more highly expressed in its cell type than in the others.
#'    This compares levels, not shapes. It needs three values on each side, and is `NA` otherwise.
#'
#' @section The test:
#' A set must stand out against three nulls. Each compares it with the best of all sets, words and
#' cell types in each draw, so each p-value is already family-wise. Cell types are pooled after
#' dividing by a typical value of their own null. `p_adjusted` is the largest of the three, and is
#' valid if any one of the nulls holds.
#'
#' | Column | Each draw | Allows for |
#' |---|---|---|
#' | `p_gene` | shuffles genes within strata | trends and autocorrelation common to a stratum |
#' | `p_time` | shuffles each patient's times, alike for all genes | any correlation between genes |
#' | `p_patient` | rotates the patients | both at once |
#'
#' The genes of a strong module stay alike when times are shuffled, and would hide weaker modules.
#' So `p_time` steps down, after Westfall and Young: a set is compared only with the neighbourhoods
#' of seeds that were not observed to score higher. A sweep cannot do this.
#'
#' The third asks whether the patients agree on the set's course. `agreement` is the share of the
#' variation in the set's summed series that lies along the
#' mean of the patients, and each draw replaces that mean by a random direction. This is exact for
#' independent patients with like Gaussian noise, and approximate otherwise. A swept set takes the
#' agreement of the best neighbourhood that overlaps it by half.
#'
#' With `error_rate = "fdr"`, the bar is lowered as more modules pass it, as by Benjamini and
#' Hochberg, so that about a share `alpha` of the reported modules may be false. A family-wise
#' p-value `p` is taken to stand for `-log(1 - p)` false modules, and none above 0.5 is reported.
#'
#' The published test is not offered. It treats the sets that it selected as fixed and corrects
#' within each word alone, so it finds significant sets in pure noise.
#'
#' @section Two groups of patients:
#' With `group`, the search is for sets whose course differs between the groups. A gene is then
#' expected to hold a word as often as it does in all patients. `p_group`, from
#' shuffling the patients' groups, takes the place of `p_time` and `p_patient`. At the level 0.05
#' this needs seven patients or more, such as three and four. If the groups differ in all genes, as
#' they do when they coincide with batches, only `p_gene` guards against that, and it does not allow
#' for correlated genes.
#'
#' @section Limits:
#' * The error rate concerns data without any subnetwork, and the set that was tested
#'   (`tested_genes`). It is no promise about each gene.
#' * A very strong subnetwork raises the gene null of its cell type, and can hide a weak one there.
#' * Adjacent modules with the same course can be reported as one.
#' * A cell type needs three patients with three times each. Others are skipped with a message.
#' * The network may have 60,000 measured genes and 3 million edges among them. The walk takes
#'   time in proportion to genes times edges, and no gene-by-gene matrix is kept.
#'
#' @inheritParams pseudobulk_series
#' @param x A SingleCellExperiment, a matrix of genes by cells, a long or wide table or its file, or
#'   the result of [pseudobulk_series()], which describes each form.
#' @param network A table of edges or its file, a STRING download, or an igraph; see
#'   [read_interactions()].
#' @param target Optional character vector: the cell types to search. The default is all.
#' @param min_size,max_size The bounds on a subnetwork's number of genes, from 2 to 200.
#' @param alpha The error rate, over all sets, words and cell types.
#' @param permutations The draws from each null, up to 100,000. No p-value can be below
#'   `1 / (permutations + 1)`.
#' @param search `"neighbourhood"` or `"sweep"`; see Method.
#' @param score What the sweep diffuses. `"count"` is the patients who hold the word. `"shap"` is
#'   the published score: a gene's mean positive SHAP value in a decision tree of depth 20 that
#'   predicts the word from the gene.
#' @param specificity `TRUE` leaves out of tables, plots and files the sets that are not specific.
#'   The call then says so, `print()` lists them apart, and `as.data.frame(x, all = TRUE)` has them.
#' @param control Further settings, from [shisma_control()].
#' @param seed One whole number, or `NULL` to draw it from R's generator. A seed gives the same
#'   result with any number of threads.
#' @param statistic `"course"` or `"words"`; see Method. `"auto"` is `"course"`, except for the
#'   sweep.
#' @param error_rate What `alpha` bounds: `"family"`, the chance of any false module, or `"fdr"`,
#'   their share among those reported.
#' @return An object of class [pdabc_subnetworks].
#' @seealso [plot.pdabc_subnetworks()], [enrich_subnetworks()], [simulate_subnetworks()],
#'   `vignette("subnetworks")`
#' @examples
#' study <- simulate_subnetworks(seed = 1)
#' fit <- shisma(study$data, study$network, permutations = 199, seed = 1)
#' fit
#' study$modules$genes
#' @export
shisma <- function(x, network, patient = "patient", cell_type = "cell_type", time = "time",
                   group = NULL, target = NULL, cells = NULL,
                   assay.type = NULL, # nolint: object_name_linter.
                   min_size = 3, max_size = 30, alpha = 0.05, permutations = 999,
                   search = c("neighbourhood", "sweep"), score = c("count", "shap"),
                   specificity = TRUE, control = shisma_control(),
                   threads = getOption("pdabc.threads", 2L), seed = NULL,
                   statistic = c("auto", "course", "words"), error_rate = c("family", "fdr")) {
  settings <- c(
    shisma_settings(min_size, max_size, alpha, permutations, search, score, statistic),
    error_rate = check_choice(error_rate, "error_rate"),
    specificity = check_flag(specificity, "specificity"), check_shisma_control(control)
  )
  seed <- resolve_seed(seed)
  edges <- read_interactions(network)
  series <- pseudobulk_series(x, patient, cell_type, time, group, cells, assay.type, threads)
  settings["log_base"] <- list(settings$log_base %||% series[["log_base"]])
  vocabulary <- word_vocabulary(series$times, settings)
  network <- match_network(edges, rownames(series$values), settings$min_size)
  study <- subnetwork_study(series, network, vocabulary, target, settings, threads)

  maxima <- cpp_null_maxima(study, settings$permutations, seed, new_job("Permuting", threads))
  nulls <- pool_nulls(maxima, names(study$cell_types), by_group = !is.null(series$groups))
  job <- new_job("Choosing subnetworks", threads)
  sets_above <- function(scores, agreements, refine, most = .Machine$integer.max) {
    sets <- cpp_select_subnetworks(study, scores, agreements, settings$overlap, refine, most, job)
    subnetwork_table(sets, study, nulls, levels(series$groups))
  }
  table <- significant_sets(sets_above, nulls, settings)
  misses <- nearest_misses(sets_above, nulls, table, settings)
  table <- cbind(
    table, subnetwork_changes(table, series), subnetwork_specificity(table, series$values, settings)
  )
  fit <- new_subnetworks(table, misses, series, study, nulls, settings, seed)
  held_back <- held_back_note(fit)
  if (!is.null(held_back)) inform("{held_back}")
  fit
}

shisma_settings <- function(min_size, max_size, alpha, permutations, search, score, statistic) {
  min_size <- check_count(min_size, "min_size", 2, 200)
  settings <- list(
    min_size = min_size, max_size = check_count(max_size, "max_size", min_size, 200),
    alpha = check_number(alpha, "alpha", 1e-5, 1),
    permutations = check_count(permutations, "permutations", 1, 100000L),
    search = check_choice(search, "search", c("neighbourhood", "sweep")),
    score = check_choice(score, "score", c("count", "shap"))
  )
  if (allowed_exceedances(permutations, alpha) < 0) {
    abort(
      "{permutations} permutation{?s} {?is/are} too few for any p-value to reach {alpha}.",
      "Set {.arg permutations} to {as.integer(ceiling(1 / alpha - 1e-9)) - 1L} or more."
    )
  }
  if (settings$score == "shap" && settings$search != "sweep") {
    abort("{.code score = \"shap\"} guides the sweep alone. Add {.code search = \"sweep\"}.")
  }
  statistic <- check_choice(statistic, "statistic", c("auto", "course", "words"))
  if (statistic == "course" && settings$search == "sweep") {
    abort("The sweep looks for words, so it cannot take {.code statistic = \"course\"}.")
  }
  words <- statistic == "words" || settings$search == "sweep"
  c(settings, statistic = if (words) "words" else "course")
}
