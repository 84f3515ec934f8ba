#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "core/runtime/random.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// A value, and the place that it came from.
struct Ranked {
  double value;
  std::uint32_t place;

  bool operator<(const Ranked& other) const { return value < other.value; }
};

// The values of one group of places in ascending order, without those that are NaN.
class Ranking {
 public:
  template <typename Places, typename ValueAt>
  Ranking(const Places& places, const ValueAt& value_at, const Runtime& runtime) {
    sorted_.reserve(places.size());
    for (const std::uint32_t place : places) {
      if (const double value = value_at(place); !std::isnan(value))
        sorted_.push_back({value, place});
    }
    sort(runtime);
  }

  // Calls visit(first, last) for the ranks, from 0, of each run of equal values.
  template <typename Visit>
  void for_each_tie(const Visit& visit) const {
    for (std::size_t first = 0, last = 0; first < sorted_.size(); first = last) {
      while (last < sorted_.size() && !(sorted_[first] < sorted_[last])) ++last;
      visit(first, last);
    }
  }

  // Writes the score of each place's rank to out[place]. Equal values share their mean score.
  void assign(const std::vector<double>& scores, double* out) const;

  // The places in order, with ties in random order.
  std::vector<std::uint32_t> break_ties(Random& random) const;

  std::size_t size() const { return sorted_.size(); }
  std::uint32_t place(std::size_t rank) const { return sorted_[rank].place; }

 private:
  void sort(const Runtime& runtime);

  std::vector<Ranked> sorted_;
};

// The standard normal quantiles at (rank + 1/2) / n, for Ranking::assign().
std::vector<double> normal_scores(std::size_t n);

}  // namespace pdabc
