#include "core/subnetworks/shap.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace pdabc::subnetworks {
namespace {

constexpr std::size_t kDepth = 20;
constexpr double kGainTieFactor = 1 + 1e-12;

// Ten Gauss-Legendre points, one of each symmetric pair on [-1, 1]. They integrate the degree 19
// that a chain of kDepth splits can reach.
constexpr std::array<double, 5> kNodes{0.1488743389816312, 0.4333953941292472, 0.6794095682990244,
                                       0.8650633666889845, 0.9739065285171717};
constexpr std::array<double, 5> kWeights{0.2955242247147529, 0.2692667193099963, 0.2190863625159820,
                                         0.1494513491505806, 0.0666713443086881};

// Each split takes one gene's series off into a leaf, so the tree is a chain.
struct Split {
  std::size_t gene;
  double share;  // Of the series that reach the split.
  double value;
};

struct Chain {
  std::vector<Split> splits;
  double n_series = 0.0;
  double n_left = 0.0;  // In the last leaf.
  double last_value = 0.0;
};

Chain grow_chain(const std::vector<float>& holders, std::vector<float> series) {
  Chain chain;
  double holding = 0.0;
  for (std::size_t gene = 0; gene < series.size(); ++gene) {
    chain.n_series += series[gene];
    holding += holders[gene];
  }
  double left = chain.n_series;
  while (chain.splits.size() < kDepth && holding > 0 && holding < left) {
    // The gain is proportional to gap^2 / spread.
    std::size_t best = series.size();
    double best_gain = -1.0;
    for (std::size_t gene = 0; gene < series.size(); ++gene) {
      const double gap = holders[gene] * left - holding * series[gene];
      const double spread = series[gene] * (left - series[gene]);
      if (gap * gap > kGainTieFactor * best_gain * spread && spread > 0) {
        best = gene;
        best_gain = gap * gap / spread;
      }
    }
    if (best == series.size()) break;
    const double taken = series[best];
    chain.splits.push_back({best, taken / left, holders[best] / taken});
    left -= taken;
    holding -= holders[best];
    series[best] = 0.0F;
  }
  chain.n_left = left;
  chain.last_value = left > 0 ? holding / left : 0.0;
  return chain;
}

// The Shapley value of each split's gene for a series that ends in leaf `leaf`. It is an integral
// over the chance t that each other feature is known.
std::array<double, kDepth> shapley_values(const Chain& chain, std::size_t leaf) {
  const std::size_t depth = chain.splits.size();
  std::array<double, kDepth> values{};
  for (std::size_t point = 0; point < 2 * kNodes.size(); ++point) {
    const double t = (1 + (point % 2 == 0 ? 1 : -1) * kNodes[point / 2]) / 2;
    std::array<double, kDepth> surprise{};
    std::array<double, kDepth + 1> reach{kWeights[point / 2] / 2};
    for (std::size_t i = 0; i < depth; ++i) {
      surprise[i] = (i == leaf ? 1.0 : 0.0) - chain.splits[i].share;
      reach[i + 1] = reach[i] * (1 - chain.splits[i].share - t * surprise[i]);
    }
    double below = chain.last_value;
    for (std::size_t i = depth; i-- > 0;) {
      const Split& split = chain.splits[i];
      values[i] += reach[i] * surprise[i] * (split.value - below);
      below += (split.share + t * surprise[i]) * (split.value - below);
    }
  }
  return values;
}

}  // namespace

std::vector<double> shap_scores(const std::vector<float>& holders,
                                const std::vector<float>& series) {
  const Chain chain = grow_chain(holders, series);
  const std::size_t depth = chain.splits.size();
  std::vector<double> scores(series.size());
  for (std::size_t leaf = 0; leaf <= depth; ++leaf) {
    const double rows = leaf < depth ? series[chain.splits[leaf].gene] : chain.n_left;
    const std::array<double, kDepth> values = shapley_values(chain, leaf);
    for (std::size_t i = 0; i < depth; ++i) {
      scores[chain.splits[i].gene] += std::max(values[i], 0.0) * rows / chain.n_series;
    }
  }
  return scores;
}

}  // namespace pdabc::subnetworks
