"""The figures of the lesson "Textures and sampling": the size table and the comparison sheet."""

from PIL import Image

from ..base.tasks import Job, nth
from ..present.columns import columns
from ..present.legend import legend
from ..present.sheet import Cell, sheet
from ..render.raster.frame import Frame
from ..render.settings import Shading
from ..texture.formats import FORMATS
from .filter_table import FilterTable, with_filter
from .overlay import draw_overlays

SIZE_TABLE_SIDE = 2048
SIZE_TABLE_FORMATS = "rgba8", "bc1", "bc7", "astc-4x4", "astc-8x8"


def size_table() -> list[str]:
    side, formats = SIZE_TABLE_SIDE, [FORMATS[name] for name in SIZE_TABLE_FORMATS]
    rows = [
        (each.label, f"{each.bits_per_texel:g}", f"{each.chain_bytes(side, side) / 1e6:.1f} MB") for each in formats
    ]
    return [f"A {side}×{side} texture with its mips:", "", *columns(("Format", "Bits per texel", "Size"), rows)]


def comparison_sheet(frame: Frame, shading: Shading, table: FilterTable) -> Job[Image.Image]:
    """Each filter above its error, and the reference above the levels that trilinear filtering reads."""
    colors, measures = [], []
    count = len(table.rows) + 1
    for index, (name, row) in enumerate(table.rows.items()):
        color, error = yield from nth(
            draw_overlays(frame, ["filtered", "error"], with_filter(shading, name)), index, count
        )
        colors.append(Cell(color.rgba, row.title, f"{row.reads:.2f} reads"))
        measures.append(Cell(error.rgba, "Error", f"mean {row.error:.3f}"))
    last = draw_overlays(frame, ["reference", "mip-level"], with_filter(shading, "trilinear"))
    color, levels = yield from nth(last, count - 1, count)
    colors.append(Cell(color.rgba, "Reference", "256 rays"))
    measures.append(Cell(levels.rgba, "Mip level", "trilinear"))
    cells = colors[:3] + measures[:3] + colors[3:] + measures[3:]
    return sheet(
        "Five filters against the reference", cells, 3, [legend(error.overlay, 700), legend(levels.overlay, 700)]
    )
