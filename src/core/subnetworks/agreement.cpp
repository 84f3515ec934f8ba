#include "core/subnetworks/agreement.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/runtime/lanes.h"

namespace pdabc::subnetworks {
namespace {

constexpr std::size_t kDraws = 32;

// Unit vectors over the patients who vary, kDraws at a time, by block, patient and draw. The first
// gives the mean. A draw's stream does not depend on the cell type, so cell types turn together.
std::vector<float> directions(const Courses& courses, std::size_t count, const Random& random) {
  const std::size_t n_patients = courses.n_patients();
  std::vector<float> blocks(blocks_of(count, kDraws) * kDraws * n_patients);
  std::vector<double> weights(n_patients);
  for (std::size_t draw = 0; draw < count; ++draw) {
    Random stream = random.stream(draw);
    double squares = 0.0;
    for (std::size_t patient = 0; patient < n_patients; ++patient) {
      const double weight = draw == 0 ? 1.0 : stream.normal();
      weights[patient] = courses.varies(patient) ? weight : 0.0;
      squares += weights[patient] * weights[patient];
    }
    for (std::size_t patient = 0; patient < n_patients && squares > 0; ++patient) {
      blocks[(draw / kDraws * n_patients + patient) * kDraws + draw % kDraws] =
          static_cast<float>(weights[patient] / std::sqrt(squares));
    }
  }
  return blocks;
}

class SummedCourses {
 public:
  explicit SummedCourses(const Courses& courses) : courses_(courses), sums_(courses.width()) {}

  void add(Gene gene) {
    const float* course = courses_.of(gene);
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += course[i];
    ++size_;
  }

  // Raises each direction's highest agreement to this set's, if that is higher.
  template <typename Lanes>
  void raise(const std::vector<float>& directions, std::vector<float>& highest) const {
    using Floats = typename Lanes::Floats;
    constexpr std::size_t kVectors = kDraws / Lanes::kFloats;
    const std::size_t n_patients = courses_.n_patients();
    const std::size_t n_times = courses_.n_times();
    float variation = size_;
    for (const float sum : sums_) variation += sum * sum;

    for (std::size_t first = 0; first < highest.size(); first += kDraws) {
      std::array<Floats, kVectors> squares{};
      Floats value;
      for (std::size_t time = 0; time < n_times; ++time) {
        std::array<Floats, kVectors> along{};
        for (std::size_t patient = 0; patient < n_patients; ++patient) {
          const float* weights = &directions[first * n_patients + patient * kDraws];
#pragma GCC unroll 8
          for (std::size_t v = 0; v < kVectors; ++v) {
            load(value, weights + v * Lanes::kFloats);
            along[v] += sums_[patient * n_times + time] * value;
          }
        }
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kVectors; ++v) squares[v] += along[v] * along[v];
      }
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Floats share = squares[v] / variation;
        load(value, &highest[first + v * Lanes::kFloats]);
        value = share > value ? share : value;
        store(value, &highest[first + v * Lanes::kFloats]);
      }
    }
  }

 private:
  const Courses& courses_;
  std::vector<float> sums_;
  float size_ = 0.0F;
};

}  // namespace

double agreement(const Courses& courses, GeneSpan set) {
  SummedCourses sums(courses);
  for (const Gene gene : set) sums.add(gene);
  std::vector<float> highest(kDraws);
  sums.raise<NarrowLanes>(directions(courses, 1, Random(0)), highest);
  return highest[0];
}

std::vector<double> highest_agreements(const Courses& courses, const Neighbourhoods& neighbourhoods,
                                       std::size_t n_draws, const Random& random,
                                       Runtime& runtime) {
  const std::vector<float> drawn = directions(courses, n_draws + 1, random);
  const Vectoriser vectorised;
  std::vector<std::vector<float>> by_worker(runtime.threads());
  runtime.parallel_for(courses.n_genes(), [&](std::size_t seed, std::size_t worker) {
    by_worker[worker].resize(drawn.size() / courses.n_patients());
    SummedCourses sums(courses);
    neighbourhoods.follow(
        seed, [&](Gene gene) { sums.add(gene); },
        [&](GeneSpan) {
          runtime.checkpoint();
          vectorised([&](auto lanes) { sums.raise<decltype(lanes)>(drawn, by_worker[worker]); });
        });
  });
  std::vector<double> highest(n_draws + 1);
  for (const std::vector<float>& own : by_worker) {
    for (std::size_t draw = 0; draw <= n_draws && !own.empty(); ++draw) {
      highest[draw] = std::max<double>(highest[draw], own[draw]);
    }
  }
  return highest;
}

}  // namespace pdabc::subnetworks
