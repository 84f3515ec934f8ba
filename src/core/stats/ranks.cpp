#include "core/stats/ranks.h"

#include <array>
#include <numeric>
#include <utility>

#include "core/stats/sorting.h"

namespace pdabc {

// A radix sort on the leading bits leaves few values to compare. With std::sort alone, a whole
// default fit of 64,000 cells takes 1.6 times as long.
void Ranking::sort(const Runtime& runtime) {
  constexpr std::size_t kFewValues = 400;
  constexpr std::uint32_t kDigitBits = 10;
  constexpr std::uint32_t kDigits = 3;
  // A total order, so that ties do not depend on the standard library's sort.
  const auto by_value_and_index = [](const Ranked& left, const Ranked& right) {
    return left.value != right.value ? left.value < right.value : left.place < right.place;
  };
  if (size() < kFewValues) return std::sort(sorted_.begin(), sorted_.end(), by_value_and_index);
  const auto key_of = [](const Ranked& item) {
    const std::uint64_t bits = bits_of(item.value + 0.0);
    const std::uint64_t sign = std::uint64_t{1} << 63U;
    return (bits ^ ((bits & sign) != 0 ? ~std::uint64_t{0} : sign)) >> (64U - kDigits * kDigitBits);
  };
  const auto digit_of = [&](const Ranked& item, std::uint32_t digit) {
    return (key_of(item) >> (digit * kDigitBits)) % (1U << kDigitBits);
  };
  std::array<std::array<std::uint32_t, 1U << kDigitBits>, kDigits> starts{};
  for (const Ranked& item : sorted_) {
#pragma GCC unroll 3
    for (std::uint32_t digit = 0; digit < kDigits; ++digit) ++starts[digit][digit_of(item, digit)];
  }
  std::vector<Ranked> spare(size());
  for (std::uint32_t digit = 0; digit < kDigits; ++digit) {
    runtime.checkpoint();
    if (starts[digit][digit_of(sorted_.front(), digit)] == size()) continue;
    std::exclusive_scan(starts[digit].begin(), starts[digit].end(), starts[digit].begin(), 0U);
    for (const Ranked& item : sorted_) spare[starts[digit][digit_of(item, digit)]++] = item;
    sorted_.swap(spare);
  }
  Ranked* const end = sorted_.data() + size();
  for (Ranked* first = sorted_.data(); (first = std::is_sorted_until(first, end)) != end;) {
    const std::uint64_t key = key_of(*first);
    Ranked* last =
        std::find_if(first, end, [&](const Ranked& item) { return key_of(item) != key; });
    while (first != sorted_.data() && key_of(first[-1]) == key) --first;
    sort_range(first, last, runtime, by_value_and_index);
    first = last;
  }
}

void Ranking::assign(const std::vector<double>& scores, double* out) const {
  for_each_tie([&](std::size_t first, std::size_t last) {
    double mean = 0.0;
    for (std::size_t i = first; i < last; ++i) mean += scores[i];
    mean /= static_cast<double>(last - first);
    for (std::size_t i = first; i < last; ++i) out[sorted_[i].place] = mean;
  });
}

std::vector<std::uint32_t> Ranking::break_ties(Random& random) const {
  std::vector<std::uint32_t> places(size());
  for_each_tie([&](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      places[i] = sorted_[i].place;
      if (i > first) std::swap(places[i], places[first + random.below(i - first + 1)]);
    }
  });
  return places;
}

// From the middle outwards, each quantile is a step or two of Halley's method from the last.
std::vector<double> normal_scores(std::size_t n) {
  constexpr double kRootTwoPi = 2.5066282746310002;
  std::vector<double> scores(n);
  double z = 0.0;
  for (std::size_t rank = n / 2; rank-- > 0;) {
    const double share = (static_cast<double>(rank) + 0.5) / static_cast<double>(n);
    for (double step = 1.0; std::abs(step) > 1e-5; z += step / (1.0 - 0.5 * z * step)) {
      step = (share - 0.5 * std::erfc(-z * std::sqrt(0.5))) * kRootTwoPi * std::exp(0.5 * z * z);
    }
    scores[rank] = z;
    scores[n - 1 - rank] = -z;
  }
  return scores;
}

}  // namespace pdabc
