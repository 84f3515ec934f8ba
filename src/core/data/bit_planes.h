#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/runtime/lanes.h"
#include "core/runtime/runtime.h"

namespace pdabc {

using Word = std::uint64_t;
using Level = std::uint16_t;

// A block that straddles two cache lines takes twice as long to load.
using Words = std::vector<Word, LineAllocator<Word>>;

constexpr std::size_t kWordBits = 64;

// One variable of a subsample, a level per cell.
struct LevelColumn {
  std::size_t levels = 0;
  std::vector<Level> codes;          // Equal to `levels` where the value is missing.
  std::vector<std::uint8_t> scored;  // Empty, or 0 where the variable's own term omits the cell.
};

// A subsample's cells with one bit per cell for each level of each variable. "Missing" is a last
// level of its own, which a variable has as a parent but not as a child.
class BitPlanes {
 public:
  // Planes side by side in a block fill one 512-bit vector.
  static constexpr std::size_t kLanes = 8;

  struct Variable {
    std::size_t levels = 0;
    std::size_t states = 0;  // Levels, and one more if a value is missing.
    Words planes;
    Words scored;
  };

  // The first n_nodes variables are the nodes. Any others are parents of every node.
  BitPlanes(std::size_t n_rows, std::size_t n_nodes, std::size_t n_variables,
            const std::function<LevelColumn(std::size_t)>& column, Runtime& runtime);

  std::size_t n_rows() const { return n_rows_; }
  std::size_t n_words() const { return n_words_; }  // Whole blocks.
  std::size_t n_nodes() const { return n_nodes_; }
  std::size_t n_variables() const { return variables_.size(); }
  const Variable& variable(std::size_t index) const { return variables_[index]; }
  const Word* plane(std::size_t index, std::size_t state) const {
    return variables_[index].planes.data() + state * n_words_;
  }

 private:
  std::size_t n_rows_;
  std::size_t n_words_;
  std::size_t n_nodes_;
  std::vector<Variable> variables_;
};

// Some variables' planes again, word by word with size() planes side by side, so that one pass over
// a mask counts every candidate parent. Each variable's last state follows from the others.
class Lanes {
 public:
  void fill(const BitPlanes& planes, const std::vector<std::uint32_t>& variables,
            const Runtime& runtime);

  const Word* words() const { return words_.data(); }
  std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
  std::vector<const Word*> sources_;
  Words words_;
};

}  // namespace pdabc
