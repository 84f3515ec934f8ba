#include "core/stats/ranks.h"
#include "core/stats/step_down.h"
#include "job.h"

// Normal scores within blocks, which count from 1.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_normal_scores(const Rcpp::NumericVector& values,
                                      const Rcpp::IntegerVector& block) {
  std::vector<std::vector<std::uint32_t>> blocks;
  for (std::uint32_t place = 0; place < values.size(); ++place) {
    const auto number = static_cast<std::size_t>(block.size() > 0 ? block[place] : 1);
    blocks.resize(std::max(blocks.size(), number));
    blocks[number - 1].push_back(place);
  }
  Rcpp::NumericVector scores(values.size(), NA_REAL);
  const auto value_at = [first = values.begin()](std::uint32_t place) { return first[place]; };
  for (const auto& places : blocks) {
    const pdabc::Ranking ranking(places, value_at, pdabc::Runtime(1));
    ranking.assign(pdabc::normal_scores(ranking.size()), scores.begin());
  }
  return scores;
}

// `steps` has the rows draw (from 0), observed and drawn.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_step_down_maxima(const std::vector<double>& steps, std::size_t n_draws) {
  std::vector<std::vector<pdabc::NullStep>> draws(n_draws);
  for (std::size_t i = 0; i + 2 < steps.size(); i += 3) {
    draws.at(static_cast<std::size_t>(steps[i])).push_back({steps[i + 1], steps[i + 2]});
  }
  return pdabc::step_down_maxima(std::move(draws));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_uniform(R_xlen_t n, int seed, std::size_t stream) {
  pdabc::Random random = pdabc::seeded(seed).stream(stream);
  Rcpp::NumericVector values = Rcpp::no_init(n);
  for (double& value : values) value = random.uniform();
  return values;
}
