"""Kernels as one matrix product and one element-wise step."""

from dataclasses import dataclass

import numpy as np

from lowdim.numerics.devices import matmul


@dataclass(frozen=True)
class Kernel:
    """`finish(left(A) @ right(B).T)` is the kernel between the rows of A and B.

    Rows are first moved by `centre`. That leaves an RBF kernel as it is, and keeps an offset
    from eating the digits of float32.
    """

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    centre: np.ndarray | float = 0.0

    def __call__(self, A: np.ndarray, B: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        return self.finish(matmul(self.left(A, dtype), self.right(B, dtype).T))

    def left(self, X: np.ndarray, dtype: type) -> np.ndarray:
        return self._factor(X, dtype, own_term=-2)

    def right(self, X: np.ndarray, dtype: type) -> np.ndarray:
        """The same as `left`, with the last two columns swapped."""
        return self._factor(X, dtype, own_term=-1)

    def finish(self, products: np.ndarray) -> np.ndarray:
        """Turn products into kernel values, in place."""
        if self.name == "rbf":
            return np.exp(np.minimum(products, 0, out=products), out=products)
        if self.name == "sigmoid":
            return np.tanh(products, out=products)
        if self.name == "poly":
            base = products.copy()
            products.fill(1)
            for _ in range(self.degree):  # many times faster than np.power
                products *= base
        return products

    def _factor(self, X: np.ndarray, dtype: type, own_term: int) -> np.ndarray:
        """Scaled rows and two more columns, which add each side's own term to the product."""
        factor = np.empty((len(X), X.shape[1] + 2), dtype)
        rows = factor[:, :-2]
        np.subtract(X, np.asarray(self.centre, np.result_type(X, dtype)), out=rows)
        factor[:, -2:] = 1
        if self.name == "rbf":
            rows *= float(np.sqrt(2 * self.gamma))
            factor[:, own_term] = -0.5 * np.einsum("ij,ij->i", rows, rows)
        elif self.name in ("poly", "sigmoid"):
            rows *= float(np.sqrt(self.gamma))
            factor[:, own_term] = self.coef0 / 2
        else:
            if self.name == "cosine":
                norms = np.linalg.norm(rows, axis=1, keepdims=True)
                rows /= np.where(norms > 0, norms, 1)
            factor[:, own_term] = 0
        return factor
