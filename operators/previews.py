"""Which textures the viewport and renders sample: the sources, or what will ship in their place."""

from dataclasses import replace
from typing import Any

from ..core.export.preview import previews_of
from ..core.export.settings import AUTO, ExportSettings
from ..core.present.catalog import COMPARISONS
from ..core.render.settings import Side
from ..core.scene.snapshot import Snapshot
from ..core.texture.formats import FORMATS
from .latest_audit import Latest
from .scene.sources import SourceFinder, scene_rules
from .settings import record_from, sides_of


def previewed_sides(scene: Any, snapshot: Snapshot, finder: SourceFinder | None = None) -> tuple[Side, ...]:
    settings, sides = scene.mipscope, sides_of(scene)
    compares = settings.overlay in COMPARISONS or (settings.use_split and settings.split_with == "source")
    preview = "exported" if settings.preview == "source" and compares else settings.preview
    if preview == "source":
        return sides
    sources = (finder or SourceFinder()).of_materials(snapshot.materials, scene_rules(scene))
    if preview == "exported":
        export = record_from(settings.export, ExportSettings)
        swaps = previews_of(sources, export)
        title = "As exported" if export.format == AUTO else FORMATS[export.format].label
    elif Latest.audit is not None:
        swaps = previews_of(Latest.audit.advice_for(sources), Latest.audit.export)
        title = "Recommended (out of date)" if Latest.warning(scene) else "Recommended"
    else:
        swaps, title = (), "No audit yet"
    if settings.use_split and settings.split_with == "source":
        return replace(sides[0], previews=swaps, title=title), sides[1]
    return tuple(replace(side, previews=swaps) for side in sides)
