"""Writes an audit as HTML, JSON and CSV."""

from pathlib import Path
from typing import Any

from ..audit.findings import Audit
from ..base.output import check_folder, refuse_foreign, write_csv, write_json, write_text
from .report import report_html

SIGNATURES = {
    "report.json": r'"version": \d+,\s+"scenes"',
    "report.csv": "name,file,role,verdict,",
    "report.html": "<title>Texture audit",
}
PLAIN_COLUMNS = "name", "file", "role", "verdict", "format", "recommended_format", "bytes", "recommended_bytes"
SIZE_COLUMNS = "width", "height", "recommended_width", "recommended_height"
FIGURE_COLUMNS = "lod", "texels_per_meter", "seen_share"
ERROR_COLUMNS = "filtering", "downsizing", "compression", "mean", "worst_tile"


def _row(texture: dict[str, Any], version: int) -> list[Any]:
    return [
        *(texture[name] for name in PLAIN_COLUMNS),
        *texture["size"],
        *texture["recommended_size"],
        *(texture[name] for name in FIGURE_COLUMNS),
        *(texture["errors"].get(name) for name in ERROR_COLUMNS),
        " ".join(dict.fromkeys(fault["kind"] for fault in texture["faults"])),
        version,
    ]


def check_report_folder(folder: Path) -> None:
    check_folder(folder)
    for name, signature in SIGNATURES.items():
        refuse_foreign(folder / name, signature)


def write_reports(audit: Audit, folder: Path) -> Path:
    """Return the page's path."""
    check_report_folder(folder)
    content = audit.as_json()
    header = [
        *PLAIN_COLUMNS,
        *SIZE_COLUMNS,
        *FIGURE_COLUMNS,
        *(f"{name}_error" for name in ERROR_COLUMNS),
        "faults",
        "version",
    ]
    write_json(folder / "report.json", content)
    write_csv(folder / "report.csv", header, (_row(texture, content["version"]) for texture in content["textures"]))
    write_text(folder / "report.html", report_html(audit))
    return folder / "report.html"
