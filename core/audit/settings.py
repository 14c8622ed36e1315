"""The settings of an audit. Importing this module loads no numpy."""

from dataclasses import dataclass

from ..base.options import Settings, option
from ..export.presets import PRESETS

FAULTS = {
    "missing": "Missing or damaged",
    "over-limit": "Over the limit",
    "too-small": "Too small",
    "wrong-tag": "Wrong color space",
    "bleed": "UV islands bleed",
    "dissolve": "Cut-out dissolves",
    "shimmer": "Shimmers",
    "flat": "One flat color",
    "duplicate": "Duplicate",
    "unmeasurable": "Not measurable",
}
LOOK_LEVELS = {"strict": 0.02, "standard": 0.03, "relaxed": 0.05}
# A good average must not hide a ruined material, nor a ruined sign. Both are multiples of the view's limit.
# At a tile error of 0.1, 11-pixel text is soft but can be read; at 0.12 it cannot.
MATERIAL_GUARD, TILE_GUARD = 1.5, 3.5


@dataclass(frozen=True)
class AuditSettings(Settings):
    preset: str = option(
        "desktop",
        "Platform",
        "Decides the formats, and the screen unless one is chosen",
        {n: (p.label, p.description) for n, p in PRESETS.items() if n != "any"},
    )
    distance: float = option(
        0.0, "Closest Distance", "Also judge from all around, from as near as this many meters", low=0, high=1e6
    )
    eye_height: float = option(1.7, "Eye Height", "Of a walking player, in meters", low=0.01, high=1e4)
    max_flip: float = option(
        LOOK_LEVELS["standard"],
        "Max FLIP",
        "How different the lit picture may look, as the mean FLIP of the worst view",
        low=0.001,
        high=1,
    )
    budget_mb: float = option(
        0.0, "Budget", "Megabytes for all textures; the advice is the best look that fits", low=0, high=1e7
    )
    download_mb: float = option(
        0.0, "Download", "Megabytes for the whole file; the result is the best look that fits", low=0, high=1e7
    )
    mean_limit: float = option(
        1.0, "Mean Limit", "The error allowed over one map's pixels, in 1/255 or degrees", low=0, high=255
    )
    tile_limit: float = option(4.0, "Tile Limit", "The error allowed in a map's worst 8×8 pixels", low=0, high=255)
    percentile: float = option(
        10.0, "Percentile", "The verdict goes by this share of a view's pixels, the most demanding", low=0.1, high=50
    )
    floors: tuple[str, ...] = ()  # the objects that a player walks on, by name or pattern
    limits_look: bool = True
    limits_every_map: bool = False  # otherwise the two limits of a map hold only where lighting cannot judge it

    @property
    def budget_bytes(self) -> float:
        """Of memory or of download; 0 if the limits decide."""
        return (self.budget_mb or self.download_mb) * 1e6

    @property
    def look_limit(self) -> float:
        return self.max_flip if self.limits_look else float("inf")
