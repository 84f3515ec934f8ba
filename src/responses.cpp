#include <cstdint>
#include <vector>

#include "core/data/row_order.h"
#include "core/response/dose_response.h"
#include "core/response/gene_statistics.h"
#include "core/response/off_target.h"
#include "job.h"
#include "problem_input.h"
#include "r_values.h"

namespace {

using Rcpp::Named;

std::vector<std::uint32_t> read_indices(const Rcpp::IntegerVector& from_one) {
  std::vector<std::uint32_t> indices;
  for (const int index : from_one) indices.push_back(static_cast<std::uint32_t>(index - 1));
  return indices;
}

template <typename Item>
Rcpp::RObject write_indices(const std::vector<Item>& items, std::uint32_t Item::*field) {
  return pdabc::column(items, [=](const Item& item) { return static_cast<int>(item.*field) + 1; });
}

Rcpp::LogicalMatrix write_flags(const pdabc::BoolMatrix& flags) {
  return {static_cast<int>(flags.rows()), static_cast<int>(flags.cols()), flags.data()};
}

// Sets the shifts and their errors from the matrices of a table in R.
pdabc::ResponseTable read_shifts(const Rcpp::List& responses) {
  pdabc::ResponseTable table;
  table.shifts = pdabc::view(Rcpp::NumericMatrix(responses["shift"]));
  table.standard_errors = pdabc::view(Rcpp::NumericMatrix(responses["standard_error"]));
  table.degrees_of_freedom = pdabc::view(Rcpp::NumericMatrix(responses["degrees_of_freedom"]));
  return table;
}

Rcpp::List write_responses(const pdabc::ResponseTable& table) {
  using pdabc::Contrast, pdabc::DiscordantReplicate;
  return Rcpp::List::create(
      Named("contrasts") = Rcpp::List::create(
          Named("treatment") = write_indices(table.contrasts, &Contrast::condition),
          Named("control") = write_indices(table.contrasts, &Contrast::control),
          Named("context") = write_indices(table.contrasts, &Contrast::context),
          Named("control_fraction") = pdabc::to_r(table.control_fractions)),
      Named("shift") = pdabc::to_r(table.shifts),
      Named("standard_error") = pdabc::to_r(table.standard_errors),
      Named("degrees_of_freedom") = pdabc::to_r(table.degrees_of_freedom),
      Named("p_adjusted") = pdabc::to_r(table.adjusted_p_values),
      Named("is_significant") = write_flags(table.is_significant),
      Named("is_off_target") = write_flags(table.is_off_target),
      Named("has_replicates") = table.has_replicates, Named("sample_sd") = table.sample_sd,
      Named("discordant") = Rcpp::List::create(
          Named("treatment") = write_indices(table.discordant, &DiscordantReplicate::condition),
          Named("replicate") = write_indices(table.discordant, &DiscordantReplicate::replicate),
          Named("marker") = write_indices(table.discordant, &DiscordantReplicate::marker)));
}

}  // namespace

// `treatments` has the `control`, `agent` and `target_set` of each level of the condition.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_estimate_responses(const Rcpp::List& input, const Rcpp::List& treatments,
                                  const Rcpp::List& job) {
  const pdabc::Cells cells = pdabc::borrow_cells(input);
  const std::vector<std::uint32_t> controls = read_indices(treatments["control"]);
  const pdabc::AgentLabels labels{treatments["agent"], treatments["target_set"]};
  return write_responses(pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    const pdabc::ResponseOptions options;
    const pdabc::SampleStatistics statistics = pdabc::compute_sample_statistics(
        cells, pdabc::sort_rows_canonically(cells, runtime), options, runtime);
    pdabc::ResponseTable table = pdabc::estimate_responses(statistics, controls, options, runtime);
    table.is_off_target = pdabc::find_off_target_responses(table, labels, cells, options, runtime);
    return table;
  }));
}

