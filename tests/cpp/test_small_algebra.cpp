#include <doctest/doctest.h>

#include "core/runtime/random.h"
#include "core/stats/small_algebra.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

MatrixXd draw_matrix(Index row_count, Index column_count, Random& random) {
  return MatrixXd::NullaryExpr(row_count, column_count, [&] { return random.normal(); });
}

// Sizes up to 19 leave every remainder of every vector width.
TEST_CASE("SmallAlgebra products, Cholesky factors and inverses satisfy their definitions") {
  SmallAlgebra algebra;
  Random random(1);
  for (Index size = 1; size < 20; ++size) {
    CAPTURE(size);
    const MatrixXd left = draw_matrix(size, size + 3, random);
    const MatrixXd right = draw_matrix(size + 3, 20 - size, random);
    MatrixXd result;
    algebra.multiply(left, right, result);
    CHECK(result.isApprox(left.lazyProduct(right)));
    algebra.multiply_transposed(right, right, result);
    CHECK(result.isApprox(right.transpose().lazyProduct(right)));

    const MatrixXd gram = left.lazyProduct(left.transpose());
    MatrixXd factor = gram;
    REQUIRE(algebra.factor(factor));
    const MatrixXd lower = factor.triangularView<Eigen::Lower>();
    CHECK(gram.isApprox(lower.lazyProduct(lower.transpose())));
    algebra.invert_transposed(factor, result);
    CHECK(lower.lazyProduct(result.transpose()).isIdentity(1e-10));

    factor = gram;
    factor(size - 1, size - 1) = 0.0;
    CHECK_FALSE(algebra.factor(factor));
  }
}

}  // namespace
}  // namespace pdabc
