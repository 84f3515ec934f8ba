#pragma once

#include <utility>
#include <vector>

#include "core/sem/objective.h"
#include "core/sem/total_effects.h"

// Block coordinate search. A refit is cubic in the markers, so a large panel is searched one block
// at a time. The rest of the model is fixed, and enters through its effects on the block.

namespace pdabc {

struct Block {
  Parents members;
  Parents active;  // The members whose edges may change.
};

// Makes each dirty marker active once, in a block with its neighbours and its best candidate
// partners.
class BlockScheduler {
 public:
  // `candidates` has, per marker, the partners of the most promising missing edges, best first.
  BlockScheduler(Dag candidates, const NodeMask& is_dirty, const SemOptions& options)
      : candidates_(std::move(candidates)),
        block_size_(options.block_size),
        was_active_(is_dirty.size()) {
    for (Node marker = 0; marker < is_dirty.size(); ++marker)
      was_active_[marker] = is_dirty[marker] == 0 ? 1 : 0;
  }

  // Blocks that can be searched in parallel: none holds another's active marker. Empty at the end.
  std::vector<Block> schedule_round(const LatentSem& model);

 private:
  void find_neighborhoods(const LatentSem& model);
  bool is_schedulable(Node marker) const;
  Block grow_block(Node seed);

  Dag candidates_;
  std::size_t block_size_;
  Dag neighborhoods_;
  NodeMask was_active_;
  // In the earlier blocks of this round.
  NodeMask is_member_;
  NodeMask is_active_;
};

// A block's subproblem, and the part of `model` within it.
std::pair<Subproblem, LatentSem> extract_subproblem(const Subproblem& panel, const Block& block,
                                                    const LatentSem& model,
                                                    const TotalEffects& effects);

// Replaces the part of `model` among `members`.
void merge_subproblem(const Parents& members, const LatentSem& part, LatentSem& model);

}  // namespace pdabc
