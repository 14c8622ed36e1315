"""Writes one view's overlays as PNGs with legends, raw EXRs and a summary."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.output import refuse_foreign, write_json
from ..base.tasks import Job, fan_out, nth, portion
from ..present.picture import Picture
from ..present.plate import plate
from ..render.coverage import Coverage, measure_coverage
from ..render.raster.frame import Frame
from ..render.settings import Shading, Side
from ..render.shading.choice import check_wanted
from ..render.shading.visibility import see
from ..render.shading.visit import all_pieces
from ..render.tally import Tally
from ..scene.snapshot import Shot
from ..scene.texture import Texture
from ..texture.image_files import write_exr, write_png
from .overlay import draw_overlays
from .view import draw_sides

SUMMARY_VERSION = 1


def render_shot(shot: Shot, names: Sequence[str], shading: Shading, folder: Path, raw: bool) -> Job[dict[str, Any]]:
    """Return the summary that was written."""
    refuse_foreign(folder / "summary.json", r'"version": \d+,\s+"camera"')
    check_wanted(shot.snapshot, shading.texture)
    frame = yield from portion(see(shot.snapshot, shot.camera, shading), 0, 0.15)
    pictures = yield from portion(draw_overlays(frame, names, shading, raw, tally=True), 0.15, 0.8)
    coverages = yield from portion(measure_coverage(frame, all_pieces(frame), shading), 0.8, 0.85)
    yield from portion(fan_out("Writing", partial(_write, shading, folder), pictures), 0.85, 1)
    summary = _summary(frame, shot.frame, shading, pictures, coverages)
    write_json(folder / "summary.json", summary)
    return summary


def render_plate(shot: Shot, side: Side) -> Job[Array]:
    """Return one overlay with its legend, as RGB rows from the top."""
    (drawn,) = yield from draw_sides(shot.snapshot, shot.camera, [side])
    return np.asarray(plate(drawn.picture, side.shading, bool(side.previews)))


def render_sequence(shots: Iterable[Shot], count: int, side_of: Callable[[Shot], Side], folder: Path) -> Job[int]:
    for index, shot in enumerate(shots):
        side = side_of(shot)
        pixels = yield from nth(render_plate(shot, side), index, count, f"Frame {shot.frame}")
        write_png(folder / f"{side.overlay}_{shot.frame:04d}.png", pixels)
    return count


def _write(shading: Shading, folder: Path, picture: Picture) -> None:
    write_png(folder / f"{picture.name}.png", np.asarray(plate(picture, shading)))
    if picture.values is not None:
        write_exr(folder / f"{picture.name}.exr", picture.values)


def _summary(
    frame: Frame, number: int, shading: Shading, pictures: list[Picture], coverages: dict[Texture, Coverage]
) -> dict[str, Any]:
    snapshot, camera = frame.snapshot, frame.camera
    scalars = [picture for picture in pictures if picture.overlay.ramp]

    def describe(texture: Texture) -> dict[str, Any]:
        slots = (slot for _, use in snapshot.uses() if use.texture == texture for slot in use.slots)
        shown = [picture for picture in scalars if texture in picture.tallies]
        return {
            "name": texture.name,
            "file": texture.file,
            "tile": texture.tile or None,
            "size": [texture.width, texture.height],
            "slots": list(dict.fromkeys(slots)),
            **coverages.get(texture, Coverage.joined([])).as_json(),
            "overlays": {picture.name: Tally.joined(picture.tallies[texture]).as_json() for picture in shown},
        }

    return {
        "version": SUMMARY_VERSION,
        "camera": camera.name,
        "frame": number,
        "size": [camera.width, camera.height],
        "sampler": shading.sampler.as_json(),
        "derivatives": shading.derivatives,
        "triangles": snapshot.triangle_count,
        "pixels": sum(patch.count for patch in frame.patches),
        "overlays": {picture.name: picture.tally.as_json() for picture in scalars},
        "textures": [describe(texture) for texture in snapshot.textures],
        "problems": snapshot.all_problems(),
    }
