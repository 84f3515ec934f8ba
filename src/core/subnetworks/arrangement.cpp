#include "core/subnetworks/arrangement.h"

#include <algorithm>
#include <utility>

#include "core/runtime/lanes.h"

namespace pdabc::subnetworks {
namespace {

// A random order of 0, 1, ... that moves only the places which are present.
std::vector<std::size_t> shuffle_present(const std::vector<bool>& present, Random& random) {
  Genes drawn = in_order(present.size());
  random.shuffle(drawn);
  std::vector<std::size_t> order(present.size());
  auto next = drawn.begin();
  for (std::size_t place = 0; place < present.size(); ++place) {
    if (present[place]) next = std::find_if(next, drawn.end(), [&](Gene i) { return present[i]; });
    order[place] = present[place] ? *next++ : place;
  }
  return order;
}

}  // namespace

void Arrangement::shuffle(Random random) {
  std::vector<Reading> readings = samples_.counter.readings();
  std::vector<std::size_t> groups;
  if (samples_.study.compares_groups()) {
    std::vector<bool> present(samples_.type.series.n_patients);
    for (const Reading& reading : readings) present[reading.patient] = true;
    for (const std::size_t patient : shuffle_present(present, random)) {
      groups.push_back(samples_.study.groups[patient]);
    }
  } else {
    std::vector<bool> present(samples_.type.series.n_times);
    for (Reading& reading : readings) {
      for (std::size_t time = 0; time < present.size(); ++time) {
        present[time] = samples_.counter.has_sample(reading.patient, time);
      }
      Random stream = random.stream(reading.patient);
      reading.times = shuffle_present(present, stream);
    }
  }
  arrange(readings, groups);
}

void WordArrangement::arrange(const std::vector<Reading>& readings,
                              const std::vector<std::size_t>& groups) {
  tables_.resize(groups.empty() ? 1 : 2);
  if (groups.empty()) {
    samples().counter.count(readings, counts_[0]);
    tables_[0].against_strata(counts_[0], samples().type.strata);
    return;
  }
  std::array<std::vector<Reading>, 2> members;
  for (const Reading& reading : readings) members[groups[reading.patient]].push_back(reading);
  for (std::size_t group = 0; group < 2; ++group)
    samples().counter.count(members[group], counts_[group]);
  for (std::size_t group = 0; group < 2; ++group) {
    tables_[group].against_group(counts_[group], counts_[1 - group]);
  }
}

void WordArrangement::scan(const Genes& rows, Findings& findings) const {
  if (!samples().sweep) return Arrangement::scan(rows, findings);
  for (findings.group = 0; findings.group < tables_.size(); ++findings.group) {
    samples().sweep->scan(tables_[findings.group], rows, findings);
  }
}

std::size_t WordArrangement::n_parts() const {
  return tables_.front().n_blocks() + (tables_.size() > 1 ? tables_.back().n_blocks() : 0);
}

void WordArrangement::scan_seeds(std::size_t part, const Genes& rows, GeneSpan seeds,
                                 Findings& findings) const {
  const std::size_t in_first = tables_.front().n_blocks();
  findings.group = part < in_first ? 0 : 1;
  samples().study.neighbourhoods.scan_seeds(tables_[findings.group], rows,
                                            part - findings.group * in_first, seeds, findings);
}

void WordArrangement::name(Hit& hit) const {
  std::pair<double, double> best{-1.0, 0.0};
  for (std::size_t group = 0; group < tables_.size(); ++group) {
    for (std::size_t word = 0; word < tables_[group].n_words(); ++word) {
      Tally sum;
      for (const Gene gene : hit.genes) sum += tables_[group].tally(word, gene);
      if (std::pair(sum.score(), sum.observed) <= best) continue;
      best = {sum.score(), sum.observed};
      hit.code = tables_[group].code(word);
      hit.group = group;
      hit.tally = sum;
    }
  }
}

CourseArrangement::CourseArrangement(const Samples& samples)
    : Arrangement(samples),
      width_(blocks_of(samples.courses.n_times(), NarrowLanes::kFloats) * NarrowLanes::kFloats) {}

void CourseArrangement::arrange(const std::vector<Reading>& readings,
                                const std::vector<std::size_t>& groups) {
  const Courses& courses = samples().courses;
  const std::vector<float> contrast = courses.contrast(groups);
  profiles_.assign(courses.n_genes() * width_, 0.0F);
  for (std::size_t gene = 0; gene < courses.n_genes(); ++gene) {
    float* profile = &profiles_[gene * width_];
    for (const Reading& reading : readings) {
      const float* course = courses.balanced(gene) + reading.patient * courses.n_times();
      const float weight = contrast[reading.patient] * courses.weight(gene);
      for (std::size_t time = 0; time < reading.times.size(); ++time) {
        profile[time] += weight * course[reading.times[time]];
      }
    }
  }
}

void CourseArrangement::scan_seeds(std::size_t, const Genes& rows, GeneSpan seeds,
                                   Findings& findings) const {
  using Floats = NarrowLanes::Floats;
  findings.runtime.checkpoint();
  const Neighbourhoods& neighbourhoods = samples().study.neighbourhoods;
  // The sizes are min_size, max_size and at most 13 between them.
  constexpr std::size_t kMostSizes = 16;
  for (const Gene seed : seeds) {
    std::array<Floats, kMostSizes> squares{};
    std::array<GeneSpan, kMostSizes> sets{};
    std::size_t count = 0;
    for (std::size_t time = 0; time < width_; time += NarrowLanes::kFloats) {
      Floats sum{};
      count = 0;
      neighbourhoods.follow(
          seed,
          [&](Gene gene) {
            Floats value;
            load(value, &profiles_[rows[gene] * width_ + time]);
            sum += value;
          },
          [&](GeneSpan set) {
            squares.at(count) += sum * sum;
            sets[count++] = set;
          });
    }
    for (std::size_t i = 0; i < count; ++i) {
      const float total = squares[i][0] + squares[i][1] + squares[i][2] + squares[i][3];
      findings.offer(total / static_cast<double>(sets[i].size()), 0, {},
                     [&] { return Genes(sets[i].begin(), sets[i].end()); });
    }
  }
}

std::unique_ptr<Arrangement> new_arrangement(const Samples& samples) {
  if (samples.study.counts_words) return std::make_unique<WordArrangement>(samples);
  return std::make_unique<CourseArrangement>(samples);
}

}  // namespace pdabc::subnetworks
