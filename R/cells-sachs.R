#' Signalling in human T cells, from Sachs et al.
#'
#' Flow cytometry of 11 phosphorylated proteins and phospholipids in 7,466 cells under nine
#' conditions, with the targets of the reagents and two reference networks.
#'
#' @section What to know before benchmarking:
#' * The 17-arc network appears to be the one that the authors learned from these cells, so it is
#'   not independent truth. Report the 20-arc consensus beside it.
#' * Eight of the 17 arcs show no dependence within any condition, and in every condition `raf` and
#'   `mek` are nearly uncorrelated with the other nine markers. The benchmark mostly rewards shifts
#'   between conditions.
#' * The `raf` and `mek` values of `cd3cd28+ly` repeat the first 848 of `cd3cd28+aktinhib`. They are
#'   left as published.
#' * LY294002 acts on PI3K, which was not measured, so `cd3cd28+ly` has no target.
#' * The study has five more conditions, which are not bundled.
#'
#' @format
#' `sachs` is a data frame with one row per cell. `condition` is a factor whose levels follow the
#' published files 1 to 9. `raf`, `mek`, `plcg`, `pip2`, `pip3`, `erk`, `akt`, `pka`, `pkc`, `p38`
#' and `jnk` are intensities on the raw scale.
#'
#' `sachs_targets` is a data frame with the character columns `condition`, `target` and `effect`,
#' and one row for each of the six conditions with a measured target. It is model-labelled from the
#' reagents, and agrees with the targets in the authors' own discretised data.
#'
#' `sachs_network` is a data frame of 17 arcs, with the character columns `from` and `to`.
#'
#' `sachs_consensus` is a data frame like it, with the 20 arcs of the consensus network.
#' @source Sachs, K., Perez, O., Pe'er, D., Lauffenburger, D. A. and Nolan, G. P. (2005). Causal
#'   protein-signaling networks derived from multiparameter single-cell data. *Science* 308,
#'   523-529. The measurements are taken from `Sachs` in the R package gss (GPL >= 2), and returned
#'   from log10 to the raw scale.
#' @examples
#' table(sachs$condition)
#' sachs_targets
#'
#' # Arcs that only the consensus has
#' setdiff(do.call(paste, sachs_consensus), do.call(paste, sachs_network))
#' @name sachs
#' @aliases sachs_targets sachs_network sachs_consensus
#' @docType data
#' @keywords datasets
#' @usage
#' sachs
#' sachs_targets
#' sachs_network
#' sachs_consensus
NULL
