#include "core/dynamics/forest.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/runtime/lanes.h"
#include "core/stats/eigen_index.h"

namespace pdabc::dynamics {
namespace {

constexpr std::size_t kLeastToSplit = 10;
constexpr std::size_t kMostPerTree = 1000;
constexpr std::size_t kBlock = 16;  // The causes that one pass over a branch tries.

// One step: its causes side by side, its weight, and its weighted response.
struct Sample {
  const float* causes;
  float weight;
  float response;
};

// Like std::partition, but branch-free, and with the same resulting order on every platform, on
// which the later random draws depend.
template <typename Predicate>
Sample* partition_samples(Sample* first, const Sample* last, const Predicate& predicate) {
  for (Sample* next = first; next != last; ++next) {
    // Evaluating `predicate` before the swap avoids a store-forwarding stall.
    const bool is_left = predicate(*next);
    std::swap(*first, *next);
    first += static_cast<std::ptrdiff_t>(is_left);
  }
  return first;
}

// Grows trees for one effect. Every cause is tried at every split, each at one cut: halfway between
// two random samples. So a split is one pass over the branch, with the causes in vector lanes.
class Grower {
 public:
  Grower(AlignedFloats preference, Random random)
      : preference_(std::move(preference)), gains_(preference_.size()), random_(random) {}

  // Adds the gain of each split to its cause's `credit`. Returns the sum of squares at the root.
  template <typename Lanes>
  double grow(std::vector<Sample>& samples, Eigen::Ref<Vector> credit) {
    if (samples.size() > kMostPerTree) random_.shuffle(samples);
    pending_.assign(1, {samples.data(), samples.data() + std::min(samples.size(), kMostPerTree)});
    double squares = 0.0;
    std::for_each(pending_[0].first, pending_[0].second, [&](const Sample& sample) {
      squares += sample.response * sample.response / sample.weight;
    });
    while (!pending_.empty()) {
      const auto [first, last] = pending_.back();
      pending_.pop_back();
      const auto count = static_cast<std::size_t>(last - first);
      if (count < kLeastToSplit) continue;
      const float* one = first[random_.below(count)].causes;
      const float* other = first[random_.below(count)].causes;
      const float gain = try_cuts<Lanes>(first, last, one, other);
      if (gain <= 0.0F) continue;
      // Causes that split alike take turns.
      std::size_t cause = random_.below(gains_.size());
      while (gains_[cause] < gain) cause = cause + 1 == gains_.size() ? 0 : cause + 1;
      const float cut = 0.5F * (one[cause] + other[cause]);
      Sample* middle = partition_samples(
          first, last, [&](const Sample& sample) { return sample.causes[cause] <= cut; });
      if (middle == last) continue;
      credit[eigen_index(cause)] += gain;
      pending_.emplace_back(first, middle);
      pending_.emplace_back(middle, last);
    }
    return squares;
  }

 private:
  // Fills in each cause's gain, and returns the highest.
  template <typename Lanes>
  float try_cuts(const Sample* first, const Sample* last, const float* one, const float* other) {
    using Floats = typename Lanes::Floats;
    constexpr std::size_t kVectors = kBlock / Lanes::kFloats;
    constexpr float kTiny = 1e-6F;
    float weight = 0.0F;
    float response = 0.0F;
    for (const Sample* sample = first; sample != last; ++sample) {
      weight += sample->weight;
      response += sample->response;
    }
    const Floats zero{};
    Floats highest{};
    Floats value;
    for (std::size_t block = 0; block < gains_.size(); block += kBlock) {
      std::array<Floats, kVectors> cuts{};
      std::array<Floats, kVectors> weights{};
      std::array<Floats, kVectors> responses{};
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) {
        load(cuts[v], one + block + v * Lanes::kFloats);
        load(value, other + block + v * Lanes::kFloats);
        cuts[v] = 0.5F * (cuts[v] + value);
      }
      for (const Sample* sample = first; sample != last; ++sample) {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < kVectors; ++v) {
          load(value, sample->causes + block + v * Lanes::kFloats);
          weights[v] += value <= cuts[v] ? sample->weight - zero : zero;
          responses[v] += value <= cuts[v] ? sample->response - zero : zero;
        }
      }
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Floats excess = responses[v] - weights[v] * (response / weight);
        load(value, &preference_[block + v * Lanes::kFloats]);
        value *= excess * excess * weight / (weights[v] * (weight - weights[v]) + kTiny);
        store(value, &gains_[block + v * Lanes::kFloats]);
        highest = value > highest ? value : highest;
      }
    }
    float best = 0.0F;
    for (std::size_t lane = 0; lane < Lanes::kFloats; ++lane)
      best = std::max<float>(best, highest[lane]);
    return best;
  }

  AlignedFloats preference_;
  AlignedFloats gains_;
  Random random_;
  std::vector<std::pair<Sample*, Sample*>> pending_;
};

