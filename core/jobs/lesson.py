"""Draws the comparison sheet of the lesson "Textures and sampling"."""

from PIL import Image

from ..base.tasks import Job, nth
from ..present.filter_table import FilterTable
from ..present.legend import legend
from ..present.sheet import Cell, sheet
from ..render.raster.frame import Frame
from ..render.settings import Shading
from .filter_table import with_filter
from .overlay import draw_overlays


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
