#include "core/fcs/events.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <utility>

namespace pdabc::fcs {
namespace {

// A block is walked once per channel, so it has to stay in the cache. A task is long enough for
// each thread to write to pages of its own.
constexpr std::size_t kBlockBytes = std::size_t{1} << 17U;
constexpr std::size_t kBlocksPerTask = 32;

// One channel's place in a block of events.
struct Field {
  const unsigned char* first;
  std::size_t stride;
  std::size_t count;
};

// Compilers turn this into one load, and a byte swap if needed.
template <bool kBigEndian, typename Word, std::size_t... kByte>
Word load(const unsigned char* bytes, std::index_sequence<kByte...> /*unused*/) {
  constexpr std::size_t kLast = sizeof...(kByte) - 1;
  return ((Word{bytes[kByte]} << (8 * (kBigEndian ? kLast - kByte : kByte))) | ...);
}

template <bool kBigEndian, typename Float, typename Word>
void decode_floats(const Field& field, double* out) {
  for (std::size_t i = 0; i < field.count; ++i) {
    const Word word = load<kBigEndian, Word>(field.first + i * field.stride,
                                             std::make_index_sequence<sizeof(Word)>());
    Float value = 0;
    std::memcpy(&value, &word, sizeof(value));
    // Some NaNs have a meaning of their own in R.
    out[i] = std::isnan(value) ? std::nan("") : static_cast<double>(value);
  }
}

template <bool kBigEndian, std::size_t kBytes>
void decode_integers(const Field& field, std::uint64_t mask, double* out) {
  for (std::size_t i = 0; i < field.count; ++i) {
    const auto word = load<kBigEndian, std::uint64_t>(field.first + i * field.stride,
                                                      std::make_index_sequence<kBytes>());
    out[i] = static_cast<double>(word & mask);
  }
}

template <bool kBigEndian>
void decode(const Channel& channel, const Field& field, double* out) {
  if (!channel.is_float) {
    constexpr std::array kByWidth{decode_integers<kBigEndian, 1>, decode_integers<kBigEndian, 2>,
                                  decode_integers<kBigEndian, 3>, decode_integers<kBigEndian, 4>,
                                  decode_integers<kBigEndian, 5>, decode_integers<kBigEndian, 6>,
                                  decode_integers<kBigEndian, 7>, decode_integers<kBigEndian, 8>};
    const std::uint64_t mask = ~(channel.bits < 64 ? ~std::uint64_t{0} << channel.bits : 0);
    kByWidth.at(channel.bytes - 1)(field, mask, out);
  } else if (channel.bytes == sizeof(float)) {
    decode_floats<kBigEndian, float, std::uint32_t>(field, out);
  } else {
    decode_floats<kBigEndian, double, std::uint64_t>(field, out);
  }
}

void scale(const Channel& channel, std::size_t count, double* values) {
  if (channel.log_slope > 0.0) {
    const double rate = channel.log_slope * std::log(10.0);
    for (std::size_t i = 0; i < count; ++i) values[i] = std::exp(rate * values[i]);
  }
  if (channel.divisor != 1.0) {
    for (std::size_t i = 0; i < count; ++i) values[i] /= channel.divisor;
  }
}

// Multiplies events, as rows, by the inverse of the spillover matrix.
void compensate(const Layout& layout, const std::vector<double*>& columns, std::size_t first,
                std::size_t count) {
  const auto n_channels = static_cast<Eigen::Index>(layout.compensated.size());
  const auto n_events = static_cast<Eigen::Index>(count);
  const auto column = [&](Eigen::Index j) {
    return Eigen::Map<Eigen::VectorXd>(
        columns[layout.compensated[static_cast<std::size_t>(j)]] + first, n_events);
  };
  const Eigen::Map<const Eigen::MatrixXd> unmixing(layout.unmixing.data(), n_channels, n_channels);
  Eigen::MatrixXd measured(n_events, n_channels);
  for (Eigen::Index j = 0; j < n_channels; ++j) measured.col(j) = column(j);
  for (Eigen::Index j = 0; j < n_channels; ++j) column(j).noalias() = measured * unmixing.col(j);
}

}  // namespace

void read_events(const Layout& layout, const std::vector<double*>& columns, Runtime& runtime) {
  std::size_t stride = 0;
  for (const Channel& channel : layout.channels) stride += channel.bytes;
  if (stride == 0) return;
  const std::size_t block_events = std::max<std::size_t>(kBlockBytes / stride, 1);
  const std::size_t task_events = block_events * kBlocksPerTask;
  const std::size_t n_tasks = (layout.n_events + task_events - 1) / task_events;
  const auto decode_field = layout.big_endian ? decode<true> : decode<false>;

  runtime.plan(n_tasks);
  runtime.parallel_for(n_tasks, [&](std::size_t task, std::size_t /*worker*/) {
    const std::size_t begin = task * task_events;
    const std::size_t end = std::min(begin + task_events, layout.n_events);
    std::ifstream file(layout.path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(layout.offset + begin * stride));
    std::vector<unsigned char> block(block_events * stride);
    for (std::size_t first = begin; first < end; first += block_events) {
      runtime.checkpoint();
      Field field{block.data(), stride, std::min(block_events, end - first)};
      if (!file.read(reinterpret_cast<char*>(block.data()),
                     static_cast<std::streamsize>(field.count * stride))) {
        throw std::runtime_error("Cannot read all the events of " + layout.path + ".");
      }
      for (std::size_t j = 0; j < columns.size(); ++j) {
        decode_field(layout.channels[j], field, columns[j] + first);
        scale(layout.channels[j], field.count, columns[j] + first);
        field.first += layout.channels[j].bytes;
      }
      compensate(layout, columns, first, field.count);
    }
    runtime.advance();
  });
}

}  // namespace pdabc::fcs
