#include "core/sem/edge_state_costs.h"

#include <algorithm>

namespace pdabc {

void EdgeStateCosts::record(const LatentSem& model) {
  const auto update_minimum = [&](double& minimum) { minimum = std::min(minimum, model.cost); };
  saved_costs_.clear();
  for (const auto& [from, to, is_bidirected, value] : model.edges) {
    update_minimum((is_bidirected ? bidirected : directed)(from, to));
    if (is_bidirected) update_minimum(bidirected(to, from));
    saved_costs_.push_back(absent(from, to));
  }
  for (double& minimum : absent.values()) update_minimum(minimum);
  for (std::size_t i = 0; i < saved_costs_.size(); ++i) {
    const Edge& edge = model.edges[i];
    absent(edge.from, edge.to) = absent(edge.to, edge.from) = saved_costs_[i];
  }
}

void EdgeStateCosts::merge(const EdgeStateCosts& other) {
  for (const auto table :
       {&EdgeStateCosts::directed, &EdgeStateCosts::bidirected, &EdgeStateCosts::absent}) {
    std::vector<double>& own = (this->*table).values();
    const std::vector<double>& others = (other.*table).values();
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = std::min(own[i], others[i]);
  }
}

void EdgeStateCosts::rebase(double old_best, double new_best, const NodeMask& is_changed) {
  for (ArcTable<double>* table : {&directed, &bidirected, &absent}) {
    for (Node to = 0; to < is_changed.size(); ++to) {
      for (Node from = 0; from < is_changed.size(); ++from) {
        if (is_changed[from] != 0 || is_changed[to] != 0) continue;
        double& cost = (*table)(from, to);
        cost = new_best + std::max(cost - old_best, 0.0);
      }
    }
  }
}

void SparseEdgeStateCosts::merge_block(const EdgeStateCosts& block,
                                       const std::vector<Node>& markers,
                                       const NodeMask& is_active) {
  for (Node to = 0; to < markers.size(); ++to) {
    for (Node from = 0; from < markers.size(); ++from) {
      if (is_active[from] == 0 && is_active[to] == 0) continue;
      directed.at(markers[from], markers[to]) = block.directed(from, to);
      bidirected.at(markers[from], markers[to]) = block.bidirected(from, to);
      absent.at(markers[from], markers[to]) = block.absent(from, to);
    }
  }
}

}  // namespace pdabc
