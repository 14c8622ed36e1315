"""Which of a material's images an overlay looks at."""

from pathlib import PurePath

import numpy as np

from ...base.errors import InputError
from ...scene.checker import VIRTUAL
from ...scene.material import Material, Use
from ...scene.slots import SLOTS
from ...scene.snapshot import Snapshot
from ..raster.frame import Frame
from ..raster.runs import Patch, merged
from ..settings import CHECKER_SLOTS, CHECKERS, IMAGES, LIT_SLOT, PATTERNS, Shading
from .surface import Surface, split_by_use

Node = tuple[Use, ...]
LISTED_NAMES = 12
FITTING_PIXELS = 1024  # of each patch, to judge the fit by


def _is_wanted(use: Use, wanted: str) -> bool:
    return wanted in (*use.slots, use.texture.name, PurePath(use.texture.file).name)


def _wanted_checker(material: Material, wanted: str, takes_virtual: bool) -> Node:
    """The virtual checker is the one that we lay on the UVs; the others are the material's own."""
    for use in material.checkers:
        is_virtual = use.texture.name == VIRTUAL
        if is_virtual and takes_virtual:
            return (use,)
        if not is_virtual and wanted != "uv-checker":
            return (use,)
    return ()


def wanted_node(material: Material, wanted: str, shows: int = IMAGES) -> Node:
    """Return the slot's or the image's node; by default the base color's, or else any. Empty if none."""
    if wanted == LIT_SLOT:
        wanted = ""
    if shows == CHECKERS or (shows == PATTERNS and wanted in CHECKER_SLOTS):
        return _wanted_checker(material, wanted, takes_virtual=True)
    nodes = [node for node in material.nodes if _is_wanted(node[0], wanted or "base-color")]
    if not nodes and not wanted:
        if shows == PATTERNS and (checker := _wanted_checker(material, wanted, takes_virtual=False)):
            return checker
        nodes = list(material.nodes)
    return max(
        nodes, key=lambda node: (node[0].is_measurable, node[0].texture.width * node[0].texture.height), default=()
    )


def check_wanted(snapshot: Snapshot, wanted: str) -> None:
    if wanted not in ("", LIT_SLOT, *CHECKER_SLOTS) and not any(_is_wanted(use, wanted) for _, use in snapshot.uses()):
        slots = [slot for slot in SLOTS if any(slot in use.slots for _, use in snapshot.uses())]
        names = slots + list(dict.fromkeys(texture.name for texture in snapshot.textures))
        if len(names) > LISTED_NAMES:
            names = [*names[:LISTED_NAMES], "…"]
        choices = f"Use one of {', '.join(names)}" if names else "It has no images"
        raise InputError(f'The scene has no slot or image "{wanted}". {choices}')


def worst_fitting_node(frame: Frame, material: Material, patches: list[Patch], shading: Shading) -> Node:
    """Return the node whose λ lies, on average, farthest outside 0 to 1."""
    nodes = [node for node in material.nodes if node[0].is_measurable and not node[0].closest]
    if len(nodes) < 2:
        return nodes[0] if nodes else wanted_node(material, "")
    some = merged(patch.thinned(patch.count // FITTING_PIXELS + 1) for patch in patches)

    def misfit(node: Node) -> float:
        surfaces = [
            Surface(frame, part, use, shading) for patch in some for use, part in split_by_use(frame, patch, node)
        ]
        lod = np.concatenate([[0.5], *(surface.footprints.lod[surface.has_area] for surface in surfaces)])
        return float(np.abs(lod - 0.5).mean())

    return max(nodes, key=misfit)
