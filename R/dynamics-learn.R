#' Learn a network from time courses
#'
#' Finds which nodes help to predict the later course of which others. Time orders cause and effect,
#' so the network may hold feedback loops. Arcs are putative: an unmeasured common cause can make
#' one.
#'
#' What supports a network is the number of **distinct trajectories**: different stimuli, doses,
#' inhibitors or starting states. About ten series work well. One short series does not, however
#' many cells or replicates stand behind it; the fit then calls no arc, and warns. Where single
#' cells were measured, `snapshots = TRUE` draws on the variation between them instead.
#'
#' @section Methods:
#' `"increment"`, the default, relates each node's change over a step to the levels of the others.
#' An arc's score is a mean of four, on one scale, and needs no tuning:
#' * its mean absolute standardised coefficient along 20 penalties of an elastic net, which leaves
#'   the node's own level unpenalised;
#' * its likelihood ratio against its rivals: the node's own past, and up to six other causes;
#' * its share of the variance in two forests of 250 extremely randomised trees, which also see
#'   thresholds and joint effects. One explains the node's change, and the other its level.
#'
#' The first two weigh 0.3 each and the forests 0.2. Three things are added to that.
#' * Uneven steps. A node covers `1 - exp(-duration / tau)` of the way to its goal in a step, with
#'   noise of proportional variance. One `tau` is chosen by likelihood.
#' * Offsets. With 3 to 200 series, the net lets a node sit higher or lower throughout one series,
#'   at the price of a penalty, so that an unmeasured treatment need not be explained by arcs.
#' * Hubs. If some causes have clearly more effects than chance gives, their arcs move up the
#'   ranking. The q-values do not use this credit, so they need not fall in step with the scores.
#'
#' `"dbn"` is a dynamic Bayesian network: [pdabc()]'s colonies vote on the nodes before and after
#' each step, with arcs only from before to after, and with steps evened out as above. An arc's
#' strength is its share of the colonies' votes. Its score adds its standardised coefficient in a
#' refit of the chosen arcs, which tells apart those that have every vote. The Gaussian score is the
#' default: the table scores can follow effects that are not linear, but need many more steps.
#'
#' `"cgp"` and `"cenr"` follow Ruan, Wuelfing and Murphy (2017). Both are autoregressions on `lags`
#' earlier times that treat all steps as equal, and give a node no direct term for its own past.
#' * The causal graph process (Mei and Moura 2017) makes the matrix of lag `i` a polynomial of
#'   degree `i` in one sparse adjacency matrix `A`, and scores `|A|`. `lambda1` penalises `A`,
#'   `lambda2` the polynomials' coefficients, and `lambda3` matrices that do not commute. It takes
#'   at most 500 accelerated cycles over the lags, and the fit says if that left it short of
#'   convergence.
#' * The constrained elastic net first tests each pair for Granger causality, with Holm's
#'   correction. A significant pair's coefficient is bounded away from zero, at the lag and with the
#'   sign of its largest cross-correlation. The loss is half the mean squared error, plus `lambda1`
#'   times the absolute and `lambda2` times the squared coefficients. The score is the largest
#'   absolute coefficient over lags.
#'
#' @section Validation:
#' The penalty of the forecasting model is the one with the least one-step error on held-out data.
#' The error (NRMSE) is the root of a protein's squared errors over its squared observations,
#' averaged over proteins. It always stands beside that of persistence, which forecasts no change.
#' The least of several errors is slightly optimistic; [test_perturbation()] judges new series.
#' * `"series"` holds out whole series, in up to five folds.
#' * `"forward"` refits on the past for each time in the second half, in up to ten blocks.
#' * `"cells"` is the paper's five folds of cells. All folds share one trajectory, so a model
#'   without any true arc does well. Use it only to reproduce the paper.
#'
#' @section Which arcs are called:
#' An arc must pass three tests, and its q-value is the largest of theirs.
#' 1. **Chance.** The courses are paired at random, protein by protein, and fitted again. From three
#'    series on, series are swapped, which keeps any trend that all share; those with other times
#'    swap their departures from the mean course. Up to five series with over 30 times in all, and
#'    15 in each, are also shifted in time, except for nodes that drift. The pooled scores of these
#'    fits give p-values, which are adjusted as by Benjamini and Hochberg. `"increment"` tests the
#'    sum of its net and its forests.
#' 2. **Rivals.** A node that merely moves with a true cause also beats chance. So the cause's
#'    level, or its square, must still count beside the node's other causes, with Bonferroni's
#'    adjustment over all arcs. It must also count, at half the rate and with errors that allow for
#'    dependence within a series, beside the two nodes and the two declared agents most like it. An
#'    effect that those rivals shrink is discounted further, since noisy readings of them remove
#'    only part of what they should.
#' 3. **Precedence.** Genes act through proteins, and kinases through active forms, which may be
#'    unmeasured. Two targets of such a form both lag behind it, so one's change is predicted best
#'    by later readings of the other. The cause's level in mid-step, or a moving average of its
#'    past, must therefore predict better than its future does, and add significantly to it.
#'
#' If nothing is called, the printed fit says which test failed and what came nearest. A node can
#' still be called in place of an unmeasured or very noisy one that it follows closely, and one
#' region of a protein in place of another: for images, `protein_pairs` is the surer result.
#'
#' @section Inhibitors and other agents:
#' With `targets`, a targeted node's own equation is not fitted in those series. If an inhibited
#' node reads no lower than elsewhere, as under many kinase inhibitors, it acts on others as at its
#' lowest. `"increment"` also uses each agent's responses.
#' * They come from the test of [pdabc()]. Each series' mean over time is one sample, and labels
#'   that treated and untreated series share, such as the stimulus, are blocks. A response that
#'   cancels out over time is therefore missed.
#' * If an agent targets or moves a cause, its arcs into nodes that responded move up the ranking,
#'   and those into other nodes move down.
#' * An arc from a target to a node that responded is called, with its `agent`, unless another
#'   node's response could carry the effect. That is tested on the differences from the control
#'   at each time. Where several responses keep in step, none is called direct; `responses` lists
#'   them all.
#'
#' @section Snapshots:
#' Cytometry and sequencing destroy the cell, so each time has other cells. With `snapshots = TRUE`,
#' rows are cells: at least 10 at each of three or more times.
#' * A link is called by the partial correlation of its nodes among the cells of one sample, in
#'   normal scores, so no transform is needed. It is tested against what noisy readings of a third
#'   node, or brightness that all markers share, could leave.
#' * The cause is the node whose mean moves first. An inhibitor that rises after its target is the
#'   cause only if the target's mean then falls significantly. A link is `resolved` if the lead is
#'   clear against the variation between cells and between series. The course should start before
#'   the stimulus, and a slow reporter of an early event will seem to come late.
#' * An arc's `score` adds the evidence of the partial correlation to that of a lagged regression of
#'   the means. It is weighted by the lead, and reduced if the effect has stronger causes. A link's
#'   `strength` grows with the sum of its two scores, and `direction` is each one's share.
#' * A numeric column that is constant over each sample's rows is a label. A dose that varies
#'   from cell to cell is adjusted for: see `dose`.
#' * Labels that last over several times tell series apart. Others, such as the `condition` that
#'   [read_cells()] makes of a file's name, mark samples.
#'
#' Forecasts, plots and critical times are those of the cells' means. The fit keeps no single cell.
#'
#' @section Reading the input:
#' * Times are numbers, dates, or text such as `"30s"`, `"5min"`, `"4hr"`, `"1h30min"` or `"day 2"`.
#'   Text is converted to the smallest unit that occurs. `"day -2"` is negative; `"day-2"` is too,
#'   unless every label has that hyphen.
#' * A numeric column is no node if it describes the design: a dose, whatever its name, tells series
#'   apart, and a column that is constant in each series or restates the time is set aside. If
#'   `nodes` names such a column, it can be a cause but never an effect. So can a dose that
#'   follows its own course in each series.
#' * Live-cell tracks in long form are separate series. Their field and track numbers are known by
#'   names such as `fov` and `track_id`, or because they leave no time repeated. Beside such names,
#'   frame numbers, timestamps and positions are set aside.
#' * Series labels that differ only in letter case or spaces are refused.
#' * In a MIDAS table, `DV:` columns are the nodes, `DA:` columns their times, and each combination
#'   of `TR:` columns a series. Name a treatment without its prefix in `targets`.
#' * dynGENIE3's `time_points` serve as times, in a column or in a row.
#' * A row with a blank series label at the first time is a baseline, shared by all series that its
#'   other labels match.
#' * A missing frame makes a longer step. A missing reading takes the steps before and after it out
#'   of that node's own equation; as a cause, the node keeps its last reading.
#' * Regions of one protein add up to a constant, so arcs between them are not reported.
#'
#' @section Limits:
#' Up to 1,000 nodes for `"increment"`, 500 for `"cenr"`, and 200 for `"cgp"` and `"dbn"`; up to 10
#' million readings. A fit needs a series of `lags + 2` times and four steps in all, and `"dbn"` ten
#' steps. Forecasts are linear, and reach one step ahead.
#'
#' @param x A wide table with one row per series and time and a numeric column per node: a data
#'   frame, a matrix or the path of a file. Or the result of [find_regions()]. Or a node-by-time
#'   matrix with times as its column names, or a list of such matrices, tables or files, one per
#'   series. With `snapshots`, cells in any form of [cell_inputs], such as [read_cells()] gives.
#' @param time The name of the column of times.
#' @param series The names of the columns that tell series apart, or `NULL` for every column of
#'   labels, including one named `series`.
#' @param method `"increment"`, `"dbn"`, `"cgp"` or `"cenr"`.
#' @param nodes A character vector of the nodes to use, or `NULL` for all numeric columns.
#' @param replicates Whether rows of one series and time are replicates to average: `TRUE`, `FALSE`
#'   or the name of the column that numbers them. `NULL` uses a column named `replicate`; without
#'   one, it averages if series are labelled, most times are repeated and no row is a copy. Other
#'   repeats are an error. Replicates that were each followed over time may be `series` instead.
#' @param targets A table of `condition`, `target` and `effect`, as in [pdabc()]. A condition is a
#'   value of one of the `series` columns, or all of a series' values joined by `/`.
#' @param prior A [network_prior()] over nodes or proteins. Required arcs are unpenalised and always
#'   called, and weights scale the penalties.
#' @param validation `"series"`, `"forward"`, `"cells"` or `"none"`. `"auto"` holds out series if
#'   there are several, and otherwise goes forward in time.
#' @param fdr The false discovery rate at which arcs are called, from 0.001 to 0.5.
#' @param permutations The number of shuffled refits. `NULL` means 20 to 100, more for small data,
#'   and at least `2 / fdr`; but none for the paper's preset. With none there is no error rate:
#'   `"increment"` only ranks arcs,
#'   `"dbn"` calls the colonies' choice, and `"cgp"` and `"cenr"` call every non-zero coefficient.
#' @param penalties A named list of numeric vectors to choose among, in place of the method's own:
#'   `lambda` for `"increment"`, and `lambda1`, `lambda2` and `lambda3` as described above.
#' @param preset For `"cgp"` and `"cenr"`. `"standard"` centres and scales the nodes. `"paper"` fits
#'   raw values without an intercept, and validates over cells if `x` has them.
#' @param lags For `"cgp"` and `"cenr"`: the number of earlier times, from 1 to 5.
#' @param granger_alpha,granger_bound For `"cenr"`: the level of the Granger tests (0 for no
#'   bounds), and the least size of a significant pair's coefficient. Give up to ten numbers in each
#'   to have them chosen by `validation`, with the penalties.
#' @param score,control For `"dbn"`, as in [pdabc()]. The score is `"gaussian"`, `"k2"` or `"bdeu"`.
#' @param cell_resamples For the result of [find_regions()]: a number of bootstrap samples of the
#'   cells. They add the column `measurement_stability`, the share of samples in which an arc is
#'   among the strongest (as many as were called, and at least one per node). It reflects the noise
#'   of the images only: a false arc can be perfectly stable.
#' @param threads The number of threads. It does not change the result.
#' @param seed A whole number, or `NULL` to draw one from R's generator.
#' @param snapshots `TRUE` if rows are single cells, with other cells at each time. `replicates` and
#'   `permutations` then play no part, and `method` and `targets` must be left out.
#' @param reference The label of the control series, as in [pdabc()]. It needs `targets` and
#'   the method `"increment"`. `NULL` takes the only label without a target, or a name such as
#'   `"DMSO"`.
#' @param dose A character vector of the numeric columns that hold doses, which are never effects.
#'   `NULL` finds them by name. For snapshots, that includes a fluorescent protein such as `GFP`
#'   beside a column named `construct`, `plasmid`, `vector` or `transfection`; `character()` keeps
#'   it as an ordinary node.
#' @return A network of class `pdabc_dynamics`, which prints, plots, converts and compares as the
#'   result of [pdabc()] does. Except for snapshots, each direction of a pair has its own
#'   `strength`, so `direction` is 1. `as.data.frame()` adds these columns:
#'   * `score`, of which `strength` is `score / (score + 0.1)`, except under `"dbn"` and for
#'     snapshots.
#'   * `lag` and `q`.
#'   * `agent`, if responses were estimated: the agent whose response called the arc, or `NA`.
#'   * `critical_time`: where the cause's last `lags + 1` readings (at least 3) best match the
#'     effect's next ones in the sense of the arc's sign, by correlation, averaged over series.
#'   * `critical_lower` and `critical_upper`: the first and last time whose match is within two
#'     standard errors of the best. With one series that is nearly the whole course.
#'   * `cause_trend` and `effect_trend`: the mean slopes in those two windows.
#'
#'   The list also holds `validation`, with a row per candidate penalty; `coefficients`, a cause by
#'   effect by lag array in the data's units, with `intercept`, for a step of median length;
#'   `converged`; `granger`, the tests of `"cenr"`; `polynomial`, the `coefficient` of each `power`
#'   of `A` at each `lag` under `"cgp"`; `protein_pairs`, the best score and q-value between each
#'   two proteins if nodes are regions; and `responses`, with a row per `agent`, `reference` and
#'   `node`: the `shift` in standard deviations between series, its `standard_error` and
#'   `p_adjusted`.
#' @seealso [plot_dynamics()], [predict.pdabc_dynamics()], [evaluate_ranking()] and
#'   `vignette("time-courses")`.
#' @examples
#' truth <- simulate_maps(proteins = 5, seed = 1)
#' fit <- learn_dynamics(truth$courses, series = "series", seed = 1)
#' fit
#' evaluate_ranking(fit, truth$network)
#' @export
learn_dynamics <- function(x, time = "time", series = NULL,
                           method = c("increment", "dbn", "cgp", "cenr"),
                           nodes = NULL, replicates = NULL, targets = NULL, prior = NULL,
                           validation = c("auto", "series", "forward", "cells", "none"),
                           fdr = 0.1, permutations = NULL, penalties = NULL,
                           preset = c("standard", "paper"), lags = 2,
                           granger_alpha = 0.05, granger_bound = 0.1,
                           score = c("gaussian", "k2", "bdeu"), control = colony_control(),
                           cell_resamples = 0,
                           threads = getOption("pdabc.threads", 2L), seed = NULL,
                           snapshots = FALSE, reference = NULL, dose = NULL) {
  settings <- dynamics_settings(
    check_choice(method, "method"), check_choice(preset, "preset"), lags, fdr, permutations,
    check_flag(snapshots, "snapshots")
  )
  settings$validation <- check_choice(validation, "validation")
  settings$cell_resamples <- check_count(cell_resamples, "cell_resamples", 0, 10000)
  if (cell_resamples > 0 && !inherits(x, "pdabc_regions")) {
    abort("{.arg cell_resamples} needs single cells: the result of {.fn find_regions}.")
  }
  granger <- list(
    granger_alpha = check_numbers(granger_alpha, "granger_alpha", 0, 1),
    granger_bound = check_numbers(granger_bound, "granger_bound", 0, 1000)
  )
  score <- check_choice(score, "score")
  check_column_argument(dose, "dose")
  seed <- resolve_seed(seed)
  job <- new_job("Learning the dynamics", threads)
  if (snapshots && !is.null(targets)) {
    abort("{.code snapshots = TRUE} takes no {.arg targets}. For drugs, see {.fn pdabc}.")
  }
  courses <- if (snapshots) {
    snapshot_courses(x, time, series, nodes, dose = dose)
  } else {
    as_courses(x, time, series, nodes, replicates, dose = dose)
  }
  courses <- check_courses(courses, settings)
  known <- dynamics_prior(prior, courses, settings$method, dose)
  raw <- settings$preset == "paper"
  uniform <- uniform_source(seed)
  learner <- switch(settings$method,
    increment = increment_learner(known$factors, penalties, colnames(courses$values), uniform),
    dbn = dbn_learner(known, colnames(courses$values), score, control, seed),
    cgp = cgp_learner(known$factors, penalties, raw, settings$lags),
    cenr = cenr_learner(known$factors, penalties, raw, granger, settings$lags)
  )
  if (snapshots) learner <- snapshot_learner(learner, courses, known, settings$fdr)
  experiment <- describe_series(courses, targets, reference, settings$method, job)
  found <- run_learner(learner, x, courses, experiment, known, settings, uniform, job)
  dynamics_network(found, courses, known, seed, job)
}

