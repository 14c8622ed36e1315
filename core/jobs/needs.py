"""What a scene must be read with for some overlays, beyond what its materials ask for."""

from collections.abc import Iterable

from ..present.catalog import OVERLAYS
from ..render.settings import CHECKER_SLOTS, CHECKERS, LIT_SLOT, MATERIALS, Shading
from ..scene.checker import virtual_checker
from ..scene.material import Extras


def extras_for(overlays: Iterable[str], shading: Shading) -> Extras:
    shown = {OVERLAYS[name].shows for name in overlays}
    needs_checker = shading.texture in CHECKER_SLOTS or CHECKERS in shown
    checker = virtual_checker(shading.uv_map, shading.checker_squares) if needs_checker else None
    return Extras(checker, is_lit=MATERIALS in shown or shading.texture == LIT_SLOT)
