#pragma once

#include <optional>
#include <vector>

#include "core/graph/equivalence.h"
#include "core/score/score.h"

namespace pdabc {

struct VotedArc {
  Arc arc;
  bool compelled;  // Every equivalent graph has the arc this way round.
  int sign;
};
using Vote = std::vector<VotedArc>;

Vote cast_vote(const Dag& dag, const Score& score, const KnownDirections& is_known);

// A direction is resolved from this share of a link's support on.
constexpr double kResolvedDirection = 0.85;

// What a resolved direction rests on, in the order of evidence_names in R.
enum class Evidence : std::uint8_t { kNone, kIntervention, kPrior, kPattern };

// One ordered pair of the result; as.data.frame() in R documents the fields.
struct PairSupport {
  Arc arc;
  double strength;
  double direction;
  int sign;
  bool selected = false;
  Evidence evidence = Evidence::kNone;
  bool feedback = false;
  // The row of the response table that resolved the arc.
  std::optional<std::size_t> contrast = std::nullopt;

  bool is_resolved() const { return direction >= kResolvedDirection; }
};

struct Fusion {
  std::vector<PairSupport> pairs;  // Both orders of every link that has a vote.
  std::vector<Arc> kept_out;       // Arcs with enough support that would have closed a cycle.
};

// Without the arcs from unmeasured targets.
Dag selected_arcs(const Fusion& fusion, std::size_t n_markers);

// Keeps every arc that more than `share` of the votes hold, cycles or not.
Fusion fuse_by_arcs(const std::vector<Vote>& votes, std::size_t n_nodes, double share);

// Keeps links that more than `share` of the votes hold, strongest first, as a DAG within `rules`.
Fusion fuse_acyclic(const std::vector<Vote>& votes, const ArcRules& rules, double share);

}  // namespace pdabc
