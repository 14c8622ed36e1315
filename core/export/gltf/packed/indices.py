"""meshopt's streams of triangles and of plain indices, after the KHR_meshopt_compression specification.

Most triangles take one byte: they share an edge with a recent one, and their third vertex is either recent or the next
that has not been used. Other vertices are spelled out, as their difference from the last that was.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline, kernel

TRIANGLES_HEADER, INDICES_HEADER = 0xE1, 0xD1
# The tails are so long that an entry which starts before one ends within the stream.
TRIANGLES_TAIL, INDICES_TAIL = 16, 4
RECENT = 16  # edges, and vertices, that are remembered
NEW, ONE_LESS, ONE_MORE, SPELLED = 0, 13, 14, 15  # what half a byte may say of a vertex
NO_EDGE, OWN_CODE = 15, 14
# The decoder's state: where it reads, the next unused vertex, the last spelled one, and how many of each it has kept.
PLACE, NEXT, LAST, EDGE_COUNT, VERTEX_COUNT = range(5)


@inline
def _halves(byte: int) -> tuple[int, int]:
    """Signed, since numba makes a float of a signed and an unsigned number."""
    return divmod(np.int64(byte).item(), 16)


@inline
def _number(data: Array, state: Array) -> int:
    """Seven bits a byte, the lowest first; the top bit says that more follow."""
    value = 0
    for shift in range(0, 35, 7):
        byte = np.int64(data[state[PLACE]]).item()
        state[PLACE] += 1
        value |= (byte & 127) << shift
        if byte < 128:
            break
    return value & 0xFFFFFFFF


@inline
def _signed(zigzag: int) -> int:
    return ~(zigzag >> 1) if zigzag & 1 else zigzag >> 1


@inline
def _fresh_vertex(data: Array, state: Array, code: int) -> int:
    """One that is not among the recent."""
    if code == NEW:
        state[NEXT] += 1
        return state[NEXT] - 1
    state[LAST] += -1 if code == ONE_LESS else 1 if code == ONE_MORE else _signed(_number(data, state))
    return state[LAST]


@inline
def _keep_vertex(vertices: Array, state: Array, vertex: int) -> int:
    vertices[state[VERTEX_COUNT] % RECENT] = vertex
    state[VERTEX_COUNT] += 1
    return vertex


@inline
def _keep_edge(edges: Array, state: Array, start: int, end: int) -> None:
    edges[state[EDGE_COUNT] % RECENT, 0], edges[state[EDGE_COUNT] % RECENT, 1] = start, end
    state[EDGE_COUNT] += 1


@inline
def _read_lone_triangle(data: Array, state: Array, vertices: Array, code: int, corners: Array) -> None:
    """Its byte of two codes comes from the table in the tail, or else from the stream."""
    both = data[len(data) - TRIANGLES_TAIL + code]
    if code >= OWN_CODE:
        both = data[state[PLACE]]
        state[PLACE] += 1
        if both == 0:  # another mesh begins
            state[NEXT] = 0
    codes = (SPELLED if code == SPELLED else NEW, *_halves(both))
    for corner in range(3):  # ages count from before this triangle, so all are read before any is kept
        is_fresh = codes[corner] in (NEW, SPELLED)
        recent = vertices[(state[VERTEX_COUNT] - codes[corner]) % RECENT]
        corners[corner] = _fresh_vertex(data, state, codes[corner]) if is_fresh else recent
    for corner in range(3):
        if codes[corner] in (NEW, SPELLED):
            _keep_vertex(vertices, state, corners[corner])


@kernel
def _read_triangles(data: Array, state: Array, edges: Array, vertices: Array, triangles: Array) -> None:
    state[PLACE] = 1 + len(triangles)
    for index, corners in enumerate(triangles):
        if state[PLACE] > len(data) - TRIANGLES_TAIL:
            return
        edge_age, code = _halves(data[1 + index])
        if edge_age == NO_EDGE:
            _read_lone_triangle(data, state, vertices, code, corners)
            _keep_edge(edges, state, corners[1], corners[0])
        else:
            edge = edges[(state[EDGE_COUNT] - 1 - edge_age) % RECENT]
            corners[0], corners[1] = edge[0], edge[1]
            if NEW < code < ONE_LESS:
                corners[2] = vertices[(state[VERTEX_COUNT] - 1 - code) % RECENT]
            else:
                corners[2] = _keep_vertex(vertices, state, _fresh_vertex(data, state, code))
        _keep_edge(edges, state, corners[2], corners[1])
        _keep_edge(edges, state, corners[0], corners[2])


@kernel
def _read_indices(data: Array, state: Array, lasts: Array, indices: Array) -> None:
    """The lowest bit of a number says which of two earlier indices the rest is added to."""
    state[PLACE] = 1
    for index in range(len(indices)):
        if state[PLACE] >= len(data) - INDICES_TAIL:
            state[PLACE] = len(data)
            return
        number = _number(data, state)
        lasts[number & 1] += _signed(number >> 1)
        indices[index] = lasts[number & 1]


def decode_indices(data: Array, count: int, stride: int) -> Array:
    """Return (count, stride) bytes, of either kind of stream. Raises ValueError."""
    state, indices = np.zeros(5, np.int64), np.zeros(count, np.uint32)
    if data[0] == TRIANGLES_HEADER and stride in (2, 4):
        edges, vertices, tail = np.zeros((RECENT, 2), np.int64), np.zeros(RECENT, np.int64), TRIANGLES_TAIL
        _read_triangles(data, state, edges, vertices, indices.reshape(-1, 3))
    elif data[0] == INDICES_HEADER and stride in (2, 4):
        tail = INDICES_TAIL
        _read_indices(data, state, np.zeros(2, np.int64), indices)
    else:
        raise ValueError("these are no indices")
    if state[PLACE] != len(data) - tail:
        raise ValueError("the indices have another length")
    return indices.astype(f"<u{stride}").view(np.uint8).reshape(count, stride)
