#include "core/data/cells.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "r_values.h"

// These scan a column without the copy that R would make of it.

// [[Rcpp::export(rng = false)]]
double cpp_largest_magnitude(const Rcpp::NumericVector& values) {
  double largest = 0.0;
  for (const double value : values) largest = std::max(largest, std::abs(value));  // Skips NA.
  return largest;
}

namespace {

template <typename Vector>
bool is_constant(const Vector& values) {
  const auto* first = std::find_if_not(values.begin(), values.end(), Vector::is_na);
  return std::all_of(first, values.end(),
                     [first](auto value) { return value == *first || Vector::is_na(value); });
}

bool is_constant_sparse(const Rcpp::List& column) {
  const Rcpp::NumericVector values = column["values"];
  const bool has_zeros = values.size() < Rcpp::as<R_xlen_t>(column.attr("n_cells"));
  return has_zeros ? std::all_of(values.begin(), values.end(), Rcpp::NumericVector::is_na)
                   : is_constant(values);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
bool cpp_is_constant(SEXP column) {
  if (TYPEOF(column) == VECSXP) return is_constant_sparse(column);
  return TYPEOF(column) == REALSXP ? is_constant(Rcpp::NumericVector(column))
                                   : is_constant(Rcpp::IntegerVector(column));
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_sample_rows(const Rcpp::IntegerVector& condition, int size, int seed) {
  pdabc::Cells cells;
  cells.condition = {condition.begin(), static_cast<std::size_t>(Rf_nlevels(condition))};
  const pdabc::Rows all = pdabc::in_order(static_cast<std::size_t>(condition.size()));
  pdabc::Random random(static_cast<std::uint64_t>(seed));
  std::vector<int> rows;
  for (const pdabc::Row row : pdabc::draw_rows(pdabc::split_by_condition(cells, all), 1.0,
                                               static_cast<std::size_t>(size), random)) {
    rows.push_back(static_cast<int>(row) + 1);
  }
  return rows;
}
