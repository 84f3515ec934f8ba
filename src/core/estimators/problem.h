#pragma once

#include <cstdint>

#include "core/data/cells.h"
#include "core/data/discretize.h"
#include "core/sem/interventions.h"
#include "core/swarm/fusion.h"

namespace pdabc {

// In the order of score_names in R.
enum class ScoreKind : std::uint8_t { kK2, kBdeu, kGaussian };

struct ScoreOptions {
  ScoreKind kind = ScoreKind::kK2;
  bool prefers_lines = false;  // Linear data get the Gaussian score instead.
  double iss = 1.0;            // BDeu only.
  double penalty = 0.0;        // Gaussian only.
  bool blurred = true;         // Levels stand for measurements, not for states that are discrete.
  DiscretizeOptions discretize;
  std::size_t supported_parents = 0;  // The most that the cells support in a pooled table.
};

// The cells, the rules and the choice of score: all that a search is given.
struct Problem {
  Cells cells;
  ArcRules rules;
  ScoreOptions scoring;
  Interventions interventions = {};
};

// The arcs whose direction the rules or the interventions fix. `problem` must outlive the result.
KnownDirections known_directions(const Problem& problem, bool use_targets);

// Says what each resolved direction of a vote rests on.
void name_evidence(const Problem& problem, bool use_targets, Fusion& fusion);

// Each node's term of a given graph's score.
std::vector<double> score_graph(Problem problem, const Dag& dag, Runtime& runtime);

}  // namespace pdabc
