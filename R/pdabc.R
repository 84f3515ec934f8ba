#' Learn a signalling network from single cells
#'
#' Learns which markers act on which from cells measured under one or more conditions, with
#' parallel bee colonies. Give raw values: the default needs no transform, cut points or tuning.
#' [pdabc_methods] describes the methods, what they assume and their limits, and [pdabc_designs] how
#' to give doses, replicates, contexts and bulk data.
#'
#' @section Which columns are learned:
#' Numeric columns are measurements, integers included. A table of factors, text or logicals is
#' discrete already, and a factor counts all its declared levels, seen or not. A label column beside
#' measurements must be given a role, because an ignored cell type or donor makes false links.
#'
#' A cell with a missing marker is kept. A cell with a missing condition, stratum or covariate is
#' left out, and the printed fit says how many were. Infinite values are refused, and so is a column
#' whose largest magnitude, unless 0, lies outside 1e-100 to 1e100.
#'
#' @param x The cells, one per row: a data frame, a dense or sparse matrix, a named list of them
#'   with one per condition, the result of [read_cells()], a `SummarizedExperiment` (markers in
#'   rows), a Seurat object, a `flowSet` or a `flowFrame`. See [cell_inputs].
#' @param condition A character vector of the columns with each cell's condition, such as
#'   `c("stimulus", "drug")`, or a vector with one label per cell. Labels with names are matched to
#'   the cells' names. `NULL` takes the conditions that `x` defines, and otherwise means one
#'   condition.
#' @param targets The interventions: a data frame, or the path of a table, with one row for each
#'   `condition` and `target`. The `effect` is `"inhibit"`, `"activate"` or `"perturb"` (direction
#'   unknown). A `target` of `NA`, `"none"` or `"-"` is one that was not measured; with no `effect`
#'   either, the row lists a control, as does a target such as `"non-targeting"` or `"NT"`. For
#'   genes, `"KO"`, `"knock-out"` and `"CRISPRi"` inhibit, and `"CRISPRa"` activates. An optional
#'   column `reference` names the condition's own control, for an inhibitor that was given on top
#'   of a stimulus. A discrete target has a lowest and a highest level only if it is an ordered
#'   factor; otherwise every effect on it counts as `"perturb"`. The optional columns `agent`
#'   (text) and `dose` (numeric) say which conditions share an agent, and at what dose. With the
#'   logical column `measured` set to `FALSE`, `target` names a protein that is not in the panel.
#' @param method `"consensus"` for a network with support for each link, `"published"` for the
#'   method as its authors describe it, or `"pooled"` for the one best-scoring graph.
#' @param score What the colonies judge a network by: `"k2"` or `"bdeu"` on levels, `"gaussian"`
#'   for linear effects, or `"auto"` to let the cells choose. Under `"published"`, that is K2.
#' @param markers A character vector of the columns to learn. `NULL` takes the stains: see
#'   [cell_channels()]. With it, labels that have no role are adjusted for: see [cell_inputs]. The
#'   other genes of a screen still have their responses tested: see [condition_effects()].
#' @param reference The name of the control condition, or a character vector with a label for each
#'   column of `condition`. `NULL` takes the one that `targets` lists with no target and no effect,
#'   or the cells at dose 0. Failing that it is guessed, from which untargeted condition lies
#'   nearest to the targeted ones or from a name such as `"unstim"`, and the fit says so. A result
#'   that would rest on a doubtful guess is refused.
#' @param strata A character vector of label columns, such as cell type, donor or plate, to adjust
#'   one network for.
#' @param covariates A character vector of numeric columns, such as cell size, to adjust for. The
#'   default method estimates size itself. For the other two, the word `"overall"` stands for each
#'   cell's mean level over all markers; it needs at least ten markers and a table score. Counts of
#'   200 genes or more are also adjusted for `"depth"`, unless this is `character()`. A targeted
#'   panel of fewer genes is not, since their total follows each of them; there the default method's
#'   estimate of size stands for depth.
#' @param by A character vector of label columns. Each group of cells gets a network of its own.
#' @param prior `NULL`, or the result of [network_prior()].
#' @param control The result of [colony_control()].
#' @param threads The number of threads, a whole number. It does not affect the result.
#' @param seed A whole number, or `NULL` to draw one from R's generator.
#' @param BPPARAM A \pkg{BiocParallel} back end that runs the groups of `by`, or without `by` the
#'   blocks of a delayed assay. `NULL` runs them in turn. It does not affect the result.
#' @param assay.type The name or number of the assay of a `SummarizedExperiment` or Seurat object.
#' @param donor The name of the column of biological replicates, such as donors or mice. It is
#'   adjusted for as a stratum is, and `strength` and the intervals then hold over donors.
#' @param keep_cells `TRUE` to keep up to 20,000 of the cells, with their labels, in `fit$cells`.
#'   Its `values` are a data frame, or a sparse matrix if 200 markers or more came as one. Either
#'   way, a fit and its exports name the conditions and the groups of `by`. [read_cells()] takes
#'   file names as conditions unless told otherwise: if these identify patients, give it `samples`.
#' @param sites A named list of character vectors, such as `list(RSK = c("pS380", "pT359"))`. The
#'   columns of each are averaged, by their ranks, into one marker that `targets` can name.
#' @param sample The name of the column of wells, tubes or guides, which replicate a condition.
#'   `NULL` takes the one that `x` defines or that is named so, and otherwise each combination of
#'   the other labels is a sample. With one row a sample, the data are bulk.
#' @param dose The name of the column of doses: numbers, or text such as `"10 nM"`. They are
#'   constant in a well for a drug, or vary from cell to cell for an expressed construct. `NULL`
#'   takes a column called `dose` or `concentration`, if there is one.
#' @param context A character vector of columns, such as time, cell line or cell type. Responses are
#'   estimated within each context, and the contexts share one network.
#' @return A [pdabc_network]; with `by`, a named list of them. A fit is safe to share if the
#'   names of its conditions, contexts and guides are: unless `keep_cells` is set, it holds no
#'   single cell and no label of a stratum, donor or well.
#' @seealso [condition_effects()], [check_agents()], [check_network()], [link_effects()],
#'   [predict.pdabc_fit()], [validate_network()] and [suggest_experiments()] for the questions that
#'   follow.
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' fit
#' compare_networks(fit, sachs_network)
#' @export
pdabc <- function(x, condition = NULL, targets = NULL,
                  method = c("consensus", "published", "pooled"),
                  score = c("auto", "k2", "bdeu", "gaussian"),
                  markers = NULL, reference = NULL, strata = NULL, covariates = NULL, by = NULL,
                  prior = NULL, control = colony_control(),
                  threads = getOption("pdabc.threads", 2L), seed = NULL,
                  BPPARAM = NULL, assay.type = NULL, # nolint: object_name_linter.
                  donor = NULL, keep_cells = FALSE, sites = NULL,
                  sample = NULL, dose = NULL, context = NULL) {
  study <- new_study(
    x, condition, targets, method, score, markers, reference, strata, covariates, by, prior,
    control, threads, assay.type, donor, keep_cells, sites, sample, dose, context,
    reading = list(backend = BPPARAM, may_defer = TRUE)
  )
  table <- study$table
  study$table <- NULL
  # A worker that fits a group reads its blocks itself.
  block_backend <- if (is.null(by)) BPPARAM
  fit_one <- function(cells, seed) {
    fit_network(study_cells(study, cells), study, seed, attr(cells, "assay"), block_backend)
  }
  if (is.null(by)) {
    return(fit_one(table, resolve_seed(seed)))
  }
  new_network_list(fit_groups(table, by, fit_one, seed, BPPARAM))
}

