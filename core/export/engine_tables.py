"""The import settings for engines that compress their sources themselves, in the words of their inspectors."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..base.output import write_csv
from ..texture.formats import FORMATS
from .manifest import Entry

UNITY_FORMATS = {
    "bc1": "RGB Compressed DXT1",
    "bc3": "RGBA Compressed DXT5",
    "bc4": "R Compressed BC4",
    "bc5": "RG Compressed BC5",
    "bc6h": "RGB HDR Compressed BC6H",
    "bc7": "RGB(A) Compressed BC7",
    "etc2-rgb": "RGB Compressed ETC2 4 bits",
    "etc2-rgba": "RGBA Compressed ETC2 8 bits",
    "eac-r": "R Compressed EAC 4 bit",
    "eac-rg": "RG Compressed EAC 8 bit",
    **{name: f"RGB(A) Compressed ASTC {name[5:]} block" for name in FORMATS if FORMATS[name].family == "astc"},
    "r8": "R 8",
    "r16": "R 16 bit",
    "r32f": "R Float",
    "rgba8": "RGBA 32 bit",
    "rgba16": "RGBA 64 bit",
    "rgba16f": "RGBA Half",
    "rgba32f": "RGBA Float",
}
UNREAL_FORMATS = {
    "bc1": "Default (DXT1/5)",
    "bc3": "Default (DXT1/5)",
    "bc4": "Alpha (BC4)",
    "bc5": "Normalmap (BC5)",
    "bc6h": "HDR Compressed (BC6H)",
    "bc7": "BC7",
    "r8": "Grayscale (G8)",
    "r16": "Grayscale (G16)",
    "r32f": "Single Float (R32F)",
    "rgba8": "UserInterface2D (RGBA8)",
    "rgba16f": "HDR (RGBA16F)",
    "rgba32f": "HDR High Precision (RGBA32F)",
}
# Neither engine has a border; a clamped edge is the nearest thing.
UNITY_WRAPS = {"repeat": "Repeat", "mirror": "Mirror", "clamp": "Clamp", "border": "Clamp"}
UNREAL_WRAPS = UNITY_WRAPS | {"repeat": "Wrap"}
# What 0.1.0's entries do not say. They keep their row until their source is exported again.
UNSAID = {"channels": {}, "has_alpha": True, "is_spread": False, "wraps": ("repeat", "repeat"), "closest": False}
UNSAID |= {"max_anisotropy": 16, "cutoff": None, "green_flipped": False}


def _shared(entry: Entry, formats: dict[str, str]) -> dict[str, Any]:
    return {
        "File": entry["files"][0],
        "Max Size": max(32, 1 << (max(entry["size"]) - 1).bit_length()),
        "Compression": formats.get(entry["format"], entry["format"]),
        "sRGB": entry["srgb"],
        "Mips": entry["has_mips"],
        "Alpha Coverage Cutoff": entry["cutoff"] or "",
    }


def _channels(entry: Entry) -> str:
    return "; ".join(
        f"{name}: {', '.join(map(str, slots))}"
        for name, slots in entry["channels"].items()
        if isinstance(slots, list) and slots
    )


def _unity_row(entry: Entry) -> dict[str, Any]:
    is_normal, (wrap_u, wrap_v) = entry["role"] == "normal", entry["wraps"]
    # Unity's type for normal maps keeps only x and y.
    holds_more = any(slots not in ([], ["normal"]) for slots in entry["channels"].values())
    return _shared(entry, UNITY_FORMATS) | {
        "Texture Type": "Normal map" if is_normal and not holds_more else "Default",
        "Flip Green Channel": entry["green_flipped"],
        "Non-Power of 2": "None",
        "Alpha Source": "Input Texture Alpha" if entry["has_alpha"] else "None",
        "Alpha Is Transparency": entry["is_spread"],  # it replaces the color under clear texels
        "Wrap Mode U": UNITY_WRAPS.get(wrap_u),
        "Wrap Mode V": UNITY_WRAPS.get(wrap_v),
        "Filter Mode": "Point (no filter)" if entry["closest"] else "Trilinear",
        "Aniso Level": 0 if entry["closest"] else entry["max_anisotropy"],
        "Channels": _channels(entry).replace("alpha: roughness", "alpha: smoothness"),
    }


def _unreal_row(entry: Entry) -> dict[str, Any]:
    wrap_u, wrap_v = entry["wraps"]
    return _shared(entry, UNREAL_FORMATS) | {
        "Flip Green Channel": entry["role"] == "normal" and not entry["green_flipped"],
        "Padding and Resizing": "Do not modify",
        "Mip Gen Settings": "SimpleAverage" if entry["has_mips"] else "NoMipmaps",
        "Compress Without Alpha": not entry["has_alpha"] or entry["format"] == "bc1",
        "X-axis Tiling Method": UNREAL_WRAPS.get(wrap_u),
        "Y-axis Tiling Method": UNREAL_WRAPS.get(wrap_v),
        "Filter": "Nearest" if entry["closest"] else "Default (from Texture Group)",
        "Channels": _channels(entry),
    }


def write_engine_table(path: Path, engine: str, entries: Iterable[Entry]) -> None:
    rows = [(_unity_row if engine == "unity" else _unreal_row)(UNSAID | entry) for entry in entries]
    write_csv(path, list(rows[0]), [list(row.values()) for row in rows])
