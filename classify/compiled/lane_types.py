"""The Numba type behind `lanes`: an LLVM vector of doubles, which every CPU can run."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_cast, models, overload, register_model

from classify.compiled.lanes import WIDTH, larger, numbers, smaller

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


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


def _define(function: Any, build: Callable[[Any, Any, Any], Any]) -> None:
    """Give a function of two numbers its meaning when either is a vector."""

    def typed(context: Any, first: Any, second: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _, builder, __, args: build(builder, *args)

    instruction = intrinsic(typed)

    def choose(first: Any, second: Any) -> Any:
        if _LANES in (first, second):
            return lambda first, second: instruction(first, second)
        return function if function in (larger, smaller) else None

    overload(function, strict=False)(choose)


def _reinterpret(context: Any, work: Any) -> Any:
    vectors = types.Array(_LANES, work.ndim, work.layout, aligned=False)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(work)(context, builder, args[0])
        view = context.make_array(vectors)(context, builder)
        context.populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape),
            strides=cgutils.unpack_tuple(builder, source.strides),
            itemsize=source.itemsize,
            meminfo=None,
        )
        return view._getvalue()

    return vectors(work), build


_as_vectors = intrinsic(_reinterpret)


def _numbers(work: Any) -> Any:
    if isinstance(work.dtype, types.Record):
        return lambda work: _as_vectors(work)
    return lambda work: work


def _absolute(value: Any) -> Any:
    return (lambda value: larger(value, 0.0 - value)) if value == _LANES else None


register_model(LanesType)(_LanesModel)
lower_cast(types.Number, LanesType)(_broadcast)
overload(numbers, strict=False, jit_options={"_nrt": True})(_numbers)
overload(abs, strict=False)(_absolute)
for _function in (operator.add, operator.iadd):
    _define(_function, lambda builder, x, y: builder.fadd(x, y))
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define(larger, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
_define(smaller, lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))
