"""The work behind the viewport's cards. Each job returns a card's RGBA rows."""

from collections import Counter

from ..base.arrays import Array
from ..base.tasks import Job
from ..present.cards import chain_card, label_card, table_card
from ..present.picture import Drawn
from ..present.probe import Probe
from ..present.probe_card import probe_card
from ..render.shading.loading import load_textures
from ..render.shading.visit import chosen_nodes
from ..scene.checker import Checker
from .filter_table import filter_table
from .probe import probe_pixel


def make_probe_card(drawn: Drawn, pixel: tuple[int, int], scale: float) -> Job[Array]:
    probe = yield from probe_pixel(drawn, *pixel)
    return probe_card(probe, scale) if isinstance(probe, Probe) else label_card(probe, scale)


def make_table_card(drawn: Drawn, scale: float) -> Job[Array]:
    return table_card((yield from filter_table(drawn.frame, drawn.side.shading)), scale)


def make_chain_card(drawn: Drawn, pixel: tuple[int, int] | None, scale: float) -> Job[Array]:
    """Show the probed texture, or else the one that covers the most pixels."""
    probe = (yield from probe_pixel(drawn, *pixel)) if pixel else None
    nodes = drawn.picture.nodes or chosen_nodes(drawn.frame, drawn.side.shading)
    pixels: Counter[int] = Counter()
    for patch in drawn.frame.patches:
        pixels[patch.material] += patch.count
    uses = [use for material, _ in pixels.most_common() for use in nodes[material] if use.is_measurable]
    if isinstance(probe, Probe):
        uses.insert(0, probe.surface.use)
    textures = [use.texture for use in uses if not isinstance(use.texture, Checker)][:1]
    damaged = yield from load_textures(textures)
    if not textures or damaged:
        return label_card("No image in view", scale)
    return chain_card(textures[0], scale)
