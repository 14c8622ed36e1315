"""Writes an audit's advice into a Godot project's `.import` files, so that no material has to be repointed."""

from collections.abc import Iterable
from pathlib import Path

from ..audit.findings import Finding
from ..audit.settings import AuditSettings
from ..base.errors import InputError
from ..base.words import counted
from ..export.godot_import import GodotImport, read_import, settings_for, write_import

UNJUDGED = "no-view", "never-seen", "not-measurable"


def check_is_for_godot(settings: AuditSettings) -> None:
    if settings.preset != "godot":
        raise InputError("Godot's import settings need advice in Godot's formats. Audit with the preset godot")


def _wanted(findings: list[Finding], now: GodotImport) -> GodotImport | str:
    """The settings for one file, or why it keeps its own."""
    finding, advised = findings[0], findings[0].advised
    if len(findings) > 1:
        return "it is read in several ways"
    if advised is None or finding.verdict in UNJUDGED:
        return finding.words.lower()
    return settings_for(now, advised.format, finding.size, advised.size, advised.has_mips)


def write_imports(findings: Iterable[Finding]) -> list[str]:
    """Return what to tell the user; the last line sums it up."""
    by_file: dict[Path, list[Finding]] = {}
    for finding in findings:
        by_file.setdefault(Path(finding.texture.file or finding.texture.name), []).append(finding)
    notes, changes = [], {}
    for file, own in by_file.items():
        now = read_import(file) if own[0].texture.file else None
        wanted = _wanted(own, now) if now else "it has no .import file. Open its project in Godot once"
        if isinstance(wanted, str):
            notes.append(f'"{file.name}" is left alone: {wanted}')
        elif wanted != now:
            changes[file] = wanted
    for file, settings in changes.items():
        write_import(file, settings)
    return [*notes, f"Changed {counted(len(changes), '.import file')}. Godot reimports when it gets the focus"]
