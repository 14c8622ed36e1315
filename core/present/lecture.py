"""The steps of the lecture. Importing this module loads no numpy.

A step names the scene's settings that differ from PLAIN, so that it looks the same from whichever step one comes.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..render.settings import LESSON, Shading
from ..texture.sampling.settings import Sampler

FLOOR, WALL, POSTER, CHECKER = "floor", "floor and wall", "poster", "procedural checker"
NEAR, MIDDLE, FAR, HORIZON, ON_POSTER = (69, 52), (59, 24), (55, 19), (50, 13), (21, 45)  # pixels to probe

PLAIN: Mapping[str, Any] = {
    **{name: getattr(LESSON, name) for name, _ in Shading.options() if name != "texture"},
    **{
        f"{group}.{name}": value
        for group in ("sampler", "other_sampler")
        for name, value in Sampler("trilinear", model=LESSON.sampler.model).as_json().items()
    },
    **dict.fromkeys(("use_split", "show_probe", "is_stepping", "show_table", "show_chain", "use_big_pixels"), False),
    "show": True,
    "show_legend": True,
    "overlay": "filtered",
    "opacity": 1.0,
    "slot": "auto",
    "preview": "source",
    "split_with": "sampler",
    "split": 0.5,
}


class Step(NamedTuple):
    title: str
    caption: str
    settings: Mapping[str, Any] = {}
    props: str = FLOOR
    is_moving: bool = False


def _filter(name: str) -> dict[str, Any]:
    return {"sampler.filter": name}


def _probe(pixel: tuple[int, int]) -> dict[str, Any]:
    return {"show_probe": True, "probe": pixel}


def _split(left: str, right: str, setting: str = "filter") -> dict[str, Any]:
    return {"use_split": True, f"sampler.{setting}": left, f"other_sampler.{setting}": right}


def _checkers(left: str, right: str) -> dict[str, Any]:
    return _split(left, right, "checker_filter")


def _compressed(format_name: str) -> dict[str, Any]:
    beside_source = {"preview": "exported", "export.format": format_name, "use_split": True, "split_with": "source"}
    return beside_source | _filter("nearest") | _probe(ON_POSTER)


_SMALL_MAP = {"map_size": "16", "map_fallback": False}

TEXTURES_AND_SAMPLING = (
    Step(
        "The true picture",
        "A pixel should be the average of all the texture under it. Here 256 rays a pixel find that average.",
        {"overlay": "reference"},
    ),
    Step(
        "Footprints",
        "Near us a pixel covers part of one texel; at the horizon it covers a sliver of hundreds.",
        {"overlay": "footprint"},
    ),
    Step(
        "Nearest",
        "One read: whichever texel the pixel's center falls in, however many the footprint holds.",
        _filter("nearest") | _probe(MIDDLE),
    ),
    Step(
        "Bilinear",
        "Four texels, weighted by distance, turn a magnified step into a ramp. Far away they do not help.",
        _split("nearest", "bilinear") | _probe(NEAR),
    ),
    Step(
        "Aliasing",
        "Far pixels hit light or dark by chance, and the chances change as the camera moves.",
        _filter("bilinear") | {"use_split": True, "split_with": "reference"},
        is_moving=True,
    ),
    Step(
        "Mipmaps",
        "Averages made in advance, each level half as wide as the last, for a third more memory.",
        _split("bilinear", "nearest-mip") | {"show_chain": True},
    ),
    Step(
        "Choosing a level",
        "λ is log₂ of the footprint's long side in texels, so that one texel of the level is about one pixel.",
        _filter("nearest-mip") | _probe(MIDDLE) | {"overlay": "mip-level"},
    ),
    Step(
        "Seams",
        "Rounding λ leaves a line where one level ends, and it travels with the camera. Blending hides it.",
        _split("nearest-mip", "trilinear"),
        is_moving=True,
    ),
    Step("Trilinear", "Four texels from each of the two levels around λ, mixed by its fraction.", _probe(MIDDLE)),
    Step(
        "Out of levels",
        "The horizon asks for level 12, but the chain ends at 6 with one gray texel.",
        _probe(HORIZON) | {"overlay": "lod"},
    ),
    Step(
        "Quads",
        "Pixels are shaded 2×2 at a time. The differences between their UVs are the derivatives.",
        _probe(MIDDLE) | {"is_stepping": True},
    ),
    Step(
        "Coarse derivatives",
        "One pair of differences serves the whole quad, so the level changes in steps of two pixels.",
        {"overlay": "mip-level"},
    ),
    Step(
        "Fine derivatives",
        "Each pixel takes its own row and column of the quad. The steps are smaller, but still there.",
        {"overlay": "mip-level", "derivatives": "fine"},
    ),
    Step(
        "Helper lanes",
        "Along every triangle's edge, lanes that miss it run all the same, only to give the derivatives.",
        _probe(HORIZON) | {"overlay": "helper-lanes"},
        WALL,
    ),
    Step(
        "Sampling in a branch",
        "Lanes that took the other branch have no UVs to subtract, so their neighbors pick a wild level.",
        {"diverge": True},
    ),
    Step(
        "Stretched footprints",
        "At a glancing angle a footprint is up to 219 times as long as wide, but a mip's texels are square.",
        {"overlay": "anisotropy"},
    ),
    Step(
        "Anisotropic filtering",
        "Several taps along the footprint, each from a sharper level, keep the squares far longer.",
        _split("trilinear", "anisotropic") | _probe(FAR),
    ),
    Step(
        "What it costs",
        "The extra reads go only where the footprint is stretched. The wall costs what trilinear does.",
        _filter("anisotropic") | {"overlay": "reads"},
        WALL,
    ),
    Step(
        "Five filters, measured",
        "Mipmaps about halve the error, and anisotropic filtering halves it again.",
        _split("nearest", "anisotropic") | {"overlay": "error", "show_table": True},
    ),
    Step(
        "BC1: 4 bits a texel",
        "A 4×4 block gets four colors on one line. A gradient survives; many colors in a block do not.",
        _compressed("bc1"),
        POSTER,
    ),
    Step(
        "BC7: 8 bits a texel",
        "Up to three lines to a block, for a quarter of the memory: 5.6 MB, not 22.4, at 2048² with mips.",
        _compressed("bc7"),
        POSTER,
    ),
    Step(
        "ASTC 8×8: 2 bits a texel",
        "Every block has 128 bits, and you choose how many texels must share them.",
        _compressed("astc-8x8"),
        POSTER,
    ),
)
FILTER_WIDTHS = (
    Step(
        "A procedural checker",
        "A pattern that the shader computes has no mips. Taken at one point a pixel, it aliases.",
        {"sampler.checker_filter": "point"},
        CHECKER,
        is_moving=True,
    ),
    Step(
        "Filter width",
        "The largest of the four derivatives says how many squares a pixel spans.",
        {"overlay": "filter-width"},
        CHECKER,
    ),
    Step(
        "Averaging over the width",
        "The checker's integral over that width gives gray where squares crowd, and crisp edges near us.",
        _checkers("point", "derivatives"),
        CHECKER,
        is_moving=True,
    ),
    Step(
        "A texture that reports its level",
        "Without derivatives, read a filterMap: each mip holds its own number, and exp2 makes that a width.",
        _checkers("derivatives", "filter-map") | _probe(MIDDLE),
        CHECKER,
    ),
    Step(
        "Two ways to one width",
        "Within the map's range the widths are close, though not equal. Too wide blurs; too narrow aliases.",
        {"overlay": "width-ratio"},
        CHECKER,
    ),
    Step(
        "The ends of the map",
        "A 16² map cannot report a width below 1/16 of a square, nor above one.",
        _SMALL_MAP | {"overlay": "width-clamp"},
        CHECKER,
    ),
    Step(
        "Out of range",
        "So the small map blurs the nearest edges, and lets the horizon alias again.",
        _SMALL_MAP | _checkers("derivatives", "filter-map"),
        CHECKER,
        is_moving=True,
    ),
    Step(
        "Too little prefiltering",
        "With a box only a quarter as wide as it should be, detail that the pixels cannot hold gets through.",
        _checkers("point", "derivatives") | {"prefilter": 0.25},
        CHECKER,
        is_moving=True,
    ),
    Step(
        "A width for each axis",
        "One width blurs across a stretched footprint. Two keep the direction, for a little more arithmetic.",
        _checkers("derivatives", "per-axis"),
        CHECKER,
    ),
)
STEPS = TEXTURES_AND_SAMPLING + FILTER_WIDTHS
