#include "core/data/cells.h"

#include <algorithm>
#include <unordered_map>

namespace pdabc {
namespace {

// The largest cap on each size under which the sizes sum to at most `limit`.
std::size_t common_cap(std::vector<std::size_t> sizes, std::size_t limit) {
  std::sort(sizes.begin(), sizes.end());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t even_share = limit / (sizes.size() - i);
    if (sizes[i] > even_share) return std::max<std::size_t>(even_share, 1);
    limit -= sizes[i];
  }
  return sizes.back();
}

}  // namespace

double Marker::stored_value(std::size_t row) const {
  const auto [first, last] = stored;
  const int* place = std::lower_bound(first, last, static_cast<int>(row));
  return place != last && *place == static_cast<int>(row) ? values[place - first] : 0.0;
}

std::vector<double> Marker::in(const Rows& rows) const {
  std::vector<double> result(rows.size());
  if (is_sparse && !rows.empty()) {
    std::vector<double> dense(*std::max_element(rows.begin(), rows.end()) + std::size_t{1});
    const auto [first, last] = stored;
    for (const int* row = first; row != last && static_cast<std::size_t>(*row) < dense.size();
         ++row)
      dense[static_cast<std::size_t>(*row)] = values[row - first];
    for (std::size_t i = 0; i < rows.size(); ++i) result[i] = dense[rows[i]];
  } else {
    for (std::size_t i = 0; i < rows.size(); ++i) result[i] = (*this)[rows[i]];
  }
  return result;
}

std::vector<std::size_t> targeting_conditions(const Cells& cells, std::size_t marker) {
  std::vector<std::size_t> conditions;
  for (std::size_t condition = 0; condition < cells.condition.count; ++condition) {
    if (cells.effect(condition, marker) != Effect::kNone) conditions.push_back(condition);
  }
  return conditions;
}

std::vector<Rows> split_by_condition(const Cells& cells, const Rows& rows) {
  std::vector<Rows> groups(cells.condition.count);
  for (Row i = 0; i < rows.size(); ++i) groups[cells.condition[rows[i]]].push_back(i);
  return groups;
}

Rows draw_rows(const std::vector<Rows>& groups, double share, std::size_t limit, Random& random) {
  std::vector<std::size_t> sizes;
  sizes.reserve(groups.size());
  for (const Rows& group : groups) {
    // Rounding at random keeps the share right for groups of a cell or two.
    sizes.push_back(
        static_cast<std::size_t>(share * static_cast<double>(group.size()) + random.uniform()));
  }
  const std::size_t cap = common_cap(sizes, limit);

  Rows drawn;
  std::vector<std::uint8_t> taken;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const Rows& group = groups[g];
    // Floyd's sampling; reading the marks back keeps the rows in order.
    taken.assign(group.size(), 0);
    for (std::size_t top = group.size() - std::min(sizes[g], cap); top < group.size(); ++top) {
      const std::size_t pick = random.below(top + 1);
      taken[taken[pick] != 0 ? top : pick] = 1;
    }
    std::size_t n_drawn = drawn.size();
    drawn.resize(n_drawn + std::min(sizes[g], cap) + 1);
    for (std::size_t i = 0; i < group.size(); ++i) {
      drawn[n_drawn] = group[i];
      n_drawn += taken[i];
    }
    drawn.pop_back();
  }
  return drawn;
}

Groups::Groups(const Cells& cells, const Rows& rows, Kind kind) : of_place(rows.size()) {
  const auto key_of = [&](Row row) {
    const std::size_t own = cells.condition[row];
    if (kind == kContexts) return cells.baseline[own] * cells.stratum.count + cells.stratum[row];
    return (own * cells.stratum.count + cells.stratum[row]) * cells.sample.count +
           cells.sample[row];
  };
  std::unordered_map<std::size_t, std::uint32_t> numbers;
  for (const Row row : rows) {
    if (numbers.try_emplace(key_of(row), 0).second) firsts.push_back(row);
  }
  std::sort(firsts.begin(), firsts.end(), [&](Row a, Row b) { return key_of(a) < key_of(b); });
  for (std::uint32_t group = 0; group < count(); ++group) numbers[key_of(firsts[group])] = group;
  for (std::size_t i = 0; i < rows.size(); ++i) of_place[i] = numbers[key_of(rows[i])];
}

std::vector<Rows> Groups::split() const {
  std::vector<Rows> groups(count());
  for (Row i = 0; i < of_place.size(); ++i) groups[of_place[i]].push_back(i);
  return groups;
}

}  // namespace pdabc
