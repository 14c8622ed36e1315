"""What each format would cost and lose on one image."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, fan_out
from ..export.shipment import Order, Shipment, prepare
from ..texture.codecs.decode import decode_blocks
from ..texture.formats import FORMATS, Format
from ..texture.mips.transfer import full_scale

SAMPLE_TEXELS = 1 << 15


class Verdict(NamedTuple):
    format: Format
    bytes: int  # with mips
    psnr: float  # in dB, over the channels that the image needs; infinite if nothing is lost
    is_chosen: bool


def psnr(first: Array, second: Array) -> float:
    """Floats are compared after x / (1 + x), so that the brightest texels do not decide alone."""
    one, other = (
        each / (1 + np.abs(each)) if each.dtype.kind == "f" else each / full_scale(each.dtype)
        for each in (first, second)
    )
    error = float(np.mean((one - other) ** 2))
    return float(-10 * np.log10(error)) if error else np.inf


def _judge(shipment: Shipment, format: Format) -> Verdict:
    recipe, encoder = shipment.recipe, shipment.in_format(format).encoder(0)
    sample = encoder.sample(SAMPLE_TEXELS)
    decoded = decode_blocks(encoder.encode(sample), format, encoder.srgb, sample.shape[1] // format.block[0])
    channels = min(format.channels, _needed_channels(shipment) if format.channels < 3 else 3 + recipe.has_alpha)
    quality = psnr(sample[..., :channels], decoded[..., :channels])
    return Verdict(format, format.chain_bytes(*recipe.size, recipe.has_mips), quality, format == recipe.format)


def _needed_channels(shipment: Shipment) -> int:
    return 4 if shipment.recipe.has_alpha else {"gray": 1, "normal": 2}.get(shipment.recipe.content, 3)


def compare_formats(order: Order) -> Job[tuple[str, list[Verdict]]]:
    """Return the role, and the preset's formats that can hold the image: BC, then by size. PSNR is of a sample."""
    shipment = prepare(order)
    is_float = shipment.recipe.content in ("hdr", "float")
    loaded = {FORMATS[name] for names in order.settings.target.containers.values() for name in names}
    formats = {
        each
        for each in loaded
        if each.channels >= _needed_channels(shipment)
        and each.is_float == is_float
        and (each.name != "bc1a" or shipment.recipe.has_alpha)
    }
    ordered = sorted(
        formats | {shipment.recipe.format}, key=lambda each: (each.name[:2] != "bc", each.bits_per_texel, each.name)
    )
    return shipment.recipe.role, (yield from fan_out("Trying formats", lambda each: _judge(shipment, each), ordered))
