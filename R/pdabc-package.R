#' pdabc: causal signalling networks from single-cell measurements
#'
#' The package does three jobs. `vignette("pdabc")` is the place to start.
#'
#' @section A network from cells under several conditions:
#' [read_cells()] reads cytometry files, [pdabc()] learns the network, and [check_network()] shows
#' what its links rest on. [differential_network()] compares groups of donors. [pdabc_methods]
#' describes the methods and what they assume. See also `vignette("cohort", "pdabc")`.
#'
#' @section A network from time courses:
#' [learn_dynamics()] learns from measurements over time, and [find_regions()] prepares
#' time-resolved cell images for it. See `vignette("time-courses", "pdabc")`.
#'
#' @section Subnetworks in single-cell expression over time:
#' [shisma()] finds the connected genes that share a course in one cell type. See
#' `vignette("subnetworks", "pdabc")`.
#'
#' @seealso [plot.pdabc_network()], [compare_networks()] and [write_network()] for any network;
#'   `citation("pdabc")` for the authors of each method.
#' @aliases NULL pdabc-package
#' @useDynLib pdabc, .registration = TRUE
#' @importFrom Rcpp evalCpp
"_PACKAGE"
