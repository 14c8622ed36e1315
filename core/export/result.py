"""What an export did."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base.words import counted
from .manifest import Entry


@dataclass
class Exported:
    written: list[Entry] = field(default_factory=list)
    unchanged: list[Entry] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by source
    warnings: list[str] = field(default_factory=list)  # about the folder

    @property
    def notes(self) -> list[str]:
        """The failures come first."""
        failures = [why if name in why else f'"{name}": {why}' for name, why in self.failures.items()]
        remarks = [f'"{entry["name"]}": {note}' for entry in self.written for note in entry["notes"]]
        return failures + self.warnings + remarks

    def summary(self, folder: Path) -> str:
        size = sum(entry["bytes"] for entry in self.written + self.unchanged) / 1e6
        counts = {"unchanged": len(self.unchanged), "failed": len(self.failures)}
        others = "".join(f", {count} {word}" for word, count in counts.items() if count)
        return f"Exported {counted(len(self.written), 'image')} to {folder}{others}; {size:.1f} MB on the GPU"
