#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>

#include "core/runtime/runtime.h"

// std::sort and std::nth_element with cancellation. After `Cancelled` is thrown, the contents of
// the range are unspecified.
namespace pdabc {

// Wraps `less` so that every 65,536th comparison, counted in `count`, checks for cancellation.
template <typename Less>
auto make_cancellable(Less less, std::uint16_t& count, const Runtime& runtime) {
  return [less, &count, &runtime](const auto& left, const auto& right) {
    if (++count == 0) runtime.checkpoint();
    return less(left, right);
  };
}

template <typename Iterator, typename Less = std::less<>>
void sort_range(Iterator first, Iterator last, const Runtime& runtime, Less less = {}) {
  std::uint16_t count = 0;
  std::sort(first, last, make_cancellable(less, count, runtime));
}

// std::nth_element for every iterator in [first_nth, last_nth), which must be strictly ascending.
template <typename Iterator, typename NthIterator>
void select_order_statistics(Iterator first, Iterator last, NthIterator first_nth,
                             NthIterator last_nth, const Runtime& runtime) {
  if (first_nth == last_nth) return;
  runtime.checkpoint();
  const NthIterator middle = first_nth + (last_nth - first_nth) / 2;
  std::uint16_t count = 0;
  std::nth_element(first, *middle, last, make_cancellable(std::less<>(), count, runtime));
  select_order_statistics(first, *middle, first_nth, middle, runtime);
  select_order_statistics(std::next(*middle), last, std::next(middle), last_nth, runtime);
}

}  // namespace pdabc
