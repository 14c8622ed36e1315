"""An audit's results: for each texture a verdict, the advice, and its faults."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from PIL import Image

from ..base.arrays import Array
from ..export.recipe import export_size
from ..export.settings import AUTO, ExportSettings
from ..export.source import Source
from ..present.cards import level_image
from ..render.bleed import Bleed, find_bleed
from ..render.islands import FREE, find_islands
from ..render.screens import fitted
from ..texture.sampling.settings import Sampler
from .case import Case, ViewId
from .decide import bytes_of, present_choice
from .faults import Fault, coarsest_read, faults_of
from .reads import GRID, NEVER
from .settings import AuditSettings

REPORT_VERSION = 1
THUMBNAIL_SIDE = 128
MIXED_SPREAD = 4  # between the densities of a texture's sparsest and densest tenth


@dataclass(frozen=True, eq=False)
class Finding:
    case: Case
    verdict: str
    words: str
    faults: list[Fault]
    seen_share: float | None
    bleed: Bleed | None
    thumbnail: Image.Image | None

    @property
    def advice(self) -> Source:
        ladder = self.case.ladder
        return (
            self.case.source.advised(ladder[0].format.name, self.case.size_at(ladder[0].dropped))
            if ladder
            else self.case.source
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.case.texture.width, self.case.texture.height

    @property
    def advised_size(self) -> tuple[int, int]:
        advice = self.advice
        return export_size(advice, self.case.export) if self.case.ladder else self.size

    @property
    def bytes_now(self) -> int:
        return bytes_of(self.case, present_choice(self.case)) if self.case.ladder else 0

    @property
    def advised_bytes(self) -> int:
        return bytes_of(self.case, self.case.ladder[0]) if self.case.ladder else 0

    @property
    def view(self) -> ViewId | None:
        return self.case.evidence and self.case.evidence.view

    @property
    def advice_words(self) -> str:
        if not self.case.ladder:
            return "Restore the file"
        (width, height), choice = self.advised_size, self.case.ladder[0]
        reason = ", to fit the budget" if self.case.is_squeezed else ""
        if choice.dropped and not reason and (self.case.closest_lod or 0) + 0.5 < choice.dropped:
            reason = " (little fine detail)"
        verb = "Shrink to" if choice.dropped else "Keep" if (width, height) == self.size else "Resize to"
        return f"{verb} {width}×{height}, {choice.format.label}{reason}"

    def as_json(self) -> dict[str, Any]:
        case, texture, view, usage = self.case, self.case.texture, self.view, self.case.source.usage
        read = case.reads.levels[: texture.level_count] / max(case.reads.levels.sum(), 1)
        return {
            "name": texture.name,
            "file": texture.file or None,
            "tile": texture.tile or None,
            "size": list(self.size),
            "recommended_size": list(self.advised_size),
            "format": present_choice(case).format.name if case.ladder else None,
            "recommended_format": case.ladder[0].format.name if case.ladder else None,
            "bytes": self.bytes_now,
            "recommended_bytes": self.advised_bytes,
            "verdict": self.verdict,
            "verdict_text": self.words,
            "advice": self.advice_words,
            "role": case.recipe and case.recipe.meaning.role,
            "slots": sorted(usage.all_slots),
            "locked": case.source.is_kept,
            "users": [dict(zip(("scene", "object", "material"), user, strict=True)) for user in case.users],
            "views": case.view_count,
            "deciding_view": view and {"scene": view.scene, "camera": view.camera.name, "frame": view.frame},
            "lod": case.closest_lod,
            "levels_read": np.round(read, 5).tolist(),
            "texels_per_meter": case.density_at(50),
            "seen_share": self.seen_share,
            "errors": {name: value / 255 for name, value in case.errors.items()},
            "faults": [{"kind": fault.kind, "message": fault.message, **fault.figures} for fault in self.faults],
        }


def _verdict(case: Case, has_views: bool) -> tuple[str, str]:
    lod, sparse, dense = case.closest_lod, case.density_at(10), case.density_at(90)
    if case.fault or case.obstacles:
        return "not-measurable", "Not measurable"
    if not case.view_count:
        return ("never-seen", "Never seen") if has_views else ("no-view", "Not judged")
    if lod is None or case.source.usage.closest:
        return "right", "Palette or pixel art"
    if lod >= 0.95:
        return "too-large", f"{2 ** int(lod + 0.05)}× too large"
    if sparse and dense and dense >= MIXED_SPREAD * sparse:
        return "mixed", "Mixed: fix the UVs"
    return ("too-small", "Too small") if lod < -1 and not case.dropped else ("right", "Right")


def _seen_share(case: Case, labels: Array) -> float | None:
    rows, columns = (np.arange(GRID * 2) * side // (GRID * 2) for side in labels.shape)
    used = labels[rows][:, columns] != FREE if case.layouts else np.ones((GRID * 2, GRID * 2), bool)
    seen = (case.reads.finest != NEVER).repeat(2, axis=0).repeat(2, axis=1)
    return float(seen[used].mean()) if used.any() else None


def conclude(case: Case, has_views: bool) -> Finding:
    verdict, words = _verdict(case, has_views)
    if case.fault:
        return Finding(case, verdict, words, faults_of(case, verdict, None, 0), None, None, None)
    texture, coarsest = case.texture, coarsest_read(case, has_views)
    islands = find_islands(case.layouts, (texture.width, texture.height))
    is_filtered = not case.source.usage.closest and bool(case.view_count or not has_views)
    bleed = find_bleed(islands, texture, coarsest) if is_filtered else None
    thumbnail = level_image(texture.chain(), 0, fitted(texture.width, texture.height, THUMBNAIL_SIDE), texture.is_color)
    share = _seen_share(case, islands.labels) if has_views else None
    return Finding(case, verdict, words, faults_of(case, verdict, bleed, coarsest), share, bleed, thumbnail)


@dataclass(frozen=True, eq=False)
class Audit:
    findings: list[Finding]  # the largest saving first
    settings: AuditSettings
    export: ExportSettings
    sampler: Sampler
    scenes: list[str]
    size: tuple[int, int]
    view_count: int
    notes: list[str]

    def advice_for(self, sources: Iterable[Source]) -> list[Source]:
        """The advice for images as they are now: a new lock holds, and an image that changed keeps its size."""
        advice = {finding.case.texture: finding.advice for finding in self.findings}
        advised = []
        for source in sources:
            known = advice.get(source.texture)
            if known and not source.choices.lock:
                format = known.choices.format if source.choices.format == AUTO else source.choices.format
                source = source.advised(format, known.size)
            advised.append(source)
        return advised

    @property
    def bytes_now(self) -> int:
        return sum(finding.bytes_now for finding in self.findings)

    @property
    def advised_bytes(self) -> int:
        return sum(finding.advised_bytes for finding in self.findings)

    @property
    def is_over_budget(self) -> bool:
        return 0 < self.settings.budget_mb * 1e6 < self.bytes_now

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
            "over_budget": self.is_over_budget,
            "notes": self.notes,
            "textures": [finding.as_json() for finding in self.findings],
        }
