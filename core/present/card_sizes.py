"""The room that a stage keeps for each card. It is known before the card is drawn, so that nothing jumps."""

from collections.abc import Iterable

from . import cards, probe_card
from .catalog import OVERLAYS
from .stage import Size


def card_sizes(names: Iterable[str], overlay: str, is_compressed: bool) -> tuple[tuple[str, Size], ...]:
    """At a scale of 1. A card that turns out larger, as for a long mip chain, is drawn smaller."""
    sizes = {
        "probe": (probe_card.WIDTH, 334 if is_compressed else 280),
        "chain": (cards.WIDTH, 238),
        "table": (cards.TABLE_WIDTH, 190),
        "legend": (cards.WIDTH, 112 if OVERLAYS[overlay].ramp else 38),
    }
    return tuple((name, sizes[name]) for name in names)
