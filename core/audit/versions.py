"""The versions of a texture that an audit compares: at full size, and as it would ship."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.memo import forget, recall, remember
from ..base.tasks import parallel, spans
from ..export.recipe import export_size
from ..export.shipment import Order, Shipment, prepare
from ..texture.codecs.blocks import as_blocks, whole_blocks
from ..texture.codecs.decode import as_shaders_read, decode_blocks
from ..texture.formats import Format
from ..texture.mips.chain import MipChain
from ..texture.mips.transfer import as_rgba
from ..texture.sampling.texels import widen
from .reads import NEVER, blocks_read
from .sight import Version


class Choice(NamedTuple):
    dropped: int
    format: Format


def full_shipment(order: Order) -> Shipment:
    """Every level at the image's own size, whatever multiple the preset needs."""
    texture = order.source.texture
    plain = replace(
        order, settings=replace(order.settings, preset="any", container="auto", flip_green=False), dropped=0
    )
    shipment: Shipment = recall(("shipment", plain)) or prepare(plain, texture.chain())
    return shipment if _is_the_sources_chain(shipment) else remember(("shipment", plain), lambda: shipment)


def _is_the_sources_chain(shipment: Shipment) -> bool:
    return shipment.levels[-1] is shipment.order.source.texture.chain().levels[-1]


def _version(levels: list[Array], srgb: bool, first: int, size: tuple[int, int]) -> Version:
    """`levels` begin at `first`; the finer ones, which nothing reads, take no memory."""
    texels = widen(MipChain(tuple(np.require(level, requirements=["C", "W"]) for level in levels), srgb))
    starts = np.concatenate([np.zeros(first, np.int32), texels.starts])
    return Version(texels._replace(starts=starts, width=size[0], height=size[1]), first)


def full_version(order: Order, finest: int) -> Version:
    """The uncompressed full-size texture, from at least level `finest` on."""
    key = "full", order
    if (known := recall(key)) is not None and known.first > finest:
        forget(key)

    def make() -> Version:
        shipment = full_shipment(order)
        first = min(finest, len(shipment.levels) - 1)
        if not first and _is_the_sources_chain(shipment):
            return Version(order.source.texture.texels(), 0, is_borrowed=True)
        return _version(shipment.levels[first:], shipment.recipe.srgb, first, shipment.recipe.size)

    return remember(key, make)


def _compressed_level(shipment: Shipment, index: int, finest: Array, level: int) -> Array:
    """Encode and decode the blocks that may be read, and leave the others as they are."""
    encoder, format = shipment.encoder(index), shipment.recipe.format
    height, width = encoder.level.shape[:2]
    rgba = whole_blocks(as_rgba(encoder.level), format.block)
    rgba = rgba.copy() if np.may_share_memory(rgba, encoder.level) else rgba
    chosen = np.flatnonzero(blocks_read(finest, level, format.block_counts(width, height), min(width, height)))

    def fill(some: slice) -> None:
        decoded = decode_blocks(encoder.encode_chosen(rgba, chosen[some]), format, encoder.srgb, some.stop - some.start)
        places = np.divmod(chosen[some], rgba.shape[1] // format.block[0])
        as_blocks(rgba, format.block)[places] = as_blocks(decoded, format.block)[0]

    parallel(fill, spans(len(chosen), 4096))
    return as_shaders_read(rgba[:height, :width], format, shipment.recipe.role == "normal")[::-1]


def shipped_version(order: Order, choice: Choice, finest: Array) -> Version:
    """The texture as it would ship, exact wherever the grid `finest` says that it is read."""
    full, dropped = full_shipment(order), choice.dropped
    order = order.choosing(choice.format.name, dropped)
    size = export_size(order.source, order.settings, dropped)[0]
    if dropped < len(full.levels) and size == full.levels[dropped].shape[1::-1]:
        shipment = replace(full, recipe=replace(full.recipe, size=size), levels=full.levels[dropped:])
    else:  # resized to whole blocks, which shifts its levels a little
        shipment = prepare(
            replace(order, settings=replace(order.settings, flip_green=False)), order.source.texture.chain()
        )
        finest = np.maximum(finest, 1) - 1
    shipment = shipment.in_format(choice.format)
    first = min(max(int(finest.min()) - dropped, 0), len(shipment.levels) - 1)
    levels = [
        _compressed_level(shipment, index, finest, index + dropped if shipment.recipe.has_mips else NEVER - 1)
        for index in range(first, len(shipment.levels))
    ]
    return _version(levels, shipment.recipe.stores_srgb, first, size)
