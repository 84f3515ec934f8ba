#include <vector>

#include "core/data/preprocessing.h"
#include "core/stats/eigen_index.h"
#include "core/stats/hypothesis_tests.h"
#include "job.h"
#include "problem_input.h"
#include "r_values.h"

// The markers' `correlations` after preprocessing, and their `degrees_of_freedom`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_correlate_markers(const Rcpp::List& input, const Rcpp::List& job) {
  const pdabc::Cells cells = pdabc::borrow_cells(input);
  Eigen::MatrixXd correlations;
  double degrees_of_freedom = 0.0;
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
    pdabc::PreprocessedData data =
        pdabc::preprocess_cells(cells, pdabc::in_order(cells.n_rows), pdabc::seeded(0), runtime);
    correlations = std::move(data.correlations);
    degrees_of_freedom = data.n;
  });
  return Rcpp::List::create(Rcpp::Named("correlations") = pdabc::to_r(correlations),
                            Rcpp::Named("degrees_of_freedom") = degrees_of_freedom);
}

// Conditions by markers: `means`, and `variances` within samples, on one rank-based scale.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_compute_rank_moments(const Rcpp::List& input, const Rcpp::List& job) {
  const pdabc::Cells cells = pdabc::borrow_cells(input);
  Eigen::MatrixXd means = Eigen::MatrixXd::Zero(pdabc::eigen_index(cells.condition.count),
                                                pdabc::eigen_index(cells.markers.size()));
  Eigen::MatrixXd variances = means;
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
    const pdabc::Samples samples(cells, pdabc::in_order(cells.n_rows));
    const pdabc::SampleScores scores(cells.markers, samples, pdabc::Scale::kRanks, runtime);
    Eigen::Index condition = 0;
    for (const pdabc::Rows& rows : pdabc::split_by_condition(cells, samples.rows)) {
      runtime.checkpoint();
      const double weight = 1.0 / static_cast<double>(rows.size());
      for (const pdabc::Row row : rows) {
        means.row(condition) += weight * scores.means().row(samples.of_place[row]);
        variances.row(condition) += weight * scores.residuals().row(row).cwiseAbs2();
      }
      ++condition;
    }
  });
  return Rcpp::List::create(Rcpp::Named("means") = pdabc::to_r(means),
                            Rcpp::Named("variances") = pdabc::to_r(variances));
}

// `variances` are positive, and each has the same `degrees_of_freedom`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_moderate_variances(const Rcpp::NumericVector& variances, double degrees_of_freedom,
                                  const Rcpp::List& job) {
  const Eigen::VectorXd values = pdabc::view(variances);
  const pdabc::ModeratedVariances moderated = pdabc::job_result(job, [&](pdabc::Runtime&) {
    return pdabc::moderate_variances(
        values, Eigen::VectorXd::Constant(values.size(), degrees_of_freedom), 0.0);
  });
  return Rcpp::List::create(
      Rcpp::Named("variance") = pdabc::to_r(moderated.variances),
      Rcpp::Named("degrees_of_freedom") = pdabc::to_r(moderated.degrees_of_freedom));
}
