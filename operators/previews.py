"""Which textures the viewport and renders sample: the sources, or what will ship in their place."""

from dataclasses import replace
from typing import Any

from ..core.export.preview import stand_ins
from ..core.export.settings import AUTO, ExportSettings
from ..core.export.shipment import Order
from ..core.render.settings import Side
from ..core.scene.snapshot import Snapshot
from ..core.texture.formats import FORMATS
from .audit import Latest
from .scene.sources import material_sources, scene_rules
from .settings import record_from, sides_of


def previewed_sides(scene: Any, snapshot: Snapshot) -> tuple[Side, ...]:
    settings, sides = scene.mipscope, sides_of(scene)
    compares = settings.overlay == "compression" or (settings.use_split and settings.split_with == "source")
    preview = "exported" if settings.preview == "source" and compares else settings.preview
    if preview == "source":
        return sides
    export, sources = (
        record_from(settings.export, ExportSettings),
        material_sources(snapshot.materials, scene_rules(scene)),
    )
    if preview == "recommended":
        swaps, title = stand_ins(Latest.audit.orders_for(sources) if Latest.audit else ()), "Recommended"
    else:
        swaps = stand_ins(Order(source, export) for source in sources)
        title = "As exported" if export.format == AUTO else FORMATS[export.format].label
    if settings.use_split and settings.split_with == "source":
        return replace(sides[0], stand_ins=swaps, title=title), sides[1]
    return tuple(replace(side, stand_ins=swaps) for side in sides)