// The responses of genes, or NULL. `sum_cells(samples, covariates)` gets those of CellLayout, and
// returns the fields of GeneSums or NULL.
// [[Rcpp::export(rng = false)]]
Rcpp::RObject cpp_estimate_gene_responses(const Rcpp::List& input,
                                          const Rcpp::IntegerVector& controls,
                                          const Rcpp::Function& sum_cells, const Rcpp::List& job) {
  const pdabc::Cells cells = pdabc::borrow_cells(input);
  const pdabc::CellLayout layout = pdabc::job_result(
      job, [&](pdabc::Runtime& runtime) { return pdabc::compute_cell_layout(cells, runtime); });
  const Rcpp::RObject samples = pdabc::column(
      layout.sample_indices, [](std::uint32_t index) { return static_cast<int>(index) + 1; });
  const Rcpp::RObject covariates = pdabc::to_r(layout.covariates);
  const Rcpp::RObject result = sum_cells(samples, covariates);
  if (result.isNULL()) return R_NilValue;
  const Rcpp::List fields(result);
  const auto view_field = [&](const char* name) {
    return pdabc::view(Rcpp::NumericMatrix(fields[name]));
  };
  const pdabc::GeneSums sums{view_field("values"), view_field("squares"), view_field("products")};
  const std::vector<std::uint32_t> indices = read_indices(controls);
  return SEXP{write_responses(pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    const pdabc::SampleStatistics statistics = compute_gene_statistics(layout, sums, runtime);
    return pdabc::estimate_responses(statistics, indices, {}, runtime);
  }))};
}

// Tests the shifts between treatment means that are not backed by samples: a matrix `means` of
// treatments by markers, with their cell `counts`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_compare_means(const Rcpp::NumericMatrix& means, const Rcpp::NumericMatrix& counts,
                             const Rcpp::IntegerVector& controls, const Rcpp::List& job) {
  pdabc::SampleStatistics statistics;
  statistics.condition = pdabc::in_order(static_cast<std::size_t>(means.nrow()));
  statistics.context.resize(statistics.condition.size());
  statistics.stratum = statistics.replicate = statistics.context;
  statistics.means = pdabc::view(means);
  statistics.counts = pdabc::view(counts);
  statistics.variances.setOnes(means.nrow(), means.ncol());
  const std::vector<std::uint32_t> indices = read_indices(controls);
  return write_responses(pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    return pdabc::estimate_responses(statistics, indices, {}, runtime);
  }));
}

// The calls for the matrices `shift`, `standard_error` and `degrees_of_freedom` of `responses`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_call_responses(const Rcpp::List& responses, const Rcpp::List& job) {
  pdabc::ResponseTable table = read_shifts(responses);
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) { pdabc::call_responses({}, table, runtime); });
  return write_responses(table);
}

// One curve per column of the matrices in `responses`, whose rows are the `doses`.
// `control_fractions` has, per dose, the fraction of the variance that all doses share.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_hill_curves(const Rcpp::List& responses, const Rcpp::NumericVector& doses,
                               const Rcpp::NumericVector& control_fractions,
                               const Rcpp::List& job) {
  using pdabc::HillCurve;
  const pdabc::ResponseTable table = read_shifts(responses);
  const Eigen::ArrayXd dose_values = pdabc::view(doses);
  const Eigen::ArrayXd fractions = pdabc::view(control_fractions);
  std::vector<HillCurve> curves(static_cast<std::size_t>(table.shifts.cols()));
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
    runtime.parallel_for(curves.size(), [&](std::size_t task, std::size_t /*worker*/) {
      const auto marker = static_cast<Eigen::Index>(task);
      const Eigen::ArrayXd variances = table.standard_errors.col(marker).cwiseAbs2();
      curves[task] = pdabc::fit_hill_curve(
          {dose_values, table.shifts.col(marker), variances * (1.0 - fractions),
           (variances * fractions).mean(), table.degrees_of_freedom.col(marker).minCoeff()},
          {});
    });
  });
  return Rcpp::List::create(Named("max_shift") = pdabc::column(curves, &HillCurve::max_shift),
                            Named("hill") = pdabc::column(curves, &HillCurve::hill),
                            Named("ec50") = pdabc::column(curves, &HillCurve::ec50),
                            Named("ec50_lower") = pdabc::column(curves, &HillCurve::ec50_lower),
                            Named("ec50_upper") = pdabc::column(curves, &HillCurve::ec50_upper));
}
