"""Reading and writing glTF: only images, textures and the factors of flat maps may change."""

import json
import os
import random
import sys
from copy import deepcopy

import numpy as np
import pytest
from gltf_files import base_color, blobs, data_uri, load, png, quads, saved, validator_errors
from mipscope.core.base.errors import InputError
from mipscope.core.export.gltf.asset import Asset
from mipscope.core.export.gltf.document import ImageFile
from mipscope.core.export.gltf.writing import check_output

OURS_TO_CHANGE = {"asset", "images", "textures", "buffers", "bufferViews"}


def rewritten(content, folder, name="out.glb"):
    """With a new picture for every image that may get one. It is gray, by the image's index."""
    asset = Asset(saved(content, folder / "in.gltf"))
    asset.write(folder / name, {index: ImageFile(png(np.full((4, 4, 3), index))) for index in asset.ours})
    return load(folder / name)


def with_pictures(file):
    """The materials, with each texture's image in place of its index."""

    def resolved(each):
        return each | {"index": file.texture(each)} if "index" in each else each

    return json.loads(json.dumps(file.json["materials"]), object_hook=resolved)


def albedo(result, material):
    return result.texture(result.json["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"])


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_public_scenes_pass_through(assets, tmp_path, suffix):
    paths = sorted((assets / "scenes").rglob("*.gltf"))
    outputs = [tmp_path / f"{index} é{suffix}" for index in range(len(paths))]
    for path, output in zip(paths, outputs, strict=True):
        asset = Asset(path)
        asset.write(output, {})
        before, after = load(path), load(output)
        for key in before.json.keys() - OURS_TO_CHANGE - {"materials"}:
            assert after.json[key] == before.json[key], (path, key)
        if not asset.flat:
            assert with_pictures(after) == with_pictures(before)
        for accessor in before.json["accessors"]:
            assert after.view(accessor["bufferView"]) == before.view(accessor["bufferView"])
        assert set(after.images()) <= set(before.images())
    for before, after in zip(validator_errors(*paths), validator_errors(*outputs), strict=True):
        assert after <= before


def test_a_glb_sheds_the_bytes_of_its_old_images(tmp_path):
    Asset(saved(quads([blobs(0, 256)], [base_color(0)]), tmp_path / "in.gltf")).write(tmp_path / "big.glb", {})
    Asset(tmp_path / "big.glb").write(tmp_path / "small.glb", {0: ImageFile(png(blobs(0, 8)))})
    assert (tmp_path / "small.glb").stat().st_size < 2000 < 20_000 < (tmp_path / "big.glb").stat().st_size
    assert validator_errors(tmp_path / "small.glb") == [set()]


def test_compressed_geometry_keeps_its_bytes(tmp_path):
    content = quads([blobs(0)], [base_color(0)])
    fallback = {"byteLength": 72, "extensions": {"EXT_meshopt_compression": {"fallback": True}}}
    content["buffers"] = [fallback, {"uri": data_uri(b"..meshopt..draco"), "byteLength": 16}, *content["buffers"]]
    packed = {"buffer": 1, "byteOffset": 2, "byteLength": 7, "byteStride": 12, "count": 6, "mode": "ATTRIBUTES"}
    content["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": packed}
    content["bufferViews"][1]["buffer"] = 2
    content["bufferViews"] += [{"buffer": 2, "byteLength": 4}, {"buffer": 1, "byteOffset": 11, "byteLength": 5}]
    content["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": {"bufferView": 3}}
    result = rewritten(content, tmp_path)
    view = result.json["bufferViews"][0]
    assert result.json["buffers"][view["buffer"]] == fallback
    assert result.range(view["extensions"]["EXT_meshopt_compression"]) == b"meshopt"
    (draco,) = result.json["meshes"][0]["primitives"][0]["extensions"].values()
    assert result.view(draco["bufferView"]) == b"draco"


def test_duplicates_become_one_image(tmp_path):
    result = rewritten(quads([blobs(0), blobs(1), blobs(0)], [base_color(each) for each in range(3)]), tmp_path)
    assert len(result.images()) == 2
    assert albedo(result, 0) == albedo(result, 2) != albedo(result, 1)


def test_an_image_that_is_color_and_data_becomes_two(tmp_path):
    result = rewritten(quads([blobs(0)], [base_color(0, occlusionTexture={"index": 0})]), tmp_path)
    assert albedo(result, 0) != result.texture(result.json["materials"][0]["occlusionTexture"])


@pytest.mark.parametrize(
    "part",
    [
        {"extensions": {"VENDOR_lightmap": {"lightmapTexture": {"index": 2}}}},
        {"extensions": {"VENDOR_sky": {"specularImages": [[2]]}}},
        {"extensions": {"KHR_materials_to_come": {"fuzzTexture": {"index": 2}}}},
        {"extras": {"detailMap": 2}},
    ],
)
def test_an_image_that_something_unknown_may_use_stays_as_it_is(tmp_path, part):
    materials = [base_color(0), base_color(1), base_color(2, **part)]
    result = rewritten(quads([blobs(0), blobs(0), blobs(2)], materials), tmp_path)
    assert result.json["materials"] == materials
    assert result.image(2) == result.texture({"index": 2}) == png(blobs(2))
    assert albedo(result, 0) == albedo(result, 1) == png(np.zeros((4, 4, 3)))
    assert len(result.image(1)) < 100


