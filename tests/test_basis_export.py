"""Basis Universal as users meet it: as a format to export, a file to inspect, and the textures of a glTF file."""

import base64
import json
import struct
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from building import save_png
from engine_runs.programs import recent
from exporting import export_pixels, manifest
from mipscope.core.export.loose import loose_source
from mipscope.core.export.preview import preview_of
from mipscope.core.export.settings import ExportSettings, ImageChoices
from mipscope.core.texture.codecs.decode import decode_level
from mipscope.core.texture.containers.reading import read_container
from mipscope.core.texture.formats import FORMATS
from PIL import Image
from waves import picture

BASIS = [name for name in ("etc1s", "uastc") if FORMATS[name].is_written]


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("preset", ["any", "mobile", "godot", "three.js"])
@pytest.mark.parametrize("format", BASIS)
def test_an_export_has_whole_blocks_and_alpha_only_where_needed(cli, tmp_path, format, preset, channels):
    source = save_png(tmp_path / "wall.png", picture(50, 30, channels)[0])
    assert cli("export", source, "--out", tmp_path / "out", "--format", format, "--preset", preset)[0] == 0
    (entry,) = manifest(tmp_path / "out").values()
    assert entry["notes"] == [
        f"resized from 50×30 to 52×32, since {FORMATS[entry['format']].label} needs multiples of 4"
    ]
    facts = json.loads(cli("inspect", tmp_path / "out/wall.ktx2", "--json")[1])
    assert (facts["format"], facts["size"], facts["srgb"], len(facts["levels"])) == (entry["format"], [52, 32], True, 6)
    stored = read_container(tmp_path / "out/wall.ktx2")
    assert (stored.format.channels == 4 and not stored.is_opaque) == (channels == 4)


def test_a_preset_without_a_transcoder_refuses_it(cli, tmp_path):
    source = save_png(tmp_path / "wall.png", picture(8, 8, 3)[0])
    code, _, said = cli("export", source, "--out", tmp_path / "out", "--format", "etc1s", "--preset", "desktop")
    assert code == 2 and "Desktop does not load ETC1S" in said


@pytest.mark.standalone
@pytest.mark.parametrize("format", BASIS)
def test_binomials_own_tool_accepts_the_files(tmp_path, format):
    pictures = [picture(4, 4, 3)[0], picture(300, 200, 4)[0], np.full((64, 512, 3), 77, np.uint8)]
    files = [
        export_pixels(tmp_path / f"{index}-{role}", pixels, format=format, role=role, zstd=role == "color")
        for index, pixels in enumerate(pictures)
        for role in ("color", "data")
    ]
    run = subprocess.run([*recent("basisu"), "-validate", *files], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and "Success" in run.stdout, run.stdout[-2000:] + run.stderr


@pytest.mark.parametrize("format", BASIS)
def test_a_preview_equals_the_shipped_file(tmp_path, format):
    path = export_pixels(tmp_path, picture(64, 32, 4)[0], format=format)
    source, settings = loose_source(tmp_path / "image.png"), ExportSettings(format=format)
    shipped = preview_of(replace(source, choices=ImageChoices(shipped=str(path))), ExportSettings()).chain()
    assert all(map(np.array_equal, shipped.levels, preview_of(source, settings).chain().levels))
    assert np.abs(shipped.levels[0][::-1] - picture(64, 32, 4)[0].astype(int)).mean() < 4


def quad_scene(folder, image, packing):
    """A glTF file of one quad, whose only texture is a KTX2 file: beside it, in a data URI, or within a GLB."""
    corners = np.float32([(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)])
    data = np.column_stack([corners[:, 0], 1 - corners[:, 1], np.zeros(6, np.float32), corners]).tobytes()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 6}
    gltf = {
        "asset": {"version": "2.0"},
        **{key: ["KHR_texture_basisu"] for key in ("extensionsUsed", "extensionsRequired")},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "accessors": [
            accessor | {"type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]},
            accessor | {"type": "VEC2", "byteOffset": 12},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data), "byteStride": 20}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"extensions": {"KHR_texture_basisu": {"source": 0}}}],
        "images": [{"name": "wall", "mimeType": "image/ktx2", "uri": "the%20wall.ktx2"}],
        "buffers": [{"byteLength": len(data), "uri": "quad.bin"}],
    }
    folder.mkdir()
    if packing == "glb":
        gltf["bufferViews"].append({"buffer": 0, "byteOffset": len(data), "byteLength": len(image)})
        data += image + bytes(-len(image) % 4)
        gltf["images"] = [{"name": "wall", "mimeType": "image/ktx2", "bufferView": 1}]
        gltf["buffers"] = [{"byteLength": len(data)}]
        text = json.dumps(gltf).encode().ljust(2000)
        start = struct.pack("<4s3I4s", b"glTF", 2, 28 + len(text) + len(data), len(text), b"JSON")
        (folder / "quad.glb").write_bytes(start + text + struct.pack("<I4s", len(data), b"BIN") + data)
        return folder / "quad.glb"
    if packing == "uri":
        gltf["images"][0]["uri"] = "data:image/ktx2;base64," + base64.b64encode(image).decode()
    (folder / "the wall.ktx2").write_bytes(image)
    (folder / "quad.bin").write_bytes(data)
    (folder / "quad.gltf").write_text(json.dumps(gltf))
    return folder / "quad.gltf"


@pytest.mark.parametrize("packing", ["beside", "uri", "glb"])
@pytest.mark.parametrize("format", BASIS)
def test_the_basis_textures_of_a_gltf_file_are_read(cli, tmp_path, format, packing):
    path = export_pixels(tmp_path, picture(64, 32, 3)[0], format=format)
    scene = quad_scene(tmp_path / "100% ä", path.read_bytes(), packing)
    code, _, said = cli("export", scene, "--out", tmp_path / "levels", "--container", "png")
    assert code == 0, said
    (entry,) = manifest(tmp_path / "levels").values()
    level = np.array(Image.open(tmp_path / "levels" / entry["files"][0]))
    assert entry["srgb"] and np.array_equal(level[..., :3], decode_level(read_container(path), 0)[..., :3])
    assert entry["source"] == (str(scene.parent / "the wall.ktx2") if packing == "beside" else None)


def test_such_a_file_is_rendered_and_audited(cli, tmp_path):
    image = export_pixels(tmp_path, np.full((32, 32, 3), (206, 57, 57), np.uint8), format="etc1s").read_bytes()
    scene = quad_scene(tmp_path / "scene", image, "glb")
    assert cli("render", scene, "--out", tmp_path / "seen", "--overlay", "filtered", "--size", "64x64")[0] == 0
    pixels = np.array(Image.open(tmp_path / "seen/filtered.png"), int)
    assert np.abs(pixels[len(pixels) // 2, pixels.shape[1] // 2, :3] - (206, 57, 57)).max() <= 4
    assert cli("audit", scene, "--out", tmp_path / "audit", "--size", "64x64")[0] == 0
    assert "damaged" not in (tmp_path / "audit/report.json").read_text("utf-8")


def test_a_damaged_texture_of_such_a_file_is_named(cli, tmp_path):
    image = export_pixels(tmp_path, picture(64, 32, 3)[0], format="etc1s").read_bytes()
    code, _, said = cli("export", quad_scene(tmp_path / "scene", image[:-50], "beside"), "--out", tmp_path / "levels")
    assert code != 0 and 'the wall.ktx2" is damaged: it is cut off within level 0' in said
