"""Vectors of 32 numbers for Numba kernels.

They are plain LLVM vectors, which compile to whatever SIMD the processor has. Arithmetic works lane
by lane in a fixed order. A comparison gives a *mask*: an integer with one bit per lane.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .._support.jit import subroutine

WIDTH = 32

_INT32 = ir.IntType(32)
_MASK = ir.IntType(WIDTH)


class Lanes(types.Type):
    """The Numba type of `WIDTH` values of one dtype: uint8 or float32."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


_FLOATS = Lanes(types.float32)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _define_operator(symbol: Any, on_floats: str, on_bytes: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: a if isinstance(a, Lanes) and a == b else None)

    @lower_builtin(symbol, Lanes, Lanes)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, on_floats if signature.return_type == _FLOATS else on_bytes)(*args)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "udiv")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Point at the lanes that start at ``array[row, start]``, the first three arguments."""
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, args[0])
    index = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _emitter(build: Any) -> Any:
    """Adapt ``build(builder, *args)`` to the code generator that Numba expects."""
    return lambda context, builder, signature, args: build(builder, *args)


@intrinsic
def load(_: Any, array: Any, row: Any, start: Any) -> Any:
    """Read ``array[row, start : start + WIDTH]`` from a C-ordered array, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Lanes(array.dtype)(array, row, start), emit


@intrinsic
def store(_: Any, array: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write ``array[row, start : start + WIDTH]`` in a C-ordered array, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=1)

    return types.void(array, row, start, lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Repeat a number in every lane: a float as float32, an integer as uint8."""
    dtype = types.float32 if isinstance(value, types.Float) else types.uint8

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        first = builder.insert_element(empty, args[0], _INT32(0))
        return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, WIDTH), None))

    return Lanes(dtype)(dtype), emit


@intrinsic
def lane(_: Any, lanes: Any, index: Any) -> Any:
    """Read one lane."""
    return lanes.dtype(lanes, types.intp), _emitter(ir.IRBuilder.extract_element)


@intrinsic
def at_most(_: Any, a: Any, b: Any) -> Any:
    """Return the mask of the lanes where ``a <= b``."""

    def build(builder: Any, *args: Any) -> Any:
        compare = builder.fcmp_ordered if a == _FLOATS else builder.icmp_unsigned
        return builder.bitcast(compare("<=", *args), _MASK)

    return types.uint32(a, b), _emitter(build)


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Take `a` in the mask's lanes and `b` in the others."""

    def build(builder: Any, bits: Any, *options: Any) -> Any:
        return builder.select(builder.bitcast(bits, ir.VectorType(ir.IntType(1), WIDTH)), *options)

    return a(types.uint32, a, b), _emitter(build)


@intrinsic
def log(_: Any, lanes: Any) -> Any:
    """Take each lane's natural logarithm."""

    def build(builder: Any, a: Any) -> Any:
        prototype, name = ir.FunctionType(a.type, [a.type]), f"llvm.log.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), [a])

    return _FLOATS(lanes), _emitter(build)


def _fold(builder: Any, vector: Any, combine: Any) -> Any:
    """Combine halves until one lane is left."""
    while half := vector.type.count // 2:
        picks = ir.VectorType(_INT32, half)
        low, high = (
            builder.shuffle_vector(vector, vector, picks(list(range(start, start + half))))
            for start in (0, half)
        )
        vector = combine(low, high)
    return builder.extract_element(vector, _INT32(0))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """Add the lanes up."""
    return types.float32(lanes), _emitter(lambda builder, a: _fold(builder, a, builder.fadd))


@intrinsic
def _largest(_: Any, lanes: Any) -> Any:
    def build(builder: Any, vector: Any) -> Any:
        return _fold(
            builder, vector, lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
        )

    return types.float32(lanes), _emitter(build)


@intrinsic
def count(_: Any, mask: Any) -> Any:
    """Count a mask's lanes."""
    return types.int32(types.uint32), _emitter(ir.IRBuilder.ctpop)


@intrinsic
def first(_: Any, mask: Any) -> Any:
    """Return a mask's lowest lane."""
    return types.int32(types.uint32), _emitter(
        lambda builder, a: builder.cttz(a, cgutils.false_bit)
    )


@subroutine
def argmax(lanes: Lanes) -> int:
    """Return the first of the largest lanes; none may be NaN."""
    return first(at_most(splat(_largest(lanes)), lanes))
