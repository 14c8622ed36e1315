"""Levels that are made for the mesh and the material that wear them."""

from dataclasses import replace

import bpy
import building
import mipscope
import numpy as np
import pytest
from building import SQUARE, Nodes, camera, file_image, flat, quad, smooth, srgb_decoded
from driver import decode
from exporting import export_pixels, export_scene
from mipscope.core.base.tasks import drain
from mipscope.core.export.encoding import levels_for, read_looks, recipe_for
from mipscope.core.export.preview import previews_of
from mipscope.core.export.settings import ExportSettings
from mipscope.core.jobs.overlay import draw_overlays
from mipscope.core.render.settings import Shading
from mipscope.core.render.shading.visibility import see
from mipscope.operators.scene.sources import SourceFinder
from PIL import Image

RED, GREEN, BLUE = (220, 20, 20), (20, 220, 20), (20, 20, 220)


def exported(cli, folder, *options):
    export_scene(cli, folder, "--format", "rgba8", *options)
    return [np.rint(level) for level in decode(folder / "out/image.dds")]


@pytest.mark.parametrize("period", [0, -3])
def test_islands_keep_their_color_to_their_edges(scene, cli, tmp_path, period):
    pixels, islands = flat(BLUE, 128), {(9, 31): RED, (43, 65): GREEN}
    for (left, right), color in islands.items():
        pixels[51:77, left:right] = color
    nodes = Nodes(file_image(tmp_path / "image.png", pixels))
    for left, right in islands:
        quad(nodes, uvs=(SQUARE * (right - left, 26) + (left, 51)) / 128 + period)
    levels = exported(cli, tmp_path)
    assert np.array_equal(levels[0][..., :3], pixels)
    for index in 1, 2:
        for (left, right), color in islands.items():
            # The texels that a bilinear tap reads anywhere on the island.
            first, last = (np.floor(np.array(each) / 2**index - 0.5).astype(int) for each in ((51, left), (77, right)))
            assert (levels[index][first[0] : last[0] + 2, first[1] : last[1] + 2, :3] == color).all()


