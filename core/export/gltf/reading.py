"""Reads a .gltf or .glb file, and checks the parts that we go on to use."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ...base.errors import InputError
from .document import Bytes, Document, ImageFile, Json, byte_ranges, is_index, objects_in, sources_of
from .slots import slots_of

GLB_MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
GLB_HEADER, CHUNK_HEADER = struct.Struct("<4s2I"), struct.Struct("<I4s")
ARRAYS_OF_OBJECTS = (
    *("buffers", "bufferViews", "images", "samplers", "textures", "materials"),
    *("meshes", "nodes", "scenes", "skins", "animations"),
)
DEEPEST_JSON = 100  # copying and writing it are recursive


class _Damage(Exception):
    """What is wrong with the file, worded to follow "is damaged"."""


def _require(condition: Any, damage: str) -> None:
    if not condition:
        raise _Damage(damage)


def _chunks(data: memoryview) -> dict[bytes, memoryview]:
    _require(len(data) >= GLB_HEADER.size, "it is cut off")
    _, version, length = GLB_HEADER.unpack_from(data)
    _require(version == 2, f"it is glTF {version}, not 2")
    _require(length <= len(data), "it is cut off")
    chunks: dict[bytes, memoryview] = {}
    offset = GLB_HEADER.size
    while offset + CHUNK_HEADER.size <= length:
        size, kind = CHUNK_HEADER.unpack_from(data, offset)
        offset += CHUNK_HEADER.size
        _require(offset + size <= length, "a chunk runs past its end")
        chunks.setdefault(kind, data[offset : offset + size])
        offset += size
    _require(JSON_CHUNK in chunks, "it has no JSON")
    return chunks


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level:
        inners = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        depth, level = depth + 1, [inner for each in inners for inner in each]
    return depth


def _parsed(text: Bytes) -> Json:
    try:
        parsed = json.loads(bytes(text))
        json.dumps(parsed, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise _Damage(f"its JSON does not parse: {error}") from None
    _require(isinstance(parsed, dict) and isinstance(parsed.get("asset"), dict), "it has no asset")
    _require(str(parsed["asset"].get("version")).startswith("2."), "it is not glTF 2")
    _require(_depth(parsed) <= DEEPEST_JSON, "its JSON is nested too deeply")
    return parsed


def _is_list_of(value: Any, kind: type | tuple[type, ...]) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)


def _check_shapes(parsed: Json) -> None:
    for name in ARRAYS_OF_OBJECTS:
        _require(_is_list_of(parsed.get(name, []), dict), f"{name} is not a list of objects")
    for name in "extensionsUsed", "extensionsRequired":
        _require(_is_list_of(parsed.get(name, []), str), f"{name} is not a list of names")
    for each in objects_in(parsed):
        extensions = each.get("extensions", {})
        _require(
            isinstance(extensions, dict) and _is_list_of([*extensions.values()], dict), "an extension is no object"
        )
    for view in parsed.get("bufferViews", []):
        _require("buffer" in view and "byteLength" in view, "a buffer view lacks its buffer or its length")


def _check_references(parsed: Json) -> None:
    textures = parsed.get("textures", [])
    for each in objects_in(parsed):
        if "bufferView" in each:
            _require(is_index(each["bufferView"], len(parsed.get("bufferViews", []))), "a buffer view is missing")
    for holder in (holder for texture in textures for holder in sources_of(texture)):
        _require(is_index(holder["source"], len(parsed.get("images", []))), "a texture's image is missing")
    for slot in slots_of(parsed):
        is_whole = isinstance(slot.info, dict) and is_index(slot.info.get("index"), len(textures))
        _require(is_whole, f"the {slot.name} of material {slot.material} is missing")


def _fetched(uri: Any, folder: Path) -> ImageFile:
    _require(isinstance(uri, str) and "\0" not in unquote(uri), "a uri is not text")
    try:
        if uri.startswith("data:"):
            return ImageFile(base64.b64decode(uri.partition(",")[2]))
        is_remote = len(urlsplit(uri).scheme) > 1  # one letter is a drive
        path = folder / unquote(uri).replace("\\", "/")
        is_there = path.is_file()
    except (ValueError, OSError):
        raise _Damage(f"the uri {uri[:40]!r} does not decode") from None
    if is_remote:
        raise InputError(f'"{uri}" is not a file beside the scene. Save it there, and correct its uri')
    if not is_there:
        raise InputError(f'"{path}" is missing. Restore the file or correct its path')
    return ImageFile(path.read_bytes(), path)


def _range_bytes(view: Json, buffers: list[Bytes | None]) -> Bytes | None:
    _require(is_index(view["buffer"], len(buffers)), "a buffer is missing")
    buffer, start, length = buffers[view["buffer"]], view.get("byteOffset", 0), view["byteLength"]
    if buffer is None:
        return None
    is_inside = is_index(start, len(buffer) + 1) and is_index(length, len(buffer) - start + 1)
    _require(is_inside, "a buffer view runs past its buffer")
    return memoryview(buffer)[start : start + length]


def _image(image: Json, document: Document) -> ImageFile:
    if "bufferView" not in image:
        return _fetched(image.get("uri"), document.path.parent)
    data = _range_bytes(document.array("bufferViews")[image["bufferView"]], document.buffers)
    if data is None:
        raise _Damage("an image's buffer has no data")
    return ImageFile(data)


def _read(path: Path, with_images: bool) -> Document:
    data = memoryview(path.read_bytes())
    chunks = _chunks(data) if data[:4] == GLB_MAGIC else {JSON_CHUNK: data}
    document = Document(path, _parsed(chunks[JSON_CHUNK]), [], [], [path])
    _check_shapes(document.json)
    _check_references(document.json)
    fetched = []
    for index, buffer in enumerate(document.array("buffers")):
        if "uri" in buffer:
            fetched.append(_fetched(buffer["uri"], path.parent))
            document.buffers.append(fetched[-1].data)
        else:
            document.buffers.append(chunks.get(BINARY_CHUNK) if index == 0 else None)
            _require(document.buffers[-1] is not None or buffer.get("extensions"), f"buffer {index} has no data")
    for view in byte_ranges(document.json):
        _range_bytes(view, document.buffers)
    document.images = [_image(image, document) for image in document.array("images") if with_images]
    document.files += dict.fromkeys(each.path for each in fetched + document.images if each.path)
    return document


def read_gltf(path: Path, with_images: bool = True) -> Document:
    if not path.is_file():
        raise InputError(f'There is no file "{path}". Check the path')
    try:
        return _read(path.absolute(), with_images)
    except _Damage as damage:
        raise InputError(f'"{path}" is damaged ({damage}). Export it again') from None
