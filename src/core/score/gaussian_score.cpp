#include "core/score/gaussian_score.h"

#include <cmath>
#include <utility>

#include "core/score/linear_guesses.h"
#include "core/stats/regression.h"

namespace pdabc {
namespace {

constexpr double kMinResidualCells = 8.0;

}  // namespace

class GaussianScore::LinearFamily : public Family {
 public:
  explicit LinearFamily(const GaussianScore& model) : model_(model) {}

  void reset(Node node, const Parents& parents) override {
    node_ = node;
    parents_ = parents;
    slots_.clear();
    for (const Node parent : parents) slots_.push_back(slot_of(parent));
    const Correlations& data = model_.moments_.of(node);
    n_ = data.n;
    variance_ = data.variances[slot_of(node)];
    fit_.reset(data.matrix.data(), data.variances.size(), slot_of(node), slots_);
  }

  void copy(const Family& other) override {
    const auto& source = static_cast<const LinearFamily&>(other);
    node_ = source.node_;
    parents_ = source.parents_;
    slots_ = source.slots_;
    n_ = source.n_;
    variance_ = source.variance_;
    fit_ = source.fit_;
  }

  void toggle(Node parent) override {
    const Node slot = slot_of(parent);
    toggle_member(parents_, parent);
    toggle_member(slots_, slot);
    fit_.toggle(slot);
  }

  double score() const override {
    constexpr double kLogTwoPiE = 2.8378770664093453;
    double result = -0.5 * n_ * (kLogTwoPiE + std::log(fit_.residual() * variance_));
    for (const Node slot : slots_) result -= model_.cost(node_, slot);
    return result;
  }

  double gain(Node parent) const override {
    const Node slot = slot_of(parent);
    return slot < model_.hurdles_[node_].size() ? -0.5 * n_ * std::log(factor(slot)) : -kInfinity;
  }

  // Compares factors, which spares a logarithm for each candidate.
  Step best_step(const std::vector<double>& rank) const override {
    const Parents& scope = model_.scopes().of(node_);
    const std::vector<double>& hurdles = model_.hurdles_[node_];
    const bool is_complete = model_.scopes().is_complete();
    if (!is_complete) {
      ranks_.resize(scope.size());
      for (std::size_t slot = 0; slot < scope.size(); ++slot) ranks_[slot] = rank[scope[slot]];
    }
    const double* ranks = is_complete ? rank.data() : ranks_.data();
    Regression::Change best{0, 1.0};
    if (has_room()) best = fit_.best_addition(hurdles.data(), ranks, rank[node_]);
    for (const Node slot : slots_) {
      if (fit_.ratio_if_removed(slot) < best.factor * hurdles[slot] && ranks[slot] < rank[node_] &&
          factor(slot) < best.factor) {
        best = {slot, factor(slot)};
      }
    }
    return best.factor < 1.0 ? Step{scope[best.variable], -0.5 * n_ * std::log(best.factor)}
                             : Step{};
  }

  double slope(Node parent) const { return fit_.slope(slot_of(parent)); }

 private:
  Node slot_of(Node other) const { return model_.scopes().slot(node_, other); }

  // What a toggle does to the residual variance, with the arc's cost folded in.
  double factor(Node slot) const {
    const double hurdle = model_.hurdles_[node_][slot];
    if (fit_.uses(slot)) {
      return contains(model_.rules().required[node_], model_.scopes().of(node_)[slot])
                 ? kInfinity
                 : fit_.ratio_if_removed(slot) / hurdle;
    }
    return has_room() ? fit_.ratio_if_added(slot) * hurdle : kInfinity;
  }

  bool has_room() const {
    return parents_.size() < model_.rules().max_parents &&
           static_cast<double>(parents_.size()) + kMinResidualCells < n_;
  }

  const GaussianScore& model_;
  Parents slots_;
  double n_ = 0.0;
  double variance_ = 0.0;
  Regression fit_;
  mutable std::vector<double> ranks_;  // By slot.
};

GaussianScore::GaussianScore(Moments moments, double penalty, ArcRules rules)
    : Score(std::move(rules)),
      moments_(std::move(moments)),
      penalty_(penalty),
      penalties_(n_nodes()),
      hurdles_(n_nodes()) {
  for (Node node = 0; node < n_nodes(); ++node) {
    const double n = moments_.of(node).n;
    penalties_[node] = 0.5 * penalty * std::log(n);
    const double usual = std::exp(2.0 * penalties_[node] / n);
    hurdles_[node].reserve(costs(node).size());
    for (const double extra : costs(node)) {
      hurdles_[node].push_back(extra == 0.0 ? usual : usual * std::exp(2.0 * extra / n));
    }
  }
  for (std::size_t set = 0; set < (scopes().is_complete() ? 1 : n_nodes()); ++set) {
    tolerance_ = std::max(tolerance_, rounding_error(moments_.sets[set]));
  }
}

std::unique_ptr<Family> GaussianScore::new_family() const {
  return std::make_unique<LinearFamily>(*this);
}

std::unique_ptr<Score> GaussianScore::narrowed(Dag candidates) const {
  const Scopes narrow(candidates, n_nodes());
  Moments moments;
  for (Node node = 0; node < n_nodes(); ++node) {
    const Correlations& wide = moments_.of(node);
    Correlations& part = moments.sets.emplace_back();
    part.n = wide.n;
    for (const Node a : narrow.of(node)) {
      const std::size_t column = scopes().slot(node, a);
      part.variances.push_back(wide.variances[column]);
      for (const Node b : narrow.of(node)) {
        part.matrix.push_back(wide.matrix[column * wide.variances.size() + scopes().slot(node, b)]);
      }
    }
    moments.set_of_marker.push_back(node);
  }
  ArcRules fewer = rules();
  fewer.candidates = std::move(candidates);
  return std::make_unique<GaussianScore>(std::move(moments), penalty_, std::move(fewer));
}

std::vector<int> GaussianScore::signs(Node node, const Parents& parents) const {
  LinearFamily family(*this);
  family.reset(node, parents);
  std::vector<int> result;
  result.reserve(parents.size());
  for (const Node parent : parents) result.push_back(family.slope(parent) > 0.0 ? 1 : -1);
  return result;
}

std::vector<std::pair<Order, Dag>> GaussianScore::first_guesses(const Runtime& runtime) const {
  auto guesses = linear_guesses(
      moments_, scopes(), [this](Arc arc) { return cost(arc.to, arc.from); }, runtime);
  // The guesses draw on all cells, but a target may have too few of its own to bear their parents.
  for (auto& [order, dag] : guesses) {
    for (Node node = 0; node < dag.size(); ++node) {
      if (static_cast<double>(dag[node].size()) + kMinResidualCells > moments_.of(node).n) {
        dag[node].clear();
      }
    }
  }
  return guesses;
}

}  // namespace pdabc
