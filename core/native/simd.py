"""The vector operations that kernels use. Arrays are C-contiguous and indexed as if flat."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ..arrays import Array
from .jit import inline
from .vector_type import Emitter, VectorType, first_vector, operation

Vector = Any
LANES = 8
INT64 = ir.IntType(64)


def padded(count: int) -> int:
    """Room for `count` values and for a whole vector that starts at the last of them."""
    return (count // LANES + 2) * LANES


def at_least_a_vector(values: Array) -> Array:
    """Return contiguous float32 rows for a kernel whose last vector overlaps the one before."""
    enough = values if len(values) >= LANES else np.resize(values, (LANES, *values.shape[1:]))
    return np.ascontiguousarray(enough, np.float32)


def _index(code: Emitter, value: Any) -> Any:
    return code.context.cast(code.builder, value, code.types[1], types.int64)


@operation(lambda value: VectorType(types.float32, LANES))
def splat(code: Emitter, value: Any) -> Any:
    return code.widen(value, 0, code.result)


@operation(lambda value, count: VectorType(types.unliteral(value), count.literal_value))
def repeat(code: Emitter, value: Any, count: Any) -> Any:
    return code.widen(value, 0, code.result)


@operation(lambda: VectorType(types.int32, LANES))
def lane_numbers(code: Emitter) -> Any:
    return code.llvm_result(list(range(LANES)))


@operation(lambda vector, index: vector.element)
def lane(code: Emitter, vector: Any, index: Any) -> Any:
    return code.builder.extract_element(vector, index)


@operation(lambda array, index, count: VectorType(array.dtype, count.literal_value))
def load(code: Emitter, array: Any, index: Any, count: Any) -> Any:
    return code.builder.load(code.address(array, _index(code, index), code.result.count), align=1)


@operation(lambda array, index, vector: types.none if vector.element == array.dtype else None)
def store(code: Emitter, array: Any, index: Any, vector: Any) -> Any:
    code.builder.store(vector, code.address(array, _index(code, index), code.types[2].count), align=1)
    return code.context.get_dummy_value()


@operation(lambda array, at, stride, shift, count: VectorType(array.dtype, at.count * count.literal_value))
def load_each(code: Emitter, array: Any, at: Any, stride: Any, shift: Any, count: Any) -> Any:
    """Join `count` elements from `at * stride + shift` for every lane: plain loads outrun a gather."""
    build, length = code.builder, code.types[4].literal_value
    pieces = []
    for position in range(code.types[1].count):
        index = build.zext(build.extract_element(at, INT64(position)), INT64)
        pieces.append(build.load(code.address(array, build.add(build.mul(index, stride), shift), length), align=1))
    while len(pieces) > 1:
        length *= 2
        pieces = [code.shuffle(*pieces[i : i + 2], range(length)) for i in range(0, len(pieces), 2)]
    return pieces[0]


def shuffler(order: Iterable[int]) -> Callable[..., Any]:
    """Make an operation that picks these lanes from one vector, or from two laid end to end."""
    picks = list(order)

    @operation(lambda *vectors: VectorType(vectors[0].element, len(picks)))
    def shuffle(code: Emitter, *vectors: Any) -> Any:
        return code.shuffle(vectors[0], vectors[-1], picks)

    return shuffle


def _converter(element: Any) -> Callable[..., Any]:
    @operation(lambda vector: vector.of(element))
    def convert(code: Emitter, vector: Any) -> Any:
        source, build = code.types[0].element, code.builder
        if source == element:
            return vector
        grows = element.bitwidth > source.bitwidth
        if isinstance(source, types.Float):
            instruction = ("fpext" if grows else "fptrunc") if isinstance(element, types.Float) else "fptosi"
        elif isinstance(element, types.Float):
            instruction = "sitofp" if source.signed else "uitofp"
        else:
            instruction = ("sext" if source.signed else "zext") if grows else "trunc"
        return getattr(build, instruction)(vector, code.llvm_result)

    return convert


# A float must be in range before it becomes an integer; `clamp` sees to that, even for NaN.
to_float32, to_float64 = _converter(types.float32), _converter(types.float64)
to_int32, to_uint16, to_uint8 = _converter(types.int32), _converter(types.uint16), _converter(types.uint8)


@operation(lambda vector: vector.of(types.int32 if vector.element == types.float32 else types.float32))
def reinterpret(code: Emitter, vector: Any) -> Any:
    """See float32 lanes as int32, or the other way."""
    return code.builder.bitcast(vector, code.llvm_result)


def _builtin(name: str, result_type: Callable[[Any], Any] = lambda vector: vector) -> Callable[..., Any]:
    return operation(result_type)(lambda code, vector: code.call(name, vector))


floor, ceil, rint = _builtin("floor"), _builtin("ceil"), _builtin("rint")
sqrt, absolute = _builtin("sqrt"), _builtin("fabs")
any_lane = _builtin("vector.reduce.or", lambda mask: types.boolean)
all_lanes = _builtin("vector.reduce.and", lambda mask: types.boolean)


@operation(lambda mask: types.int64)
def first_set(code: Emitter, mask: Any) -> Any:
    """The first lane that is true, or the number of lanes."""
    bits = code.builder.bitcast(mask, ir.IntType(code.types[0].count))
    return code.builder.zext(code.builder.cttz(bits, ir.IntType(1)(0)), INT64)


@operation(lambda mask, chosen, other: first_vector(chosen, other) or mask.of(types.float32))
def where(code: Emitter, mask: Any, chosen: Any, other: Any) -> Any:
    return code.builder.select(mask, code.widen(chosen, 1, code.result), code.widen(other, 2, code.result))


def _bound(symbol: str) -> Callable[..., Any]:
    @operation(first_vector)
    def bound(code: Emitter, value: Any, limit: Any) -> Any:
        value, limit = code.widen(value, 0, code.result), code.widen(limit, 1, code.result)
        return code.builder.select(code.compare(symbol, code.result, value, limit), value, limit)

    return bound


# Where the first argument is NaN, these give the second.
minimum, maximum = _bound("<"), _bound(">")


@operation(lambda value, low, high: value)
def clamp(code: Emitter, value: Any, low: Any, high: Any) -> Any:
    """NaN becomes `low`."""
    for position, symbol, limit in (1, ">", low), (2, "<", high):
        limit = code.widen(limit, position, code.result)
        value = code.builder.select(code.compare(symbol, code.result, value, limit), value, limit)
    return value


_SQRT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))
_TWO_OVER_LN2 = 2 / float(np.log(2))


@inline
def log2(value: Vector) -> Vector:
    """For positive finite lanes; exact at powers of two and within 1e-6 between."""
    exponent = (reinterpret(value) - _SQRT_HALF_BITS) >> 23
    mantissa = reinterpret(reinterpret(value) - (exponent << 23))
    t = (mantissa - 1) / (mantissa + 1)
    t2 = t * t
    return to_float32(exponent) + t * _TWO_OVER_LN2 * (1 + t2 * (1 / 3 + t2 * (1 / 5 + t2 * (1 / 7))))


@inline
def exp2(value: Vector) -> Vector:
    """For lanes within ±126; relative error 1e-6."""
    whole = rint(value)
    x = (value - whole) * (2 / _TWO_OVER_LN2)
    series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    return series * reinterpret((to_int32(whole) + 127) << 23)
