"""An image file has the colors that Blender shows for it, loose and in a scene."""

import bpy
import numpy as np
import pytest
from mipscope.core import InputError
from mipscope.core.scene.file_texture import loose_texture
from mipscope.operators.scene.images import read_image
from odd_files import FILES, PLANES
from pytest import approx
from shown import in_memory, ours, rendered, stage

# Where `image.pixels` has nothing, or rubbish: the planes that are red, green, blue and alpha.
BY_NAME = {
    "red-green.exr": (0, 1, None),
    "only-depth.exr": (0, 0, 0),
    "passes.exr": (3, 4, 5, 6),
    "color-and-pass.exr": (0, 1, 2, 3),
    "bare-passes.exr": (3, 4, 5, 6),
    "layers.exr": (0, 1, 2),
    "parts.exr": (3, 4, 5, 6),
    "named-parts.exr": (3, 4, 5, 6),
}


def written(folder, name):
    FILES[name](folder / name)
    return folder / name


def loaded(path, is_color=True):
    image = bpy.data.images.load(str(path))
    if not is_color:
        image.colorspace_settings.name = "Non-Color"
    return image


def three_ways(image, path, is_color):
    """The file loose, in a scene, and packed."""
    textures = [loose_texture(path, is_color), *read_image(image)]
    image.pack()
    return [*textures, *read_image(image)]


@pytest.mark.parametrize("is_color", [True, False])
@pytest.mark.parametrize("name", [name for name in FILES if name not in (*BY_NAME, "p3.png", "straight-16.tif")])
def test_a_file_has_the_colors_that_blender_shows(scene, tmp_path, name, is_color):
    path = written(tmp_path, name)
    image = loaded(path, is_color)
    if path.suffix == ".avif" and bpy.app.version < (5,):  # which cannot read it
        image = loaded(written(tmp_path, "plain.png"), is_color)
        expected, textures = in_memory(image), [loose_texture(path, is_color)]
        expected[..., 3] = 1 if name == "opaque.avif" else expected[..., 3]
    else:
        expected, textures = in_memory(image), three_ways(image, path, is_color)
    tolerance = 0.02 if path.suffix == ".avif" or name == "cmyk.jpg" else 2e-4
    for texture in textures:
        assert ours(texture) == approx(expected, abs=tolerance, rel=2e-4)
        assert texture.has_alpha == (expected[..., 3].min() < 1)


def test_a_tiff_that_says_its_alpha_is_straight_is_not_divided_by_it(scene, tmp_path):
    path, same = written(tmp_path, "straight-16.tif"), written(tmp_path, "16.png")
    for texture in three_ways(loaded(path), path, True):
        assert ours(texture) == approx(in_memory(loaded(same)), abs=2e-4)


def test_a_pngs_own_color_tag_counts_as_it_does_in_cycles(scene, tmp_path):
    path = written(tmp_path, "p3.png")
    image = stage(loaded(path), (8, 4)).image
    expected = rendered().clip(0, 1)
    for texture in three_ways(image, path, True):
        assert ours(texture) == approx(expected, abs=0.005)


def test_a_cineon_file_has_blenders_film_curve(scene, tmp_path):
    source = loaded(written(tmp_path, "half.tif"))
    scene.render.image_settings.file_format = "CINEON"
    source.save_render(str(tmp_path / "film.cin"))
    image = loaded(tmp_path / "film.cin")
    assert ours(read_image(image)[0]) == approx(in_memory(source), abs=0.01)


@pytest.mark.parametrize("name", BY_NAME)
def test_an_exrs_channels_are_taken_by_name(scene, tmp_path, name):
    planes = [0 * PLANES[0] if index is None else PLANES[index] for index in BY_NAME[name]]
    alpha = planes[3] if len(planes) == 4 else np.ones_like(PLANES[0])
    expected = np.dstack([*(plane / alpha for plane in planes[:3]), alpha])[::-1]
    path = written(tmp_path, name)
    for texture in three_ways(loaded(path), path, True):
        assert ours(texture) == approx(expected)


@pytest.mark.parametrize("name", ["plain.png", "alpha.webp", "alpha.avif", "parts.exr", "16.psd"])
def test_a_damaged_file_is_named(tmp_path, name):
    path = written(tmp_path, name)
    data = path.read_bytes()
    for length in 0, 14, len(data) // 2, len(data) - 30:
        path.write_bytes(data[:length])
        texture = loose_texture(path, True)
        with pytest.raises(InputError) as refusal:
            texture.read()
        assert name in (texture.fault or str(refusal.value))
