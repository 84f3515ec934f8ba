#' Experimental designs and the response test
#'
#' How [pdabc()] reads a sample sheet, and how it tests what each agent did. An *agent* is a drug,
#' stimulus, guide or construct. A *sample* is one well or tube. The printed fit states the design
#' that it understood.
#'
#' @section Designs:
#' | The study has | Give |
#' |---|---|
#' | Drugs crossed with stimuli | `condition = c("stimulus", "drug")` |
#' | A titration | `dose = "dose"`; the cells at dose 0 are the control |
#' | Doses within labels, such as `MEKi_1uM` | the columns `agent` and `dose` in `targets` |
#' | An expressed construct | `dose = "GFP"`; cells are binned at its quintiles |
#' | Combinations | labels such as `"A+B"`, or a row of `targets` for each `agent` |
#' | Times, cell lines or cell types | `context` for responses in each, `strata` for their mean |
#' | Replicate wells | `sample = "well"` |
#' | Donors or mice | `donor`; those that have several conditions are paired |
#' | Plates with their own controls | `strata = "plate"` |
#' | Several guides for a gene | `condition = "gene", sample = "guide"` |
#' | A target outside the panel | `measured = FALSE` in `targets` |
#' | Luminex, RPPA or per-sample medians | one row a sample |
#'
#' Each treatment is compared with the samples that lack one of its agents: `EGF+MEKi` with
#' `EGF+DMSO`, and that with `none+DMSO`. The agent that is removed first is the one with a dose,
#' and otherwise the one from the column with more inhibitors. A column `reference` in `targets`
#' overrides this. All control guides are pooled. A targeted treatment that shares no plate or
#' context with its control is refused, since its effect cannot be separated from theirs.
#'
#' A fit names its conditions, its contexts, and the guides that disagree with their siblings. It
#' holds no label of a well, donor or stratum.
#'
#' @section The response test:
#' Each marker is transformed to rank-based normal scores with variance 1 within samples, adjusted
#' for the covariates, and averaged in each replicate. Bulk values are kept, or taken as logs if
#' those fit better. The replicates are the guides, or else the donors, or else the samples, or else
#' the strata other than cell types. For the mean of replicate \eqn{i} on marker \eqn{j},
#' \deqn{y_{ij} = \mu_{t(i),j} + \beta_{b(i),j} + e_{ij}, \quad
#'   \mathrm{Var}(e_{ij}) = \tau_j^2 + v_{ij} / n_{ij},}{
#'   y[i,j] = mu[t(i),j] + beta[b(i),j] + e[i,j],  Var(e[i,j]) = tau[j]^2 + v[i,j] / n[i,j],}
#' where \eqn{t} is its treatment within a context, \eqn{b} its donor or plate, \eqn{\tau^2}{tau^2}
#' the variance between samples, and \eqn{v} that of its \eqn{n} cells. It is fitted by weighted
#' least squares. A shift is the difference of two \eqn{\mu}{mu}.
#'
#' The residual variance \eqn{s_j^2}{s[j]^2}, with \eqn{d} degrees of freedom, is moderated across
#' markers (Smyth 2004):
#' \deqn{\tilde{s}_j^2 = (d_0 s_0^2 + d s_j^2) / (d_0 + d).}{(d0 * s0^2 + d * s[j]^2) / (d0 + d).}
#' A panel has few markers, so \eqn{d_0}{d0} and \eqn{s_0}{s0} are integrated out, not estimated. If
#' the residuals of \eqn{p} markers have a mean correlation \eqn{r}, as uneven staining causes, they
#' count as \eqn{p / (1 + (p - 1) r^2)} markers. Each shift gets a t test, and all tests of a fit
#' are adjusted together (Benjamini and Hochberg 1995) and called at 0.05.
#'
#' Without replicates, one \eqn{\tau}{tau} is estimated from the shifts themselves, as the narrow
#' component of a mixture of null shifts and responses. The fit says so.
#'
#' @section Limits:
#' * Without replicates, a marker that is far noisier than the others gets false calls, and so does
#'   a well that is brighter in all markers.
#' * Replicate wells show that a response repeats in that experiment, not in other donors.
#' * Contexts are tested apart: a call in one and none in another is no evidence of a difference.
#' @references
#' Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression
#' in microarray experiments. *Statistical Applications in Genetics and Molecular Biology* 3(1).
#'
#' Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful
#' approach to multiple testing. *Journal of the Royal Statistical Society B* 57, 289-300.
#' @seealso [condition_effects()], [check_agents()], [fit_dose_response()], [plot_responses]
#' @examples
#' sim <- simulate_signalling(6,
#'   cells = 100, stimuli = 1, crossed = TRUE, doses = c(1, 10, 100), wells = 2, seed = 1
#' )
#' fit <- pdabc(sim$data, c("stimulus", "condition"), sim$targets,
#'   dose = "dose", sample = "well", seed = 1
#' )
#' check_agents(fit)
#' plot(condition_effects(fit))
#' @name pdabc_designs
NULL
