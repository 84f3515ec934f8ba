#pragma once

#include <memory>
#include <vector>

#include "core/score/score.h"

namespace pdabc {

// What a bee holds.
struct Solution {
  Dag dag;
  Order order;  // Kept by order moves only.
  double score = -kInfinity;
};

// The graph that a colony's bees work on in turn, with each node's family at hand.
class Workbench {
 public:
  explicit Workbench(const Score& score) : score_(score), dag_(score.rules().required) {
    for (Node node = 0; node < dag_.size(); ++node) {
      families_.push_back(score.new_family());
      families_.back()->reset(node, dag_[node]);
      n_arcs_ += dag_[node].size();
    }
  }

  const Score& scorer() const { return score_; }
  const Dag& dag() const { return dag_; }
  std::size_t n_arcs() const { return n_arcs_; }
  const Family& operator[](Node node) const { return *families_[node]; }

  void load(const Dag& dag) {
    for (Node node = 0; node < dag_.size(); ++node) {
      if (dag_[node] == dag[node]) continue;
      families_[node]->reset(node, dag[node]);
      note(node);
    }
  }

  void toggle(Arc arc) {
    families_[arc.to]->toggle(arc.from);
    note(arc.to);
  }

  // Takes `family` in place of its node's, and hands the old one back in it.
  void swap_in(std::unique_ptr<Family>& family) {
    families_[family->node()].swap(family);
    note(family->node());
  }

  double score() const {
    double total = 0.0;
    for (const auto& family : families_) total += family->score();
    return total;
  }

 private:
  void note(Node node) {
    n_arcs_ += families_[node]->parents().size() - dag_[node].size();
    dag_[node] = families_[node]->parents();
  }

  const Score& score_;
  Dag dag_;
  std::size_t n_arcs_ = 0;
  std::vector<std::unique_ptr<Family>> families_;
};

}  // namespace pdabc
