"""The Numba type behind `lanes`: an LLVM vector of doubles, which every CPU can run."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typeconv import Conversion
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    overload,
    register_model,
    type_callable,
)

from classify.compiled import lanes
from classify.compiled.lanes import WIDTH, larger, numbers, smaller, vectors

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")

    def can_convert_from(self, typingctx: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None

    def unify(self, typingctx: Any, other: Any) -> Any:
        return self if isinstance(other, types.Number) else None


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = LanesType()


def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    scalar = context.cast(builder, value, source, types.float64)
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, scalar, ir.IntType(32)(lane))
    return vector


def _define(function: Any, count: int, build: Callable[..., Any], result: Any = _LANES) -> None:
    """Give a function of one to four numbers its meaning when any of them is a vector.

    Its instructions are written straight into the caller, which compiles far faster than a call.
    """

    def typed(*given: Any) -> Any:
        return result(*[_LANES] * count) if _LANES in given else None

    by_count = [
        lambda a: typed(a),
        lambda a, b: typed(a, b),
        lambda a, b, c: typed(a, b, c),
        lambda a, b, c, d: typed(a, b, c, d),
    ]
    type_callable(function)(lambda _: by_count[count - 1])
    lower_builtin(function, *[LanesType] * count)(
        lambda _, builder, __, args: build(builder, *args)
    )


def _define_on_floats(function: Any, plain: Callable[..., Any]) -> None:
    overload(function, strict=False)(lambda *given: None if _LANES in given else plain)


def _llvm(name: str) -> Callable[..., Any]:
    """One of LLVM's own functions of vectors."""

    def build(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
        declared = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(declared, values)

    return build


def _where_greater(builder: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), then, otherwise)


def _any_greater(builder: Any, first: Any, second: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered(">", first, second), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    # Adding 2⁵² leaves a whole number in the lowest bits of a float.
    biased = builder.fadd(exponent, _VECTOR([2.0**_MANTISSA_BITS + _EXPONENT_BIAS] * WIDTH))
    bits = builder.shl(builder.bitcast(biased, _BITS), _BITS([_MANTISSA_BITS] * WIDTH))
    return builder.bitcast(bits, _VECTOR)


def _binary_exponent(builder: Any, value: Any) -> Any:
    bits = builder.lshr(builder.bitcast(value, _BITS), _BITS([_MANTISSA_BITS] * WIDTH))
    return builder.fsub(builder.sitofp(bits, _VECTOR), _VECTOR([float(_EXPONENT_BIAS)] * WIDTH))


def _absolute(builder: Any, value: Any) -> Any:
    negated = builder.fsub(_VECTOR([0.0] * WIDTH), value)
    return _where_greater(builder, value, negated, value, negated)


def _as_lanes(array: Any) -> Any:
    return types.Array(_LANES, array.ndim, array.layout, aligned=False)


def _view(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The same memory as an array of the type that is returned."""
    given, target = signature.args[0], signature.return_type
    if given == target:
        return impl_ret_borrowed(context, builder, target, args[0])
    group = WIDTH if given.dtype == types.float64 else 1
    source = context.make_array(given)(context, builder, args[0])
    view = context.make_array(target)(context, builder)
    *shape, length = cgutils.unpack_tuple(builder, source.shape)
    *strides, stride = cgutils.unpack_tuple(builder, source.strides)
    context.populate_array(
        view,
        data=builder.bitcast(source.data, view.data.type),
        shape=[*shape, builder.udiv(length, length.type(group))],
        strides=[*strides, builder.mul(stride, stride.type(group))],
        itemsize=builder.mul(source.itemsize, stride.type(group)),
        meminfo=None,
    )
    return view._getvalue()


register_model(LanesType)(_LanesModel)
lower_cast(types.Number, LanesType)(_broadcast)
type_callable(numbers)(
    lambda _: lambda work: _as_lanes(work) if isinstance(work.dtype, types.Record) else work
)
type_callable(vectors)(lambda _: lambda array: _as_lanes(array) if array.layout == "C" else None)
for _function in (numbers, vectors):
    lower_builtin(_function, types.Array)(_view)
for _operator in (operator.add, operator.iadd):
    _define(_operator, 2, lambda builder, x, y: builder.fadd(x, y))
_define(operator.sub, 2, lambda builder, x, y: builder.fsub(x, y))
_define(operator.mul, 2, lambda builder, x, y: builder.fmul(x, y))
_define(operator.truediv, 2, lambda builder, x, y: builder.fdiv(x, y))
_define(abs, 1, _absolute)
_define(larger, 2, lambda builder, x, y: _where_greater(builder, x, y, x, y))
_define(smaller, 2, lambda builder, x, y: _where_greater(builder, y, x, x, y))
_define(lanes.where_greater, 4, _where_greater)
_define(lanes.any_greater, 2, _any_greater, types.boolean)
_define(lanes.multiply_add, 3, _llvm("fmuladd"))
_define(lanes.square_root, 1, _llvm("sqrt"))
_define(lanes.power_of_two, 1, _power_of_two)
_define(lanes.binary_exponent, 1, _binary_exponent)
_define_on_floats(larger, lambda x, y: x if x > y else y)
_define_on_floats(smaller, lambda x, y: x if x < y else y)
_define_on_floats(lanes.where_greater, lambda x, y, then, otherwise: then if x > y else otherwise)
for _plain in (
    lanes.any_greater,
    lanes.multiply_add,
    lanes.square_root,
    lanes.power_of_two,
    lanes.binary_exponent,
):
    _define_on_floats(_plain, _plain)
