#include "core/dynamics/kmeans.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "core/dynamics/distances.h"

namespace pdabc::dynamics {
namespace {

constexpr Index kCheckEvery = 1024;

// The points as padded single-precision columns, centred and scaled as a whole.
class Cloud {
 public:
  Cloud(const MatrixIn& points, Runtime& runtime) {
    constexpr auto kPad = static_cast<Index>(kLanes);
    const Eigen::RowVectorXd mean = points.colwise().mean();
    const double range = points.maxCoeff() - points.minCoeff();
    unit_ = range > 0.0 ? range : 1.0;
    values_.resize((points.cols() + kPad - 1) / kPad * kPad, points.rows());
    for (Index point = 0; point < size(); ++point) {
      runtime.checkpoint();
      values_.col(point).tail(kPad).setZero();
      values_.col(point).head(points.cols()) = ((points.row(point) - mean) / unit_).cast<float>();
      squares_ += values_.col(point).cast<double>().squaredNorm();
    }
  }

  Index size() const { return values_.cols(); }
  Index width() const { return values_.rows(); }
  auto point(Index index) const { return values_.col(index); }
  double squares() const { return squares_; }
  double in_data_units(double squares) const { return squares * unit_ * unit_; }

  void measure(Index index, const float* centres, Index count, float* distances) const {
    measure_distances(point(index).data(), centres, static_cast<std::size_t>(count),
                      static_cast<std::size_t>(width()), distances);
  }

 private:
  Eigen::MatrixXf values_;
  double unit_;
  double squares_ = 0.0;
};

// One run of Hartigan's method: a point moves whenever that lowers the sum of squares.
class Clustering {
 public:
  Clustering() = default;

  Clustering(const Cloud& cloud, Eigen::VectorXi clusters, Index count, const Runtime& runtime)
      : cloud_(&cloud), runtime_(&runtime), clusters_(std::move(clusters)), distances_(count) {
    recount();
  }

  const Eigen::VectorXi& clusters() const { return clusters_; }
  Index count() const { return distances_.size(); }
  double within() const { return within_; }

  // Alternates passes over all points with cheap passes over those near a border.
  void improve(int passes) {
    constexpr int kBorderPasses = 6;
    if (settled_) return;
    vectorised_([&](auto /*lanes*/) {
      for (int pass = 0; pass < passes && !settled_; ++pass) {
        settled_ = !pass_over_all();
        for (int i = 0; i < kBorderPasses && !settled_; ++i) {
          if (!pass_over_border()) break;
        }
      }
    });
    recount();
  }

  // The clusters after cutting one in two across its longest axis, which a few power iterations
  // from a random member find.
  Eigen::VectorXi split(Index cluster, Random& random) const {
    constexpr int kIterations = 4;
    std::vector<Index> members;
    for (Index point = 0; point < cloud_->size(); ++point) {
      if (clusters_[point] == cluster) members.push_back(point);
    }
    Eigen::VectorXi result = clusters_;
    if (members.empty()) return result;
    const auto centre = centres_.col(cluster);
    Eigen::VectorXf axis = cloud_->point(members[random.below(members.size())]) - centre;
    Eigen::VectorXf offset;
    for (int i = 0; i < kIterations; ++i) {
      Eigen::VectorXf next = Eigen::VectorXf::Zero(axis.size());
      for (const Index point : members) {
        runtime_->checkpoint();
        offset = cloud_->point(point) - centre;
        const float along = offset.dot(axis);
        next += along * offset;
        result[point] = static_cast<int>(along > 0.0F ? count() : cluster);
      }
      axis = next.normalized();
    }
    return result;
  }

 private:
  struct Border {
    float margin;
    int point;
    int rival;
  };

  // Centres are updated in single precision as points move. This makes them exact again.
  void recount() {
    Matrix sums = Matrix::Zero(cloud_->width(), count());
    sizes_.setZero(count());
    for (Index point = 0; point < cloud_->size(); ++point) {
      if (point % kCheckEvery == 0) runtime_->checkpoint();
      sums.col(clusters_[point]) += cloud_->point(point).cast<double>();
      sizes_[clusters_[point]] += 1.0F;
    }
    const Vector inverse = sizes_.cast<double>().cwiseMax(1.0).cwiseInverse();
    centres_ = (sums * inverse.asDiagonal()).cast<float>();
    within_ = std::max(0.0, cloud_->squares() - sums.colwise().squaredNorm().dot(inverse));
    joining_.resize(count());
    leaving_.resize(count());
    for (Index cluster = 0; cluster < count(); ++cluster) reweigh(cluster);
  }

  // A point at squared distance d adds d * joining_ to a cluster, or saves d * leaving_.
  void reweigh(Index cluster) {
    const float size = sizes_[cluster];
    joining_[cluster] = size / (size + 1.0F);
    leaving_[cluster] = size > 1.0F ? size / (size - 1.0F) : 0.0F;
  }

  // Moves the point to `rival` if that pays by more than rounding error, and swaps the two.
  bool offer(int point, int& rival, float cost, float saving) {
    constexpr float kRounding = 1e-6F;
    if (cost >= saving * (1.0F - kRounding) - std::numeric_limits<float>::epsilon() * kRounding) {
      return false;
    }
    std::swap(clusters_[point], rival);
    shift(rival, point, -1.0F);
    shift(clusters_[point], point, 1.0F);
    return true;
  }

  void shift(Index cluster, Index point, float change) {
    sizes_[cluster] += change;
    centres_.col(cluster) +=
        (change / sizes_[cluster]) * (cloud_->point(point) - centres_.col(cluster));
    reweigh(cluster);
  }

