#pragma once

#include "core/data/cells.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// All rows, sorted by sample and then lexicographically by marker values. Neither the order of the
// input's rows nor an increasing transform of a marker changes the resulting sequence of cells.
Rows sort_rows_canonically(const Cells& cells, Runtime& runtime);

}  // namespace pdabc
