#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/runtime.h"
#include "core/subnetworks/interactome.h"
#include "core/subnetworks/words.h"

namespace pdabc::subnetworks {

// Each gene's standardised course in each patient, less the background: the course that genes of
// like degree and level follow in that patient.
class Courses {
 public:
  // `covariates` describe the genes: one column after another, each with n_genes values.
  Courses(const Series& series, const std::vector<double>& covariates, const Interactome& network,
          Runtime& runtime);

  std::size_t n_genes() const { return values_.size() / width(); }
  std::size_t n_patients() const { return varies_.size(); }
  std::size_t n_times() const { return n_times_; }
  std::size_t width() const { return n_patients() * n_times_; }

  // Whether any gene changes over time in this patient.
  bool varies(std::size_t patient) const { return varies_[patient]; }

  // width() values, one patient after another. A constant gene has only zeros.
  const float* of(std::size_t gene) const { return &values_[gene * width()]; }

  // The same with a background halfway to that of all genes. Neighbours share the error of a fit
  // that leaves them out, and a fit that takes them in hides as much of their own noise. Halfway, a
  // set of neighbours varies as much as any other set, as the shuffling of genes needs.
  const float* balanced(std::size_t gene) const { return &balanced_[gene * width()]; }

  // Grows with the size of the gene's changes, up to a bound, so that no one gene can carry a set.
  // A weighted course has a variance of 1 on average over the genes.
  float weight(std::size_t gene) const { return weights_[gene]; }

  // A unit vector over the patients: their mean, or the difference between the means of `groups`.
  std::vector<float> contrast(const std::vector<std::size_t>& groups) const;

 private:
  std::size_t n_times_;
  std::vector<bool> varies_;
  std::vector<float> values_;
  std::vector<float> balanced_;
  std::vector<float> weights_;
};

}  // namespace pdabc::subnetworks
