"""The settings of an audit. Importing this module loads no numpy."""

from dataclasses import dataclass

from ..base.options import Settings, option
from ..export.presets import PRESETS

FAULTS = {
    "missing": "Missing or damaged",
    "too-small": "Too small",
    "wrong-tag": "Wrong color space",
    "bleed": "UV islands bleed",
    "dissolve": "Cut-out dissolves",
    "shimmer": "Shimmers",
    "unmeasurable": "Not measurable",
}


@dataclass(frozen=True)
class AuditSettings(Settings):
    preset: str = option(
        "desktop",
        "Platform",
        "Decides the formats and the screen",
        {n: (p.label, p.description) for n, p in PRESETS.items() if n != "any"},
    )
    distance: float = option(
        0.0, "Closest Distance", "Also judge from all around, from as near as this many meters", low=0, high=1e6
    )
    budget_mb: float = option(
        0.0, "Budget", "Megabytes for all textures; the advice is fitted into them", low=0, high=1e7
    )
    mean_limit: float = option(
        1.0, "Mean Limit", "The error allowed over a texture's pixels, in 1/255 or degrees", low=0, high=255
    )
    tile_limit: float = option(4.0, "Tile Limit", "The error allowed in the worst 8×8 pixels", low=0, high=255)
    percentile: float = option(
        10.0, "Percentile", "The verdict goes by this share of a view's pixels, the most demanding", low=0.1, high=50
    )
