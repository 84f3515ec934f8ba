#include "core/score/family_counter.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>

namespace pdabc {
namespace {

constexpr std::size_t kMaxLevels = 64;  // Of a marker; checked in R.
constexpr std::size_t kRecentScopes = 64;
constexpr std::size_t kRecentWords = 65536;    // Of one lane of each recent scope together.
constexpr std::size_t kWaitingCounts = 16384;  // Not yet scored, and still in the cache.

// A state's key is the sum of these over its parents. Unlike a mixed-radix index it cannot
// overflow, and a parent is still taken out by subtraction.
std::uint64_t key_part(std::size_t slot, std::size_t state) {
  return scramble((slot << 16U) + state + 1);
}

}  // namespace

FamilyCounter::FamilyCounter(const BitPlanes& planes, const Scopes& scopes, const TablePrior& prior,
                             const Runtime& runtime)
    : planes_(planes),
      scopes_(scopes),
      prior_(prior),
      runtime_(runtime),
      recent_lanes_(scopes.is_complete()
                        ? 1
                        : std::min(kRecentScopes, kRecentWords / (planes.n_words() + 1)) + 1),
      recent_margins_(std::min(planes.n_nodes(), 4 * kRecentScopes)) {}

void FamilyCounter::load_lanes(Node node) {
  const Node owner = scopes_.is_complete() ? 0 : node;
  auto& [held, lanes] = recent_lanes_[owner % recent_lanes_.size()];
  if (held != owner) lanes.fill(planes_, scopes_.of(node), runtime_);
  held = owner;
  lanes_ = &lanes;
  lane_counts_.resize(kWaitingCounts + levels_ * lanes.size());
}

FamilyCounter::Terms FamilyCounter::terms(double n_states) {
  const auto table = [this](double start) {
    const LogRising*& known = known_tables_[start];
    if (known == nullptr) known = &prior_.tables.starting_at(start);
    return known;
  };
  const auto levels = static_cast<double>(levels_);
  if (!prior_.iss) return {table(1.0), table(levels)};
  const double per_state = std::max(*prior_.iss / n_states, 1e-290);
  return {table(per_state / levels), table(per_state)};
}

double FamilyCounter::score(Node node, const Parents& parents, bool with_additions,
                            std::vector<double>& toggled) {
  const auto states_of = [this](std::size_t index) {
    return static_cast<double>(planes_.variable(index).states);
  };
  levels_ = planes_.variable(node).levels;
  double n_states = 1.0;
  for (const Node parent : parents) n_states *= states_of(parent);
  for (std::size_t i = planes_.n_nodes(); i < planes_.n_variables(); ++i) n_states *= states_of(i);

  additions_.clear();
  const Terms own_terms = terms(n_states);
  const Parents& scope = scopes_.of(node);
  if (with_additions) load_lanes(node);
  auto next_parent = parents.begin();
  std::size_t end_lane = 0;
  for (std::size_t slot = 0; with_additions && slot < scope.size(); ++slot) {
    const Node other = scope[slot];
    const std::size_t n_lanes = std::max<std::size_t>(planes_.variable(other).states, 1) - 1;
    end_lane += n_lanes;
    const bool is_parent = next_parent != parents.end() && *next_parent == other;
    if (is_parent) ++next_parent;
    if (is_parent || other == node) continue;
    Addition addition{slot, end_lane - n_lanes, n_lanes, own_terms, 0.0};
    if (prior_.iss) {
      const bool same = !additions_.empty() && additions_.back().n_lanes == addition.n_lanes;
      addition.terms = same ? additions_.back().terms : terms(n_states * states_of(other));
    }
    additions_.push_back(addition);
  }
  count(node, parents);
  for (const Addition& addition : additions_) toggled[addition.slot] = addition.score;

  for (std::size_t slot = 0; slot < parents.size(); ++slot) {
    merged_counts_.assign(group_states_without(slot) * levels_, 0);
    for (std::size_t state = 0; state < state_keys_.size(); ++state) {
      for (std::size_t level = 0; level < levels_; ++level) {
        merged_counts_[group_of_state_[state] * levels_ + level] +=
            state_counts_[state * levels_ + level];
      }
    }
    toggled[scopes_.slot(node, parents[slot])] =
        score_table(merged_counts_, terms(n_states / states_of(parents[slot])));
  }
  return score_table(state_counts_, own_terms);
}

// The sign of the covariance of the level codes, summed over the other parents' states.
std::vector<int> FamilyCounter::signs(Node node, const Parents& parents) {
  struct Sums {
    double n = 0.0, parent = 0.0, child = 0.0, product = 0.0;
  };
  levels_ = planes_.variable(node).levels;
  additions_.clear();
  count(node, parents);

  std::vector<int> result;
  for (std::size_t slot = 0; slot < parents.size(); ++slot) {
    std::vector<Sums> groups(group_states_without(slot));
    for (std::size_t state = 0; state < state_keys_.size(); ++state) {
      const Level parent = state_paths_[state * given_.size() + slot];
      if (parent == planes_.variable(parents[slot]).levels) continue;
      Sums& sums = groups[group_of_state_[state]];
      for (std::size_t level = 0; level < levels_; ++level) {
        const auto n = static_cast<double>(state_counts_[state * levels_ + level]);
        sums.n += n;
        sums.parent += n * parent;
        sums.child += n * static_cast<double>(level);
        sums.product += n * parent * static_cast<double>(level);
      }
    }
    double covariance = 0.0;
    for (const Sums& sums : groups) {
      if (sums.n > 0.0) covariance += sums.product - sums.parent * sums.child / sums.n;
    }
    result.push_back(static_cast<int>(covariance > 0.0) - static_cast<int>(covariance < 0.0));
  }
  return result;
}

void FamilyCounter::count(Node node, const Parents& parents) {
  node_ = node;
  given_.assign(parents.begin(), parents.end());
  for (std::size_t i = planes_.n_nodes(); i < planes_.n_variables(); ++i) given_.push_back(i);
  path_.resize(given_.size());
  state_keys_.clear();
  state_paths_.clear();
  state_counts_.clear();

  const std::size_t room = planes_.n_words() + BitPlanes::kLanes;
  const std::size_t unit_words = prior_.kernels.unit_words;
  masks_.resize(given_.size() + 2);
  longest_.resize(levels_);
  if (mask_words_.size() < (masks_.size() + levels_) * room) {
    mask_words_.resize((masks_.size() + levels_) * room);
    mask_places_.resize(mask_words_.size());
    for (std::size_t unit = 0; unit < room; ++unit) {
      mask_places_[unit] = static_cast<std::uint32_t>(unit * unit_words);
    }
  }
  const auto empty_mask = [&](std::size_t i) {
    return Mask{&mask_words_[i * room], &mask_places_[i * room], 0};
  };
  for (std::size_t depth = 0; depth < masks_.size(); ++depth) masks_[depth] = empty_mask(depth);
  for (std::size_t level = 0; level < levels_; ++level)
    longest_[level].first = empty_mask(masks_.size() + level);
  const Words& scored = planes_.variable(node).scored;
  std::copy(scored.begin(), scored.end(), mask_words_.begin());
  masks_.front().size = scored.size() / unit_words;
  row_levels_.clear();
  scored_states_ = 0;
  split(0, 0);
  if (!additions_.empty()) score_rows(scored_states_ == 0);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the node has parents.
void FamilyCounter::split(std::size_t depth, std::uint64_t key) {
  if (depth == given_.size()) return count_state(masks_[depth], key);
  runtime_.checkpoint();
  for (std::size_t state = 0; state < planes_.variable(given_[depth]).states; ++state) {
    const Word* plane = planes_.plane(given_[depth], state);
    prior_.kernels.narrow(masks_[depth], plane, masks_[depth + 1]);
    if (masks_[depth + 1].size == 0) continue;
    path_[depth] = static_cast<Level>(state);
    split(depth + 1, key + key_part(depth, state));
  }
}

void FamilyCounter::count_state(const Mask& cells, std::uint64_t key) {
  state_keys_.push_back(key);
  for (const Level state : path_) state_paths_.push_back(state);
  for (std::size_t level = 0; level < levels_; ++level) {
    const std::uint64_t total =
        prior_.kernels.intersect(cells, planes_.plane(node_, level), masks_.back());
    state_counts_.push_back(total);
    if (total > 0 && !additions_.empty()) count_lanes(level);
  }
  if (!additions_.empty() && row_levels_.size() * lanes_->size() > kWaitingCounts)
    score_rows(false);
}

// Counts the last mask into a new row. If it is its level's longest, the former one takes its turn.
void FamilyCounter::count_lanes(std::size_t level) {
  Mask& mask = masks_.back();
  std::size_t row = row_levels_.size();
  row_levels_.push_back(level);
  if (auto& [longest, its_row] = longest_[level]; mask.size > longest.size) {
    std::swap(mask, longest);
    std::swap(row, its_row);
  }
  if (mask.size > 0) prior_.kernels.count(mask, lanes_->words(), lanes_->size(), lane_row(row));
}

// A level's rows add up to the same whatever the parents are, so one can follow from the others.
void FamilyCounter::count_longest(std::size_t level, bool has_all_states) {
  auto& [mask, row] = longest_[level];
  if (mask.size == 0) return;
  const std::size_t n_lanes = lanes_->size();
  std::uint64_t* counts = lane_row(row);
  // Taking a row away costs about as much as counting two words.
  if (has_all_states && mask.size > 2 * state_keys_.size()) {
    std::copy_n(margins() + level * n_lanes, n_lanes, counts);
    for (std::size_t other = 0; other < row_levels_.size(); ++other) {
      if (other != row && row_levels_[other] == level)
        std::transform(counts, counts + n_lanes, lane_row(other), counts, std::minus<>());
    }
  } else {
    prior_.kernels.count(mask, lanes_->words(), n_lanes, counts);
  }
  mask.size = 0;
}

const std::uint64_t* FamilyCounter::margins() {
  auto& [held, rows] = recent_margins_[node_ % recent_margins_.size()];
  if (held == node_) return rows.data();
  held = node_;
  rows.resize(levels_ * lanes_->size());
  for (std::size_t level = 0; level < levels_; ++level) {
    prior_.kernels.intersect(masks_.front(), planes_.plane(node_, level), masks_.back());
    prior_.kernels.count(masks_.back(), lanes_->words(), lanes_->size(),
                         rows.data() + level * lanes_->size());
  }
  return rows.data();
}

void FamilyCounter::score_rows(bool has_all_states) {
  for (std::size_t level = 0; level < levels_; ++level) count_longest(level, has_all_states);
  for (std::size_t row = 0; scored_states_ < state_keys_.size(); ++scored_states_) {
    seen_totals_.clear();
    std::uint64_t n_cells = 0;
    for (std::size_t level = 0; level < levels_; ++level) {
      const std::uint64_t total = state_counts_[scored_states_ * levels_ + level];
      if (total > 0) seen_totals_.push_back(total);
      n_cells += total;
    }
    const std::uint64_t* rows = lane_row(row);
    n_cells < LogRising::kLeastTableSize ? score_seen<true>(rows) : score_seen<false>(rows);
    row += seen_totals_.size();
  }
  row_levels_.clear();
}

template <bool kAreFew>
void FamilyCounter::score_seen(const std::uint64_t* rows) {
  switch (seen_totals_.size()) {
    case 1:
      return score_additions<1, kAreFew>(rows);
    case 2:
      return score_additions<2, kAreFew>(rows);
    case 3:
      return score_additions<3, kAreFew>(rows);
    default:
      return score_additions<0, kAreFew>(rows);
  }
}

// Adds one parent state's terms to the score of every candidate parent. With the number of levels
// seen as a constant, which 0 is not, the loops unroll and their sums stay in registers. Few cells
// need no check of the tables' bounds.
template <std::size_t kSeen, bool kAreFew>
void FamilyCounter::score_additions(const std::uint64_t* rows) {
  const std::size_t n_seen = kSeen == 0 ? seen_totals_.size() : kSeen;
  std::array<std::uint64_t, kSeen == 0 ? kMaxLevels : kSeen> rest{};
  const std::uint64_t* totals = seen_totals_.data();
  const std::size_t n_lanes = lanes_->size();
  for (Addition& addition : additions_) {
    const auto cell = addition.terms.cell->reader<kAreFew>();
    const auto state = addition.terms.state->reader<kAreFew>();
    const std::uint64_t* counts = rows + addition.first_lane;
    double sum = 0.0;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < n_seen; ++k) rest[k] = totals[k];
    for (std::size_t lane = 0; lane < addition.n_lanes; ++lane) {
      std::uint64_t in_state = 0;
      double cells = 0.0;
#pragma GCC unroll 4
      for (std::size_t k = 0; k < n_seen; ++k) {
        const std::uint64_t n = counts[k * n_lanes + lane];
        cells = k == 0 ? cell(n) : cells + cell(n);
        in_state += n;
        rest[k] -= n;
      }
      sum += cells - state(in_state);
    }
    std::uint64_t in_state = 0;
    double cells = 0.0;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < n_seen; ++k) {
      cells = k == 0 ? cell(rest[k]) : cells + cell(rest[k]);
      in_state += rest[k];
    }
    addition.score += sum + (cells - state(in_state));
  }
}

