#pragma once

#include <Rcpp/Lighter>
#include <algorithm>
#include <cstddef>

// R's matrices, read in place. Each has visit_column(column, first_row, end_row, visit), which
// calls visit(row, value) for what it stores in that range, and may be called from any thread.
namespace pdabc {

inline void poll_interrupt(int column) {
  constexpr int kColumnsPerPoll = 64;
  if (column % kColumnsPerPoll == 0) Rcpp::checkUserInterrupt();
}

// A dgCMatrix that has passed validObject().
class SparseInput {
 public:
  explicit SparseInput(const Rcpp::S4& matrix)
      : rows_(INTEGER(matrix.slot("i"))),
        column_starts_(INTEGER(matrix.slot("p"))),
        dim_(INTEGER(matrix.slot("Dim"))),
        values_(REAL(matrix.slot("x"))) {}

  [[nodiscard]] int n_rows() const { return dim_[0]; }
  [[nodiscard]] int n_columns() const { return dim_[1]; }

  template <typename Visit>
  void visit_column(int column, int first_row, int end_row, const Visit& visit) const {
    const int* row = rows_ + column_starts_[column];
    const int* end = rows_ + column_starts_[column + 1];
    if (first_row > 0) row = std::lower_bound(row, end, first_row);
    for (const double* value = values_ + (row - rows_); row != end && *row < end_row; ++row)
      visit(*row, *value++);
  }

 private:
  const int* rows_;
  const int* column_starts_;
  const int* dim_;
  const double* values_;
};

// A matrix of doubles or integers. A vector is one column.
template <typename Vector>
class DenseInput {
 public:
  explicit DenseInput(SEXP matrix)
      : owner_(matrix),
        values_(owner_.begin()),
        n_rows_(Rf_nrows(matrix)),
        n_columns_(Rf_ncols(matrix)) {}

  [[nodiscard]] int n_rows() const { return n_rows_; }
  [[nodiscard]] int n_columns() const { return n_columns_; }

  template <typename Visit>
  void visit_column(int column, int first_row, int end_row, const Visit& visit) const {
    const auto* values = values_ + std::ptrdiff_t{column} * n_rows_;
    for (int row = first_row; row < end_row; ++row) visit(row, values[row]);
  }

 private:
  Vector owner_;
  const typename Vector::stored_type* values_;
  int n_rows_;
  int n_columns_;
};

}  // namespace pdabc
