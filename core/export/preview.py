"""Textures that let a scene be sampled as it will ship: really encoded, and decoded again."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..base.errors import InputError
from ..base.memo import recall, remember
from ..base.tasks import Job, Progress, drain
from ..scene.texture import Preview, Texture, file_key
from ..texture.codecs.decode import decode_chain, decode_level
from ..texture.containers.reading import read_container
from ..texture.encoded_chain import EncodedChain
from ..texture.mips.chain import MipChain
from ..texture.mips.sizes import level_count
from .encoding import as_read, encode, read_looks, recipe_for, uncompressed_chain
from .identity import digest
from .recipe import Recipe, export_size
from .settings import ExportSettings
from .source import Source


def encoded(source: Source, settings: ExportSettings) -> Job[EncodedChain]:
    key = "encoded", source, settings
    stored: EncodedChain | None = recall(key)
    if stored is None:
        yield Progress(f"Reading {source.texture.title}", 0.0)
        recipe = _recipe(source, settings)
        made = yield from encode(recipe, uncompressed_chain(recipe))
        stored = remember(key, lambda: made)
    return stored


def _recipe(source: Source, settings: ExportSettings) -> Recipe:
    return recipe_for(source, settings, read_looks(source, source.texture.chain()))


def _decoded(source: Source, settings: ExportSettings) -> MipChain:
    stored, recipe = drain(encoded(source, settings)), _recipe(source, settings)
    levels = [as_read(recipe, decode_level(stored, level)) for level in range(len(stored.levels))]
    return MipChain.from_levels(levels, recipe.stores_srgb)


def _read(path: Path) -> EncodedChain:
    return remember(file_key(path), lambda: read_container(path)) if path.is_file() else read_container(path)


def _from_file(path: Path) -> Job[EncodedChain]:
    yield Progress(f"Reading {path.name}", 0.0)
    return _read(path)


def _shipped_file(source: Source) -> Texture:
    texture, path = source.texture, Path(source.choices.shipped)
    try:
        stored = _read(path)
    except InputError as error:
        return replace(texture, key=str(path), fault=str(error))
    is_normal = source.usage.is_normal or source.choices.role == "normal"
    preview = Preview(
        texture,
        len(stored.levels),
        partial(_from_file, path),
        lambda: decode_chain(_read(path), is_normal, texture.srgb),
    )
    key = f"{texture.key}|{file_key(path)}"
    return replace(texture, key=key, width=stored.width, height=stored.height, preview=preview)


def preview_of(source: Source, settings: ExportSettings) -> Texture:
    """The image's shipped file if it has one, or else what exporting it would give."""
    if source.choices.shipped:
        return _shipped_file(source)
    texture, (width, height) = source.texture, export_size(source, settings)
    count = 1 if source.choices.no_mips else level_count(width, height)
    preview = Preview(texture, count, partial(encoded, source, settings), partial(_decoded, source, settings))
    key = f"{texture.key}|{digest((source.facts, source.bumps, settings))}"
    return replace(texture, key=key, width=width, height=height, preview=preview)


def previews_of(sources: Iterable[Source], settings: ExportSettings) -> tuple[tuple[Texture, Texture], ...]:
    """Pair each source's texture with its preview."""
    return tuple((source.texture, preview_of(source, settings)) for source in sources if not source.texture.fault)