double FamilyCounter::score_table(const std::vector<std::uint64_t>& counts,
                                  Terms table_terms) const {
  double sum = 0.0;
  for (std::size_t first = 0; first < counts.size(); first += levels_) {
    std::uint64_t in_state = 0;
    for (std::size_t level = 0; level < levels_; ++level) {
      sum += (*table_terms.cell)(counts[first + level]);
      in_state += counts[first + level];
    }
    sum -= (*table_terms.state)(in_state);
  }
  return sum;
}

// Numbers the states that remain when one parent is ignored, and returns how many they are.
std::size_t FamilyCounter::group_states_without(std::size_t slot) {
  constexpr std::uint32_t kFree = std::numeric_limits<std::uint32_t>::max();
  std::size_t n_buckets = 4;
  while (n_buckets < 2 * state_keys_.size()) n_buckets *= 2;
  buckets_.assign(n_buckets, {0, kFree});
  group_of_state_.resize(state_keys_.size());

  std::uint32_t n_groups = 0;
  for (std::size_t state = 0; state < state_keys_.size(); ++state) {
    const std::uint64_t key =
        state_keys_[state] - key_part(slot, state_paths_[state * given_.size() + slot]);
    std::size_t bucket = key & (n_buckets - 1);
    while (buckets_[bucket].second != kFree && buckets_[bucket].first != key) {
      bucket = (bucket + 1) & (n_buckets - 1);
    }
    if (buckets_[bucket].second == kFree) buckets_[bucket] = {key, n_groups++};
    group_of_state_[state] = buckets_[bucket].second;
  }
  return n_groups;
}

}  // namespace pdabc
