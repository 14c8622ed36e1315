"""Exports a batch of images. One that fails is reported, and the rest go on."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..base.arrays import Array
from ..base.errors import InputError, explain
from ..base.output import check_folder
from ..base.tasks import Job, fan_out, nth, portion
from ..export.encoding import encoded_chain_of, level_encoders, levels_for, read_looks, recipe_for
from ..export.engine_tables import write_engine_table
from ..export.folder import OutputFolder, lock_folder
from ..export.identity import digest, fingerprint, identities, output_stems
from ..export.manifest import Entry
from ..export.recipe import Recipe, remarks
from ..export.result import Exported
from ..export.settings import ExportSettings
from ..export.source import Source
from ..export.writing import describe, write_container, write_pictures
from ..scene.texture import Texture
from ..texture.codecs.encode import LevelEncoder, encode_chains
from ..texture.mips.chain import MipChain

Result = TypeVar("Result")
GROUP_TEXELS = 1 << 25  # images are read side by side, up to this many texels at once


class _Filtered(NamedTuple):
    recipe: Recipe
    chain: MipChain
    encoders: list[LevelEncoder]  # none for PNG and EXR
    notes: list[str]


def _groups(sources: Sequence[Source]) -> list[list[Source]]:
    groups: list[list[Source]] = []
    held = GROUP_TEXELS
    for source in sources:
        texels = source.texture.width * source.texture.height + 1
        held += texels
        if held > GROUP_TEXELS:
            groups.append([])
            held = texels
        groups[-1].append(source)
    return groups


class _Exporter:
    def __init__(self, sources: Sequence[Source], settings: ExportSettings, folder: OutputFolder) -> None:
        self.sources, self.settings, self.folder, self.manifest = sources, settings, folder, folder.manifest
        self.identities = identities(sources)
        self.stems = output_stems(sources, self.identities, self.manifest.entries, settings.keep_folders)
        self.fingerprints: dict[Texture, str] = {}
        self.result = Exported(warnings=self.manifest.notes)

    def attempt(self, name: str, work: Callable[[], Result]) -> Result | None:
        try:
            return work()
        except (InputError, OSError, MemoryError) as error:
            self.result.failures[name] = explain(error)
            return None

    def attempt_on(self, work: Callable[[Source], Result], source: Source) -> Result | None:
        return self.attempt(source.texture.file or source.texture.title, partial(work, source))

    def unchanged_entry(self, source: Source) -> Entry | None:
        """The entry of an export that would come out the same, and is still on disk as it was written."""
        self.fingerprints[source.texture] = fingerprint(source, self.settings)
        entry = self.manifest.entries.get(self.identities[source.texture])
        is_current = entry is not None and entry.get("fingerprint") == self.fingerprints[source.texture]
        return entry if entry and is_current and all(map(self.manifest.is_ours, entry["files"])) else None

    def filter(self, source: Source) -> _Filtered:
        looks = read_looks(source)
        recipe = recipe_for(source, self.settings, looks)
        is_encoded = self.settings.container_for(recipe.format.name) in ("dds", "ktx2")
        chain = levels_for(recipe, looks.pixels)
        return _Filtered(recipe, chain, level_encoders(recipe, chain) if is_encoded else [], remarks(recipe, looks))

    def write(self, image: _Filtered, blocks: list[Array], source: Source) -> None:
        recipe, stem, identity = image.recipe, self.stems[source.texture], self.identities[source.texture]
        if blocks:
            names = write_container(self.folder, stem, recipe, encoded_chain_of(recipe, blocks))
        else:
            names = write_pictures(self.folder, stem, recipe, image.chain)
        marks = {
            "identity": identity,
            "content": digest(source.texture.key),
            "was_on_disk": os.path.exists(identity[0]),
            "fingerprint": self.fingerprints[source.texture],
        }
        self.result.written.append({"stem": stem, "files": names, **describe(recipe), "notes": image.notes, **marks})

    def export_group(self, group: list[Source]) -> Job[None]:
        found = yield from portion(fan_out("Reading images", partial(self.attempt_on, self.filter), group), 0, 0.3)
        images = [image for image in found if image]
        encoded = yield from portion(encode_chains([image.encoders for image in images], "Encoding"), 0.3, 0.95)
        writes = [
            (partial(self.write, image, blocks), image.recipe.source)
            for image, blocks in zip(images, encoded, strict=True)
        ]
        yield from portion(fan_out("Writing", lambda each: self.attempt_on(*each), writes), 0.95, 1)

    def write_table(self, engine: str) -> None:
        entries = [entry for entry in self.manifest.outputs if entry["files"][0].endswith((".png", ".exr"))]
        name, write = f"{engine}-import-settings.csv", partial(write_engine_table, engine=engine, entries=entries)
        if entries:
            self.attempt(name, partial(self.folder.write, name, write))

    def run(self) -> Job[Exported]:
        comparing = fan_out("Looking for changes", partial(self.attempt_on, self.unchanged_entry), self.sources)
        entries = yield from portion(comparing, 0, 0.02)
        self.result.unchanged = [entry for entry in entries if entry]
        changed = (source for source, entry in zip(self.sources, entries, strict=True) if not entry)
        groups = _groups([source for source in changed if source.texture in self.fingerprints])
        for index, group in enumerate(groups):
            try:
                yield from portion(nth(self.export_group(group), index, len(groups)), 0.02, 1)
            finally:  # also when the job is stopped, so that the manifest knows the files that exist
                self.result.written.sort(key=lambda entry: entry["stem"])
                self.manifest.record(self.result.written)
                self.manifest.save(self.result.failures)
        if self.settings.platform.table:
            self.write_table(self.settings.platform.table)
        self.manifest.save(self.result.failures)
        return self.result


def export(
    sources: Sequence[Source], settings: ExportSettings, folder: Path, protected: Iterable[str] = ()
) -> Job[Exported]:
    """Skips what is already there from the same source and settings. `protected` lists further source images."""
    if not sources:
        raise InputError("There are no images to export. Choose an image, or objects whose materials have some")
    settings.check()
    check_folder(folder)
    lock = yield from lock_folder(folder)
    try:
        originals = [*protected, *(source.texture.file for source in sources)]
        return (yield from _Exporter(sources, settings, OutputFolder(folder, originals, settings.overwrite)).run())
    finally:
        lock.release()
