"""Rewrites a document so that all its packed geometry lies, unpacked, in one more buffer."""

import DracoPy
import numpy as np

from ....base.arrays import Array
from ....base.errors import InputError
from ..document import DRACO, MESHOPT, Document, Json, objects_in
from .attributes import decode_attributes
from .filters import FILTERS
from .indices import decode_indices

COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
INDEX_ACCESSOR, TRIANGLES = {"type": "SCALAR", "componentType": 5125}, 4
MOST_GROWTH = 1024  # of a meshopt stream, in which one byte may say that 4 bytes of 256 elements do not change


def decode_meshopt(data: bytes, packing: Json) -> Array:
    """Return (count, stride) bytes. Raises ValueError or LookupError."""
    count, stride = packing["count"], packing["byteStride"]
    if not (count > 0 and stride > 0 and count * stride <= MOST_GROWTH * len(data)):
        raise ValueError("a stream cannot hold so much")
    decode = decode_attributes if packing["mode"] == "ATTRIBUTES" else decode_indices
    return FILTERS[packing.get("filter", "NONE")](decode(np.frombuffer(data, np.uint8), count, stride))


def _bytes_of(document: Document, view: Json) -> bytes:
    buffer = document.buffers[view["buffer"]] or b""
    return bytes(memoryview(buffer)[view.get("byteOffset", 0) :][: view["byteLength"]])


def _appended(document: Document, unpacked: bytearray, values: Array) -> Json:
    """Return the range that they take in the buffer to come."""
    start = len(unpacked)
    unpacked += values.tobytes() + bytes(-values.nbytes % 4)
    return {"buffer": len(document.buffers), "byteOffset": start, "byteLength": values.nbytes}


def _unpack_draco(document: Document, unpacked: bytearray, primitive: Json, packing: Json) -> None:
    views, accessors = document.json["bufferViews"], document.json["accessors"]

    def new_accessor(like: Json, values: Array) -> int:
        views.append(_appended(document, unpacked, values.astype(COMPONENT_TYPES[like["componentType"]])))
        accessors.append(like | {"bufferView": len(views) - 1, "byteOffset": 0, "count": len(values)})
        return len(accessors) - 1

    mesh, attributes = DracoPy.decode(_bytes_of(document, views[packing["bufferView"]])), primitive["attributes"]
    by_id = {each["unique_id"]: each["data"] for each in mesh.attributes}
    for name, unique_id in packing["attributes"].items():
        attributes[name] = new_accessor(accessors[attributes[name]], by_id[unique_id])
    if isinstance(mesh, DracoPy.DracoMesh):
        primitive.update(indices=new_accessor(INDEX_ACCESSOR, mesh.faces.ravel()), mode=TRIANGLES)


def unpack_geometry(document: Document) -> None:
    unpacked = bytearray()
    try:
        for view in document.array("bufferViews"):
            for name in view.get("extensions", {}).keys() & MESHOPT:
                packing = view["extensions"].pop(name)
                view |= _appended(document, unpacked, decode_meshopt(_bytes_of(document, packing), packing))
        for primitive in list(objects_in(document.array("meshes"))):
            if packing := primitive.get("extensions", {}).pop(DRACO, None):
                _unpack_draco(document, unpacked, primitive, packing)
    except (ValueError, LookupError, TypeError, AttributeError, DracoPy.FileTypeException):
        raise InputError(
            f'"{document.path}" is damaged (its packed geometry does not decode). Export it again'
        ) from None
    if unpacked:
        document.json["buffers"].append({"byteLength": len(unpacked)})
        document.buffers.append(bytes(unpacked))
