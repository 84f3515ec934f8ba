#include "core/sem/blocks.h"

#include <Eigen/LU>
#include <algorithm>
#include <optional>

#include "core/stats/matrices.h"

namespace pdabc {
namespace {

using Eigen::MatrixXd;

// With the other markers marginalised, a block's activities follow an SEM of the same form.
void marginalize_external_nodes(const LatentSem& model, const MatrixXd& effects,
                                const Parents& members, const LatentSem& part,
                                SufficientStatistics& statistics) {
  const MatrixXd inverse_effects = rows_of(effects, members).inverse();
  const MatrixXd identity = MatrixXd::Identity(inverse_effects.rows(), inverse_effects.cols());
  const MatrixXd coefficients = identity - inverse_effects - part.get_coefficients();
  statistics.external_coefficients = (coefficients.array().abs() < 1e-12).select(0.0, coefficients);
  const MatrixXd scaled_effects = effects * inverse_effects;
  statistics.external_disturbances =
      scaled_effects.transpose() * model.multiply_by_disturbances(scaled_effects) -
      part.multiply_by_disturbances(identity);
}

}  // namespace

void BlockScheduler::find_neighborhoods(const LatentSem& model) {
  std::vector<std::vector<std::pair<double, Node>>> weighted(was_active_.size());
  for (const Edge& edge : model.edges) {
    weighted[edge.from].emplace_back(-std::abs(edge.value), edge.to);
    weighted[edge.to].emplace_back(-std::abs(edge.value), edge.from);
  }
  std::vector<std::vector<Node>> neighbors(weighted.size());  // Strongest first.
  for (Node marker = 0; marker < weighted.size(); ++marker) {
    std::sort(weighted[marker].begin(), weighted[marker].end());
    for (const auto& [weight, other] : weighted[marker]) neighbors[marker].push_back(other);
  }
  neighborhoods_.assign(weighted.size(), {});
  const std::size_t max_size = block_size_ + 2;
  for (Node marker = 0; marker < weighted.size(); ++marker) {
    // The edges of a hub that does not fit are searched from their other ends.
    if (was_active_[marker] != 0 || neighbors[marker].size() >= max_size) continue;
    Parents& neighborhood = neighborhoods_[marker] = {marker};
    const auto add_members = [&](auto first, auto last, std::size_t limit) {
      for (; first != last && neighborhood.size() < limit; ++first) {
        if (!contains(neighborhood, *first)) toggle_member(neighborhood, *first);
      }
    };
    add_members(neighbors[marker].begin(), neighbors[marker].end(), max_size);
    add_members(candidates_[marker].begin(), candidates_[marker].end(), neighborhood.size() + 2);
    // Only its other edges tell a hub from a confounder, so a hub brings its three strongest.
    for (const Node other : Parents(neighborhood)) {
      if (other != marker && neighbors[other].size() >= 6)
        add_members(neighbors[other].begin(), neighbors[other].begin() + 3, max_size);
    }
  }
}

bool BlockScheduler::is_schedulable(Node marker) const {
  const Parents& neighborhood = neighborhoods_[marker];
  return was_active_[marker] == 0 && is_member_[marker] == 0 && neighborhood.size() > 1 &&
         std::none_of(neighborhood.begin(), neighborhood.end(),
                      [&](Node other) { return is_active_[other] != 0; });
}

// Activates the member that needs the fewest new members, for as long as those fit.
Block BlockScheduler::grow_block(Node seed) {
  Block block;
  for (Node next = seed; was_active_[next] == 0;) {
    for (const Node marker : neighborhoods_[next]) {
      if (!contains(block.members, marker)) toggle_member(block.members, marker);
    }
    toggle_member(block.active, next);
    was_active_[next] = 1;
    std::size_t min_new_count = block_size_ + 1 - std::min(block_size_, block.members.size());
    for (const Node marker : block.members) {
      if (!is_schedulable(marker)) continue;
      const auto new_count = static_cast<std::size_t>(
          std::count_if(neighborhoods_[marker].begin(), neighborhoods_[marker].end(),
                        [&](Node other) { return !contains(block.members, other); }));
      if (new_count >= min_new_count) continue;
      min_new_count = new_count;
      next = marker;
    }
  }
  return block;
}

std::vector<Block> BlockScheduler::schedule_round(const LatentSem& model) {
  find_neighborhoods(model);
  is_member_.assign(neighborhoods_.size(), 0);
  is_active_ = is_member_;
  // A large neighbourhood contains many small ones.
  Order seeds = in_order(neighborhoods_.size());
  std::stable_sort(seeds.begin(), seeds.end(), [&](Node a, Node b) {
    return neighborhoods_[a].size() > neighborhoods_[b].size();
  });
  std::vector<Block> blocks;
  for (const Node seed : seeds) {
    // The blocks of a round do not see each other's changes, so they cover only half the panel.
    if (2 * blocks.size() * block_size_ >= seeds.size()) break;
    if (!is_schedulable(seed)) continue;
    const Block& block = blocks.emplace_back(grow_block(seed));
    for (const Node marker : block.members) is_member_[marker] = 1;
    for (const Node marker : block.active) is_active_[marker] = 1;
  }
  return blocks;
}

std::pair<Subproblem, LatentSem> extract_subproblem(const Subproblem& panel, const Block& block,
                                                    const LatentSem& model,
                                                    const TotalEffects& effects) {
  const Parents& members = block.members;
  Subproblem subproblem{{},
                        {},
                        {submatrix(panel.statistics.covariance, members),
                         rows_of(panel.statistics.known_noise, members),
                         panel.statistics.sample_size,
                         {},
                         {}},
                        panel.penalties.select(members),
                        std::vector<std::vector<Input>>(members.size()),
                        panel.responses,
                        panel.options};
  for (const Node member : members) {
    subproblem.markers.push_back(panel.markers[member]);
    subproblem.is_active.push_back(contains(block.active, member) ? 1 : 0);
  }
  LatentSem part{{},
                 rows_of(model.log_disturbance_variances, members),
                 rows_of(model.log_measurement_variances, members),
                 rows_of(model.loadings, members)};
  for (const Edge& edge : model.edges) {
    const std::optional<Node> to = find_node_index(members, edge.to);
    if (!to) continue;
    if (const std::optional<Node> from = find_node_index(members, edge.from)) {
      part.edges.push_back({*from, *to, edge.is_bidirected, edge.value});
    } else if (!edge.is_bidirected) {
      subproblem.external_inputs[*to].push_back({panel.markers[edge.from], edge.value});
    }
  }
  marginalize_external_nodes(model, effects.on(members), members, part, subproblem.statistics);
  return {std::move(subproblem), std::move(part)};
}

void merge_subproblem(const Parents& members, const LatentSem& part, LatentSem& model) {
  const auto is_internal = [&](const Edge& edge) {
    return contains(members, edge.from) && contains(members, edge.to);
  };
  model.edges.erase(std::remove_if(model.edges.begin(), model.edges.end(), is_internal),
                    model.edges.end());
  for (const Edge& edge : part.edges)
    model.edges.push_back({members[edge.from], members[edge.to], edge.is_bidirected, edge.value});
  for (Node index = 0; index < members.size(); ++index) {
    model.log_disturbance_variances(members[index]) = part.log_disturbance_variances(index);
    model.log_measurement_variances(members[index]) = part.log_measurement_variances(index);
  }
}

}  // namespace pdabc
