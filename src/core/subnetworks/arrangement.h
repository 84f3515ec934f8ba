#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/runtime/random.h"
#include "core/subnetworks/courses.h"
#include "core/subnetworks/evidence.h"
#include "core/subnetworks/study.h"

namespace pdabc::subnetworks {

// What all arrangements of one cell type's samples share.
struct Samples {
  Samples(const Study& tested, const std::optional<Sweep>& by, const CellType& of, Runtime& runtime)
      : study(tested),
        sweep(by),
        type(of),
        counter(of.series, tested.vocabulary, runtime),
        courses(of.series, of.covariates, tested.network, runtime) {}

  const Study& study;
  const std::optional<Sweep>& sweep;
  const CellType& type;
  WordCounter counter;
  Courses courses;
};

// One arrangement of a cell type's samples, and a statistic by which it scores sets. In a scan,
// gene g of the network takes the data of gene rows[g].
class Arrangement {
 public:
  virtual ~Arrangement() = default;

  void as_observed() { arrange(samples_.counter.readings(), samples_.study.groups); }

  // Shuffles the patients' groups if groups are compared, and each patient's times if not. One
  // stream gives every cell type the same shuffle, as far as they have the same samples.
  void shuffle(Random random);

  // Scores every candidate.
  virtual void scan(const Genes& rows, Findings& findings) const {
    scan_all_parts(rows, span(in_order(rows.size())), findings);
  }

  // Scores the neighbourhoods of some seeds, in one of the parts into which the work falls.
  virtual std::size_t n_parts() const = 0;
  virtual void scan_seeds(std::size_t part, const Genes& rows, GeneSpan seeds,
                          Findings& findings) const = 0;
  void scan_all_parts(const Genes& rows, GeneSpan seeds, Findings& findings) const {
    for (std::size_t part = 0; part < n_parts(); ++part) scan_seeds(part, rows, seeds, findings);
  }

  double highest(const Genes& rows, const Runtime& runtime) const {
    Findings findings{runtime};
    scan(rows, findings);
    return findings.bar;
  }

 protected:
  explicit Arrangement(const Samples& samples) : samples_(samples) {}
  const Samples& samples() const { return samples_; }

 private:
  virtual void arrange(const std::vector<Reading>& readings,
                       const std::vector<std::size_t>& groups) = 0;

  const Samples& samples_;
};

// Scores the excess of each word: in one table, or in one for each group.
class WordArrangement : public Arrangement {
 public:
  explicit WordArrangement(const Samples& samples) : Arrangement(samples) {}

  void scan(const Genes& rows, Findings& findings) const override;
  std::size_t n_parts() const override;
  void scan_seeds(std::size_t part, const Genes& rows, GeneSpan seeds,
                  Findings& findings) const override;

  // Gives a set the word and group in which its excess is greatest.
  void name(Hit& hit) const;

 private:
  void arrange(const std::vector<Reading>& readings,
               const std::vector<std::size_t>& groups) override;

  std::array<WordCounts, 2> counts_;
  std::vector<Evidence> tables_;
};

// Scores the course that a set's genes and the patients have in common, or its difference between
// the groups: its sum of squares, in units of what one gene and time have by chance.
class CourseArrangement : public Arrangement {
 public:
  explicit CourseArrangement(const Samples& samples);

  std::size_t n_parts() const override { return 1; }
  void scan_seeds(std::size_t part, const Genes& rows, GeneSpan seeds,
                  Findings& findings) const override;

 private:
  void arrange(const std::vector<Reading>& readings,
               const std::vector<std::size_t>& groups) override;

  std::size_t width_;
  std::vector<float> profiles_;  // By gene and time, padded to width_.
};

std::unique_ptr<Arrangement> new_arrangement(const Samples& samples);

}  // namespace pdabc::subnetworks
