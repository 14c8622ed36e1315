"""Packs a document's buffers and images into one buffer, and writes it as .glb, or as .gltf with a .bin beside it."""

import json
import re
from collections.abc import Iterable
from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path
from urllib.parse import quote

from ...base.errors import InputError
from ...base.output import check_folder, refuse_foreign, whole_file
from ...base.version import VERSION
from .document import Bytes, Document, Json, byte_ranges, objects_in
from .reading import BINARY_CHUNK, CHUNK_HEADER, GLB_HEADER, GLB_MAGIC, JSON_CHUNK

SUFFIXES = ".glb", ".gltf"
SIGNATURE = r'"generator": ?"Mipscope'
ALIGNMENT = 8  # the widest value that an accessor or an extension reads
LARGEST_GLB = 2**32 - 1


class _Packer:
    def __init__(self) -> None:
        self.pieces: list[Bytes] = []
        self.length = 0

    def add(self, data: Bytes, old_offset: int = 0) -> int:
        """Return where it starts, which is aligned as its old offset was."""
        padding = (old_offset - self.length) % ALIGNMENT
        self.pieces += [bytes(padding), data]
        self.length += padding + len(data)
        return self.length - len(data)

    def add_ranges(self, ranges: list[Json], buffer: Bytes) -> None:
        """Copy these ranges of one buffer, and move them to the copy. Those that overlap go on sharing bytes."""
        end, shift = -1, 0
        for each in sorted(ranges, key=lambda each: each.get("byteOffset", 0)):
            start = each.get("byteOffset", 0)
            if start > end:
                end, shift = start, self.add(b"", start) - start
            stop = max(end, start + each["byteLength"])
            self.add(memoryview(buffer)[end:stop], end)
            end = stop
            each.update(buffer=0, byteOffset=start + shift)


def _packed(document: Document) -> tuple[Json, _Packer]:
    """An image that had a buffer view to itself keeps that view's index."""
    content, packer = deepcopy(document.json), _Packer()
    views, images, buffers = content.get("bufferViews", []), content.get("images", []), content.get("buffers", [])
    owned = [image.pop("bufferView", None) for image in images]
    free = set(owned) - {None, *(each.get("bufferView") for each in objects_in(content))}
    for index in free:
        views[index] = {key: value for key, value in views[index].items() if key in ("name", "extras")}
    ranges = byte_ranges(content)
    ranges_by_buffer = [[each for each in ranges if each["buffer"] == index] for index in range(len(buffers))]
    first: Json = {}
    empty = []
    for buffer, data, own in zip(buffers, document.buffers, ranges_by_buffer, strict=True):
        if data is None:
            empty.append(buffer)
            for each in own:
                each["buffer"] = len(empty)
        else:
            first = first or buffer
            packer.add_ranges(own, data)
    offsets: dict[bytes, int] = {}
    for image, file, index in zip(images, document.images, owned, strict=True):
        data = bytes(file.data)
        if data not in offsets:
            offsets[data] = packer.add(data)
        if index not in free:
            index = len(views)
            views.append({})
        free.discard(index)
        views[index].update(buffer=0, byteOffset=offsets[data], byteLength=len(data))
        image.pop("uri", None)
        image.update(bufferView=index, mimeType=file.mime_type or image.get("mimeType", "application/octet-stream"))
    if views:
        first.pop("uri", None)
        content.update(bufferViews=views, buffers=[first | {"byteLength": packer.length}, *empty])
    else:
        content.pop("buffers", None)
    return content, packer


def _signed(content: Json) -> Json:
    """Our name comes first, where a later run looks for it before it replaces the file."""
    asset = dict(content["asset"])
    earlier = re.sub(r"^Mipscope [^ ,]+(, after |$)", "", str(asset.pop("generator", "")))
    generator = f"Mipscope {VERSION}, after {earlier}" if earlier else f"Mipscope {VERSION}"
    rest = {key: value for key, value in content.items() if key != "asset"}
    return {"asset": {"generator": generator} | asset} | rest


def _glb_pieces(content: Json, packer: _Packer, path: Path) -> list[Bytes]:
    text = json.dumps(content, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    padding = bytes(-packer.length % 4)
    if len(text) + packer.length + GLB_HEADER.size + 3 * CHUNK_HEADER.size > LARGEST_GLB:
        raise InputError(f'"{path}" would be larger than a GLB can be. Write a .gltf')
    pieces: list[Bytes] = [CHUNK_HEADER.pack(len(text), JSON_CHUNK), text]
    if packer.length:
        pieces += [CHUNK_HEADER.pack(packer.length + len(padding), BINARY_CHUNK), *packer.pieces, padding]
    return [GLB_HEADER.pack(GLB_MAGIC, 2, GLB_HEADER.size + sum(map(len, pieces))), *pieces]


def output_files(path: Path) -> list[Path]:
    return [path, path.with_suffix(".bin")] if path.suffix.lower() == ".gltf" else [path]


def check_output(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Fail now rather than after the work. Not even `overwrite` gives up an input."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f'"{path}" is not a name for a glTF file. End it in .glb or .gltf')
    in_the_way, inputs = [each for each in output_files(path) if each.exists()], list(inputs)
    for file in in_the_way:
        if file.is_dir():
            raise InputError(f'"{file}" is a folder. Write to another name')
        if any(each.exists() and file.samefile(each) for each in inputs):
            raise InputError(f'"{file}" is part of the input, which is never replaced. Write to another name')
    if in_the_way and not overwrite:
        refuse_foreign(in_the_way[0], SIGNATURE)  # a .bin is ours if its .gltf is
    check_folder(path.parent)


def _pieces_by_file(document: Document, path: Path) -> dict[Path, list[Bytes]]:
    content, packer = _packed(document)
    content, binary = _signed(content), path.with_suffix(".bin")
    if path.suffix.lower() == ".glb":
        return {path: _glb_pieces(content, packer, path)}
    files: dict[Path, list[Bytes]] = {path: []}
    if packer.length:
        content["buffers"][0]["uri"], files[binary] = quote(binary.name), packer.pieces
    files[path].append(json.dumps(content, indent=1).encode())
    return files


def written_bytes(document: Document, path: Path) -> int:
    return sum(len(piece) for pieces in _pieces_by_file(document, path).values() for piece in pieces)


def write_gltf(document: Document, path: Path) -> int:
    """No file takes its name until all are whole. Return the number of bytes written."""
    files = _pieces_by_file(document, path)
    with ExitStack() as drafts:
        for name, pieces in files.items():
            with drafts.enter_context(whole_file(name)).open("wb") as file:
                file.writelines(pieces)
    return sum(name.stat().st_size for name in files)
