"""The vector operations that kernels use. Arrays are C-contiguous and indexed as if flat.

A vector is a fixed number of values, its lanes, which the processor works on at once. To read a kernel, take each
vector for one number and `where` for an `if`: the other lanes do the same for other pixels or blocks.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from ..arrays import Array
from .jit import inline
from .vector_type import Emitter, VectorType, first_vector, operation

Vector = Any
LANES = 8  # the float32 values in a 256-bit register
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")  # that kernels are compiled for
WIDE = 16 if "+avx512f" in _FEATURES else LANES  # those in this processor's widest register
CACHE_LINE = 64  # bytes
INT32, INT64 = ir.IntType(32), ir.IntType(64)


def padded(count: int) -> int:
    """Room for `count` values and for two vectors that start at the last of them."""
    return (count // (2 * LANES) + 2) * 2 * LANES


def aligned(shape: tuple[int, int], dtype: type) -> Array:
    """An empty array of a 4-byte type that starts on a cache line, so that no vector straddles two."""
    room: Array = np.empty(shape[0] * shape[1] + CACHE_LINE // 4, dtype)
    address = ctypes.addressof(ctypes.c_char.from_buffer(room.data))  # quicker than numpy's ways
    start = (-address % CACHE_LINE) // 4
    return room[start : start + shape[0] * shape[1]].reshape(shape)


def at_least_a_vector(values: Array) -> Array:
    """Return (n,) values as (n,) or (n, k) as (k, n), in contiguous float32, for a kernel whose last vector
    overlaps the one before."""
    enough = values if len(values) >= WIDE else np.resize(values, (WIDE, *values.shape[1:]))
    return np.ascontiguousarray(enough.T, np.float32)


def _index(code: Emitter, value: Any) -> Any:
    return code.context.cast(code.builder, value, code.types[1], types.int64)


@operation(lambda value: VectorType(types.float32, LANES))
def splat(code: Emitter, value: Any) -> Any:
    return code.widen(value, 0, code.result)


@operation(lambda value, count: VectorType(types.unliteral(value), count.literal_value))
def repeat(code: Emitter, value: Any, count: Any) -> Any:
    return code.widen(value, 0, code.result)


@operation(lambda count=None: VectorType(types.int32, LANES if count is None else count.literal_value))
def lane_numbers(code: Emitter, count: Any = None) -> Any:
    return code.llvm_result(list(range(code.result.count)))


@operation(lambda vector, index: vector.element)
def lane(code: Emitter, vector: Any, index: Any) -> Any:
    return code.builder.extract_element(vector, index)


@operation(lambda array, index, count: VectorType(array.dtype, count.literal_value))
def load(code: Emitter, array: Any, index: Any, count: Any) -> Any:
    return _load_at(code, array, _index(code, index), code.result.count)


@operation(lambda array, index: array.dtype)
def element(code: Emitter, array: Any, index: Any) -> Any:
    return code.builder.extract_element(_load_at(code, array, _index(code, index), 1), INT32(0))


@operation(lambda array, index, vector: types.none if vector.element == array.dtype else None)
def store(code: Emitter, array: Any, index: Any, vector: Any) -> Any:
    code.builder.store(vector, code.address(array, _index(code, index), code.types[2].count), align=1)
    return code.context.get_dummy_value()


def _first_lanes(code: Emitter, count: Any, position: int, lanes: int) -> Any:
    """A mask of the lanes before `count`, the argument at `position`."""
    numbers = VectorType(types.int32, lanes)
    return code.compare(
        "<", numbers, ir.VectorType(INT32, lanes)(list(range(lanes))), code.widen(count, position, numbers)
    )


@operation(lambda array, index, vector, count: types.none if vector.element == array.dtype else None)
def store_first(code: Emitter, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """Store no more than `count` lanes, and leave the memory behind them untouched."""
    build, lanes, at = code.builder, code.types[2].count, _index(code, index)
    with build.if_else(build.icmp_signed(">=", count, count.type(lanes))) as (whole, part):
        with whole:  # a masked store is slow on some processors
            build.store(vector, code.address(array, at, lanes), align=1)
        with part:
            pointer = build.bitcast(code.address(array, at, 1), vector.type.as_pointer())
            arguments = vector, pointer, INT32(1), _first_lanes(code, count, 3, lanes)
            code.call_llvm(f"masked.store.{code.types[2].suffix}.p0", ir.VoidType(), arguments)
    return code.context.get_dummy_value()


@operation(lambda array, index: types.none)
def prefetch(code: Emitter, array: Any, index: Any) -> Any:
    """Have an element brought into the cache, without waiting for it."""
    pointer = code.builder.bitcast(code.address(array, _index(code, index), 1), cgutils.voidptr_t)
    code.call_llvm("prefetch.p0", ir.VoidType(), (pointer, INT32(0), INT32(3), INT32(1)))  # to read, keep, as data
    return code.context.get_dummy_value()


def _load_at(code: Emitter, array: Any, index: Any, count: int, position: int = 0) -> Any:
    return code.builder.load(code.address(array, index, count, position), align=1)


@operation(lambda table, indices: indices.of(table.dtype))
def look_up(code: Emitter, table: Any, indices: Any) -> Any:
    """Plain loads outrun a gather."""
    build = code.builder
    places = [build.zext(build.extract_element(indices, INT64(i)), INT64) for i in range(code.result.count)]
    return code.join([_load_at(code, table, place, 1) for place in places])


@operation(lambda vector, indices: vector if vector.count == indices.count else None)
def permute(code: Emitter, vector: Any, indices: Any) -> Any:
    """Lane i gets the lane `indices[i]` of a vector of 4-byte values. Up to WIDE lanes, x86 has an instruction for
    this, which LLVM does not find by itself."""
    build, count = code.builder, code.result.count
    if "+avx2" in _FEATURES and count <= WIDE:
        name = "x86.avx2.permd" if count == LANES else "x86.avx512.permvar.si.512"
        return build.bitcast(
            code.call_llvm(name, indices.type, [build.bitcast(vector, indices.type), indices]), vector.type
        )
    result = vector
    for position in map(INT32, range(count)):
        picked = build.extract_element(vector, build.extract_element(indices, position))
        result = build.insert_element(result, picked, position)
    return result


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


def _transposed(code: Emitter, pieces: list[Any]) -> list[Any]:
    """Turn pieces of 2, 4 or 8 elements into so many vectors."""
    if pieces[0].type.count == 2:
        wide = [code.builder.bitcast(each, ir.VectorType(INT64, 1)) for each in pieces]
        whole = code.builder.bitcast(code.join(wide), ir.VectorType(INT32, 2 * len(pieces)))
        return [code.shuffle(whole, whole, range(start, 2 * len(pieces), 2)) for start in range(2)]
    if pieces[0].type.count == 8:
        halves = [[code.shuffle(each, each, range(start, start + 4)) for each in pieces] for start in (0, 4)]
        return _transposed(code, halves[0]) + _transposed(code, halves[1])

    # Lanes move only within groups of four, which is cheapest.
    def interleaved(first: Any, second: Any, picks: tuple[int, int, int, int]) -> Any:
        lanes = [group + pick % 4 + pick // 4 * len(pieces) for group in range(0, len(pieces), 4) for pick in picks]
        return code.shuffle(first, second, lanes)

    a, b, c, d = (code.join(pieces[start::4]) for start in range(4))
    quarters = [(interleaved(a, b, picks), interleaved(c, d, picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [interleaved(*pair, picks) for pair in quarters for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]


def fetcher(lanes: int, count: int, stride: int) -> Callable[..., Any]:
    """Make an operation `(array, places, index)` that reads a place for each lane from the index on, and `count`
    elements at `place * stride`. It returns as many float32 vectors: all the first elements, all the second, and so
    on. The array is uint16 or float32."""
    floats, words = ir.VectorType(ir.FloatType(), lanes), ir.VectorType(INT32, lanes)

    @operation(lambda array, places, index: types.UniTuple(VectorType(types.float32, lanes), count))
    def fetch(code: Emitter, array: Any, places: Any, index: Any) -> Any:
        build, loaded = code.builder, {}
        for position in sorted(range(lanes), key=lambda each: each % 4):  # as they are joined, which spares registers
            place = build.extract_element(_load_at(code, places, build.add(index, INT64(position)), 1, 1), INT64(0))
            loaded[position] = _load_at(code, array, build.mul(build.zext(place, INT64), INT64(stride)), count)
        pieces = [loaded[position] for position in range(lanes)]
        if code.types[0].dtype == types.float32:
            vectors = _transposed(code, pieces)
        else:  # two elements travel in each 32-bit word
            vectors = []
            for pair in _transposed(code, [build.bitcast(each, ir.VectorType(INT32, count // 2)) for each in pieces]):
                halves = build.and_(pair, words([0xFFFF] * lanes)), build.lshr(pair, words([16] * lanes))
                vectors += [build.sitofp(half, floats) for half in halves]
        return code.context.make_tuple(build, code.result, vectors)

    return fetch


def shuffler(order: Iterable[int]) -> Callable[..., Any]:
    """Make an operation that picks these lanes from one vector, or from two laid end to end."""
    picks = list(order)

    @operation(lambda *vectors: VectorType(vectors[0].element, len(picks)))
    def shuffle(code: Emitter, *vectors: Any) -> Any:
        return code.shuffle(vectors[0], vectors[-1], picks)

    return shuffle


def _converter(target: Any) -> Callable[..., Any]:
    @operation(lambda vector: vector.of(target))
    def convert(code: Emitter, vector: Any) -> Any:
        source, build = code.types[0].element, code.builder
        if source == target:
            return vector
        if source == types.boolean:
            return build.zext(vector, code.llvm_result)
        grows = target.bitwidth > source.bitwidth
        if isinstance(source, types.Float):
            instruction = ("fpext" if grows else "fptrunc") if isinstance(target, types.Float) else "fptosi"
        elif isinstance(target, types.Float):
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
lowest = _builtin("vector.reduce.smin", lambda integers: integers.element)
highest = _builtin("vector.reduce.smax", lambda integers: integers.element)


@operation(lambda mask: types.int64)
def first_set(code: Emitter, mask: Any) -> Any:
    """The first lane that is true, or the number of lanes."""
    bits = code.builder.bitcast(mask, ir.IntType(code.types[0].count))
    return code.builder.zext(code.builder.cttz(bits, ir.IntType(1)(0)), INT64)


@operation(lambda mask: types.int64)
def last_set(code: Emitter, mask: Any) -> Any:
    """The last lane that is true, or -1."""
    count = code.types[0].count
    zeros = code.builder.ctlz(code.builder.bitcast(mask, ir.IntType(count)), ir.IntType(1)(0))
    return code.builder.sub(INT64(count - 1), code.builder.zext(zeros, INT64))


@operation(lambda mask: types.int64)
def _lane_bits(code: Emitter, mask: Any) -> Any:
    """The mask as a number: bit i is set if lane i is true."""
    return code.builder.zext(code.builder.bitcast(mask, ir.IntType(code.types[0].count)), INT64)


@operation(lambda mask: types.int64)
def count_set(code: Emitter, mask: Any) -> Any:
    return code.builder.zext(code.builder.ctpop(code.builder.bitcast(mask, ir.IntType(code.types[0].count))), INT64)


# For each mask of LANES lanes, as a number: its true lanes, and then the others.
_TRUE_FIRST = np.argsort(~np.arange(1 << LANES)[:, None] >> np.arange(LANES) & 1, kind="stable").astype(
    np.int32, order="C"
)
_BACK_IN_PLACE = np.argsort(_TRUE_FIRST).astype(np.int32)


@inline
def packing(mask: Vector) -> Vector:
    """The indices with which `permute` moves the true ones of LANES lanes to the front. Storing that at the end of a
    list, which then grows by `count_set(mask)`, is an `if …: append` without a branch."""
    return load(_TRUE_FIRST, LANES * _lane_bits(mask), LANES)


@inline
def unpacking(mask: Vector) -> Vector:
    """The indices that undo `packing`."""
    return load(_BACK_IN_PLACE, LANES * _lane_bits(mask), LANES)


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


@inline
def dot(a: Vector, b: Vector) -> float:
    """Of two directions, each in the first three of four lanes."""
    product = a * b
    return float(lane(product, 0) + lane(product, 1) + lane(product, 2))
