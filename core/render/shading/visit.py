"""Walks a frame's surfaces on all threads, loading their textures a cacheful at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ...base.tasks import Job, fan_out, nth, parallel, portion
from ...scene.checker import Checker
from ...scene.material import Use
from ..raster.frame import Frame
from ..raster.runs import Patch
from ..settings import IMAGES, WORST_FITTING, Shading
from .checker_surface import CheckerSurface
from .choice import Node, wanted_node, worst_fitting_node
from .loading import cache_loads, load_textures
from .surface import Surface, split_by_use

Result = TypeVar("Result")
Piece = tuple[Use, Patch]
RAY_PATCH_PIXELS = 4096


def chosen_nodes(frame: Frame, shading: Shading, shows: int = IMAGES) -> dict[int, Node]:
    """Choose an image node for each material in view."""
    patches: dict[int, list[Patch]] = {}
    for patch in frame.patches:
        patches.setdefault(patch.material, []).append(patch)
    materials = frame.snapshot.materials
    if shows == WORST_FITTING and not shading.texture:
        nodes = parallel(lambda i: worst_fitting_node(frame, materials[i], patches[i], shading), list(patches))
        return dict(zip(patches, nodes, strict=True))
    return {index: wanted_node(materials[index], shading.texture, shows) for index in patches}


def _measurable(frame: Frame, patch: Patch, node: Node) -> list[Piece]:
    if not any(use.is_measurable for use in node):
        return []
    return [(use, part) for use, part in split_by_use(frame, patch, node) if use.is_measurable]


def all_pieces(frame: Frame) -> list[Piece]:
    """Pair every patch with each image of its material."""
    nodes = ((patch, node) for patch in frame.patches for node in frame.snapshot.materials[patch.material].nodes)
    return [piece for patch, node in nodes for piece in _measurable(frame, patch, node)]


def pieces_of(frame: Frame, nodes: Mapping[int, Node]) -> list[Piece]:
    """Pair the patches that can be measured with what they show."""
    return [piece for patch in frame.patches for piece in _measurable(frame, patch, nodes[patch.material])]


def for_rays(pieces: Sequence[Piece]) -> list[Piece]:
    """Cut pieces small enough that a slice of the reference stays short."""
    return [(use, part) for use, patch in pieces for part in patch.split(RAY_PATCH_PIXELS)]


def surface_of(frame: Frame, use: Use, patch: Patch, shading: Shading) -> Surface:
    return (CheckerSurface if isinstance(use.texture, Checker) else Surface)(frame, patch, use, shading)


def visit(
    label: str,
    frame: Frame,
    pieces: Sequence[Piece],
    shading: Shading,
    work: Callable[[Surface], Result],
    reads_texels: bool = True,
) -> Job[list[Result]]:
    """Apply `work` to each piece's surface. Damaged images are skipped, and marked in the frame's snapshot."""
    groups = cache_loads(use.texture for use, _ in pieces) if reads_texels else [[]]
    results: list[Result] = []
    for index, group in enumerate(groups):
        start = index / len(groups)
        damaged = yield from portion(load_textures(group), start, start)
        frame.snapshot = frame.snapshot.with_textures(damaged)
        ready = set(group) - set(damaged)
        due = [piece for piece in pieces if not reads_texels or piece[0].texture in ready]
        job = fan_out(label, lambda piece: work(surface_of(frame, *piece, shading)), due)
        results += yield from nth(job, index, len(groups))
    return results
