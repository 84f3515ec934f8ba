#include "core/score/sink_order.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <tuple>

#include "core/stats/linear_solvers.h"
#include "core/stats/regression.h"

namespace pdabc {
namespace {

constexpr std::size_t kBeamWidth = 24;
// As a multiple of BIC's. Chance arcs fall on all orders alike, but a missed arc hides a wrong one.
constexpr double kPenalty = 0.6;

// One way to take nodes off.
struct Peeling {
  Order taken;
  std::vector<double> is_taken;  // Serves as ranks.
  std::uint64_t key = 0;         // Of the set taken.
  // What the arcs of the nodes taken cost, and what those nodes' fits lose by having no more.
  double cost = 0.0;
  Eigen::MatrixXd precision;  // Of the nodes that are left.
  // Each node's best parents among those that are left; null once it is taken.
  std::vector<std::shared_ptr<const Regression>> fits;
};

class Peeler {
 public:
  Peeler(const Eigen::MatrixXd& correlations, double n, const Runtime& runtime)
      : runtime_(runtime),
        n_nodes_(static_cast<Node>(correlations.cols())),
        price_(kPenalty * std::log(n) / n),
        hurdles_(n_nodes_, std::exp(price_)),
        beam_(1) {
    Peeling& start = beam_.front();
    const Eigen::MatrixXd& precision = start.precision = inverse(correlations, runtime);
    start.is_taken.resize(n_nodes_);
    start.fits.resize(n_nodes_);
    for (Node node = 0; node < n_nodes_; ++node) {
      Parents parents;
      for (Node other = 0; other < n_nodes_; ++other) {
        const double bar = 0.25 * price_ * precision(node, node) * precision(other, other);
        if (other != node && precision(node, other) * precision(node, other) > bar) {
          parents.push_back(other);
        }
      }
      Regression fit;
      fit.reset(correlations.data(), n_nodes_, node, parents);
      settle(std::move(fit), node, start);
    }
  }

  Order order() {
    for (Node level = 0; level < n_nodes_; ++level) advance();
    return {beam_.front().taken.rbegin(), beam_.front().taken.rend()};
  }

 private:
  void advance() {
    std::vector<std::tuple<double, std::size_t, Node>> options;
    for (std::size_t way = 0; way < beam_.size(); ++way) {
      for (Node node = 0; node < n_nodes_; ++node) {
        if (beam_[way].fits[node]) options.emplace_back(cost_with(beam_[way], node), way, node);
      }
    }
    std::sort(options.begin(), options.end());
    std::vector<Peeling> next;
    std::set<std::uint64_t> seen;
    for (const auto& [cost, way, node] : options) {
      if (next.size() == kBeamWidth) break;
      const std::uint64_t key = beam_[way].key ^ scramble(node + 1U);
      if (!seen.insert(key).second) continue;
      Peeling& peeling = next.emplace_back(beam_[way]);
      peeling.key = key;
      peeling.cost = cost;
      take(node, peeling);
    }
    beam_ = std::move(next);
  }

  double cost_with(const Peeling& peeling, Node node) const {
    const Regression& fit = *peeling.fits[node];
    // In this order, std::max also absorbs the NaN of collinear markers.
    const double loss = std::log(std::max(1.0, fit.residual() * peeling.precision(node, node)));
    return peeling.cost + loss + price_ * static_cast<double>(fit.predictors().size());
  }

  void take(Node node, Peeling& peeling) const {
    peeling.taken.push_back(node);
    peeling.is_taken[node] = 1.0;
    peeling.fits[node] = nullptr;
    const Eigen::VectorXd column =
        peeling.precision.col(node) / std::sqrt(std::max(1.0, peeling.precision(node, node)));
    peeling.precision.noalias() -= column * column.transpose();
    for (Node other = 0; other < n_nodes_; ++other) {
      if (!peeling.fits[other] || !peeling.fits[other]->uses(node)) continue;
      Regression fit = *peeling.fits[other];
      fit.toggle(node);
      settle(std::move(fit), other, peeling);
    }
  }

  void settle(Regression fit, Node node, Peeling& peeling) const {
    runtime_.checkpoint();
    peeling.is_taken[node] = 1.0;
    for (Node step = 0; step < n_nodes_; ++step) {
      Regression::Change best = fit.best_addition(hurdles_.data(), peeling.is_taken.data(), 0.5);
      for (const Node parent : fit.predictors()) {
        const double factor = fit.ratio_if_removed(parent) / hurdles_[parent];
        if (factor < best.factor) best = {parent, factor};
      }
      if (best.factor > 1.0 - 1e-3 * price_) break;
      fit.toggle(best.variable);
    }
    peeling.is_taken[node] = 0.0;
    peeling.fits[node] = std::make_shared<Regression>(std::move(fit));
  }

  const Runtime& runtime_;
  Node n_nodes_;
  double price_;  // Of an arc, on the scale of log residual variance.
  std::vector<double> hurdles_;
  std::vector<Peeling> beam_;
};

}  // namespace

Order order_by_sinks(const Eigen::MatrixXd& correlations, double n, const Runtime& runtime) {
  return Peeler(correlations, n, runtime).order();
}

}  // namespace pdabc
