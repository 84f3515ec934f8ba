#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <vector>

#include "core/runtime/cpu.h"

namespace pdabc {

// Each kernel is written once, over one of these register widths. Lanes never mix and neither
// width fuses multiplications with additions, so both give the same bits.
struct NarrowLanes {
  using Floats = float __attribute__((vector_size(16)));
  using Doubles = double __attribute__((vector_size(16)));
  static constexpr std::size_t kFloats = 4;
  static constexpr std::size_t kDoubles = 2;
};

struct WideLanes {
  using Floats = float __attribute__((vector_size(32)));
  using Doubles = double __attribute__((vector_size(32)));
  static constexpr std::size_t kFloats = 8;
  static constexpr std::size_t kDoubles = 4;
};

// Rows that are read in random order cost a cache line less if they start on one.
template <typename T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  LineAllocator() = default;
  template <typename Other>
  explicit LineAllocator(const LineAllocator<Other>&) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kLine));
  }
  void deallocate(T* values, std::size_t) { ::operator delete(values, kLine); }
  bool operator==(const LineAllocator&) const { return true; }
  bool operator!=(const LineAllocator&) const { return false; }
};

using AlignedFloats = std::vector<float, LineAllocator<float>>;

// Vectors go by reference, as their calling convention depends on the instruction set.
template <typename Vector, typename Scalar>
void load(Vector& into, const Scalar* from) {
  std::memcpy(&into, from, sizeof into);
}

template <typename Vector, typename Scalar>
void store(const Vector& from, Scalar* into) {
  std::memcpy(into, &from, sizeof from);
}

// Calls kernel(lanes) with the widest lanes that this CPU has.
class Vectoriser {
 public:
  template <typename Kernel>
  void operator()(const Kernel& kernel) const {
#ifdef PDABC_AVX
    if (set_ >= InstructionSet::kAvx2) return wide(kernel);
#endif
    kernel(NarrowLanes{});
  }

 private:
#ifdef PDABC_AVX
  template <typename Kernel>
  __attribute__((target("avx2"), flatten)) static void wide(const Kernel& kernel) {
    kernel(WideLanes{});
  }

  InstructionSet set_ = instruction_set();
#endif
};

constexpr std::size_t blocks_of(std::size_t count, std::size_t block) {
  return (count + block - 1) / block;
}

}  // namespace pdabc
