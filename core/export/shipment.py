"""One image on its way to a file: planned and filtered, ready to be encoded."""

from dataclasses import dataclass, replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.tasks import Job
from ..texture.codecs.encode import LevelEncoder, encode_levels
from ..texture.formats import Format
from ..texture.mips.chain import MipChain
from ..texture.stored import Stored
from .levels import build_levels, for_encoder, is_plain_chain
from .recipe import Recipe, make_recipe, remarks
from .settings import ExportSettings
from .source import Source


@dataclass(frozen=True)
class Order:
    """Everything that decides an exported file."""

    source: Source
    settings: ExportSettings
    dropped: int = 0  # levels, at least

    def choosing(self, format: str, dropped: int) -> "Order":
        return Order(
            replace(self.source, choices=replace(self.source.choices, format=format, shipped="")),
            self.settings,
            dropped,
        )


@dataclass(frozen=True, eq=False)
class Shipment:
    order: Order
    recipe: Recipe
    levels: list[Array]  # as `build_levels` gives them
    notes: list[str]

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self.levels)

    def in_format(self, format: Format) -> "Shipment":
        return replace(self, recipe=replace(self.recipe, format=format))

    def encoder(self, level: int) -> LevelEncoder:
        recipe = self.recipe
        return LevelEncoder(
            for_encoder(self.levels[level], recipe), recipe.format, recipe.stores_srgb, self.order.settings.quality
        )

    def encoders(self) -> list[LevelEncoder]:
        return [self.encoder(level) for level in range(len(self.levels))]

    def stored(self, blocks: list[Array]) -> Stored:
        return Stored(self.recipe.format, self.recipe.stores_srgb, *self.recipe.size, tuple(blocks))

    def encode(self) -> Job[Stored]:
        return self.stored((yield from encode_levels(self.encoders(), f"Encoding {self.order.source.texture.title}")))


def prepare(order: Order, chain: MipChain | None = None) -> Shipment:
    """Read and filter, or start from the source's own chain. Raises InputError for an image that cannot be read."""
    source, settings, texture = order.source, order.settings, order.source.texture
    if texture.fault:
        raise InputError(texture.fault)
    pixels = chain.levels[0] if chain else texture.read()
    if pixels.shape[1::-1] != (texture.width, texture.height):
        raise InputError(f'"{texture.file}" changed while it was in use. Start again')
    recipe = make_recipe(source, settings, pixels, order.dropped)
    levels = list(chain.levels) if chain and is_plain_chain(recipe, chain) else build_levels(pixels, recipe)
    return Shipment(order, recipe, levels, remarks(source, recipe, pixels, settings))
