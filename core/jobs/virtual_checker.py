"""Whether a scene must be read with a checker on its UVs."""

from collections.abc import Iterable

from ..present.catalog import OVERLAYS
from ..render.settings import CHECKER_SLOTS, CHECKERS, Shading
from ..scene.checker import virtual_checker
from ..scene.material import Use


def virtual_checker_for(overlays: Iterable[str], shading: Shading) -> Use | None:
    """Only if it will be looked at, since it has every mesh's UVs read."""
    is_needed = shading.texture in CHECKER_SLOTS or any(OVERLAYS[name].shows == CHECKERS for name in overlays)
    return virtual_checker(shading.uv_map, shading.checker_squares) if is_needed else None
