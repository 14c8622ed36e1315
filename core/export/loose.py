"""Image files that come without a scene."""

import re
from dataclasses import replace
from pathlib import Path

from ..base.errors import InputError
from ..scene.file_texture import loose_texture
from ..texture.image_files import IMAGE_SUFFIXES, is_written_by_us
from .manifest import MANIFEST_NAME
from .names import FileSet
from .source import Source


def files_beside(path: Path) -> FileSet:
    found = path.parent.iterdir() if path.is_file() else ()
    return FileSet(each.stem for each in found if each.suffix.lower() in IMAGE_SUFFIXES)


def loose_source(path: Path, beside: FileSet | None = None) -> Source:
    """A fault of the file is kept in the texture, so that it stops no batch."""
    clue = (beside or files_beside(path)).clue_for(path.stem)
    return Source(loose_texture(path, not clue.is_surely_data), clue=clue)


def _is_earlier_export(path: Path, folder: Path, out: Path) -> bool:
    if re.search(r"\.mip\d+$", path.stem):
        return True
    if out != folder.resolve() and out.is_relative_to(folder.resolve()) and out in path.resolve().parents:
        return True
    between = [parent for parent in path.parents if folder in parent.parents]
    return any((parent / MANIFEST_NAME).exists() for parent in between) and is_written_by_us(path)


def folder_sources(folder: Path, out: Path) -> list[Source]:
    """The images in a folder and below, apart from hidden files and earlier exports."""
    if not folder.is_dir():
        raise InputError(f'There is no folder "{folder}". Check the path')
    sources = []
    file_sets: dict[Path, FileSet] = {}
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.suffix.lower() not in IMAGE_SUFFIXES or not path.is_file():
            continue
        if any(part.startswith(".") for part in parts) or _is_earlier_export(path, folder, out.resolve()):
            continue
        if path.parent not in file_sets:
            file_sets[path.parent] = files_beside(path)
        sources.append(replace(loose_source(path, file_sets[path.parent]), subfolder="/".join(parts[:-1])))
    return sources
