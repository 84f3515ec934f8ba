#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace pdabc {

// lgamma(start + n) - lgamma(start), without std::lgamma, which writes a global.
class LogRising {
 public:
  static constexpr std::size_t kLeastTableSize = 1024;

  LogRising(double start, std::size_t table_size)
      : start_(start), size_(table_size), table_(table_size) {
    for (std::size_t n = 1; n < table_size; ++n) {
      table_[n] = table_[n - 1] + std::log(start + static_cast<double>(n - 1));
    }
    offset_ = table_.back() - stirling(table_size - 1);
  }

  double operator()(std::uint64_t n) const { return n < size_ ? table_[n] : offset_ + stirling(n); }

  template <bool kIsInTable>
  auto reader() const {
    return [this, table = table_.data()](std::uint64_t n) {
      return kIsInTable ? table[n] : (*this)(n);
    };
  }

 private:
  // lgamma(start + n) up to a constant; exact to rounding beyond a few hundred.
  [[gnu::noinline]] double stirling(std::uint64_t n) const {
    const double x = start_ + static_cast<double>(n);
    return (x - 0.5) * std::log(x) - x + 1.0 / (12.0 * x);
  }

  double start_;
  std::size_t size_;
  std::vector<double> table_;
  double offset_;
};

// The tables that one job has needed so far, shared by its threads and subsamples.
class LogRisingTables {
 public:
  const LogRising& starting_at(double start) {
    // K2 needs a few tables with whole starts, and BDeu one for every table size.
    const std::size_t size = start == std::floor(start) ? 4096 : LogRising::kLeastTableSize;
    const std::lock_guard<std::mutex> lock(mutex_);
    return tables_.try_emplace(start, start, size).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<double, LogRising> tables_;
};

}  // namespace pdabc
