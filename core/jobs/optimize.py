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
from ..scene.texture import Texture
from ..texture.mips.sizes import Size
from ..texture.wear import Wear
from .audit import audit

ENTRY_BYTES = 250  # of JSON that a new image may add, at most
SLIDES = "an animation moves it over its faces"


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
    if asset.reads_mips[index] == {False}:
        source = replace(source, choices=replace(source.choices, no_mips=True))
    if index in asset.read_anywhere or source.used is None:
        return replace(source, used=None)
    return replace(source, wear=wear) if all(asset.reads_mips[index]) else source


def _in_file(subject: Subject, asset: Asset, wears: Mapping[Texture, Wear]) -> _InFile:
    inventory = subject.inventory
    sources = [_as_in_file(each, asset, wears.get(each.texture)) for each in inventory.sources]
    sliding = [(each.texture, SLIDES) for each in sources if asset.index_of(each.texture.file) in asset.sliding]
    return _InFile(subject, inventory._replace(sources=sources, obstacles=inventory.obstacles + sliding))


def _texture_budget(asset: Asset, subjects: Sequence[Subject], download_mb: float, out: Path) -> float:
    """The megabytes of a whole file's that are left for the images that we make."""
    sources = (source for each in subjects for source in each.inventory.sources)
    made = asset.ours & {asset.index_of(it.texture.file) for it in sources if not (it.is_kept or it.texture.fault)}
    fixed = asset.bytes_without(made, out) + ENTRY_BYTES * len(made)
    if download_mb * 1e6 <= fixed:
        raise InputError(
            f"Without the textures that may shrink, the file takes {byte_count(fixed)}. Allow a larger download"
        )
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
    wears: Mapping[Texture, Wear] = {}
    if not asset.can_uncover_faces:
        wears = yield from portion(measure_wear(subjects, textures, shading), 0, 0.1)
    in_file = [_in_file(each, asset, wears) for each in subjects]
    if settings.download_mb:
        settings = replace(settings, download_mb=_texture_budget(asset, in_file, settings.download_mb, out))
    if export.textures == "webp":
        export = replace(export, format="rgba8")
    result = yield from portion(audit(in_file, settings, export, shading, size), 0.1, 0.97)
    findings = _findings_by_image(asset, result)
    images = yield from portion(_new_images(asset, findings, export.textures), 0.97, 1)
    return Optimized(asset, result, findings, images, asset.write(out, images))
