#include <doctest/doctest.h>

#include <vector>

#include "core/runtime/random.h"
#include "core/stats/sorting.h"

namespace pdabc {
namespace {

std::vector<std::size_t> draw_values(std::size_t size, std::size_t value_count, Random& random) {
  std::vector<std::size_t> values(size);
  for (std::size_t& value : values) value = random.below(value_count);
  return values;
}

TEST_CASE("select_order_statistics agrees with a full sort, with and without ties") {
  const Runtime runtime(1);
  Random random(1);
  for (std::size_t size = 1; size < 300; ++size) {
    CAPTURE(size);
    std::vector<std::size_t> values = draw_values(size, size % 2 == 0 ? 5 : 100000, random);
    std::vector<std::size_t> expected = values;
    std::sort(expected.begin(), expected.end());
    std::vector<std::size_t*> selected;
    for (std::size_t i = random.below(size); i < size; i += 1 + random.below(20))
      selected.push_back(&values[i]);
    select_order_statistics(values.data(), values.data() + size, selected.begin(), selected.end(),
                            runtime);
    for (const std::size_t* value : selected)
      CHECK(*value == expected[static_cast<std::size_t>(value - values.data())]);
  }
}

TEST_CASE("sort_range stops within 65,536 comparisons of a cancellation") {
  Runtime runtime(1);
  Random random(1);
  std::vector<std::size_t> values = draw_values(100000, 100000, random);
  std::size_t comparison_count = 0;
  const auto cancel_and_compare = [&](std::size_t left, std::size_t right) {
    runtime.token().cancel();
    ++comparison_count;
    return left < right;
  };
  CHECK_THROWS_AS(sort_range(values.begin(), values.end(), runtime, cancel_and_compare), Cancelled);
  CHECK(comparison_count > 0);
  CHECK(comparison_count <= 65536);
}

}  // namespace
}  // namespace pdabc
