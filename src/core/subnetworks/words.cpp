#include "core/subnetworks/words.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/stats/numbers.h"

namespace pdabc::subnetworks {
namespace {

// Relative differences below this are rounding: they make no shape, and miss no cut.
constexpr double kRounding = 1e-9;

}  // namespace

double Series::scale(std::size_t gene, std::size_t patient) const {
  double low = kInfinity;
  double high = -low;
  for (std::size_t time = 0; time < n_times; ++time) {
    const double value = at(gene, patient, time);
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const double largest = std::max(std::abs(low), std::abs(high));
  return high - low > kRounding * largest ? largest : 0.0;
}

WordCounter::WordCounter(const Series& series, const Vocabulary& vocabulary, const Runtime& runtime)
    : series_(series),
      vocabulary_(vocabulary),
      runtime_(runtime),
      blocks_(blocks_of(series.n_genes, kBlock) * kBlock * series.n_patients * series.n_times),
      varying_(series.n_genes * series.n_patients),
      measured_(varying_.size()),
      sampled_(series.n_patients * series.n_times) {
  for (const double cut : vocabulary.cuts) {
    signed_squares_.push_back((cut - kRounding) * std::abs(cut - kRounding));
  }
  std::vector<std::size_t> times(series.n_times);
  std::iota(times.begin(), times.end(), 0);
  for (std::size_t patient = 0; patient < series.n_patients; ++patient) {
    runtime.checkpoint();
    bool present = false;
    for (std::size_t gene = 0; gene < series.n_genes; ++gene) {
      const double scale = series.scale(gene, patient);
      varying_[patient * series.n_genes + gene] = scale > 0 ? 1.0F : 0.0F;
      const std::size_t row = (gene / kBlock * series.n_patients + patient) * series.n_times;
      for (const std::size_t time : times) {
        const double value = series.at(gene, patient, time);
        if (scale > 0) blocks_[(row + time) * kBlock + gene % kBlock] = value / scale;
        if (std::isnan(value)) continue;
        measured_[patient * series.n_genes + gene] = 1.0F;
        sampled_[patient * series.n_times + time] = true;
        present = true;
      }
    }
    if (present) readings_.push_back({patient, times});
  }
}

// The word in one window, for each gene of a block. A flat window, or one that touches a missing
// value, gets the spare code n_codes.
template <typename Lanes>
void WordCounter::spell(const double* values, const std::size_t* times, const Window& window,
                        std::int64_t* codes) const {
  using Doubles = typename Lanes::Doubles;
  using Integers = decltype(Doubles{} < Doubles{});
  constexpr std::size_t kVectors = kBlock / Lanes::kDoubles;
  using Block = std::array<Doubles, kVectors>;
  const auto each = [](const auto& body) {
#pragma GCC unroll 8
    for (std::size_t v = 0; v < kVectors; ++v) body(v);
  };

  const std::size_t n_points = window.points.size();
  const double share = 1.0 / static_cast<double>(n_points);
  std::array<Block, Window::kMostPoints> points;
  Block mean{};
  for (std::size_t i = 0; i < n_points; ++i) {
    const auto before = static_cast<std::int32_t>(window.points[i]);
    const double fraction = window.points[i] - before;
    const double* left = values + times[before] * kBlock;
    each([&](std::size_t v) { load(points[i][v], left + v * Lanes::kDoubles); });
    if (fraction > 0) {
      each([&](std::size_t v) {
        Doubles right;
        load(right, values + times[before + 1] * kBlock + v * Lanes::kDoubles);
        points[i][v] += fraction * (right - points[i][v]);
      });
    }
    each([&](std::size_t v) { mean[v] += share * points[i][v]; });
  }
  Block variance{};
  for (std::size_t i = 0; i < n_points; ++i) {
    each([&](std::size_t v) {
      points[i][v] -= mean[v];
      variance[v] += share * points[i][v] * points[i][v];
    });
  }

  // A segment's sum is compared with each cut through signed squares, which spares a square root.
  const std::size_t segment = n_points / window.n_letters;
  const auto segment_squared = static_cast<double>(segment * segment);
  std::array<Integers, kVectors> code{};
  std::int64_t place = 1;
  for (std::size_t letter = window.n_letters; letter-- > 0;) {
    Block level{};
    for (std::size_t i = letter * segment; i < (letter + 1) * segment; ++i) {
      each([&](std::size_t v) { level[v] += points[i][v]; });
    }
    each([&](std::size_t v) { level[v] *= level[v] < 0 ? -level[v] : level[v]; });
    for (const double cut : signed_squares_) {
      const double bar = cut * segment_squared;
      each([&](std::size_t v) { code[v] += (level[v] >= bar * variance[v]) & place; });
    }
    place *= static_cast<std::int64_t>(signed_squares_.size() + 1);
  }
  const Integers spare = Integers{} + static_cast<std::int64_t>(vocabulary_.n_codes);
  each([&](std::size_t v) {
    const Integers word = code[v] + static_cast<std::int64_t>(window.first_code);
    const Integers chosen = variance[v] > kRounding * kRounding ? word : spare;
    store(chosen, codes + v * Lanes::kDoubles);
  });
}

void WordCounter::count(const std::vector<Reading>& readings, WordCounts& counts) const {
  const std::size_t n_genes = series_.n_genes;
  const std::size_t n_blocks = blocks_of(n_genes, kBlock);
  const std::size_t stride = vocabulary_.n_codes + 1;
  counts.stride = stride;
  counts.holders.assign(n_blocks * kBlock * stride, 0);
  counts.seen.assign(stride, 0);
  counts.varying.assign(n_genes, 0.0F);
  counts.measured.assign(n_genes, 0.0F);
  for (const Reading& reading : readings) {
    for (std::size_t gene = 0; gene < n_genes; ++gene) {
      counts.varying[gene] += varying_[reading.patient * n_genes + gene];
      counts.measured[gene] += measured_[reading.patient * n_genes + gene];
    }
  }

  // A word counts once per patient, so each count remembers the last patient who raised it.
  std::vector<std::uint16_t> last_holder(kBlock * stride);
  std::vector<std::int64_t> codes(kBlock * vocabulary_.windows.size());
  vectorised_([&](auto lanes) {
    std::uint16_t* last = last_holder.data();
    std::uint16_t* seen = counts.seen.data();
    for (std::size_t block = 0; block < n_blocks; ++block) {
      runtime_.checkpoint();
      std::fill(last_holder.begin(), last_holder.end(), 0);
      std::uint16_t* holders = &counts.holders[block * kBlock * stride];
      for (const Reading& reading : readings) {
        const std::size_t row = (block * series_.n_patients + reading.patient) * series_.n_times;
        std::int64_t* end = codes.data();
        for (const Window& window : vocabulary_.windows) {
          spell<decltype(lanes)>(&blocks_[row * kBlock], reading.times.data(), window, end);
          end += kBlock;
        }
        const auto holder = static_cast<std::uint16_t>(reading.patient + 1);
        for (const std::int64_t* words = codes.data(); words != end; words += kBlock) {
#pragma GCC unroll 4
          for (std::size_t gene = 0; gene < kBlock; ++gene) {
            const auto code = static_cast<std::size_t>(words[gene]);
            const std::size_t at = gene * stride + code;
            holders[at] = static_cast<std::uint16_t>(holders[at] + (last[at] != holder ? 1 : 0));
            last[at] = holder;
            seen[code] = holder;
          }
        }
      }
    }
  });
}

}  // namespace pdabc::subnetworks
