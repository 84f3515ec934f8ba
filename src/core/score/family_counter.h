#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/data/bit_planes.h"
#include "core/graph/scopes.h"
#include "core/score/count_kernels.h"
#include "core/score/log_rising.h"

namespace pdabc {

// The Dirichlet prior of a table score, with what a job's counters share.
struct TablePrior {
  std::optional<double> iss;  // BDeu's imaginary sample size. K2 has none.
  CountKernels kernels = count_kernels(instruction_set());
  mutable LogRisingTables tables;
};

// Counts and scores a family, visiting only the parent states that occur. It holds one thread's
// scratch space.
class FamilyCounter {
 public:
  FamilyCounter(const BitPlanes& planes, const Scopes& scopes, const TablePrior& prior,
                const Runtime& runtime);

  // Returns the family's log score, and sets toggled[slot] to the log score with that candidate
  // added or removed. Additions are left out unless `with_additions`.
  double score(Node node, const Parents& parents, bool with_additions,
               std::vector<double>& toggled);

  std::vector<int> signs(Node node, const Parents& parents);

 private:
  // The score's terms for tables with a given number of parent states.
  struct Terms {
    const LogRising* cell;
    const LogRising* state;
  };

  Terms terms(double n_states);
  void load_lanes(Node node);
  void count(Node node, const Parents& parents);
  void split(std::size_t depth, std::uint64_t key);
  void count_state(const Mask& cells, std::uint64_t key);
  void count_lanes(std::size_t level);
  void count_longest(std::size_t level, bool has_all_states);
  const std::uint64_t* margins();
  void score_rows(bool has_all_states);
  std::uint64_t* lane_row(std::size_t row) { return lane_counts_.data() + row * lanes_->size(); }
  template <bool kAreFew>
  void score_seen(const std::uint64_t* rows);
  template <std::size_t kSeen, bool kAreFew>
  void score_additions(const std::uint64_t* rows);
  double score_table(const std::vector<std::uint64_t>& counts, Terms table_terms) const;
  std::size_t group_states_without(std::size_t slot);

  const BitPlanes& planes_;
  const Scopes& scopes_;
  const TablePrior& prior_;
  const Runtime& runtime_;
  std::unordered_map<double, const LogRising*> known_tables_;
  // The lanes of the scopes used last, each with its node. Searches dwell on a few nodes at a time.
  std::vector<std::pair<std::optional<Node>, Lanes>> recent_lanes_;
  const Lanes* lanes_ = nullptr;

  Node node_ = 0;
  std::size_t levels_ = 0;
  std::vector<std::size_t> given_;  // The parents, and then the variables that every node has.
  Words mask_words_;
  std::vector<std::uint32_t> mask_places_;
  std::vector<Mask> masks_;  // One per depth.
  std::vector<Level> path_;

  // One record per parent state that occurs.
  std::vector<std::uint64_t> state_keys_;
  std::vector<Level> state_paths_;
  std::vector<std::uint64_t> state_counts_;

  struct Addition {
    std::size_t slot;
    std::size_t first_lane;
    std::size_t n_lanes;
    Terms terms;
    double score;
  };
  std::vector<Addition> additions_;
  // A row of counts by lane for each level seen in each state, from the first that is not scored.
  std::vector<std::uint64_t> lane_counts_;
  std::vector<std::size_t> row_levels_;
  std::size_t scored_states_ = 0;
  // For each level, the longest mask so far, whose row is not counted yet.
  std::vector<std::pair<Mask, std::size_t>> longest_;
  // The rows of some nodes without parents.
  std::vector<std::pair<std::optional<Node>, std::vector<std::uint64_t>>> recent_margins_;
  std::vector<std::uint64_t> seen_totals_;

  std::vector<std::uint32_t> group_of_state_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> buckets_;
  std::vector<std::uint64_t> merged_counts_;
};

}  // namespace pdabc
