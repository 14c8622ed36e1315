"""What a texture takes now: by the engine's own settings where they lie beside it, and otherwise by assumption."""

from pathlib import Path
from typing import NamedTuple

from ..export.godot_import import held_by_godot, read_import
from ..export.recipe import Recipe
from ..texture.formats import Format
from ..texture.mips.sizes import Size


class Baseline(NamedTuple):
    format: Format
    size: Size
    has_mips: bool
    is_assumed: bool = False

    @property
    def nbytes(self) -> int:
        return self.format.chain_bytes(*self.size, self.has_mips)


def baseline_of(recipe: Recipe) -> Baseline:
    texture, meaning = recipe.source.texture, recipe.meaning
    settings = read_import(Path(texture.file)) if texture.file else None
    if settings is None:
        return Baseline(recipe.format, recipe.size, recipe.has_mips, is_assumed=True)
    held = held_by_godot(
        settings,
        (texture.width, texture.height),
        mobile=recipe.settings.preset == "mobile",
        has_alpha=meaning.has_alpha,
        is_normal=meaning.role == "normal",
        is_hdr=meaning.role == "hdr",
        is_gray_file=texture.chain().channels == 1,
    )
    return Baseline(*held)
