#include "core/data/moments.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "core/graph/scopes.h"
#include "core/runtime/lanes.h"
#include "core/stats/eigen_index.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t kChunkRows = 256;
constexpr std::size_t kRowsPerTask = 16384;
constexpr std::size_t kMaxTasks = 8;

// Adds the products of the columns, over some rows, to the lower triangle of `sums`.
template <typename ValueAt>
void add_squares(std::size_t first, std::size_t end, const ValueAt& value_at, MatrixXd& sums,
                 const Runtime& runtime) {
  MatrixXd chunk;
  for (; first < end; first += kChunkRows) {
    runtime.checkpoint();
    chunk.resize(eigen_index(std::min(kChunkRows, end - first)), sums.cols());
    for (Node column = 0; column < sums.cols(); ++column) {
      for (Index i = 0; i < chunk.rows(); ++i)
        chunk(i, column) = value_at(first + static_cast<std::size_t>(i), column);
    }
    sums.selfadjointView<Eigen::Lower>().rankUpdate(chunk.transpose());
  }
}

// Some cells' markers and covariates, as deviations from the means of their contexts.
class Deviations {
 public:
  Deviations(std::vector<const double*> columns, const Cells& cells, Rows rows, Runtime& runtime)
      : columns_(std::move(columns)),
        rows_(std::move(rows)),
        runtime_(runtime),
        contexts_(cells, rows_, Groups::kContexts),
        sizes_(contexts_.count()) {
    for (const std::uint32_t own : contexts_.of_place) ++sizes_[own];
    means_.setZero(eigen_index(sizes_.size()), eigen_index(columns_.size()));
    runtime.parallel_for(columns_.size(), [&](std::size_t column, std::size_t /*worker*/) {
      find_means(columns_[column], means_.col(eigen_index(column)).data());
    });
  }

  std::size_t n_rows() const { return rows_.size(); }
  std::size_t n_columns() const { return columns_.size(); }
  // Cells, less the degrees of freedom that contexts beyond the first took.
  double freedom() const { return static_cast<double>(rows_.size() + 1 - sizes_.size()); }

  double operator()(std::size_t place, std::size_t column) const {
    return columns_[column][rows_[place]] - means_(context(place), eigen_index(column));
  }

  // A chunk of each column in turn, with zeros after the last cell.
  void gather(std::size_t first, double* chunk) const {
    const std::size_t n = std::min(kChunkRows, n_rows() - first);
    for (std::size_t column = 0; column < n_columns(); ++column, chunk += kChunkRows) {
      for (std::size_t i = 0; i < n; ++i) chunk[i] = (*this)(first + i, column);
      std::fill(chunk + n, chunk + kChunkRows, 0.0);
    }
  }

  // The split into tasks depends on the cells alone, so rounding does not depend on the threads.
  MatrixXd scatter() const {
    const Index width = eigen_index(columns_.size());
    const std::size_t n_tasks = std::min(kMaxTasks, n_rows() / kRowsPerTask + 1);
    std::vector<MatrixXd> parts(n_tasks, MatrixXd::Zero(width, width));
    runtime_.parallel_for(n_tasks, [&](std::size_t task, std::size_t /*worker*/) {
      add_squares(n_rows() * task / n_tasks, n_rows() * (task + 1) / n_tasks, *this, parts[task],
                  runtime_);
    });
    for (std::size_t task = 1; task < n_tasks; ++task) parts[0] += parts[task];
    return parts[0].selfadjointView<Eigen::Lower>();
  }

  // Takes the cells at `places` out of the scatter of some columns, and returns the degrees of
  // freedom that go with them.
  double leave_out(const Rows& places, const Parents& columns, MatrixXd& sums) const {
    const auto value_at = [&](std::size_t i, Node column) {
      return (*this)(places[i], columns[column]);
    };
    MatrixXd lost = MatrixXd::Zero(sums.rows(), sums.cols());
    add_squares(0, places.size(), value_at, lost, runtime_);
    std::map<std::size_t, std::vector<std::size_t>> by_context;
    for (std::size_t i = 0; i < places.size(); ++i) by_context[context(places[i])].push_back(i);
    std::size_t freedom_lost = places.size();
    for (const auto& [number, members] : by_context) {
      const std::size_t n_kept = sizes_[number] - members.size();
      if (n_kept == 0) {
        --freedom_lost;
        continue;
      }
      // The cells that stay have a new mean.
      VectorXd total = VectorXd::Zero(sums.rows());
      for (Node column = 0; column < columns.size(); ++column) {
        for (const std::size_t i : members) total(column) += value_at(i, column);
      }
      lost.noalias() += (total / static_cast<double>(n_kept)) * total.transpose();
    }
    sums -= MatrixXd(lost.selfadjointView<Eigen::Lower>());
    return static_cast<double>(freedom_lost);
  }

 private:
  std::uint32_t context(std::size_t place) const { return contexts_.of_place[place]; }

