#include "core/inference/steady_state.h"
#include "core/stats/numbers.h"
#include "job.h"
#include "r_values.h"

namespace {

pdabc::SaturationLimits read_limits(const Rcpp::List& limits) {
  return {pdabc::view(Rcpp::NumericVector(limits["lower"])),
          pdabc::view(Rcpp::NumericVector(limits["upper"]))};
}

// `network` has `edges`, whose markers count from 1, and `limits`.
pdabc::SaturatingNetwork read_network(const Rcpp::List& network) {
  const Rcpp::List edges = network["edges"];
  const std::vector<pdabc::Node> from = edges["from"];
  const std::vector<pdabc::Node> to = edges["to"];
  const std::vector<double> slope = edges["slope"];
  const std::vector<double> error = edges["error"];
  const std::vector<double> strength = edges["strength"];
  const std::vector<double> direction = edges["direction"];
  pdabc::SaturatingNetwork result{{}, read_limits(network["limits"])};
  for (std::size_t i = 0; i < from.size(); ++i) {
    result.edges.push_back(
        {{from[i] - 1, to[i] - 1}, slope[i], error[i], strength[i], direction[i]});
  }
  return result;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
double cpp_saturate(double value, double limit) { return pdabc::saturate(value, limit); }

// Matrices are markers by agents.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_update_slopes(const Rcpp::List& network, const Rcpp::NumericMatrix& levels,
                                      const Rcpp::NumericMatrix& hidden,
                                      const Rcpp::NumericMatrix& weights, const Rcpp::List& job) {
  const pdabc::SaturatingNetwork model = read_network(network);
  const pdabc::ResponseProfiles profiles{pdabc::view(levels), pdabc::view(hidden)};
  const Eigen::MatrixXd precisions = pdabc::view(weights);
  return pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    return pdabc::update_slopes(model, profiles, precisions, runtime);
  });
}

// Matrices are markers by agents.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_combine_responses(const Rcpp::List& network,
                                          const Rcpp::NumericMatrix& levels,
                                          const Rcpp::NumericMatrix& hidden,
                                          const Rcpp::List& job) {
  const pdabc::SaturatingNetwork model = read_network(network);
  const pdabc::ResponseProfiles profiles{pdabc::view(levels), pdabc::view(hidden)};
  const pdabc::SaturationLimits direct_limits = read_limits(network["direct_limits"]);
  return pdabc::to_r(pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    return pdabc::combine_responses(model, profiles, direct_limits, runtime);
  }));
}

// Markers by draws.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sample_steady_states(const Rcpp::List& network,
                                             const Rcpp::NumericVector& direct,
                                             const Rcpp::NumericVector& hidden, int draw_count,
                                             const Rcpp::List& job) {
  const pdabc::SaturatingNetwork model = read_network(network);
  const Eigen::VectorXd direct_effects = pdabc::view(direct);
  const Eigen::VectorXd hidden_effects = pdabc::view(hidden);
  return pdabc::to_r(pdabc::job_result(job, [&](pdabc::Runtime& runtime) {
    return pdabc::sample_steady_states(model, direct_effects, hidden_effects,
                                       static_cast<std::size_t>(draw_count), pdabc::Random(0),
                                       runtime);
  }));
}