min_cells <- 10
min_bulk_samples <- 4
kept_cells <- 20000

check_minimum_size <- function(cells) {
  if (cells$n < min_cells && !(cells$is_bulk && cells$n >= min_bulk_samples)) {
    abort("{.arg x} has {cells$n} cell{?s} (rows), and a network needs at least {min_cells}.")
  }
}

# The responses also cover the other genes of `assay`, if there is one.
fit_network <- function(cells, study, seed, assay = NULL, backend = NULL) {
  check_minimum_size(cells)
  method <- study$method
  cells <- rebalance_depth(without_totals(load_subsample(cells, assay, backend), method))
  design <- build_design(cells, study$targets, study$reference, method == "consensus")
  all_cells <- label_treatments(cells, design)
  cells <- select_loaded_cells(all_cells)
  estimator <- choose_estimator(method, cells)
  scoring <- choose_scoring(cells, study)
  controls <- lapply(c(tables = FALSE, lines = TRUE), function(is_linear) {
    complete_control(study$control, estimator, is_linear, nlevels(cells$condition))
  })
  input <- core_input(cells, design, scoring$score)
  prior <- prior_among(study$prior, names(input$values))
  rules <- arc_rules(prior, names(input$values), study$control$max_parents)
  scoring$supported_parents <- supported_parents(cells, study, rules$required)
  responses <- estimate_all_responses(input, design, all_cells, assay, study$threads, backend)
  marker_levels <- average_levels(responses, design, input)
  input <- add_interventions(input, design, responses)
  if (method == "consensus") {
    input <- sort_input_levels(input)
  }
  # The SEM's size factor stands for such a depth, without linking the markers through their total.
  if (estimator == "sem" && isTRUE(cells$has_marker_depth)) {
    input$covariates$depth <- NULL
  }
  treatments <- design$treatments[responses$contrasts$treatment, ]
  job <- new_job("Learning the network", study$threads)
  found <- cpp_learn(estimator, input, scoring, rules, controls, seed, job)
  found <- shape_found(found, input, treatments$agent)
  found$intervened <- treatments$treatment[input$interventions$contrast]
  if (found$timed_out) {
    warning(time_limit_note(), call. = FALSE)
  }

  found$parent_limit <- if (is_crowded(found, scoring)) scoring$supported_parents
  score <- score_names[found$kind]
  settings <- c(
    list(estimator = estimator, score = score),
    list(reference = design$reference, reference_choice = design$choice),
    study$roles[c("condition", "strata", design_roles)],
    list(donor = study$roles$donor, sites = study$sites),
    list(covariates = names(cells$covariates)), controls[[1 + (score == "gaussian")]]
  )
  summary <- shape_summary(found$summary, input, study$keep_cells, levels(cells$condition))
  pairs <- with_effects(found$pairs, summary)
  summary$overall <- NULL
  if (!is.null(summary)) {
    summary$levels <- marker_levels
  }
  if (!input$summarizes) {
    summary <- one_table_summary(pairs)
  }
  new_network(
    names(cells$values), pairs, method, settings, seed,
    notes = fit_notes(cells, design, study, settings, found, pairs, summary, responses),
    targets = design$targets, design = design[stored_design_parts], responses = responses,
    prior = prior, trace = found$trace,
    score = if (method == "pooled") found$score, summary = summary, set_aside = found$set_aside,
    model = shape_model(found, input, pairs),
    cells = if (study$keep_cells) kept_sample(cells, seed),
    class = "pdabc_fit"
  )
}

# The estimator follows from the method and the types of the columns, never from their values.
choose_estimator <- function(method, cells) {
  if (method != "consensus") {
    method
  } else if (all(vapply(cells$values, is.factor, NA))) {
    "vote"
  } else {
    "sem"
  }
}

kept_sample <- function(cells, seed) {
  kept <- sample_cells(cells, kept_cells, seed)
  kept$values <- if (length(kept$values) >= min_genes && all(vapply(kept$values, is.list, NA))) {
    bind_sparse_columns(kept$values, kept$n)
  } else {
    list2DF(dense_columns(kept$values))
  }
  kept[intersect(c("n", "values", "covariates", "condition", "stratum", "donor"), names(kept))]
}

# The cells that a fit keeps, with some of its `markers` as dense columns.
kept_markers <- function(fit, markers) {
  kept <- fit[["cells"]]
  if (is_sparse_matrix(kept$values)) {
    columns <- matrix_columns(list(as_compressed(kept$values)), 2, list(markers = markers))
    kept$values <- dense_columns(as.list(columns))
  }
  kept
}
