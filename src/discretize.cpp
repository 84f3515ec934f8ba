#include "core/data/discretize.h"

#include <vector>

#include "job.h"
#include "r_values.h"

namespace {

// The values of a list of double vectors, which R keeps alive for the call.
std::vector<const double*> column_values(const Rcpp::List& columns) {
  std::vector<const double*> values;
  for (SEXP column : columns) values.push_back(REAL(column));
  return values;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_find_cuts(const Rcpp::List& columns, std::size_t n_rows, int method,
                         std::size_t levels, std::size_t initial_bins, const Rcpp::List& job) {
  const std::vector<const double*> values = column_values(columns);
  const pdabc::DiscretizeOptions options{static_cast<pdabc::Discretization>(method), levels,
                                         initial_bins};
  return Rcpp::wrap(pdabc::job_result(
      job, [&](auto& runtime) { return pdabc::find_cuts(values, n_rows, options, runtime); }));
}

// Each column's levels, counted from 1.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_apply_cuts(const Rcpp::List& columns, std::size_t n_rows,
                          const std::vector<std::vector<double>>& cuts, const Rcpp::List& job) {
  const std::vector<const double*> values = column_values(columns);
  Rcpp::List result(columns.size());
  const auto codes = pdabc::allocate_columns<Rcpp::IntegerVector>(result, n_rows);
  const int missing = NA_INTEGER;
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
    runtime.parallel_for(values.size(), [&](std::size_t column, std::size_t /*worker*/) {
      std::transform(values[column], values[column] + n_rows, codes[column], [&](double value) {
        return std::isnan(value) ? missing : pdabc::level_of(value, cuts[column]) + 1;
      });
    });
  });
  return result;
}
