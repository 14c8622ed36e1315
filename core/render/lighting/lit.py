"""Lights a frame."""

from functools import partial

from ...base.arrays import Array
from ...base.tasks import Job, fan_out, portion
from ...scene.material import BLENDED
from ...scene.snapshot import Snapshot
from ..raster.frame import Frame
from ..raster.runs import Patch
from ..settings import Shading
from ..shading.loading import load_textures
from ..shading.visibility import see
from .fragments import fragments_of, read_together
from .geometry import FrameGeometry
from .painting import Layer, LitPicture, paint


def _is_blended(snapshot: Snapshot) -> bool:
    return any(material.opacity.kind == BLENDED for material in snapshot.materials)


def _shade(geometry: FrameGeometry, shading: Shading, patch: Patch) -> tuple[Layer, Array]:
    fragments = fragments_of(geometry, patch, shading)
    shown = [fetch for fetch in fragments.fetches if fetch.use.is_shown]
    colors = iter(read_together(shown, [fetch.use.texture.texels() for fetch in shown], shading.sampler))
    samples = [next(colors) if fetch.use.is_shown else None for fetch in fragments.fetches]
    return fragments.for_painting(), fragments.shaded(samples)


def light(frame: Frame, shading: Shading) -> Job[LitPicture]:
    """Damaged images are left gray, and marked in the frame's snapshot."""
    materials = [frame.snapshot.materials[number] for number in {patch.material for patch in frame.patches}]
    textures = [use.texture for material in materials for node in material.nodes for use in node]
    frame.snapshot = frame.snapshot.with_textures((yield from portion(load_textures(textures), 0, 0.1)))
    if _is_blended(frame.snapshot):  # the other overlays show one surface a pixel
        frame = yield from portion(see(frame.snapshot, frame.camera, shading, layered=True), 0.1, 0.4)
    shaded = yield from portion(
        fan_out("Lighting", partial(_shade, FrameGeometry(frame), shading), frame.patches), 0.4, 1
    )
    shape = frame.camera.height, frame.camera.width
    return paint(shape, [layer for layer, _ in shaded], [colors for _, colors in shaded])
