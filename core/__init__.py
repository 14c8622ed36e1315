"""Everything that works without Blender. The public names load on first use, since they need numba."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base.errors import InputError
    from .texture.mips.chain import MipChain
    from .texture.sampling.api import SampleResult, Tap, list_taps, sample
    from .texture.sampling.settings import Sampler

__all__ = ["InputError", "MipChain", "SampleResult", "Sampler", "Tap", "list_taps", "sample"]
_HOMES = {"InputError": ".base.errors", "MipChain": ".texture.mips.chain", "Sampler": ".texture.sampling.settings"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".texture.sampling.api"), __name__), name)
