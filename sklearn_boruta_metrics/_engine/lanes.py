"""Vectors of 32 numbers for Numba kernels.

They are plain LLVM vectors, which compile to whatever SIMD the processor has. Arithmetic works lane
by lane in a fixed order, and a plain number on the right stands in every lane. A comparison gives a
*mask*: an integer with one bit per lane.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .._support.jit import subroutine

if config.DISABLE_JIT:
    raise RuntimeError(
        "NUMBA_DISABLE_JIT is set, but the built-in engine is made of vector instructions that "
        "only run compiled. Unset it."
    )

WIDTH = 32

_INT32 = ir.IntType(32)
_MASK = ir.IntType(WIDTH)
_INTEGER_VECTOR = ir.VectorType(_INT32, WIDTH)
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_LOG_2 = math.log(2)


class Lanes(types.Type):
    """The Numba type of `WIDTH` values of one dtype: uint8, uint32 or float32."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


_FLOATS = Lanes(types.float32)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _repeat(context: Any, builder: Any, value: Any, value_type: Any, lanes: Lanes) -> Any:
    if isinstance(value_type, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    number = context.cast(builder, value, value_type, lanes.dtype)
    first = builder.insert_element(empty, number, _INT32(0))
    return builder.shuffle_vector(first, empty, _INTEGER_VECTOR(None))


def _define_operator(symbol: Any, on_floats: str | None, on_integers: str | None) -> None:
    def result_type(a: Any, b: Any) -> Lanes | None:
        return a if isinstance(a, Lanes) and (a == b or isinstance(b, types.Number)) else None

    type_callable(symbol)(lambda _: result_type)

    @lower_builtin(symbol, Lanes, Lanes)
    @lower_builtin(symbol, Lanes, types.Number)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = signature.return_type
        other = _repeat(context, builder, args[1], signature.args[1], lanes)
        return getattr(builder, str(on_floats if lanes == _FLOATS else on_integers))(args[0], other)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", None)
_define_operator(operator.and_, None, "and_")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Point at the lanes that start at ``array[row, start]``, the first three arguments."""
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, args[0])
    index = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    if context.enable_boundscheck:
        last = [index[0], builder.add(index[1], index[1].type(WIDTH - 1))]
        for end in (index, last):
            cgutils.get_item_pointer(context, builder, array_type, array, end, boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _emitter(build: Any) -> Any:
    """Adapt ``build(builder, *args)`` to the code generator that Numba expects."""
    return lambda context, builder, signature, args: build(builder, *args)


@intrinsic
def load(_: Any, array: Any, row: Any, start: Any) -> Any:
    """Read ``array[row, start : start + WIDTH]`` from a C-ordered array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Lanes(array.dtype)(array, row, start), emit


@intrinsic
def store(_: Any, array: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write ``array[row, start : start + WIDTH]`` in a C-ordered array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=1)

    return types.void(array, row, start, lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Repeat a number in every lane: a float as float32, any integer but a uint32 as uint8."""
    integer = types.uint32 if value == types.uint32 else types.uint8
    dtype = types.float32 if isinstance(value, types.Float) else integer

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeat(context, builder, args[0], dtype, signature.return_type)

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
def maximum(_: Any, a: Any, b: Any) -> Any:
    """Take the larger float of each lane, or `b` if either is NaN."""
    return _FLOATS(a, b), _emitter(_larger)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def as_floats(_: Any, lanes: Any) -> Any:
    """Convert integers below 2**31."""

    def build(builder: Any, integers: Any) -> Any:
        return builder.sitofp(builder.zext(integers, _INTEGER_VECTOR), _FLOAT_VECTOR)

    return _FLOATS(lanes), _emitter(build)


@intrinsic
def bit_counts(_: Any, lanes: Any) -> Any:
    """Count the bits that are set in each uint32."""

    def build(builder: Any, words: Any) -> Any:
        prototype, name = ir.FunctionType(words.type, [words.type]), f"llvm.ctpop.v{WIDTH}i32"
        function = cgutils.get_or_insert_function(builder.module, prototype, name)
        return builder.call(function, [words])

    return lanes(lanes), _emitter(build)


@intrinsic
def _decompose(_: Any, lanes: Any) -> Any:
    """Split positive floats into a mantissa from 1 to 2 and a power of two."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], _INTEGER_VECTOR)
        fraction = builder.and_(bits, _INTEGER_VECTOR(2**23 - 1))
        mantissa = builder.bitcast(builder.or_(fraction, _INTEGER_VECTOR(127 << 23)), _FLOAT_VECTOR)
        exponent = builder.sub(builder.lshr(bits, _INTEGER_VECTOR(23)), _INTEGER_VECTOR(127))
        parts = [mantissa, builder.sitofp(exponent, _FLOAT_VECTOR)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_FLOATS, 2)(lanes), emit


@subroutine
def log(lanes: Any) -> Lanes:
    """Take the natural logarithm of positive floats. LLVM's own would go lane by lane."""
    mantissa, exponent = _decompose(lanes)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    series = splat(0.0)
    for power in range(13, 0, -2):  # of twice the inverse hyperbolic tangent
        series = series * square + 2 / power
    return series * ratio + exponent * _LOG_2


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
        return _fold(builder, vector, lambda a, b: _larger(builder, a, b))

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
