#include "core/dynamics/cenr.h"
#include "core/dynamics/cgp.h"
#include "core/dynamics/forest.h"
#include "core/dynamics/guesses.h"
#include "core/dynamics/increment.h"
#include "core/dynamics/rivals.h"
#include "core/dynamics/snapshots.h"
#include "core/dynamics/timing.h"
#include "core/stats/eigen_index.h"
#include "job.h"
#include "r_values.h"

namespace dynamics = pdabc::dynamics;
using pdabc::job_result, pdabc::Runtime, pdabc::to_r, pdabc::view;
using Rcpp::Named;

namespace {

Rcpp::List candidate_list(const dynamics::Candidates& candidates) {
  const int* flags = candidates.converged.data();
  return Rcpp::List::create(
      Named("coefficients") = to_r(candidates.coefficients),
      Named("polynomials") = to_r(candidates.polynomials),
      Named("converged") = Rcpp::LogicalVector(flags, flags + candidates.converged.size()));
}

// The parts of `steps` must have their storage modes already, so that the views outlive this call.
dynamics::Steps as_steps(const Rcpp::List& steps) {
  const auto matrix = [&](const char* name) { return view(Rcpp::NumericMatrix(steps[name])); };
  const dynamics::MatrixIn ends = matrix("ends");
  return {{matrix("causes").data(), ends.rows(), ends.cols()},
          ends,
          matrix("response"),
          view(Rcpp::NumericVector(steps["gain"])),
          view(Rcpp::IntegerVector(steps["series"])),
          matrix("targeted")};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_forest_importances(const Rcpp::List& steps, bool level,
                                           const Rcpp::NumericMatrix& factors, int trees, int seed,
                                           const Rcpp::List& job) {
  const auto aspect = level ? dynamics::Aspect::kLevel : dynamics::Aspect::kChange;
  return to_r(job_result(job, [&, data = as_steps(steps), f = view(factors)](Runtime& runtime) {
    return dynamics::forest_importances(data, aspect, f, trees, pdabc::seeded(seed), runtime);
  }));
}

// The evidence for all arcs, and the tests of some, whose nodes count from 0.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_weigh_rivals(const Rcpp::List& steps, const Rcpp::NumericMatrix& factors,
                            const std::vector<int>& causes, const std::vector<int>& effects,
                            const std::vector<int>& proteins, const Rcpp::List& job) {
  dynamics::Matrix evidence;
  dynamics::Matrix tests(causes.size(), 4);
  pdabc::run_job(job, [&, data = as_steps(steps), f = view(factors)](Runtime& runtime) {
    const dynamics::Rivals rivals(data, f, runtime);
    evidence = rivals.evidence();
    runtime.parallel_for(causes.size(), [&](std::size_t arc, std::size_t) {
      const dynamics::Rivals::Test test =
          rivals.test(causes[arc], effects[arc], {proteins.data(), data.nodes()});
      tests.row(pdabc::eigen_index(arc)) << test.line, test.curve, test.freedom, test.precedence;
    });
  });
  return Rcpp::List::create(Named("evidence") = to_r(evidence), Named("tests") = to_r(tests));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_link_snapshots(const Rcpp::NumericMatrix& values, const Rcpp::IntegerVector& frames,
                              const Rcpp::IntegerVector& samples, const Rcpp::IntegerVector& series,
                              const Rcpp::List& job) {
  const dynamics::Snapshots cells{view(values), view(frames), view(samples), view(series)};
  const auto links =
      job_result(job, [&](Runtime& runtime) { return dynamics::link_snapshots(cells, runtime); });
  return Rcpp::List::create(
      Named("means") = to_r(links.means), Named("variances") = to_r(links.variances),
      Named("partial") = to_r(links.partial), Named("lead") = to_r(links.lead),
      Named("lead_error") = to_r(links.lead_error));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_increments(const Rcpp::NumericMatrix& predictors,
                              const Rcpp::NumericMatrix& rates, const Rcpp::NumericMatrix& factors,
                              const Rcpp::NumericVector& lambdas, double ridge, bool keep_path,
                              const Rcpp::List& job) {
  const auto path = job_result(job, [&, x = view(predictors), y = view(rates), f = view(factors),
                                     l = view(lambdas)](Runtime& runtime) {
    return dynamics::fit_increments({x, runtime}, y, f, l, ridge, keep_path, runtime);
  });
  return Rcpp::List::create(
      Named("mean_size") = to_r(path.mean_size), Named("mean_value") = to_r(path.mean_value),
      Named("coefficients") = to_r(path.coefficients), Named("converged") = path.converged);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_test_granger(const Rcpp::NumericMatrix& predictors,
                            const Rcpp::NumericMatrix& responses, const Rcpp::List& job) {
  const auto tests = job_result(job, [x = view(predictors), y = view(responses)](Runtime& runtime) {
    return dynamics::test_granger({x, runtime}, y, runtime);
  });
  return Rcpp::List::create(
      Named("statistic") = to_r(tests.statistic), Named("df1") = to_r(tests.numerator_df),
      Named("df2") = to_r(tests.denominator_df), Named("lag") = to_r(tests.lag));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_cenr(const Rcpp::NumericMatrix& predictors, const Rcpp::NumericMatrix& responses,
                        const Rcpp::NumericMatrix& factors, const Rcpp::NumericMatrix& bounds,
                        const Rcpp::NumericMatrix& penalties, const Rcpp::List& job) {
  return candidate_list(
      job_result(job, [x = view(predictors), y = view(responses), f = view(factors),
                       b = view(bounds), p = view(penalties)](Runtime& runtime) {
        return dynamics::fit_cenr({x, runtime}, y, f, b, p, runtime);
      }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_cgp(const Rcpp::NumericMatrix& predictors, const Rcpp::NumericMatrix& responses,
                       const Rcpp::NumericMatrix& factors, const Rcpp::NumericMatrix& penalties,
                       const Rcpp::List& job) {
  return candidate_list(job_result(job, [x = view(predictors), y = view(responses),
                                         f = view(factors), p = view(penalties)](Runtime& runtime) {
    return dynamics::fit_cgp({x, runtime}, y, f, p, runtime);
  }));
}

// Rows and nodes count from 0.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_critical_times(const Rcpp::NumericMatrix& values,
                                       const Rcpp::NumericVector& times,
                                       const Rcpp::IntegerVector& centres,
                                       const Rcpp::IntegerVector& ends, int reach,
                                       const Rcpp::IntegerVector& causes,
                                       const Rcpp::IntegerVector& effects,
                                       const Rcpp::NumericVector& signs, const Rcpp::List& job) {
  const dynamics::Windows windows{view(centres), view(ends), reach};
  return to_r(job_result(job, [&, x = view(values), t = view(times), from = view(causes),
                               to = view(effects), s = view(signs)](Runtime& runtime) {
    return dynamics::find_critical_times(x, t, windows, from, to, s, runtime);
  }));
}

// [[Rcpp::export(rng = false)]]
double cpp_count_lucky_guesses(const Rcpp::NumericVector& observed, const Rcpp::NumericVector& pool,
                               double squares, int rounds, int seed, std::size_t stream,
                               const Rcpp::List& job) {
  const pdabc::Random random = pdabc::seeded(seed).stream(stream);
  return job_result(job, [&, y = view(observed), values = view(pool)](Runtime& runtime) {
    return static_cast<double>(
        dynamics::count_lucky_guesses(y, values, squares, rounds, random, runtime));
  });
}

// Column by column: in how many rows two columns hold the same number.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_count_meetings(const Rcpp::IntegerMatrix& rows) {
  const Eigen::Map<const Eigen::ArrayXXi> values(rows.begin(), rows.nrow(), rows.ncol());
  Eigen::MatrixXi counts(values.cols(), values.cols());
  for (Eigen::Index a = 0; a < values.cols(); ++a) {
    for (Eigen::Index b = 0; b <= a; ++b) {
      counts(a, b) = counts(b, a) = (values.col(a) == values.col(b)).cast<int>().sum();
    }
  }
  return to_r(counts);
}
