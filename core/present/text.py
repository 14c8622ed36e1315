"""The type and colors of every figure."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import ImageDraw, ImageFont

PAPER, SKY, INK, FAINT_INK = (29, 29, 29), (58, 61, 66), (240, 240, 240), (176, 176, 176)
BACKDROP = 14, 14, 14  # of a stage
FIRST_CJK = "\u2e80"
_font_folder: Path | None = None


def set_font_folder(folder: Path) -> None:
    """Use Blender's own fonts, which have the Greek letters and the scripts that Pillow's lacks."""
    global _font_folder
    _font_folder = folder
    _font.cache_clear()


@lru_cache(maxsize=32)
def _font(name: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if _font_folder is None:
        return ImageFont.load_default(size)
    # Pillow's other engine binds to Blender's own HarfBuzz on Linux, and then measures nonsense.
    return ImageFont.truetype(_font_folder / name, size, layout_engine=ImageFont.Layout.BASIC)


def ink_on(color: Any) -> tuple[int, int, int]:
    """Black or white, whichever reads better."""
    return (0, 0, 0) if 0.3 * color[0] + 0.6 * color[1] + 0.1 * color[2] > 125 else (255, 255, 255)


def write(
    pen: ImageDraw.ImageDraw,
    at: tuple[float, float],
    text: str,
    size: float,
    color: tuple[int, ...] = INK,
    anchor: str = "lm",
    room: float = float("inf"),
) -> float:
    """Draw one line, cut short to fit `room`, and return its width."""
    text = " ".join(text.split())[:400]
    font = _font(
        "Noto Sans CJK Regular.woff2" if max(text, default="") >= FIRST_CJK else "Inter.woff2", max(1, round(size))
    )
    while len(text) > 1 and (width := font.getlength(text)) > room:
        text = text[: min(len(text) - 2, int(len(text) * max(room, 0) / width))] + "…"
    pen.text(at, text, color, font, anchor)
    return float(font.getlength(text))
