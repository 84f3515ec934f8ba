#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "core/runtime/random.h"
#include "core/stats/numbers.h"

namespace pdabc {

using Row = std::uint32_t;
using Rows = std::vector<Row>;

enum class Effect : std::uint8_t { kNone, kInhibit, kActivate, kPerturb };

// Whether the effect tells the target's level, whatever was measured.
inline bool clamps(Effect effect) {
  return effect == Effect::kInhibit || effect == Effect::kActivate;
}

// A marker: measurements (NaN if missing), or codes from 1 to `levels` (below 1 if missing).
struct Marker {
  const double* values = nullptr;
  const int* codes = nullptr;
  std::size_t levels = 0;
  double mass = 0.0;  // Of its isotope, if it has one.
  // A sparse marker has `values` for these ascending rows alone, and is 0 in the others. Only the
  // default method takes such markers.
  bool is_sparse = false;
  std::pair<const int*, const int*> stored{};

  bool is_discrete() const { return codes != nullptr; }
  double operator[](std::size_t row) const {
    if (is_sparse) return stored_value(row);
    if (!is_discrete()) return values[row];
    return codes[row] < 1 ? kNaN : codes[row];
  }
  // Its values in many rows, which is far quicker for a sparse marker.
  std::vector<double> in(const Rows& rows) const;

 private:
  double stored_value(std::size_t row) const;
};

// Codes from 1 to `count`; without codes, every cell has the first label.
struct Labels {
  const int* codes = nullptr;
  std::size_t count = 1;

  std::size_t operator[](std::size_t row) const {
    return codes == nullptr ? 0 : static_cast<std::size_t>(codes[row] - 1);
  }
};

// The checked input. It borrows its columns from the caller.
struct Cells {
  std::size_t n_rows = 0;
  std::vector<Marker> markers;
  std::vector<const double*> covariates;
  std::vector<Marker> unlearned;  // Other channels, which may show the cells' size.
  const double* time = nullptr;   // Of acquisition.
  Labels condition;
  Labels stratum;
  Labels donor;    // Each stratum lies within one donor.
  Labels context;  // Each stratum lies within one context.
  Labels block;    // The strata that are fixed effects in the response test.
  // These two are numbered within their condition. A replicate holds one or more samples.
  Labels sample;
  Labels replicate;
  bool is_bulk = false;  // Each row is a sample.
  // Per condition, the condition against which its shifts are evidence: itself if they are
  // nuisance.
  std::vector<std::size_t> baseline;
  std::vector<Effect> effects;  // Per condition, then marker.
  // Likewise, the largest probability of a response over the contexts. Empty without responses.
  std::vector<double> response_probabilities;

  Effect effect(std::size_t in_condition, std::size_t marker) const {
    return effects[in_condition * markers.size() + marker];
  }
  double get_response_probability(std::size_t in_condition, std::size_t marker) const {
    return response_probabilities.empty()
               ? 0.0
               : response_probabilities[in_condition * markers.size() + marker];
  }
  bool has_target(std::size_t in_condition) const {
    for (std::size_t marker = 0; marker < markers.size(); ++marker) {
      if (effect(in_condition, marker) != Effect::kNone) return true;
    }
    return false;
  }
  bool has_discrete_marker() const {
    return std::any_of(markers.begin(), markers.end(), std::mem_fn(&Marker::is_discrete));
  }
};

std::vector<std::size_t> targeting_conditions(const Cells& cells, std::size_t marker);

// Positions in `rows`, split by condition.
std::vector<Rows> split_by_condition(const Cells& cells, const Rows& rows);

// Draws `share` of each group without replacement, thinning the largest groups until at most about
// `limit` are drawn. The result keeps the groups in turn.
Rows draw_rows(const std::vector<Rows>& groups, double share, std::size_t limit, Random& random);

// Rows in groups that share their stratum, and either their condition and sample (kSamples) or
// their baseline condition (kContexts). Groups are numbered in the order of those labels.
struct Groups {
  enum Kind : std::uint8_t { kSamples, kContexts };

  Groups(const Cells& cells, const Rows& rows, Kind kind);

  std::size_t count() const { return firsts.size(); }
  // The indices into `rows` of each group.
  std::vector<Rows> split() const;

  std::vector<std::uint32_t> of_place;
  Rows firsts;  // Each group's first row.
};

}  // namespace pdabc
