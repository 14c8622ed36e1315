"""The public sampler."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.tasks import parallel, spans
from ..mips.chain import MipChain
from .ewa import filter_ewa
from .filtering import filter_texels
from .footprint import measure_footprints
from .rows import Lookups
from .settings import Sampler
from .state import EWA, State, sampler_state
from .taps import NO_TAPS, Tap, new_log, read_log
from .texels import Texels, widen

__all__ = ["SampleResult", "Tap", "list_taps", "sample"]
BATCH = 32768
_CHANNELS = {1: slice(0, 1), 2: slice(0, 4, 3), 3: slice(0, 3), 4: slice(0, 4)}
_widened: WeakKeyDictionary[MipChain, Texels] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class SampleResult:
    color: Array  # (n, channels) float32, linear
    lod: Array  # (n,) λ with the bias, before clamping
    level: Array  # (n,) the level read; a fraction blends two
    reads: Array  # (n,) int32 texels read
    sampler: Sampler


def sample(chain: MipChain, uv: Any, ddx: Any, ddy: Any, sampler: Sampler = Sampler()) -> SampleResult:
    """Filter `chain` at (n, 2) coordinates with (n, 2) derivatives, all in UV units."""
    columns = _checked(uv, ddx, ddy)
    count = len(columns[0])
    texels, state = _prepared(chain, sampler)
    result = SampleResult(
        np.empty((count, chain.channels), np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.int32),
        sampler,
    )

    def fill(batch: slice) -> None:
        lookups = _lookups([each[batch] for each in columns], sampler)
        footprints = measure_footprints(lookups, state)
        if state.filter == EWA:
            color, reads = filter_ewa(texels, lookups, state, NO_TAPS)
        else:
            color, reads = filter_texels(texels, lookups, state), footprints.reads
        result.color[batch], result.reads[batch] = color[:, _CHANNELS[chain.channels]], reads
        result.lod[batch], result.level[batch] = footprints.lod, footprints.level

    parallel(fill, spans(count, BATCH))
    return result


def list_taps(chain: MipChain, uv: Any, ddx: Any, ddy: Any, sampler: Sampler = Sampler()) -> list[Tap]:
    """List the taps of one sample, as the filter takes them. Their weights sum to 1."""
    columns = _checked(*(np.reshape(each, (1, -1)) for each in (uv, ddx, ddy)))
    texels, state = _prepared(chain, sampler)
    log = new_log()
    filter_texels(texels, _lookups([each.astype(np.float32) for each in columns], sampler), state, log)
    return read_log(log)


def _prepared(chain: MipChain, sampler: Sampler) -> tuple[Texels, State]:
    if chain not in _widened:
        _widened[chain] = widen(chain)
    return _widened[chain], sampler_state(sampler, chain.width, chain.height, len(chain.levels))


def _checked(*given: Any) -> list[Array]:
    columns = [np.asarray(each) for each in given]
    for name, each in zip(("uv", "ddx", "ddy"), columns, strict=True):
        if each.ndim != 2 or each.shape != (len(columns[0]), 2) or each.dtype.kind not in "fiu":
            raise InputError(f"{name} is {each.shape} {each.dtype}. Give uv, ddx and ddy as (n, 2) numbers")
    return columns


def _lookups(columns: list[Array], sampler: Sampler) -> Lookups:
    lookups = Lookups.empty(len(columns[0]))
    with np.errstate(all="ignore"):
        for row in range(len(lookups.rows)):
            values = columns[row // 2][:, row % 2]
            if row < 2 and values.dtype == np.float64 and (sampler.wrap_u, sampler.wrap_v)[row] in ("repeat", "mirror"):
                values = values - 2 * np.rint(values / 2)  # whole periods would eat float32's digits
            lookups[row][:] = values
    return lookups
