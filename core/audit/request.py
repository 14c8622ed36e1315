"""All that the command line asks of an audit, and what comes of opening one of its scenes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..export.rules import Rule
from ..export.settings import ExportSettings
from ..render.settings import Shading
from ..texture.mips.sizes import Size
from .settings import AuditSettings
from .subject import Subject


class Input(NamedTuple):
    name: str  # as the user gave it
    path: Path | None  # a scene or a folder of images; None for the file that Blender has open


class Request(NamedTuple):
    inputs: list[Input]
    camera: str
    frames: range | None
    size: Size
    settings: AuditSettings
    export: ExportSettings
    shading: Shading
    rules: list[Rule]
    rules_file: Path | None
    report_folder: Path
    export_folder: Path | None
    writes_imports: bool
    failing_faults: list[str]


class Remarks(NamedTuple):
    """On some inputs, beyond what the audit finds in them."""

    problems: Sequence[str] = ()
    image_files: Sequence[Path] = ()  # which an export must not replace
    lacks_libraries: bool = False

    @classmethod
    def joined(cls, parts: Sequence["Remarks"]) -> "Remarks":
        return cls(
            [problem for part in parts for problem in part.problems],
            [file for part in parts for file in part.image_files],
            any(part.lacks_libraries for part in parts),
        )


class Opened(NamedTuple):
    subjects: Sequence[Subject]  # none if it could not be opened
    remarks: Remarks
    files: Sequence[Path] = ()  # that it was read from, apart from its images
