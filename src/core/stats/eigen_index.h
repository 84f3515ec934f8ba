#pragma once

#include <Eigen/Core>
#include <cstddef>

namespace pdabc {

// Eigen counts with a signed type, and the standard containers with an unsigned one.
inline Eigen::Index eigen_index(std::size_t i) { return static_cast<Eigen::Index>(i); }

}  // namespace pdabc