  bool pass_over_all() {
    constexpr std::size_t kBorderShare = 6;
    bool moved = false;
    border_.clear();
    for (int point = 0; point < cloud_->size(); ++point) {
      if (point % kCheckEvery == 0) runtime_->checkpoint();
      cloud_->measure(point, centres_.data(), count(), distances_.data());
      const int own = clusters_[point];
      const float saving = distances_[own] * leaving_[own];
      distances_[own] = std::numeric_limits<float>::max();
      float cost = std::numeric_limits<float>::infinity();
      int rival = own;
      for (int cluster = 0; cluster < count(); ++cluster) {
        const float joining = distances_[cluster] * joining_[cluster];
        rival = joining < cost ? cluster : rival;
        cost = std::min(joining, cost);
      }
      moved |= offer(point, rival, cost, saving);
      border_.push_back({std::abs(cost - saving), point, rival});
    }
    // A sample of the margins is enough to say which are small.
    std::vector<float> margins;
    const std::size_t stride = 1 + border_.size() / 256;
    for (std::size_t i = 0; i < border_.size(); i += stride) margins.push_back(border_[i].margin);
    const auto cut = margins.begin() + static_cast<std::ptrdiff_t>(margins.size() / kBorderShare);
    std::nth_element(margins.begin(), cut, margins.end());
    border_.erase(std::remove_if(border_.begin(), border_.end(),
                                 [&](const Border& entry) { return entry.margin > *cut; }),
                  border_.end());
    return moved;
  }

  bool pass_over_border() {
    bool moved = false;
    for (Border& entry : border_) {
      runtime_->checkpoint();
      const int own = clusters_[entry.point];
      float to_own = 0.0F;
      float to_rival = 0.0F;
      cloud_->measure(entry.point, centres_.col(own).data(), 1, &to_own);
      cloud_->measure(entry.point, centres_.col(entry.rival).data(), 1, &to_rival);
      moved |=
          offer(entry.point, entry.rival, to_rival * joining_[entry.rival], to_own * leaving_[own]);
    }
    return moved;
  }

  const Cloud* cloud_ = nullptr;
  const Runtime* runtime_ = nullptr;
  Vectoriser vectorised_;
  Eigen::VectorXi clusters_;
  Eigen::VectorXf distances_;
  Eigen::MatrixXf centres_;
  Eigen::VectorXf sizes_;
  Eigen::VectorXf joining_;
  Eigen::VectorXf leaving_;
  std::vector<Border> border_;
  double within_ = 0.0;
  bool settled_ = false;
};

// The k-means++ start: each point joins the nearest of some far-flung points.
Eigen::VectorXi spread_out(const Cloud& cloud, Index count, Random& random,
                           const Runtime& runtime) {
  Eigen::VectorXi clusters(cloud.size());
  std::vector<double> nearest(static_cast<std::size_t>(cloud.size()), 1.0);
  Vectoriser()([&](auto /*lanes*/) {
    for (int cluster = 0; cluster < count; ++cluster) {
      const float* centre = cloud.point(static_cast<Index>(random.weighted(nearest))).data();
      for (Index point = 0; point < cloud.size(); ++point) {
        if (point % kCheckEvery == 0) runtime.checkpoint();
        float distance = 0.0F;
        cloud.measure(point, centre, 1, &distance);
        double& least = nearest[static_cast<std::size_t>(point)];
        if (cluster == 0 || static_cast<double>(distance) < least) {
          least = static_cast<double>(distance);
          clusters[point] = cluster;
        }
      }
    }
  });
  return clusters;
}

// Runs that trail after a few passes seldom win, so each round drops the last quarter.
Clustering race(std::vector<Clustering> runs, Runtime& runtime) {
  constexpr int kFinalPasses = 200;
  for (int passes = 3; runs.size() > 1; ++passes) {
    runtime.parallel_for(runs.size(),
                         [&](std::size_t run, std::size_t) { runs[run].improve(passes); });
    std::stable_sort(runs.begin(), runs.end(), [](const Clustering& a, const Clustering& b) {
      return a.within() < b.within();
    });
    runs.resize(runs.size() * 3 / 4);
  }
  runs.front().improve(kFinalPasses);
  return std::move(runs.front());
}

}  // namespace

KmeansSweep sweep_kmeans(const MatrixIn& points, const IndicesIn& counts, Index starts,
                         const Random& random, Runtime& runtime) {
  const Cloud cloud(points, runtime);
  KmeansSweep sweep{Eigen::MatrixXi(cloud.size(), counts.size()), Vector(counts.size()),
                    cloud.in_data_units(cloud.squares())};
  Clustering best(cloud, Eigen::VectorXi::Zero(cloud.size()), 1, runtime);
  runtime.plan(static_cast<std::size_t>(counts.size()));
  for (Index k = 0; k < counts.size(); ++k) {
    const Index count = counts[k];
    // Besides the fresh starts, each cluster of the best answer with one fewer is split in turn.
    const Index splits = best.count() == count - 1 ? best.count() : 0;
    std::vector<Clustering> runs(static_cast<std::size_t>(splits + starts));
    runtime.parallel_for(runs.size(), [&](std::size_t run, std::size_t) {
      Random draws = random.stream(static_cast<std::uint64_t>(count)).stream(run);
      const auto cluster = static_cast<Index>(run);
      runs[run] = Clustering(
          cloud,
          cluster < splits ? best.split(cluster, draws) : spread_out(cloud, count, draws, runtime),
          count, runtime);
    });
    best = race(std::move(runs), runtime);
    sweep.clusters.col(k) = best.clusters().array() + 1;
    sweep.within[k] = cloud.in_data_units(best.within());
    runtime.advance();
  }
  return sweep;
}

}  // namespace pdabc::dynamics
