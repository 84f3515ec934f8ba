// Matrices of cells as columns.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "matrix_input.h"
#include "r_values.h"

namespace {

using pdabc::SparseInput;

struct NoCount : std::exception {};

// What a value adds to a total of counts, which is nothing if it is missing.
double as_count(int value) {
  if (value >= 0) return value;
  return value == NA_INTEGER ? 0.0 : throw NoCount();
}

double as_count(double value) {
  constexpr double kLargest = 1e15;
  if (value >= 0 && value <= kLargest &&
      value == static_cast<double>(static_cast<std::int64_t>(value)))
    return value;
  return std::isnan(value) ? 0.0 : throw NoCount();
}

template <typename Matrix>
Rcpp::RObject total_counts(const Matrix& matrix, bool markers_in_rows) {
  Rcpp::NumericVector totals(markers_in_rows ? matrix.n_columns() : matrix.n_rows());
  double* of_cell = totals.begin();
  try {
    for (int column = 0; column < matrix.n_columns(); ++column) {
      pdabc::poll_interrupt(column);
      if (markers_in_rows) {
        double total = 0.0;
        matrix.visit_column(column, 0, matrix.n_rows(),
                            [&](int /*row*/, auto value) { total += as_count(value); });
        of_cell[column] = total;
      } else {
        matrix.visit_column(column, 0, matrix.n_rows(),
                            [=](int row, auto value) { of_cell[row] += as_count(value); });
      }
    }
  } catch (const NoCount&) {
    return R_NilValue;
  }
  return SEXP{totals};
}

// Sparse columns of known sizes, filled one cell at a time. R/cells-sparse.R has their layout.
class SparseColumns {
 public:
  SparseColumns(const std::vector<int>& sizes, int n_cells) : columns_(sizes.size()) {
    for (const int size : sizes) {
      Rcpp::IntegerVector rows = Rcpp::no_init(size);
      Rcpp::NumericVector values = Rcpp::no_init(size);
      Rcpp::List column =
          Rcpp::List::create(Rcpp::Named("rows") = rows, Rcpp::Named("values") = values);
      column.attr("n_cells") = n_cells;
      column.attr("class") = "pdabc_sparse";
      columns_[static_cast<R_xlen_t>(ends_.size())] = column;
      ends_.emplace_back(rows.begin(), values.begin());
    }
  }

  void append(std::size_t column, int row, double value) {
    *ends_[column].first++ = row;
    *ends_[column].second++ = value;
  }

  [[nodiscard]] const Rcpp::List& columns() const { return columns_; }

