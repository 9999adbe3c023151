"""A 64-bit hash of each row's values, to find copies."""

import numpy as np

from lowdim.numerics.blocks import Rows, is_sparse, map_rows, stored_width


def row_hashes(X: Rows) -> np.ndarray:
    factors = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1

    def hash_block(block: Rows) -> np.ndarray:
        if not is_sparse(block):
            return np.einsum("ij,j->i", _bits(block), factors)
        running = np.cumsum(_bits(block.data) * factors[block.indices])
        return np.diff(np.concatenate([np.zeros(1, np.uint64), running])[block.indptr])

    return map_rows(hash_block, X, 4 * stored_width(X))


def _bits(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return values.astype(np.uint64)
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # adding zero turns -0 into 0
    # Round numbers differ only in their high bits, which a product alone would lose.
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(29)
    return bits
