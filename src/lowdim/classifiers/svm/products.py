"""Matrix products and exponentials for kernel blocks.

BLAS repacks the right-hand matrix on every call, which costs more than the product itself when
only a few rows are wanted. Here it is packed once. Every entry is also summed in one fixed order,
so a kernel value is the same whichever rows are computed with it: that is why neither the cache
size nor the thread count can change a model.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lowdim.numerics.compiled import compiled

_PANEL_BYTES = 64
_ROWS = 6  # six rows of one panel are 12 of AVX2's 16 registers


@compiled()
def pack(factors: np.ndarray) -> np.ndarray:
    """Turn left factors into right factors, as panels of (feature, point), padded with zeros."""
    count, depth = factors.shape
    lanes = _PANEL_BYTES // factors.itemsize
    panels = np.zeros((-(-count // lanes), depth, lanes), factors.dtype)
    for point in range(count):
        column = panels[point // lanes, :, point % lanes]
        for k in range(depth - 2):
            column[k] = factors[point, k]
        column[depth - 2], column[depth - 1] = factors[point, depth - 1], factors[point, depth - 2]
    return panels


@intrinsic
def _multiply_tile(_: Any, left: Any, row: Any, panels: Any, panel: Any, out: Any) -> Any:
    """Six rows of `left` times one panel, summed in registers. Numba cannot do this by itself."""
    lanes = _PANEL_BYTES * 8 // left.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        A, B, C = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 4)
        )
        first_row, panel_index = arguments[1], arguments[3]
        n_rows, depth = cgutils.unpack_tuple(builder, A.shape)
        out_width = cgutils.unpack_tuple(builder, C.shape)[1]
        vector = ir.VectorType(context.get_value_type(left.dtype), lanes)
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
        multiply_add = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [vector] * 3),
            f"llvm.fmuladd.v{lanes}f{left.dtype.bitwidth}",
        )

        def at(array: Any, major: Any, stride: Any, minor: Any) -> Any:
            return builder.gep(array.data, [builder.add(builder.mul(major, stride), minor)])

        def as_vector(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        # Rows past the end repeat the last one, which saves an edge case.
        last = builder.sub(n_rows, depth.type(1))
        wanted = [builder.add(first_row, depth.type(i)) for i in range(_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", i, last), i, last) for i in wanted]
        sums = [cgutils.alloca_once_value(builder, ir.Constant(vector, None)) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            line = builder.add(builder.mul(panel_index, depth), loop.index)
            b = builder.load(as_vector(at(B, line, depth.type(lanes), depth.type(0))), align=4)
            for i, total in zip(rows, sums, strict=True):
                a = builder.load(at(A, i, depth, loop.index))
                a = builder.insert_element(ir.Constant(vector, None), a, ir.IntType(32)(0))
                a = builder.shuffle_vector(a, a, everywhere)
                builder.store(builder.call(multiply_add, [a, b, builder.load(total)]), total)
        column = builder.mul(panel_index, depth.type(lanes))
        for i, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), as_vector(at(C, i, out_width, column)), align=4)

    return types.void(left, types.intp, panels, types.intp, out), generate


@compiled()
def multiply(left: np.ndarray, panels: np.ndarray) -> np.ndarray:
    """`left @ right.T` for a C-contiguous `left`, with the padding of the panels."""
    n_panels, depth, lanes = panels.shape
    out = np.empty((len(left), n_panels * lanes), left.dtype)
    band = _ROWS * max(2, min(4096 // depth, 16))  # rows of `left` that stay in the near caches
    for start in range(0, len(left), band):
        for panel in range(n_panels):
            for row in range(start, min(start + band, len(left)), _ROWS):
                _multiply_tile(left, row, panels, panel, out)
    return out


@compiled(fastmath={"contract", "nnan"})
def exp_of_negative(block: np.ndarray) -> np.ndarray:
    """`exp(min(x, 0))` in place, to float32's precision, at several times NumPy's speed."""
    f = np.float32
    values = block.reshape(-1)
    for i in range(len(values)):
        # The floor keeps later products clear of subnormal numbers, which are slow.
        x = values[i] if values[i] > f(-60) else f(-60)
        x = x if x < f(0) else f(0)
        shifted = x * f(1.442695041) + f(12583039)  # 1.5 * 2**23 rounds; 127 is the exponent's bias
        whole = shifted - f(12583039)
        r = x - whole * f(0.693359375) + whole * f(2.12194440e-4)
        series = f(1 / 120) + r * (f(1 / 720) + r * f(1 / 5040))
        series = f(1) + r * (f(1) + r * (f(1 / 2) + r * (f(1 / 6) + r * (f(1 / 24) + r * series))))
        values[i] = series * np.int32(f(shifted).view(np.int32) << 23).view(np.float32)
    return block
