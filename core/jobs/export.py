"""Exports a batch of images. One that fails is reported, and the rest go on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError, explain
from ..base.output import check_folder, write_bytes
from ..base.tasks import Job, fan_out, nth, portion
from ..export.engine_tables import write_engine_table
from ..export.levels import converted
from ..export.manifest import Entry, Manifest
from ..export.settings import ExportSettings
from ..export.shipment import Order, Shipment, prepare
from ..texture.codecs.encode import encode_levels
from ..texture.containers.dds import dds_pieces
from ..texture.containers.ktx2 import ktx2_pieces
from ..texture.image_files import write_exr, write_png
from ..texture.mips.transfer import as_rgba
from ..texture.mips.transparency import weighted

Result = TypeVar("Result")
GROUP_TEXELS = 1 << 25  # images are read side by side, up to this many texels at once


@dataclass
class Exported:
    written: list[Entry] = field(default_factory=list)
    unchanged: list[Entry] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by source

    @property
    def notes(self) -> list[str]:
        remarks = [f'"{entry["name"]}": {note}' for entry in self.written for note in entry["notes"]]
        return remarks + [why if name in why else f'"{name}": {why}' for name, why in self.failures.items()]

    def summary(self, folder: Path) -> str:
        size = sum(entry["bytes"] for entry in self.written + self.unchanged) / 1e6
        counts = {"unchanged": len(self.unchanged), "failed": len(self.failures)}
        others = "".join(f", {count} {word}" for word, count in counts.items() if count)
        images = f"{len(self.written)} image{'s' * (len(self.written) != 1)}"
        return f"Exported {images} to {folder}{others}; {size:.1f} MB on the GPU"


def _groups(orders: Sequence[tuple[Order, str]]) -> list[list[tuple[Order, str]]]:
    groups: list[list[tuple[Order, str]]] = []
    held = GROUP_TEXELS
    for order, stem in orders:
        texels = order.source.texture.width * order.source.texture.height + 1
        held += texels
        if held > GROUP_TEXELS:
            groups.append([])
            held = texels
        groups[-1].append((order, stem))
    return groups


class _Exporter:
    def __init__(self, manifest: Manifest, settings: ExportSettings) -> None:
        self.manifest, self.settings, self.result = manifest, settings, Exported()
        self.recorded: list[tuple[Order, Entry]] = []  # written, and not yet in the manifest

    def attempt(self, order: Order, work: Callable[[], Result]) -> Result | None:
        try:
            return work()
        except (InputError, OSError, MemoryError) as error:
            self.result.failures[order.source.texture.file or order.source.texture.title] = explain(error)
            return None

    def ready(self, order: Order) -> tuple[Shipment, str]:
        shipment = prepare(order)
        return shipment, self.settings.container_for(shipment.recipe.format.name)

    def export(self, group: list[tuple[Order, str]]) -> Job[None]:
        reading = fan_out("Reading images", lambda each: self.attempt(each[0], partial(self.ready, each[0])), group)
        prepared = yield from portion(reading, 0, 0.3)
        ready = [(*each, stem) for each, (_, stem) in zip(prepared, group, strict=True) if each]
        encoders = [shipment.encoders() if container in ("dds", "ktx2") else [] for shipment, container, _ in ready]
        blocks = iter(
            (yield from portion(encode_levels([one for each in encoders for one in each], "Encoding"), 0.3, 0.95))
        )
        jobs = [
            (each[0].order, partial(self.write, *each, [next(blocks) for _ in own]))
            for each, own in zip(ready, encoders, strict=True)
        ]
        entries = yield from portion(fan_out("Writing", lambda job: self.attempt(*job), jobs), 0.95, 1)
        self.result.written += filter(None, entries)

    def write(self, shipment: Shipment, container: str, stem: str, blocks: list[Array]) -> Entry:
        settings, recipe, texture = self.settings, shipment.recipe, shipment.order.source.texture
        if blocks:
            stored, names = shipment.stored(blocks), [f"{stem}.{container}"]
            pieces = (
                dds_pieces(stored, settings.legacy_dds) if container == "dds" else ktx2_pieces(stored, settings.zstd)
            )
            write_bytes(self.manifest.path_for(names[0]), pieces)
        else:
            names = self.write_pictures(shipment, stem)
        entry = {
            "source": texture.file or None,
            "name": texture.title,
            "stem": stem,
            "files": names,
            "role": recipe.role,
            "format": recipe.format.name,
            "srgb": recipe.stores_srgb,
            "size": list(recipe.size),
            "has_mips": recipe.has_mips,
            "bytes": recipe.format.chain_bytes(*recipe.size, recipe.has_mips),
            "cutoff": recipe.cutoff if recipe.role == "cutout" else None,
            "green_flipped": recipe.flips_green,
            "notes": shipment.notes,
        }
        self.recorded.append((shipment.order, entry))
        return entry

    def write_pictures(self, shipment: Shipment, stem: str) -> list[str]:
        """One file a level, or only the first for an engine that makes its own."""
        recipe, is_source = shipment.recipe, bool(self.settings.target.engine)
        levels, suffix = shipment.levels[: 1 if is_source else None], "exr" if recipe.format.is_float else "png"
        names = [f"{stem}.{suffix}" if is_source else f"{stem}.mip{index}.{suffix}" for index in range(len(levels))]
        for path, level in zip([self.manifest.path_for(name) for name in names], levels, strict=True):
            depth = np.uint16 if is_source and level.dtype == np.uint16 else np.uint8
            pixels = converted(level, recipe.srgb, np.float32 if suffix == "exr" else depth, recipe.stores_srgb)[::-1]
            pixels = (
                pixels[..., :1] if recipe.format.name == "r8" else as_rgba(pixels) if pixels.shape[2] == 2 else pixels
            )
            if suffix == "exr" and recipe.role in ("cutout", "blend", "hdr") and pixels.shape[2] == 4:
                pixels = weighted(pixels.copy())  # EXR color is premultiplied
            (write_exr if suffix == "exr" else write_png)(path, pixels)
        return names


def export(orders: Sequence[Order], folder: Path, protected: Iterable[str] = ()) -> Job[Exported]:
    """Skips what is already there from the same source and settings. `protected` lists further source images."""
    if not orders:
        raise InputError("There are no images to export. Choose an image, or objects whose materials have some")
    settings = orders[0].settings
    settings.check()
    check_folder(folder)
    manifest = Manifest(folder, orders, protected)
    exporter, due = _Exporter(manifest, settings), []
    for order in orders:
        stem = manifest.stem_for(order)
        if entry := manifest.unchanged(order):
            exporter.result.unchanged.append(entry)
        else:
            due.append((order, stem))
    groups = _groups(due)
    for index, group in enumerate(groups):
        try:
            yield from nth(exporter.export(group), index, len(groups))
        finally:  # also when the job is stopped, so that the manifest knows the files that exist
            while exporter.recorded:
                manifest.record(*exporter.recorded.pop())
            manifest.save(dict(sorted(exporter.result.failures.items())))
    if settings.target.engine:
        write_engine_table(
            folder,
            settings.target.engine,
            [entry for entry in manifest.outputs if entry["files"][0].endswith((".png", ".exr"))],
        )
    return exporter.result