def test_texels_beyond_the_gutter_are_those_of_a_plain_chain(scene, cli, tmp_path):
    pixels = building.noise(64)
    plain = decode(export_pixels(tmp_path / "loose", pixels, format="rgba8"))
    quad(file_image(tmp_path / "image.png", pixels), uvs=SQUARE / 4 + 0.25)
    for index, level in enumerate(exported(cli, tmp_path)[:4]):
        side = len(level)
        is_same = (level == np.rint(plain[index])).all(axis=2)[::-1]
        assert is_same.all() == (index == 0)
        assert is_same[side // 4 : side // 2, side // 4 : side // 2].all()
        is_same[side // 4 - 2 : side // 2 + 2, side // 4 - 2 : side // 2 + 2] = True
        assert is_same.all()


@pytest.mark.parametrize("kind", ["blended", "cut_out"])
@pytest.mark.parametrize("extension", ["EXTEND", "REPEAT"])
def test_a_clamped_decal_keeps_its_clear_edge(scene, cli, tmp_path, kind, extension):
    pixels = np.pad(flat((*RED, 255), 62), ((1, 1), (1, 1), (0, 0)))
    nodes = Nodes(file_image(tmp_path / "image.png", pixels))
    nodes.texture.extension = extension
    quad(getattr(nodes, kind)(), uvs=SQUARE * 3 - 1)
    for level in exported(cli, tmp_path)[2:5]:
        alpha = level[..., 3]
        assert alpha[1:-1, 1:-1].min() > 128
        assert (alpha.sum() == alpha[1:-1, 1:-1].sum()) == (extension == "EXTEND")


@pytest.mark.parametrize("size", [(64, 64), (32, 32), (48, 80)])
def test_a_shrunken_level_magnifies_closer_to_the_source_than_a_box(scene, tmp_path, size):
    mipscope.register()
    pixels = smooth(128, cells=16)
    quad(file_image(tmp_path / "image.png", pixels))
    source = replace(SourceFinder().of_scene(scene, [])[0], size=size if size[0] != size[1] else None)
    looks = read_looks(source)
    fitted = levels_for(recipe_for(source, ExportSettings(max_size=max(size)), looks), looks.pixels).levels[0]
    truth = Image.fromarray(srgb_decoded(pixels[..., 1] / 255).astype(np.float32))
    ours = Image.fromarray(srgb_decoded(fitted[::-1, :, 1] / 255).astype(np.float32))

    def gaps(small):
        return (np.array(small.resize(truth.size, Image.Resampling.BILINEAR)) - truth)[8:-8, 8:-8]

    assert gaps(ours).std() < 0.8 * gaps(truth.resize(size, Image.Resampling.BOX)).std()
    assert abs(gaps(ours).mean()) < 1e-3


def bumpy_metal(folder, is_gloss=False):
    slopes = (smooth(256, 2, cells=96) / 255 - 0.5) * 0.6
    normals = np.dstack([slopes, np.sqrt(1 - (slopes**2).sum(axis=2))])
    nodes = Nodes(file_image(folder / "color.png", flat((120, 120, 120), 4)))
    bumps = file_image(folder / "bumps.png", np.rint(normals * 127.5 + 127.5).astype(np.uint8), is_data=True)
    roughness = file_image(folder / "image.png", flat((195 if is_gloss else 60,), 256), is_data=True)
    nodes.link(nodes.add("NormalMap", 1.0, nodes.add("TexImage", image=bumps).outputs[0]).outputs[0], "Normal")
    value = nodes.add("TexImage", image=roughness).outputs[0]
    nodes.link(nodes.add("Math", 1.0, value, operation="SUBTRACT").outputs[0] if is_gloss else value, "Roughness")
    nodes.shader.inputs["Metallic"].default_value = 1
    quad(nodes, size=4, uvs=SQUARE * 2)


def drawn(scene, overlay, side, anti_glitter):
    camera(at=(0, 0, 1), size=(side, side), type="PERSP", lens=18)
    snapshot, view, _ = building.shot()
    swaps = previews_of(SourceFinder().of_scene(scene, []), ExportSettings(format="rgba8", anti_glitter=anti_glitter))
    shading = Shading(texture="lit")
    frame = drain(see(snapshot.with_textures(dict(swaps)), view, shading))
    return drain(draw_overlays(frame, [overlay], shading, raw=True))[0].values


@pytest.mark.parametrize("is_gloss", [False, True])
def test_anti_glitter_comes_closer_to_a_supersampled_picture(scene, tmp_path, is_gloss):
    mipscope.register()
    bumpy_metal(tmp_path, is_gloss)
    truth = drawn(scene, "lit", 512, False).reshape(32, 16, 32, 16, 4).mean(axis=(1, 3))
    plain, cured = (np.abs(drawn(scene, "lit", 32, each) - truth).mean() for each in (False, True))
    assert cured < 0.62 * plain


def test_shimmer_shows_glitter_and_its_cure(scene, tmp_path):
    mipscope.register()
    bumpy_metal(tmp_path)
    plain, cured = (drawn(scene, "shimmer", 64, each).mean() for each in (False, True))
    assert plain > 1 / 255 and cured < 0.6 * plain


def test_anti_glitter_spares_level_zero_and_roughness_that_another_material_shares(scene, cli, tmp_path):
    bumpy_metal(tmp_path)
    assert all((level[..., 0] == 60).all() for level in exported(cli, tmp_path))
    levels = exported(cli, tmp_path, "--anti-glitter")
    assert (levels[0][..., 0] == 60).all() and 60 < levels[1][..., 0].mean() < levels[4][..., 0].mean()
    image = bpy.data.images["image.png"]
    other = Nodes(building.blank_image(4))
    quad(other.link(other.add("TexImage", image=image).outputs[0], "Roughness"))
    assert all((level[..., 0] == 60).all() for level in exported(cli, tmp_path, "--anti-glitter"))
