"""What each engine loads, reads and draws. Importing this module loads no numpy."""

from dataclasses import dataclass, field

from ..scene.slots import ALPHA, BLUE, GREEN, RED
from ..texture.formats import FORMATS, WRITTEN_FORMATS


def _family(*families: str) -> tuple[str, ...]:
    return tuple(name for name in WRITTEN_FORMATS if FORMATS[name].family in families)


# For each kind of content, the formats to try from the cheapest to the best.
BC_LADDERS = {
    "opaque": ("bc1", "bc7"),
    "cutout": ("bc1a", "bc7"),
    "alpha": ("bc7",),
    "normal": ("bc5",),
    "whole-normal": ("bc7",),
    "gray": ("bc4",),
    "hdr": ("bc6h",),
}
_ASTC = "astc-12x12", "astc-10x10", "astc-8x8", "astc-6x6", "astc-5x5", "astc-4x4"
ASTC_LADDERS = {**dict.fromkeys(BC_LADDERS, _ASTC), "hdr": ("rgba16f",)}
BASIS_LADDERS: dict[str, tuple[str, ...]]
BASIS_LADDERS = dict.fromkeys(("opaque", "normal", "whole-normal", "gray"), ("etc1s", "uastc"))
BASIS_LADDERS |= dict.fromkeys(("cutout", "alpha"), ("etc1s-alpha", "uastc"))
# Content that is not compressed takes the first of these that loads.
PLAIN_FORMATS = {
    "deep-gray": ("r16", "r32f", "rgba16", "rgba32f", "rgba16f"),
    "deep": ("rgba16", "rgba32f", "rgba16f"),
    "float-gray": ("r32f", "rgba32f", "rgba16f"),
    "float": ("rgba32f", "rgba16f"),
    "half": ("rgba16f",),
    "hdr": ("rgba16f",),
}


@dataclass(frozen=True, eq=False)
class Preset:
    label: str
    description: str
    containers: dict[str, tuple[str, ...]]  # the formats in each; the first container is preferred
    ladders: dict[str, tuple[str, ...]]
    screen: str = "1080p"  # that an audit assumes
    max_anisotropy: int = 16
    multiple: int = 1  # of a block-compressed texture's sides
    resizes_freely: bool = True  # it keeps mips and compression at sizes between the powers of two
    is_downloaded: bool = False  # so that the size of its files counts, and not only their memory
    table: str = ""  # the engine's name, if it compresses sources itself and so gets a table of settings
    has_materials: bool = False  # its standard material reads fixed channels, which a format must not lack
    reads: dict[str, int] = field(default_factory=dict)  # the channel of each slot, where users cannot choose it
    reads_inverted: frozenset[str] = frozenset()  # slots of which it wants 1 minus the value
    unknown_reads: int = RED  # the channel to expect a gray map of unknown purpose to be read from
    replacements: dict[str, str] = field(default_factory=dict)  # for formats that it loads but draws wrong
    srgb_codes: dict[str, bool] = field(default_factory=dict)  # by family, where it loads one KTX2 code only

    def reads_red(self, slot: str) -> bool:
        return self.reads.get(slot, self.unknown_reads if slot == "other" else RED) not in (GREEN, BLUE)


_DDS = _family("bc", "plain")
_LEVELS = {"png": ("rgba8", "r8", "r16", "rgba16"), "exr": ("rgba16f", "r32f", "rgba32f")}
_NO_SRGB = tuple(name for name in _family("plain") if not FORMATS[name].has_srgb)
_IMPORTED = tuple(name for name in _DDS if name not in ("bc1a", "bc2"))
_THREE_BC = "bc1", "bc1a", "bc3", "bc4", "bc5", "bc7"
_THREE_PLAIN = "r8", "rgba8", "rgba16f", "r32f", "rgba32f"
_WITHOUT_BC1_HOLES = BC_LADDERS | {"cutout": ("bc7",)}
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
        "Mobile",
        "ASTC, ETC2 or Basis Universal in KTX2",
        {"ktx2": _family("astc", "etc", "eac", "basis", "plain")},
        ASTC_LADDERS,
        screen="phone",
        max_anisotropy=4,
    ),
    "godot": Preset(
        "Godot",
        "For Godot 4.6 and later: BC in DDS; BC, ETC2, ASTC 4×4 and 8×8 or Basis Universal in KTX2",
        {"dds": _DDS, "ktx2": (*_family("bc", "etc", "eac", "basis"), "astc-4x4", "astc-8x8", *_NO_SRGB)},
        _WITHOUT_BC1_HOLES,
        multiple=4,
        has_materials=True,
        replacements={"bc1a": "bc3"},  # it draws BC1's holes opaque black
        # It takes UNORM ASTC for HDR, and 4.6 decodes Basis Universal that says sRGB twice.
        srgb_codes={"bc": False, "etc": False, "astc": True, "basis": False},
    ),
    "unity": Preset(
        "Unity",
        "For Unity 2022.3 and later, with URP's Lit material: resized PNGs and a table of import settings",
        {"png": (*_IMPORTED, *_ASTC, *_family("etc", "eac"))},
        _WITHOUT_BC1_HOLES,
        multiple=4,
        resizes_freely=False,
        table="unity",
        has_materials=True,
        reads={"metallic": RED, "occlusion": GREEN, "displacement": GREEN, "roughness": ALPHA},
        reads_inverted=frozenset({"roughness"}),  # as smoothness
    ),
    "unreal": Preset(
        "Unreal",
        "For Unreal Engine 5.1 and later: resized PNGs and a table of import settings",
        {"png": tuple(name for name in _IMPORTED if name != "rgba16")},
        _WITHOUT_BC1_HOLES,
        multiple=4,
        resizes_freely=False,
        table="unreal",
    ),
    "three.js": Preset(
        "three.js",
        "For three.js r184 and later: the KTX2 formats that KTX2Loader takes, Basis Universal among them",
        {"ktx2": (*_THREE_BC, "astc-4x4", "astc-6x6", *_family("etc", "eac", "basis"), *_THREE_PLAIN)},
        BC_LADDERS | {"hdr": ("rgba16f",)},
        max_anisotropy=1,
        multiple=4,
        has_materials=True,
        reads={"occlusion": RED, "roughness": GREEN, "metallic": BLUE, "alpha": GREEN, "displacement": RED},
        unknown_reads=GREEN,
        srgb_codes={"etc": True},
    ),
    "gltf": Preset(
        "glTF",
        "For the web: Basis Universal in KTX2, as small to download as the look allows",
        {"ktx2": (*_family("basis"), "rgba8")},
        BASIS_LADDERS,
        max_anisotropy=1,
        multiple=4,
        is_downloaded=True,
        has_materials=True,
        reads={"occlusion": RED, "roughness": GREEN, "metallic": BLUE},
        unknown_reads=GREEN,
    ),
}