 private:
  Rcpp::List columns_;
  std::vector<std::pair<int*, double*>> ends_;
};

// A row of a matrix is scattered, so a run of cells is read for all markers while it is in cache.
template <typename Vector>
Rcpp::List split_matrices(const Rcpp::List& parts, bool markers_in_rows,
                          const std::vector<int>& kept) {
  const auto count_cells = [&](SEXP part) {
    return static_cast<std::size_t>(markers_in_rows ? Rf_ncols(part) : Rf_nrows(part));
  };
  std::size_t all_cells = 0;
  for (SEXP part : parts) all_cells += count_cells(part);
  Rcpp::List columns(kept.size());
  auto ends = pdabc::allocate_columns<Vector>(columns, all_cells);
  const std::size_t run = markers_in_rows ? 128 : 65536;
  for (SEXP part : parts) {
    const Vector matrix(part);
    const auto n_rows = static_cast<std::size_t>(Rf_nrows(part));
    const std::size_t n_cells = count_cells(part);
    const std::size_t cell_step = markers_in_rows ? n_rows : 1;
    const std::size_t marker_step = markers_in_rows ? 1 : n_rows;
    for (std::size_t first = 0; first < n_cells; first += run) {
      Rcpp::checkUserInterrupt();
      const std::size_t last = std::min(first + run, n_cells);
      for (std::size_t j = 0; j < kept.size(); ++j) {
        const auto* marker = matrix.begin() + static_cast<std::size_t>(kept[j] - 1) * marker_step;
        auto* end = ends[j];
        for (std::size_t cell = first; cell < last; ++cell) *end++ = marker[cell * cell_step];
        ends[j] = end;
      }
    }
  }
  return columns;
}

// For each of `count` items, its 0-based index among those `chosen` by 1-based index, or -1.
std::vector<int> invert_selection(const Rcpp::IntegerVector& chosen, int count) {
  std::vector<int> indices(static_cast<std::size_t>(count), -1);
  int index = 0;
  for (const int number : chosen) indices.at(static_cast<std::size_t>(number - 1)) = index++;
  return indices;
}

// A sparse `column` of `n_cells`, with each row moved to its entry in `new_rows` or dropped at -1.
Rcpp::List select_rows(const Rcpp::List& column, int n_cells, const std::vector<int>& new_rows) {
  const Rcpp::IntegerVector rows = column["rows"];
  const double* value = REAL(column["values"]);
  std::vector<std::pair<int, double>> cells;
  for (const int row : rows) {
    const int new_row = new_rows[static_cast<std::size_t>(row)];
    if (new_row >= 0) cells.emplace_back(new_row, *value);
    ++value;
  }
  const auto by_row = [](const auto& a, const auto& b) { return a.first < b.first; };
  if (!std::is_sorted(cells.begin(), cells.end(), by_row))
    std::sort(cells.begin(), cells.end(), by_row);
  SparseColumns result({static_cast<int>(cells.size())}, n_cells);
  for (const auto& [row, stored] : cells) result.append(0, row, stored);
  return VECTOR_ELT(result.columns(), 0);
}

// Calls visit(index in `kept`, cell, value) for the stored values of the `kept` markers.
template <typename Visit>
void visit_kept_markers(const SparseInput& matrix, bool markers_in_rows,
                        const Rcpp::IntegerVector& kept, const Visit& visit) {
  const std::vector<int> indices =
      invert_selection(kept, markers_in_rows ? matrix.n_rows() : matrix.n_columns());
  const auto get_index = [&](int marker) { return indices[static_cast<std::size_t>(marker)]; };
  // A binary search for each of a few markers is quicker than a scan of the column.
  constexpr int kMinRowsPerSearch = 128;
  const bool is_searched = kept.size() * kMinRowsPerSearch < matrix.n_rows();
  for (int column = 0; column < matrix.n_columns(); ++column) {
    pdabc::poll_interrupt(column);
    const auto visit_kept = [&](int row, double value) {
      const int index = get_index(markers_in_rows ? row : column);
      if (index >= 0) visit(static_cast<std::size_t>(index), markers_in_rows ? column : row, value);
    };
    if (markers_in_rows && is_searched) {
      for (const int number : kept) matrix.visit_column(column, number - 1, number, visit_kept);
    } else if (markers_in_rows || get_index(column) >= 0) {
      matrix.visit_column(column, 0, matrix.n_rows(), visit_kept);
    }
  }
}

Rcpp::List split_sparse(const std::vector<SparseInput>& parts, bool markers_in_rows,
                        const Rcpp::IntegerVector& kept) {
  // Returns the number of cells.
  const auto for_each_value = [&](const auto& visit) {
    int before = 0;
    for (const SparseInput& part : parts) {
      visit_kept_markers(part, markers_in_rows, kept,
                         [&](std::size_t index, int cell, double value) {
                           if (value != 0.0) visit(index, before + cell, value);
                         });
      before += markers_in_rows ? part.n_columns() : part.n_rows();
    }
    return before;
  };
  std::vector<int> sizes(static_cast<std::size_t>(kept.size()));
  const int n_cells =
      for_each_value([&](std::size_t marker, int /*cell*/, double /*value*/) { ++sizes[marker]; });
  SparseColumns filled(sizes, n_cells);
  for_each_value(
      [&](std::size_t marker, int cell, double value) { filled.append(marker, cell, value); });
  return filled.columns();
}

}  // namespace

// Each cell's total in a sparse or dense matrix, or in one column. NULL unless all known values are
// whole numbers from 0.
// [[Rcpp::export(rng = false)]]
Rcpp::RObject cpp_count_totals(SEXP matrix, bool markers_in_rows) {
  if (TYPEOF(matrix) == S4SXP) return total_counts(SparseInput(matrix), markers_in_rows);
  if (TYPEOF(matrix) == REALSXP)
    return total_counts(pdabc::DenseInput<Rcpp::NumericVector>(matrix), markers_in_rows);
  if (TYPEOF(matrix) == INTSXP)
    return total_counts(pdabc::DenseInput<Rcpp::IntegerVector>(matrix), markers_in_rows);
  return R_NilValue;
}

// The `kept` markers as columns. The `parts` hold the cells in turn, and are all valid dgCMatrix
// objects, which give sparse columns, or all matrices of doubles or integers.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_matrix_columns(const Rcpp::List& parts, bool markers_in_rows,
                              const Rcpp::IntegerVector& kept) {
  const auto are_all = [&](int type) {
    return std::all_of(parts.begin(), parts.end(), [=](SEXP part) { return TYPEOF(part) == type; });
  };
  if (are_all(S4SXP)) {
    std::vector<SparseInput> sparse;
    for (SEXP part : parts) sparse.emplace_back(part);
    return split_sparse(sparse, markers_in_rows, kept);
  }
  const std::vector<int> markers(kept.begin(), kept.end());
  return are_all(INTSXP) ? split_matrices<Rcpp::IntegerVector>(parts, markers_in_rows, markers)
                         : split_matrices<Rcpp::NumericVector>(parts, markers_in_rows, markers);
}

// The distinct cells `chosen`, by number from 1, of one or more sparse columns.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_rows(const Rcpp::List& columns, const Rcpp::IntegerVector& chosen) {
  const std::vector<int> new_rows =
      invert_selection(chosen, Rcpp::as<Rcpp::List>(columns[0]).attr("n_cells"));
  Rcpp::List result(columns.size());
  for (R_xlen_t j = 0; j < columns.size(); ++j) {
    Rcpp::checkUserInterrupt();
    result[j] = select_rows(VECTOR_ELT(columns, j), static_cast<int>(chosen.size()), new_rows);
  }
  return result;
}
