"""A sampler and a texture's size, as the plain numbers that kernels take."""

from functools import lru_cache
from typing import NamedTuple

from .models import Model
from .settings import FILTERS, WRAPS, Sampler

# In the order of FILTERS and WRAPS.
NEAREST, BILINEAR, NEAREST_MIP, TRILINEAR, ANISOTROPIC, EWA = range(len(FILTERS))
REPEAT, MIRROR, CLAMP, BORDER = range(len(WRAPS))


class State(NamedTuple):
    filter: int
    model: Model
    max_ratio: float
    bias: float
    min_level: float
    max_level: float
    wrap_u: int
    wrap_v: int
    width: int  # of level 0
    height: int


@lru_cache(maxsize=1024)
def sampler_state(sampler: Sampler, width: int, height: int, level_count: int) -> State:
    code = list(FILTERS).index(sampler.filter)
    last = level_count - 1 if code >= NEAREST_MIP else 0
    return State(
        code,
        sampler.model_parameters,
        float(sampler.max_ratio),
        float(sampler.bias),
        float(min(sampler.min_lod, last)),
        float(min(sampler.max_lod, last)),
        list(WRAPS).index(sampler.wrap_u),
        list(WRAPS).index(sampler.wrap_v),
        width,
        height,
    )
