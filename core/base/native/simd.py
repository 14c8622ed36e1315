"""The vector operations that kernels use. Arrays are C-contiguous and indexed as if flat.

A vector is a fixed number of values, its lanes, which the processor works on at once. To read a kernel, take each
vector for one number and `where` for an `if`: the other lanes do the same for other pixels or blocks.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ..arrays import Array
from .jit import inline
from .vector_type import Emitter, VectorType, first_vector, operation

Vector = Any
LANES = 8  # the float32 values in a 256-bit register
CACHE_LINE = 64  # bytes
INT64 = ir.IntType(64)


def padded(count: int) -> int:
    """Room for `count` values and for two vectors that start at the last of them."""
    return (count // (2 * LANES) + 2) * 2 * LANES


def aligned(shape: tuple[int, int], dtype: type) -> Array:
    """An empty array of a 4-byte type that starts on a cache line, so that no vector straddles two."""
    room: Array = np.empty(shape[0] * shape[1] + CACHE_LINE // 4, dtype)
    address = room.__array_interface__["data"][0]
    start = (-address % CACHE_LINE) // 4
    return room[start : start + shape[0] * shape[1]].reshape(shape)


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
    return _load_at(code, array, _index(code, index), code.result.count)


@operation(lambda array, index, vector: types.none if vector.element == array.dtype else None)
def store(code: Emitter, array: Any, index: Any, vector: Any) -> Any:
    code.builder.store(vector, code.address(array, _index(code, index), code.types[2].count), align=1)
    return code.context.get_dummy_value()


def _load_at(code: Emitter, array: Any, index: Any, count: int, position: int = 0) -> Any:
    return code.builder.load(code.address(array, index, count, position), align=1)


@operation(lambda table, indices: indices.of(table.dtype))
def look_up(code: Emitter, table: Any, indices: Any) -> Any:
    """Plain loads outrun a gather."""
    build = code.builder
    places = [build.zext(build.extract_element(indices, INT64(i)), INT64) for i in range(code.result.count)]
    return code.join([_load_at(code, table, place, 1) for place in places])


def spreader(offsets: Sequence[int], count: int, times: int) -> Callable[..., Any]:
    """Make an operation that loads `count` elements at each offset from an index, and repeats each `times` over."""

    @operation(lambda array, index: VectorType(array.dtype, len(offsets) * count * times))
    def spread(code: Emitter, array: Any, index: Any) -> Any:
        places = [code.address(array, code.builder.add(index, INT64(offset)), count) for offset in offsets]
        # As one wide number, which processors can broadcast as they load it.
        word = ir.IntType(count * code.result.element.bitwidth)
        words = [
            code.builder.load(code.builder.bitcast(p, ir.VectorType(word, 1).as_pointer()), align=1) for p in places
        ]
        return code.builder.bitcast(code.join([code.shuffle(w, w, [0] * times) for w in words]), code.llvm_result)

    return spread


def fetcher(order: Sequence[int], stride: int) -> Callable[..., Any]:
    """Make an operation `(array, places, index)` that reads LANES places from the index on, and joins as float32
    the elements at `place * stride + order`. The array is uint16 or float32."""
    count = len(order)

    @operation(lambda array, places, index: VectorType(types.float32, LANES * count))
    def fetch(code: Emitter, array: Any, places: Any, index: Any) -> Any:
        build, pieces = code.builder, []
        for position in range(LANES):
            place = build.extract_element(_load_at(code, places, build.add(index, INT64(position)), 1, 1), INT64(0))
            piece = _load_at(code, array, build.mul(build.zext(place, INT64), INT64(stride)), count)
            if code.types[0].dtype == types.float32:
                pieces.append(code.shuffle(piece, piece, order))
            else:  # one shuffle both reorders and widens
                halves = code.shuffle(piece, piece.type(None), [i for each in order for i in (each, count)])
                whole = build.bitcast(halves, ir.VectorType(ir.IntType(32), count))
                pieces.append(build.sitofp(whole, ir.VectorType(ir.FloatType(), count)))
        return code.join(pieces)

    return fetch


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


_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127  # of float32
_SQRT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))
_TWO_OVER_LN2 = 2 / float(np.log(2))


@inline
def log2(value: Vector) -> Vector:
    """For positive finite lanes; exact at powers of two and within 1e-6 between.

    The float's bits give value = 2^exponent · m with m from √½ to √2. Then ln m = 2 · artanh t with
    t = (m − 1) / (m + 1), whose series is 2 · (t + t³/3 + t⁵/5 + …).
    """
    exponent = (reinterpret(value) - _SQRT_HALF_BITS) >> _MANTISSA_BITS
    mantissa = reinterpret(reinterpret(value) - (exponent << _MANTISSA_BITS))
    t = (mantissa - 1) / (mantissa + 1)
    t2 = t * t
    return to_float32(exponent) + t * _TWO_OVER_LN2 * (1 + t2 * (1 / 3 + t2 * (1 / 5 + t2 * (1 / 7))))


@inline
def exp2(value: Vector) -> Vector:
    """For lanes within ±126; relative error 1e-6.

    The whole part goes into a float's exponent, the rest into e^x's series.
    """
    whole = rint(value)
    x = (value - whole) * (2 / _TWO_OVER_LN2)
    series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    return series * reinterpret((to_int32(whole) + _EXPONENT_BIAS) << _MANTISSA_BITS)


# For points and directions in the first three of four lanes.
_yzx, _zxy = shuffler([1, 2, 0, 3]), shuffler([2, 0, 1, 3])


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return _yzx(a) * _zxy(b) - _zxy(a) * _yzx(b)


@inline
def dot(a: Vector, b: Vector) -> float:
    product = a * b
    return float(lane(product, 0) + lane(product, 1) + lane(product, 2))