// What the trees are to explain, times the roots of the weights. Zero if nothing is left.
Vector left_to_explain(const Steps& steps, const Matrix& starts, Aspect aspect, Index effect) {
  const Vector roots = steps.roots(effect);
  const Vector own = roots.cwiseProduct(starts.col(effect));
  Basis past(steps.rows());
  past.add(roots);
  const Vector level = past.residual(steps.weighted_response(effect));
  past.add(own);
  if (aspect == Aspect::kChange) past.add(own.cwiseProduct(starts.col(effect)));
  const Vector change = past.residual(level);
  if (Basis::is_rounding(change.squaredNorm(), level.squaredNorm())) return 0.0 * change;
  return (aspect == Aspect::kChange ? change : Vector(level + change)).normalized();
}

}  // namespace

Matrix forest_importances(const Steps& steps, Aspect aspect, const MatrixIn& factors, Index trees,
                          const Random& random, Runtime& runtime) {
  const auto nodes = static_cast<std::size_t>(steps.nodes());
  const std::size_t width = blocks_of(nodes, kBlock) * kBlock;
  const Matrix starts = standardised(steps.starts);
  AlignedFloats causes(width * static_cast<std::size_t>(steps.rows()));
  Eigen::Map<Eigen::MatrixXf>(causes.data(), eigen_index(width), steps.rows())
      .topRows(steps.nodes()) =
      (aspect == Aspect::kChange ? standardised(steps.starts + steps.ends) : starts)
          .transpose()
          .cast<float>();

  Matrix importances = Matrix::Zero(steps.nodes(), steps.nodes());
  const Vectoriser vectorised;
  for_each_index(runtime, steps.nodes(), [&](Index effect) {
    const Vector roots = steps.roots(effect);
    const Vector left = left_to_explain(steps, starts, aspect, effect);
    std::vector<Sample> samples;
    for (Index row = 0; row < steps.rows(); ++row) {
      if (roots[row] < 1e-6) continue;
      samples.push_back({&causes[static_cast<std::size_t>(row) * width],
                         static_cast<float>(roots[row] * roots[row]),
                         static_cast<float>(roots[row] * left[row])});
    }
    AlignedFloats preference(width);
    for (std::size_t cause = 0; cause < nodes; ++cause) {
      const double factor = factors(eigen_index(cause), effect);
      preference[cause] = factor > 0.0 ? static_cast<float>(1.0 / factor) : 1.0F;
    }
    Grower grower(std::move(preference), random.stream(static_cast<std::uint64_t>(effect)));
    double squares = 0.0;
    for (Index tree = 0; tree < trees; ++tree) {
      runtime.checkpoint();
      vectorised([&](auto lanes) {
        squares += grower.grow<decltype(lanes)>(samples, importances.col(effect));
      });
    }
    if (squares > 0.0) importances.col(effect) /= squares;
  });
  return importances;
}

}  // namespace pdabc::dynamics