  // Sums about a value of the context's own give a constant its exact mean.
  void find_means(const double* values, double* means) const {
    for (std::size_t place = 0; place < n_rows();) {
      const std::size_t own = context(place);
      const double origin = values[contexts_.firsts[own]];
      double sum = 0.0;
      for (; place < n_rows() && context(place) == own; ++place)
        sum += values[rows_[place]] - origin;
      means[own] += sum;
    }
    for (std::size_t own = 0; own < sizes_.size(); ++own) {
      means[own] = values[contexts_.firsts[own]] + means[own] / static_cast<double>(sizes_[own]);
    }
  }

  std::vector<const double*> columns_;
  Rows rows_;
  Runtime& runtime_;
  Groups contexts_;
  std::vector<std::size_t> sizes_;
  MatrixXd means_;
};

// The product of two chunks of a column. Its sums run in the same order at every width.
template <typename Lanes>
double chunk_product(const double* a, const double* b) {
  constexpr std::size_t kSums = 16;
  typename Lanes::Doubles sums[kSums / Lanes::kDoubles] = {};
  for (std::size_t i = 0; i < kChunkRows; i += kSums) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kSums / Lanes::kDoubles; ++k) {
      typename Lanes::Doubles x;
      typename Lanes::Doubles y;
      load(x, a + i + k * Lanes::kDoubles);
      load(y, b + i + k * Lanes::kDoubles);
      sums[k] += x * y;
    }
  }
  double parts[kSums];
  store(sums, parts);
#pragma GCC unroll 4
  for (std::size_t k = 0; k < 4; ++k)
    parts[k] = (parts[k] + parts[k + 4]) + (parts[k + 8] + parts[k + 12]);
  return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

// The scatter within each of many small groups of columns.
class GroupScatter {
 public:
  GroupScatter(const Deviations& deviations, const Dag& groups, Runtime& runtime)
      : groups_(groups), starts_(1, 0) {
    for (const Parents& group : groups) {
      starts_.push_back(starts_.back() + group.size() * (group.size() + 1) / 2);
    }
    const std::size_t n_chunks = blocks_of(deviations.n_rows(), kChunkRows);
    const std::size_t n_tasks = std::min(kMaxTasks, deviations.n_rows() / kRowsPerTask + 1);
    std::vector<VectorXd> parts(n_tasks, VectorXd::Zero(eigen_index(starts_.back())));
    runtime.parallel_for(n_tasks, [&](std::size_t task, std::size_t /*worker*/) {
      std::vector<double, LineAllocator<double>> chunk(deviations.n_columns() * kChunkRows);
      for (std::size_t i = n_chunks * task / n_tasks; i < n_chunks * (task + 1) / n_tasks; ++i) {
        runtime.checkpoint();
        deviations.gather(i * kChunkRows, chunk.data());
        add_chunk(chunk.data(), parts[task].data());
      }
    });
    for (std::size_t task = 1; task < n_tasks; ++task) parts[0] += parts[task];
    sums_ = std::move(parts[0]);
  }

  MatrixXd of(std::size_t group) const {
    const Index size = eigen_index(groups_[group].size());
    MatrixXd sums(size, size);
    Index next = eigen_index(starts_[group]);
    for (Index a = 0; a < size; ++a) {
      for (Index b = 0; b <= a; ++b) sums(a, b) = sums(b, a) = sums_(next++);
    }
    return sums;
  }

 private:
  void add_chunk(const double* chunk, double* sums) const {
    vectorised_([&](auto lanes) {
      for (const Parents& group : groups_) {
        for (std::size_t a = 0; a < group.size(); ++a) {
          for (std::size_t b = 0; b <= a; ++b) {
            *sums++ += chunk_product<decltype(lanes)>(chunk + group[a] * kChunkRows,
                                                      chunk + group[b] * kChunkRows);
          }
        }
      }
    });
  }

  const Dag& groups_;
  Vectoriser vectorised_;
  std::vector<std::size_t> starts_;
  VectorXd sums_;  // Each group's lower triangle.
};

// Takes out the covariates, which are the last columns.
Correlations standardize(MatrixXd sums, double n, std::size_t n_covariates) {
  const Index n_markers = sums.rows() - eigen_index(n_covariates);
  const VectorXd before = sums.diagonal();
  const auto is_left = [&](Index column) { return sums(column, column) > 1e-12 * before(column); };
  for (Index covariate = n_markers; covariate < sums.rows(); ++covariate) {
    if (!is_left(covariate)) continue;
    const VectorXd explained = sums.col(covariate) / std::sqrt(sums(covariate, covariate));
    sums.noalias() -= explained * explained.transpose();
    n -= 1.0;
  }

  Correlations result;
  result.n = std::max(n, 1.0);
  VectorXd scale(n_markers);
  for (Index marker = 0; marker < n_markers; ++marker) {
    // A marker that does not vary here stands as independent of all others.
    scale(marker) = is_left(marker) ? 1.0 / std::sqrt(sums(marker, marker)) : 0.0;
    result.variances.push_back(is_left(marker) ? sums(marker, marker) / result.n : 1.0);
  }
  result.matrix.resize(result.variances.size() * result.variances.size());
  Eigen::Map<MatrixXd> matrix(result.matrix.data(), n_markers, n_markers);
  matrix = sums.topLeftCorner(n_markers, n_markers).cwiseProduct(scale * scale.transpose());
  matrix.diagonal().setOnes();
  return result;
}

