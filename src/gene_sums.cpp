// Sums of genes over the cells of each sample.

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <vector>

#include "job.h"
#include "matrix_input.h"
#include "r_values.h"

namespace {

// Of a block within its assay.
struct Offset {
  int gene;
  int cell;
};

class GeneAccumulator {
 public:
  // `layout` is described at cpp_sum_genes().
  explicit GeneAccumulator(const Rcpp::List& layout)
      : samples_(INTEGER(layout["sample"])),
        covariates_(pdabc::view(Rcpp::NumericMatrix(layout["covariates"]))),
        sample_count_(layout["sample_count"]),
        gene_count_(layout["gene_count"]),
        has_genes_in_rows_(layout["has_genes_in_rows"]),
        is_counts_(layout["is_counts"]),
        sums_(static_cast<std::size_t>(sample_count_) * static_cast<std::size_t>(gene_count_)),
        products_(Eigen::MatrixXd::Zero(covariates_.rows(), gene_count_)) {
    for (std::size_t count = 0; count < logs_.size(); ++count) logs_[count] = std::log1p(count);
  }

  void add_block(SEXP values, Offset offset, const Rcpp::List& job) {
    if (TYPEOF(values) == S4SXP) {
      add_matrix(pdabc::SparseInput(values), offset, job);
    } else if (TYPEOF(values) == INTSXP) {
      add_matrix(pdabc::DenseInput<Rcpp::IntegerVector>(values), offset, job);
    } else {
      add_matrix(pdabc::DenseInput<Rcpp::NumericVector>(values), offset, job);
    }
  }

  [[nodiscard]] Rcpp::List get_sums() const {
    Rcpp::NumericMatrix values = Rcpp::no_init(sample_count_, gene_count_);
    Rcpp::NumericMatrix squares = Rcpp::no_init(sample_count_, gene_count_);
    for (int gene = 0; gene < gene_count_; ++gene) {
      for (int sample = 0; sample < sample_count_; ++sample) {
        values(sample, gene) = sums_[get_index(sample, gene)].value;
        squares(sample, gene) = sums_[get_index(sample, gene)].square;
      }
    }
    return Rcpp::List::create(Rcpp::Named("values") = values, Rcpp::Named("squares") = squares,
                              Rcpp::Named("products") = pdabc::to_r(products_));
  }

 private:
  struct Sum {
    double value = 0.0;
    double square = 0.0;

    void add(double term) {
      value += term;
      square += term * term;
    }
  };

  // The sums that one column of the assay changes are adjacent in memory.
  [[nodiscard]] std::size_t get_index(std::ptrdiff_t sample, std::ptrdiff_t gene) const {
    return static_cast<std::size_t>(has_genes_in_rows_ ? sample * gene_count_ + gene
                                                       : gene * sample_count_ + sample);
  }

  [[nodiscard]] double transform(int value) const {
    return value == NA_INTEGER ? NA_REAL : transform(static_cast<double>(value));
  }

  [[nodiscard]] double transform(double value) const {
    if (!is_counts_) return value;
    if (value >= 0.0 && value < static_cast<double>(logs_.size())) {
      const auto count = static_cast<unsigned>(value);
      if (count == value) return logs_[count];
    }
    return std::log1p(value);
  }

  // A gene belongs to one task, which adds its cells in order, so threads change no sum.
  template <typename Matrix>
  void add_matrix(const Matrix& matrix, Offset offset, const Rcpp::List& job) {
    pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
      const std::size_t task_count = runtime.threads();
      const auto gene_count =
          static_cast<std::size_t>(has_genes_in_rows_ ? matrix.n_rows() : matrix.n_columns());
      runtime.plan(static_cast<std::size_t>(matrix.n_columns()) *
                   (has_genes_in_rows_ ? task_count : 1));
      runtime.parallel_for(task_count, [&](std::size_t task, std::size_t /*worker*/) {
        const auto first = static_cast<int>(gene_count * task / task_count);
        const auto end = static_cast<int>(gene_count * (task + 1) / task_count);
        for (int column = has_genes_in_rows_ ? 0 : first;
             column < (has_genes_in_rows_ ? matrix.n_columns() : end); ++column) {
          runtime.checkpoint();
          has_genes_in_rows_ ? add_cell(matrix, column, first, end, offset)
                             : add_gene(matrix, column, offset);
          runtime.advance();
        }
      });
    });
  }

  // Covariates come in pairs, each with its square. The first pair shares its pass with the sums.
  template <typename Matrix>
  void add_cell(const Matrix& matrix, int column, int first_row, int end_row, Offset offset) {
    const int cell = offset.cell + column;
    if (samples_[cell] == 0) return;
    Sum* sums = &sums_[get_index(samples_[cell] - 1, offset.gene)];
    const Eigen::Index stride = products_.rows();
    for (Eigen::Index pair = 0; pair < stride; pair += 2) {
      const Eigen::Vector2d covariates = covariates_.col(cell).segment<2>(pair);
      double* products = &products_(pair, offset.gene);
      matrix.visit_column(column, first_row, end_row, [=](int row, auto stored) {
        const double value = transform(stored);
        if (pair == 0) sums[row].add(value);
        Eigen::Vector2d::Map(products + row * stride) += value * covariates;
      });
    }
  }

  template <typename Matrix>
  void add_gene(const Matrix& matrix, int column, Offset offset) {
    Sum* sums = &sums_[get_index(0, offset.gene + column)];
    const int* samples = samples_ + offset.cell;
    const Eigen::Index stride = products_.rows();
    for (Eigen::Index pair = 0; pair < stride; pair += 2) {
      const double* covariates = covariates_.col(offset.cell).data() + pair;
      Eigen::Vector2d products = Eigen::Vector2d::Zero();
      matrix.visit_column(column, 0, matrix.n_rows(), [=, &products](int row, auto stored) {
        if (samples[row] == 0) return;
        const double value = transform(stored);
        if (pair == 0) sums[samples[row] - 1].add(value);
        products += value * Eigen::Vector2d::Map(covariates + row * stride);
      });
      products_.col(offset.gene + column).segment<2>(pair) += products;
    }
  }

  const int* samples_;
  Eigen::Map<const Eigen::MatrixXd> covariates_;
  int sample_count_;
  int gene_count_;
  bool has_genes_in_rows_;
  bool is_counts_;
  std::array<double, 1024> logs_{};
  std::vector<Sum> sums_;
  Eigen::MatrixXd products_;
};

}  // namespace

// The fields of GeneSums over `block_count` blocks of an assay. `read_block(index)` returns the
// `values` of one, as a valid dgCMatrix or a numeric matrix or column, with the numbers from 1 of
// its `first_gene` and `first_cell`, and its `job`. `layout` has each cell's `sample` (0 to leave
// it out) and `covariates`, the `sample_count` and `gene_count`, and the flags `has_genes_in_rows`
// and `is_counts`. Counts are summed as log(1 + count).
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sum_genes(const Rcpp::Function& read_block, int block_count,
                         const Rcpp::List& layout) {
  GeneAccumulator accumulator(layout);
  for (int index = 1; index <= block_count; ++index) {
    const Rcpp::List block = read_block(index);
    const Offset offset{Rcpp::as<int>(block["first_gene"]) - 1,
                        Rcpp::as<int>(block["first_cell"]) - 1};
    accumulator.add_block(block["values"], offset, block["job"]);
  }
  return accumulator.get_sums();
}
