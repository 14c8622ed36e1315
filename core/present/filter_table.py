"""What each filter reads and how far it is from the reference, as text and as JSON."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ..render.coverage import Coverage
from .columns import columns


class Row(NamedTuple):
    title: str
    reads: float
    error: float


@dataclass(frozen=True)
class FilterTable:
    coverage: Coverage  # under trilinear filtering
    rows: dict[str, Row]
    model: str

    def cells(self) -> list[tuple[str, str, str]]:
        rows = [(row.title, f"{row.reads:.2f}", f"{row.error:.3f}") for row in self.rows.values()]
        return [("Filter", "Texels read", "Mean error"), *rows]

    def facts(self) -> list[str]:
        seen = self.coverage
        if not seen.lod.pixels:
            return []
        return [
            f"{seen.magnified:,} magnified, {seen.beyond_last_level:,} past the last level",
            f"λ up to {seen.lod.high:.1f}, ratio up to {seen.anisotropy.high:.0f}",
        ]

    def lines(self) -> list[str]:
        header, *rows = self.cells()
        return [f"{self.coverage.pixels:,} pixels, {self.model} model", *self.facts(), "", *columns(header, rows)]

    def as_json(self) -> dict[str, Any]:
        filters = {name: {"reads": row.reads, "error": row.error} for name, row in self.rows.items()}
        return self.coverage.as_json() | {"model": self.model, "filters": filters}