// The correlations of groups of columns, without the cells of some conditions.
class Correlator {
 public:
  Correlator(const Cells& cells, const Rows& rows, Runtime& runtime)
      : cells_(cells),
        rows_(rows),
        runtime_(runtime),
        by_condition_(split_by_condition(cells, rows)),
        deviations_(columns_of(group_of(in_order(cells.markers.size()))), cells, rows, runtime) {}

  const Deviations& deviations() const { return deviations_; }

  // Those with cells here.
  std::vector<std::size_t> conditions_targeting(std::size_t marker) const {
    std::vector<std::size_t> conditions = targeting_conditions(cells_, marker);
    const auto is_absent = [this](std::size_t condition) {
      return by_condition_[condition].empty();
    };
    conditions.erase(std::remove_if(conditions.begin(), conditions.end(), is_absent),
                     conditions.end());
    return conditions;
  }

  Parents group_of(Parents markers) const {
    for (std::size_t i = 0; i < cells_.covariates.size(); ++i) {
      markers.push_back(static_cast<Node>(cells_.markers.size() + i));
    }
    return markers;
  }

  // `sums` is the group's scatter over all the cells.
  Correlations without(const std::vector<std::size_t>& conditions, const Parents& group,
                       MatrixXd sums) const {
    // A subtraction that leaves less than this share has lost too many digits.
    constexpr double kLeastShareLeft = 1e-2;
    Rows omitted;
    for (const std::size_t condition : conditions) {
      omitted.insert(omitted.end(), by_condition_[condition].begin(),
                     by_condition_[condition].end());
    }
    double n = deviations_.freedom();
    const VectorXd before = sums.diagonal();
    if (!omitted.empty()) n -= deviations_.leave_out(omitted, group, sums);
    if ((sums.diagonal().array() < kLeastShareLeft * before.array()).any()) {
      Rows kept;
      std::copy_if(rows_.begin(), rows_.end(), std::back_inserter(kept), [&](Row row) {
        return !std::binary_search(conditions.begin(), conditions.end(), cells_.condition[row]);
      });
      sums = Deviations(columns_of(group), cells_, std::move(kept), runtime_).scatter();
    }
    return standardize(std::move(sums), n, cells_.covariates.size());
  }

 private:
  std::vector<const double*> columns_of(const Parents& group) const {
    const std::size_t n_markers = cells_.markers.size();
    std::vector<const double*> columns;
    columns.reserve(group.size());
    for (const Node i : group) {
      columns.push_back(i < n_markers ? cells_.markers[i].values
                                      : cells_.covariates[i - n_markers]);
    }
    return columns;
  }

  const Cells& cells_;
  const Rows& rows_;
  Runtime& runtime_;
  std::vector<Rows> by_condition_;
  Deviations deviations_;
};

Moments whole_moments(const Cells& cells, const Correlator& correlator) {
  const Parents group = correlator.group_of(in_order(cells.markers.size()));
  const MatrixXd sums = correlator.deviations().scatter();
  Moments moments{{correlator.without({}, group, sums)}, {}};
  std::map<std::vector<std::size_t>, std::size_t> known{{{}, 0}};
  for (std::size_t marker = 0; marker < cells.markers.size(); ++marker) {
    const auto [place, is_new] =
        known.try_emplace(correlator.conditions_targeting(marker), moments.sets.size());
    if (is_new) moments.sets.push_back(correlator.without(place->first, group, sums));
    moments.set_of_marker.push_back(place->second);
  }
  return moments;
}

}  // namespace

Moments compute_moments(const Cells& cells, const Rows& rows, Runtime& runtime,
                        const Dag& candidates) {
  const Correlator correlator(cells, rows, runtime);
  if (candidates.empty()) return whole_moments(cells, correlator);

  const std::size_t n_markers = cells.markers.size();
  const Scopes scopes(candidates, n_markers);
  Dag groups(n_markers);
  for (Node marker = 0; marker < n_markers; ++marker) {
    groups[marker] = correlator.group_of(scopes.of(marker));
  }
  const GroupScatter sums(correlator.deviations(), groups, runtime);
  Moments moments{std::vector<Correlations>(n_markers), std::vector<std::size_t>(n_markers)};
  runtime.parallel_for(n_markers, [&](std::size_t marker, std::size_t /*worker*/) {
    moments.sets[marker] = correlator.without(correlator.conditions_targeting(marker),
                                              groups[marker], sums.of(marker));
    moments.set_of_marker[marker] = marker;
  });
  return moments;
}

}  // namespace pdabc
