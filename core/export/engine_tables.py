"""The import settings for engines that compress their sources themselves."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..base.output import write_csv
from ..texture.formats import FORMATS

UNITY_FORMATS = {
    "bc1": "RGB Compressed DXT1",
    "bc3": "RGBA Compressed DXT5",
    "bc4": "R Compressed BC4",
    "bc5": "RG Compressed BC5",
    "bc6h": "RGB HDR Compressed BC6H",
    "bc7": "RGB(A) Compressed BC7",
    "r8": "R 8",
    "rgba8": "RGBA 32 bit",
    "rgba16f": "RGBA Half",
}
UNREAL_FORMATS = {
    "bc1": "Default (DXT1/5)",
    "bc3": "Default (DXT1/5)",
    "bc4": "Alpha (BC4)",
    "bc5": "Normalmap (BC5)",
    "bc6h": "HDR Compressed (BC6H)",
    "bc7": "BC7",
    "r8": "Grayscale (G8)",
    "rgba8": "UserInterface2D (RGBA8)",
    "rgba16f": "HDR (RGBA16F)",
}


def _row(engine: str, entry: dict[str, Any]) -> dict[str, Any]:
    name, is_normal = entry["format"], entry["role"] == "normal"
    row = {
        "File": entry["files"][0],
        "Max Size": max(32, 1 << (max(entry["size"]) - 1).bit_length()),
        "Compression": (UNITY_FORMATS if engine == "unity" else UNREAL_FORMATS).get(name, FORMATS[name].label),
        "sRGB": entry["srgb"],
        "Mips": entry["has_mips"],
        "Alpha Coverage Cutoff": entry["cutoff"] or "",
    }
    if engine == "unity":
        return row | {"Texture Type": "Normal map" if is_normal else "Default"}
    return row | {"Flip Green Channel": is_normal and not entry["green_flipped"]}


def write_engine_table(folder: Path, engine: str, entries: Iterable[dict[str, Any]]) -> None:
    if rows := [_row(engine, entry) for entry in entries]:
        write_csv(folder / f"{engine}-import-settings.csv", list(rows[0]), [list(row.values()) for row in rows])
