"""Writes the lecture's steps as numbered pictures."""

import re
from pathlib import Path

import numpy as np

from ..base.tasks import Job
from ..present.card_sizes import card_sizes
from ..present.cards import legend_card
from ..present.lecture import STEPS
from ..present.slide import SCALE, SIZE, Slide, slide_image
from ..present.stage import stage
from ..texture.image_files import write_png
from .cards import make_chain_card, make_probe_card, make_table_card
from .view import draw_sides


def write_slide(slide: Slide, folder: Path) -> Job[Path]:
    snapshot, camera, _ = slide.shot
    drawn = yield from draw_sides(snapshot, camera, slide.sides)
    first = drawn[0]
    sizes = card_sizes(slide.cards, first.side.overlay, bool(first.side.previews))
    layout = stage(SIZE, (camera.width, camera.height), sizes, True, SCALE)
    cards = {"legend": legend_card(first.picture, [each.side.shading for each in drawn], layout.scale)}
    if slide.probe:
        probed = drawn[-1] if slide.probe[0] + 0.5 >= slide.split * camera.width else first
        cards["probe"] = yield from make_probe_card(probed, slide.probe, layout.scale)
    if "chain" in slide.cards:
        cards["chain"] = yield from make_chain_card(first, slide.probe, layout.scale)
    if "table" in slide.cards:
        cards["table"] = yield from make_table_card(first, layout.scale)
    words = re.findall(r"[a-z0-9]+", STEPS[slide.step - 1].title.lower().replace("×", "x"))
    path = folder / f"{slide.step:02d}-{'-'.join(words)}.png"
    write_png(path, np.asarray(slide_image(slide, drawn, layout, cards)))
    return path
