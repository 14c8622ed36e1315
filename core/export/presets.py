"""What each target loads. Importing this module loads no numpy."""

from dataclasses import dataclass

from ..texture.formats import FORMATS, WRITTEN_FORMATS


def _family(*families: str) -> tuple[str, ...]:
    return tuple(name for name in WRITTEN_FORMATS if FORMATS[name].family in families)


# For each kind of content, the formats to try from the cheapest to the best.
BC_LADDERS = {
    "opaque": ("bc1", "bc7"),
    "cutout": ("bc1a", "bc7"),
    "alpha": ("bc7",),
    "normal": ("bc5",),
    "gray": ("bc4",),
    "hdr": ("bc6h",),
}
_ASTC = "astc-12x12", "astc-10x10", "astc-8x8", "astc-6x6", "astc-5x5", "astc-4x4"
ASTC_LADDERS = {**dict.fromkeys(BC_LADDERS, _ASTC), "hdr": ("rgba16f",)}


@dataclass(frozen=True, eq=False)
class Preset:
    label: str
    description: str
    containers: dict[str, tuple[str, ...]]  # the formats in each; the first container is preferred
    ladders: dict[str, tuple[str, ...]]
    target: str = "1080p"  # the screen that an audit assumes
    multiple: int = 1  # of a block-compressed texture's sides
    engine: str = ""  # set if it compresses sources itself


_DDS = _family("bc", "plain")
_LEVELS = {"png": ("rgba8", "r8"), "exr": ("rgba16f",)}
_IMPORTED = tuple(name for name in _DDS if name not in ("bc1a", "bc2"))
_IMPORTED_LADDERS = BC_LADDERS | {"cutout": ("bc7",)}
PRESETS = {
    "any": Preset(
        "Any",
        "Every format and container, at the image's own size",
        {"dds": _DDS, "ktx2": tuple(WRITTEN_FORMATS), **_LEVELS},
        BC_LADDERS,
    ),
    "desktop": Preset(
        "Desktop", "BC formats in DDS, as Direct3D takes them", {"dds": _DDS, "ktx2": _DDS}, BC_LADDERS, multiple=4
    ),
    "mobile": Preset(
        "Mobile", "ASTC or ETC2 in KTX2", {"ktx2": _family("astc", "etc", "eac", "plain")}, ASTC_LADDERS, "phone"
    ),
    "godot": Preset(
        "Godot",
        "BC in DDS; BC, ETC2 or ASTC 4×4 and 8×8 in KTX2",
        {"dds": _DDS, "ktx2": (*_family("bc", "etc", "eac"), "astc-4x4", "astc-8x8")},
        BC_LADDERS,
        multiple=4,
    ),
    "unity": Preset(
        "Unity",
        "Resized PNGs and a table of import settings",
        {"png": (*_IMPORTED, *_ASTC, *_family("etc", "eac"))},
        _IMPORTED_LADDERS,
        multiple=4,
        engine="unity",
    ),
    "unreal": Preset(
        "Unreal",
        "Resized PNGs and a table of import settings",
        {"png": _IMPORTED},
        _IMPORTED_LADDERS,
        multiple=4,
        engine="unreal",
    ),
    "three.js": Preset(
        "three.js",
        "The KTX2 formats that KTX2Loader takes without transcoding",
        {"ktx2": ("bc1", "bc1a", "bc3", "bc4", "bc5", "bc7", "astc-4x4", "astc-6x6", *_family("eac", "plain"))},
        BC_LADDERS | {"hdr": ("rgba16f",)},
        multiple=4,
    ),
}
