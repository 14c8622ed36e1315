"""Audits a glTF file's textures, and writes the file again with each at its planned size, codec and rate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..audit.findings import Audit, Finding
from ..audit.settings import AuditSettings
from ..audit.subject import Inventory, Subject
from ..audit.wear import measure_wear
from ..base.errors import InputError
from ..base.tasks import Job, nth, portion
from ..base.words import byte_count
from ..export.gltf.asset import Asset
from ..export.gltf.document import KTX2, ImageFile
from ..export.gltf.images import making_image_file
from ..export.gltf.weight import memory_of
from ..export.settings import ExportSettings
from ..export.source import Source
from ..present.optimized import Optimized
from ..render.settings import Shading
from ..scene.snapshot import Shot
from ..texture.mips.sizes import Size
from ..texture.wear import Wear
from .audit import audit

ENTRY_BYTES = 250  # of JSON that a new image may add, at most


@dataclass(frozen=True)
class _InFile:
    """Blender's reading of the asset, with what only the file can tell of its images."""

    subject: Subject
    inventory: Inventory

    @property
    def view_count(self) -> int:
        return self.subject.view_count

    def shots(self, chosen: Sequence[int]) -> Iterator[Shot]:
        return self.subject.shots(chosen)


def _as_in_file(source: Source, asset: Asset, wear: Wear | None) -> Source:
    index = asset.index_of(source.texture.file)
    if index not in asset.ours:
        return replace(source, choices=replace(source.choices, lock=True, format="rgba8"))
    if index in asset.read_anywhere or source.used is None:
        return replace(source, used=None)
    return replace(source, wear=wear)


def _texture_budget(asset: Asset, download_mb: float, out: Path) -> float:
    """The megabytes of a whole file's that are left for the images that we make."""
    fixed = asset.bytes_without_images(out) + ENTRY_BYTES * len(asset.ours)
    if download_mb * 1e6 <= fixed:
        raise InputError(f"Without its textures the file takes {byte_count(fixed)}. Allow a larger download")
    return download_mb - fixed / 1e6


def _is_gain(old: ImageFile, new: ImageFile, textures: str) -> bool:
    if textures == "webp":
        return len(new.data) < len(old.data)
    return len(new.data) < len(old.data) or memory_of(new) < memory_of(old) or old.mime_type != KTX2 == new.mime_type


def _new_images(asset: Asset, findings: Mapping[int, Finding], textures: str) -> Job[dict[int, ImageFile]]:
    images = {}
    for number, (index, finding) in enumerate(findings.items()):
        recipe = finding.advised
        if recipe is None or (recipe.format.family == "plain" and recipe.source.is_kept):
            continue
        file = yield from nth(making_image_file(recipe), number, len(findings))
        if _is_gain(asset.document.images[index], file, textures):
            images[index] = file
    return images


def _findings_by_image(asset: Asset, result: Audit) -> dict[int, Finding]:
    indices = [asset.index_of(finding.texture.file) for finding in result.findings]
    pairs = zip(indices, result.findings, strict=True)
    return {index: finding for index, finding in pairs if index in asset.ours and indices.count(index) == 1}


def optimize(
    asset: Asset,
    subjects: Sequence[Subject],
    settings: AuditSettings,
    export: ExportSettings,
    shading: Shading,
    size: Size,
    out: Path,
) -> Job[Optimized]:
    """`subjects` are Blender's reading of the asset's copy. `settings.download_mb` is for the whole file."""
    textures = [source.texture for each in subjects for source in each.inventory.sources]
    wears = yield from portion(measure_wear(subjects, textures, shading), 0, 0.1)
    in_file = [
        _InFile(
            each,
            each.inventory._replace(
                sources=[_as_in_file(it, asset, wears.get(it.texture)) for it in each.inventory.sources]
            ),
        )
        for each in subjects
    ]
    if settings.download_mb:
        settings = replace(settings, download_mb=_texture_budget(asset, settings.download_mb, out))
    if export.textures == "webp":
        export = replace(export, format="rgba8")
    result = yield from portion(audit(in_file, settings, export, shading, size), 0.1, 0.97)
    findings = _findings_by_image(asset, result)
    images = yield from portion(_new_images(asset, findings, export.textures), 0.97, 1)
    return Optimized(asset, result, findings, images, asset.write(out, images))
