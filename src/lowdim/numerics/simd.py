"""Vectors of floats for compiled code, which stay in registers.

Numba vectorises only a loop's innermost level, and no search for a maximum. With these, a function
says its own vectors. They take + - * /, and a number beside a vector stands for all its lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

HAS_AVX512 = "+avx512f" in (numba.config.CPU_FEATURES or get_host_cpu_features())
_INT = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


@lower_cast(types.Number, Vector)
def _broadcast(context: Any, builder: Any, source: Any, kind: Vector, number: Any) -> Any:
    empty = ir.Constant(context.get_value_type(kind), None)
    first = builder.insert_element(
        empty, context.cast(builder, number, source, kind.dtype), _INT(0)
    )
    return _shuffled(builder, first, [0] * kind.lanes)


def _shuffled(builder: Any, vector: Any, lanes: Any) -> Any:
    order = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def _lane_by_lane(emit: Callable[..., Any], name: Any = None) -> Any:
    """Teach Numba a function of vectors of one kind. `emit` gets LLVM's builder and the values."""

    class Typing(AbstractTemplate):
        key = name or emit

        def generic(self, arguments: Any, _: Any) -> Any:
            kind = next((kind for kind in arguments if isinstance(kind, Vector)), None)
            return kind and kind(*[kind] * len(arguments))

    infer_global(Typing.key, types.Function(Typing))
    lower_builtin(Typing.key, types.VarArg(Vector))(
        lambda _, builder, __, values: emit(builder, *values)
    )
    return emit


_lane_by_lane(ir.IRBuilder.fadd, operator.add)
_lane_by_lane(ir.IRBuilder.fsub, operator.sub)
_lane_by_lane(ir.IRBuilder.fmul, operator.mul)
_lane_by_lane(ir.IRBuilder.fdiv, operator.truediv)


@_lane_by_lane
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    name = f"llvm.fmuladd.v{a.type.count}{a.type.element.intrinsic_name}"
    kind = ir.FunctionType(a.type, [a.type] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [a, b, c])


@_lane_by_lane
def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_lane_by_lane
def smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_lane_by_lane
def if_at_least(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">=", a, b), then, otherwise)


@_lane_by_lane
def as_exponent(builder: Any, a: Any) -> Any:
    """Move each float's lowest bits into its exponent, and clear the fraction."""
    bits, fraction = (32, 23) if isinstance(a.type.element, ir.FloatType) else (64, 52)
    whole = ir.VectorType(ir.IntType(bits), a.type.count)
    shift = ir.Constant(whole, [fraction] * a.type.count)
    return builder.bitcast(builder.shl(builder.bitcast(a, whole), shift), a.type)


@intrinsic
def largest(_: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (vector,) = values
        while half := vector.type.count // 2:
            halves = (_shuffled(builder, vector, range(at, at + half)) for at in (0, half))
            vector = larger(builder, *halves)
        return builder.extract_element(vector, _INT(0))

    return kind.dtype(kind), emit


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, size: Any) -> Any:
    """A vector of the array's type. Its `size` in bytes is a constant."""
    kind = Vector(array.dtype, 8 * size.literal_value // array.dtype.bitwidth)
    return kind(array, size), lambda context, *_: ir.Constant(context.get_value_type(kind), None)


@intrinsic
def is_single(_: Any, kind: Any) -> Any:
    return types.boolean(kind), lambda *_: ir.IntType(1)(kind.dtype == types.float32)


@intrinsic
def widened(_: Any, kind: Any) -> Any:
    """The same lanes in float64."""
    wide = Vector(types.float64, kind.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(*values, context.get_value_type(wide))

    return wide(kind), emit


@intrinsic
def load(_: Any, array: Any, index: Any, like: Any) -> Any:
    """As many values as `like` has lanes, from a tuple `index` on. Nothing checks the bounds."""
    kind = Vector(array.dtype, like.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, kind), align=4)

    return kind(array, index, like), emit


@intrinsic
def store(_: Any, array: Any, index: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, kind), align=4)

    return (types.void(array, index, kind), emit) if kind.dtype == array.dtype else None


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Vector) -> Any:
    array_type, index_types = signature.args[:2]
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_types, strict=True)
    index = [context.cast(builder, part, source, types.intp) for part, source in parts]
    array = context.make_array(array_type)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())
