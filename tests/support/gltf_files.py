"""Small glTF files built by hand, a reader that shares no code with ours, and Khronos' validator."""

import base64
import io
import json
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from engine_runs.programs import installed, node_module
from PIL import Image

VALIDATE = """
const [validator, fs, path] = [require(process.argv[1]), require("fs"), require("path")];
const check = (file) => validator.validateBytes(new Uint8Array(fs.readFileSync(file)), {
  externalResourceFunction: async (uri) =>
    new Uint8Array(fs.readFileSync(path.resolve(path.dirname(file), decodeURIComponent(uri)))),
});
Promise.all(process.argv.slice(2).map(check))
  .then((reports) => console.log(JSON.stringify(reports.map((each) => each.issues.messages))));
"""
CORNERS = np.float32([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2


def validator_errors(*paths):
    """For each file, the codes of its errors."""
    command = [installed("node"), "-e", VALIDATE, node_module("gltf-validator"), *paths]
    reports = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [{each["code"] for each in messages if each["severity"] == 0} for messages in reports]


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(np.uint8(pixels)).save(file, "PNG")
    return file.getvalue()


def blobs(seed, side=64, channels=3):
    coarse = np.random.default_rng(seed).integers(30, 226, (channels, 8, 8), np.uint8)
    return np.dstack([Image.fromarray(each).resize((side, side), Image.Resampling.BICUBIC) for each in coarse])


def tinted(seed, side=64):
    """Of one hue, as most real textures nearly are, so that codecs hold it well."""
    return np.uint8(blobs(seed, side, 1) * (1, 0.9, 0.7))


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def base_color(texture, **others):
    return {"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}, "metallicFactor": 0}, **others}


def quads(images, materials, uv_scale=1.0):
    """A row of quads, one for each material. Texture i shows image i, which is embedded and has no name."""
    uvs = np.float32((CORNERS[:, :2] * (1, -1) + 0.5) * uv_scale)
    data = CORNERS.tobytes() + uvs.tobytes()
    accessor = {"componentType": 5126, "count": 6}
    attributes = {"POSITION": 0, "TEXCOORD_0": 1}
    return {
        "asset": {"version": "2.0", "copyright": "Nobody"},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(materials)))}],
        "nodes": [{"mesh": index, "translation": [1.1 * index, 0, 0]} for index in range(len(materials))],
        "meshes": [{"primitives": [{"attributes": attributes, "material": index}]} for index in range(len(materials))],
        "materials": materials,
        "textures": [{"source": index} for index in range(len(images))],
        "images": [{"uri": data_uri(png(each)).replace("application/octet-stream", "image/png")} for each in images],
        "accessors": [
            accessor | {"bufferView": 0, "type": "VEC3", "min": [-0.5, -0.5, 0], "max": [0.5, 0.5, 0]},
            accessor | {"bufferView": 1, "type": "VEC2"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 72}, {"buffer": 0, "byteOffset": 72, "byteLength": 48}],
        "buffers": [{"uri": data_uri(data), "byteLength": len(data)}],
    }


def animated(content, target, kind, start=0, end=0, seconds=(0, 1)):
    """Add a clip in which all components go from one value to another."""
    data = np.float32([*seconds, *[start] * 3, *[end] * 3]).tobytes()
    view, times = len(content["bufferViews"]), len(content["accessors"])
    content["bufferViews"].append({"buffer": len(content["buffers"]), "byteLength": len(data)})
    content["buffers"].append({"uri": data_uri(data), "byteLength": len(data)})
    accessor = {"bufferView": view, "componentType": 5126, "count": 2}
    content["accessors"] += [
        accessor | {"type": "SCALAR", "min": [seconds[0]], "max": [seconds[1]]},
        accessor | {"type": kind, "byteOffset": 8},
    ]
    clip = {"channels": [{"sampler": 0, "target": target}], "samplers": [{"input": times, "output": times + 1}]}
    return content | {"animations": [*content.get("animations", []), clip]}


def saved(content, path):
    path.write_text(json.dumps(content))
    return path


class Loaded(NamedTuple):
    json: dict
    path: Path
    binary: bytes

    def _fetch(self, uri):
        if uri.startswith("data:"):
            return base64.b64decode(uri.split(",")[1])
        return (self.path.parent / unquote(uri)).read_bytes()

    def range(self, view):
        buffer = self.json["buffers"][view["buffer"]]
        data = self._fetch(buffer["uri"]) if "uri" in buffer else self.binary
        return data[view.get("byteOffset", 0) :][: view["byteLength"]]

    def view(self, index):
        return self.range(self.json["bufferViews"][index])

    def image(self, index):
        image = self.json["images"][index]
        return self._fetch(image["uri"]) if "uri" in image else self.view(image["bufferView"])

    def images(self):
        return [self.image(index) for index in range(len(self.json.get("images", [])))]

    def texture(self, info):
        texture = self.json["textures"][info["index"]]
        (holder,) = texture["extensions"].values() if "source" not in texture else [texture]
        return self.image(holder["source"])


def load(path):
    data = path.read_bytes()
    if data[:4] != b"glTF":
        return Loaded(json.loads(data), path, b"")
    (length,) = struct.unpack_from("<I", data, 12)
    return Loaded(json.loads(data[20 : 20 + length]), path, data[28 + length :])
