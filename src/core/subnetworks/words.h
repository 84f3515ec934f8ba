#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/runtime/lanes.h"
#include "core/runtime/runtime.h"

namespace pdabc::subnetworks {

// One cell type's values: genes by patients by times, genes fastest. NaN marks a missing value.
struct Series {
  const double* values;
  std::size_t n_genes;
  std::size_t n_patients;
  std::size_t n_times;

  double at(std::size_t gene, std::size_t patient, std::size_t time) const {
    return values[gene + n_genes * (patient + n_patients * time)];
  }

  // The largest absolute value of a series, or 0 if the series is constant or missing.
  double scale(std::size_t gene, std::size_t patient) const;
};

struct Window {
  static constexpr std::size_t kMostPoints = 32;

  std::vector<double> points;  // Indices of times; a fraction interpolates between two.
  std::size_t n_letters;       // Divides the number of points.
  std::size_t first_code;      // A word's code is this plus its letters, read as a number.
};

struct Vocabulary {
  std::vector<Window> windows;
  std::vector<double> cuts;  // Between letters, in standard deviations, ascending.
  std::size_t n_codes;
};

// A patient to count, and the time whose value stands at each position of their series.
struct Reading {
  std::size_t patient;
  std::vector<std::size_t> times;
};

struct WordCounts {
  std::size_t stride = 0;
  std::vector<std::uint16_t> holders;  // Per gene and code: the patients who hold the word.
  std::vector<std::uint16_t> seen;     // Per code: not zero if any gene holds it.
  std::vector<float> varying;          // Per gene: the patients whose series is not constant.
  std::vector<float> measured;         // Per gene: the patients who have a series.

  const std::uint16_t* of(std::size_t gene) const { return &holders[gene * stride]; }
};

// Turns windows of a series into words, and counts the patients who hold each word.
class WordCounter {
 public:
  WordCounter(const Series& series, const Vocabulary& vocabulary, const Runtime& runtime);

  // Every patient with a sample, with their times in the true order.
  const std::vector<Reading>& readings() const { return readings_; }

  bool has_sample(std::size_t patient, std::size_t time) const {
    return sampled_[patient * series_.n_times + time];
  }

  void count(const std::vector<Reading>& readings, WordCounts& counts) const;

 private:
  static constexpr std::size_t kBlock = 16;

  template <typename Lanes>
  void spell(const double* values, const std::size_t* times, const Window& window,
             std::int64_t* codes) const;

  Series series_;
  const Vocabulary& vocabulary_;
  const Runtime& runtime_;
  Vectoriser vectorised_;
  std::vector<double> signed_squares_;  // Of the cuts.
  std::vector<double> blocks_;          // By block of genes, patient, time and gene; at most 1.
  std::vector<float> varying_;          // By patient and gene: 0 or 1.
  std::vector<float> measured_;
  std::vector<bool> sampled_;
  std::vector<Reading> readings_;
};

}  // namespace pdabc::subnetworks
