"""What `optimize` did, in words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..audit.findings import Audit, Finding
from ..base.words import byte_count, counted
from ..export.gltf.asset import Asset
from ..export.gltf.document import IMAGE_KINDS, ImageFile
from ..export.gltf.weight import Weight
from .columns import columns

PRINTED_IMAGES = 20


class Optimized(NamedTuple):
    asset: Asset
    audit: Audit
    findings: Mapping[int, Finding]  # by image
    images: Mapping[int, ImageFile]  # those that were replaced
    weight: Weight

    def _row(self, index: int) -> tuple[str, ...]:
        finding, old, new = self.findings[index], self.asset.document.images[index], self.images[index]
        assert finding.advised is not None
        format = finding.advised.format
        label = format.label if format.family == "basis" else "WebP" if IMAGE_KINDS[new.mime_type][1] else "PNG"
        sizes = "{}×{}".format(*finding.size), "{}×{} {}".format(*finding.advised_size, label)
        return self.asset.document.image_name(index), *sizes, byte_count(len(old.data)), byte_count(len(new.data))

    def image_lines(self) -> list[str]:
        largest = sorted(self.images, key=lambda index: -len(self.images[index].data))[:PRINTED_IMAGES]
        if not largest:
            return []
        return columns(("Image", "Was", "Is", "Before", "After"), map(self._row, largest), words=3)

    def total_lines(self) -> list[str]:
        names, flip = ("Download", "  of it, textures", "GPU memory"), self.audit.losses.flip
        rows = [
            (name, *map(byte_count, both)) for name, *both in zip(names, self.asset.weight, self.weight, strict=True)
        ]
        if flip is not None:
            rows.append(("FLIP, worst view", "0", f"{flip:.3f}"))
        return columns(("", "Before", "After"), rows)

    @property
    def summary(self) -> str:
        before, after = self.asset.weight, self.weight
        download = f"Download {byte_count(before.download)} → {byte_count(after.download)}"
        return (
            f"{download}, GPU memory {byte_count(before.memory)} → {byte_count(after.memory)}. {self.audit.look_words}"
        )

    def _why_kept(self, index: int) -> str:
        finding = self.findings.get(index)
        if index in self.asset.foreign:
            return "something that Mipscope cannot follow may use it"
        if index in self.asset.turned:
            return "its EXIF tag turns it in some viewers and not in others. Save it without the tag"
        if finding is None:
            return "Blender shows it on no mesh"
        if finding.advised is None:
            return finding.case.fault
        if finding.advised.source.is_kept:
            return "it is locked" if finding.advised.source.choices.lock else "it is a palette or pixel art"
        if finding.advised.format.family == "plain" and self.audit.export.textures == "basis":
            return "no Basis codec keeps it within the limit. A higher limit would let it be compressed"
        return "it is as small already"

    def _why_large(self, index: int) -> str:
        finding = self.findings[index]
        if finding.case.obstacles:
            return finding.case.obstacles[0]
        if finding.stats is None:
            return "no view shows it"
        return "its sampler reads no mips" if self.asset.reads_mips[index] == {False} else ""

    def notes(self) -> list[str]:
        asset, name = self.asset, self.asset.document.image_name
        notes = [f'"{name(index)}" is one flat color, and became a factor' for index in sorted(asset.flat)]
        if asset.spare:
            notes.append(f"Left out {counted(len(asset.spare), 'duplicate image')}")
        kept = sorted((asset.ours | asset.foreign | asset.turned) - self.images.keys())
        notes += [f'"{name(index)}" stays as it is: {self._why_kept(index)}' for index in kept]
        notes += [f'"{name(index)}" keeps its size: {why}' for index in self.images if (why := self._why_large(index))]
        over_limit: dict[str, list[str]] = defaultdict(list)
        for finding in self.findings.values():
            for fault in finding.faults:
                if fault.kind == "over-limit" and not self.audit.settings.budget_bytes:
                    over_limit[fault.message].append(f'"{finding.texture.title}"')
        notes += [f"{', '.join(names)}: {message}" for message, names in over_limit.items()]
        return notes + self.audit.notes

    @property
    def has_damaged_images(self) -> bool:
        return any(finding.advised is None for finding in self.findings.values())
