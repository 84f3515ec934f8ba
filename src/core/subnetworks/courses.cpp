#include "core/subnetworks/courses.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "core/stats/eigen_index.h"
#include "core/stats/linear_solvers.h"

namespace pdabc::subnetworks {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// It curbs extrapolation to a module that is unlike every other gene.
constexpr double kRidgeInGenes = 4.0;

// One column per gene: its series, each centred on 0.
MatrixXd centred_series(const Series& series, const Runtime& runtime) {
  MatrixXd courses =
      MatrixXd::Zero(eigen_index(series.n_patients * series.n_times), eigen_index(series.n_genes));
  for (std::size_t gene = 0; gene < series.n_genes; ++gene) {
    runtime.checkpoint();
    for (std::size_t patient = 0; patient < series.n_patients; ++patient) {
      if (series.scale(gene, patient) == 0) continue;
      double mean = 0.0;
      double count = 0.0;
      for (std::size_t time = 0; time < series.n_times; ++time) {
        const double value = series.at(gene, patient, time);
        if (!std::isnan(value)) mean += (value - mean) / ++count;
      }
      for (std::size_t time = 0; time < series.n_times; ++time) {
        const double value = series.at(gene, patient, time);
        if (std::isnan(value)) continue;
        courses(eigen_index(patient * series.n_times + time), eigen_index(gene)) = value - mean;
      }
    }
  }
  return courses;
}

void normalise_columns(MatrixXd& matrix) {
  for (Index column = 0; column < matrix.cols(); ++column) matrix.col(column).stableNormalize();
}

// The root of each column's squares over those plus the median of the columns that vary.
VectorXd bounded_sizes(const MatrixXd& courses) {
  VectorXd norms = courses.colwise().stableNorm();
  std::vector<double> varying;
  std::copy_if(norms.data(), norms.data() + norms.size(), std::back_inserter(varying),
               [](double norm) { return norm > 0; });
  if (varying.empty()) return norms;
  const auto middle = varying.begin() + eigen_index(varying.size() / 2);
  std::nth_element(varying.begin(), middle, varying.end());
  return norms.unaryExpr([&](double norm) { return norm / std::hypot(norm, *middle); });
}

}  // namespace

Courses::Courses(const Series& series, const std::vector<double>& covariates,
                 const Interactome& network, Runtime& runtime)
    : n_times_(series.n_times),
      varies_(series.n_patients),
      values_(series.n_genes * width()),
      balanced_(values_.size()) {
  // Neither a loud gene nor a noisy patient may drown the others.
  MatrixXd courses = centred_series(series, runtime);
  const VectorXd sizes = bounded_sizes(courses);
  normalise_columns(courses);
  for (std::size_t patient = 0; patient < series.n_patients; ++patient) {
    auto rows = courses.middleRows(eigen_index(patient * n_times_), eigen_index(n_times_));
    const double norm = rows.norm();
    varies_[patient] = norm > 0;
    if (norm > 0) rows /= norm;
  }
  normalise_columns(courses);

  const Index n_terms = eigen_index(covariates.size() / series.n_genes);
  MatrixXd terms =
      Eigen::Map<const MatrixXd>(covariates.data(), eigen_index(series.n_genes), n_terms)
          .transpose();
  MatrixXd gram = kRidgeInGenes * MatrixXd::Identity(n_terms, n_terms);
  MatrixXd moments = MatrixXd::Zero(courses.rows(), n_terms);
  for (Index gene = 0; gene < courses.cols(); ++gene) {
    if (courses.col(gene).isZero(0)) terms.col(gene).setZero();
    gram.noalias() += terms.col(gene) * terms.col(gene).transpose();
    moments.noalias() += courses.col(gene) * terms.col(gene).transpose();
  }

  const MatrixXd slopes = solve_positive_definite(gram, moments.transpose()).transpose();

  // A gene's background is fitted without itself and its neighbours. Otherwise a dense module,
  // whose genes have the highest degrees, would be taken for a trend with degree.
  runtime.parallel_for(series.n_genes, [&](std::size_t gene, std::size_t) {
    Genes left_out(network.neighbours(gene).begin(), network.neighbours(gene).end());
    left_out.push_back(static_cast<Gene>(gene));
    MatrixXd others = gram;
    for (const Gene out : left_out) others.noalias() -= terms.col(out) * terms.col(out).transpose();
    const VectorXd weights = solve_positive_definite(others, terms.col(eigen_index(gene)));
    VectorXd residual = courses.col(eigen_index(gene)) - moments.lazyProduct(weights);
    for (const Gene out : left_out) residual += weights.dot(terms.col(out)) * courses.col(out);
    Eigen::Map<Eigen::VectorXf>(&values_[gene * width()], courses.rows()) = residual.cast<float>();
    residual += courses.col(eigen_index(gene)) - slopes * terms.col(eigen_index(gene));
    Eigen::Map<Eigen::VectorXf>(&balanced_[gene * width()], courses.rows()) =
        0.5F * residual.cast<float>();
  });

  const auto freedom = static_cast<double>(std::count(varies_.begin(), varies_.end(), true)) *
                       static_cast<double>((n_times_ - 1) * series.n_genes);
  const double scale = std::sqrt(freedom / std::max(sizes.squaredNorm(), 1e-100));
  for (Index gene = 0; gene < sizes.size(); ++gene)
    weights_.push_back(static_cast<float>(scale * sizes[gene]));
}

std::vector<float> Courses::contrast(const std::vector<std::size_t>& groups) const {
  std::array<float, 2> sizes{};
  for (std::size_t patient = 0; patient < groups.size(); ++patient) {
    if (varies(patient)) ++sizes[groups[patient]];
  }
  std::vector<float> weights(n_patients());
  for (std::size_t patient = 0; patient < weights.size(); ++patient) {
    if (!varies(patient)) continue;
    weights[patient] = groups.empty() ? 1.0F : groups[patient] == 0 ? sizes[1] : -sizes[0];
  }
  Eigen::Map<Eigen::VectorXf>(weights.data(), eigen_index(weights.size())).normalize();
  return weights;
}

}  // namespace pdabc::subnetworks
