#pragma once

#include <Eigen/Core>
#include <Rcpp/Lighter>
#include <algorithm>
#include <functional>

#include "core/dynamics/matrix.h"
#include "core/graph/dag.h"

// R's values as the core's, and back.
namespace pdabc {

// A view shares R's memory, so it may go to another thread.
inline dynamics::MatrixIn view(const Rcpp::NumericMatrix& x) {
  return {x.begin(), x.nrow(), x.ncol()};
}
inline dynamics::VectorIn view(const Rcpp::NumericVector& x) { return {x.begin(), x.size()}; }
inline dynamics::IndicesIn view(const Rcpp::IntegerVector& x) { return {x.begin(), x.size()}; }

inline Rcpp::NumericMatrix to_r(const Eigen::MatrixXd& x) {
  return {static_cast<int>(x.rows()), static_cast<int>(x.cols()), x.data()};
}
inline Rcpp::IntegerMatrix to_r(const Eigen::MatrixXi& x) {
  return {static_cast<int>(x.rows()), static_cast<int>(x.cols()), x.data()};
}
inline Rcpp::NumericVector to_r(const Eigen::VectorXd& x) {
  return {x.data(), x.data() + x.size()};
}

// One field of each item, as the R vector that suits its type.
template <typename Item, typename Field>
Rcpp::RObject column(const std::vector<Item>& items, const Field& field) {
  std::vector<std::decay_t<std::invoke_result_t<Field, const Item&>>> values(items.size());
  std::transform(items.begin(), items.end(), values.begin(),
                 [&](const Item& item) { return std::invoke(field, item); });
  return Rcpp::wrap(values);
}

// Puts an unfilled vector in each place of the list, and returns where their values go.
template <typename Vector>
auto allocate_columns(Rcpp::List& columns, std::size_t n_rows) {
  std::vector<typename Vector::iterator> starts;
  for (auto&& place : columns) {
    Vector values = Rcpp::no_init(static_cast<R_xlen_t>(n_rows));
    starts.push_back(values.begin());
    place = values;
  }
  return starts;
}

inline Dag to_dag(const Rcpp::IntegerMatrix& adjacency) {
  Dag dag(static_cast<std::size_t>(adjacency.nrow()));
  for (Node to = 0; to < dag.size(); ++to) {
    for (Node from = 0; from < dag.size(); ++from) {
      if (adjacency(from, to) != 0) dag[to].push_back(from);
    }
  }
  return dag;
}

}  // namespace pdabc
