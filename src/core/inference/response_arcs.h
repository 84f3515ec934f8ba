#pragma once

#include <map>
#include <utility>

#include "core/score/score.h"
#include "core/sem/latent_sem.h"
#include "core/sem/response_likelihood.h"

namespace pdabc {

// An arc on the path from an agent's target to a significant response.
struct ResponseArc {
  std::size_t intervention = 0;  // The one with the clearest response.
  double slope = 0.0;            // Between conditions.
  // The probability that a repeat of the study needs this arc for the response, whatever the
  // covariance shows. 0 for an edge of the SEM that a direct arc could replace.
  double probability = 0.0;
};

using ResponseArcs = std::map<std::pair<Node, Node>, ResponseArc>;  // By `from` and `to`.

// Explains every significant response by a path from a target of its agent. A path follows edges of
// `model` through markers that moved, or the effects of another target. A response without one gets
// a direct arc, whose penalty the false discovery rate has paid, unless `rules` forbid it.
ResponseArcs explain_responses(const LatentSem& model, const Interventions& interventions,
                               const InterventionTests& tests, const ArcRules& rules,
                               const SemOptions& options, const Runtime& runtime);

}  // namespace pdabc
