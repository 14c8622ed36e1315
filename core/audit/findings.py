"""An audit's results: for each texture one message and its faults, and for the whole the look and the bytes."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.words import byte_count, counted
from ..export.recipe import Recipe
from ..export.settings import AUTO, ExportSettings
from ..export.source import Source
from ..scene.texture import Texture
from ..texture.mips.sizes import Size
from ..texture.sampling.settings import Sampler
from .baseline import Baseline
from .case import Case
from .faults import Fault, enlargement
from .losses import Losses, Pictures, Place
from .measure import TextureStats
from .settings import MATERIAL_GUARD, TILE_GUARD, AuditSettings
from .subject import View

REPORT_VERSION = 1
TRIFLE = 0.005  # of a texture's bytes
KEPT_SIZES = {"never-seen": "no view shows it", "not-measurable": "it cannot be measured"}


@dataclass(frozen=True, eq=False)
class Finding:
    case: Case
    verdict: str
    words: str
    faults: list[Fault]
    now: Baseline | None = None  # this and the rest are missing if its file is
    advised: Recipe | None = None
    stats: TextureStats | None = None  # missing too if no view shows it
    errors: Mapping[str, float] = field(default_factory=dict)  # in 1/255
    thumbnail: Array | None = None  # one of its levels, as stored

    @property
    def texture(self) -> Texture:
        return self.case.texture

    @property
    def advice(self) -> Source:
        return self.advised.source if self.advised else self.case.source

    @property
    def size(self) -> Size:
        return self.texture.width, self.texture.height

    @property
    def advised_size(self) -> Size:
        return self.advised.size if self.advised else self.size

    @property
    def bytes_now(self) -> int:
        return self.now.nbytes if self.now else 0

    @cached_property
    def advised_bytes(self) -> int:
        return self.advised.nbytes if self.advised else 0

    @property
    def saved_bytes(self) -> int:
        """Below 0 if the advice takes more, and 0 if the difference is not worth a word."""
        saved = self.bytes_now - self.advised_bytes
        return saved if abs(saved) > TRIFLE * self.bytes_now else 0

    @property
    def view(self) -> View | None:
        return self.stats.view if self.stats else None

    @property
    def message(self) -> str:
        """What to do, and what that saves."""
        now, advised = self.now, self.advised
        if now is None or advised is None:
            return "Restore the file"
        saved, size, label = self.saved_bytes, "{}×{}".format(*advised.size), advised.format.label
        if advised.size != now.size:
            is_smaller = advised.size[0] * advised.size[1] < now.size[0] * now.size[1]
            action = f"{'Shrink' if is_smaller else 'Resize'} to {size} in {label}"
        elif (advised.format, advised.has_mips) != (now.format, now.has_mips):
            action = f"Store as {label}" + (" with mips" if advised.has_mips and not now.has_mips else "")
        else:
            action = f"Keep {size} in {label}"
        if saved:
            action += f", which saves {byte_count(saved)}" if saved > 0 else f", which takes {byte_count(-saved)} more"
        if self.verdict == "too-small" and self.stats:
            cure = enlargement(self.case.source, self.stats.lod)
            return f"{cure}. Until then, {action[0].lower()}{action[1:]}" if saved else cure
        if self.verdict == "mixed":
            return f"Even out its texel density. Until then, {action[0].lower()}{action[1:]}"
        return f"{action}: {KEPT_SIZES[self.verdict]}" if self.verdict in KEPT_SIZES and not saved else action

    def as_json(self) -> dict[str, Any]:
        case, texture, view, stats = self.case, self.texture, self.view, self.stats
        levels = stats.reads.levels / stats.reads.levels.sum() if stats else np.zeros(texture.level_count)
        return {
            "name": texture.name,
            "file": texture.file or None,
            "tile": texture.tile or None,
            "size": list(self.size),
            "recommended_size": list(self.advised_size),
            "format": self.now and self.now.format.name,
            "format_assumed": self.now and self.now.is_assumed,
            "recommended_format": self.advised and self.advised.format.name,
            "bytes": self.bytes_now,
            "recommended_bytes": self.advised_bytes,
            "verdict": self.verdict,
            "verdict_text": self.words,
            "advice": self.message,
            "role": case.recipe and case.recipe.meaning.role,
            "slots": sorted(case.source.usage.all_slots),
            "locked": case.source.is_kept,
            "users": [dict(zip(("scene", "object", "material"), user, strict=True)) for user in case.users],
            "views": stats.view_count if stats else 0,
            "deciding_view": view and _view_as_json(view),
            "lod": stats.lod if stats and stats.lod < np.inf else None,
            "levels_read": np.round(levels[: texture.level_count], 5).tolist(),
            "texels_per_meter": stats and stats.density_at(50),
            "seen_share": self.case.seen_share,
            "errors": {name: value / 255 for name, value in self.errors.items()},
            "faults": [{"kind": fault.kind, "message": fault.message, **fault.figures} for fault in self.faults],
        }


def _view_as_json(view: View) -> dict[str, Any]:
    return {"scene": view.scene, "camera": view.camera.name, "frame": view.frame}


@dataclass(frozen=True, eq=False)
class Audit:
    findings: list[Finding]  # the largest saving first
    settings: AuditSettings
    export: ExportSettings
    sampler: Sampler
    scenes: list[str]
    size: Size
    view_count: int
    notes: list[str]
    losses: Losses  # of the advice, in every view
    curve: list[tuple[int, float]]  # foretold FLIP by bytes

    def advice_for(self, sources: Iterable[Source]) -> list[Source]:
        """The advice for images as they are now: a new lock holds, and an image that changed keeps its size."""
        advice = {finding.texture: finding.advice for finding in self.findings}
        advised = []
        for source in sources:
            known = advice.get(source.texture)
            if known and not source.choices.lock:
                format = known.choices.format if source.choices.format == AUTO else source.choices.format
                source = source.advised_like(known, format)
            advised.append(source)
        return advised

    @cached_property
    def bytes_now(self) -> int:
        return sum(finding.bytes_now for finding in self.findings)

    @cached_property
    def advised_bytes(self) -> int:
        return sum(finding.advised_bytes for finding in self.findings)

    @property
    def is_over_budget_now(self) -> bool:
        return 0 < self.settings.budget_mb * 1e6 < self.bytes_now

    @cached_property
    def passes(self) -> bool:
        """The advice is within every limit."""
        return not any(fault.kind == "over-limit" for finding in self.findings for fault in finding.faults)

    @cached_property
    def by_material(self) -> dict[str, list[Finding]]:
        """By name, the largest saving first. Images that no material uses come under an empty name."""
        groups: dict[str, list[Finding]] = {}
        for finding in self.findings:
            for name in dict.fromkeys(material for *_, material in finding.case.users) or [""]:
                groups.setdefault(name, []).append(finding)
        return dict(
            sorted(groups.items(), key=lambda group: sum(each.advised_bytes - each.bytes_now for each in group[1]))
        )

    def worst_place(self, finding: Finding) -> Pictures | Place | None:
        """The texture's own. If it is over a limit, or does not change, where its materials change most."""
        place = self.losses.places.get(finding.texture)
        if place and not any(fault.kind == "over-limit" for fault in finding.faults):
            return place
        crops = (crop for material, crop in self.losses.crops.items() if finding.texture in material.textures)
        return max(crops, key=lambda crop: crop.rank, default=None)

    @property
    def saving_words(self) -> str:
        change = self.advised_bytes / self.bytes_now - 1 if self.bytes_now else 0
        share = f" ({abs(change):.0%} {'less' if change < 0 else 'more'})" if change else ""
        return f"{byte_count(self.bytes_now)} → {byte_count(self.advised_bytes)}{share}"

    @property
    def baseline_words(self) -> str:
        """Say what "now" rests on."""
        baselines = [finding.now for finding in self.findings if finding.now]
        labels = sorted({each.format.label for each in baselines if each.is_assumed})
        assumed = f"assumes the present size with mips, in {', '.join(labels) or 'the usual format'}"
        read_count = sum(not each.is_assumed for each in baselines)
        if not read_count:
            return f'"Now" {assumed}'
        read = f'"Now" is what Godot\'s .import files say for {counted(read_count, "texture")}'
        return f"{read}, and for the others {assumed}" if labels else read

    def _looks_wrong_somewhere(self) -> bool:
        losses = self.losses.worst_of_materials().values()
        guarded = (max(loss.guarded_mean / MATERIAL_GUARD, loss.worst_tile / TILE_GUARD) for loss in losses)
        return max([self.losses.flip or 0, *guarded]) > self.settings.max_flip

    @property
    def look_words(self) -> str:
        if self.losses.flip is None:
            return "No view shows a texture, so the look is not judged"
        limit = f", limit {self.settings.max_flip:g}" if self.settings.limits_look else ""
        figures = f"FLIP {self.losses.flip:.3f}{limit}"
        if self.passes:
            return f"Pass: {figures}"
        if not (self.settings.limits_look and self._looks_wrong_somewhere()):
            return f"Fail: some maps are over their limits; {figures}"
        if self.losses.flip > self.settings.max_flip:
            return f"Fail: {figures}"
        return f"Fail in places, though not on average: {figures}"

    def _look_as_json(self) -> dict[str, Any]:
        limit = self.settings.max_flip if self.settings.limits_look else None
        materials = sorted(self.losses.worst_of_materials().items(), key=lambda each: each[0].name)
        return {
            "flip": self.losses.flip,
            "limit": limit,
            "passes": self.passes,
            "view": self.losses.worst and _view_as_json(self.losses.worst.view),
            "material_limit": limit and limit * MATERIAL_GUARD,
            "tile_limit": limit and limit * TILE_GUARD,
            "materials": [
                {"name": material.name, "flip": loss.guarded_mean, "worst_tile": loss.worst_tile}
                for material, loss in materials
            ],
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "version": REPORT_VERSION,
            "scenes": self.scenes,
            "settings": asdict(self.settings),
            "sampler": self.sampler.as_json(),
            "size": list(self.size),
            "views": self.view_count,
            "bytes": self.bytes_now,
            "recommended_bytes": self.advised_bytes,
            "over_budget": self.is_over_budget_now,
            "look": self._look_as_json(),
            "notes": self.notes,
            "textures": [finding.as_json() for finding in self.findings],
        }
