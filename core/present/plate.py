"""An overlay as a finished picture: the view above its title and legend."""

from PIL import Image, ImageDraw

from ..base.arrays import Array
from ..render.settings import CHECKERS, GEOMETRY, Shading
from ..scene.checker import Checker
from ..texture.sampling.settings import CHECKER_FILTERS, WIDTH_METHODS
from .legend import legend
from .picture import Picture
from .text import FAINT_INK, PAPER, SKY, write

NARROWEST = 960
NAMED_TEXTURES = 4


def on_sky(rgba: Array, zoom: int = 1) -> Image.Image:
    view = Image.fromarray(rgba)
    image = Image.new("RGB", view.size, SKY)
    image.paste(view, mask=view)
    return image.resize((view.width * zoom, view.height * zoom), Image.Resampling.NEAREST) if zoom > 1 else image


def _filter_words(picture: Picture, shading: Shading) -> list[str]:
    sampler = shading.sampler
    if picture.overlay.needs == GEOMETRY:
        return []
    if picture.name == "filter-width":
        return [WIDTH_METHODS[shading.width_method][0]]
    if picture.overlay.shows == CHECKERS:
        return [f"filterMap {shading.map_size}"]
    if picture.textures and all(isinstance(each, Checker) for each in picture.textures):
        return [CHECKER_FILTERS[sampler.checker_filter][0]]
    words = [sampler.title, sampler.model]
    if sampler.bias:
        words.append(f"bias {sampler.bias:+g}")
    return words


def settings_line(picture: Picture, *shadings: Shading) -> str:
    """Of the sides of a split, only what they share. Their titles say the rest."""
    (height, width), (first, *others) = picture.packed.shape, (_filter_words(picture, each) for each in shadings)
    return " · ".join([*(word for word in first if all(word in other for other in others)), f"{width}×{height}"])


def key_line(picture: Picture) -> str:
    """Explain the marks that are not on the ramp."""
    keys = {
        "Ellipses: the footprint's shape": picture.name == "footprint",
        "Hatched: not measurable": picture.has_hatching,
        "Gray: no such texture": picture.has_untextured,
    }
    return " · ".join(key for key, applies in keys.items() if applies)


def textures_line(picture: Picture) -> str:
    names = list(dict.fromkeys(texture.name for texture in picture.textures))
    line = ", ".join(names[:NAMED_TEXTURES])
    if len(names) > NAMED_TEXTURES:
        line += f" and {len(names) - NAMED_TEXTURES} more"
    if names and picture.name == "fit":
        return f"Worst fit: {line}"
    return line


def plate(picture: Picture, shading: Shading, is_compressed: bool = False) -> Image.Image:
    view = on_sky(picture.rgba, max(1, NARROWEST // max(picture.packed.shape)))
    width = max(view.width, NARROWEST)
    key = legend(picture.overlay, round(width * 0.46))
    margin, size = width // 80, key.height * 0.18
    image = Image.new("RGB", (width, view.height + key.height + 2 * margin + round(size * 1.4)), PAPER)
    image.paste(view, ((width - view.width) // 2, 0))
    top = view.height + margin
    image.paste(key, (width - key.width, top))
    pen, room = ImageDraw.Draw(image), width - 2 * margin
    if picture.overlay.ramp:
        room -= key.width
    write(pen, (margin, top + key.height * 0.2), picture.overlay.label, size * 1.9, room=room)
    settings = settings_line(picture, shading)
    if is_compressed:
        settings += " · textures as shipped"
    write(pen, (margin, top + key.height * 0.58), settings, size, room=room)
    write(pen, (margin, top + key.height * 0.86), key_line(picture), size, FAINT_INK, room=room)
    write(pen, (margin, top + key.height * 1.14), textures_line(picture), size, FAINT_INK, room=width - 2 * margin)
    return image