# Validates, fits and tests. Returns the learner's evidence with all that was found on the way.
run_learner <- function(learner, x, courses, experiment, known, settings, uniform, job) {
  acting <- experiment$acting
  frame <- course_frame(courses, settings$lags, acting, settings$models_pace)
  steps <- course_steps(courses, frame, acting)
  steps_of_cells <- function(weights) {
    x$courses <- region_courses(x, weights)
    course_steps(as_courses(x, nodes = colnames(courses$values)), frame, acting)
  }
  settings$validation <- choose_validation(settings$validation, steps, x, settings$preset)
  folds <- validation_folds(
    settings$validation, steps, settings$least_steps, x, steps_of_cells, uniform
  )
  shuffle <- if (!settings$snapshots) choose_shuffle(steps, courses, frame, uniform)
  settings$permutations <- count_permutations(settings, shuffle, known, steps)
  next_job <- staged_job(job, length(folds) + 3 + settings$permutations + settings$cell_resamples)

  validation <- if (length(folds) > 0) validate_grid(learner, folds, courses$protein, next_job)
  chosen <- if (is.null(validation)) learner$fallback else which(validation$chosen)
  choice <- learner$grid[chosen, , drop = FALSE]
  found <- learner$evidence(steps, choice, next_job())
  if (is.null(found$model)) found$model <- learner$models(steps, choice, next_job())[[1]]
  score_of <- function(steps) learner$evidence(steps, choice, next_job())$score * known$candidates

  null_scores <- function(steps) {
    if (is.null(learner$tested)) list(score_of(steps)) else learner$tested(steps, next_job())
  }
  if (!settings$snapshots) {
    found <- c(found, test_arcs(
      found, null_scores, steps, shuffle, courses$protein, known, settings$permutations, next_job
    ))
  }
  if (settings$method == "increment" && !settings$snapshots) {
    found$score <- credit_hubs(found$score * known$candidates, known$candidates)
    found <- add_response_evidence(found, experiment$responses, steps, known$candidates, settings)
  }
  found$selected <- called_arcs(found, shuffle, settings) & known$candidates | known$required
  if (settings$cell_resamples > 0) {
    found$stability <- measurement_stability(
      x$frames, settings$cell_resamples, max(sum(found$selected), nrow(found$score)),
      function(weights) score_of(steps_of_cells(weights)), uniform
    )
  }
  c(found, list(
    validation = validation, frame = frame, acting = acting, settings = c(settings, choice),
    notes = c(dynamics_notes(courses, steps, found, validation, shuffle, settings), experiment$note)
  ))
}

called_arcs <- function(found, shuffle, settings) {
  if (settings$permutations > 0) {
    return(!is.na(found$q) & found$q <= settings$fdr)
  }
  if (is.null(shuffle$draw) && settings$preset != "paper" && !settings$snapshots) {
    warning(shuffle$note, call. = FALSE)
    return(FALSE)
  }
  found$selected %||% FALSE
}

# One progress bar over many fits: each call gives the job for the next.
staged_job <- function(job, stages) {
  done <- -1
  function() {
    done <<- done + 1
    job$report(done / stages)
    list(threads = job$threads, report = function(share) job$report((done + share) / stages))
  }
}