def test_flat_maps_become_factors(tmp_path):
    colors = (188, 255, 0, 51), (255, 51, 102), (128, 128, 255), (100, 51, 102)
    maps = {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}}
    first = {"pbrMetallicRoughness": maps | {"baseColorFactor": [0.5, 1, 1, 1], "roughnessFactor": 0.5}}
    first |= {"alphaMode": "BLEND", "occlusionTexture": {"index": 1}, "normalTexture": {"index": 2}}
    shaded = {"occlusionTexture": {"index": 3}}  # no factor darkens only the ambient light
    result = rewritten(quads([np.full((8, 8, len(each)), each) for each in colors], [first, shaded]), tmp_path)
    assert result.json["materials"][0] == {
        "alphaMode": "BLEND",
        "pbrMetallicRoughness": {
            "baseColorFactor": pytest.approx([0.5 * 0.50289, 1, 0, 0.2], abs=1e-5),
            "roughnessFactor": 0.1,
            "metallicFactor": 0.4,
        },
    }
    assert result.json["materials"][1] == {"occlusionTexture": {"index": 0}}
    assert len(result.images()) == 1
    assert validator_errors(tmp_path / "out.glb") == [set()]


def test_an_animated_factor_keeps_its_flat_map(tmp_path):
    content = quads([np.full((8, 8, 3), 99)], [base_color(0)])
    pointer = {"KHR_animation_pointer": {"pointer": "/materials/0/pbrMetallicRoughness/baseColorFactor"}}
    content["animations"] = [{"channels": [{"target": {"extensions": pointer}}]}]
    assert rewritten(content, tmp_path).json["materials"] == content["materials"]


def test_no_file_of_the_input_is_replaced(tmp_path):
    Asset(saved(quads([blobs(0)], [base_color(0)]), tmp_path / "first.gltf")).write(tmp_path / "a.gltf", {})
    (tmp_path / "a.gltf").rename(tmp_path / "b.gltf")
    link = os.link if sys.platform == "win32" else os.symlink  # there, a symbolic one takes a privilege
    link(tmp_path / "b.gltf", tmp_path / "link.gltf")
    for name in "a.gltf", "b.gltf", "link.gltf":  # the first for its a.bin
        with pytest.raises(InputError, match="part of the input"):
            check_output(tmp_path / name, Asset(tmp_path / "b.gltf").document.files, overwrite=True)


def test_only_our_own_output_is_replaced_unasked(tmp_path):
    foreign = saved(quads([blobs(0)], [base_color(0)]), tmp_path / "foreign.gltf")
    for name in "ours.glb", "ours.gltf":
        Asset(foreign).write(tmp_path / name, {})
        check_output(tmp_path / name, [], overwrite=False)
    (tmp_path / "other.bin").write_bytes(b"theirs")
    for name in "foreign.gltf", "other.gltf":
        with pytest.raises(InputError, match="not written by Mipscope"):
            check_output(tmp_path / name, [], overwrite=False)
        check_output(tmp_path / name, [], overwrite=True)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def _is_refused(path, folder):
    """Any other exception fails the test."""
    try:
        asset = Asset(path)
        asset.write_copy(folder)
        asset.write(folder / "out.glb", {})
    except InputError as error:
        assert "\n" not in str(error) and not (folder / "out.glb").exists()
        return True
    load(folder / "out.glb")
    return False


def test_any_wrong_value_is_refused_or_passed_through(tmp_path_factory):
    materials = [base_color(0, normalTexture={"index": 1}, extensions={"KHR_materials_sheen": {}})]
    whole = quads([np.full((2, 2, 3), 9), blobs(1, 2)], materials) | {"extensionsUsed": ["KHR_materials_sheen"]}
    whole["images"][0]["name"] = "a"
    whole["images"].append({"bufferView": 1, "mimeType": "image/png"})
    whole["textures"][1]["extensions"] = {"EXT_texture_webp": {"source": 1}}
    refusals = []
    for number in range(len(list(_places(whole)))):
        for wrong in None, -1, 1 << 70, 0.5, "\ud800\0", [[]], {"bufferView": {}, "buffer": 0}, "remove":
            content, folder = deepcopy(whole), tmp_path_factory.mktemp("wrong")
            holder, key = list(_places(content))[number]
            holder[key] = wrong
            if wrong == "remove":
                del holder[key]
            refusals.append(_is_refused(saved(content, folder / "scene.json"), folder))
    assert 0.2 < np.mean(refusals) < 0.8


def test_a_damaged_glb_is_refused_or_passed_through(tmp_path, tmp_path_factory):
    Asset(saved(quads([blobs(0, 4)], [base_color(0)]), tmp_path / "in.gltf")).write(tmp_path / "whole.glb", {})
    whole, dice = (tmp_path / "whole.glb").read_bytes(), random.Random(0)
    for length in [*range(24), *range(24, len(whole), 97)]:
        (tmp_path / "cut.glb").write_bytes(whole[:length])
        assert _is_refused(tmp_path / "cut.glb", tmp_path)
    for place in [*range(20), *(dice.randrange(len(whole)) for _ in range(300))]:
        (tmp_path / "changed.glb").write_bytes(whole[:place] + dice.randbytes(1) + whole[place + 1 :])
        _is_refused(tmp_path / "changed.glb", tmp_path_factory.mktemp("changed"))


def test_endless_nesting_is_refused(tmp_path):
    for depth in 500, 100_000:
        (tmp_path / "in.gltf").write_text(
            json.dumps({"asset": {"version": "2.0"}, "extras": 0})[:-2] + "[" * depth + "]" * depth + "}"
        )
        with pytest.raises(InputError, match="damaged"):
            Asset(tmp_path / "in.gltf")
